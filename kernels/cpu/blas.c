/* Products in double, through OpenBLAS. */
#define LKS_DOUBLE
#include "kernels/cpu/cpu.h"

#include "core/maths/scalar.h"
#include "core/util.h"
#include "kernels/host/access.h"

#include "core/maths/activation.h"

#include <cblas.h>

static void product(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    int rows = (int)lks_row_count(worker, op, &op->out[0], first, last), width = op->out[0].width;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, op->transposed ? CblasTrans : CblasNoTrans, rows, width, op->in[0].width,
                1, lks_at(worker, &op->in[0], first, 0), (int)op->in[0].stride, lks_at(worker, &op->weights, 0, 0),
                (int)op->weights.stride, op->accumulate, lks_at(worker, &op->out[0], first, 0), (int)op->out[0].stride);
    const double *bias = lks_at(worker, &op->bias, 0, 0);
    for (int row = 0; row < rows; row++) {
        double *out = lks_at(worker, &op->out[0], first, row);
        const double *slope = lks_at(worker, &op->slope, first, row);
        for (int c = 0; c < width; c++)
            out[c] = lks_finish(op->activation, slope ? &slope[c] : nullptr, out[c] + (bias ? bias[c] : 0));
    }
}

static void outer(const lks_call *call, lks_worker *worker)
{
    const lks_op *op = &call->op;
    int64_t top = lks_share_start(op->in[0].width, worker->index, worker->count);
    int64_t bottom = lks_share_start(op->in[0].width, worker->index + 1, worker->count);
    double *bias = worker->index == 0 ? lks_at(worker, &op->out[1], 0, 0) : nullptr;
    for (int run = 0, width = op->in[1].width; run < lks_run_count(worker, op); run++) {
        int64_t first, depth = lks_run_rows(worker, op, run, &first);
        if (bottom > top)
            cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)(bottom - top), width, (int)depth, 1,
                        lks_at(worker, &op->in[0], first, 0) + top, (int)op->in[0].stride,
                        lks_at(worker, &op->in[1], first, 0), (int)op->in[1].stride, run > 0,
                        lks_at(worker, &op->out[0], 0, top), (int)op->out[0].stride);
        for (int c = 0; bias && c < width; c++) {
            bias[c] = run > 0 ? bias[c] : 0;
            for (int64_t row = 0; row < depth; row++)
                bias[c] += lks_at(worker, &op->in[1], first, row)[c];
        }
    }
}

void lks_install_blas(lks_kernels *kernels)
{
    kernels->name = "CPU (OpenBLAS)";
    kernels->kernel[LKS_OP_PRODUCT] = (lks_kernel){.events = product};
    kernels->kernel[LKS_OP_OUTER] = (lks_kernel){.finish = outer};
}
