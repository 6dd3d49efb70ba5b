/* LKS_OP_PRODUCT. */
#include "kernels/cpu/multiply.h"
#include "kernels/cpu/pairs.h"

#include <stdlib.h>

enum { PAIRED_ROWS = 1056 }; /* of the input, rounded at once */

/* A thread's copy of the weights, made once a pass: rounded to BF16, or transposed for several time steps or tiles.
 * With no stride, it is an lks_panels and then its values, which last while the weights stay the same. */
typedef struct {
    int64_t offset, stride; /* in LKS_PRIVATE */
    bool owner;
} weight_copy;

/* The nearest call of the same layer, in that direction, that reads the same weights in the same way. */
static const lks_call *twin(const lks_call *call, const lks_setup *setup, int direction)
{
    for (int64_t c = call - setup->calls + direction; c >= 0 && c < setup->call_count; c += direction) {
        const lks_op *other = &setup->calls[c].op;
        if (other->node != call->op.node)
            break;
        if (other->kind == LKS_OP_PRODUCT && other->transposed == call->op.transposed &&
            other->weights.offset == call->op.weights.offset && other->weights.width == call->op.weights.width)
            return &setup->calls[c];
    }
    return nullptr;
}

/* Each thread has its own, so the weights must be few. */
static bool keep_panels(lks_call *call, lks_setup *setup)
{
    enum { MOST_KEPT = 1 << 18 };
    const lks_view *weights = &call->op.weights;
    int64_t size = weights->positions * lks_round_up(weights->width, LKS_LANES);
    if (!setup->scores || call->op.transposed || weights->positions > LKS_MAX_DEPTH || size > MOST_KEPT ||
        twin(call, setup, -1) || twin(call, setup, 1))
        return true;
    weight_copy *copy = call->details = malloc(sizeof *copy);
    if (copy)
        *copy = (weight_copy){lks_reserve_private(setup, LKS_ALIGN + size)};
    return copy != nullptr;
}

static lks_panels *panels_of(const lks_call *call, const lks_worker *worker)
{
    const weight_copy *copy = call->details;
    return copy && !copy->stride ? (lks_panels *)lks_private(worker, copy->offset) : nullptr;
}

static bool prepare(lks_call *call, lks_setup *setup)
{
    const lks_op *op = &call->op;
    bool paired = call->paired = lks_pairs_win(setup, &op->weights);
    int64_t depth = paired ? lks_div_up(op->in[0].width, 2) : op->in[0].width;
    int64_t rounded_rows = paired ? lks_max(LKS_LANES, lks_min(PAIRED_ROWS, setup->events * op->in[0].positions)) : 0;
    lks_need_scratch(setup, LKS_MULTIPLY_SCRATCH + rounded_rows * lks_spaced(depth));
    lks_need_scratch(setup, lks_sparse_scratch(0, depth));
    const lks_call *earlier = paired || op->transposed ? twin(call, setup, -1) : nullptr;
    if (!paired && !(op->transposed && (setup->tiled || earlier || twin(call, setup, 1))))
        return keep_panels(call, setup);
    weight_copy *copy = call->details = malloc(sizeof *copy);
    if (!copy)
        return false;
    *copy = (weight_copy){0, lks_spaced(op->out[0].width), !earlier};
    copy->offset =
        earlier ? ((const weight_copy *)earlier->details)->offset : lks_reserve_private(setup, depth * copy->stride);
    return true;
}

static lks_matrix weights_of(const lks_call *call, const lks_worker *worker)
{
    const weight_copy *copy = call->details;
    return copy && copy->stride ? (lks_matrix){lks_private(worker, copy->offset), copy->stride}
                                : lks_matrix_of(worker, &call->op.weights, 0);
}

static void copy_weights(const lks_call *call, lks_worker *worker)
{
    const weight_copy *copy = call->details;
    lks_panels *panels = panels_of(call, worker);
    if (panels && !worker->has_same_weights)
        *panels = (lks_panels){(float *)panels + LKS_ALIGN};
    if (!copy || !copy->owner)
        return;
    lks_matrix from = lks_matrix_of(worker, &call->op.weights, 0), to = weights_of(call, worker);
    int64_t rows = call->op.weights.positions, width = call->op.weights.width;
    if (!call->paired) {
        lks_transpose(from, to, rows, width);
    } else if (!call->op.transposed) {
        lks_pair_rows(from, to, rows, width);
    } else {
        lks_matrix band = {worker->scratch, lks_spaced(lks_div_up(width, 2))};
        for (int64_t row = 0; row < rows; row += LKS_LANES) {
            lks_pair_columns(lks_from(from, row, 0), band, lks_min(LKS_LANES, rows - row), width);
            lks_transpose(band, lks_from(to, 0, row), lks_min(LKS_LANES, rows - row), lks_div_up(width, 2));
        }
    }
}

static void multiply_pairs(const lks_product *p, float *scratch)
{
    for (int64_t first = 0; first < p->rows; first += PAIRED_ROWS) {
        lks_product part = lks_product_rows(*p, first, lks_min(p->rows, first + PAIRED_ROWS));
        lks_matrix pairs = {scratch + LKS_MULTIPLY_SCRATCH, lks_spaced(lks_div_up(p->depth, 2))};
        lks_pair_columns((lks_matrix){(float *)part.a, part.a_rows.stride}, pairs, part.rows, p->depth);
        part.a = pairs.values;
        part.a_rows.stride = pairs.stride;
        part.depth = lks_div_up(p->depth, 2);
        lks_multiply(&part, scratch);
    }
}

static void product(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    lks_product p = {.rows = lks_row_count(worker, op, &op->out[0], first, last),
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
                     .paired = call->paired,
                     .activation = op->activation,
                     .fetcher = &worker->fetcher,
                     .kept = panels_of(call, worker)};
    p.sparse = lks_sparse_cost(&p) < 1;
    (p.paired ? multiply_pairs : lks_multiply)(&p, worker->scratch);
}

void lks_install_products(lks_kernels *kernels)
{
    kernels->kernel[LKS_OP_PRODUCT] = (lks_kernel){.prepare = prepare, .begin = copy_weights, .events = product};
}
