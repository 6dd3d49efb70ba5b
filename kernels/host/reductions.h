/* The kernels of LKS_OP_REDUCE and its gradient. Include core/maths/scalar.h or a vector header first. */
#ifndef LKS_KERNELS_HOST_REDUCTIONS_H
#define LKS_KERNELS_HOST_REDUCTIONS_H
#include "core/maths/reduce.h"
#include "kernels/host/access.h"

static void lks_reduction_kernel(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    bool forward = op->kind == LKS_OP_REDUCE;
    const lks_view *in = &op->in[0], *results = forward ? &op->out[0] : &op->in[1];
    int64_t runs = op->ends_set ? last - first : lks_row_count(worker, op, results, first, last);
    for (int64_t run = 0, row = 0, count; run < runs; run++, row += count) {
        count = op->ends_set ? lks_row_count(worker, op, in, first + run, first + run + 1)
                             : in->positions / results->positions;
        const lks_real *x = lks_at(worker, in, first, row);
        lks_real *result = lks_at(worker, results, first, run);
        for (int64_t c = 0; c < in->width; c += LKS_LANES) {
            if (forward)
                lks_store_some(result + c, lks_reduce(op->reduction, x + c, in->stride, count), in->width - c);
            else
                lks_reduce_gradient(op->reduction, op->activation, x + c, lks_at(worker, &op->out[0], first, row) + c,
                                    in->stride, count, lks_load(result + c),
                                    lks_load(lks_at(worker, &op->in[2], first, run) + c), in->width - c);
        }
    }
}

#endif
