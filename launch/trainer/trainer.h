/* The trainer: joins data, a net, an engine and the ranks. It prints nothing and writes no file; hooks do that.
 *
 * Functions marked collective fail on all ranks or on none, with the same message. */
#ifndef LKS_LAUNCH_TRAINER_TRAINER_H
#define LKS_LAUNCH_TRAINER_TRAINER_H
#include "dist/dist.h"
#include "io/data/trainset.h"
#include "io/report/report.h"

typedef struct lks_trainer lks_trainer;

/* Called on every rank. Any may be NULL. */
typedef struct {
    void *context;
    /* Often, while the data is read. */
    void (*reading)(void *context, const char *activity, int64_t done, int64_t total);
    void (*phase_began)(void *context, const lks_trainer *trainer);
    /* Between stints: runs of steps that take a few milliseconds, or one step. A status other than LKS_OK from any one
     * rank ends lks_trainer_run on all; after LKS_UNFINISHED the trainer can be captured. */
    lks_status (*check)(void *context, const lks_trainer *trainer, lks_error *err);
    /* After each stint and validation, when the trainer can be captured. */
    void (*rested)(void *context, const lks_trainer *trainer);
    /* The row is the last of the history. */
    void (*validated)(void *context, const lks_trainer *trainer, const lks_history_row *row, bool is_best);
    /* The next phase may read the data files again. */
    void (*phase_ended)(void *context, const lks_trainer *trainer);
    /* After any validation, while the position still has the epoch's loss. */
    void (*epoch_ended)(void *context, const lks_trainer *trainer);
    /* Runs validation rows through the trainer's engine in its place, so as to see their outputs. */
    lks_status (*infer)(void *context, const lks_trainer *trainer, lks_rows rows, lks_error *err);
} lks_trainer_hooks;

/* The caller keeps all that this points to while the trainer lives. */
typedef struct {
    lks_options *options;           /* applied but not built; the trainer settles them */
    lks_source *train, *validation; /* `validation` may be NULL */
    lks_model *init;                /* NULL, or the model to start from; the trainer may take its transforms */
    lks_archive *saved;             /* NULL, or the state to go on from; needed only during creation */
    lks_dist_config dist;           /* less what the options say */
    int threads;                    /* 0 for as many of the rank's cores as the net can keep busy */
    bool validate_on_rank0, unshuffled;
    bool reviewed; /* keep the samples that lks_trainer_review needs */
    int64_t memory;
    const char *scratch;
    lks_trainer_hooks hooks;
} lks_trainer_config;

/* For others to read only. */
struct lks_trainer {
    lks_trainer_config config;
    lks_dist *dist;
    lks_run run;
    lks_state state; /* its current blocks are stale; only rank 0 keeps the best ones */
    lks_trainset *set;
    const lks_trainset_facts *facts;
    bool diverged;

    /* Of the current phase. */
    const lks_phase *phase;
    lks_plan *plan;
    lks_engine *engine;
    lks_step *steps;
    int64_t stint; /* steps */
    double last_stamp;
};

lks_status lks_trainer_draw_seed(uint64_t *seed, lks_error *err);
/* As many of `cores` threads as a step of so many rows can keep busy. */
int lks_trainer_threads(const lks_net *net, double rows, int cores);

/* Before the user's own options: makes the layout and the transforms of `init` the defaults. */
lks_status lks_trainer_suggest(const lks_model *init, lks_options *options, lks_error *err);

/* Collective; configures `dist`. Checks the options against the data and any saved state, reads the data, fits the
 * transforms and builds the engine. The caller owns *out, which is NULL on failure. */
lks_status lks_trainer_create(lks_dist *dist, const lks_trainer_config *config, lks_trainer **out, lks_error *err);
/* Collective. Accepts NULL. */
void lks_trainer_destroy(lks_trainer *trainer);

/* Collective. Trains until the last phase ends or a hook asks to stop. A loss that is not finite is LKS_ERR_RUN, and
 * sets `diverged`. */
lks_status lks_trainer_run(lks_trainer *trainer, lks_error *err);
bool lks_trainer_is_finished(const lks_trainer *trainer);
/* On rank 0 alone. Copies the state; with `best_only`, which suits a failed run too, less the current blocks. */
lks_status lks_trainer_capture(const lks_trainer *trainer, bool best_only, lks_state *copy, lks_error *err);
/* Collective, after the last phase. Rank 0 gets the findings, and hooks.check may stop it. Every rank frees them. */
lks_status lks_trainer_review(lks_trainer *trainer, lks_findings *findings, lks_error *err);

#endif
