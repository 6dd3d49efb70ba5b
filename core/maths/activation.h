/* Activations and their slopes. Include core/maths/scalar.h or a vector header first. */
#ifndef LKS_CORE_MATHS_ACTIVATION_H
#define LKS_CORE_MATHS_ACTIVATION_H
#include "core/kinds.h"

LKS_FN lks_num lks_sigmoid(lks_num z)
{
    return 1 / (1 + lks_exp(-z));
}

LKS_FN lks_num lks_activate(lks_activation activation, lks_num z)
{
    switch (activation) {
    case LKS_RELU: /* -0 marks a negative z, so that the slope at exactly 0 can be 1, as in TMVA */
        return lks_at_least(z, lks_splat(-0.0F));
    case LKS_SIGMOID:
        return lks_sigmoid(z);
    case LKS_TANH:
    case LKS_FTANH:
        return lks_tanh(z);
    case LKS_SYMMRELU:
        return lks_abs(z);
    case LKS_SOFTSIGN:
        return z / (1 + lks_abs(z));
    case LKS_GAUSS:
        return lks_exp(-z * z);
    default:
        return z;
    }
}

/* `gradient` times the slope. `at` is the activation's output or, for SYMMRELU and GAUSS, its input. */
LKS_FN lks_num lks_slope(lks_activation activation, lks_num at, lks_num gradient)
{
    switch (activation) {
    case LKS_RELU:
        return lks_if_negative(at, lks_splat(0), gradient);
    case LKS_SIGMOID:
        return gradient * at * (1 - at);
    case LKS_TANH:
    case LKS_FTANH:
        return gradient * (1 - at * at);
    case LKS_SYMMRELU:
        return lks_if_negative(at, -gradient, gradient);
    case LKS_SOFTSIGN:
        return gradient * (1 - lks_abs(at)) * (1 - lks_abs(at));
    case LKS_GAUSS:
        return gradient * -2 * at * lks_exp(-at * at);
    default:
        return gradient;
    }
}

/* How a product ends: going back, through the slope at *at; going forward, with no `at`, through the activation. */
LKS_FN lks_num lks_finish(lks_activation activation, const lks_num *at, lks_num value)
{
    return at ? lks_slope(activation, *at, value) : lks_activate(activation, value);
}

#endif
