/* Row-local operations in the tile kernel's form, and how a run of them is shared among blocks and threads. */
#include "kernels/cuda/schedule/scheduler.h"

#include "core/maths/dropout.h"

#include <math.h>

enum { WARP = 32, ROWS_TO_SHARE_WEIGHTS = 32, VALUES_TO_HIDE_A_BARRIER = 8192, MOST_VALUES_IN_A_TILE = 1 << 30 };

static const lks_tile_kind tile_kinds[] = {
    [LKS_OP_GATHER] = LKS_TILE_GATHER,
    [LKS_OP_PRODUCT] = LKS_TILE_PRODUCT,
    [LKS_OP_CONV] = LKS_TILE_WINDOW,
    [LKS_OP_CONV_DATA] = LKS_TILE_WINDOW,
    [LKS_OP_POOL] = LKS_TILE_POOL,
    [LKS_OP_POOL_GRAD] = LKS_TILE_POOL_GRAD,
    [LKS_OP_TRANSPOSE] = LKS_TILE_TRANSPOSE,
    [LKS_OP_DROPOUT] = LKS_TILE_DROPOUT,
    [LKS_OP_MAP] = LKS_TILE_MAP,
    [LKS_OP_REDUCE] = LKS_TILE_REDUCE,
    [LKS_OP_REDUCE_GRAD] = LKS_TILE_REDUCE_GRAD,
    [LKS_OP_PACK] = LKS_TILE_PACK,
    [LKS_OP_UNPACK] = LKS_TILE_UNPACK,
    [LKS_OP_LOSS] = LKS_TILE_LOSS,
};
static_assert(LKS_COUNT(tile_kinds) == LKS_OP_OUTER, "each row-local operation needs a kind of tile");

lks_divisor lks_divisor_of(int64_t value)
{
    uint64_t divisor = (uint64_t)lks_max(value, 1);
    uint32_t shift = 0;
    while (UINT64_C(1) << shift < divisor)
        shift++;
    return (lks_divisor){(uint32_t)divisor, (uint32_t)((((UINT64_C(1) << shift) - divisor) << 32) / divisor + 1),
                         shift};
}

static lks_axis axis_of(int32_t in, int32_t out, int32_t taps, int32_t stride, int32_t padding, bool back)
{
    return back ? (lks_axis){1, padding, -1, taps, out, lks_divisor_of(stride)}
                : (lks_axis){stride, -padding, 1, taps, in, lks_divisor_of(1)};
}

void lks_window_axes(const lks_window *w, bool back, lks_axis *down, lks_axis *across)
{
    *down = axis_of(w->in_h, w->out_h, w->filter_h, w->stride_h, w->pad_h, back);
    *across = axis_of(w->in_w, w->out_w, w->filter_w, w->stride_w, w->pad_w, back);
}

static bool is_product(const lks_tile_op *op)
{
    return op->kind == LKS_TILE_PRODUCT || op->kind == LKS_TILE_WINDOW;
}

static bool all_aligned(const lks_matrix *matrices, int count)
{
    for (int i = 0; i < count; i++) {
        if (!lks_is_aligned(matrices[i]))
            return false;
    }
    return true;
}

