/* Shapes, buffers and the views of them. */
#include "core/tensor/record.h"
#include "core/util.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void spend(lks_tape *tape, int64_t values)
{
    tape->budget -= values;
    if (tape->budget < 0)
        lks_tape_refuse(tape, "it brings the model's constants to far more than its file holds");
}

void *lks_tape_take(lks_tape *tape, int64_t count, size_t size)
{
    spend(tape, lks_div_up(count * (int64_t)size, sizeof(float)));
    return lks_scope_new(&tape->scope, count, size);
}

float **lks_tape_arrays(lks_scope *scope, const lks_tape_port *ports, int count)
{
    float **arrays = lks_scope_new(scope, count, sizeof *arrays);
    for (int i = 0; i < count; i++)
        arrays[i] = lks_scope_floats(scope, lks_tensor_size(ports[i].tensor));
    return arrays;
}

int64_t lks_tensor_size(lks_tensor x)
{
    int64_t size = 1;
    for (int axis = 0; axis < x.rank; axis++)
        size *= x.dim[axis];
    return size;
}

static const char *describe(lks_tape *tape, int rank, const int64_t *dim)
{
    const char *text = "";
    for (int axis = 0; axis < rank; axis++)
        text = lks_scope_print(&tape->scope, "%s%s%" PRId64, text, axis ? ", " : "", dim[axis]);
    return lks_scope_print(&tape->scope, "[%s]", text);
}

const char *lks_tensor_describe(lks_tape *tape, lks_tensor x)
{
    return describe(tape, x.rank, x.dim);
}

static void check_rank(lks_tape *tape, int rank)
{
    if (rank > LKS_MAX_RANK)
        lks_tape_refuse(tape, "it needs a tensor of %d axes, and the limit is %d", rank, LKS_MAX_RANK);
}

void lks_tensor_check_shape(lks_tape *tape, int rank, const int64_t *dim)
{
    check_rank(tape, rank);
    double size = 1;
    for (int axis = 0; axis < rank; axis++) {
        size *= (double)lks_max(dim[axis], 1);
        if (dim[axis] < 0 || size > LKS_MAX_TENSOR_VALUES)
            lks_tape_refuse(tape, "it needs a tensor of shape %s, but one holds 0 to %d values",
                            describe(tape, rank, dim), LKS_MAX_TENSOR_VALUES);
    }
}

lks_tensor lks_tensor_permute(lks_tensor x, const int *order)
{
    lks_tensor y = x;
    for (int axis = 0; axis < x.rank; axis++) {
        y.dim[axis] = x.dim[order[axis]];
        y.stride[axis] = x.stride[order[axis]];
    }
    return y;
}

lks_tensor lks_tensor_move_axis(lks_tensor x, int from, int to)
{
    int order[LKS_MAX_RANK] = {};
    for (int axis = 0, next = 0; axis < x.rank; axis++) {
        next += next == from;
        order[axis] = axis == to ? from : next++;
    }
    return lks_tensor_permute(x, order);
}

lks_tensor lks_tensor_slice(lks_tensor x, int axis, int64_t first, int64_t count, int64_t step)
{
    x.offset += count > 0 ? first * x.stride[axis] : 0;
    x.dim[axis] = count;
    x.stride[axis] *= count > 1 ? step : 1;
    return x;
}

lks_tensor lks_tensor_pick(lks_tensor x, int axis, int64_t place)
{
    x = lks_tensor_move_axis(lks_tensor_slice(x, axis, place, 1, 1), axis, x.rank - 1);
    x.rank--;
    return x;
}

lks_tensor lks_tensor_insert_axis(lks_tape *tape, lks_tensor x, int axis, int64_t size)
{
    check_rank(tape, x.rank + 1);
    x.dim[x.rank] = size;
    x.stride[x.rank++] = 0;
    lks_tensor_check_shape(tape, x.rank, x.dim);
    return lks_tensor_move_axis(x, x.rank - 1, axis);
}

lks_tensor lks_tensor_expand(lks_tape *tape, lks_tensor x, int rank, const int64_t *dim)
{
    lks_tensor y = x;
    while (y.rank < rank)
        y = lks_tensor_insert_axis(tape, y, 0, 1);
    for (int i = 0, axis = y.rank - rank; i < rank; i++, axis++) {
        if (dim[i] == 1 || dim[i] == y.dim[axis])
            continue;
        if (y.dim[axis] != 1)
            lks_tape_refuse(tape, "shapes %s and %s do not broadcast", lks_tensor_describe(tape, x),
                            describe(tape, rank, dim));
        y.dim[axis] = dim[i];
        y.stride[axis] = 0;
    }
    lks_tensor_check_shape(tape, y.rank, y.dim);
    return y;
}

