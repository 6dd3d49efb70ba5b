/* Keeps activations in cache: images go one at a time through a run of calls, and a large batch goes a tile of events
 * at a time through each stage. A stage ends where batch norm needs its sums over all events. */
#ifndef LKS_KERNELS_HOST_TILING_H
#define LKS_KERNELS_HOST_TILING_H
#include "kernels/host/schedule.h"

/* Sets the runs and the tile, and moves short-lived buffers to LKS_PRIVATE. False if out of memory. */
bool lks_tile_schedule(lks_schedule *schedule, const lks_program *program, int64_t cache_size, lks_setup *setup);

static inline bool lks_ends_stage(const lks_op *op)
{
    return (op->kind == LKS_OP_NORM || op->kind == LKS_OP_NORM_GRAD) && !op->norm.frozen;
}

#endif
