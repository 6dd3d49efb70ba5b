/* The matrix product behind dense, convolutional and recurrent layers. */
#ifndef LKS_KERNELS_CPU_MULTIPLY_H
#define LKS_KERNELS_CPU_MULTIPLY_H
#include "kernels/cpu/simd.h"

#define lks_multiply LKS_VARIANT(lks_multiply)
#define lks_narrow_wins LKS_VARIANT(lks_narrow_wins)
#define lks_run_narrow LKS_VARIANT(lks_run_narrow)
#define lks_run_sparse LKS_VARIANT(lks_run_sparse)
#define lks_sparse_cost LKS_VARIANT(lks_sparse_cost)
#define lks_sparse_scratch LKS_VARIANT(lks_sparse_scratch)
#define lks_run_tiles LKS_VARIANT(lks_run_tiles)

/* Offsets along one axis: table[i] if there is a table, else i * stride. */
typedef struct {
    const int64_t *table;
    int64_t stride;
} lks_axis;

/* Room to keep the packed panels of a `b` that stays the same from one product to the next. */
typedef struct {
    float *values; /* depth x columns, the latter in whole vectors */
    bool filled;
} lks_panels;

/* c = finish(a * b + bias + (accumulate ? c : 0)), as for LKS_OP_PRODUCT. Value (i, k) of `a` lies at the sum of its
 * axes' offsets, so that `a` may be a matrix, its transpose, or the windows of an image. */
typedef struct {
    int64_t rows, depth, columns;
    const float *a;
    lks_axis a_rows, a_depth;
    lks_matrix b, c, slope;
    const float *bias;
    bool b_transposed, accumulate;
    bool paired;       /* `a` and `b` hold pairs of BF16 */
    bool sparse;       /* skip the zeros of `a`, which has no tables; it needs more scratch */
    bool c_transposed; /* only for a sparse product with no bias or activation */
    lks_activation activation;
    lks_fetcher *fetcher; /* may be NULL */
    lks_panels *kept;     /* may be NULL; no deeper than LKS_MAX_DEPTH */
} lks_product;

/* A panel is the columns that a tile holds in registers. */
#if LKS_LANES == 16 || defined(__aarch64__)
enum { LKS_REGISTERS = 32, LKS_PANEL_VECTORS = 4 };
#else
enum { LKS_REGISTERS = 16, LKS_PANEL_VECTORS = 2 };
#endif
enum { LKS_PANEL = LKS_PANEL_VECTORS * LKS_LANES, LKS_MAX_DEPTH = 1024 };
enum { LKS_MULTIPLY_SCRATCH = LKS_MAX_DEPTH * LKS_PANEL };

LKS_FN lks_product lks_product_rows(lks_product p, int64_t first, int64_t last)
{
    p.rows = last - first;
    if (p.a_rows.table)
        p.a_rows.table += first;
    else
        p.a += first * p.a_rows.stride;
    p.c = p.c_transposed ? lks_from(p.c, 0, first) : lks_from(p.c, first, 0);
    p.slope = lks_from(p.slope, first, 0);
    return p;
}

/* `scratch` may be NULL unless `b` is transposed. */
void lks_multiply(const lks_product *product, float *scratch);

/* The micro-kernel, for one panel: `b` is not transposed, and a_depth has a table. While it works it fetches what lies
 * `ahead` values past `b`. Returns false if it has left the activation or slope undone. */
bool lks_run_tiles(const lks_product *panel, int64_t ahead);

/* For a product of a few columns, no deeper than LKS_MAX_DEPTH. */
bool lks_narrow_wins(const lks_product *p);
void lks_run_narrow(const lks_product *p, float *scratch);

/* Estimates, from a sample of `a`, the time with `sparse` over the time without. */
double lks_sparse_cost(const lks_product *p);
/* `turned_rows` is 0 unless `a` is stored transposed. */
int64_t lks_sparse_scratch(int64_t turned_rows, int64_t depth);
/* No deeper than LKS_MAX_DEPTH. */
void lks_run_sparse(const lks_product *p, float *scratch);

#endif