void lks_tensor_storage_order(lks_tensor x, int first, int end, int *order)
{
    for (int axis = 0; axis < x.rank; axis++)
        order[axis] = axis;
    for (int axis = first + 1; axis < end; axis++) {
        int at = axis;
        for (; at > first && llabs(x.stride[order[at - 1]]) < llabs(x.stride[axis]); at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
}

void lks_tensor_merge_axes(lks_tensor *x, int count)
{
    int rank = 0;
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t size = x->dim[axis];
        if (size == 1)
            continue;
        bool merges = rank > 0;
        for (int i = 0; i < count && merges; i++)
            merges = x[i].stride[rank - 1] == size * x[i].stride[axis];
        rank += !merges;
        for (int i = 0; i < count; i++) {
            x[i].dim[rank - 1] = merges ? x[i].dim[rank - 1] * size : size;
            x[i].stride[rank - 1] = x[i].stride[axis];
        }
    }
    for (int i = 0; i < count; i++)
        x[i].rank = rank;
}

bool lks_tensor_is_canonical(lks_tensor x)
{
    lks_tensor_merge_axes(&x, 1);
    return x.rank == 0 || (x.rank == 1 && x.stride[0] == 1);
}

/* Sets the strides of y, if cutting up the even runs of x gives its axes. */
static bool find_strides(lks_tensor x, lks_tensor *y)
{
    lks_tensor_merge_axes(&x, 1);
    for (int axis = y->rank - 1, run = x.rank - 1; axis >= 0 && run >= 0; axis--) {
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): empty tensors do not come here. */
        if (x.dim[run] % y->dim[axis] != 0)
            return false;
        y->stride[axis] = x.stride[run];
        x.stride[run] *= y->dim[axis];
        x.dim[run] /= y->dim[axis];
        run -= x.dim[run] == 1;
    }
    return true;
}

lks_tensor lks_tensor_reshape(lks_tape *tape, lks_tensor x, int rank, const int64_t *dim)
{
    lks_tensor_check_shape(tape, rank, dim);
    lks_tensor y = {.buffer = x.buffer, .rank = rank, .offset = x.offset, .integral = x.integral};
    for (int axis = 0; axis < rank; axis++)
        y.dim[axis] = dim[axis];
    if (lks_tensor_size(x) != lks_tensor_size(y))
        lks_tape_refuse(tape, "shape %s cannot become %s", lks_tensor_describe(tape, x), describe(tape, rank, dim));
    if (lks_tensor_size(x) == 0 || find_strides(x, &y))
        return y;
    lks_tensor copy = lks_tensor_copy(tape, x);
    tape->buffer[copy.buffer].original = memcpy(lks_scope_new(&tape->scope, 1, sizeof x), &x, sizeof x);
    y.buffer = copy.buffer;
    y.offset = 0;
    find_strides(copy, &y);
    return y;
}

lks_tensor lks_tensor_as_matrix(lks_tape *tape, lks_tensor x, int axis)
{
    int64_t dim[] = {1, 1};
    for (int a = 0; a < x.rank; a++)
        dim[a >= axis] *= x.dim[a];
    return lks_tensor_reshape(tape, x, 2, dim);
}

lks_tensor lks_tensor_windows(lks_tape *tape, lks_tensor x, int axis, int64_t size, int64_t step, int64_t dilation)
{
    int64_t span = (size - 1) * dilation + 1, stride = x.stride[axis];
    if (span > x.dim[axis])
        lks_tape_refuse(tape, "a window of %" PRId64 " does not fit axis %d, which has %" PRId64 " with its padding",
                        span, axis, x.dim[axis]);
    x = lks_tensor_slice(x, axis, 0, (x.dim[axis] - span) / step + 1, step);
    x = lks_tensor_insert_axis(tape, x, x.rank, size);
    x.stride[x.rank - 1] = size > 1 ? stride * dilation : 0;
    return x;
}

lks_tensor lks_tensor_new(lks_tape *tape, lks_buffer_kind kind, int rank, const int64_t *dim)
{
    lks_tensor_check_shape(tape, rank, dim);
    lks_tensor x = {.buffer = tape->buffer_count, .rank = rank};
    lks_buffer buffer = {.kind = kind, .size = 1};
    for (int axis = rank - 1; axis >= 0; buffer.size *= dim[axis--]) {
        x.dim[axis] = dim[axis];
        x.stride[axis] = buffer.size;
    }
    if (kind == LKS_BUFFER_CONSTANT) {
        spend(tape, buffer.size + LKS_BLOCK);
        buffer.values = lks_scope_floats(&tape->scope, buffer.size);
    }
    tape->buffer = lks_scope_grow(&tape->scope, tape->buffer, tape->buffer_count, sizeof buffer);
    tape->buffer[tape->buffer_count++] = buffer;
    return x;
}

lks_tensor lks_tensor_scalar(lks_tape *tape, float value)
{
    lks_tensor x = lks_tensor_new(tape, LKS_BUFFER_CONSTANT, 0, nullptr);
    tape->buffer[x.buffer].values[0] = value;
    return x;
}

static void add_port(lks_tape *tape, lks_tape_port **ports, int *count, const char *name, lks_tensor x)
{
    tape->buffer[x.buffer].place = *count;
    *ports = lks_scope_grow(&tape->scope, *ports, *count, sizeof **ports);
    (*ports)[(*count)++] = (lks_tape_port){lks_scope_print(&tape->scope, "%s", name), x};
}

lks_tensor lks_tensor_input(lks_tape *tape, const char *name, int rank, const int64_t *dim)
{
    lks_tensor x = lks_tensor_new(tape, LKS_BUFFER_INPUT, rank, dim);
    add_port(tape, &tape->input, &tape->input_count, name, x);
    return x;
}

void lks_tensor_output(lks_tape *tape, const char *name, lks_tensor x)
{
    lks_tensor out = lks_tensor_new(tape, LKS_BUFFER_OUTPUT, x.rank, x.dim);
    out.integral = x.integral;
    add_port(tape, &tape->output, &tape->output_count, name, out);
    lks_tensor_assign(tape, out, x);
}

bool lks_tensor_is_constant(const lks_tape *tape, lks_tensor x)
{
    return tape->buffer[x.buffer].kind == LKS_BUFFER_CONSTANT;
}

float *lks_tensor_values(lks_tape *tape, lks_tensor x)
{
    if (!lks_tensor_is_canonical(x))
        x = lks_tensor_copy(tape, x);
    return tape->buffer[x.buffer].values + x.offset;
}
