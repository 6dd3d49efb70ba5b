/* The micro-kernel for an `a` with many zeros, as ReLU, dropout and pooling leave them in activations and gradients.
 *
 * One row at a time meets a block of `b` that lies in the first cache, and visits only the steps that a mask of bits
 * marks. That needs a load for each multiply-add, which current cores can just supply. */
#ifndef LKS_KERNELS_CPU_SPARSE_H
#define LKS_KERNELS_CPU_SPARSE_H
#include "kernels/cpu/multiply.h"

#define lks_mark_terms LKS_VARIANT(lks_mark_terms)

/* A block's steps through the depth, and its widest panel. */
enum { LKS_SPARSE_STEPS = LKS_LANES == 16 ? 32 : 64, LKS_SPARSE_VECTORS = 13 };
enum { LKS_SPARSE_PANEL = LKS_SPARSE_VECTORS * LKS_LANES };

/* Defines name(job, vectors) from an inline kernel(job, vectors), with a copy of the kernel for each width. */
#define LKS_FOR_EACH_WIDTH(name, kernel, job_type)                                                                     \
    static void name(const job_type *job, int64_t vectors)                                                             \
    {                                                                                                                  \
        switch (vectors) {                                                                                             \
            LKS_WIDTHS(kernel, 1, 2, 3, 4)                                                                             \
            LKS_WIDTHS(kernel, 5, 6, 7, 8)                                                                             \
            LKS_WIDTHS(kernel, 9, 10, 11, 12)                                                                          \
        default:                                                                                                       \
            kernel(*job, LKS_SPARSE_VECTORS);                                                                          \
        }                                                                                                              \
    }
#define LKS_WIDTHS(kernel, a, b, c, d)                                                                                 \
    LKS_WIDTH(kernel, a) LKS_WIDTH(kernel, b) LKS_WIDTH(kernel, c) LKS_WIDTH(kernel, d)
#define LKS_WIDTH(kernel, vectors)                                                                                     \
    case vectors:                                                                                                      \
        kernel(*job, vectors);                                                                                         \
        break;

#define LKS_EACH_VECTOR LKS_UNROLLED for (int64_t v = 0; v < vectors; v++)

/* sum += a[step] * (row `step` of b) for each marked step, in order. The rows are packed, unless a table places them.
 */
LKS_FN void lks_add_marked_terms(int vectors, uint64_t mask, const float *a, const float *b, const int64_t *table,
                                 lks_num *sum)
{
    for (; mask; mask &= mask - 1) {
        int64_t step = (unsigned)__builtin_ctzll(mask);
        const float *row = b + (table ? table[step] : step * vectors * LKS_LANES);
        __asm__("" : "+r"(row)); /* one register for the address, which keeps each load fused with its multiply-add */
        lks_num left = lks_splat(a[step]);
        LKS_EACH_VECTOR
        sum[v] += left * lks_load(row + v * LKS_LANES);
    }
}

/* Fills masks[block][row]. */
void lks_mark_terms(lks_matrix a, int64_t rows, int64_t depth, uint64_t *masks);

LKS_FN int64_t lks_sparse_panels(int64_t columns)
{
    return lks_div_up(columns, LKS_SPARSE_PANEL);
}

/* The first column of a panel; past the last, the columns' count. */
LKS_FN int64_t lks_sparse_panel_start(int64_t columns, int64_t panel)
{
    int64_t vectors = lks_div_up(columns, LKS_LANES);
    return lks_min(columns, LKS_LANES * lks_share_start(vectors, panel, lks_sparse_panels(columns)));
}

/* The time for one value of `a` against all columns, in issue slots of a multiply-add. A narrow panel waits for its own
 * sums, and each block loads and stores them. */
LKS_FN double lks_sparse_slots(double density, int64_t depth, int64_t columns)
{
    double panels = (double)lks_sparse_panels(columns), vectors = (double)lks_div_up(columns, LKS_LANES) / panels;
    double blocks = (double)lks_div_up(depth, LKS_SPARSE_STEPS) / (double)depth;
    return panels * (density * fmax(vectors + 1.5, 8.5) + blocks * (2 * vectors + 24));
}

#endif
