/* A few columns would leave most of a vector empty, so their product runs its vectors along another axis. Nets end in
 * such a layer, and a width like 100 leaves such a remainder. */
#include "kernels/cpu/multiply.h"

enum { BLOCK = 256, MAX_COLUMNS = LKS_LANES / 2 };
_Static_assert(MAX_COLUMNS *(BLOCK + LKS_MAX_DEPTH) <= LKS_MULTIPLY_SCRATCH, "a block and the columns of b fit");

bool lks_narrow_wins(const lks_product *p)
{
    /* For each row, in multiply-adds. */
    int64_t cost = p->columns * (lks_div_up(p->depth, LKS_LANES) + 6) + 4;
    return p->columns <= MAX_COLUMNS && !p->a_rows.table && cost < p->depth && p->rows >= LKS_LANES / 2;
}

/* Lane i gets the dot product of `column` and row i. */
LKS_FN lks_num dot_products(const float *a, int64_t stride, const float *column, int64_t depth, int64_t rows)
{
    lks_num sum[LKS_LANES];
    int64_t whole = (depth - 1) / LKS_LANES * LKS_LANES;
    lks_num b = lks_load_some(column + whole, depth - whole);
    LKS_UNROLLED
    for (int64_t i = 0; i < LKS_LANES; i++)
        sum[i] = i < rows ? lks_load_some(a + i * stride + whole, depth - whole) * b : lks_splat(0);
    for (int64_t k = 0; k < whole; k += LKS_LANES) {
        b = lks_load(column + k);
        LKS_UNROLLED
        for (int64_t i = 0; i < LKS_LANES; i++) {
            if (i < rows)
                sum[i] += lks_load(a + i * stride + k) * b;
        }
    }
    LKS_UNROLLED
    for (int round = 1; round <= __builtin_ctz(LKS_LANES); round++) {
        LKS_UNROLLED
        for (int i = 0; i < LKS_LANES >> round; i++) {
            lks_num zipped[2];
            lks_zip(sum[i], sum[i + (LKS_LANES >> round)], zipped);
            sum[i] = zipped[0] + zipped[1];
        }
    }
    return sum[0];
}

static void along_depth(const lks_product *p, lks_matrix columns, lks_matrix result)
{
    for (int64_t row = 0; row < p->rows; row += LKS_LANES) {
        const float *a = p->a + row * p->a_rows.stride;
        for (int64_t n = 0; n < p->columns; n++) {
            const float *column = columns.values + n * columns.stride;
            lks_store(result.values + n * result.stride + row,
                      p->rows - row >= LKS_LANES ? dot_products(a, p->a_rows.stride, column, p->depth, LKS_LANES)
                                                 : dot_products(a, p->a_rows.stride, column, p->depth, p->rows - row));
        }
    }
}

/* The transposed product, for an `a` that is itself stored transposed. */
static void along_rows(const lks_product *p, lks_matrix result)
{
    lks_multiply(&(lks_product){.rows = p->columns,
                                .depth = p->depth,
                                .columns = p->rows,
                                .a = p->b.values,
                                .a_rows.stride = p->b_transposed ? p->b.stride : 1,
                                .a_depth.stride = p->b_transposed ? 1 : p->b.stride,
                                .b = {(float *)p->a, p->a_depth.stride},
                                .c = result},
                 NULL);
}

static void store_result(const lks_product *p, lks_matrix result)
{
    for (int64_t n = 0; n < p->columns; n++) {
        const float *from = result.values + n * result.stride, bias = p->bias ? p->bias[n] : 0;
        float *to = p->c.values + n;
        for (int64_t row = 0; row < p->rows; row++, to += p->c.stride)
            *to = from[row] + bias + (p->accumulate ? *to : 0);
    }
    lks_finish_rows(p->activation, p->slope, p->c, p->rows, p->columns);
}

void lks_run_narrow(const lks_product *p, float *scratch)
{
    lks_matrix result = {scratch, BLOCK}, columns = p->b;
    bool dots = p->a_depth.stride == 1;
    if (dots && !p->b_transposed) {
        columns = (lks_matrix){scratch + (int64_t)MAX_COLUMNS * BLOCK, lks_round_up(p->depth, LKS_LANES)};
        lks_transpose(p->b, columns, p->depth, p->columns);
    }
    for (int64_t first = 0; first < p->rows; first += BLOCK) {
        lks_product block = lks_product_rows(*p, first, lks_min(p->rows, first + BLOCK));
        if (dots)
            along_depth(&block, columns, result);
        else
            along_rows(&block, result);
        store_result(&block, result);
    }
}
