/* 3x3 convolution by Winograd's method. Patches and weights are turned into 16 planes, and each plane is one product
 * for the micro-kernel. */
#include "kernels/cpu/conv.h"

#include "core/maths/winograd.h"

#include <stdlib.h>

enum { SIDE = LKS_PATCH_SIDE, PLANES = SIDE * SIDE, BLOCK_VALUES = 1 << 16, SHORTEST_BLOCK = 48 };

/* Gradients go back through the transposes of lks_to_outputs and lks_of_filter. */
static const lks_change of_outputs = {2, 4, {{1, 0}, {1, 1}, {1, -1}, {0, -1}}};
static const lks_change to_filter = {4, 3, {{1, 0.5F, 0.5F, 0}, {0, 0.5F, -0.5F, 0}, {0, 0.5F, 0.5F, 1}}};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is declared here. */
#define EACH(i, count) LKS_UNROLLED for (int i = 0; (i) < (count); (i)++)

/* Changes each of `lines` rows, and leaves them as columns. */
LKS_FN void change_rows(const lks_change *c, int lines, const lks_num *in, lks_num *out)
{
    EACH (line, lines) {
        EACH (i, c->to) {
            lks_num sum = lks_splat(-0.0F);
            EACH (j, c->from)
                sum = c->matrix[i][j] == 0 ? sum : sum + c->matrix[i][j] * in[line * c->from + j];
            out[i * lines + line] = sum;
        }
    }
}

LKS_FN void apply(const lks_change *c, lks_num *square)
{
    lks_num half[PLANES];
    change_rows(c, c->from, square, half);
    change_rows(c, c->to, half, square);
}

/* One matrix for each plane. */
typedef struct {
    lks_matrix first;
    int64_t spacing;
} planes;

static planes planes_at(float *values, int64_t rows, int64_t width)
{
    int64_t stride = lks_round_up(width, LKS_LANES);
    return (planes){{values, stride}, lks_spaced(rows * stride)};
}

static int64_t planes_size(int64_t rows, int64_t width)
{
    return PLANES * planes_at(nullptr, rows, width).spacing;
}

LKS_FN lks_matrix plane(planes p, int64_t index)
{
    return (lks_matrix){p.first.values + index * p.spacing, p.first.stride};
}

LKS_FN void store_square(planes to, int64_t row, int64_t column, const lks_num *square)
{
    lks_matrix at = {to.first.values + row * to.first.stride + column, to.spacing};
    EACH (i, PLANES)
        lks_store(lks_next_row(&at), square[i]);
}

LKS_FN void load_square(planes from, int64_t row, int64_t column, lks_num *square)
{
    lks_matrix at = {from.first.values + row * from.first.stride + column, from.spacing};
    EACH (i, PLANES)
        square[i] = lks_load(lks_next_row(&at));
}

typedef struct {
    lks_frame input;
    int64_t height, width, filters; /* of the output */
    int64_t across, patches, block;
    int64_t weights; /* in LKS_PRIVATE */
} winograd;

static winograd geometry(const lks_op *op)
{
    lks_window w = lks_forward_window(op);
    winograd g = {{w.in_h, w.in_w, op->in[0].width, w.pad_h, w.pad_w}, w.out_h, w.out_w, op->out[0].width};
    g.across = lks_div_up(g.width, 2);
    g.patches = g.across * lks_div_up(g.height, 2);
    g.input.frame_height = lks_round_up(g.height, 2) + 2;
    g.input.frame_width = 2 * g.across + 2;
    int64_t most = lks_max(SHORTEST_BLOCK, BLOCK_VALUES / planes_size(1, g.input.channels + g.filters));
    g.block = lks_div_up(g.patches, lks_max(1, g.patches / most));
    return g;
}

bool lks_winograd_wins(const lks_op *op)
{
    const lks_window *w = &op->window;
    winograd g = geometry(op);
    return w->filter_h == 3 && w->filter_w == 3 && w->stride_h * w->stride_w == 1 && lks_max(w->pad_h, w->pad_w) <= 2 &&
           lks_is_worth_winograd(g.input.channels, g.filters, g.patches);
}

