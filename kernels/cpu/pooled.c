/* A convolution's gradients where pooling follows it, so that most of its output's gradient is zero. Each value that is
 * not meets one line of the filter at a time: its taps and channels, which lie together in an image. */
#include "kernels/cpu/conv.h"
#include "kernels/cpu/sparse.h"

#include <stdlib.h>

/* The weights, or their gradient, are kept as [filter row][panel][filter][the panel's part of the line]. */
typedef struct {
    lks_frame image;
    int64_t pixels, filters, line, weights;
    int64_t windows[];
} pooled;

static bool makes_data(const lks_op *op)
{
    return op->kind == LKS_OP_CONV_DATA;
}

static const lks_view *gradient_of(const lks_op *op)
{
    return &op->in[makes_data(op) ? 0 : 1];
}

static int64_t channels_of(const lks_op *op)
{
    return makes_data(op) ? op->out[0].width : op->in[0].width;
}

/* At most this share of the gradient is not zero. */
static double density_after_pooling(const lks_call *call, const lks_setup *setup)
{
    const lks_view *gradient = gradient_of(&call->op);
    while (call-- > setup->calls + 1) {
        const lks_op *op = &call->op;
        if (op->out[0].space == gradient->space && op->out[0].offset == gradient->offset)
            return op->kind == LKS_OP_POOL_GRAD ? (double)op->in[0].positions / op->out[0].positions : 1;
    }
    return 1;
}

bool lks_pooled_wins(const lks_call *call, const lks_setup *setup)
{
    const lks_op *op = &call->op;
    if (LKS_LANES < 8 || op->kind == LKS_OP_CONV)
        return false;
    const lks_view *gradient = gradient_of(op);
    int64_t line = op->window.filter_w * channels_of(op);
    double usual = (double)line / LKS_LANES * (lks_winograd_wins(op) ? 0.7 : 1.15);
    return lks_sparse_slots(density_after_pooling(call, setup), makes_data(op) ? gradient->width : gradient->positions,
                            line) +
               0.5 <
           usual;
}

static int64_t row_size(const pooled *p)
{
    return p->filters * lks_round_up(p->line, LKS_LANES);
}

/* With room for a last vector to pass its end. */
static int64_t frame_size(const lks_frame *image)
{
    return lks_round_up(lks_frame_offset(image, image->frame_height, 0), LKS_ALIGN) + LKS_ALIGN;
}

static bool prepare(lks_call *call, lks_setup *setup)
{
    const lks_op *op = &call->op;
    const lks_window *w = &op->window;
    int64_t pixels = gradient_of(op)->positions, filters = gradient_of(op)->width;
    pooled *p = call->details = malloc(sizeof *p + (size_t)pixels * sizeof *p->windows);
    if (!p)
        return false;
    *p = (pooled){lks_padded_frame(w, channels_of(op)), pixels, filters, w->filter_w * channels_of(op)};
    lks_find_windows(&p->image, w, p->windows);
    if (makes_data(op)) {
        p->weights = lks_reserve_private(setup, w->filter_h * row_size(p));
        lks_need_scratch(setup, frame_size(&p->image) + 2 * pixels * lks_div_up(filters, LKS_SPARSE_STEPS));
    } else {
        lks_reserve_frame(&p->image, setup);
        call->partial_bytes = (size_t)(w->filter_h * row_size(p) + filters) * sizeof(float);
        lks_need_scratch(setup, filters * (lks_spaced(LKS_SPARSE_STEPS) + 2));
    }
    return true;
}

/* One panel of one filter row. */
typedef struct {
    int64_t first, width; /* among the rows of the plan's weights */
    int64_t in_image;     /* from a window's start */
    lks_matrix values;    /* [filter][width] */
} piece;

static int64_t piece_count(const lks_call *call)
{
    return call->op.window.filter_h * lks_sparse_panels(((const pooled *)call->details)->line);
}

static piece piece_at(const pooled *p, float *weights, int64_t index)
{
    int64_t row = index / lks_sparse_panels(p->line), panel = index % lks_sparse_panels(p->line);
    int64_t first = lks_sparse_panel_start(p->line, panel), width = lks_sparse_panel_start(p->line, panel + 1) - first;
    return (piece){row * p->line + first,
                   width,
                   lks_frame_offset(&p->image, row, 0) + first,
                   {weights + row * row_size(p) + first * p->filters, lks_round_up(width, LKS_LANES)}};
}

typedef struct {
    int64_t rows;
    lks_matrix a;
    const uint64_t *masks;
    const float *b;
    float *sums;
    const int64_t *windows;
} block;

/* Adds one row's terms to `to`. */
LKS_FN void add_row(block k, int vectors, int64_t row, const int64_t *table, float *to)
{
    lks_num sum[LKS_SPARSE_VECTORS];
    if (!k.masks[row])
        return;
    LKS_EACH_VECTOR
    sum[v] = lks_splat(0);
    lks_add_marked_terms(vectors, k.masks[row], k.a.values + row * k.a.stride, k.b, table, sum);
    LKS_EACH_VECTOR
    lks_store(to + v * LKS_LANES, lks_load(to + v * LKS_LANES) + sum[v]);
}

