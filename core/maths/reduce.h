/* Reductions of `count` values that lie `stride` apart. Include core/maths/scalar.h or a vector header first. */
#ifndef LKS_CORE_MATHS_REDUCE_H
#define LKS_CORE_MATHS_REDUCE_H
#include "core/maths/activation.h"

#include <stdint.h>

/* No values at all give 0, or 1 for a product. */
LKS_FN lks_num lks_reduce(lks_reduction reduction, const lks_real *x, int64_t stride, int64_t count)
{
    lks_num total = reduction == LKS_MAX && count > 0 ? lks_load(x) : lks_splat((lks_real)(reduction == LKS_PROD));
    for (int64_t i = 0; i < count; i++) {
        lks_num value = lks_load(x + i * stride);
        if (reduction == LKS_MAX)
            total = lks_at_least(total, value);
        else if (reduction == LKS_PROD)
            total *= value;
        else
            total += reduction == LKS_SUMSQUARE ? value * value : value;
    }
    return reduction == LKS_MEAN && count > 0 ? total / (lks_real)count : total;
}

/* Stores `lanes` lanes of each x's gradient in dx, laid out like x, and taken through the activation that made x. */
LKS_FN void lks_reduce_gradient(lks_reduction reduction, lks_activation activation, const lks_real *x, lks_real *dx,
                                int64_t stride, int64_t count, lks_num result, lks_num gradient, int64_t lanes)
{
    /* A product's gradient is that of all the others: those after, times those before. Dividing would fail at 0. */
    lks_num after = lks_splat(1);
    for (int64_t i = count - 1; reduction == LKS_PROD && i >= 0; i--) {
        lks_store_some(dx + i * stride, after, lanes);
        after *= lks_load(x + i * stride);
    }
    if (reduction == LKS_MEAN)
        gradient /= (lks_real)count;
    for (int64_t i = 0; i < count; i++) {
        lks_num value = lks_load(x + i * stride), share = gradient;
        if (reduction == LKS_MAX) { /* all to the first of the greatest */
            share = lks_if_greater(result, value, lks_splat(0), gradient);
            gradient = lks_if_greater(result, value, gradient, lks_splat(0));
        } else if (reduction == LKS_PROD) {
            share *= lks_load(dx + i * stride);
            gradient *= value;
        } else if (reduction == LKS_SUMSQUARE) {
            share *= 2 * value;
        }
        lks_store_some(dx + i * stride, lks_slope(activation, value, share), lanes);
    }
}

#endif
