/* Max pooling, a vector of channels at a time. */
#include "kernels/cpu/simd.h"

#include <stdlib.h>

/* `count` neighbouring outputs: a pixel's or, with no stride, a whole line's. */
LKS_FN void pool_values(const lks_window *w, const float *in, int64_t channels, int64_t count, float *out,
                        float *places)
{
    for (int64_t c = 0; c < count; c += LKS_LANES) {
        lks_num best = lks_load(in + c), place = lks_splat(0), tap = lks_splat(0);
        for (int64_t y = 0; y < w->filter_h; y++) {
            for (int64_t x = 0; x < w->filter_w; x++, tap += 1) {
                lks_num value = lks_load(in + (y * w->in_w + x) * channels + c);
                place = lks_if_greater(value, best, tap, place);
                best = lks_at_least(best, value);
            }
        }
        lks_store_some(out + c, best, count - c);
        if (places)
            lks_store_some(places + c, place, count - c);
    }
}

LKS_FN void pool_by(lks_window w, const lks_op *op, lks_worker *worker, int64_t first, int64_t last)
{
    int64_t channels = op->in[0].width, pixels = w.stride_w == 1 ? w.out_w : 1;
    for (int64_t e = first; e < last; e++) {
        const float *in = lks_at(worker, &op->in[0], e, 0);
        float *out = lks_at(worker, &op->out[0], e, 0), *places = lks_at(worker, &op->out[1], e, 0);
        for (int64_t y = 0, at = 0; y < w.out_h; y++) {
            for (int64_t x = 0; x < w.out_w; x += pixels, at += pixels * channels)
                pool_values(&w, in + (y * w.stride_h * w.in_w + x * w.stride_w) * channels, channels, pixels * channels,
                            out + at, places ? places + at : nullptr);
        }
    }
}

/* The usual window gets loops of its own. */
static void pool(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    lks_window w = call->op.window;
    if (w.filter_h == 2 && w.filter_w == 2)
        pool_by((lks_window){w.in_h, w.in_w, w.out_h, w.out_w, 2, 2, w.stride_h, w.stride_w}, &call->op, worker, first,
                last);
    else
        pool_by(w, &call->op, worker, first, last);
}

/* A window that covers a pixel, and the pixel's place in it. Gathering from these, and not scattering, spares
 * overlapping windows a wait on each other's stores. A list ends with minus the number of values that it serves: with
 * no stride, all pixels between a line's edges share one. */
typedef struct {
    int32_t offset;
    float place;
} cover;

static bool list_covers(lks_call *call, lks_setup *)
{
    const lks_window *w = &call->op.window;
    size_t count = (size_t)w->out_h * (size_t)w->out_w * (size_t)w->filter_h * (size_t)w->filter_w;
    cover *next = call->details = malloc((count + (size_t)call->op.out[0].positions) * sizeof *next);
    for (int32_t pixel = 0, alike; next && pixel < call->op.out[0].positions; pixel += alike) {
        int32_t y = pixel / w->in_w, x = pixel % w->in_w;
        for (int32_t row = (int32_t)lks_min(y / w->stride_h, w->out_h - 1), dy;
             row >= 0 && (dy = y - row * w->stride_h) < w->filter_h; row--) {
            for (int32_t column = (int32_t)lks_min(x / w->stride_w, w->out_w - 1), dx;
                 column >= 0 && (dx = x - column * w->stride_w) < w->filter_w; column--)
                *next++ = (cover){(row * w->out_w + column) * call->op.in[0].width, (float)(dy * w->filter_w + dx)};
        }
        alike = w->stride_w == 1 && x == w->filter_w - 1 && x < w->out_w ? w->out_w - x : 1;
        *next++ = (cover){-alike * call->op.in[0].width, 0};
    }
    return call->details != nullptr;
}

static void gather_gradient(const cover *covers, const float *gradient, const float *places, float *out, int64_t size)
{
    for (const float *end = out + size; out < end;) {
        const cover *stop = covers;
        while (stop->offset >= 0)
            stop++;
        for (int64_t c = 0, count = -stop->offset; c < count; c += LKS_LANES) {
            lks_num sum = lks_splat(0);
            for (const cover *next = covers; next < stop; next++)
                sum += lks_select(lks_load(places + next->offset + c) == next->place,
                                  lks_load(gradient + next->offset + c), lks_splat(0));
            lks_store_some(out + c, sum, count - c);
        }
        out -= stop->offset;
        covers = stop + 1;
    }
}

static void pool_gradient(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    for (int64_t e = first; e < last; e++)
        gather_gradient(call->details, lks_at(worker, &op->in[0], e, 0), lks_at(worker, &op->in[1], e, 0),
                        lks_at(worker, &op->out[0], e, 0), (int64_t)op->out[0].positions * op->out[0].width);
}

void lks_install_pooling(lks_kernels *kernels)
{
    kernels->kernel[LKS_OP_POOL] = (lks_kernel){.events = pool};
    kernels->kernel[LKS_OP_POOL_GRAD] = (lks_kernel){.prepare = list_covers, .events = pool_gradient};
}
