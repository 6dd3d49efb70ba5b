/* What `predict` and `evaluate` share: each rank streams its run of the events through a model. */
#ifndef LKS_LAUNCH_SCORER_H
#define LKS_LAUNCH_SCORER_H
#include "core/engine.h"
#include "io/data/pool.h"
#include "io/onnx/onnx.h"
#include "launch/data_flags.h"
#include "launch/run_flags.h"

typedef struct {
    lks_data_args data;
    lks_run_args run;
    int architecture, output;
    bool ignore_names;
    const char *fold_by;
} lks_scorer_args;

/* For a lks_flag_group whose struct is a lks_scorer_args. */
extern const lks_flag lks_scorer_flags[];

/* Start from {}. */
typedef struct lks_scorer {
    lks_dist *dist;
    lks_team team;
    lks_pool pool;
    lks_model model;     /* from ONNX, an outline with no layers */
    lks_routine routine; /* from ONNX alone */
    lks_schema expected;
    lks_source *source;
    const lks_source_facts *facts;
    lks_plan *plan;
    lks_engine **engine; /* one for each thread, or one that they share */
    int engine_count;
    double loss; /* the weighted sum over the labelled events that this rank has scored */
    bool labelled;
    lks_scorer_output output;
    lks_shape output_shape; /* for one event */
    int64_t block_rows;
    /* Of a k-fold run. This scorer has fold 0's model, and each of the others only a model and its engines. */
    int fold_count;
    struct lks_scorer *other_folds;
} lks_scorer;

typedef struct {
    int64_t first, count;
    const float *scores; /* [count, the scorer's output_shape] */
    const float *labels; /* as read, each followed by its weight; NULL if there are none */
    int64_t label_stride;
    char *const *kept;
} lks_scored;

typedef lks_status (*lks_score_visitor)(void *context, const lks_scored *block, lks_error *err);

/* Collective. `model_path` may be the folder of a k-fold run, and `keep` NULL. The caller closes the scorer, after a
 * failure too. */
lks_status lks_scorer_open(lks_scorer *scorer, lks_dist *dist, const char *model_path, const lks_scorer_args *args,
                           bool labelled, const char *keep, lks_error *err);
/* Collective. Visits this rank's events in order, one block at a time, from any thread. */
lks_status lks_scorer_run(lks_scorer *scorer, bool show_progress, lks_score_visitor visit, void *context,
                          lks_error *err);
/* On rank 0. Says so if the model is one fold's alone. */
void lks_scorer_warn_of_fold(const lks_scorer *scorer);
void lks_scorer_close(lks_scorer *scorer);

/* Bytes of a kept column for one event. */
int64_t lks_kept_bytes(const lks_kept_column *column);

#endif
