/* The back-end table: an engine holds one replica's buffers and runs a plan on them. */
#ifndef LKS_CORE_ENGINE_H
#define LKS_CORE_ENGINE_H
#include "core/optimizer.h"
#include "core/plan.h"
#include "core/reducer.h"

/* Rows of plan->row_width floats in host memory. */
typedef struct {
    const float *values;
    int64_t count;
    /* The rows stay where they are, unchanged, for the engine's life, so a device may keep a copy. Otherwise they may
     * be overwritten as soon as the call returns. */
    bool lasting;
} lks_rows;

/* Consecutive training steps. Step s takes the rows picks[s * plan->train.capacity + i], for i below steps[s].rows. */
typedef struct {
    lks_rows rows;
    const int32_t *picks;
    const lks_step *steps;
    int step_count;
} lks_feed;

typedef struct {
    lks_architecture architecture;
    lks_precision precision;
    int threads;
    lks_optimizer optimizer;
    lks_reducer *reducer; /* NULL to work alone */
} lks_engine_config;

/* A failure after creation is local to the rank. Where others may wait in a collective, the engine aborts the job. */
typedef struct lks_engine lks_engine;
struct lks_engine {
    const lks_plan *plan;
    lks_precision precision;
    char description[160]; /* such as "CPU, AVX-512, 2 threads" */

    /* Collective. Trains on each step in turn. A device may still be working when it returns. */
    lks_status (*train)(lks_engine *self, const lks_feed *feed, lks_error *err);
    /* Runs any number of rows forward. `outputs`, unless NULL, gets the last layer's [rows, plan->output_width]. */
    lks_status (*infer)(lks_engine *self, lks_rows rows, float *outputs, lks_error *err);
    /* Waits for the work so far, then gives this rank's sum of weighted event losses since the last call. */
    lks_status (*take_loss)(lks_engine *self, double *sum, lks_error *err);
    /* Copies out the plan->size[space] reals of a space. With several ranks the gradient's contents are unspecified. */
    lks_status (*read)(lks_engine *self, lks_space space, void *raw, lks_error *err);
    /* Collective, with the same values on every rank. */
    lks_status (*write)(lks_engine *self, lks_space space, const void *raw, lks_error *err);
    /* Collective. */
    void (*destroy)(lks_engine *self);
};

/* Collective. Copies the net's parameters and running statistics in. */
lks_status lks_engine_load(lks_engine *engine, const lks_net *net, lks_error *err);
/* Collective. Copies one space in; see lks_plan_pack. */
lks_status lks_engine_store(lks_engine *engine, lks_space space, const lks_net *net, lks_error *err);
/* Copies one space out to the net; see lks_plan_unpack. */
lks_status lks_engine_fetch(lks_engine *engine, lks_space space, lks_net *net, lks_error *err);

#endif
