/* A pass: the launches of one step of training or inference, and the graphs that replay them. */
#ifndef LKS_CUDA_PASS_H
#define LKS_CUDA_PASS_H
#include "kernels/cuda/replica.h"

typedef enum {
    LKS_STAGE_REPACK,
    LKS_STAGE_TILES,
    LKS_STAGE_NORM,
    LKS_STAGE_OUTER,
    LKS_STAGE_SQUARE,
    LKS_STAGE_UPDATE,
    /* The rest are not our own kernels. */
    LKS_STAGE_LINK,
    LKS_STAGE_PRODUCT,
    LKS_STAGE_CONVOLUTION,
    LKS_STAGE_SUM
} lks_stage_kind;

typedef struct {
    lks_stage_kind kind;
    lks_lane lane;
    int count;       /* of patches, outer blocks or chunks */
    bool advance;    /* REPACK */
    unsigned phases; /* NORM */
    union {
        const lks_patch *patches;
        lks_tile_run tiles;
        lks_norm_job norm;
        const lks_outer_block *blocks;
        lks_update_job update;
        lks_lane awaited;
        lks_planned_product product;
        lks_planned_convolution convolution;
        lks_sum sum;
    };
} lks_stage;

/* A sum through the host cannot be captured, so it ends a segment. Any other pass is a single one. */
typedef struct {
    cudaGraphExec_t graph;
    const lks_sum *then; /* or NULL */
} lks_segment;

typedef struct {
    int32_t capacity;
    LKS_LIST(lks_stage) stages;
    LKS_LIST(lks_segment) segments;
    cudaGraphExec_t burst; /* several steps in one graph, if they are short */
} lks_pass;

/* Collective. Call it while the replica's buffers are still zero. */
void lks_pass_capture(lks_gpu_replica *replica, lks_pass *pass);
/* Queues the first `steps` steps of a queue that is on the device. */
void lks_pass_run(lks_gpu_replica *replica, const lks_pass *pass, lks_queue queue, int steps);
void lks_pass_free(lks_pass *pass);

#endif
