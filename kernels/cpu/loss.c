/* The loss against many targets an event. */
#include "kernels/cpu/simd.h"
#include "kernels/reference/reference.h"

#include "core/maths/loss.h"

enum { FEWEST_TARGETS = 4 };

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

static void loss(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    int64_t width = op->in[0].width;
    if (op->task != LKS_REGRESSION || width < FEWEST_TARGETS || op->loss == LKS_GIVEN_GRADIENT) {
        lks_reference_float.kernel[LKS_OP_LOSS].events(call, worker, first, last);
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
    kernels->kernel[LKS_OP_LOSS] = (lks_kernel){.events = loss};
}