static bool prepare(lks_call *call, lks_setup *setup)
{
    winograd *g = call->details = malloc(sizeof *g);
    if (!g)
        return false;
    *g = geometry(&call->op);
    lks_reserve_frame(&g->input, setup);
    int64_t channels = g->input.channels, weights = planes_size(channels, g->filters);
    if (call->op.kind == LKS_OP_CONV_FILTER)
        call->partial_bytes = (size_t)(weights + g->filters) * sizeof(float);
    else
        g->weights = lks_reserve_private(setup, weights);
    lks_need_scratch(setup, LKS_MULTIPLY_SCRATCH + planes_size(g->block, channels) + planes_size(g->block, g->filters));
    return true;
}

static void change_weights(const lks_call *call, lks_worker *worker)
{
    const winograd *g = call->details;
    int64_t channels = g->input.channels;
    planes to = planes_at(lks_private(worker, g->weights), channels, g->filters);
    lks_matrix weights = lks_matrix_of(worker, &call->op.weights, 0);
    planes taps = {weights, channels * weights.stride};
    if (call->op.kind == LKS_OP_CONV_DATA) {
        for (int64_t tap = 0; tap < 9; tap++)
            lks_transpose(lks_from(weights, tap * g->filters, 0), plane(to, 8 - tap), g->filters, channels);
        taps = to;
    }
    for (int64_t c = 0; c < channels; c++) {
        for (int64_t f = 0; f < g->filters; f += LKS_LANES) {
            lks_num square[PLANES];
            EACH (tap, 9)
                square[tap] = lks_load(plane(taps, tap).values + c * taps.first.stride + f);
            apply(&lks_of_filter, square);
            store_square(to, c, f, square);
        }
    }
}

/* Some patches of one event, and the planes of their inputs and outputs. */
typedef struct {
    int64_t first, count;
    planes in, out;
} block;

static block change_patches(const winograd *g, const lks_worker *worker, const float *frame, int64_t first)
{
    int64_t channels = g->input.channels, line = lks_frame_offset(&g->input, 1, 0);
    float *room = (float *)worker->scratch + LKS_MULTIPLY_SCRATCH;
    block b = {first, lks_min(g->block, g->patches - first), planes_at(room, g->block, channels),
               planes_at(room + planes_size(g->block, channels), g->block, g->filters)};
    for (int64_t n = 0; n < b.count; n++) {
        const float *corner = frame + 2 * lks_frame_offset(&g->input, (first + n) / g->across, (first + n) % g->across);
        for (int64_t c = 0; c < channels; c += LKS_LANES) {
            lks_num square[PLANES];
            EACH (i, PLANES)
                square[i] = lks_load(corner + i / SIDE * line + i % SIDE * channels + c);
            apply(&lks_of_patch, square);
            store_square(b.in, n, c, square);
        }
    }
    return b;
}

/* Where each of a patch's four outputs lies in an image; NULL past an odd edge. */
LKS_FN void find_outputs(const winograd *g, float *image, int64_t patch, float **at)
{
    int64_t y = patch / g->across * 2, x = patch % g->across * 2;
    EACH (i, 4) {
        bool inside = y + i / 2 < g->height && x + i % 2 < g->width;
        at[i] = inside ? image + ((y + i / 2) * g->width + x + i % 2) * g->filters : nullptr;
    }
}

static void store_outputs(const winograd *g, block b, const float *bias, float *image)
{
    for (int64_t n = 0, filters = g->filters; n < b.count; n++) {
        float *at[4];
        find_outputs(g, image, b.first + n, at);
        for (int64_t f = 0; f < filters; f += LKS_LANES) {
            lks_num square[PLANES], shift = bias ? lks_load(bias + f) : lks_splat(0);
            load_square(b.out, n, f, square);
            apply(&lks_to_outputs, square);
            EACH (i, 4) {
                if (at[i])
                    lks_store_some(at[i] + f, square[i] + shift, filters - f);
            }
        }
    }
}

