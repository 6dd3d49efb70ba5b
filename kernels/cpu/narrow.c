/* A few columns would leave most of a vector empty, so their product runs its vectors along another axis. Nets end in
 * such a layer, and a width like 100 leaves such a remainder. */
#include "kernels/cpu/multiply.h"

enum { BLOCK = 256, GROUP = LKS_LANES / 4, MAX_COLUMNS = LKS_LANES / 2 };
static_assert(MAX_COLUMNS * (BLOCK + LKS_MAX_DEPTH) <= LKS_MULTIPLY_SCRATCH, "a block and the columns of b fit");

bool lks_narrow_wins(const lks_product *p)
{
    /* For each row, in multiply-adds. */
    int64_t cost = p->columns * (lks_div_up(p->depth, LKS_LANES) + 6) + 4;
    return p->columns <= MAX_COLUMNS && !p->a_rows.table && !p->paired && cost < p->depth && p->rows >= LKS_LANES;
}

LKS_FN void add_products(lks_matrix rows, const lks_num *column, int64_t count, int height, lks_num *sum)
{
    LKS_UNROLLED
    for (int i = 0; i < height; i++) {
        lks_num row = lks_load(lks_next_row(&rows));
        LKS_UNROLLED
        for (int n = 0; n < LKS_LANES / height; n++) {
            lks_num *to = &sum[n * height + i];
            *to = count < LKS_LANES ? lks_select(lks_lane_numbers() < (int32_t)count, *to + row * column[n], *to)
                                    : *to + row * column[n];
        }
    }
}

/* Lane n * height + i gets the dot product of column n and row i. */
LKS_FN lks_num dot_products(lks_matrix a, lks_matrix b, int64_t depth, int height)
{
    lks_num sum[LKS_LANES] = {};
    for (int64_t k = 0; k < depth; k += LKS_LANES) {
        lks_num column[LKS_LANES];
        lks_matrix rows = {a.values + k, a.stride};
        LKS_UNROLLED
        for (int n = 0; n < LKS_LANES / height; n++)
            column[n] = lks_load(b.values + n * b.stride + k);
        if (depth - k >= LKS_LANES)
            add_products(rows, column, LKS_LANES, height, sum);
        else
            add_products(rows, column, depth - k, height, sum);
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

/* The last tile of rows overlaps the one before. */
LKS_FN void dot_columns(const lks_product *p, lks_matrix columns, lks_matrix result, int height)
{
    for (int64_t next = 0; next < p->rows; next += height) {
        int64_t row = lks_min(next, p->rows - height);
        lks_matrix a = {(float *)p->a + row * p->a_rows.stride, p->a_rows.stride};
        lks_num dots = dot_products(a, columns, p->depth, height);
        LKS_UNROLLED
        for (int64_t n = 0; n < LKS_LANES / height; n++)
            memcpy(result.values + n * result.stride + row, (float *)&dots + n * height,
                   (size_t)height * sizeof(float));
    }
}

static void along_depth(const lks_product *p, lks_matrix columns, lks_matrix result)
{
    int64_t n = 0;
    for (; n + GROUP <= p->columns; n += GROUP)
        dot_columns(p, lks_from(columns, n, 0), lks_from(result, n, 0), LKS_LANES / GROUP);
    for (; n < p->columns; n++)
        dot_columns(p, lks_from(columns, n, 0), lks_from(result, n, 0), LKS_LANES);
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
                 nullptr);
}

static void store_result(const lks_product *p, lks_matrix result)
{
    for (int64_t n = 0; n < p->columns; n++) {
        const float *from = result.values + n * result.stride, bias = p->bias ? p->bias[n] : 0;
        float *to = p->c.values + n;
        int64_t rows = p->rows, stride = p->c.stride;
        if (p->accumulate) {
            for (int64_t row = 0; row < rows; row++)
                to[row * stride] += from[row] + bias;
        } else {
            for (int64_t row = 0; row < rows; row++)
                to[row * stride] = from[row] + bias;
        }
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
    for (int64_t n = 0, count = lks_div_up(p->rows, BLOCK); n < count; n++) {
        lks_product block = lks_product_rows(*p, p->rows * n / count, p->rows * (n + 1) / count);
        if (dots)
            along_depth(&block, columns, result);
        else
            along_rows(&block, result);
        store_result(&block, result);
    }
}
