/* The product that skips zeros. It adds a row's terms in the usual micro-kernel's order, so the result is the same. */
#include "kernels/cpu/sparse.h"

enum {
    STEPS = LKS_SPARSE_STEPS,
    MOST_ROWS = 512,
    FEWEST_ROWS = 24, /* to pay for packing `b` */
    ROWS_AHEAD = 4,
};

/* Where each thing starts in the scratch, after the packed block of `b`. */
enum {
    SUMS = STEPS * LKS_SPARSE_PANEL,
    MASKS = SUMS + (MOST_ROWS + 1) * LKS_ALIGN * LKS_SPARSE_VECTORS,
    TURNED = MASKS + 2 * MOST_ROWS * LKS_MAX_DEPTH / STEPS
};

int64_t lks_sparse_scratch(int64_t turned_rows, int64_t depth)
{
    return TURNED + lks_min(turned_rows, MOST_ROWS) * lks_spaced(lks_min(depth, LKS_MAX_DEPTH));
}

/* The share of some evenly spread values that are not zero. */
static double density(lks_matrix a, int64_t rows, int64_t width)
{
    enum { FIRST_LOOK = 8, SAMPLES = 64 };
    int64_t found = 0, places = width - LKS_LANES + 1;
    for (int64_t n = 0; n < SAMPLES; n++) {
        /* Odd multiples, so that the first few are spread too. */
        int64_t row = n * 25 % SAMPLES * rows / SAMPLES, column = n * 41 % SAMPLES * places / SAMPLES;
        found += __builtin_popcount(lks_nonzero_lanes(lks_load(a.values + row * a.stride + column)));
        if (n + 1 == FIRST_LOOK && found == (int64_t)FIRST_LOOK * LKS_LANES)
            return 1;
    }
    return (double)found / (SAMPLES * LKS_LANES);
}

double lks_sparse_cost(const lks_product *p)
{
    if (LKS_LANES < 8 || p->paired || p->rows < FEWEST_ROWS || p->depth < 32 || p->columns < 4 * LKS_LANES)
        return INFINITY;
    bool turned = p->a_depth.stride != 1;
    lks_matrix a = {(float *)p->a, turned ? p->a_depth.stride : p->a_rows.stride};
    double slots =
        lks_sparse_slots(turned ? density(a, p->depth, p->rows) : density(a, p->rows, p->depth), p->depth, p->columns);
    double vectors = (double)lks_div_up(p->columns, LKS_LANES), packing = 4 * vectors / (double)p->rows;
    double ending = (p->c_transposed ? 8 : 3) * vectors / (double)p->depth, marking = (turned ? 8.0 : 3.0) / LKS_LANES;
    return (slots + packing + ending + marking) / (1.1 * vectors);
}

void lks_mark_terms(lks_matrix a, int64_t rows, int64_t depth, uint64_t *masks)
{
    for (int64_t row = 0; row < rows; row++) {
        const float *values = a.values + row * a.stride;
        for (int64_t first = 0; first < depth; first += STEPS) {
            uint64_t mask = 0;
            if (depth - first >= STEPS) {
                LKS_UNROLLED
                for (int k = 0; k < STEPS; k += LKS_LANES)
                    mask |= (uint64_t)lks_nonzero_lanes(lks_load(values + first + k)) << k;
            } else {
                for (int k = 0; k < depth - first; k += LKS_LANES)
                    mask |= (uint64_t)lks_nonzero_lanes(lks_load(values + first + k)) << k;
                mask &= (UINT64_C(1) << (depth - first)) - 1;
            }
            masks[first / STEPS * rows + row] = mask;
        }
    }
}

/* sums = start + a * b, for one block of the depth. */
typedef struct {
    int64_t rows;
    lks_matrix a, start;
    const uint64_t *masks;
    const float *b;
    float *sums;
    lks_matrix next_b; /* fetched meanwhile */
    int64_t next_rows, next_width;
    lks_fetcher *fetcher;
} block;

