/* The end of a training step: partial gradients are collected, summed over ranks in buckets, and applied. */
#include "kernels/cuda/schedule/scheduler.h"

#include <stdlib.h>

enum { EXTRAS_A_THREAD = 8, FEWEST_LANES = 8 };

static int32_t lanes_for(int32_t extras)
{
    int32_t lanes = LKS_UPDATE_THREADS;
    while (lanes > FEWEST_LANES && extras > LKS_UPDATE_THREADS / lanes * EXTRAS_A_THREAD)
        lanes /= 2;
    return lanes;
}

/* A stage over the spans from `first` to `last`. One that only collects leaves out those with nothing to add. */
static lks_stage update_stage(lks_scheduler *s, int first, int last, bool collect, bool apply)
{
    const lks_gpu_replica *replica = s->replica;
    LKS_LIST(lks_chunk) chunks = {};
    for (int index = first; index < last && lks_device_ok(s->device); index++) {
        const lks_span *span = &replica->plan->span[index];
        lks_extras extras = collect ? s->extras[index] : (lks_extras){nullptr, 0};
        int32_t lanes = lanes_for(extras.count);
        for (int64_t at = 0; at < span->count && (apply || extras.count > 0); at += 4 * (int64_t)lanes)
            LKS_PUSH(s->device, chunks,
                     (lks_chunk){span->offset + at, extras.values ? extras.values + at : nullptr, span->count,
                                 extras.count, (int32_t)lks_min(lanes, (span->count - at) / 4), lanes, span->pace});
    }
    lks_update_job job = {.chunks = lks_device_upload(s->device, chunks.at, (size_t)chunks.count * sizeof(lks_chunk)),
                          .gradient = replica->space[LKS_GRADIENT],
                          .weights = replica->space[LKS_WEIGHTS],
                          .first_moment = replica->space[LKS_FIRST_MOMENT],
                          .second_moment = replica->space[LKS_SECOND_MOMENT],
                          .size = replica->plan->size[LKS_GRADIENT],
                          .optimizer = replica->optimizer,
                          .to_mean = 1.0 / replica->plan->config.batch_size,
                          .apply = apply};
    free(chunks.at);
    return (lks_stage){LKS_STAGE_UPDATE, .count = chunks.count, .update = job};
}

static void add_collection(lks_scheduler *s, int first, lks_lane lane)
{
    lks_stage stage = update_stage(s, first, s->open_spans, true, false);
    stage.lane = lane;
    if (stage.count > 0)
        lks_add_stage(s, &stage);
}

static void add_sum(lks_scheduler *s, int first, lks_lane lane)
{
    const lks_span *span = s->replica->plan->span;
    if (first == s->open_spans)
        return;
    int64_t end = span[s->open_spans - 1].offset + span[s->open_spans - 1].count;
    lks_sum sum = {s->replica->space[LKS_GRADIENT] + span[first].offset, end - span[first].offset, false};
    lks_add_stage(s, &(lks_stage){LKS_STAGE_SUM, lane, .sum = sum});
    s->open_spans = first;
}

void lks_add_bucket(lks_scheduler *s, int node)
{
    int first = s->open_spans;
    while (first > 0 && s->replica->plan->span[first - 1].node >= node)
        first--;
    lks_close_outers(s, LKS_SIDE_LANE);
    add_collection(s, first, LKS_SIDE_LANE);
    lks_add_link(s, LKS_WIRE_LANE, LKS_SIDE_LANE);
    add_sum(s, first, LKS_WIRE_LANE);
}

void lks_add_update(lks_scheduler *s)
{
    const lks_gpu_replica *replica = s->replica;
    bool clips = replica->optimizer.clip_norm > 0, in_one_kernel = !clips && !replica->peers.reducer;
    lks_close_outers(s, LKS_MAIN_LANE);
    /* A library may be writing to the same span that is collected. */
    lks_add_link(s, LKS_MAIN_LANE, LKS_SIDE_LANE);
    if (!in_one_kernel)
        add_collection(s, 0, LKS_MAIN_LANE);
    lks_add_link(s, LKS_MAIN_LANE, LKS_WIRE_LANE);
    if (replica->peers.reducer)
        add_sum(s, 0, LKS_MAIN_LANE);
    lks_stage stage = update_stage(s, 0, replica->plan->span_count, in_one_kernel, true);
    if (clips) {
        stage.update.squares = lks_device_allocate(s->device, LKS_SQUARE_BLOCKS * sizeof(double));
        lks_add_stage(s, &(lks_stage){LKS_STAGE_SQUARE, .update = stage.update});
    }
    lks_add_stage(s, &stage);
}