static lks_tile_op translate(const lks_scheduler *s, lks_tile_kind kind, const lks_op *op)
{
    const lks_view *result = op->kind == LKS_OP_REDUCE_GRAD                                 ? &op->in[1]
                             : op->out[0].space == LKS_NOWHERE || op->kind == LKS_OP_UNPACK ? &op->in[0]
                                                                                            : &op->out[0];
    bool back = op->kind == LKS_OP_CONV_DATA || op->kind == LKS_OP_POOL_GRAD;
    lks_tile_op t = {.bias = lks_matrix_of(s->replica, &op->bias),
                     .slope = lks_matrix_of(s->replica, &op->slope),
                     .kind = kind,
                     .activation = op->activation,
                     .map = op->map,
                     .loss = op->loss,
                     .task = op->task,
                     .counts = lks_matrix_of(s->replica, &op->counts),
                     .reduction = op->reduction,
                     .ends_set = op->ends_set,
                     .stream = op->stream,
                     .threshold = lks_mask_threshold(op->chance),
                     .gain = (float)op->gain,
                     .positions = lks_divisor_of(result->positions),
                     .width = lks_divisor_of(result->width),
                     .quads = lks_divisor_of(lks_div_up(result->width, 4)),
                     .image_width = lks_divisor_of(back ? op->window.in_w : op->window.out_w),
                     .in_positions = op->in[0].positions,
                     .depth = op->in[0].width,
                     .accumulate = op->accumulate};
    for (int i = 0; i < LKS_OP_INPUTS; i++)
        t.in[i] = lks_matrix_of(s->replica, &op->in[i]);
    for (int i = 0; i < LKS_OP_OUTPUTS; i++)
        t.out[i] = lks_matrix_of(s->replica, &op->out[i]);
    lks_window_axes(&op->window, back, &t.down, &t.across);
    t.aligned_input = lks_is_aligned(t.in[0]);
    int wide_inputs = kind == LKS_TILE_LOSS ? 2 : LKS_OP_INPUTS;
    t.aligned = all_aligned(t.out, LKS_OP_OUTPUTS) && lks_is_aligned(t.bias) && lks_is_aligned(t.slope) &&
                (is_product(&t) || (all_aligned(t.in, wide_inputs) && result->width % 4 == 0));
    return t;
}

static lks_matrix weights_for(lks_scheduler *s, const lks_op *op)
{
    lks_matrix stored = lks_matrix_of(s->replica, &op->weights);
    int64_t stride = lks_round_up(op->out[0].width, 4);
    if (op->kind == LKS_OP_CONV_DATA)
        return lks_weights_laid_out(s, &op->weights, op->window.filter_h * op->window.filter_w, true, stride);
    if (op->transposed || !lks_is_aligned(stored))
        return lks_weights_laid_out(s, &op->weights, 1, op->transposed, stride);
    return stored;
}

void lks_run_op(lks_scheduler *s, const lks_op *op)
{
    lks_tile_op t = translate(s, tile_kinds[op->kind], op);
    if (is_product(&t))
        t.weights = weights_for(s, op);
    if (t.kind == LKS_TILE_GATHER)
        t.items = lks_divisor_of(s->replica->plan->row_width);
    LKS_PUSH(s->device, s->run, t);
}

void lks_run_finish(lks_scheduler *s, const lks_op *op)
{
    lks_op rest = {.out = {op->out[0]}, .bias = op->bias, .slope = op->slope, .activation = op->activation};
    if (op->bias.space != LKS_NOWHERE || op->activation != LKS_LINEAR)
        LKS_PUSH(s->device, s->run, translate(s, LKS_TILE_FINISH, &rest));
}

void lks_run_on_view(lks_scheduler *s, lks_tile_kind kind, const lks_view *view)
{
    LKS_PUSH(s->device, s->run, translate(s, kind, &(lks_op){.in = {*view}, .out = {*view}}));
}

/* Small tiles keep an operation's results in the cache for the next, and even out the processors' loads. Large ones
 * use each weight more often, and meet fewer barriers. */
static int32_t choose_tile(const lks_scheduler *s, int64_t resident_blocks)
{
    int64_t values = 0, largest = 1, wanted = 1, capacity = s->pass->capacity;
    for (const lks_tile_op *op = s->run.at; op < s->run.at + s->run.count; op++) {
        int64_t size = (int64_t)op->positions.value * op->width.value;
        values += op->kind == LKS_TILE_CLEAR ? 0 : size;
        largest = lks_max(largest, size);
        if (is_product(op))
            wanted = lks_max(wanted, lks_div_up(ROWS_TO_SHARE_WEIGHTS, op->positions.value));
    }
    wanted = lks_max(wanted, VALUES_TO_HIDE_A_BARRIER * s->run.count / lks_max(values, 1));
    wanted = lks_min(wanted, lks_max(MOST_VALUES_IN_A_TILE / largest, 1));
    int64_t waves = lks_div_up(capacity, wanted * resident_blocks);
    return (int32_t)lks_div_up(capacity, waves * resident_blocks);
}