LKS_FN void add_block(block k, int vectors)
{
    const float *a = k.a.values, *start = k.start.values;
    float *sums = k.sums;
    lks_fetcher *fetcher = lks_fetch_chances(k.fetcher, k.rows);
    int64_t next_row = 0, next_column = 0, lines = lks_div_up(k.next_rows * lks_div_up(k.next_width, LKS_LINE), k.rows);
    for (int64_t row = 0; row < k.rows; row++, a += k.a.stride, start += k.start.stride, sums += vectors * LKS_LANES) {
        if (fetcher)
            lks_fetch_some(fetcher);
        for (int64_t n = 0; n < lines && next_row < k.next_rows; n++) {
            __builtin_prefetch(k.next_b.values + next_row * k.next_b.stride + next_column, 0, 2);
            next_column += LKS_LINE;
            next_row += next_column >= k.next_width;
            next_column = next_column >= k.next_width ? 0 : next_column;
        }
        LKS_UNROLLED
        for (int step = 0; step < STEPS; step += LKS_LINE)
            __builtin_prefetch(a + ROWS_AHEAD * k.a.stride + step);
        lks_num sum[LKS_SPARSE_VECTORS];
        LKS_EACH_VECTOR
        sum[v] = lks_load(start + v * LKS_LANES);
        lks_add_marked_terms(vectors, k.masks[row], a, k.b, nullptr, sum);
        LKS_EACH_VECTOR
        lks_store(sums + v * LKS_LANES, sum[v]);
    }
}

LKS_FOR_EACH_WIDTH(run_block, add_block, block)

static lks_matrix block_of_b(const lks_product *p, int64_t step, int64_t column)
{
    return p->b_transposed ? lks_from(p->b, column, step) : lks_from(p->b, step, column);
}

static void store_sums(const lks_product *p, lks_matrix sums, int64_t column, int64_t width)
{
    if (p->c_transposed) {
        lks_transpose(sums, lks_from(p->c, column, 0), p->rows, width);
        return;
    }
    lks_matrix c = lks_from(p->c, 0, column), slope = lks_from(p->slope, 0, column);
    if (p->accumulate)
        lks_map_rows(LKS_MAP_ADD, LKS_LINEAR, (lks_matrix[]){sums, c}, &sums, p->rows, width);
    lks_finish_into(p->activation, slope, sums, c, p->rows, width);
}

static void run_panel(const lks_product *p, lks_matrix a, int64_t column, int64_t width, float *scratch)
{
    alignas(lks_num) static const float zeros[LKS_SPARSE_PANEL];
    lks_matrix packed = {scratch, lks_round_up(width, LKS_LANES)}, sums = {scratch + SUMS, packed.stride};
    lks_matrix start = {(float *)(p->bias ? p->bias + column : zeros), 0};
    if (p->c_transposed && p->accumulate)
        lks_transpose(lks_from(p->c, column, 0), start = sums, width, p->rows);
    for (int64_t step = 0; step < p->depth; step += STEPS, start = sums) {
        int64_t steps = lks_min(STEPS, p->depth - step);
        if (p->b_transposed)
            lks_transpose(block_of_b(p, step, column), packed, width, steps);
        else
            lks_copy_rows(block_of_b(p, step, column), packed, steps, packed.stride);
        bool ends = step + steps == p->depth;
        int64_t next_step = ends ? 0 : step + steps, next_column = ends ? column + width : column;
        int64_t next_steps = lks_min(STEPS, p->depth - next_step),
                next_width = lks_min(width, p->columns - next_column);
        run_block(&(block){p->rows, lks_from(a, 0, step), start,
                           (const uint64_t *)(scratch + MASKS) + step / STEPS * p->rows, packed.values, sums.values,
                           block_of_b(p, next_step, next_column), p->b_transposed ? next_width : next_steps,
                           p->b_transposed ? next_steps : next_width, p->fetcher},
                  packed.stride / LKS_LANES);
    }
    store_sums(p, sums, column, width);
}

void lks_run_sparse(const lks_product *product, float *scratch)
{
    for (int64_t n = 0, count = lks_div_up(product->rows, MOST_ROWS); n < count; n++) {
        lks_product p = lks_product_rows(*product, lks_share_start(product->rows, n, count),
                                         lks_share_start(product->rows, n + 1, count));
        lks_matrix a = {(float *)p.a, p.a_rows.stride};
        if (p.a_depth.stride != 1) {
            a = (lks_matrix){scratch + TURNED, lks_spaced(p.depth)};
            lks_transpose((lks_matrix){(float *)p.a, p.a_depth.stride}, a, p.depth, p.rows);
        }
        lks_mark_terms(a, p.rows, p.depth, (uint64_t *)(scratch + MASKS));
        for (int64_t panel = 0, first = 0, last; panel < lks_sparse_panels(p.columns); panel++, first = last) {
            last = lks_sparse_panel_start(p.columns, panel + 1);
            run_panel(&p, a, first, last - first, scratch);
        }
    }
}
