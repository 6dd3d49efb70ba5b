/* SIMD vectors of the widest kind that this file is compiled for, with the primitives of core/maths/scalar.h. */
#ifndef LKS_KERNELS_CPU_VECTOR_H
#define LKS_KERNELS_CPU_VECTOR_H
#include "core/maths/real.h"

#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define LKS_LANES 16
#define LKS_X86(name) _mm512_##name##_ps
#define LKS_ZIP(n) LKS_ZIP_FOUR(n), LKS_ZIP_FOUR((n) + 4)
#elif defined(__AVX2__)
#define LKS_LANES 8
#define LKS_X86(name) _mm256_##name##_ps
#define LKS_ZIP(n) LKS_ZIP_FOUR(n)
#else
#define LKS_LANES 4
#ifdef __SSE2__
#define LKS_X86(name) _mm_##name##_ps
#endif
#define LKS_ZIP(n) LKS_ZIP_TWO(n)
#endif
#define LKS_ZIP_TWO(n) (n), (n) + LKS_LANES, (n) + 1, (n) + 1 + LKS_LANES
#define LKS_ZIP_FOUR(n) LKS_ZIP_TWO(n), LKS_ZIP_TWO((n) + 2)

#define LKS_PRAGMA(text) _Pragma(#text)
#ifdef __SANITIZE_ADDRESS__
#define LKS_UNROLLED_BY(count) /* GCC cannot unroll a loop whose bound it checks, and warns */
#else
#define LKS_UNROLLED_BY(count) LKS_PRAGMA(GCC unroll count) /* NOLINT(bugprone-macro-parentheses) */
#endif
#define LKS_UNROLLED LKS_UNROLLED_BY(16)

typedef float lks_num __attribute__((vector_size(4 * LKS_LANES)));
typedef int32_t lks_ints __attribute__((vector_size(4 * LKS_LANES)));
typedef uint32_t lks_bits __attribute__((vector_size(4 * LKS_LANES)));
typedef float lks_unaligned __attribute__((vector_size(4 * LKS_LANES), aligned(4)));

LKS_FN lks_num lks_splat(float value)
{
    return value - (lks_num){0};
}

/* 0, 1, 2, ... */
LKS_FN lks_ints lks_lane_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    lks_ints lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes;
}

LKS_FN lks_num lks_load(const float *from)
{
    return *(const lks_unaligned *)from;
}

LKS_FN void lks_store(float *to, lks_num value)
{
    *(lks_unaligned *)to = value;
}

/* These two touch the first `count` values alone, or a whole vector if that is fewer. Other lanes load as 0. */
LKS_FN lks_num lks_load_some(const float *from, int64_t count)
{
    if (count >= LKS_LANES)
        return lks_load(from);
#if LKS_LANES == 16
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
#elif LKS_LANES == 8
    return _mm256_maskload_ps(from, (__m256i)(lks_lane_numbers() < (int32_t)count));
#else
    return (lks_num){from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
#endif
}

LKS_FN void lks_store_some(float *to, lks_num value, int64_t count)
{
    if (count >= LKS_LANES) {
        lks_store(to, value);
        return;
    }
#if LKS_LANES == 16
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), value);
#elif LKS_LANES == 8
    /* In pieces, since AMD's masked store takes tens of cycles. */
    __m128 rest = _mm256_castps256_ps128(value);
    if (count & 4) {
        _mm_storeu_ps(to, rest);
        rest = _mm256_extractf128_ps(value, 1);
    }
    if (count & 2) {
        memcpy(to + (count & 4), &rest, 2 * sizeof *to);
        rest = _mm_movehl_ps(rest, rest);
    }
    if (count & 1)
        to[count - 1] = rest[0];
#else
    to[0] = value[0];
    if (count > 1)
        to[1] = value[1];
    if (count > 2)
        to[2] = value[2];
#endif
}

/* Interleaves the lanes of a and b: the first half of the result goes to out[0], the second to out[1]. */
LKS_FN void lks_zip(lks_num a, lks_num b, lks_num *out)
{
#ifdef __clang__
    out[0] = __builtin_shufflevector(a, b, LKS_ZIP(0));
    out[1] = __builtin_shufflevector(a, b, LKS_ZIP(LKS_LANES / 2));
#else
    out[0] = __builtin_shuffle(a, b, (lks_ints){LKS_ZIP(0)});
    out[1] = __builtin_shuffle(a, b, (lks_ints){LKS_ZIP(LKS_LANES / 2)});
#endif
}

