/* The micro-kernel: a tile of the product stays in registers while it is summed over the depth. */
#include "kernels/cpu/multiply.h"
#include "kernels/cpu/pairs.h"

#include "core/maths/activation.h"

/* Each row's address takes a general register. */
enum { MAX_ROWS = 8 };

/* Beside the sums: a row of `b`, a value of `a` and, without fused multiply-add, their product. */
LKS_FN int rows_that_fit(int vectors)
{
    return (int)lks_min(MAX_ROWS, (LKS_REGISTERS - vectors - 2) / vectors);
}

typedef lks_num tile[MAX_ROWS][LKS_PANEL_VECTORS];

#define EACH_SUM LKS_UNROLLED for (int i = 0; i < rows; i++) LKS_UNROLLED for (int v = 0; v < vectors; v++)

/* How a tile moves along the depth of `a`. The first two need fewer instructions, which counts where a tile has
 * few sums and its core is shared. */
typedef enum { ALONG_ROWS, DOWN_COLUMNS, BY_TABLE } walk;

LKS_FN void add_terms(int rows, int vectors, bool paired, const float *const *a, int64_t at, const float *b, tile sum)
{
    EACH_SUM
    {
        lks_num left = lks_splat(a[i][at]), right = lks_load(b + (int64_t)v * LKS_LANES);
        sum[i][v] = paired ? lks_add_pair_products(sum[i][v], left, right) : sum[i][v] + left * right;
    }
}

LKS_FN void sum_tile(const lks_product *p, int rows, int vectors, bool paired, walk way, int64_t first, int64_t ahead,
                     tile sum)
{
    const float *a[MAX_ROWS], *b = p->b.values;
    LKS_UNROLLED
    for (int i = 0; i < rows; i++) {
        if (way == DOWN_COLUMNS)
            a[i] = p->a + first + i;
        else
            a[i] = p->a + (p->a_rows.table ? p->a_rows.table[first + i] : (first + i) * p->a_rows.stride);
    }
    int64_t b_stride = p->b.stride, step = way == ALONG_ROWS ? 1 : p->a_depth.stride, k = 0, depth = p->depth;
    if (way == BY_TABLE) {
        for (const int64_t *at = p->a_depth.table, *end = at + depth; at < end; at++, b += b_stride) {
            __builtin_prefetch(b + ahead, 0, 2);
            add_terms(rows, vectors, paired, a, *at, b, sum);
        }
        return;
    }
    LKS_UNROLLED_BY(4)
    for (int64_t at = 0; k < depth; k++, at += step, b += b_stride)
        add_terms(rows, vectors, paired, a, at, b, sum);
}

/* Runs the statement for each vector of a tile, with `at` its place in the matrix. */
#define ACROSS(matrix, ...)                                                                                            \
    do {                                                                                                               \
        lks_matrix rest = (matrix);                                                                                    \
        LKS_UNROLLED for (int i = 0; i < rows; i++)                                                                    \
        {                                                                                                              \
            float *at = lks_next_row(&rest);                                                                           \
            LKS_UNROLLED for (int v = 0; v < vectors; v++, at += LKS_LANES) __VA_ARGS__;                               \
        }                                                                                                              \
    } while (0)

LKS_FN lks_matrix from_row(const lks_matrix *m, int64_t row)
{
    __asm__ volatile("" : "+r"(row));
    return (lks_matrix){m->values + row * m->stride, m->stride};
}

/* Returns whether the activation or slope is one of those that cost little enough to be applied here. */
LKS_FN bool finish_tile(const lks_product *p, int rows, int vectors, int64_t first, tile sum)
{
    if (p->accumulate)
        ACROSS(from_row(&p->c, first), sum[i][v] += lks_load(at));
    if (p->activation == LKS_RELU && !p->slope.values) {
        EACH_SUM
        sum[i][v] = lks_activate(LKS_RELU, sum[i][v]);
    } else if (p->activation == LKS_RELU) {
        ACROSS(from_row(&p->slope, first), sum[i][v] = lks_slope(LKS_RELU, lks_load(at), sum[i][v]));
    } else if (p->activation == LKS_TANH && p->slope.values) {
        ACROSS(from_row(&p->slope, first), sum[i][v] = lks_slope(LKS_TANH, lks_load(at), sum[i][v]));
    } else {
        return p->activation == LKS_LINEAR;
    }
    return true;
}

