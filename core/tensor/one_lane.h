/* Vectors of one float, for compilers that have no others. Include core/maths/scalar.h first. */
#ifndef LKS_CORE_TENSOR_ONE_LANE_H
#define LKS_CORE_TENSOR_ONE_LANE_H
#include <stdint.h>

#define LKS_LANES 1
#define LKS_UNROLLED

LKS_FN lks_num lks_load(const float *from)
{
    return *from;
}

LKS_FN void lks_store(float *to, lks_num value)
{
    *to = value;
}

LKS_FN lks_num lks_load_some(const float *from, int64_t count)
{
    (void)count;
    return *from;
}

LKS_FN void lks_store_some(float *to, lks_num value, int64_t count)
{
    (void)count;
    *to = value;
}

#endif
