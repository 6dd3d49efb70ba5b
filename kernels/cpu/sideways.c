/* Convolution with too few filters to fill a vector. The filter's width moves from the product's depth to its columns:
 * each input pixel meets all of a filter row's taps at once, and an output adds up its neighbours' results. */
#include "kernels/cpu/conv.h"

#include <stdlib.h>

enum { BLOCK_VALUES = 1 << 12 };

typedef struct {
    lks_frame input, gradient;
    int64_t height, width, filters; /* of the output */
    int64_t filter_h, filter_w, pad_w, depth, columns, stride;
    int64_t lines;   /* of the output, in one product */
    int64_t weights; /* in LKS_PRIVATE, as [filter row, channel][filter column from the right, filter] */
    int64_t taps[];
} sideways;

static sideways geometry(const lks_op *op)
{
    const lks_window w = lks_forward_window(op);
    sideways s = {.input = {w.in_h, w.in_w, op->in[0].width, w.pad_h, 0, w.in_h + 2 * w.pad_h, w.in_w},
                  .height = w.out_h,
                  .width = w.out_w,
                  .filters = op->out[0].width,
                  .filter_h = w.filter_h,
                  .filter_w = w.filter_w,
                  .pad_w = w.pad_w};
    s.depth = s.filter_h * s.input.channels;
    s.columns = s.filter_w * s.filters;
    s.stride = lks_round_up(s.columns, LKS_LANES);
    s.lines = lks_max(1, BLOCK_VALUES / (w.in_w * s.stride));
    if (op->kind == LKS_OP_CONV_FILTER) {
        /* With frames of one width, all lines are one run in depth. The last pixels read on into a spare line. */
        s.input.frame_width += w.filter_w - 1;
        s.gradient =
            (lks_frame){w.out_h, w.out_w, s.filters, 0, w.filter_w - 1 - w.pad_w, w.out_h + 1, s.input.frame_width};
    }
    return s;
}

bool lks_sideways_wins(const lks_op *op)
{
    const lks_window *w = &op->window;
    if (w->stride_h * w->stride_w > 1 || w->pad_h >= w->filter_h || w->pad_w >= w->filter_w)
        return false;
    /* For each line, in vector operations. */
    sideways s = geometry(op);
    int64_t vectors = lks_div_up(s.filters, LKS_LANES), direct = s.width * s.filter_w * s.depth * vectors;
    int64_t cost =
        s.input.frame_width * (s.depth + 2) * s.stride / LKS_LANES + s.width * 2 * (s.filter_w + 1) * vectors;
    return cost < direct;
}

static bool prepare(lks_call *call, lks_setup *setup)
{
    sideways shape = geometry(&call->op),
             *s = call->details = malloc(sizeof *s + (size_t)shape.depth * sizeof(int64_t));
    if (!s)
        return false;
    *s = shape;
    for (int64_t k = 0; k < s->depth; k++)
        s->taps[k] = lks_frame_offset(&s->input, k / s->input.channels, 0) + k % s->input.channels;
    lks_reserve_frame(&s->input, setup);
    lks_reserve_frame(&s->gradient, setup);
    if (call->op.kind == LKS_OP_CONV_FILTER)
        call->partial_bytes = (size_t)(s->depth * s->stride + s->filters) * sizeof(float);
    else
        s->weights = lks_reserve_private(setup, s->depth * s->stride);
    lks_need_scratch(setup, LKS_MULTIPLY_SCRATCH + s->lines * s->input.width * s->stride);
    return true;
}

/* Where a tap's weights lie, by channel, in the matrix that starts there. */
static lks_matrix of_tap(const sideways *s, float *start, int64_t tap)
{
    return lks_from((lks_matrix){start, s->stride}, tap / s->filter_w * s->input.channels,
                    (s->filter_w - 1 - tap % s->filter_w) * s->filters);
}

static void arrange_weights(const lks_call *call, lks_worker *worker)
{
    const sideways *s = call->details;
    lks_matrix from = lks_matrix_of(worker, &call->op.weights, 0);
    float *to = lks_private(worker, s->weights);
    for (int64_t tap = 0, taps = s->filter_h * s->filter_w, channels = s->input.channels; tap < taps; tap++) {
        if (call->op.kind == LKS_OP_CONV)
            lks_copy_rows(lks_from(from, tap * channels, 0), of_tap(s, to, tap), channels, s->filters);
        else
            lks_transpose(lks_from(from, tap * s->filters, 0), of_tap(s, to, taps - 1 - tap), s->filters, channels);
    }
}

