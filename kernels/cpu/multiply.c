/* Cuts a product into pieces that suit the caches. */
#include "kernels/cpu/multiply.h"

#include <cblas.h>

enum {
    FIRST_CACHE = 8192,  /* floats of `b` that stay in it */
    SHORT_BLOCK = 240,   /* rows taken through all panels of such a `b` */
    LONG_BLOCK = 1056,   /* and of a larger one */
    WORTH_PACKING = 256, /* rows */
    WIDE_STRIDE = 128,   /* from which a panel falls out of the first cache unless it is packed */
    WORTH_PACKING_WIDE = 96,
    STRIDED_DEPTH = 256, /* for a transposed `a`, where each step in depth takes a cache line */
    WORTH_BLAS = 32,     /* along each axis */
};

/* Part `index` of `count` nearly equal ones starts here. */
static int64_t cut(int64_t total, int64_t index, int64_t count)
{
    return count == 1 ? total * index : total * index / count;
}

LKS_FN lks_product some_columns(lks_product p, int64_t first, int64_t last)
{
    p.columns = last - first;
    p.b = p.b_transposed ? lks_from(p.b, first, 0) : lks_from(p.b, 0, first);
    p.c = lks_from(p.c, 0, first);
    p.slope = lks_from(p.slope, 0, first);
    p.bias = p.bias ? p.bias + first : nullptr;
    return p;
}

/* A row of a panel is a line or two of the cache, so the next panel's are asked for on the way. */
static void pack_panel(lks_matrix b, lks_matrix packed, int64_t depth)
{
    for (int64_t k = 0; k < depth; k++) {
        const float *from = lks_next_row(&b);
        float *to = lks_next_row(&packed);
        LKS_UNROLLED
        for (int64_t c = 0; c < LKS_PANEL; c += LKS_LANES) {
            if (c % LKS_LINE == 0)
                __builtin_prefetch(from + LKS_PANEL + c, 0, 2);
            if (c < packed.stride)
                lks_store(to + c, lks_load(from + c));
        }
    }
}

static void run_panels(const lks_product *p, float *packing)
{
    int64_t vectors = lks_div_up(p->columns, LKS_LANES), count = lks_div_up(vectors, LKS_PANEL_VECTORS);
    bool finished = true;
    for (int64_t n = 0, first = 0, last; n < count; n++, first = last) {
        last = lks_min(p->columns, LKS_LANES * cut(vectors, n + 1, count));
        lks_product panel = some_columns(*p, first, last);
        int64_t ahead = n + 1 < count ? panel.columns : 0;
        if (packing) {
            lks_matrix packed = {p->kept ? p->kept->values + first * p->depth : packing,
                                 lks_round_up(panel.columns, LKS_LANES)};
            if (p->b_transposed)
                lks_transpose(panel.b, packed, panel.columns, p->depth);
            else if (!p->kept || !p->kept->filled)
                pack_panel(panel.b, packed, p->depth);
            /* The next transposed panel is one run of about the packed panel's size. */
            ahead = ahead && p->b_transposed ? panel.b.values + panel.columns * p->b.stride - packing : 0;
            panel.b = packed;
        }
        finished = lks_run_tiles(&panel, ahead);
    }
    if (packing && p->kept)
        p->kept->filled = true;
    if (!finished)
        lks_finish_rows(p->activation, p->slope, p->c, p->rows, p->columns);
}

static void run_blocks(lks_product *p, float *scratch)
{
    int64_t width = lks_round_up(p->columns, LKS_LANES);
    bool small = p->depth * width <= FIRST_CACHE;
    if (small && p->b_transposed) {
        lks_transpose(p->b, (lks_matrix){scratch, width}, p->columns, p->depth);
        p->b = (lks_matrix){scratch, width};
        p->b_transposed = false;
    }
    bool repaid = p->rows >= (p->b.stride > WIDE_STRIDE ? WORTH_PACKING_WIDE : WORTH_PACKING);
    bool packs = p->b_transposed || (scratch && !small && p->b.stride > LKS_PANEL && repaid);
    int64_t block = small ? SHORT_BLOCK : LONG_BLOCK;
    for (int64_t first = 0, last; first < p->rows; first = last) {
        last = p->rows - first < block * 3 / 2 ? p->rows : first + block;
        lks_product part = lks_product_rows(*p, first, last);
        run_panels(&part, packs ? scratch : nullptr);
    }
}

