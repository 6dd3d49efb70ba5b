/* LKS_OP_PRODUCT and LKS_OP_OUTER. */
#include "kernels/cpu/multiply.h"

#include <stdlib.h>

/* Weights that each time step or each tile of events goes back through are transposed once a pass. */
typedef struct {
    int64_t offset, stride; /* in LKS_PRIVATE */
    bool owner;
} turned_weights;

/* The nearest call of the same layer, in that direction, that reads the same weights transposed. */
static const lks_call *twin(const lks_call *call, const lks_setup *setup, int direction)
{
    for (int64_t c = call - setup->calls + direction; c >= 0 && c < setup->call_count; c += direction) {
        const lks_op *other = &setup->calls[c].op;
        if (other->node != call->op.node)
            break;
        if (other->transposed && other->weights.offset == call->op.weights.offset &&
            other->weights.width == call->op.weights.width)
            return &setup->calls[c];
    }
    return NULL;
}

static bool prepare(lks_call *call, lks_setup *setup)
{
    setup->scratch_size = lks_max(setup->scratch_size, LKS_MULTIPLY_SCRATCH);
    const lks_call *earlier = call->op.transposed ? twin(call, setup, -1) : NULL;
    if (!earlier && !(call->op.transposed && (setup->tiled || twin(call, setup, 1))))
        return true;
    turned_weights *turned = call->details = malloc(sizeof *turned);
    if (!turned)
        return false;
    turned->stride = lks_round_up(call->op.out[0].width, LKS_ALIGN) | LKS_ALIGN;
    turned->owner = !earlier;
    turned->offset = earlier ? ((const turned_weights *)earlier->details)->offset
                             : lks_reserve_private(setup, call->op.in[0].width * turned->stride);
    return true;
}

static lks_matrix weights_of(const lks_call *call, const lks_worker *worker)
{
    const turned_weights *turned = call->details;
    return turned ? (lks_matrix){lks_private(worker, turned->offset), turned->stride}
                  : lks_matrix_of(worker, &call->op.weights, 0);
}

static void turn_weights(const lks_call *call, lks_worker *worker)
{
    const turned_weights *turned = call->details;
    if (turned && turned->owner)
        lks_transpose(lks_matrix_of(worker, &call->op.weights, 0), weights_of(call, worker), call->op.out[0].width,
                      call->op.in[0].width);
}

static void product(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    lks_multiply(&(lks_product){.rows = lks_row_count(worker, op, &op->out[0], first, last),
                                .depth = op->in[0].width,
                                .columns = op->out[0].width,
                                .a = lks_at(worker, &op->in[0], first, 0),
                                .a_rows.stride = op->in[0].stride,
                                .a_depth.stride = 1,
                                .b = weights_of(call, worker),
                                .c = lks_matrix_of(worker, &op->out[0], first),
                                .slope = lks_matrix_of(worker, &op->slope, first),
                                .bias = lks_at(worker, &op->bias, 0, 0),
                                .b_transposed = op->transposed && !call->details,
                                .accumulate = op->accumulate,
                                .activation = op->activation},
                 worker->scratch);
}

static int64_t thread_share(int64_t total, int64_t unit, const lks_worker *worker, int64_t *count)
{
    int64_t units = lks_div_up(total, unit), first = unit * lks_share_start(units, worker->index, worker->count);
    *count = lks_max(0, lks_min(total, unit * lks_share_start(units, worker->index + 1, worker->count)) - first);
    return first;
}

/* Some of the weights' rows and of the bias's columns, summed over `depth` rows of the operands. */
typedef struct {
    int64_t row, rows, column, columns;
    lks_matrix weights;
    float *bias;
} gradient_part;

static void sum_gradient(const lks_op *op, lks_worker *worker, gradient_part part, int64_t first, int64_t depth,
                         bool accumulate)
{
    lks_matrix gradient = lks_matrix_of(worker, &op->in[1], first);
    lks_multiply(&(lks_product){.rows = part.rows,
                                .depth = depth,
                                .columns = op->in[1].width,
                                .a = lks_at(worker, &op->in[0], first, 0) + part.row,
                                .a_rows.stride = 1,
                                .a_depth.stride = op->in[0].stride,
                                .b = gradient,
                                .c = lks_from(part.weights, part.row, 0),
                                .accumulate = accumulate},
                 worker->scratch);
    if (op->out[1].space != LKS_NOWHERE)
        lks_sum_columns(lks_from(gradient, 0, part.column), part.bias + part.column, accumulate, depth, part.columns);
}

static void outer(const lks_call *call, lks_worker *worker)
{
    const lks_op *op = &call->op;
    gradient_part part = {.weights = lks_matrix_of(worker, &op->out[0], 0), .bias = lks_at(worker, &op->out[1], 0, 0)};
    part.row = thread_share(op->in[0].width, 1, worker, &part.rows);
    part.column = thread_share(op->in[1].width, LKS_ALIGN, worker, &part.columns);
    for (int run = 0; run < lks_run_count(worker, op); run++) {
        int64_t first, depth = lks_run_rows(worker, op, run, &first);
        sum_gradient(op, worker, part, first, depth, run > 0);
    }
}

static void outer_tile(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    lks_matrix sums = {lks_private(worker, call->partial), op->out[0].stride};
    gradient_part all = {0, op->in[0].width, 0, op->in[1].width, sums, lks_from(sums, op->in[0].width, 0).values};
    sum_gradient(op, worker, all, first, lks_row_count(worker, op, &op->in[1], first, last), true);
}

void lks_install_products(lks_kernels *kernels)
{
    kernels->kernel[LKS_OP_PRODUCT] = (lks_kernel){.prepare = prepare, .begin = turn_weights, .events = product};
    kernels->kernel[LKS_OP_OUTER] = (lks_kernel){.prepare = prepare, .finish = outer};
    kernels->outer_by_tiles = (lks_kernel){prepare, NULL, outer_tile, kernels->kernel[LKS_OP_CONV_FILTER].finish};
}
