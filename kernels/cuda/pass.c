#include "kernels/cuda/pass.h"

#include <stdlib.h>

enum { BURST_STEPS = 8, MOST_STAGES_IN_A_BURST = 32 };

static cudaError_t launch_kernel(const lks_stage *stage, lks_launch_site site)
{
    switch (stage->kind) {
    case LKS_STAGE_REPACK:
        return lks_launch_repack(site, stage->patches, stage->count, stage->advance);
    case LKS_STAGE_TILES:
        return lks_launch_tiles(site, stage->tiles);
    case LKS_STAGE_NORM:
        return lks_launch_norm(site, &stage->norm, stage->phases);
    case LKS_STAGE_OUTER:
        return lks_launch_outer(site, stage->blocks, stage->count);
    case LKS_STAGE_SQUARE:
        return lks_launch_square(site, &stage->update);
    default:
        return lks_launch_update(site, &stage->update, stage->count);
    }
}

static void launch(lks_gpu_replica *replica, lks_stage *stage, bool early)
{
    lks_device *device = &replica->device;
    if (stage->kind == LKS_STAGE_LINK)
        lks_device_link(device, stage->lane, stage->awaited);
    else if (stage->kind == LKS_STAGE_PRODUCT)
        lks_blas_run(&replica->blas, &stage->product, stage->lane);
    else if (stage->kind == LKS_STAGE_CONVOLUTION)
        lks_dnn_run(&replica->dnn, &stage->convolution, stage->lane);
    else if (stage->kind == LKS_STAGE_SUM)
        lks_peers_queue_sum(&replica->peers, stage->sum, stage->lane);
    else
        LKS_CUDA(device, launch_kernel(stage, (lks_launch_site){device->stream[stage->lane], replica->cursor, early}));
}

static bool is_host_sum(const lks_gpu_replica *replica, const lks_stage *stage)
{
    return stage->kind == LKS_STAGE_SUM && !replica->peers.nccl;
}

/* Libraries load code and make connections on their first call, which is best kept out of a capture. */
static void rehearse(lks_gpu_replica *replica, lks_pass *pass)
{
    lks_peers_wait_idle(&replica->peers);
    for (lks_stage *stage = pass->stages.at; stage < pass->stages.at + pass->stages.count; stage++) {
        if (stage->kind > LKS_STAGE_LINK && !is_host_sum(replica, stage)) {
            launch(replica, stage, false);
            lks_device_link(&replica->device, LKS_MAIN_LANE, stage->lane);
            lks_peers_wait_idle(&replica->peers);
        }
    }
}

static cudaGraphExec_t capture(lks_gpu_replica *replica, lks_stage *first, const lks_stage *end, int repeats)
{
    lks_device *device = &replica->device;
    cudaStream_t stream = device->stream[LKS_MAIN_LANE];
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    if (!LKS_CUDA(device, cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal)))
        return nullptr;
    /* From Hopper on, one of our kernels may start while the one before it ends. */
    bool follows_own = false;
    for (int repeat = 0; repeat < repeats; repeat++) {
        for (lks_stage *stage = first; stage < end; stage++) {
            bool main = stage->lane == LKS_MAIN_LANE;
            launch(replica, stage, main && follows_own && device->properties.major >= 9);
            follows_own = main ? stage->kind < LKS_STAGE_LINK : follows_own;
        }
    }
    lks_device_check(device, cudaStreamEndCapture(stream, &graph), "cudaStreamEndCapture");
    LKS_CUDA(device, cudaGraphInstantiate(&ready, graph, 0));
    if (graph)
        cudaGraphDestroy(graph);
    return ready;
}

void lks_pass_capture(lks_gpu_replica *replica, lks_pass *pass)
{
    if (pass->stages.count == 0)
        return;
    rehearse(replica, pass);
    lks_stage *end = pass->stages.at + pass->stages.count, *first = pass->stages.at;
    for (lks_stage *stage = first; stage <= end; stage++) {
        if (stage < end && !is_host_sum(replica, stage))
            continue;
        lks_segment segment = {capture(replica, first, stage, 1), stage < end ? &stage->sum : nullptr};
        LKS_PUSH(&replica->device, pass->segments, segment);
        first = stage + (stage < end);
    }
    if (pass->segments.count == 1 && pass->stages.count <= MOST_STAGES_IN_A_BURST)
        pass->burst = capture(replica, pass->stages.at, end, BURST_STEPS);
}

void lks_pass_run(lks_gpu_replica *replica, const lks_pass *pass, lks_queue queue, int steps)
{
    lks_device *device = &replica->device;
    cudaStream_t stream = device->stream[LKS_MAIN_LANE];
    LKS_CUDA(device, lks_launch_enqueue((lks_launch_site){stream, replica->cursor, false}, queue));
    for (; pass->burst && steps >= BURST_STEPS; steps -= BURST_STEPS)
        LKS_CUDA(device, cudaGraphLaunch(pass->burst, stream));
    for (; steps > 0; steps--) {
        for (int s = 0; s < pass->segments.count; s++) {
            const lks_segment *segment = &pass->segments.at[s];
            if (LKS_CUDA(device, cudaGraphLaunch(segment->graph, stream)) && segment->then)
                lks_peers_sum_on_host(&replica->peers, *segment->then);
        }
    }
}

void lks_pass_free(lks_pass *pass)
{
    for (int s = 0; s < pass->segments.count; s++)
        cudaGraphExecDestroy(pass->segments.at[s].graph);
    if (pass->burst)
        cudaGraphExecDestroy(pass->burst);
    free(pass->segments.at);
    free(pass->stages.at);
}
