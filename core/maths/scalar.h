/* The primitives that the formulas in this folder are written over, for one lks_real at a time,
 * in C or CUDA. kernels/cpu/vector.h defines the same names for SIMD vectors. */
#ifndef LKS_CORE_MATHS_SCALAR_H
#define LKS_CORE_MATHS_SCALAR_H
#include "core/maths/real.h"

#include <stdint.h>

#define LKS_LANES 1
typedef lks_real lks_num;

LKS_FN lks_num lks_splat(lks_real value)
{
    return value;
}

LKS_FN lks_num lks_load(const lks_real *from)
{
    return *from;
}

LKS_FN void lks_store(lks_real *to, lks_num value)
{
    *to = value;
}

/* These two touch `count` lanes, or all if that is fewer. */
LKS_FN lks_num lks_load_some(const lks_real *from, int64_t count)
{
    (void)count;
    return *from;
}

LKS_FN void lks_store_some(lks_real *to, lks_num value, int64_t count)
{
    (void)count;
    *to = value;
}

LKS_FN lks_num lks_exp(lks_num x)
{
    return LKS_LIBM(exp)(x);
}

/* For x from 0 to 1. */
LKS_FN lks_num lks_log_one_plus(lks_num x)
{
    return LKS_LIBM(log)(1 + x);
}

/* For x of 1 or more. */
LKS_FN lks_num lks_log(lks_num x)
{
    return LKS_LIBM(log)(x);
}

LKS_FN lks_num lks_tanh(lks_num x)
{
    return LKS_LIBM(tanh)(x);
}

LKS_FN lks_num lks_sqrt(lks_num x)
{
    return LKS_LIBM(sqrt)(x);
}

LKS_FN lks_num lks_abs(lks_num x)
{
    return LKS_LIBM(fabs)(x);
}

LKS_FN lks_num lks_with_sign(lks_num x, lks_num sign)
{
    return LKS_LIBM(copysign)(x, sign);
}

/* a > b ? yes : no. */
LKS_FN lks_num lks_if_greater(lks_num a, lks_num b, lks_num yes, lks_num no)
{
    return a > b ? yes : no;
}

/* x, unless `floor` is greater; NaN stays NaN. */
LKS_FN lks_num lks_at_least(lks_num x, lks_num floor)
{
    return floor > x ? floor : x;
}

/* By the sign bit, which tells -0 from 0. */
LKS_FN lks_num lks_if_negative(lks_num x, lks_num yes, lks_num no)
{
    return signbit(x) ? yes : no;
}

#endif
