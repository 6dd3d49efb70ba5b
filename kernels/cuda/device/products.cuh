/* The tile kernel's products and convolutions.
 *
 * A tile has few rows, so a weight is used only a few times and goes straight from the cache to a register. When the
 * tile's results are too few to occupy the block, threads also split the depth, and meet in shared memory. */
#ifndef LKS_CUDA_PRODUCTS_CUH
#define LKS_CUDA_PRODUCTS_CUH
#include "kernels/cuda/device/elements.cuh"

/* sum[r] += x[r][k] * w[k], for k in [k, last). */
template <int R>
LKS_DEVICE void multiply(pack<4> (&sum)[R], const float *const (&x)[R], const float *w, int stride, int k, int last,
                         bool aligned)
{
    w += (int64_t)k * stride;
    if (aligned) {
#pragma unroll(R <= 2 ? 4 : R <= 4 ? 2 : 1)
        for (; k + 4 <= last; k += 4, w += 4 * stride) {
            pack<4> weight[4];
#pragma unroll
            for (int i = 0; i < 4; i++)
                weight[i] = load<4>(global(w + i * stride));
#pragma unroll
            for (int r = 0; r < R; r++) {
                pack<4> value = load<4>(global(x[r] + k));
#pragma unroll
                for (int i = 0; i < 4; i++)
                    add(sum[r], weight[i], value.v[i]);
            }
        }
    }
#pragma unroll 2
    for (; k < last; k++, w += stride) {
        pack<4> weight = load<4>(global(w));
#pragma unroll
        for (int r = 0; r < R; r++)
            add(sum[r], weight, *global(x[r] + k));
    }
}

/* The sums of result rows `row` to `row + R`, repeating `last_row` for those beyond it. */
template <int R, bool WINDOW>
LKS_DEVICE void sum_band(pack<4> (&sum)[R], const lks_tile_op &op, const float *zeros, int row, int last_row,
                         int column, int slice)
{
    reread_tables();
    const int first = slice * op.slice, last = min(first + op.slice, op.depth), stride = (int)op.weights.stride;
    const float *x[R], *w = op.weights.values + column;
    if constexpr (!WINDOW) {
#pragma unroll
        for (int r = 0; r < R; r++)
            x[r] = address(op.in[0], min(row + r, last_row), 0);
        multiply(sum, x, w, stride, first, last, op.aligned_input);
    } else {
        int image[R];
        division pixel[R];
#pragma unroll
        for (int r = 0; r < R; r++) {
            division event = divide(min(row + r, last_row), op.positions);
            image[r] = event.whole * op.in_positions;
            pixel[r] = divide(event.rest, op.image_width);
        }
        for (int i = 0; i < op.down.taps; i++) {
            int y[R];
#pragma unroll
            for (int r = 0; r < R; r++)
                y[r] = source_of(op.down, pixel[r].whole, i);
            for (int j = 0; j < op.across.taps; j++, w += (int64_t)op.depth * stride) {
#pragma unroll
                for (int r = 0; r < R; r++) {
                    int at = source_of(op.across, pixel[r].rest, j);
                    x[r] = (y[r] | at) < 0 ? zeros : address(op.in[0], image[r] + y[r] * op.across.size + at, 0);
                }
                multiply(sum, x, w, stride, first, last, op.aligned_input);
            }
        }
    }
}

LKS_DEVICE void finish_quad(const lks_tile_op &op, int row, int column, pack<4> value)
{
    reread_tables();
    const int count = (int)op.width.value - column;
    if (op.aligned && count >= 4) {
        finish(op, row, column, value);
        return;
    }
#pragma unroll 1
    for (int i = 0; i < min(count, 4); i++) {
        finish<1>(op, row, column + i, {value.v[0]});
        value = {value.v[1], value.v[2], value.v[3], 0};
    }
}

/* Leaves the sums in shared memory, as [slice][row][4 * quads], if the depth is split. */
template <int R, bool WINDOW> LKS_DEVICE void sum_tile(const lks_tile_op &op, tile events, const float *zeros)
{
    const int first = events.first * (int)op.positions.value, rows = events.count * (int)op.positions.value;
    const int quads = (int)op.quads.value, items = (int)op.items.value, slices = op.slices;
#pragma unroll 1
    for (int index = threadIdx.x; index < items * slices; index += LKS_TILE_THREADS) {
        const division slice = divide(index, op.items), item = divide(slice.rest, op.quads);
        const int row = item.whole * R, column = item.rest * 4;
        if (row >= rows)
            continue;
        pack<4> sum[R] = {};
        sum_band<R, WINDOW>(sum, op, zeros, first + row, first + rows - 1, column, slice.whole);
        if (slices > 1) {
#pragma unroll
            for (int r = 0; r < R; r++)
                store(dynamic_shared() + (slice.whole * items * R + (row + r) * quads) * 4 + column, sum[r]);
            continue;
        }
        /* Shifting the sums, instead of indexing them, keeps them in registers with one copy of the epilogue. */
#pragma unroll 1
        for (int r = 0; r < min(R, rows - row); r++) {
            finish_quad(op, first + row + r, column, sum[0]);
#pragma unroll
            for (int i = 1; i < R; i++)
                sum[i - 1] = sum[i];
        }
    }
}

LKS_DEVICE void run_product(const lks_tile_op &op, tile events, const float *zeros)
{
    if (op.kind == LKS_TILE_WINDOW)
        sum_tile<LKS_WINDOW_BAND, true>(op, events, zeros);
    else if (op.band == 1)
        sum_tile<1, false>(op, events, zeros);
    else if (op.band == 2)
        sum_tile<2, false>(op, events, zeros);
    else if (op.band == 4)
        sum_tile<4, false>(op, events, zeros);
    else
        sum_tile<8, false>(op, events, zeros);
    if (op.slices == 1)
        return;
    __syncthreads();
    const int first = events.first * (int)op.positions.value, slice_size = (int)op.items.value * op.band * 4;
    for_each<1>(op, events, [&](int row, int column) {
        const float *part = dynamic_shared() + (row - first) * (int)op.quads.value * 4 + column;
        float sum = 0;
#pragma unroll 4
        for (int slice = 0; slice < op.slices; slice++)
            sum += part[slice * slice_size];
        finish<1>(op, row, column, {sum});
    });
}

#endif
