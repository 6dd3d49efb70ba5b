/* Sums down columns: of biases' gradients, for batch norm, and reductions. */
#include "kernels/cpu/simd.h"

#include "kernels/host/reductions.h"

/* Rows go in bands that stay in the first cache while each of their columns is summed. */
enum { BAND = 64 };

void lks_sum_columns(lks_matrix from, float *sums, bool accumulate, int64_t rows, int64_t width)
{
    if (!accumulate)
        memset(sums, 0, (size_t)width * sizeof *sums);
    for (int64_t top = 0; top < rows; top += BAND) {
        int64_t count = lks_min(BAND, rows - top);
        for (int64_t c = 0; c < width; c += LKS_LANES) {
            const float *values = from.values + top * from.stride + c;
            lks_num even = count % 2 ? lks_load(values + (count - 1) * from.stride) : lks_splat(0), odd = lks_splat(0);
            for (int64_t row = 1; row < count; row += 2, values += 2 * from.stride) {
                even += lks_load(values);
                odd += lks_load(values + from.stride);
            }
            lks_store_some(sums + c, lks_load(sums + c) + (even + odd), width - c);
        }
    }
}

typedef double doubles __attribute__((vector_size(8 * LKS_LANES)));
#define WIDEN(vector) __builtin_convertvector(vector, doubles)

/* Within a band, values are summed in float as differences from its first row, so that a large mean cannot swamp a
 * small spread. */
LKS_FN void add_band(const float *a, const float *b, int64_t a_stride, int64_t b_stride, int64_t rows, doubles *plain,
                     doubles *paired)
{
    lks_num a_first = lks_load(a), b_first = lks_load(b), a_sum = {}, b_sum = {}, products = {}, other_products = {};
    for (int64_t row = 1; row < rows; row++) {
        lks_num x = lks_load(a + row * a_stride) - a_first, y = lks_load(b + row * b_stride) - b_first;
        lks_num sum = products + x * y;
        a_sum += x;
        b_sum += y;
        products = other_products;
        other_products = sum;
    }
    doubles a_total = WIDEN(a_sum) + (double)rows * WIDEN(a_first);
    *plain += a_total;
    *paired += WIDEN(products + other_products) + WIDEN(a_first) * WIDEN(b_sum) + WIDEN(b_first) * a_total;
}

/* Each row holds `together` rows of `width`. */
static void add_norm_sums(lks_matrix a, lks_matrix b, int64_t rows, int64_t width, int64_t together, double *sums)
{
    for (int64_t c = 0, column = 0; c < width * together; c += LKS_LANES) {
        doubles plain = {}, paired = {};
        for (int64_t top = 0; top < rows; top += BAND)
            add_band(a.values + top * a.stride + c, b.values + top * b.stride + c, a.stride, b.stride,
                     lks_min(BAND, rows - top), &plain, &paired);
        for (int64_t lane = 0, lanes = lks_min(LKS_LANES, width * together - c); lane < lanes; lane++) {
            sums[column] += plain[lane];
            sums[width + column] += paired[lane];
            column = column + 1 < width ? column + 1 : 0;
        }
    }
}

static void norm_sums(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    lks_matrix a = lks_matrix_of(worker, &op->in[0], first);
    lks_matrix b = lks_matrix_of(worker, &op->in[op->kind == LKS_OP_NORM_GRAD], first);
    int64_t rows = lks_row_count(worker, op, &op->in[0], first, last), width = op->in[0].width;
    double *sums = lks_partial_sums(call, worker, LKS_FP32);
    sums[2 * width] += (double)rows;
    int64_t together = a.stride == width && b.stride == width ? lks_rows_together(rows, width) : 1;
    int64_t joined = rows / together * together;
    add_norm_sums((lks_matrix){a.values, a.stride * together}, (lks_matrix){b.values, b.stride * together},
                  rows / together, width, together, sums);
    if (joined < rows)
        add_norm_sums(lks_from(a, joined, 0), lks_from(b, joined, 0), rows - joined, width, 1, sums);
}

void lks_install_sums(lks_kernels *kernels)
{
    kernels->kernel[LKS_OP_NORM].events = kernels->kernel[LKS_OP_NORM_GRAD].events = norm_sums;
    kernels->kernel[LKS_OP_REDUCE].events = kernels->kernel[LKS_OP_REDUCE_GRAD].events = lks_reduction_kernel;
}
