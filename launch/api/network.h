/* lks_network: a model, its options, and the engines that run it, each built when it is first needed. */
#ifndef LKS_LAUNCH_API_NETWORK_H
#define LKS_LAUNCH_API_NETWORK_H
#include "core/engine.h"
#include "core/options/options.h"
#include "core/plain_locale.h"
#include "launch/api/call.h"
#include "launch/api/metric.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum {
    LKS_SCORING,  /* rows without labels */
    LKS_JUDGING,  /* rows with labels, for their loss */
    LKS_PROBING,  /* gradients, with no step taken */
    LKS_STEPPING, /* the only one that the ranks share */
    LKS_RUNNER_COUNT
} lks_duty;

typedef struct {
    lks_plan *plan;
    lks_engine *engine;
    bool stale; /* the model has changed since */
} lks_runner;

/* An array that only grows. */
typedef struct {
    void *at;
    size_t bytes;
} lks_room;

typedef struct lks_session lks_session;

struct lks_network {
    atomic_bool busy, cancelled;
    locale_t callers_locale;

    lks_model model;
    lks_options options;
    lks_shape input; /* of a sole input with no name */
    char *layers;    /* the text so far, until it is compiled */
    bool compiled, fitted, unshuffled;
    lks_metric metric;
    int threads;
    lks_dist *dist;

    lks_runner runner[LKS_RUNNER_COUNT];
    lks_room rows, outputs, labels, picks, votes;
    lks_room forward_rows; /* with room for the caller's gradient */
    int64_t forward_count; /* below 0 if no backward pass may follow */

    bool stepper_ahead, moments_behind; /* the stepper alone has the current parameters, or moments */
    lks_net moment[2];                  /* no layers before the first step */
    int64_t steps, events_seen;
    lks_runner *gradient_holder;
    lks_net gradient; /* no layers until it is asked for */

    lks_epoch_callback on_epoch;
    void *epoch_context;
    _Atomic(lks_session *) background;
};

/* network.c */

typedef enum { LKS_ANY_TIME, LKS_UNCOMPILED, LKS_COMPILED } lks_stage;

/* Takes the network for one public call, which then returns through lks_network_leave. */
lks_status lks_network_enter(lks_network *network, lks_stage stage, const char *function);
lks_status lks_network_leave(lks_network *network, lks_status status);
#define LKS_ENTER(network, stage) LKS_TRY(lks_network_enter((network), (stage), __func__))

/* Takes over *model, and leaves it empty. */
void lks_network_adopt(lks_network *network, lks_model *model);

/* training.c */

/* Cancels and joins any background training, unless this is its own thread. */
void lks_network_abandon_training(lks_network *network);

/* runners.c */

lks_status lks_room_reserve(lks_room *room, int64_t count, size_t size, lks_error *err);
/* Builds a runner from the model. Collective if there is a reducer. */
lks_status lks_runner_open(lks_runner *runner, const lks_net *net, const lks_plan_config *plan,
                           const lks_engine_config *engine, lks_error *err);
void lks_network_close_runner(lks_network *network, lks_duty duty);
/* For work on so many rows at a time. */
lks_engine_config lks_network_engine_config(const lks_network *network, int64_t rows);
/* Makes the scorer or the judge current, with room for a block of lks_network_block_rows. */
lks_status lks_network_ready(lks_network *network, lks_duty duty, lks_error *err);
int64_t lks_network_block_rows(const lks_plan *plan);
/* Brings the model up to date with the stepper. Call it before the values are read or changed. */
lks_status lks_network_catch_up(lks_network *network, lks_error *err);
/* The same for the moments, before the stepper is closed. */
lks_status lks_network_fetch_moments(lks_network *network, lks_error *err);
/* After the model's values have changed. */
void lks_network_touch(lks_network *network);
/* After anything else has, of which runners are built. */
void lks_network_replan(lks_network *network);
void lks_network_forget_optimiser(lks_network *network);
/* Collective. From rank 0. */
void lks_broadcast_net(lks_dist *dist, lks_net *net);
/* Collective. Refuses networks that differ, then gives all ranks rank 0's seed and parameters. */
lks_status lks_network_align(lks_network *network, lks_error *err);

/* events.c */

/* Floats that the caller gives as an event's labels. */
int64_t lks_label_width(const lks_model *model);
/* `what` names the argument. */
lks_status lks_events_check(const lks_events *events, const lks_model *model, bool labelled, const char *what,
                            lks_error *err);
lks_status lks_size_check(const char *what, int64_t size, int64_t count, int64_t width, lks_error *err);
/* Fills raw rows as core/plan.h lays them out, and refuses bad values. */
lks_status lks_events_read(const lks_events *events, const lks_model *model, bool labelled, int64_t first,
                           int64_t count, float *rows, lks_error *err);
/* All that follows the inputs in each row. */
void lks_copy_labels(const lks_plan *plan, const float *rows, int64_t count, float *labels);
lks_status lks_network_check_fitted(const lks_network *network, lks_error *err);
/* Collective. Fails with `problem` unless all ranks have the same checksum. */
lks_status lks_same_on_all(lks_dist *dist, uint32_t checksum, const char *problem, lks_error *err);

#endif
