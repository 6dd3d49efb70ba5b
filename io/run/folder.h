/* A run's output folder. One rank holds it. Whenever a job is killed, each file in it is whole. */
#ifndef LKS_IO_RUN_FOLDER_H
#define LKS_IO_RUN_FOLDER_H
#include "io/report/report.h"

typedef struct lks_folder lks_folder;

/* Creates the folder if need be, and locks it. The caller owns *out, which is NULL on failure. */
lks_status lks_folder_claim(const char *path, lks_folder **out, lks_error *err);
/* Removes the folders that the claim created, if they are still empty. Accepts NULL. */
void lks_folder_release(lks_folder *folder);

/* The newest whole state. */
typedef struct {
    char *bytes; /* the caller frees them; NULL if the run has yet to start */
    size_t size;
    bool fell_back; /* state.h5 is damaged or missing, and this is the one before it */
} lks_saved;

/* Refuses a folder whose results could not be resumed, and so would be overwritten. */
lks_status lks_folder_find_state(lks_folder *folder, lks_saved *saved, lks_error *err);
bool lks_folder_has_results(const lks_folder *folder);
/* Removes any earlier run's files. */
lks_status lks_folder_start_afresh(lks_folder *folder, lks_error *err);
/* The same for a folder that is not claimed, and gets no new run. */
lks_status lks_folder_clear(const char *path, lks_error *err);
/* Writes the results and, unless the run has diverged or failed, the state. Changes neither `run` nor `state`. */
lks_status lks_folder_save(lks_folder *folder, lks_run *run, lks_state *state, lks_outcome outcome, lks_error *err);
/* After a finished run's save, which has removed the report of the unfinished one. */
lks_status lks_folder_save_report(lks_folder *folder, const lks_run *run, const lks_state *state,
                                  const lks_findings *findings, lks_error *err);

#endif
