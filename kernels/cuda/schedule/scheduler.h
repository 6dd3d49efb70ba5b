/* What the files of this folder share while they build one pass. */
#ifndef LKS_CUDA_SCHEDULER_H
#define LKS_CUDA_SCHEDULER_H
#include "core/util.h"
#include "kernels/cuda/pass.h"

typedef LKS_LIST(lks_patch) lks_patches;

/* A copy of some weights in another layout, refreshed at the start of each step. */
typedef struct {
    lks_view source;
    int32_t blocks;
    bool transposed;
    lks_matrix copy;
} lks_layout;

/* Room for further partial sums of a span's gradient, each laid out like the span. */
typedef struct {
    float *values;
    int32_t count;
} lks_extras;

typedef struct {
    lks_gpu_replica *replica;
    lks_device *device;
    lks_pass *pass;
    int processors;

    LKS_LIST(lks_tile_op) run; /* row-local operations that are not yet in a stage */
    lks_patches patches;
    LKS_LIST(lks_layout) layouts;

    LKS_LIST(lks_op) outers; /* weight gradients that are not yet in a stage; out[0] is absent if a library makes it */
    lks_extras *extras;      /* by span */
    int open_spans;          /* the gradients of the spans from here on are already being summed over ranks */
    bool lane_is_busy[LKS_LANE_COUNT];
} lks_scheduler;

static inline void lks_add_stage(lks_scheduler *s, const lks_stage *stage)
{
    LKS_PUSH(s->device, s->pass->stages, *stage);
    s->lane_is_busy[stage->lane] = true;
}

static inline void lks_add_link(lks_scheduler *s, lks_lane lane, lks_lane awaited)
{
    if (s->lane_is_busy[awaited])
        lks_add_stage(s, &(lks_stage){LKS_STAGE_LINK, lane, .awaited = awaited});
    if (lane == LKS_MAIN_LANE)
        s->lane_is_busy[awaited] = false;
}

/* layouts.c */
/* Cuts a copy of `rows` by `columns` values into patches. */
void lks_add_patches(lks_device *device, lks_patches *patches, lks_patch whole);
/* A stage that makes these copies. It takes the list. */
lks_stage lks_repack_stage(lks_scheduler *s, lks_patches *patches, lks_lane lane);
/* The weights, as `blocks` matrices one below the other, each transposed or not, in rows `stride` apart. */
lks_matrix lks_weights_laid_out(lks_scheduler *s, const lks_view *weights, int32_t blocks, bool transposed,
                                int64_t stride);

/* tiling.c */
lks_divisor lks_divisor_of(int64_t value);
/* The axes along which an output finds its inputs or, going back, an input its outputs. */
void lks_window_axes(const lks_window *window, bool back, lks_axis *down, lks_axis *across);
/* These append to the open run. */
void lks_run_op(lks_scheduler *s, const lks_op *op);
void lks_run_finish(lks_scheduler *s, const lks_op *op);
void lks_run_on_view(lks_scheduler *s, lks_tile_kind kind, const lks_view *view);
void lks_close_run(lks_scheduler *s);

/* libraries.c */
/* If the operation is wide enough for cuBLASLt or cuDNN, adds its stages. */
bool lks_try_library(lks_scheduler *s, const lks_op *op);

/* outers.c */
/* Adds a stage for the waiting weight gradients. */
void lks_close_outers(lks_scheduler *s, lks_lane lane);

/* update.c */
/* Starts the sum over ranks of the finished gradients of layers from `node` on, beside the backward pass. */
void lks_add_bucket(lks_scheduler *s, int node);
void lks_add_update(lks_scheduler *s);

#endif
