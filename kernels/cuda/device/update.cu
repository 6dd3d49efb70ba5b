/* The end of a step: partial gradients are added up, and the optimiser moves the weights. */
#include "kernels/cuda/device/common.cuh"

#include "core/maths/update.h"

/* Every thread gets the sum of all threads' values. */
LKS_DEVICE double sum_block(double mine)
{
    __shared__ double held[LKS_UPDATE_THREADS];
    held[threadIdx.x] = mine;
    for (unsigned half = LKS_UPDATE_THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            held[threadIdx.x] += held[threadIdx.x + half];
    }
    __syncthreads();
    return held[0];
}

static __global__ void square_kernel(const __grid_constant__ lks_update_job job)
{
    await_earlier_kernels();
    double sum = 0;
#pragma unroll 8
    for (int64_t i = blockIdx.x * LKS_UPDATE_THREADS + threadIdx.x; i < job.size; i += gridDim.x * LKS_UPDATE_THREADS)
        sum += (double)job.gradient[i] * (double)job.gradient[i];
    sum = sum_block(sum);
    if (threadIdx.x == 0)
        job.squares[blockIdx.x] = sum;
}

/* The chunk's first `quads` threads get the sums. */
LKS_DEVICE pack<4> sum_extras(const lks_chunk &chunk)
{
    __shared__ pack<4> held[LKS_UPDATE_THREADS];
    const int slices = LKS_UPDATE_THREADS / chunk.lanes, lane = threadIdx.x % chunk.lanes;
    pack<4> sum = {};
    if (lane < chunk.quads) {
#pragma unroll 8
        for (int part = threadIdx.x / chunk.lanes; part < chunk.extras; part += slices)
            add(sum, load<4>(global(chunk.extra + part * chunk.extra_stride + 4 * lane)));
    }
    if (slices > 1) {
        held[threadIdx.x] = sum;
        __syncthreads();
        for (int slice = 1; slice < slices && (int)threadIdx.x < chunk.quads; slice++)
            add(sum, held[slice * chunk.lanes + lane]);
    }
    return sum;
}

static __global__ void __launch_bounds__(LKS_UPDATE_THREADS)
    update_kernel(const lks_cursor *cursor, const __grid_constant__ lks_update_job job)
{
    const lks_chunk chunk = job.chunks[blockIdx.x];
    const bool active = (int)threadIdx.x < chunk.quads;
    const int64_t at = chunk.offset + (active ? 4 * threadIdx.x : 0);
    await_earlier_kernels();

    const lks_step step = cursor->step;
    pack<4> gradient = {}, weight = {}, first = {}, second = {};
    if (active)
        gradient = load<4>(job.gradient + at);
    if (active && job.apply) {
        weight = load<4>(job.weights + at);
        first = load<4>(job.first_moment + at);
        second = load<4>(job.second_moment + at);
    }
    if (chunk.extras > 0) {
        add(gradient, sum_extras(chunk));
        if (active)
            store(job.gradient + at, gradient);
    }
    if (!job.apply)
        return;
    double square = 0;
    if (job.optimizer.clip_norm > 0)
        square = sum_block(threadIdx.x < LKS_SQUARE_BLOCKS ? job.squares[threadIdx.x] : 0);
    if (!active)
        return;
    const double scale = lks_gradient_scale(&job.optimizer, job.to_mean, square);
    const lks_update update = lks_update_for(&job.optimizer, &step, scale, chunk.pace);
#pragma unroll
    for (int i = 0; i < 4; i++)
        weight.v[i] =
            lks_update_weight(job.optimizer.method, &update, weight.v[i], gradient.v[i], &first.v[i], &second.v[i]);
    store(job.weights + at, weight);
    store(job.first_moment + at, first);
    store(job.second_moment + at, second);
}

cudaError_t lks_launch_update(lks_launch_site site, const lks_update_job *job, int chunk_count)
{
    return launch(site, update_kernel, chunk_count, LKS_UPDATE_THREADS, 0, (const lks_cursor *)site.cursor, *job);
}

/* Parts that no block writes stay zero. */
cudaError_t lks_launch_square(lks_launch_site site, const lks_update_job *job)
{
    int64_t wanted = job->size / (8 * LKS_UPDATE_THREADS) + 1;
    int blocks = wanted < LKS_SQUARE_BLOCKS ? (int)wanted : LKS_SQUARE_BLOCKS;
    return launch(site, square_kernel, blocks, LKS_UPDATE_THREADS, 0, *job);
}
