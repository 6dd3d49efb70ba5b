/* Sums down columns: of biases' gradients, and for batch norm. */
#include "kernels/cpu/simd.h"

/* Rows go in bands that stay in the first cache while each of their columns is summed. */
enum { BAND = 64, HALF = LKS_LANES / 2 };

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

typedef double doubles __attribute__((vector_size(4 * LKS_LANES)));

LKS_FN doubles load_doubles(const float *from)
{
#if LKS_LANES == 16
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif LKS_LANES == 8
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
    return (doubles){from[0], from[1]};
#endif
}

static void norm_sums(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    lks_matrix a = lks_matrix_of(worker, &op->in[0], first),
               b = lks_matrix_of(worker, &op->in[op->kind == LKS_OP_NORM_GRAD], first);
    int64_t rows = (last - first) * op->in[0].positions, width = op->in[0].width;
    double *sums = lks_partial_sums(call, worker, LKS_FP32);
    for (int64_t c = 0; c < width; c += LKS_LANES) {
        doubles plain[2] = {{0}}, paired[2] = {{0}};
        for (int64_t row = 0; row < rows; row++) {
            LKS_UNROLLED
            for (int64_t half = 0; half < 2; half++) {
                doubles value = load_doubles(a.values + row * a.stride + c + half * HALF);
                plain[half] += value;
                paired[half] += value * load_doubles(b.values + row * b.stride + c + half * HALF);
            }
        }
        doubles totals[2][2] = {{plain[0], plain[1]}, {paired[0], paired[1]}};
        for (int64_t lane = 0; lane < LKS_LANES && c + lane < width; lane++) {
            sums[c + lane] += totals[0][lane / HALF][lane % HALF];
            sums[width + c + lane] += totals[1][lane / HALF][lane % HALF];
        }
    }
}

void lks_install_sums(lks_kernels *kernels)
{
    kernels->kernel[LKS_OP_NORM].events = kernels->kernel[LKS_OP_NORM_GRAD].events = norm_sums;
}
