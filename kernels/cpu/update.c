/* The optimiser's step, which also sums the gradients of the ranks that share the weights. */
#include "kernels/cpu/simd.h"
#include "kernels/reference/reference.h"

#include "core/maths/update.h"

LKS_FN lks_num sum_of_parts(lks_parts parts, int64_t index)
{
    lks_num sum = lks_load((const float *)parts.part[0] + index);
    for (int p = 1; p < parts.count; p++)
        sum += lks_load((const float *)parts.part[p] + index);
    return sum;
}

LKS_FN void update_by(lks_method method, lks_update_job job, const lks_worker *worker)
{
    lks_update constants = lks_update_for(job.optimizer, worker->step, job.scale, job.pace);
    float *weights = worker->space[LKS_WEIGHTS], *first = worker->space[LKS_FIRST_MOMENT],
          *second = worker->space[LKS_SECOND_MOMENT];
    for (int64_t i = job.first; i < job.last; i += LKS_LANES) {
        lks_num a = lks_load(first + i), v = lks_load(second + i);
        lks_store(weights + i,
                  lks_update_weight(method, &constants, lks_load(weights + i), sum_of_parts(job.parts, i), &a, &v));
        if (method != LKS_ADAGRAD)
            lks_store(first + i, a);
        if (method != LKS_SGD)
            lks_store(second + i, v);
    }
}

static void update(const lks_update_job *job, lks_worker *worker)
{
    if (job->optimizer->method == LKS_ADAM)
        update_by(LKS_ADAM, *job, worker);
    else if (job->optimizer->method == LKS_SGD)
        update_by(LKS_SGD, *job, worker);
    else
        update_by(job->optimizer->method, *job, worker);
}

/* Short runs are summed in float. On overflow all is summed again in double, since clipping is for just such steps. */
static double square(lks_parts parts, int64_t first, int64_t last)
{
    enum { RUN = 64 * LKS_LANES };
    double total = 0;
    for (int64_t start = first; start < last; start += RUN) {
        lks_num sums = lks_splat(0);
        for (int64_t i = start; i < lks_min(last, start + RUN); i += LKS_LANES) {
            lks_num sum = sum_of_parts(parts, i);
            sums += sum * sum;
        }
        for (int lane = 0; lane < LKS_LANES; lane++)
            total += sums[lane];
    }
    return isinf(total) ? lks_reference_float.square(parts, first, last) : total;
}

void lks_install_update(lks_kernels *kernels)
{
    kernels->update = update;
    kernels->square = square;
}
