/* The kernels that work place by place. Include a vector header first. Generated C holds this file's text. */
#ifndef LKS_CORE_TENSOR_EACH_H
#define LKS_CORE_TENSOR_EACH_H
#include "core/maths/cells.h"
#include "core/tensor/loops.h"

#define LKS_EACH_RUN(l)                                                                                                \
    for (ptrdiff_t i = 0; i < (l)->count[0]; i++)                                                                      \
        for (ptrdiff_t j = 0; j < (l)->count[1]; j++)                                                                  \
            for (ptrdiff_t k = 0; k < (l)->count[2]; k++)
#define LKS_RUN_START(l, operand)                                                                                      \
    (i * (l)->stride[operand][0] + j * (l)->stride[operand][1] + k * (l)->stride[operand][2])

LKS_FN ptrdiff_t lks_depth_offset(const lks_loops *l, ptrdiff_t step)
{
    return l->depth_offsets ? l->depth_offsets[step] : step * l->depth_stride;
}

/* The values from `first` on, in a run of `count`. */
LKS_FN lks_num lks_fetch(const float *run, ptrdiff_t stride, ptrdiff_t first, ptrdiff_t count)
{
    if (stride == 1)
        return lks_load_some(run + first, count - first);
    if (stride == 0)
        return lks_splat(*run);
    float lane[LKS_LANES] = {0};
    for (ptrdiff_t n = 0; n < LKS_LANES && n < count - first; n++)
        lane[n] = run[(first + n) * stride];
    return lks_load(lane);
}

LKS_FN void lks_put(float *run, ptrdiff_t stride, ptrdiff_t first, ptrdiff_t count, lks_num value)
{
    if (stride == 1) {
        lks_store_some(run + first, value, count - first);
        return;
    }
    float lane[LKS_LANES];
    lks_store(lane, value);
    for (ptrdiff_t n = 0; n < LKS_LANES && n < count - first; n++)
        run[(first + n) * stride] = lane[n];
}

LKS_FN float lks_apply_to_lane(lks_function function, float a, float b)
{
    switch (function) {
    case LKS_DO_LOG:
        return logf(a);
    case LKS_DO_ERF:
        return erff(a);
    case LKS_DO_FLOOR:
        return floorf(a);
    case LKS_DO_CEIL:
        return ceilf(a);
    case LKS_DO_TRUNCATE:
        return truncf(a);
    case LKS_DO_NOT_LESS:
        return a >= b ? 1.0F : 0.0F;
    case LKS_DO_EQUAL:
        return a >= b && a <= b ? 1.0F : 0.0F;
    default:
        return powf(a, b);
    }
}

/* Taken both ways round, so that a NaN on either side comes through. */
LKS_FN lks_num lks_greatest(lks_num a, lks_num b)
{
#if LKS_LANES == 1
    return isnan(b) ? b : lks_at_least(a, b);
#else
    return (lks_num)((lks_ints)lks_at_least(a, b) | (lks_ints)lks_at_least(b, a));
#endif
}

/* Only the first `used` lanes matter. */
LKS_FN lks_num lks_apply(lks_function function, lks_activation activation, lks_num a, lks_num b, lks_num c,
                         ptrdiff_t used)
{
    float first[LKS_LANES], second[LKS_LANES];
    switch (function) {
    case LKS_DO_COPY:
        return a;
    case LKS_DO_ACTIVATE:
        return lks_activate(activation, a);
    case LKS_DO_EXP: /* squaring reaches 0 and infinity, which lks_exp need not */
        a = lks_exp(0.5F * a);
        return a * a;
    case LKS_DO_SQRT:
        return lks_sqrt(a);
    case LKS_DO_ADD:
        return a + b;
    case LKS_DO_SUBTRACT:
        return a - b;
    case LKS_DO_MULTIPLY:
        return a * b;
    case LKS_DO_DIVIDE:
        return a / b;
    case LKS_DO_MAX:
        return lks_greatest(a, b);
    case LKS_DO_MIN:
        return -lks_greatest(-a, -b);
    case LKS_DO_LEAK:
        return lks_if_greater(a, lks_splat(0), a, a * b);
    case LKS_DO_GREATER:
        return lks_if_greater(a, b, lks_splat(1), lks_splat(0));
    case LKS_DO_WHERE:
        return lks_if_greater(a, lks_splat(0), b, c);
    case LKS_DO_AFFINE:
        return a * b + c;
    default:
        lks_store(first, a);
        lks_store(second, b);
        for (ptrdiff_t n = 0; n < LKS_LANES && n < used; n++)
            first[n] = lks_apply_to_lane(function, first[n], second[n]);
        return lks_load(first);
    }
}

