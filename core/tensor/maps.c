/* Records the operations that go place by place: maps, reductions, copies and look-ups. */
#include "core/tensor/record.h"
#include "core/util.h"

#include <math.h>

lks_buffer_kind lks_tape_kind_for(const lks_tape *tape, const lks_tensor *inputs, int count)
{
    for (int i = 0; i < count; i++) {
        if (!lks_tensor_is_constant(tape, inputs[i]))
            return LKS_BUFFER_WORK;
    }
    return LKS_BUFFER_CONSTANT;
}

void lks_tape_emit(lks_tape *tape, lks_tape_call call)
{
    const ptrdiff_t *count = call.loops.count;
    double places = (double)count[0] * (double)count[1] * (double)count[2] * (double)count[3];
    if (places == 0)
        return;
    call.origin = tape->origin;
    call.turns = call.loop ? call.turns : 1;
    tape->operations +=
        (double)call.turns * places * (double)(call.kernel == LKS_KERNEL_LOOK_UP ? 1 : lks_max(call.loops.depth, 1));
    if (tape->most_operations > 0 && tape->operations > tape->most_operations)
        lks_tape_refuse(tape, "it brings the model to more than %.0e operations", tape->most_operations);
    if (tape->buffer[call.operand[0].buffer].kind == LKS_BUFFER_CONSTANT) {
        float *at[LKS_OPERANDS];
        for (int i = 0; i < LKS_OPERANDS; i++)
            at[i] = tape->buffer[call.operand[i].buffer].values + call.operand[i].offset;
        lks_call_plainly(&call, at);
        return;
    }
    if (tape->call_count == LKS_MAX_CALLS)
        lks_tape_refuse(tape, "it brings the model to more than %d steps", LKS_MAX_CALLS);
    tape->call = lks_scope_grow(&tape->scope, tape->call, tape->call_count, sizeof call);
    tape->call[tape->call_count++] = call;
}

/* Emits `call` over the output x[0] and the inputs after it, all of one shape, in the order that the output has. */
static void emit_nest(lks_tape *tape, lks_tape_call call, lks_tensor *x, int count)
{
    int order[LKS_MAX_RANK];
    if (lks_tensor_size(x[0]) == 0)
        return;
    lks_tensor_storage_order(x[0], 0, x->rank, order);
    for (int i = 0; i < count; i++)
        x[i] = lks_tensor_permute(x[i], order);
    lks_tensor_merge_axes(x, count);
    int extra = x->rank - LKS_NEST;
    int64_t nests = 1;
    for (int axis = 0; axis < extra; axis++)
        nests *= x->dim[axis];
    for (int level = 0; level < LKS_NEST; level++) {
        call.loops.count[level] = level + extra >= 0 ? x->dim[level + extra] : 1;
        for (int i = 0; i < count; i++)
            call.loops.stride[i][level] = level + extra >= 0 ? x[i].stride[level + extra] : 0;
    }
    for (int64_t nest = 0; nest < nests; nest++) {
        for (int i = 0; i < LKS_OPERANDS; i++) {
            const lks_tensor *t = &x[i < count ? i : 1];
            call.operand[i] = (lks_operand){t->buffer, t->offset, 0};
            for (int64_t axis = 0, rest = nest; axis < extra; rest /= t->dim[axis++])
                call.operand[i].offset += rest % t->dim[axis] * t->stride[axis];
        }
        lks_tape_emit(tape, call);
    }
}

/* A new tensor of `shape`'s sizes, stored in the order of `model`'s axes unless that repeats along one. */
static lks_tensor new_like(lks_tape *tape, lks_buffer_kind kind, lks_tensor shape, lks_tensor model)
{
    int order[LKS_MAX_RANK], back[LKS_MAX_RANK] = {}, sorted = kind == LKS_BUFFER_CONSTANT ? 0 : model.rank;
    for (int axis = 0; axis < model.rank; axis++)
        sorted = model.dim[axis] > 1 && model.stride[axis] == 0 ? 0 : sorted;
    lks_tensor_storage_order(model, 0, sorted, order);
    for (int axis = 0; axis < model.rank; axis++)
        back[order[axis]] = axis;
    shape = lks_tensor_permute(shape, order);
    lks_tensor out = lks_tensor_permute(lks_tensor_new(tape, kind, shape.rank, shape.dim), back);
    out.integral = model.integral;
    return out;
}

void lks_tensor_assign(lks_tape *tape, lks_tensor to, lks_tensor from)
{
    lks_tensor x[] = {to, lks_tensor_expand(tape, from, to.rank, to.dim)};
    if (x[1].rank != to.rank || lks_tensor_size(x[1]) != lks_tensor_size(to))
        lks_tape_refuse(tape, "shape %s does not fit %s", lks_tensor_describe(tape, from),
                        lks_tensor_describe(tape, to));
    emit_nest(tape, (lks_tape_call){.kernel = LKS_KERNEL_MAP, .loops.function = LKS_DO_COPY}, x, 2);
}

