/* The start of a step: the cursor moves on, and weights are copied into the layouts that their readers need. */
#include "kernels/cuda/device/common.cuh"

constexpr int THREADS = 256;

static __global__ void enqueue_kernel(lks_cursor *cursor, lks_queue queue)
{
    await_earlier_kernels();
    cursor->next = queue;
}

LKS_DEVICE void advance_cursor(lks_cursor *cursor)
{
    lks_queue queue = cursor->next;
    cursor->now = queue;
    cursor->step = *queue.steps++;
    if (queue.picks)
        queue.picks += queue.capacity;
    else
        queue.rows += (int64_t)queue.capacity * queue.row_width;
    if (queue.outputs)
        queue.outputs += (int64_t)queue.capacity * queue.output_width;
    cursor->next = queue;
}

/* A block beyond the patches moves the cursor. */
static __global__ void repack_kernel(lks_cursor *cursor, const lks_patch *patches, int count)
{
    __shared__ float held[LKS_PATCH][LKS_PATCH + 1];
    if ((int)blockIdx.x == count) {
        await_earlier_kernels();
        if (threadIdx.x == 0)
            advance_cursor(cursor);
        return;
    }
    const lks_patch patch = patches[blockIdx.x];
    await_earlier_kernels();
    const int lane = threadIdx.x % LKS_PATCH, first = threadIdx.x / LKS_PATCH;
#pragma unroll
    for (int i = 0; i < LKS_PATCH; i += THREADS / LKS_PATCH) {
        if (first + i < patch.rows && lane < patch.columns)
            held[first + i][lane] = *address(patch.from, first + i, lane);
    }
    __syncthreads();
    for (int line = first; line < LKS_PATCH; line += THREADS / LKS_PATCH) {
        int row = patch.transpose ? lane : line, column = patch.transpose ? line : lane;
        if (row < patch.rows && column < patch.columns)
            *address(patch.to, line, lane) = held[row][column];
    }
}

cudaError_t lks_launch_enqueue(lks_launch_site site, lks_queue queue)
{
    return launch(site, enqueue_kernel, 1, 1, 0, site.cursor, queue);
}

cudaError_t lks_launch_repack(lks_launch_site site, const lks_patch *patches, int count, bool advance)
{
    return launch(site, repack_kernel, count + advance, THREADS, 0, site.cursor, patches, count);
}