static void run_depth(const lks_product *p, float *scratch)
{
    lks_product wide = *p, rest = some_columns(*p, p->columns / LKS_LANES * LKS_LANES, p->columns);
    bool apart = rest.columns > 0 && scratch && !p->c_transposed && lks_narrow_wins(&rest);
    wide.columns -= apart ? rest.columns : 0;
    int64_t offsets[LKS_MAX_DEPTH];
    if (wide.columns > 0 && !p->a_depth.table && !p->sparse) {
        for (int64_t k = 0, depth = p->depth, stride = p->a_depth.stride; k < depth; k++)
            offsets[k] = k * stride;
        wide.a_depth.table = offsets;
    }
    if (p->sparse)
        lks_run_sparse(&wide, scratch);
    else if (wide.columns > 0)
        run_blocks(&wide, scratch);
    if (apart)
        lks_run_narrow(&rest, scratch);
}

/* OpenBLAS has kernels for processors that get only our baseline, such as those with AVX but no AVX2. Against our wider
 * builds it gains a tenth at best, and loses more where it does not know the processor. */
static bool suits_blas(const lks_product *p)
{
    bool by_rows = p->a_depth.stride == 1 && p->a_rows.stride >= p->depth;
    bool by_columns = p->a_rows.stride == 1 && p->a_depth.stride >= p->rows;
    return (by_rows || by_columns) && lks_min(p->rows, lks_min(p->depth, p->columns)) >= WORTH_BLAS;
}

static void run_blas(const lks_product *p)
{
    bool by_rows = p->a_depth.stride == 1;
    cblas_sgemm(CblasRowMajor, by_rows ? CblasNoTrans : CblasTrans, p->b_transposed ? CblasTrans : CblasNoTrans,
                (int)p->rows, (int)p->columns, (int)p->depth, 1, p->a, (int)(by_rows ? p->a_rows : p->a_depth).stride,
                p->b.values, (int)p->b.stride, p->accumulate, p->c.values, (int)p->c.stride);
    if (p->bias)
        lks_map_rows(LKS_MAP_ADD, LKS_LINEAR, (lks_matrix[]){p->c, {(float *)p->bias, 0}}, &p->c, p->rows, p->columns);
    lks_finish_rows(p->activation, p->slope, p->c, p->rows, p->columns);
}

void lks_multiply(const lks_product *product, float *scratch)
{
    if (product->rows == 0)
        return;
    if (LKS_LANES == 4 && suits_blas(product)) {
        run_blas(product);
        return;
    }
    int64_t limit = product->a_depth.stride >= LKS_LINE && !product->sparse ? STRIDED_DEPTH : LKS_MAX_DEPTH;
    int64_t count = product->depth <= limit ? 1 : lks_div_up(product->depth, limit);
    for (int64_t n = 0; n < count; n++) {
        lks_product p = *product;
        int64_t first = cut(product->depth, n, count);
        p.depth = cut(product->depth, n + 1, count) - first;
        p.b = p.b_transposed ? lks_from(p.b, 0, first) : lks_from(p.b, first, 0);
        if (p.a_depth.table)
            p.a_depth.table += first;
        else
            p.a += first * p.a_depth.stride;
        if (n > 0) {
            p.bias = nullptr;
            p.accumulate = true;
        }
        if (n + 1 < count) {
            p.activation = LKS_LINEAR;
            p.slope.values = nullptr;
        }
        run_depth(&p, scratch);
    }
}
