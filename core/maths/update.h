/* One weight's update. Include core/maths/scalar.h or a vector header first. */
#ifndef LKS_CORE_MATHS_UPDATE_H
#define LKS_CORE_MATHS_UPDATE_H
#include "core/optimizer.h"

/* A step's constants for one span of the weights. */
typedef struct {
    lks_real scale; /* from summed gradient to mean, with any clipping */
    lks_real rate, first_decay, first_gain, second_decay, second_gain, epsilon, l1, l2, keep;
} lks_update;

/* The factor on a summed gradient whose squared length is `square`; that is read only when clipping. */
LKS_FN double lks_gradient_scale(const lks_optimizer *optimizer, double to_mean, double square)
{
    double length = optimizer->clip_norm > 0 ? sqrt(square) * to_mean : 0;
    return length > optimizer->clip_norm ? to_mean * optimizer->clip_norm / length : to_mean;
}

LKS_FN lks_update lks_update_for(const lks_optimizer *optimizer, const lks_step *step, double scale, lks_pace pace)
{
    lks_update u;
    u.scale = (lks_real)scale;
    u.rate = (lks_real)(step->rate * pace.rate);
    /* RMSPROP's momentum holds earlier rates, and would carry a frozen weight on. */
    u.first_decay = (lks_real)(pace.rate > 0 ? optimizer->first_decay : 0);
    u.first_gain = (lks_real)(1 - optimizer->first_decay);
    u.second_decay = (lks_real)optimizer->second_decay;
    u.second_gain = (lks_real)(1 - optimizer->second_decay);
    u.epsilon = (lks_real)optimizer->epsilon;
    u.l1 = (lks_real)(optimizer->penalty == LKS_L1 ? pace.decay * optimizer->weight_decay : 0);
    u.l2 = (lks_real)(optimizer->penalty == LKS_L2 ? 2 * pace.decay * optimizer->weight_decay : 0);
    u.keep = (lks_real)(1 - step->shrink * pace.rate * pace.decay);
    return u;
}

/* Returns the new weight, and advances the moments `a` and `v`. With epsilon above 0, padding stays 0. */
LKS_FN lks_num lks_update_weight(lks_method method, const lks_update *u, lks_num w, lks_num sum, lks_num *a, lks_num *v)
{
    lks_num zero = lks_splat(0), g = sum * u->scale + w * u->l2, move;
    if (u->l1 != 0)
        g += lks_if_greater(w, zero, lks_splat(u->l1), lks_if_greater(zero, w, lks_splat(-u->l1), zero));
    switch (method) {
    case LKS_SGD:
        *a = *a * u->first_decay + g;
        move = *a * u->rate;
        break;
    case LKS_ADAM:
        *a = *a * u->first_decay + g * u->first_gain;
        *v = *v * u->second_decay + g * g * u->second_gain;
        move = *a * u->rate / (lks_sqrt(*v) + u->epsilon);
        break;
    case LKS_ADAGRAD:
        *v += g * g;
        move = g * u->rate / lks_sqrt(*v + u->epsilon);
        break;
    case LKS_RMSPROP:
        *v = *v * u->second_decay + g * g * u->second_gain;
        move = *a = *a * u->first_decay + g * u->rate / lks_sqrt(*v + u->epsilon);
        break;
    default: /* LKS_ADADELTA */
        *v = *v * u->second_decay + g * g * u->second_gain;
        move = g * lks_sqrt((*a + u->epsilon) / (*v + u->epsilon));
        *a = *a * u->second_decay + move * move * u->second_gain;
        move *= u->rate;
        break;
    }
    return w * u->keep - move;
}

#endif
