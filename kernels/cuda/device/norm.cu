/* Batch norm's column sums, in double and in a fixed order, and what follows from them. */
#include "kernels/cuda/device/common.cuh"

#include "core/maths/norm.h"

struct sums {
    double plain, product;
};

/* Adds up the threads that share a column. The first of them gets the result. */
LKS_DEVICE sums sum_slices(sums mine, int lanes)
{
    __shared__ sums held[LKS_NORM_THREADS];
    const int slices = LKS_NORM_THREADS / lanes, slice = threadIdx.x / lanes;
    held[threadIdx.x] = mine;
    for (int reach = 1; reach < slices; reach *= 8) {
        __syncthreads();
        if (slice % (8 * reach) != 0)
            continue;
        for (int other = reach; other < 8 * reach && slice + other < slices; other += reach) {
            mine.plain += held[threadIdx.x + other * lanes].plain;
            mine.product += held[threadIdx.x + other * lanes].product;
        }
        held[threadIdx.x] = mine;
    }
    return mine;
}

LKS_DEVICE sums sum_rows(const lks_norm_job &job, int rows, int column, bool active)
{
    const int slices = LKS_NORM_THREADS / job.lanes;
    sums mine = {0, 0};
    if (active) {
#pragma unroll 8
        for (int row = blockIdx.y * slices + threadIdx.x / job.lanes; row < rows; row += job.parts * slices) {
            const int slots = job.op.slots;
            if (slots > 0 && row % slots >= (int)*address(job.counts, row / slots, 0))
                continue;
            double a = (double)*address(job.a, row, column);
            mine.plain += a;
            mine.product += a * (double)*address(job.b, row, column);
        }
    }
    return sum_slices(mine, job.lanes);
}

/* The real rows of packed events. Every thread gets the result. */
LKS_DEVICE double count_rows(const lks_norm_job &job, int events)
{
    __shared__ double total;
    sums mine = {0, 0};
    for (int event = threadIdx.x; event < events; event += LKS_NORM_THREADS)
        mine.plain += (double)*address(job.counts, event, 0);
    mine = sum_slices(mine, 1);
    if (threadIdx.x == 0)
        total = mine.plain;
    __syncthreads();
    return total;
}

/* Whether the other parts of this block's columns have all been stored. */
LKS_DEVICE bool arrives_last(const lks_norm_job &job)
{
    __shared__ bool last;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        last = atomicInc(&job.arrivals[blockIdx.x], job.parts - 1) == (unsigned)job.parts - 1;
    __syncthreads();
    __threadfence();
    return last;
}

LKS_DEVICE sums sum_parts(const lks_norm_job &job, int column, bool active)
{
    const int width = job.op.in[0].width;
    sums mine = {0, 0};
#pragma unroll 4
    for (int part = threadIdx.x / job.lanes; active && part < job.parts; part += LKS_NORM_THREADS / job.lanes) {
        mine.plain += __ldcg(&job.partial[2 * part * width + column]);
        mine.product += __ldcg(&job.partial[(2 * part + 1) * width + column]);
    }
    return sum_slices(mine, job.lanes);
}

static __global__ void __launch_bounds__(LKS_NORM_THREADS)
    norm_kernel(const lks_cursor *cursor, const __grid_constant__ lks_norm_job job, unsigned phases)
{
    const int width = job.op.in[0].width, column = blockIdx.x * job.lanes + threadIdx.x % job.lanes;
    const bool active = column < width && (int)threadIdx.x < LKS_NORM_THREADS / job.lanes * job.lanes;
    const bool leads = active && (int)threadIdx.x < job.lanes;
    await_earlier_kernels();

    const lks_step step = cursor->step;
    sums total = {0, 0};
    const bool packed = job.op.slots > 0 && !job.op.norm.frozen;
    double count = lks_norm_count(&job.op, &step);
    if (packed)
        count = phases & LKS_NORM_SUM ? count_rows(job, step.rows) : job.sums[2 * width];
    if (phases & LKS_NORM_SUM) {
        total = sum_rows(job, step.rows * job.op.in[0].positions, column, active);
        if (job.parts > 1) {
            if (leads) {
                job.partial[2 * blockIdx.y * width + column] = total.plain;
                job.partial[(2 * blockIdx.y + 1) * width + column] = total.product;
            }
            if (!arrives_last(job))
                return;
            total = sum_parts(job, column, active);
        }
    } else if (leads) {
        total = {job.sums[column], job.sums[width + column]};
    }
    if (!leads)
        return;
    if (!(phases & LKS_NORM_APPLY)) {
        job.sums[column] = total.plain;
        job.sums[width + column] = total.product;
        if (column == 0)
            job.sums[2 * width] = count;
    } else if (job.op.kind == LKS_OP_NORM) {
        lks_norm_forward(&job.op, &step, job.space, column, count, total.plain, total.product);
    } else {
        lks_norm_backward(&job.op, &step, job.space, column, count, total.plain, total.product);
    }
}

cudaError_t lks_launch_norm(lks_launch_site site, const lks_norm_job *job, unsigned phases)
{
    dim3 grid((job->op.in[0].width + job->lanes - 1) / job->lanes, phases & LKS_NORM_SUM ? job->parts : 1);
    return launch(site, norm_kernel, grid, LKS_NORM_THREADS, 0, (const lks_cursor *)site.cursor, *job, phases);
}
