/* The loss, with a vector of events at a time or, against many targets, a vector of those. */
#include "kernels/cpu/simd.h"

#include "core/maths/loss.h"

LKS_FN double event_loss(lks_loss loss, const float *z, const float *targets, int64_t width, float weight, float *dz)
{
    lks_num sums = lks_splat(0);
    for (int64_t c = 0; c < width; c += LKS_LANES) {
        lks_num slope, term = lks_output_loss(loss, lks_load(z + c), lks_load(targets + c), &slope);
        sums += lks_select(lks_lane_numbers() < (int32_t)(width - c), term, lks_splat(0));
        if (dz)
            lks_store_some(dz + c, slope * weight, width - c);
    }
    double total = 0;
    for (int lane = 0; lane < LKS_LANES; lane++)
        total += sums[lane];
    return total * weight;
}

static bool prepare(lks_call *call, lks_setup *setup)
{
    lks_need_scratch(setup, (2 * (int64_t)call->op.in[0].width + call->op.in[1].width + 1) * LKS_LANES);
    return true;
}

static void across_events(const lks_op *op, lks_worker *worker, int64_t first, int64_t count)
{
    int32_t width = op->in[0].width;
    lks_num *z = worker->scratch, *dz = z + width, *weight = dz + width, *labels = weight + 1;
    lks_num *const turned[] = {z, labels, weight};
    for (int i = 0; i < LKS_COUNT(turned); i++)
        lks_transpose(lks_matrix_of(worker, &op->in[i], first), (lks_matrix){(float *)turned[i], LKS_LANES}, count,
                      op->in[i].width);
    lks_matrix gradient = lks_matrix_of(worker, &op->out[0], first);
    lks_num losses = lks_event_loss(op->loss, op->task, z, width, labels, *weight, gradient.values ? dz : nullptr);
    if (gradient.values)
        lks_transpose((lks_matrix){(float *)dz, LKS_LANES}, gradient, width, count);
    double total = 0;
    for (int lane = 0; lane < count; lane++)
        total += losses[lane];
    worker->loss += total;
}

static void loss(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    int64_t width = op->in[0].width;
    if (op->task != LKS_REGRESSION || op->loss == LKS_GIVEN_GRADIENT || width < LKS_LANES) {
        for (int64_t e = first; e < last; e += LKS_LANES)
            across_events(op, worker, e, lks_min(LKS_LANES, last - e));
        return;
    }
    for (int64_t e = first; e < last; e++) {
        const float *z = lks_at(worker, &op->in[0], e, 0), *targets = lks_at(worker, &op->in[1], e, 0);
        float weight = *lks_at(worker, &op->in[2], e, 0) / (float)width, *dz = lks_at(worker, &op->out[0], e, 0);
        worker->loss += op->loss == LKS_SUMOFSQUARES ? event_loss(LKS_SUMOFSQUARES, z, targets, width, weight, dz)
                                                     : event_loss(LKS_CROSSENTROPY, z, targets, width, weight, dz);
    }
}

void lks_install_loss(lks_kernels *kernels)
{
    kernels->kernel[LKS_OP_LOSS] = (lks_kernel){.prepare = prepare, .events = loss};
}
