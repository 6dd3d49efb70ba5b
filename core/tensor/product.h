/* The product with packed weights. Include a vector header first. Generated C holds this file's text. */
#ifndef LKS_CORE_TENSOR_PRODUCT_H
#define LKS_CORE_TENSOR_PRODUCT_H
#include "core/tensor/each.h"

#include <string.h>

#if LKS_LANES == 1
#define LKS_UNROLLED
#define LKS_UNROLLED_BY(count)
#endif

/* The sums that stay in registers: rows of up to LKS_TILE_VECTORS vectors. */
#if LKS_LANES == 16 || LKS_LANES == 1 || defined(__aarch64__)
#define LKS_TILE_VECTORS 4
#else
#define LKS_TILE_VECTORS 2
#endif
#define LKS_TILE_ROWS(vectors) ((vectors) * 2 > LKS_TILE_VECTORS ? 6 : 8)

/* Spelled out, since compilers in their strict modes fuse nothing. */
LKS_FN lks_num lks_multiply_add(lks_num a, lks_num b, lks_num c)
{
#if defined(LKS_X86) && (defined(__FMA__) || LKS_LANES == 16)
    return LKS_X86(fmadd)(a, b, c);
#else
    return a * b + c;
#endif
}

LKS_FN ptrdiff_t lks_padded_columns(const lks_loops *l)
{
    return (l->count[3] + LKS_BLOCK - 1) / LKS_BLOCK * LKS_BLOCK;
}

LKS_FN void lks_put_sum(const lks_loops *l, lks_activation activation, float *row, const float *extras,
                        ptrdiff_t column, lks_num sum)
{
    const ptrdiff_t padded = lks_padded_columns(l);
    sum = lks_activate(activation, sum);
    if (l->function == LKS_DO_AFFINE)
        sum = lks_multiply_add(sum, lks_load(extras + padded + column), lks_load(extras + 2 * padded + column));
    lks_store_some(row + column, sum, l->count[3] - column);
}

/* The first `covered` steps through the depth, less those at which a row holds 0. */
enum { LKS_LISTED_STEPS = 4096 };
typedef struct {
    ptrdiff_t covered, count;
    uint16_t step[LKS_LISTED_STEPS];
} lks_step_list;

LKS_FN int lks_has_term(const lks_loops *l, const float *a, ptrdiff_t step)
{
    uint32_t bits;
    memcpy(&bits, a + lks_depth_offset(l, step), sizeof bits);
    return bits << 1 != 0;
}

/* Weights come fastest in an unbroken run, so a few zeros are not worth skipping. Making the list costs as much as some
 * more columns. */
LKS_FN int lks_has_many_zeros(const lks_loops *l, const float *a)
{
    enum { SAMPLES = 61, LISTING_COLUMNS = 20 };
    int terms = 0;
    for (ptrdiff_t n = 0; n < SAMPLES; n++)
        terms += lks_has_term(l, a, n * l->depth / SAMPLES);
    return terms + SAMPLES * LISTING_COLUMNS / l->count[3] < SAMPLES * 2 / 3;
}

LKS_FN void lks_list_steps(const lks_loops *l, const float *a, lks_step_list *list)
{
    ptrdiff_t count = 0;
    list->covered = 0;
    if (l->sparse && lks_has_many_zeros(l, a))
        list->covered = l->depth < LKS_LISTED_STEPS ? l->depth : LKS_LISTED_STEPS + 0;
    for (ptrdiff_t step = 0; step < list->covered; step++) {
        list->step[count] = (uint16_t)step;
        count += lks_has_term(l, a, step);
    }
    list->count = count;
}

LKS_FN void lks_add_step(const lks_loops *l, int vectors, ptrdiff_t first, ptrdiff_t step, const float *a,
                         const float *weights, lks_num *sum)
{
    const float *b = weights + first * l->depth + step * lks_panel_stride(l->depth, l->count[3], first);
    lks_num x = lks_splat(a[lks_depth_offset(l, step)]);
    LKS_UNROLLED for (int v = 0; v < vectors; v++) sum[v] = lks_multiply_add(x, lks_load(b + v * LKS_LANES), sum[v]);
}

