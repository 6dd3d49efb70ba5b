/* Which products and convolutions go to cuBLASLt and cuDNN, by a rule on their shapes, and their stages.
 *
 * A library call breaks the fused run, so it has to save more than the launches and the trip through memory that it
 * costs. It always works on a full batch: the graph that holds it serves a short one too. */
#include "kernels/cuda/schedule/scheduler.h"

/* Multiply-adds for each processor, and weights, from which the libraries take over. */
enum {
    WIDE_PRODUCT = 1200000,
    WIDE_OUTER = 600000,
    WIDE_CONVOLUTION = 3000000,
    WIDE_FILTER = 3000000,
    MANY_WEIGHTS = 128 << 10
};
enum { NARROWEST = 32, TENSOR_CORE_GAIN = 2 };

static bool sums_events(const lks_op *op)
{
    return !lks_op_is_row_local(op);
}

static bool is_convolution(const lks_op *op)
{
    return op->kind == LKS_OP_CONV || op->kind == LKS_OP_CONV_DATA || op->kind == LKS_OP_CONV_FILTER;
}

/* An operation's views, named as in the forward pass y = x * w. */
typedef struct {
    const lks_view *x, *w, *y;
} operands;

static operands operands_of(const lks_op *op)
{
    if (sums_events(op))
        return (operands){&op->in[0], &op->out[0], &op->in[1]};
    if (op->kind == LKS_OP_CONV_DATA || op->transposed)
        return (operands){&op->out[0], &op->weights, &op->in[0]};
    return (operands){&op->in[0], &op->weights, &op->out[0]};
}

static bool is_wide(const lks_scheduler *s, const lks_op *op)
{
    if (s->replica->choice != LKS_KERNELS_BY_SHAPE)
        return s->replica->choice == LKS_KERNELS_LIBRARY;
    operands v = operands_of(op);
    double weights = (double)v.w->positions * v.w->width;
    /* Our kernels give a whole event to one processor, except when they sum over events. */
    double events = sums_events(op) ? (double)s->pass->capacity / s->processors
                                    : (double)lks_div_up(s->pass->capacity, s->processors);
    double work = events * v.y->positions * weights * (s->replica->blas.precision == LKS_FP32 ? 1 : TENSOR_CORE_GAIN);
    if (!sums_events(op) && weights >= MANY_WEIGHTS)
        return true;
    if (lks_min(v.w->positions, v.w->width) < NARROWEST)
        return false;
    if (is_convolution(op))
        return work >= (sums_events(op) ? WIDE_FILTER : WIDE_CONVOLUTION);
    return work >= (sums_events(op) ? WIDE_OUTER : WIDE_PRODUCT);
}

static lks_lane lane_of(const lks_op *op)
{
    return sums_events(op) ? LKS_SIDE_LANE : LKS_MAIN_LANE;
}

static void add_call(lks_scheduler *s, const lks_op *op, const lks_stage *stage)
{
    for (int i = 0; i < 2 && sums_events(op); i++)
        lks_run_on_view(s, LKS_TILE_CLEAR, &op->in[i]);
    lks_close_run(s);
    if (stage->lane != LKS_MAIN_LANE)
        lks_add_link(s, stage->lane, LKS_MAIN_LANE);
    lks_add_stage(s, stage);
    if (!sums_events(op))
        lks_run_finish(s, op);
}

static bool add_product(lks_scheduler *s, const lks_op *op)
{
    const lks_gpu_replica *replica = s->replica;
    int64_t rows = (int64_t)s->pass->capacity * op->in[0].positions;
    lks_product product = {.a = lks_matrix_of(replica, &op->in[0]),
                           .b = lks_matrix_of(replica, sums_events(op) ? &op->in[1] : &op->weights),
                           .c = lks_matrix_of(replica, &op->out[0]),
                           .rows = sums_events(op) ? op->in[0].width : rows,
                           .columns = op->out[0].width,
                           .depth = sums_events(op) ? rows : op->in[0].width,
                           .a_transposed = sums_events(op),
                           .b_transposed = op->transposed,
                           .accumulate = op->accumulate};
    lks_lane lane = lane_of(op);
    add_call(s, op, &(lks_stage){LKS_STAGE_PRODUCT, lane, .product = lks_blas_plan(&s->replica->blas, product, lane)});
    return true;
}

static bool is_packed(const lks_view *images)
{
    return images->event_stride == (int64_t)images->positions * images->width && images->offset % 4 == 0;
}

/* cuDNN keeps each filter's weights together, which is the transpose of the plan's layout. */
static bool add_convolution(lks_scheduler *s, const lks_op *op)
{
    lks_gpu_replica *replica = s->replica;
    operands v = operands_of(op);
    lks_convolution convolution = {op->kind, op->window, s->pass->capacity, v.x->width, v.y->width};
    lks_stage stage = {.kind = LKS_STAGE_CONVOLUTION, .lane = lane_of(op)};
    if (!is_packed(v.x) || !is_packed(v.y) || !lks_dnn_plan(&replica->dnn, &convolution, &stage.convolution))
        return false;
    lks_matrix filters = {nullptr, v.w->positions};
    if (sums_events(op))
        filters.values = lks_device_allocate(s->device, (size_t)(filters.stride * v.w->width) * sizeof(float));
    else
        filters = lks_weights_laid_out(s, v.w, 1, true, filters.stride);
    lks_dnn_bind(&replica->dnn, &stage.convolution, lks_matrix_of(replica, v.x).values, filters.values,
                 lks_matrix_of(replica, v.y).values);
    add_call(s, op, &stage);
    if (sums_events(op)) {
        lks_patches patches = {};
        lks_add_patches(s->device, &patches,
                        (lks_patch){filters, lks_matrix_of(replica, v.w), v.w->width, v.w->positions, true});
        lks_stage back = lks_repack_stage(s, &patches, stage.lane);
        lks_add_stage(s, &back);
    }
    return true;
}

bool lks_try_library(lks_scheduler *s, const lks_op *op)
{
    if (op->out[0].space == LKS_NOWHERE)
        return false;
    if (is_convolution(op))
        return is_wide(s, op) && add_convolution(s, op);
    return (op->kind == LKS_OP_PRODUCT || op->kind == LKS_OP_OUTER) && is_wide(s, op) && add_product(s, op);
}
