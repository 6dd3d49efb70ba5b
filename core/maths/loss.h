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

#if LKS_LANES == 1
LKS_FN lks_real lks_softmax_loss(const lks_real *z, int outputs, int truth, lks_real weight, lks_real *dz)
{
    lks_real top = z[0], total = 0;
    for (int k = 1; k < outputs; k++)
        top = z[k] > top ? z[k] : top;
    for (int k = 0; k < outputs; k++) {
        lks_real share = LKS_LIBM(exp)(z[k] - top);
        total += share;
        if (dz)
            dz[k] = share;
    }
    if (dz) {
        for (int k = 0; k < outputs; k++)
            dz[k] = weight * (dz[k] / total - (lks_real)(k == truth));
    }
    return weight * (LKS_LIBM(log)(total) + (top - z[truth]));
}

/* `labels` holds the class index or the targets. `dz` may be NULL, and must not be `z`. */
LKS_FN lks_real lks_event_loss(lks_loss loss, lks_task task, const lks_real *z, int outputs, const lks_real *labels,
                               lks_real weight, lks_real *dz)
{
    if (loss == LKS_MUTUALEXCLUSIVE)
        return lks_softmax_loss(z, outputs, (int)labels[0], weight, dz);
    lks_real total = 0;
    weight /= (lks_real)outputs;
    for (int k = 0; k < outputs; k++) {
        lks_real target = task == LKS_MULTICLASS ? (lks_real)((int)labels[0] == k) : labels[k], slope;
        total += lks_output_loss(loss, z[k], target, &slope);
        if (dz)
            dz[k] = weight * slope;
    }
    return weight * total;
}
#endif

#endif
