/* What the files of this folder share. They are compiled once for each instruction set, which LKS_SIMD names. */
#ifndef LKS_KERNELS_CPU_SIMD_H
#define LKS_KERNELS_CPU_SIMD_H
#include "core/util.h"
#include "kernels/cpu/vector.h"
#include "kernels/host/access.h"

#define LKS_JOIN(name, set) name##_##set
#define LKS_FOR_SET(name, set) LKS_JOIN(name, set)
#define LKS_VARIANT(name) LKS_FOR_SET(name, LKS_SIMD)

#define lks_map_rows LKS_VARIANT(lks_map_rows)
#define lks_finish_into LKS_VARIANT(lks_finish_into)
#define lks_copy_rows LKS_VARIANT(lks_copy_rows)
#define lks_transpose LKS_VARIANT(lks_transpose)
#define lks_sum_columns LKS_VARIANT(lks_sum_columns)
#define lks_install_products LKS_VARIANT(lks_install_products)
#define lks_install_outer LKS_VARIANT(lks_install_outer)
#define lks_install_convolutions LKS_VARIANT(lks_install_convolutions)
#define lks_install_pooling LKS_VARIANT(lks_install_pooling)
#define lks_install_maps LKS_VARIANT(lks_install_maps)
#define lks_install_loss LKS_VARIANT(lks_install_loss)
#define lks_install_moves LKS_VARIANT(lks_install_moves)
#define lks_install_sums LKS_VARIANT(lks_install_sums)
#define lks_install_tapes LKS_VARIANT(lks_install_tapes)
#define lks_install_update LKS_VARIANT(lks_install_update)

/* Rows in an engine's arena, where a vector load may pass the end of any of them. */
typedef struct {
    float *values; /* NULL if absent */
    int64_t stride;
} lks_matrix;

/* The rows of the events from `first` on. */
LKS_FN lks_matrix lks_matrix_of(const lks_worker *worker, const lks_view *view, int64_t first)
{
    return (lks_matrix){lks_at(worker, view, first, 0), view->stride};
}

LKS_FN lks_matrix lks_from(lks_matrix matrix, int64_t row, int64_t column)
{
    return (lks_matrix){matrix.values ? matrix.values + row * matrix.stride + column : nullptr, matrix.stride};
}

/* A stride for rows of `width`: an odd number of cache lines, so that they spread over all its sets. */
LKS_FN int64_t lks_spaced(int64_t width)
{
    return lks_round_up(width, LKS_ALIGN) | LKS_ALIGN;
}

/* How many tightly packed rows to take as one, so that they fill whole vectors; 1 if that gains little. */
LKS_FN int64_t lks_rows_together(int64_t rows, int64_t width)
{
    int64_t together = LKS_LANES >> __builtin_ctzll((uint64_t)width | LKS_LANES);
    return width < LKS_LANES + LKS_LANES && rows >= 8 * together ? together : 1;
}

LKS_FN void lks_need_scratch(lks_setup *setup, int64_t count)
{
    setup->scratch_size = lks_max(setup->scratch_size, count);
}

/* Hiding the pointer from the compiler keeps it from working out every address of a tile early, and spilling them. */
LKS_FN float *lks_next_row(lks_matrix *m)
{
    __asm__("" : "+r"(m->values));
    m->values += m->stride;
    return m->values - m->stride;
}

void lks_map_rows(lks_map map, lks_activation activation, const lks_matrix *in, const lks_matrix *out, int64_t rows,
                  int64_t width);
/* The activation or, if `slope` is present, its slope there. */
void lks_finish_into(lks_activation activation, lks_matrix slope, lks_matrix from, lks_matrix to, int64_t rows,
                     int64_t width);

LKS_FN void lks_finish_rows(lks_activation activation, lks_matrix slope, lks_matrix values, int64_t rows, int64_t width)
{
    if (activation != LKS_LINEAR)
        lks_finish_into(activation, slope, values, values, rows, width);
}

void lks_copy_rows(lks_matrix from, lks_matrix to, int64_t rows, int64_t width);
/* `from` has `rows` rows of `width`. */
void lks_transpose(lks_matrix from, lks_matrix to, int64_t rows, int64_t width);
void lks_sum_columns(lks_matrix from, float *sums, bool accumulate, int64_t rows, int64_t width);

/* Each replaces some kernels of a table. */
void lks_install_products(lks_kernels *kernels);
void lks_install_outer(lks_kernels *kernels);
void lks_install_convolutions(lks_kernels *kernels);
void lks_install_pooling(lks_kernels *kernels);
void lks_install_maps(lks_kernels *kernels);
void lks_install_loss(lks_kernels *kernels);
void lks_install_moves(lks_kernels *kernels);
void lks_install_sums(lks_kernels *kernels);
void lks_install_tapes(lks_kernels *kernels);
void lks_install_update(lks_kernels *kernels);

#endif
