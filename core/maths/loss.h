/* One event's loss and its gradient. Include core/maths/scalar.h or a vector header first. */
#ifndef LKS_CORE_MATHS_LOSS_H
#define LKS_CORE_MATHS_LOSS_H
#include "core/kinds.h"
#include "core/maths/real.h"

/* One output's term in a sum of squares or a cross entropy. An event's loss is its weight times their mean. */
LKS_FN lks_num lks_output_loss(lks_loss loss, lks_num z, lks_num target, lks_num *slope)
{
    if (loss == LKS_GIVEN_GRADIENT) {
        *slope = target;
        return 0 * target;
    }
    if (loss == LKS_SUMOFSQUARES) {
        *slope = 2 * (z - target);
        return (z - target) * (z - target);
    }
    lks_num size = lks_abs(z), small = lks_exp(-size);
    *slope = (lks_real)0.5 + lks_with_sign(1 / (1 + small) - (lks_real)0.5, z) - target;
    return lks_log_one_plus(small) + ((z + size) / 2 - target * z);
}

/* 1 where the class index is k, else 0. */
LKS_FN lks_num lks_is_class(lks_num truth, int k)
{
    return lks_if_greater(lks_abs(truth - (lks_real)k), lks_splat((lks_real)0.5), lks_splat(0), lks_splat(1));
}

LKS_FN lks_num lks_softmax_loss(const lks_num *z, int outputs, lks_num truth, lks_num weight, lks_num *dz)
{
    lks_num top = z[0], right = z[0], total = lks_splat(0);
    for (int k = 1; k < outputs; k++) {
        top = lks_at_least(top, z[k]);
        right = lks_if_greater(lks_is_class(truth, k), lks_splat(0), z[k], right);
    }
    for (int k = 0; k < outputs; k++) {
        lks_num share = lks_exp(z[k] - top);
        total += share;
        if (dz)
            dz[k] = share;
    }
    for (int k = 0; dz && k < outputs; k++)
        dz[k] = weight * (dz[k] / total - lks_is_class(truth, k));
    return weight * (lks_log(total) + (top - right));
}

/* Each lane is an event. `labels` holds the class index or the targets. `dz` may be NULL, and must not be `z`. */
LKS_FN lks_num lks_event_loss(lks_loss loss, lks_task task, const lks_num *z, int outputs, const lks_num *labels,
                              lks_num weight, lks_num *dz)
{
    if (loss == LKS_MUTUALEXCLUSIVE)
        return lks_softmax_loss(z, outputs, labels[0], weight, dz);
    lks_num total = lks_splat(0), slope;
    weight /= (lks_real)outputs;
    for (int k = 0; k < outputs; k++) {
        total += lks_output_loss(loss, z[k], task == LKS_MULTICLASS ? lks_is_class(labels[0], k) : labels[k], &slope);
        if (dz)
            dz[k] = weight * slope;
    }
    return weight * total;
}

#endif