void lks_tensor_combine(lks_tape *tape, lks_function function, lks_tensor to, lks_tensor a, lks_tensor b)
{
    emit_nest(tape, (lks_tape_call){.kernel = LKS_KERNEL_MAP, .loops.function = function}, (lks_tensor[]){to, a, b}, 3);
}

lks_tensor lks_tensor_copy(lks_tape *tape, lks_tensor x)
{
    lks_tensor copy = lks_tensor_new(tape, lks_tape_kind_for(tape, &x, 1), x.rank, x.dim);
    copy.integral = x.integral;
    lks_tensor_assign(tape, copy, x);
    return copy;
}

/* The inputs are x[1] to x[count]. */
static lks_tensor map(lks_tape *tape, lks_function function, lks_activation activation, lks_tensor *x, int count)
{
    int model = 1;
    for (int i = 2; i <= count; i++)
        model = lks_tensor_size(x[i]) > lks_tensor_size(x[model]) ? i : model;
    for (int i = 2; i <= count; i++)
        x[1] = lks_tensor_expand(tape, x[1], x[i].rank, x[i].dim);
    for (int i = 2; i <= count; i++)
        x[i] = lks_tensor_expand(tape, x[i], x[1].rank, x[1].dim);
    lks_tensor out = x[0] = new_like(tape, lks_tape_kind_for(tape, x + 1, count), x[1], x[model]);
    out.integral =
        x[function == LKS_DO_WHERE ? 2 : 1].integral || (function >= LKS_DO_GREATER && function <= LKS_DO_EQUAL);
    emit_nest(tape,
              (lks_tape_call){.kernel = LKS_KERNEL_MAP, .loops = {.function = function, .activation = activation}}, x,
              count + 1);
    return out;
}

lks_tensor lks_tensor_unary(lks_tape *tape, lks_function function, lks_tensor a)
{
    return map(tape, function, LKS_LINEAR, (lks_tensor[]){a, a}, 1);
}

lks_tensor lks_tensor_activate(lks_tape *tape, lks_activation activation, lks_tensor a)
{
    return map(tape, LKS_DO_ACTIVATE, activation, (lks_tensor[]){a, a}, 1);
}

lks_tensor lks_tensor_binary(lks_tape *tape, lks_function function, lks_tensor a, lks_tensor b)
{
    /* A constant that comes second can be folded into a product. */
    bool swap = (function == LKS_DO_ADD || function == LKS_DO_MULTIPLY) && lks_tensor_is_constant(tape, a) &&
                !lks_tensor_is_constant(tape, b);
    return map(tape, function, LKS_LINEAR, (lks_tensor[]){a, swap ? b : a, swap ? a : b}, 2);
}

lks_tensor lks_tensor_with(lks_tape *tape, lks_function function, lks_tensor a, float b)
{
    return lks_tensor_binary(tape, function, a, lks_tensor_scalar(tape, b));
}

lks_tensor lks_tensor_ternary(lks_tape *tape, lks_function function, lks_tensor a, lks_tensor b, lks_tensor c)
{
    return map(tape, function, LKS_LINEAR, (lks_tensor[]){a, a, b, c}, 3);
}

void lks_tape_set_depth(lks_tape *tape, lks_loops *loops, lks_tensor x, int first)
{
    for (int axis = 0; axis < first; axis++)
        x.dim[axis] = 1;
    lks_tensor_merge_axes(&x, 1);
    loops->depth = lks_tensor_size(x);
    loops->depth_stride = x.rank == 1 ? x.stride[0] : 0;
    if (x.rank <= 1)
        return;
    int32_t *offsets = lks_tape_take(tape, loops->depth, sizeof *offsets);
    for (int64_t step = 0; step < loops->depth; step++) {
        for (int64_t axis = x.rank - 1, rest = step; axis >= 0; rest /= x.dim[axis--])
            offsets[step] += (int32_t)(rest % x.dim[axis] * x.stride[axis]);
    }
    loops->depth_offsets = offsets;
}

lks_tensor lks_tensor_reduce(lks_tape *tape, lks_function function, lks_tensor x, unsigned axes, bool keep)
{
    int rank = x.rank, kept = rank, order[LKS_MAX_RANK];
    for (int axis = rank - 1; axis >= 0; axis--) {
        if (axes >> axis & 1)
            x = lks_tensor_move_axis(x, axis, --kept);
    }
    lks_tensor_storage_order(x, kept, rank, order);
    x = lks_tensor_permute(x, order);
    lks_tape_call call = {.kernel = LKS_KERNEL_REDUCE, .loops.function = function};
    lks_tape_set_depth(tape, &call.loops, x, kept);
    x.rank = kept;
    lks_tensor out = new_like(tape, lks_tape_kind_for(tape, &x, 1), x, x);
    float of_none = function == LKS_DO_MAX ? -INFINITY : function == LKS_DO_MIN ? INFINITY : function != LKS_DO_ADD;
    if (call.loops.depth == 0)
        lks_tensor_assign(tape, out, lks_tensor_scalar(tape, of_none));
    else
        emit_nest(tape, call, (lks_tensor[]){out, x}, 2);
    for (int axis = 0; axis < rank && keep; axis++) {
        if (axes >> axis & 1)
            out = lks_tensor_insert_axis(tape, out, axis, 1);
    }
    return out;
}