static void change_output_gradients(const winograd *g, block b, float *image)
{
    for (int64_t n = 0, filters = g->filters; n < b.count; n++) {
        float *at[4];
        find_outputs(g, image, b.first + n, at);
        for (int64_t f = 0; f < filters; f += LKS_LANES) {
            lks_num square[PLANES];
            EACH (i, 4)
                square[i] = at[i] ? lks_load(at[i] + f) : lks_splat(0);
            apply(&of_outputs, square);
            store_square(b.out, n, f, square);
        }
    }
}

static void convolve(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    const winograd *g = call->details;
    planes weights = planes_at(lks_private(worker, g->weights), g->input.channels, g->filters);
    lks_product p = {
        .depth = g->input.channels, .columns = g->filters, .a_depth.stride = 1, .fetcher = &worker->fetcher};
    for (int64_t e = first; e < last; e++) {
        const float *frame = lks_framed(&g->input, worker, lks_at(worker, &op->in[0], e, 0));
        lks_matrix out = lks_matrix_of(worker, &op->out[0], e);
        for (int64_t patch = 0; patch < g->patches; patch += g->block) {
            block b = change_patches(g, worker, frame, patch);
            p.rows = b.count;
            p.a_rows.stride = b.in.first.stride;
            for (int i = 0; i < PLANES; i++) {
                p.a = plane(b.in, i).values;
                p.b = plane(weights, i);
                p.c = plane(b.out, i);
                lks_multiply(&p, worker->scratch);
            }
            store_outputs(g, b, lks_at(worker, &op->bias, 0, 0), out.values);
        }
        lks_finish_rows(op->activation, lks_matrix_of(worker, &op->slope, e), out, op->out[0].positions, g->filters);
    }
}

/* A thread's partial sum holds planes, and then the bias's gradient. */
static planes partial_sum(const lks_call *call, const lks_worker *worker)
{
    const winograd *g = call->details;
    return planes_at(lks_private(worker, call->partial), g->input.channels, g->filters);
}

static void filter_gradient(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    const winograd *g = call->details;
    planes sums = partial_sum(call, worker);
    lks_product p = {.rows = g->input.channels, .columns = g->filters, .a_rows.stride = 1, .accumulate = true};
    for (int64_t e = first; e < last; e++) {
        const float *frame = lks_framed(&g->input, worker, lks_at(worker, &op->in[0], e, 0));
        lks_matrix gradient = lks_matrix_of(worker, &op->in[1], e);
        for (int64_t patch = 0; patch < g->patches; patch += g->block) {
            block b = change_patches(g, worker, frame, patch);
            change_output_gradients(g, b, gradient.values);
            p.depth = b.count;
            p.a_depth.stride = b.in.first.stride;
            for (int i = 0; i < PLANES; i++) {
                p.a = plane(b.in, i).values;
                p.b = plane(b.out, i);
                p.c = plane(sums, i);
                lks_multiply(&p, worker->scratch);
            }
        }
        lks_sum_columns(gradient, plane(sums, PLANES).values, true, op->in[1].positions, g->filters);
    }
}

static void add_partials(const lks_call *call, lks_worker *worker)
{
    const winograd *g = call->details;
    int64_t channels = g->input.channels, end = lks_share_start(channels, worker->index + 1, worker->count);
    for (int64_t c = lks_share_start(channels, worker->index, worker->count); c < end; c++) {
        for (int64_t f = 0; f < g->filters; f += LKS_LANES) {
            lks_num total[PLANES] = {}, square[PLANES];
            for (int t = 0; t < worker->count; t++) {
                load_square(partial_sum(call, &worker->team[t]), c, f, square);
                EACH (i, PLANES)
                    total[i] += square[i];
            }
            apply(&to_filter, total);
            EACH (tap, 9)
                lks_store_some(lks_at(worker, &call->op.out[0], 0, tap * channels + c) + f, total[tap], g->filters - f);
        }
    }
    for (int t = 0; worker->index == 0 && t < worker->count; t++)
        lks_sum_columns(plane(partial_sum(call, &worker->team[t]), PLANES), lks_at(worker, &call->op.out[1], 0, 0),
                        t > 0, 1, g->filters);
}

const lks_kernel lks_winograd_convolution = {prepare, change_weights, convolve, nullptr};
const lks_kernel lks_winograd_filter = {prepare, nullptr, filter_gradient, add_partials};
