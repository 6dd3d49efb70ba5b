/* Direct convolution. The micro-kernel reads an image's windows in place, through two tables of offsets: where each
 * window starts, and where each of its values lies from there. Only an image that needs a border of zeros is copied. */
#include "kernels/cpu/conv.h"

#include <stdlib.h>

typedef struct {
    lks_frame image;
    int64_t weights; /* in LKS_PRIVATE */
    int64_t *windows, *taps;
    int64_t tables[];
} convolution;

static convolution *allocate(lks_call *call, lks_setup *setup, lks_frame image, int64_t windows, int64_t taps)
{
    convolution *conv = call->details = malloc(sizeof *conv + (size_t)(windows + taps) * sizeof(int64_t));
    if (!conv)
        return nullptr;
    *conv = (convolution){image, -1, conv->tables, conv->tables + windows};
    lks_reserve_frame(&conv->image, setup);
    lks_need_scratch(setup, LKS_MULTIPLY_SCRATCH);
    return conv;
}

static const float *framed_input(const lks_call *call, const lks_worker *worker, int64_t event)
{
    return lks_framed(&((const convolution *)call->details)->image, worker, lks_at(worker, &call->op.in[0], event, 0));
}

static bool prepare_forward(lks_call *call, lks_setup *setup)
{
    const lks_window *w = &call->op.window;
    lks_frame image = lks_padded_frame(w, call->op.in[0].width);
    int64_t pixels = (int64_t)w->out_h * w->out_w, line = w->filter_w * image.channels;
    convolution *conv = allocate(call, setup, image, pixels, w->filter_h * line);
    if (!conv)
        return false;
    lks_find_windows(&image, w, conv->windows);
    for (int64_t k = 0; k < w->filter_h * line; k++)
        conv->taps[k] = lks_frame_offset(&image, k / line, 0) + k % line;
    return true;
}

static void forward(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    const convolution *conv = call->details;
    for (int64_t e = first; e < last; e++)
        lks_multiply(&(lks_product){.rows = op->out[0].positions,
                                    .depth = op->weights.positions,
                                    .columns = op->out[0].width,
                                    .a = framed_input(call, worker, e),
                                    .a_rows.table = conv->windows,
                                    .a_depth.table = conv->taps,
                                    .b = lks_matrix_of(worker, &op->weights, 0),
                                    .c = lks_matrix_of(worker, &op->out[0], e),
                                    .bias = lks_at(worker, &op->bias, 0, 0),
                                    .activation = op->activation,
                                    .fetcher = &worker->fetcher},
                     worker->scratch);
}

/* The same windows, with the two tables' parts exchanged. */
static void filter_gradient(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    const convolution *conv = call->details;
    lks_matrix sums = {lks_private(worker, call->partial), op->out[0].stride};
    for (int64_t e = first; e < last; e++) {
        lks_product p = {.rows = op->out[0].positions,
                         .depth = op->in[1].positions,
                         .columns = op->in[1].width,
                         .a = framed_input(call, worker, e),
                         .a_rows.table = conv->taps,
                         .a_depth.table = conv->windows,
                         .b = lks_matrix_of(worker, &op->in[1], e),
                         .c = sums,
                         .accumulate = true,
                         .fetcher = &worker->fetcher};
        lks_multiply(&p, worker->scratch);
        lks_sum_columns(p.b, lks_from(sums, p.rows, 0).values, true, p.depth, p.columns);
    }
}

/* Going back, the input's pixels fall into stride x stride phases, and each phase meets its own few taps. So no time
 * goes on the zeros that a stride would put between the output's pixels. This is one axis of a phase. */
typedef struct {
    int64_t first_pixel, pixels, first_tap, taps;
} phase_axis;

typedef struct {
    phase_axis y, x;
} phase;

static phase_axis phase_along(int64_t first_pixel, int64_t size, int64_t filter, int64_t stride, int64_t pad)
{
    int64_t first_tap = (first_pixel + pad) % stride;
    return (phase_axis){first_pixel, lks_div_up(size - first_pixel, stride), first_tap,
                        lks_div_up(filter - first_tap, stride)};
}

static int64_t phase_count(const lks_window *w)
{
    return lks_min(w->stride_h, w->in_h) * lks_min(w->stride_w, w->in_w);
}

static phase phase_at(const lks_window *w, int64_t index)
{
    int64_t across = lks_min(w->stride_w, w->in_w);
    return (phase){phase_along(index / across, w->in_h, w->filter_h, w->stride_h, w->pad_h),
                   phase_along(index % across, w->in_w, w->filter_w, w->stride_w, w->pad_w)};
}

static lks_matrix turned_weights(const lks_call *call, const lks_worker *worker)
{
    return (lks_matrix){lks_private(worker, ((const convolution *)call->details)->weights),
                        lks_round_up(call->op.out[0].width, LKS_LANES)};
}

