/* The weight gradients of many layers in one launch. Every sum has a fixed order: there are no atomics. */
#include "kernels/cuda/device/common.cuh"

/* A thread's four rows of the weights, then the bias, by four columns. */
enum { BIAS = 4, SUMS = 5, AHEAD = 4 };

LKS_DEVICE pack<4> load_quad(const lks_matrix &matrix, int row, int column, bool aligned)
{
    const float *from = address(matrix, row, column);
    if (aligned)
        return load<4>(from);
    return {from[0], from[1], from[2], from[3]};
}

/* Reads the four values of a convolution's input that four rows of its weights multiply, V at a time. */
template <int V> struct window_reader {
    int down[4 / V], across[4 / V], channel[4 / V];

    __device__ window_reader(const lks_outer_block &job, int row)
    {
#pragma unroll
        for (int i = 0; i < 4 / V; i++) {
            division tap = divide(row + i, job.channels);
            down[i] = job.down.shift + tap.whole / job.across.taps;
            across[i] = job.across.shift + tap.whole % job.across.taps;
            channel[i] = tap.rest;
        }
    }

    __device__ pack<4> read(const lks_outer_block &job, int row) const
    {
        const division event = divide(row, job.positions), pixel = divide(event.rest, job.image_width);
        pack<4> value = {};
#pragma unroll
        for (int i = 0; i < 4 / V; i++) {
            int y = pixel.whole * job.down.scale + down[i], x = pixel.rest * job.across.scale + across[i];
            pack<V> part = {};
            if ((unsigned)y < (unsigned)job.down.size && (unsigned)x < (unsigned)job.across.size)
                part = load<V>(job.x, (event.whole * job.down.size + y) * job.across.size + x, channel[i]);
#pragma unroll
            for (int j = 0; j < V; j++)
                value.v[i + j] = part.v[j];
        }
        return value;
    }
};

template <typename Read>
LKS_DEVICE void sum_rows(pack<4> (&sum)[SUMS], const lks_outer_block &job, int column, int first, int last, int step,
                         Read read)
{
#pragma unroll 1
    for (int row = first; row < last; row += AHEAD * step) {
        pack<4> x[AHEAD], dy[AHEAD];
#pragma unroll
        for (int j = 0; j < AHEAD; j++) {
            int at = min(row + j * step, last - 1);
            x[j] = read(at);
            dy[j] = load_quad(job.dy, at, column, job.aligned_dy);
        }
#pragma unroll
        for (int j = 0; j < AHEAD; j++) {
            if (row + j * step < last) {
#pragma unroll
                for (int i = 0; i < 4; i++)
                    add(sum[i], dy[j], x[j].v[i]);
                add(sum[BIAS], dy[j]);
            }
        }
    }
}

LKS_DEVICE void sum_patch(pack<4> (&sum)[SUMS], const lks_outer_block &job, int row, int column, int first, int last,
                          int step)
{
    if (job.rows == 0) {
        sum_rows(sum, job, column, first, last, step, [](int) { return pack<4>{}; });
    } else if (job.windowed && job.aligned_x) {
        const window_reader<4> reader(job, row);
        sum_rows(sum, job, column, first, last, step, [&](int at) { return reader.read(job, at); });
    } else if (job.windowed) {
        const window_reader<1> reader(job, row);
        sum_rows(sum, job, column, first, last, step, [&](int at) { return reader.read(job, at); });
    } else {
        sum_rows(sum, job, column, first, last, step, [&](int at) { return load_quad(job.x, at, row, job.aligned_x); });
    }
}

/* The block's threads cover the patch several times over, each such slice taking its own rows of x and dy. */
static __global__ void __launch_bounds__(LKS_OUTER_THREADS, 2)
    outer_kernel(const lks_cursor *cursor, const lks_outer_block *blocks)
{
    __shared__ pack<4> partial[SUMS][LKS_OUTER_THREADS];
    const lks_outer_block job = blocks[blockIdx.x];
    const int across = (job.columns + 3) / 4, down = max(1, (job.rows + 3) / 4), lanes = across * down;
    const int slices = LKS_OUTER_THREADS / lanes, slice = threadIdx.x / lanes, lane = threadIdx.x % lanes;
    const int row = job.row + lane / across * 4, column = job.column + lane % across * 4;
    await_earlier_kernels();

    const int last = slice < slices ? min(job.last, cursor->step.rows * (int)job.positions.value) : 0;
    pack<4> sum[SUMS] = {};
    sum_patch(sum, job, row, column, job.first + slice, last, slices);
#pragma unroll
    for (int i = 0; i < SUMS; i++)
        partial[i][threadIdx.x] = sum[i];
    __syncthreads();

    for (int i = threadIdx.x; i < (job.rows + (job.bias != nullptr)) * job.columns; i += LKS_OUTER_THREADS) {
        const int y = i / job.columns, x = i % job.columns;
        const bool bias = y == job.rows;
        const pack<4> *part = bias ? &partial[BIAS][x / 4] : &partial[y % 4][y / 4 * across + x / 4];
        float total = 0;
        for (int s = 0; s < slices; s++)
            total += part[s * lanes].v[x % 4];
        *(bias ? job.bias + job.column + x : address(job.weights, job.row + y, job.column + x)) = total;
    }
}

cudaError_t lks_launch_outer(lks_launch_site site, const lks_outer_block *blocks, int count)
{
    return launch(site, outer_kernel, count, LKS_OUTER_THREADS, 0, (const lks_cursor *)site.cursor, blocks);
}