/* out = function(a, b, c) */
LKS_FN void lks_kernel_map(const lks_loops *l, float *out, const float *a, const float *b, const float *c)
{
    const ptrdiff_t count = l->count[3];
    LKS_EACH_RUN(l)
    for (ptrdiff_t n = 0; n < count; n += LKS_LANES) {
        lks_num x = lks_fetch(a + LKS_RUN_START(l, 1), l->stride[1][3], n, count);
        lks_num y = l->function >= LKS_DO_ADD ? lks_fetch(b + LKS_RUN_START(l, 2), l->stride[2][3], n, count) : x;
        lks_num z = l->function >= LKS_DO_WHERE ? lks_fetch(c + LKS_RUN_START(l, 3), l->stride[3][3], n, count) : x;
        lks_put(out + LKS_RUN_START(l, 0), l->stride[0][3], n, count,
                lks_apply(l->function, l->activation, x, y, z, count - n));
    }
}

/* out = a's values through the depth, joined by the function. Long sums go piece by piece, to lose fewer digits. */
LKS_FN void lks_kernel_reduce(const lks_loops *l, float *out, const float *a, const float *b, const float *c)
{
    const ptrdiff_t count = l->count[3], piece = 256;
    (void)b;
    (void)c;
    LKS_EACH_RUN(l)
    for (ptrdiff_t n = 0; n < count; n += LKS_LANES) {
        const float *run = a + LKS_RUN_START(l, 1);
        lks_num whole = lks_splat(0);
        for (ptrdiff_t first = 0; first < l->depth; first += piece) {
            lks_num part = lks_fetch(run + lks_depth_offset(l, first), l->stride[1][3], n, count);
            for (ptrdiff_t step = first + 1; step < first + piece && step < l->depth; step++) {
                lks_num next = lks_fetch(run + lks_depth_offset(l, step), l->stride[1][3], n, count);
                part = lks_apply(l->function, LKS_LINEAR, part, next, next, 0);
            }
            whole = first > 0 ? lks_apply(l->function, LKS_LINEAR, whole, part, part, 0) : part;
        }
        lks_put(out + LKS_RUN_START(l, 0), l->stride[0][3], n, count, whole);
    }
}

/* out = a's value at the depth that b gives, counted from the end if negative; NaN if there is none. */
LKS_FN void lks_kernel_look_up(const lks_loops *l, float *out, const float *a, const float *b, const float *c)
{
    (void)c;
    LKS_EACH_RUN(l)
    for (ptrdiff_t n = 0; n < l->count[3]; n++) {
        float index = b[LKS_RUN_START(l, 2) + n * l->stride[2][3]];
        ptrdiff_t step = fabsf(index) < 2e9F ? (ptrdiff_t)index : l->depth;
        step += step < 0 ? l->depth : 0;
        out[LKS_RUN_START(l, 0) + n * l->stride[0][3]] =
            step >= 0 && step < l->depth ? a[LKS_RUN_START(l, 1) + n * l->stride[1][3] + step * l->depth_stride] : NAN;
    }
}

/* One time step, from the input's share `a` and the state's share `b` of the gates, and the old state `c`. The gates
 * are in ONNX's order, each padded to whole blocks. An LSTM's cell follows its state. */
LKS_FN void lks_kernel_cell(const lks_loops *l, float *out, const float *a, const float *b, const float *c)
{
    const ptrdiff_t size = l->count[3];
    LKS_EACH_RUN(l)
    for (ptrdiff_t n = 0; n < size; n += LKS_LANES) {
        const float *x = a + LKS_RUN_START(l, 1) + n, *h = b + LKS_RUN_START(l, 2) + n;
        const float *old = c + LKS_RUN_START(l, 3) + n;
        float *state = out + LKS_RUN_START(l, 0) + n;
        lks_num result[7], first = lks_load(x) + lks_load(h);
        if (l->function == LKS_DO_RNN) {
            lks_store(state, lks_activate(l->activation, first));
            continue;
        }
        lks_num second = lks_load(x + size) + lks_load(h + size);
        if (l->function == LKS_DO_LSTM) {
            lks_num in[5] = {first, lks_load(x + 2 * size) + lks_load(h + 2 * size),
                             lks_load(x + 3 * size) + lks_load(h + 3 * size), second, lks_load(old + size)};
            lks_lstm_cell(in, result);
            lks_store(state + size, result[4]);
            lks_store(state, result[5]);
        } else if (l->function == LKS_DO_GRU_RESET) {
            lks_store(state, lks_sigmoid(second) * lks_load(old));
        } else {
            lks_num share = lks_load(h + 2 * size) * (l->function == LKS_DO_GRU ? lks_sigmoid(second) : lks_splat(1));
            lks_gru_blend(lks_load(x + 2 * size) + share, lks_sigmoid(first), lks_load(old), result);
            lks_store(state, result[1]);
        }
    }
}

#endif