/* A bit for each lane. */
LKS_FN unsigned lks_nonzero_lanes(lks_num x)
{
#if LKS_LANES == 16
    return _mm512_cmp_ps_mask(x, lks_splat(0), _CMP_NEQ_UQ);
#elif defined(LKS_X86)
    return (unsigned)LKS_X86(movemask)((lks_num)(x != 0));
#else
    return (x[0] != 0 ? 1U : 0) | (x[1] != 0 ? 2U : 0) | (x[2] != 0 ? 4U : 0) | (x[3] != 0 ? 8U : 0);
#endif
}

/* Each lane of `mask` is all ones or all zeros. */
LKS_FN lks_num lks_select(lks_ints mask, lks_num yes, lks_num no)
{
    return (lks_num)((mask & (lks_ints)yes) | (~mask & (lks_ints)no));
}

LKS_FN lks_num lks_if_greater(lks_num a, lks_num b, lks_num yes, lks_num no)
{
#if LKS_LANES == 16
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), no, yes);
#else
    return lks_select(a > b, yes, no);
#endif
}

LKS_FN lks_num lks_if_negative(lks_num x, lks_num yes, lks_num no)
{
    return lks_select((lks_ints)x >> 31, yes, no);
}

LKS_FN lks_num lks_at_least(lks_num x, lks_num floor)
{
#ifdef LKS_X86
    return LKS_X86(max)(floor, x);
#else
    return lks_if_greater(floor, x, floor, x);
#endif
}

LKS_FN lks_num lks_at_most(lks_num x, lks_num ceiling)
{
#ifdef LKS_X86
    return LKS_X86(min)(ceiling, x);
#else
    return lks_if_greater(x, ceiling, ceiling, x);
#endif
}

LKS_FN lks_num lks_sqrt(lks_num x)
{
#ifdef LKS_X86
    return LKS_X86(sqrt)(x);
#else
    return (lks_num){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
#endif
}

LKS_FN lks_num lks_abs(lks_num x)
{
    return (lks_num)((lks_ints)x & INT32_MAX);
}

LKS_FN lks_num lks_with_sign(lks_num x, lks_num sign)
{
    return lks_select((lks_ints){0} + INT32_MAX, x, sign);
}

/* As a whole power of 2 times 2^f, held within the range of floats. */
LKS_FN lks_num lks_exp(lks_num x)
{
    const float rounder = 0x1.8p23F + 127; /* leaves the nearest integer, biased as an exponent, in the low bits */
    lks_num y = lks_at_most(lks_at_least(x * (float)M_LOG2E, lks_splat(-126)), lks_splat(125));
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) /* generated C may be built so, which would cancel it */
    volatile lks_num rounded = y + rounder;
#else
    lks_num rounded = y + rounder;
#endif
    lks_num f = y - (rounded - rounder), whole = (lks_num)((lks_bits)rounded << 23);
    /* A least-squares fit of (2^f - 1) / f at Chebyshev points of [-1/2, 1/2], in short chains. */
    lks_num square = f * f, low = 0.693147182F + 0.240226492F * f, middle = 0.055503577F + 0.00961826276F * f;
    return whole * (f * low + square * f * (middle + square * (0.00133907003F + 0.000153952526F * f))) + whole;
}

/* For x from 0 to 1: the series of 2 atanh(s), where s is at most 1/3. */
LKS_FN lks_num lks_log_one_plus(lks_num x)
{
    lks_num s = x / (2 + x), sum = lks_splat(0);
    LKS_UNROLLED
    for (int power = 13; power > 0; power -= 2)
        sum = sum * (s * s) + 2.0F / (float)power;
    return s * sum;
}

/* For x of 1 or more, or NaN. */
LKS_FN lks_num lks_log(lks_num x)
{
    lks_ints exponent = ((lks_ints)x >> 23) - 127;
    lks_num fraction = (lks_num)((lks_bits)x - ((lks_bits)exponent << 23));
    return __builtin_convertvector(exponent, lks_num) * (float)M_LN2 + lks_log_one_plus(fraction - 1) + 0 * x;
}

/* A ratio fitted for the least relative error up to 9, which in float is 3e-7. Beyond that it passes 1, and is cut off.
 */
LKS_FN lks_num lks_tanh(lks_num x)
{
    lks_num s = lks_at_most(x * x, lks_splat(81));
    lks_num above = 1 + s * (0.133839801F + s * (0.00349899614F + s * (2.0661264e-5F + s * 1.34198235e-8F)));
    lks_num below = 1 + s * (0.46717301F + s * (0.0258902069F + s * (0.000329103845F + s * 7.80472988e-7F)));
    return lks_at_most(lks_at_least(x * above / below, lks_splat(-1)), lks_splat(1));
}

#endif