static void add_neighbours(const sideways *s, const float *results, const float *bias, float *line)
{
    int64_t filters = s->filters, step = s->stride - filters, width = s->input.width;
    for (int64_t f = 0; f < filters; f += LKS_LANES) {
        lks_num start = bias ? lks_load(bias + f) : lks_splat(0);
        for (int64_t x = 0, left = -s->pad_w, taps = s->filter_w; x < s->width; x++, left++) {
            int64_t corner = left * s->stride + s->columns - filters + f;
            lks_num sum = start;
            for (int64_t tap = lks_max(0, -left), end = lks_min(taps, width - left); tap < end; tap++)
                sum += lks_load(results + (corner + tap * step));
            lks_store_some(line + x * filters + f, sum, filters - f);
        }
    }
}

static void convolve(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    const sideways *s = call->details;
    lks_product p = {.depth = s->depth,
                     .columns = s->stride,
                     .a_rows.stride = s->input.channels,
                     .a_depth.table = s->taps,
                     .b = {lks_private(worker, s->weights), s->stride},
                     .c = {(float *)worker->scratch + LKS_MULTIPLY_SCRATCH, s->stride},
                     .fetcher = &worker->fetcher};
    const float *bias = lks_at(worker, &op->bias, 0, 0);
    for (int64_t e = first; e < last; e++) {
        const float *frame = lks_framed(&s->input, worker, lks_at(worker, &op->in[0], e, 0));
        lks_matrix out = lks_matrix_of(worker, &op->out[0], e);
        for (int64_t top = 0; top < s->height; top += s->lines) {
            int64_t lines = lks_min(s->lines, s->height - top);
            p.rows = lines * s->input.width;
            p.a = frame + lks_frame_offset(&s->input, top, 0);
            lks_multiply(&p, nullptr);
            for (int64_t y = 0; y < lines; y++)
                add_neighbours(s, lks_from(p.c, y * s->input.width, 0).values, bias,
                               out.values + (top + y) * s->width * s->filters);
        }
        lks_finish_rows(op->activation, lks_matrix_of(worker, &op->slope, e), out, op->out[0].positions, s->filters);
    }
}

/* A thread's partial sum is laid out like the weights here, and then holds the bias's gradient. */
static void filter_gradient(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    const sideways *s = call->details;
    lks_product p = {.rows = s->depth,
                     .depth = s->height * s->input.frame_width,
                     .columns = s->columns,
                     .a_rows.table = s->taps,
                     .a_depth.stride = s->input.channels,
                     .b.stride = s->filters,
                     .c = {lks_private(worker, call->partial), s->stride},
                     .accumulate = true};
    for (int64_t e = first; e < last; e++) {
        lks_matrix gradient = lks_matrix_of(worker, &op->in[1], e);
        p.a = lks_framed(&s->input, worker, lks_at(worker, &op->in[0], e, 0));
        p.b.values = lks_framed(&s->gradient, worker, gradient.values);
        lks_multiply(&p, nullptr);
        lks_sum_columns(gradient, lks_from(p.c, s->depth, 0).values, true, op->in[1].positions, s->filters);
    }
}

static void add_partials(const lks_call *call, lks_worker *worker)
{
    const sideways *s = call->details;
    int64_t channels = s->input.channels, taps = s->filter_h * s->filter_w;
    for (int t = 0; t < worker->count; t++) {
        float *partial = lks_private(&worker->team[t], call->partial);
        for (int64_t row = worker->index; row < taps * channels; row += worker->count)
            lks_sum_columns(lks_from(of_tap(s, partial, row / channels), row % channels, 0),
                            lks_at(worker, &call->op.out[0], 0, row), t > 0, 1, s->filters);
        if (worker->index == 0)
            lks_sum_columns((lks_matrix){partial + s->depth * s->stride, 0}, lks_at(worker, &call->op.out[1], 0, 0),
                            t > 0, 1, s->filters);
    }
}

const lks_kernel lks_sideways_convolution = {prepare, arrange_weights, convolve, nullptr};
const lks_kernel lks_sideways_filter = {prepare, nullptr, filter_gradient, add_partials};
