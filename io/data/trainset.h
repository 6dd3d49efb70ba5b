/* The training set: this rank's training and validation rows, in memory or streamed from local scratch.
 *
 * Calls come in this order: load; any number of replays; prepare; then epochs and validations. A later phase may
 * call `rebatch`. Functions that are not marked collective fail on this rank alone. */
#ifndef LKS_IO_DATA_TRAINSET_H
#define LKS_IO_DATA_TRAINSET_H
#include "core/engine.h"
#include "io/data/sample.h"
#include "io/data/source.h"
#include "io/data/store.h"

typedef enum { LKS_WEIGHTS_AS_GIVEN, LKS_WEIGHTS_NUM_EVENTS, LKS_WEIGHTS_EQUAL_NUM_EVENTS } lks_weighting;

typedef struct {
    uint64_t seed;
    int64_t validation_events; /* drawn from the training files; unused if there are validation files */
    int32_t batch_size;
    lks_weighting weighting; /* NormMode */
    bool ignore_negative_weights, unshuffled;
    bool validate_on_rank0; /* rank 0 holds all the validation rows, and the others none */
    int64_t memory;         /* bytes for this rank's rows; 0 for a safe share of what the job has */
    const char *scratch;    /* folder for rows that do not fit; NULL for the default */
    bool keeps_samples;
} lks_trainset_config;

typedef struct {
    int64_t train_events, validation_events, negative_weights;
    double weight_sum; /* of training rows, before NormMode */
    double scale;      /* NormMode's factor, for validation rows too */
} lks_class_facts;

/* The same on every rank, down to `unmixed`. */
typedef struct {
    int64_t train_events, validation_events;
    const lks_class_facts *class_facts; /* by class index; regression has one */
    uint32_t checksum;                  /* of every value read: it tells a resumed run that the data changed */
    int64_t steps_per_epoch;            /* with the short last batch */
    bool streaming;                     /* on any rank */
    bool unmixed;                       /* some rank's class mix is far from that of the whole */
    int32_t rank_rows;                  /* the most that this rank gets in a step; may be 0 */
    int64_t rank_events;                /* this rank's training rows */
    int64_t memory;                     /* the resolved limit */
    double wait_seconds;                /* so far, for rows to come from scratch */
} lks_trainset_facts;

/* `first` is the place of rows.values[0] among all validation rows. */
typedef lks_status (*lks_row_visitor)(void *context, lks_rows rows, int64_t first, lks_error *err);
/* Changes `count` rows of `row_width` floats in place. Threads may call it at once. */
typedef lks_status (*lks_row_transform)(void *context, float *rows, int64_t count, int32_t row_width, lks_error *err);

typedef struct lks_trainset lks_trainset;

/* Collective: fails on all ranks or on none. Reads this rank's rows. `validation` may be NULL. The caller owns *out,
 * and keeps the sources for as long. Refuses an empty split and a class with no training rows. */
lks_status lks_trainset_load(lks_source *train, lks_source *validation, const lks_trainset_config *config,
                             const lks_team *team, lks_trainset **out, lks_error *err);
/* Accepts NULL. */
void lks_trainset_destroy(lks_trainset *set);
const lks_trainset_facts *lks_trainset_describe(const lks_trainset *set);
/* Empty unless the config asks for samples. */
const lks_sample *lks_trainset_sample(const lks_trainset *set, bool validation);

/* Shows this rank's training rows to at most so many threads: untransformed, with final weights. Only before `prepare`.
 */
lks_status lks_trainset_replay(lks_trainset *set, int threads, lks_block_visitor visit, void *context, lks_error *err);
/* Collective, once. Transforms the training and validation rows. `transform` may be NULL; it and its context are kept
 * for `rebatch`. */
lks_status lks_trainset_prepare(lks_trainset *set, lks_row_transform transform, void *context, lks_error *err);
/* Collective. Does nothing if the size is the same; otherwise it may move the rows, so destroy the engine first. */
lks_status lks_trainset_rebatch(lks_trainset *set, int32_t batch_size, lks_error *err);

/* The next feed starts at this step, counted from 0. */
void lks_trainset_seek(lks_trainset *set, int phase, int64_t epoch, int64_t step);
/* The next 1 to `most` steps of the epoch, which must have some left. The count can differ between ranks when they
 * stream, so call until the wanted total is reached. Sets rows, first and global_rows of steps[0] to
 * steps[feed->step_count - 1], and points feed->steps there. Picks are `rank_rows` apart, or 1 if that is 0. The feed
 * is good until the next call. */
lks_status lks_trainset_next(lks_trainset *set, int most, lks_step *steps, lks_feed *feed, lks_error *err);
/* Visits this rank's transformed validation rows: in one lasting block if they are in memory. */
lks_status lks_trainset_validate(lks_trainset *set, lks_row_visitor visit, void *context, lks_error *err);

#endif