LKS_FN bool run_tiles(const lks_product *p, int rows, int vectors, int64_t first, int64_t count, int64_t ahead)
{
    int64_t tail = p->columns - (int64_t)(vectors - 1) * LKS_LANES;
    bool finished = true;
    lks_fetcher *fetcher = lks_fetch_chances(p->fetcher, count);
    for (int64_t t = 0; t < count; t++, first += rows) {
        if (fetcher)
            lks_fetch_some(fetcher);
        tile sum;
        EACH_SUM
        sum[i][v] = p->bias ? lks_load(p->bias + (int64_t)v * LKS_LANES) : lks_splat(0);
        if (p->accumulate || p->slope.values)
            ACROSS(from_row(p->slope.values ? &p->slope : &p->c, first), __builtin_prefetch(at));
        int64_t fetched = ahead && t * LKS_LINE < p->columns ? ahead + t * LKS_LINE : 0;
        bool lean = LKS_REGISTERS < 32 && !fetched;
        if (LKS_HAS_PAIRS && p->paired)
            sum_tile(p, rows, vectors, true, BY_TABLE, first, fetched, sum);
        else if (lean && p->a_depth.stride == 1)
            sum_tile(p, rows, vectors, false, ALONG_ROWS, first, 0, sum);
        else if (lean && p->a_rows.stride == 1 && p->a_depth.stride > 0)
            sum_tile(p, rows, vectors, false, DOWN_COLUMNS, first, 0, sum);
        else
            sum_tile(p, rows, vectors, false, BY_TABLE, first, fetched, sum);
        finished = finish_tile(p, rows, vectors, first, sum);
        if (tail == LKS_LANES)
            ACROSS(from_row(&p->c, first), lks_store(at, sum[i][v]));
        else
            ACROSS(from_row(&p->c, first),
                   lks_store_some(at, sum[i][v], v < vectors - 1 ? LKS_LANES : tail % LKS_LANES));
    }
    return finished;
}

typedef bool tile_kernel(const lks_product *p, int64_t first, int64_t count, int64_t ahead);

#define DEFINE(rows, vectors)                                                                                          \
    static bool tiles_##rows##_##vectors(const lks_product *p, int64_t first, int64_t count, int64_t ahead)            \
    {                                                                                                                  \
        return (vectors) <= LKS_PANEL_VECTORS && (rows) <= rows_that_fit(vectors) &&                                   \
               run_tiles(p, rows, vectors, first, count, ahead);                                                       \
    }
#define NAME(rows, vectors) tiles_##rows##_##vectors,
#define HEIGHTS(X, vectors)                                                                                            \
    X(1, vectors) X(2, vectors) X(3, vectors) X(4, vectors) X(5, vectors) X(6, vectors) X(7, vectors) X(8, vectors)
#define SHAPES(X) HEIGHTS(X, 1) HEIGHTS(X, 2) HEIGHTS(X, 3) HEIGHTS(X, 4)
SHAPES(DEFINE)
static tile_kernel *const kernels[] = {SHAPES(NAME)};

bool lks_run_tiles(const lks_product *panel, int64_t ahead)
{
    /* Tiles of nearly equal height, since a low one would wait on its own sums. */
    int vectors = (int)lks_div_up(panel->columns, LKS_LANES);
    uint32_t rows = (uint32_t)panel->rows, count = (rows - 1) / (uint32_t)rows_that_fit(vectors) + 1;
    int64_t height = (rows - 1) / count + 1, tall = rows - (height - 1) * count;
    tile_kernel *const *kernel = &kernels[(int64_t)(vectors - 1) * MAX_ROWS + height - 1];
    bool finished = kernel[0](panel, 0, tall, ahead);
    if (tall < count)
        kernel[-1](panel, tall * height, count - tall, ahead ? ahead + tall * LKS_LINE : 0);
    return finished;
}
