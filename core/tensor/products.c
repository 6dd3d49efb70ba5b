/* Records products, and packs their weights. */
#include "core/tensor/record.h"
#include "core/util.h"

#include <string.h>

static lks_tensor filled(lks_tape *tape, lks_buffer_kind kind, int64_t rows, int64_t columns)
{
    lks_tensor x = lks_tensor_new(tape, kind, 2, (int64_t[]){rows, columns});
    if (kind != LKS_BUFFER_CONSTANT)
        lks_tensor_assign(tape, x, lks_tensor_scalar(tape, 0));
    return x;
}

/* `weights` is [depth..., columns]. */
static int pack(lks_tape *tape, lks_tensor weights, int64_t depth)
{
    int last = weights.rank - 1;
    int64_t columns = weights.dim[last], padded = lks_round_up(columns, LKS_BLOCK);
    lks_tensor packed = filled(tape, lks_tape_kind_for(tape, &weights, 1), depth, padded);
    for (int64_t first = 0; first < columns; first += LKS_PANEL_WIDTH) {
        lks_tensor from = lks_tensor_slice(weights, last, first, lks_min(LKS_PANEL_WIDTH, columns - first), 1);
        lks_tensor panel = packed;
        panel.offset = first * depth;
        panel.dim[1] = from.dim[last];
        panel.stride[0] = lks_panel_stride(depth, columns, first);
        lks_tensor_assign(tape, lks_tensor_reshape(tape, panel, from.rank, from.dim), from);
    }
    return packed.buffer;
}

static int pack_extras(lks_tape *tape, lks_tensor bias, int64_t columns)
{
    lks_tensor extras = filled(tape, lks_tape_kind_for(tape, &bias, 1), 3, lks_round_up(columns, LKS_BLOCK));
    extras = lks_tensor_slice(extras, 1, 0, columns, 1);
    lks_tensor_assign(tape, lks_tensor_pick(extras, 0, 0), bias);
    lks_tensor_assign(tape, lks_tensor_pick(extras, 0, 1), lks_tensor_scalar(tape, 1));
    return extras.buffer;
}

static lks_tensor merged_rows(lks_tensor x, int row_axes)
{
    x.rank = row_axes;
    lks_tensor_merge_axes(&x, 1);
    return x;
}

lks_tape_call lks_tape_product_call(lks_tape *tape, lks_tensor out, lks_tensor x, lks_tensor weights, lks_tensor bias)
{
    int depth_axes = weights.rank - 1, row_axes = x.rank - depth_axes;
    if (merged_rows(x, row_axes).rank >= LKS_NEST)
        x = lks_tensor_copy(tape, x);
    /* The depth is taken in the order that x is stored in, and the weights are packed to match. */
    int order[LKS_MAX_RANK], weight_order[LKS_MAX_RANK] = {};
    lks_tensor_storage_order(x, row_axes, x.rank, order);
    for (int axis = 0; axis <= depth_axes; axis++)
        weight_order[axis] = axis < depth_axes ? order[row_axes + axis] - row_axes : axis;
    x = lks_tensor_permute(x, order);

    lks_tape_call call = {.kernel = out.dim[0] == 1 ? LKS_KERNEL_ROW_PRODUCT : LKS_KERNEL_PRODUCT,
                          .loops = {.count = {1, 1, 1, out.dim[1]}, .stride = {{0, 0, out.stride[0], 1}}},
                          .operand = {{out.buffer, out.offset, 0}, {x.buffer, x.offset, 0}}};
    lks_tensor rows = merged_rows(x, row_axes);
    for (int axis = 0, level = LKS_NEST - 1 - rows.rank; axis < rows.rank; axis++, level++) {
        call.loops.count[level] = rows.dim[axis];
        call.loops.stride[1][level] = rows.stride[axis];
    }
    lks_tape_set_depth(tape, &call.loops, x, row_axes);
    call.operand[2].buffer = pack(tape, lks_tensor_permute(weights, weight_order), call.loops.depth);
    call.operand[3].buffer = pack_extras(tape, bias, out.dim[1]);
    return call;
}

/* If x was copied only to be flattened, goes back to the original and gives the weights its axes. */
static void unflatten(lks_tape *tape, lks_tensor *x, lks_tensor *weights)
{
    const lks_tensor *original = tape->buffer[x->buffer].original;
    if (!original || weights->rank != 2 || !lks_tensor_is_canonical(*x) ||
        lks_tensor_size(*x) != lks_tensor_size(*original))
        return;
    int first = original->rank;
    int64_t depth = 1, dim[LKS_MAX_RANK + 1];
    while (first > 1 && depth < weights->dim[0])
        depth *= original->dim[--first];
    if (depth != weights->dim[0])
        return;
    int axes = original->rank - first;
    memcpy(dim, original->dim + first, (size_t)axes * sizeof *dim);
    dim[axes] = weights->dim[1];
    *weights = lks_tensor_reshape(tape, *weights, axes + 1, dim);
    *x = *original;
}

lks_tensor lks_tensor_product(lks_tape *tape, lks_tensor x, lks_tensor weights)
{
    int row_axes = x.rank - (weights.rank - 1);
    if (weights.rank < 2 || row_axes < 0 ||
        memcmp(x.dim + row_axes, weights.dim, (size_t)(weights.rank - 1) * sizeof *x.dim) != 0)
        lks_tape_refuse(tape, "shape %s cannot be multiplied by %s", lks_tensor_describe(tape, x),
                        lks_tensor_describe(tape, weights));
    lks_tensor shape = x;
    shape.rank = row_axes;
    int64_t flat[] = {lks_tensor_size(shape), weights.dim[weights.rank - 1]};
    shape.dim[shape.rank++] = flat[1];
    lks_tensor out = lks_tensor_new(tape, lks_tape_kind_for(tape, (lks_tensor[]){x, weights}, 2), 2, flat);
    unflatten(tape, &x, &weights);
    lks_tape_emit(tape, lks_tape_product_call(tape, out, x, weights, lks_tensor_scalar(tape, 0)));
    return lks_tensor_reshape(tape, out, shape.rank, shape.dim);
}