/* A lone row against the panel that starts at `first`. Each sum is kept in parts, so that none waits for itself. */
LKS_FN void lks_row_by_panel(const lks_loops *l, int blocks, ptrdiff_t first, const lks_step_list *list, float *out,
                             const float *a, const float *weights, const float *extras)
{
    const int vectors = blocks * LKS_BLOCK / LKS_LANES, parts = (8 + vectors - 1) / vectors;
    lks_num sum[8][LKS_PANEL_WIDTH / LKS_LANES], total[LKS_PANEL_WIDTH / LKS_LANES];
    LKS_UNROLLED for (int p = 0; p < parts; p++) LKS_UNROLLED for (int v = 0; v < vectors; v++) sum[p][v] =
        p == 0 ? lks_load(extras + first + v * LKS_LANES) : lks_splat(0);
    for (ptrdiff_t n = 0; n < list->count; n++)
        lks_add_step(l, vectors, first, list->step[n], a, weights, sum[0]);
    const ptrdiff_t rest = l->depth - (l->depth - list->covered) % parts;
    for (ptrdiff_t step = list->covered; step < rest; step += parts)
        LKS_UNROLLED for (int p = 0; p < parts; p++) lks_add_step(l, vectors, first, step + p, a, weights, sum[p]);
    for (ptrdiff_t step = rest; step < l->depth; step++)
        lks_add_step(l, vectors, first, step, a, weights, sum[0]);
    LKS_UNROLLED for (int v = 0; v < vectors; v++)
    {
        total[v] = sum[0][v];
        LKS_UNROLLED for (int p = 1; p < parts; p++) total[v] += sum[p][v];
    }
    for (int v = 0; v < vectors && first + v * LKS_LANES < l->count[3]; v++)
        lks_put_sum(l, l->activation, out, extras, first + v * LKS_LANES, total[v]);
}

/* Where the next row of `a` starts. */
typedef struct {
    ptrdiff_t offset, j, k;
} lks_row_cursor;

LKS_FN void lks_advance(const lks_loops *l, lks_row_cursor *at)
{
    at->offset += l->stride[1][2];
    if (++at->k < l->count[2])
        return;
    at->k = 0;
    at->offset += l->stride[1][1] - l->count[2] * l->stride[1][2];
    if (++at->j < l->count[1])
        return;
    at->j = 0;
    at->offset += l->stride[1][0] - l->count[1] * l->stride[1][1];
}

#define LKS_EACH_SUM LKS_UNROLLED for (int r = 0; r < height; r++) LKS_UNROLLED for (int v = 0; v < vectors; v++)
#define LKS_ADD_TERMS(at)                                                                                              \
    LKS_EACH_SUM sum[r][v] = lks_multiply_add(lks_splat(row[r][at]), lks_load(b + v * LKS_LANES), sum[r][v])
#define LKS_PUT_TILE(activation)                                                                                       \
    LKS_EACH_SUM lks_put_sum(l, activation, to + r * l->stride[0][2], extras, first + v * LKS_LANES, sum[r][v])