/* The weights' padding is zero, so a last vector may pass the end of the line. */
LKS_FN void spread_block(block k, int vectors)
{
    for (int64_t pixel = 0; pixel < k.rows; pixel++)
        add_row(k, vectors, pixel, nullptr, k.sums + k.windows[pixel]);
}

LKS_FN void collect_block(block k, int vectors)
{
    for (int64_t filter = 0; filter < k.rows; filter++)
        add_row(k, vectors, filter, k.windows, k.sums + filter * vectors * LKS_LANES);
}

LKS_FOR_EACH_WIDTH(spread, spread_block, block)
LKS_FOR_EACH_WIDTH(collect, collect_block, block)

static void turn_weights(const lks_call *call, lks_worker *worker)
{
    const pooled *p = call->details;
    for (int64_t n = 0; n < piece_count(call); n++) {
        piece to = piece_at(p, lks_private(worker, p->weights), n);
        lks_transpose(lks_from(lks_matrix_of(worker, &call->op.weights, 0), to.first, 0), to.values, to.width,
                      p->filters);
    }
}

static void data_gradient(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    const pooled *p = call->details;
    const lks_frame *image = &p->image;
    int64_t size = frame_size(image);
    float *frame = worker->scratch;
    uint64_t *masks = (uint64_t *)(frame + size);
    for (int64_t e = first; e < last; e++) {
        lks_matrix gradient = lks_matrix_of(worker, &op->in[0], e);
        memset(frame, 0, (size_t)size * sizeof *frame);
        lks_mark_terms(gradient, p->pixels, p->filters, masks);
        for (int64_t n = 0; n < piece_count(call); n++) {
            piece w = piece_at(p, lks_private(worker, p->weights), n);
            for (int64_t f = 0; f < p->filters; f += LKS_SPARSE_STEPS)
                spread(&(block){p->pixels, lks_from(gradient, 0, f), masks + f / LKS_SPARSE_STEPS * p->pixels,
                                lks_from(w.values, f, 0).values, frame + w.in_image, p->windows},
                       w.values.stride / LKS_LANES);
        }
        int64_t line = image->width * image->channels;
        lks_matrix inside = {frame + lks_frame_offset(image, image->top, image->left), lks_frame_offset(image, 1, 0)};
        lks_finish_into(op->activation, (lks_matrix){lks_at(worker, &op->slope, e, 0), line}, inside,
                        (lks_matrix){lks_at(worker, &op->out[0], e, 0), line}, image->height, line);
    }
}

static float *bias_sums(const lks_call *call, const lks_worker *worker)
{
    return lks_private(worker, call->partial) + call->op.window.filter_h * row_size(call->details);
}

static void filter_gradient(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    const pooled *p = call->details;
    lks_matrix turned = {worker->scratch, lks_spaced(LKS_SPARSE_STEPS)};
    uint64_t *masks = (uint64_t *)lks_from(turned, p->filters, 0).values;
    for (int64_t e = first; e < last; e++) {
        const float *frame = lks_framed(&p->image, worker, lks_at(worker, &op->in[0], e, 0));
        for (int64_t pixel = 0; pixel < p->pixels; pixel += LKS_SPARSE_STEPS) {
            lks_matrix gradient = lks_from(lks_matrix_of(worker, &op->in[1], e), pixel, 0);
            int64_t count = lks_min(LKS_SPARSE_STEPS, p->pixels - pixel);
            lks_transpose(gradient, turned, count, p->filters);
            lks_sum_columns(gradient, bias_sums(call, worker), true, count, p->filters);
            lks_mark_terms(turned, p->filters, count, masks);
            for (int64_t n = 0; n < piece_count(call); n++) {
                piece sums = piece_at(p, lks_private(worker, call->partial), n);
                collect(
                    &(block){p->filters, turned, masks, frame + sums.in_image, sums.values.values, p->windows + pixel},
                    sums.values.stride / LKS_LANES);
            }
        }
    }
}

static void add_partials(const lks_call *call, lks_worker *worker)
{
    const pooled *p = call->details;
    for (int64_t n = worker->index; n < piece_count(call); n += worker->count) {
        piece total = piece_at(p, lks_private(&worker->team[0], call->partial), n);
        for (int t = 1; t < worker->count; t++) {
            lks_matrix more = piece_at(p, lks_private(&worker->team[t], call->partial), n).values;
            lks_map_rows(LKS_MAP_ADD, LKS_LINEAR, (lks_matrix[]){total.values, more}, &total.values, p->filters,
                         total.width);
        }
        lks_transpose(total.values, lks_from(lks_matrix_of(worker, &call->op.out[0], 0), total.first, 0), p->filters,
                      total.width);
    }
    for (int t = 0; worker->index == 0 && t < worker->count; t++)
        lks_sum_columns((lks_matrix){bias_sums(call, &worker->team[t]), 0}, lks_at(worker, &call->op.out[1], 0, 0),
                        t > 0, 1, p->filters);
}

const lks_kernel lks_pooled_data = {prepare, turn_weights, data_gradient, nullptr};
const lks_kernel lks_pooled_filter = {prepare, nullptr, filter_gradient, add_partials};
