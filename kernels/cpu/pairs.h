/* BF16 products. Two neighbours in depth are rounded and packed in the place of one float, so a product of pairs has
 * half the depth and is cut into the same tiles as any other. Sums stay float32. */
#ifndef LKS_KERNELS_CPU_PAIRS_H
#define LKS_KERNELS_CPU_PAIRS_H
#include "kernels/cpu/simd.h"

#define lks_pair_columns LKS_VARIANT(lks_pair_columns)
#define lks_pair_rows LKS_VARIANT(lks_pair_rows)

enum { LKS_HAS_PAIRS = LKS_LANES == 16 };

/* These two are in assembly, so that the compiler cannot use the instructions where they were not asked for. */
LKS_FN lks_num lks_add_pair_products(lks_num sum, lks_num a, lks_num b)
{
#if LKS_LANES == 16
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
#endif
    return LKS_HAS_PAIRS ? sum : a * b;
}

/* The values of `low`, then those of `high`, each rounded to the nearest BF16. */
LKS_FN lks_num lks_round_to_pairs(lks_num low, lks_num high)
{
#if LKS_LANES == 16
    __asm__("vcvtne2ps2bf16 %0, %1, %0" : "+v"(low) : "v"(high));
#endif
    return LKS_HAS_PAIRS ? low : high;
}

/* It depends on the weights' shape alone, so that the same values are rounded on any number of ranks. */
LKS_FN bool lks_pairs_win(const lks_setup *setup, const lks_view *weights)
{
    return setup->rounds && lks_min(weights->positions, weights->width) >= LKS_LANES;
}

/* Both take `rows` x `width` values and write whole vectors. An odd one out is paired with 0. */
void lks_pair_columns(lks_matrix from, lks_matrix to, int64_t rows, int64_t width);
void lks_pair_rows(lks_matrix from, lks_matrix to, int64_t rows, int64_t width);

#endif
