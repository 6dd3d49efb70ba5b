/* All that a run needs to go on as if it had never stopped, and its form in state.h5. Nothing here is collective. */
#ifndef LKS_IO_RUN_STATE_H
#define LKS_IO_RUN_STATE_H
#include "core/plan.h"
#include "core/schedule.h"
#include "io/run/archive.h"

/* What stays the same while a job runs. */
typedef struct {
    lks_pairs options, data; /* the resolved options, and facts that identify the data: a resumed run must match both */
    lks_model model;         /* with fitted transforms; the values of its net are not used */
    lks_plan *layout;        /* says where parameters lie in a state's blocks */
    lks_precision precision;
    uint64_t seed;
    int64_t train_events, validation_events;
    int ranks, hosts;
    char engine[160];
} lks_run;

/* The columns of history.csv. Times are seconds since the row before, as means over the ranks. */
typedef struct {
    double phase, epoch; /* from 1 */
    double train_loss, val_loss, events_per_s, learning_rate;
    double compute_s, communication_s, data_wait_s, validation_s;
} lks_history_row;

enum { LKS_HISTORY_COLUMNS = sizeof(lks_history_row) / sizeof(double) };

typedef struct {
    int64_t phase;       /* from 0 */
    int64_t epoch, step; /* whole epochs done in the phase, and steps done in the next */
    lks_convergence convergence;
    double epoch_loss; /* summed over this epoch's events so far */
    int64_t events;    /* since the last validation, like the three times */
    double seconds, communication_seconds, data_seconds;
    int64_t best_row;  /* of the history, from 1; 0 while no validation has beaten the first net */
    double first_loss; /* of that net, which is the one after any pre-training; NaN until then */
} lks_position;

typedef enum {
    LKS_BLOCK_WEIGHTS,
    LKS_BLOCK_STATISTICS,
    LKS_BLOCK_FIRST_MOMENT,
    LKS_BLOCK_SECOND_MOMENT,
    LKS_BLOCK_BEST_WEIGHTS,
    LKS_BLOCK_BEST_STATISTICS,
    LKS_BLOCK_COUNT
} lks_block;

/* Start from {}. */
typedef struct {
    lks_position at;
    void *block[LKS_BLOCK_COUNT]; /* raw reals, as an engine reads and writes them */
    lks_history_row *history;
    int64_t history_count;
} lks_state;

lks_space lks_block_space(lks_block block);
size_t lks_block_bytes(const lks_run *run, lks_block block);
/* Gives the state zeroed blocks in place of those that it lacks. */
lks_status lks_state_allocate(lks_state *state, const lks_run *run, lks_error *err);
/* Keeps the rows that are there, and leaves new ones unset. */
lks_status lks_state_resize_history(lks_state *state, int64_t count, lks_error *err);
void lks_state_free(lks_state *state);
/* Gives `net`, which has the run's layers, the best parameters. */
void lks_state_unpack_best(const lks_state *state, const lks_run *run, lks_net *net);

/* Writes or reads the format's version and the run's options and data, and nothing else of `run`. */
lks_status lks_state_exchange_settings(lks_archive *archive, lks_run *run, lks_error *err);
/* Writes or reads the allocated state, and the fitted part of the run's model. `scratch` has the run's layers. */
lks_status lks_state_exchange(lks_archive *archive, lks_run *run, lks_state *state, lks_net *scratch, lks_error *err);

#endif
