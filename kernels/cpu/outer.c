/* LKS_OP_OUTER. */
#include "kernels/cpu/multiply.h"
#include "kernels/cpu/pairs.h"

enum {
    PAIRED_DEPTH = 512,  /* rows of both operands, rounded at once */
    WORTH_TURNING = 512, /* columns of the gradient */
    TURNED_ROWS = 1056,
    TURNED_DEPTH = 512,
};

/* Some of the weights' rows and of the bias's columns. */
typedef struct {
    int64_t row, rows, column, columns;
    lks_matrix weights;
    float *bias;
} gradient_part;

static bool prepare(lks_call *call, lks_setup *setup)
{
    const lks_op *op = &call->op;
    call->paired = lks_pairs_win(setup, &op->out[0]);
    int64_t depth = call->paired ? lks_div_up(lks_min(PAIRED_DEPTH, setup->events * op->in[1].positions), 2) : 0;
    lks_need_scratch(setup, LKS_MULTIPLY_SCRATCH + depth * (lks_spaced(op->in[0].width) + lks_spaced(op->in[1].width)));
    lks_need_scratch(
        setup, lks_sparse_scratch(lks_max(op->in[0].width, op->in[1].width), setup->events * op->in[1].positions));
    if (op->in[1].width >= WORTH_TURNING)
        lks_need_scratch(setup, LKS_MULTIPLY_SCRATCH + TURNED_ROWS * lks_spaced(TURNED_DEPTH));
    return true;
}

static void multiply_pairs(const lks_product *p, float *scratch)
{
    lks_product part = *p;
    lks_matrix a = {(float *)p->a, p->a_depth.stride};
    int64_t first = 0;
    do {
        int64_t count = lks_min(PAIRED_DEPTH, p->depth - first);
        lks_matrix pairs = {scratch + LKS_MULTIPLY_SCRATCH, lks_spaced(p->rows)};
        part.depth = lks_div_up(count, 2);
        part.a = pairs.values;
        part.a_depth.stride = pairs.stride;
        part.b = (lks_matrix){lks_from(pairs, part.depth, 0).values, lks_spaced(p->columns)};
        lks_pair_rows(lks_from(a, first, 0), pairs, count, p->rows);
        lks_pair_rows(lks_from(p->b, first, 0), part.b, count, p->columns);
        lks_multiply(&part, scratch);
        part.accumulate = true;
        first += count;
    } while (first < p->depth);
}

/* Read in place, the input costs a cache line for each step in depth and each panel. So for many panels it is
 * transposed. */
static void multiply_turned(const lks_product *p, float *scratch)
{
    lks_matrix a = {(float *)p->a, p->a_depth.stride};
    for (int64_t top = 0; top < p->rows; top += TURNED_ROWS) {
        lks_product part = lks_product_rows(*p, top, lks_min(p->rows, top + TURNED_ROWS));
        for (int64_t n = 0, count = lks_div_up(p->depth, TURNED_DEPTH); n < count; n++, part.accumulate = true) {
            int64_t first = lks_share_start(p->depth, n, count);
            part.depth = lks_share_start(p->depth, n + 1, count) - first;
            lks_matrix turned = {scratch + LKS_MULTIPLY_SCRATCH, lks_spaced(part.depth)};
            lks_transpose(lks_from(a, first, top), turned, part.depth, part.rows);
            part.a = turned.values;
            part.a_rows.stride = turned.stride;
            part.a_depth.stride = 1;
            part.b = lks_from(p->b, first, 0);
            lks_multiply(&part, scratch);
        }
    }
}

/* Skips the zeros of whichever operand gains more. Returns false if neither does. */
static bool multiply_sparse(const lks_product *p, float *scratch)
{
    lks_product straight = *p, swapped = *p;
    swapped.rows = p->columns;
    swapped.columns = p->rows;
    swapped.a = p->b.values;
    swapped.a_depth.stride = p->b.stride;
    swapped.b = (lks_matrix){(float *)p->a, p->a_depth.stride};
    swapped.c_transposed = swapped.sparse = straight.sparse = true;
    double cost = lks_sparse_cost(&straight), swapped_cost = lks_sparse_cost(&swapped);
    if (fmin(cost, swapped_cost) < 1)
        lks_multiply(cost <= swapped_cost ? &straight : &swapped, scratch);
    return fmin(cost, swapped_cost) < 1;
}

static void sum_gradient(const lks_call *call, lks_worker *worker, gradient_part part, int64_t first, int64_t depth,
                         bool accumulate)
{
    const lks_op *op = &call->op;
    lks_product p = {.rows = part.rows,
                     .depth = depth,
                     .columns = op->in[1].width,
                     .a = lks_at(worker, &op->in[0], first, 0) + part.row,
                     .a_rows.stride = 1,
                     .a_depth.stride = op->in[0].stride,
                     .b = lks_matrix_of(worker, &op->in[1], first),
                     .c = lks_from(part.weights, part.row, 0),
                     .accumulate = accumulate,
                     .paired = call->paired,
                     .fetcher = &worker->fetcher};
    bool turns = p.columns >= WORTH_TURNING && depth > 0 && p.a_depth.stride > LKS_LINE;
    if (!multiply_sparse(&p, worker->scratch))
        (p.paired ? multiply_pairs : turns ? multiply_turned : lks_multiply)(&p, worker->scratch);
    if (op->out[1].space != LKS_NOWHERE)
        lks_sum_columns(lks_from(p.b, 0, part.column), part.bias + part.column, accumulate, depth, part.columns);
}

static int64_t thread_share(int64_t total, int64_t unit, const lks_worker *worker, int64_t *count)
{
    int64_t units = lks_div_up(total, unit), first = unit * lks_share_start(units, worker->index, worker->count);
    *count = lks_max(0, lks_min(total, unit * lks_share_start(units, worker->index + 1, worker->count)) - first);
    return first;
}

static void over_all_events(const lks_call *call, lks_worker *worker)
{
    const lks_op *op = &call->op;
    gradient_part part = {.weights = lks_matrix_of(worker, &op->out[0], 0), .bias = lks_at(worker, &op->out[1], 0, 0)};
    part.row = thread_share(op->in[0].width, 1, worker, &part.rows);
    part.column = thread_share(op->in[1].width, LKS_ALIGN, worker, &part.columns);
    for (int run = 0; run < lks_run_count(worker, op); run++) {
        int64_t first, depth = lks_run_rows(worker, op, run, &first);
        sum_gradient(call, worker, part, first, depth, run > 0);
    }
}

static void over_a_tile(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    lks_matrix sums = {lks_private(worker, call->partial), op->out[0].stride};
    gradient_part all = {0, op->in[0].width, 0, op->in[1].width, sums, lks_from(sums, op->in[0].width, 0).values};
    sum_gradient(call, worker, all, first, lks_row_count(worker, op, &op->in[1], first, last), true);
}

void lks_install_outer(lks_kernels *kernels)
{
    kernels->kernel[LKS_OP_OUTER] = (lks_kernel){.prepare = prepare, .finish = over_all_events};
    kernels->outer_by_tiles = (lks_kernel){prepare, nullptr, over_a_tile, kernels->kernel[LKS_OP_CONV_FILTER].finish};
}