/* All rows against the columns from `first` on, a tile at a time. A last tile that is short repeats its last row. */
LKS_FN void lks_rows_by_strip(const lks_loops *l, int vectors, ptrdiff_t first, float *out, const float *a,
                              const float *weights, const float *extras)
{
    const int height = LKS_TILE_ROWS(vectors);
    const ptrdiff_t rows = l->count[0] * l->count[1] * l->count[2], panel = first / LKS_PANEL_WIDTH * LKS_PANEL_WIDTH;
    const ptrdiff_t width = lks_panel_stride(l->depth, l->count[3], panel);
    lks_row_cursor at = {0, 0, 0};
    for (ptrdiff_t left = rows; left > 0; left -= height) {
        const float *row[8], *b = weights + panel * l->depth + (first - panel);
        float *to = out + (rows - left) * l->stride[0][2];
        lks_num sum[8][LKS_TILE_VECTORS], kept[8][LKS_TILE_VECTORS];
        LKS_UNROLLED for (int r = 0; r < height; r++)
        {
            row[r] = a + at.offset;
            if (r + 1 < left)
                lks_advance(l, &at);
        }
        LKS_EACH_SUM sum[r][v] = lks_load(extras + first + v * LKS_LANES);
        if (LKS_TILE_VECTORS == 2 && !l->depth_offsets && l->depth_stride == 1) {
            LKS_UNROLLED_BY(4)
            for (ptrdiff_t step = 0; step < l->depth; step++, b += width)
                LKS_ADD_TERMS(step);
        } else if (l->depth_offsets) {
            for (ptrdiff_t step = 0; step < l->depth; step++, b += width)
                LKS_ADD_TERMS(l->depth_offsets[step]);
        } else {
            for (ptrdiff_t step = 0; step < l->depth; step++, b += width)
                LKS_ADD_TERMS(step * l->depth_stride);
        }
        if (l->activation == LKS_RELU && left >= height) {
            LKS_PUT_TILE(LKS_RELU);
            continue;
        }
        if (l->activation == LKS_LINEAR && left >= height) {
            LKS_PUT_TILE(LKS_LINEAR);
            continue;
        }
        if (l->activation == LKS_TANH && left >= height && LKS_TILE_VECTORS == 2) {
            LKS_EACH_SUM sum[r][v] = lks_activate(LKS_TANH, sum[r][v]);
            LKS_PUT_TILE(LKS_LINEAR);
            continue;
        }
        LKS_EACH_SUM kept[r][v] = sum[r][v];
        for (int r = 0; r < height && r < left; r++)
            LKS_UNROLLED for (int v = 0; v < vectors; v++)
                lks_put_sum(l, l->activation, to + r * l->stride[0][2], extras, first + v * LKS_LANES, kept[r][v]);
    }
}

/* out = activation(a * weights + bias) and, if the function is AFFINE, times a scale plus a shift. `extras` holds those
 * three, each padded to whole blocks. The outer loops count the rows, which are evenly spaced in `out`. */
LKS_FN void lks_kernel_product(const lks_loops *l, float *out, const float *a, const float *weights,
                               const float *extras)
{
    const ptrdiff_t strip = LKS_TILE_VECTORS * LKS_LANES, vectors = (l->count[3] + LKS_LANES - 1) / LKS_LANES;
    const ptrdiff_t whole = vectors / LKS_TILE_VECTORS * strip, rest = vectors % LKS_TILE_VECTORS;
    for (ptrdiff_t first = 0; first < whole; first += strip)
        lks_rows_by_strip(l, LKS_TILE_VECTORS, first, out, a, weights, extras);
    if (rest == 1)
        lks_rows_by_strip(l, 1, whole, out, a, weights, extras);
#if LKS_TILE_VECTORS == 4
    if (rest == 2)
        lks_rows_by_strip(l, 2, whole, out, a, weights, extras);
    if (rest == 3)
        lks_rows_by_strip(l, 3, whole, out, a, weights, extras);
#endif
}

/* The same for one row. */
LKS_FN void lks_kernel_row_product(const lks_loops *l, float *out, const float *a, const float *weights,
                                   const float *extras)
{
    const ptrdiff_t whole = lks_padded_columns(l) / LKS_PANEL_WIDTH * LKS_PANEL_WIDTH;
    const ptrdiff_t rest = (lks_padded_columns(l) - whole) / LKS_BLOCK;
    lks_step_list list;
    lks_list_steps(l, a, &list);
    for (ptrdiff_t first = 0; first < whole; first += LKS_PANEL_WIDTH)
        lks_row_by_panel(l, 4, first, &list, out, a, weights, extras);
    if (rest == 1)
        lks_row_by_panel(l, 1, whole, &list, out, a, weights, extras);
    if (rest == 2)
        lks_row_by_panel(l, 2, whole, &list, out, a, weights, extras);
    if (rest == 3)
        lks_row_by_panel(l, 3, whole, &list, out, a, weights, extras);
}

#endif
