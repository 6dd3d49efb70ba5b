/* Kernels that only move values. */
#include "kernels/cpu/simd.h"

enum { FETCHED = 32 * LKS_LINE }; /* floats */

LKS_FN void copy_in_pieces(const float *from, float *to, int64_t count, int64_t piece)
{
    for (int64_t c = 0; c < count - piece; c += piece)
        memcpy(to + c, from + c, (size_t)piece * sizeof *to);
    memcpy(to + count - piece, from + count - piece, (size_t)piece * sizeof *to);
}

/* The last piece overlaps the one before. A masked load would wait for the cache line that lies beyond the row. */
LKS_FN void copy_values(const float *from, float *to, int64_t count)
{
    if (count >= LKS_LANES)
        copy_in_pieces(from, to, count, LKS_LANES);
    else if (LKS_LANES > 4 && count >= 4)
        copy_in_pieces(from, to, count, 4);
    else if (count >= 2)
        copy_in_pieces(from, to, count, 2);
    else
        *to = *from;
}

void lks_copy_rows(lks_matrix from, lks_matrix to, int64_t rows, int64_t width)
{
    for (int64_t row = 0; row < rows; row++)
        copy_values(from.values + row * from.stride, to.values + row * to.stride, width);
}

/* At most a vector's length each way. */
LKS_FN void transpose_square(lks_matrix from, lks_matrix to, int64_t rows, int64_t width)
{
    lks_num line[LKS_LANES], zipped[LKS_LANES];
    LKS_UNROLLED
    for (int64_t i = 0; i < LKS_LANES; i++)
        line[i] = lks_load(from.values + (i < rows ? i : 0) * from.stride);
    LKS_UNROLLED
    for (int round = 0; round < __builtin_ctz(LKS_LANES); round++) {
        LKS_UNROLLED
        for (int64_t i = 0; i < LKS_LANES / 2; i++)
            lks_zip(line[i], line[i + LKS_LANES / 2], &zipped[2 * i]);
        LKS_UNROLLED
        for (int i = 0; i < LKS_LANES; i++)
            line[i] = zipped[i];
    }
    LKS_UNROLLED
    for (int64_t i = 0; i < LKS_LANES; i++) {
        if (i < width)
            lks_store_some(to.values + i * to.stride, line[i], rows);
    }
}

void lks_transpose(lks_matrix from, lks_matrix to, int64_t rows, int64_t width)
{
    if (rows == 1 || width == 1) {
        for (int64_t i = 0, step = rows == 1 ? 1 : from.stride, hop = rows == 1 ? to.stride : 1; i < rows * width; i++)
            to.values[i * hop] = from.values[i * step];
        return;
    }
    for (int64_t row = 0; row < rows; row += LKS_LANES) {
        for (int64_t c = 0; c < width; c += LKS_LANES) {
            lks_matrix source = {from.values + row * from.stride + c, from.stride},
                       target = {to.values + c * to.stride + row, to.stride};
            if (rows - row >= LKS_LANES && width - c >= LKS_LANES)
                transpose_square(source, target, LKS_LANES, LKS_LANES);
            else
                transpose_square(source, target, rows - row, width - c);
        }
    }
}

static void transpose(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    for (int64_t e = first; e < last; e++)
        lks_transpose(lks_matrix_of(worker, &op->in[0], e), lks_matrix_of(worker, &op->out[0], e), op->in[0].positions,
                      op->in[0].width);
}

static void gather(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const int32_t *picks = worker->picks;
    lks_matrix inputs = lks_matrix_of(worker, &call->op.out[0], first),
               labels = lks_matrix_of(worker, &call->op.out[1], first);
    int64_t width = worker->row_width, input_width = call->op.out[0].width, label_width = call->op.out[1].width;
    for (int64_t e = first; e < last; e++) {
        const float *row = worker->rows + (picks ? picks[e] : e) * width;
        for (int64_t c = 0; picks && e + 2 < worker->step->rows && c < lks_min(width, FETCHED); c += LKS_LINE)
            __builtin_prefetch(worker->rows + picks[e + 2] * width + c);
        copy_values(row, lks_next_row(&inputs), input_width);
        if (label_width > 0)
            copy_values(row + input_width, lks_next_row(&labels), label_width);
    }
}

void lks_install_moves(lks_kernels *kernels)
{
    kernels->kernel[LKS_OP_GATHER] = (lks_kernel){.events = gather};
    kernels->kernel[LKS_OP_TRANSPOSE] = (lks_kernel){.events = transpose};
}