lks_tensor lks_tensor_mean(lks_tape *tape, lks_tensor x, unsigned axes, bool keep)
{
    float count = 1;
    for (int axis = 0; axis < x.rank; axis++)
        count *= axes >> axis & 1 ? (float)x.dim[axis] : 1;
    return lks_tensor_with(tape, LKS_DO_DIVIDE, lks_tensor_reduce(tape, LKS_DO_ADD, x, axes, keep), count);
}

lks_tensor lks_tensor_concatenate(lks_tape *tape, const lks_tensor *parts, int count, int axis)
{
    lks_tensor shape = parts[0];
    for (int i = 1; i < count; i++) {
        bool fits = parts[i].rank == shape.rank;
        for (int other = 0; other < shape.rank && fits; other++)
            fits = other == axis || parts[i].dim[other] == shape.dim[other];
        if (!fits)
            lks_tape_refuse(tape, "shapes %s and %s cannot be joined on axis %d", lks_tensor_describe(tape, parts[0]),
                            lks_tensor_describe(tape, parts[i]), axis);
        shape.dim[axis] += parts[i].dim[axis];
    }
    if (count == 1)
        return shape;
    lks_tensor model = parts[0];
    if (model.dim[axis] == 1) /* its stride there says nothing, so take the canonical order */
        model = lks_tensor_slice(model, axis, 0, 2, 0);
    lks_tensor out = new_like(tape, lks_tape_kind_for(tape, parts, count), shape, model);
    for (int64_t i = 0, at = 0; i < count; at += parts[i++].dim[axis])
        lks_tensor_assign(tape, lks_tensor_slice(out, axis, at, parts[i].dim[axis], 1), parts[i]);
    return out;
}

lks_tensor lks_tensor_pad(lks_tape *tape, lks_tensor x, const int64_t *before, const int64_t *after, lks_tensor value)
{
    lks_tensor shape = x;
    bool grows = false;
    for (int axis = 0; axis < x.rank; axis++) {
        shape.dim[axis] += before[axis] + after[axis];
        grows |= shape.dim[axis] > x.dim[axis];
    }
    if (!grows)
        return x;
    lks_tensor out = new_like(tape, lks_tape_kind_for(tape, (lks_tensor[]){x, value}, 2), shape, x), inside = out;
    lks_tensor_assign(tape, out, value);
    for (int axis = 0; axis < x.rank; axis++)
        inside = lks_tensor_slice(inside, axis, before[axis], x.dim[axis], 1);
    lks_tensor_assign(tape, inside, x);
    return out;
}

lks_tensor lks_tensor_gather(lks_tape *tape, lks_tensor x, int axis, lks_tensor indices)
{
    if (lks_tensor_is_constant(tape, indices)) {
        const float *index = lks_tensor_values(tape, indices);
        for (int64_t i = 0, count = lks_tensor_size(indices); i < count; i++) {
            if (!(index[i] >= (double)-x.dim[axis] && index[i] < (double)x.dim[axis]))
                lks_tape_refuse(tape, "index %.0f is outside axis %d of shape %s", index[i], axis,
                                lks_tensor_describe(tape, x));
        }
        if (indices.rank == 0)
            return lks_tensor_pick(x, axis, ((int64_t)index[0] + x.dim[axis]) % x.dim[axis]);
    }
    lks_tape_call call = {.kernel = LKS_KERNEL_LOOK_UP,
                          .loops = {.depth = x.dim[axis], .depth_stride = x.stride[axis]}};
    lks_tensor in[] = {x, lks_tensor_pick(x, axis, 0), indices};
    for (int i = 0; i < indices.rank; i++)
        in[1] = lks_tensor_insert_axis(tape, in[1], axis + i, indices.dim[i]);
    for (int later = axis + 1; later < x.rank; later++)
        in[2] = lks_tensor_insert_axis(tape, in[2], in[2].rank, 1);
    in[2] = lks_tensor_expand(tape, in[2], in[1].rank, in[1].dim);
    lks_tensor out = in[0] = lks_tensor_new(tape, lks_tape_kind_for(tape, in + 1, 2), in[1].rank, in[1].dim);
    emit_nest(tape, call, in, 3);
    out.integral = x.integral;
    return out;
}
