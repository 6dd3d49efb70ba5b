/* One event's loss and its gradient. */
#ifndef LKS_CORE_MATHS_LOSS_H
#define LKS_CORE_MATHS_LOSS_H
#include "core/kinds.h"
#include "core/maths/real.h"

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

/* `labels` holds the class index or the targets, then the weight. `dz` may be NULL, and must not be `z`. */
LKS_FN lks_real lks_event_loss(lks_loss loss, lks_task task, const lks_real *z, int outputs, const lks_real *labels,
                               lks_real *dz)
{
    lks_real weight = labels[task == LKS_REGRESSION ? outputs : 1], total = 0;
    if (loss == LKS_MUTUALEXCLUSIVE)
        return lks_softmax_loss(z, outputs, (int)labels[0], weight, dz);
    weight /= (lks_real)outputs;
    for (int k = 0; k < outputs; k++) {
        lks_real target = task == LKS_MULTICLASS ? (lks_real)((int)labels[0] == k) : labels[k], slope;
        if (loss == LKS_SUMOFSQUARES) {
            total += (z[k] - target) * (z[k] - target);
            slope = 2 * (z[k] - target);
        } else {
            lks_real size = LKS_LIBM(fabs)(z[k]), small = LKS_LIBM(exp)(-size);
            total += LKS_LIBM(log)(1 + small) + ((z[k] + size) / 2 - target * z[k]);
            slope = (lks_real)0.5 + LKS_LIBM(copysign)(1 / (1 + small) - (lks_real)0.5, z[k]) - target;
        }
        if (dz)
            dz[k] = weight * slope;
    }
    return weight * total;
}

#endif
