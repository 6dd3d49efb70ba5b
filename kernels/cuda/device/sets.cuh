/* The tile kernel's reductions, and its packing of padded rows.
 *
 * Here a packed event keeps all its slots, the real ones first. The others hold finite values and a zero gradient, so
 * products may run over them unchanged. */
#ifndef LKS_CUDA_SETS_CUH
#define LKS_CUDA_SETS_CUH
#include "kernels/cuda/device/elements.cuh"

#include "core/maths/reduce.h"

/* The result's rows and columns are those of the reduction, also when going back. */
LKS_DEVICE void reduce(const lks_tile_op &op, int row, int column)
{
    const int length = quotient(op.in_positions, op.positions);
    const int count = op.ends_set ? (int)*address(op.counts, row, 0) : length;
    const float *x = address(op.in[0], row * length, column);
    if (op.kind == LKS_TILE_REDUCE) {
        *address(op.out[0], row, column) = lks_reduce(op.reduction, x, op.in[0].stride, count);
        return;
    }
    lks_reduce_gradient(op.reduction, op.activation, x, address(op.out[0], row * length, column), op.in[0].stride,
                        count, *address(op.in[1], row, column), *address(op.in[2], row, column), 1);
    for (int i = count; i < length; i++)
        *address(op.out[0], row * length + i, column) = 0;
}

/* The result's rows are the slots, whichever way the values go. */
LKS_DEVICE void move_slot(const lks_tile_op &op, int row, int column)
{
    const division slot = divide(row, op.positions);
    const int slots = (int)op.positions.value, first = row - slot.rest,
              place = slot.rest * (int)op.width.value + column;
    const float *mask = address(op.in[1], slot.whole, 0);
    int before = 0, count = 0;
    for (int i = 0; i < slots; i++) {
        before = i == slot.rest ? count : before;
        count += mask[i] != 0;
    }
    const bool real = mask[slot.rest] != 0;
    if (op.kind == LKS_TILE_UNPACK) {
        *address(op.out[0], slot.whole, place) = real ? *address(op.in[0], first + before, column) : 0;
        return;
    }
    *address(op.out[0], first + (real ? before : count + slot.rest - before), column) =
        real ? *address(op.in[0], slot.whole, place) : 0;
    if (place == 0)
        *address(op.counts, slot.whole, 0) = (float)count;
}

#endif