/* Rough cycles: the larger of what the processor's load and arithmetic units need, and what one thread must wait. */
static double product_cycles(const lks_tile_op *op, int64_t rows)
{
    int64_t taps = op->kind == LKS_TILE_WINDOW ? (int64_t)op->down.taps * op->across.taps : 1;
    int64_t threads = (int64_t)op->items.value * op->slices, rounds = lks_div_up(threads, LKS_TILE_THREADS);
    double terms = (double)(taps * op->slice), in_flight = !op->aligned_input ? 2
                                                           : op->band <= 2    ? 16
                                                                              : 32.0 / op->band;
    double work = (double)lks_div_up(threads, WARP) * terms * (4 + op->band);
    double waits = (double)rounds * ceil(terms / in_flight) * 250;
    double ending = op->slices > 1
                        ? 100 + (double)lks_div_up(rows * op->width.value, LKS_TILE_THREADS) * (250 + 8.0 * op->slices)
                        : (double)(rounds * lks_min(op->band, rows)) * 300;
    return fmax(work, waits) + ending;
}

/* Chooses the band and the slices. Returns the bytes of shared memory that they need. */
static int32_t divide_product(lks_tile_op *op, int64_t rows)
{
    lks_tile_op trial = *op;
    double best = INFINITY;
    for (trial.band = 1; trial.band <= LKS_WIDEST_BAND; trial.band *= 2) {
        if (op->kind == LKS_TILE_WINDOW && trial.band != LKS_WINDOW_BAND)
            continue;
        int64_t items = lks_div_up(rows, trial.band) * op->quads.value;
        trial.items = lks_divisor_of(items);
        for (int64_t slices = lks_max(LKS_TILE_THREADS / items, 1); slices >= 1; slices /= 2) {
            trial.slice = (int32_t)lks_round_up(lks_div_up(op->depth, slices), op->aligned_input ? 4 : 1);
            trial.slices = (int32_t)lks_div_up(op->depth, trial.slice);
            double cycles = product_cycles(&trial, rows);
            if (cycles < best) {
                best = cycles;
                *op = trial;
            }
        }
    }
    return op->slices > 1 ? op->slices * (int32_t)op->items.value * op->band * 4 * (int32_t)sizeof(float) : 0;
}

void lks_close_run(lks_scheduler *s)
{
    if (s->run.count == 0)
        return;
    lks_tile_run run = {.op_count = s->run.count, .capacity = s->pass->capacity, .losses = s->replica->losses};
    lks_tile_op *end = s->run.at + s->run.count;
    int64_t channels = 0;
    for (const lks_tile_op *op = s->run.at; op < end; op++) {
        run.multiplies |= is_product(op);
        channels = lks_max(channels, op->kind == LKS_TILE_WINDOW ? op->depth : 0);
    }
    run.tile = choose_tile(s, (int64_t)s->processors * (run.multiplies ? 1 : LKS_LIGHT_BLOCKS));
    for (lks_tile_op *op = s->run.at; op < end; op++) {
        int64_t rows = (int64_t)run.tile * op->positions.value;
        if (is_product(op))
            run.shared_bytes = (int32_t)lks_max(run.shared_bytes, divide_product(op, rows));
        else if (rows * op->width.value <= LKS_TILE_THREADS)
            op->aligned = false; /* a thread for each value is done soonest */
    }
    if (channels > 0)
        run.zeros = lks_device_allocate(s->device, (size_t)channels * sizeof(float));
    run.ops = lks_device_upload(s->device, s->run.at, (size_t)s->run.count * sizeof(lks_tile_op));
    lks_add_stage(s, &(lks_stage){LKS_STAGE_TILES, .tiles = run});
    s->run.count = 0;
}