static bool prepare_backward(lks_call *call, lks_setup *setup)
{
    const lks_window *w = &call->op.window;
    lks_frame image = {w->out_h, w->out_w, call->op.in[0].width, .top = (w->filter_h - 1) / w->stride_h,
                       .left = (w->filter_w - 1) / w->stride_w};
    image.frame_height = image.top + lks_max(w->out_h, (w->in_h - 1 + w->pad_h) / w->stride_h + 1);
    image.frame_width = image.left + lks_max(w->out_w, (w->in_w - 1 + w->pad_w) / w->stride_w + 1);
    int64_t depth = (int64_t)w->filter_h * w->filter_w * image.channels;
    convolution *conv = allocate(call, setup, image, call->op.out[0].positions, depth);
    if (!conv)
        return false;
    conv->weights = lks_reserve_private(setup, depth * lks_round_up(call->op.out[0].width, LKS_LANES));
    int64_t *window = conv->windows, *tap = conv->taps;
    for (int64_t n = 0; n < phase_count(w); n++) {
        phase f = phase_at(w, n);
        int64_t top = image.top + (f.y.first_pixel + w->pad_h) / w->stride_h;
        int64_t left = image.left + (f.x.first_pixel + w->pad_w) / w->stride_w;
        for (int64_t p = 0; p < f.y.pixels * f.x.pixels; p++)
            *window++ = lks_frame_offset(&image, top + p / f.x.pixels, left + p % f.x.pixels);
        for (int64_t t = 0; t < f.y.taps * f.x.taps; t++) {
            for (int64_t c = 0; c < image.channels; c++)
                *tap++ = c - lks_frame_offset(&image, t / f.x.taps, t % f.x.taps);
        }
    }
    return true;
}

/* To [phase][tap][filter][channel]. */
static void turn_weights(const lks_call *call, lks_worker *worker)
{
    const lks_window *w = &call->op.window;
    int64_t channels = call->op.out[0].width, filters = call->op.in[0].width;
    lks_matrix from = lks_matrix_of(worker, &call->op.weights, 0), to = turned_weights(call, worker);
    for (int64_t n = 0; n < phase_count(w); n++) {
        phase f = phase_at(w, n);
        for (int64_t y = f.y.first_tap; y < w->filter_h; y += w->stride_h) {
            for (int64_t x = f.x.first_tap; x < w->filter_w; x += w->stride_w, to = lks_from(to, filters, 0))
                lks_transpose(lks_from(from, (y * w->filter_w + x) * channels, 0), to, channels, filters);
        }
    }
}

static void backward_event(const lks_call *call, lks_worker *worker, int64_t event)
{
    const lks_op *op = &call->op;
    const lks_window *w = &op->window;
    const convolution *conv = call->details;
    lks_product p = {.columns = op->out[0].width,
                     .a = framed_input(call, worker, event),
                     .a_rows.table = conv->windows,
                     .a_depth.table = conv->taps,
                     .b = turned_weights(call, worker),
                     .activation = op->activation,
                     .fetcher = &worker->fetcher};
    for (int64_t n = 0; n < phase_count(w); n++) {
        phase f = phase_at(w, n);
        /* A product takes pixels that lie evenly: one line of the phase, or with no stride all of them. */
        int64_t lines = w->stride_h * w->stride_w == 1 ? 1 : f.y.pixels;
        p.rows = f.y.pixels / lines * f.x.pixels;
        p.depth = f.y.taps * f.x.taps * op->in[0].width;
        for (int64_t line = 0; line < lines; line++, p.a_rows.table += p.rows) {
            int64_t pixel = (f.y.first_pixel + line * w->stride_h) * w->in_w + f.x.first_pixel;
            p.c = (lks_matrix){lks_at(worker, &op->out[0], event, pixel), op->out[0].stride * w->stride_w};
            p.slope = (lks_matrix){lks_at(worker, &op->slope, event, pixel), op->slope.stride * w->stride_w};
            lks_multiply(&p, worker->scratch);
        }
        p.a_depth.table += p.depth;
        p.b = lks_from(p.b, p.depth, 0);
    }
}

static void backward(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    for (int64_t e = first; e < last; e++)
        backward_event(call, worker, e);
}

static const lks_kernel *choose(const lks_call *call, const lks_setup *setup)
{
    const lks_op *op = &call->op;
    bool convolves = op->kind == LKS_OP_CONV || op->kind == LKS_OP_CONV_DATA || op->kind == LKS_OP_CONV_FILTER;
    if (convolves && lks_pooled_wins(call, setup))
        return op->kind == LKS_OP_CONV_FILTER ? &lks_pooled_filter : &lks_pooled_data;
    if (convolves && lks_winograd_wins(op))
        return op->kind == LKS_OP_CONV_FILTER ? &lks_winograd_filter : &lks_winograd_convolution;
    if (convolves && lks_sideways_wins(op))
        return op->kind == LKS_OP_CONV_FILTER ? &lks_sideways_filter : &lks_sideways_convolution;
    return call->kernel;
}

void lks_install_convolutions(lks_kernels *kernels)
{
    kernels->choose = choose;
    kernels->kernel[LKS_OP_CONV] = (lks_kernel){.prepare = prepare_forward, .events = forward};
    kernels->kernel[LKS_OP_CONV_DATA] =
        (lks_kernel){.prepare = prepare_backward, .begin = turn_weights, .events = backward};
    kernels->kernel[LKS_OP_CONV_FILTER].prepare = prepare_forward;
    kernels->kernel[LKS_OP_CONV_FILTER].events = filter_gradient;
}
