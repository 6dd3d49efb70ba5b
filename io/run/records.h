/* The records of a run that people and their scripts read: history.csv and summary.json. */
#ifndef LKS_IO_RUN_RECORDS_H
#define LKS_IO_RUN_RECORDS_H
#include "io/run/state.h"

typedef enum { LKS_RUN_UNFINISHED, LKS_RUN_FINISHED, LKS_RUN_DIVERGED, LKS_RUN_FAILED } lks_outcome;

/* The validation that gave the best net; epoch 0 of phase 1 if none has beaten the first net. */
lks_history_row lks_state_best(const lks_state *state);
/* The epochs of all phases, up to a row of the history; 0 for row -1. */
double lks_state_epochs_until(const lks_state *state, int64_t row);

/* Both replace the file atomically. */
lks_status lks_history_write(const lks_state *state, const char *path, lks_error *err);
lks_status lks_summary_write(const lks_run *run, const lks_state *state, lks_outcome outcome, const char *path,
                             lks_error *err);

#endif
