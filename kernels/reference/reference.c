#include "kernels/reference/reference.h"

#include "core/maths/scalar.h"
#include "core/util.h"
#include "kernels/host/access.h"

#include "core/maths/dropout.h"
#include "core/maths/loss.h"
#include "core/maths/maps.h"
#include "core/maths/norm.h"
#include "core/maths/update.h"
#include "kernels/host/reductions.h"

#include <string.h>

/* Stores out[0](event, position, column) through the operation's activation or slope. */
static void store(const lks_op *op, const lks_worker *w, int64_t event, int64_t position, int64_t column,
                  lks_real value)
{
    const lks_real *slope = lks_at(w, &op->slope, event, position);
    lks_at(w, &op->out[0], event, position)[column] =
        lks_finish(op->activation, slope ? &slope[column] : nullptr, value);
}

static void gather(const lks_call *call, lks_worker *w, int64_t first, int64_t last)
{
    for (int64_t e = first; e < last; e++) {
        const float *row = w->rows + (w->picks ? w->picks[e] : e) * w->row_width;
        for (int part = 0; part < 2; part++) {
            lks_real *to = lks_at(w, &call->op.out[part], e, 0);
            for (int c = 0; to && c < call->op.out[part].width; c++)
                to[c] = *row++;
        }
    }
}

/* y[position, n] = sum over k of x[position, k] * weights[k, n] */
static void product(const lks_call *call, lks_worker *w, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    const lks_real *bias = lks_at(w, &op->bias, 0, 0), *weights = lks_at(w, &op->weights, 0, 0);
    int64_t k_stride = op->transposed ? 1 : op->weights.stride, n_stride = op->transposed ? op->weights.stride : 1;
    for (int64_t row = 0, rows = lks_row_count(w, op, &op->out[0], first, last); row < rows; row++) {
        const lks_real *x = lks_at(w, &op->in[0], first, row);
        for (int n = 0; n < op->out[0].width; n++) {
            lks_real sum = (bias ? bias[n] : 0) + (op->accumulate ? lks_at(w, &op->out[0], first, row)[n] : 0);
            for (int k = 0; k < op->in[0].width; k++)
                sum += x[k] * weights[k * k_stride + n * n_stride];
            store(op, w, first, row, n, sum);
        }
    }
}

/* The input pixel that a tap of an output pixel's window reads, or -1 in the padding. */
static int tapped(const lks_window *g, int pixel, int tap)
{
    int row = pixel / g->out_w * g->stride_h + tap / g->filter_w - g->pad_h;
    int column = pixel % g->out_w * g->stride_w + tap % g->filter_w - g->pad_w;
    return row >= 0 && row < g->in_h && column >= 0 && column < g->in_w ? row * g->in_w + column : -1;
}

static void conv(const lks_call *call, lks_worker *w, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    int64_t channels = op->in[0].width;
    for (int64_t e = first; e < last; e++) {
        for (int pixel = 0; pixel < op->out[0].positions; pixel++) {
            for (int f = 0; f < op->out[0].width; f++) {
                lks_real sum = lks_at(w, &op->bias, 0, 0)[f];
                for (int tap = 0; tap < op->window.filter_h * op->window.filter_w; tap++) {
                    int source = tapped(&op->window, pixel, tap);
                    for (int c = 0; source >= 0 && c < channels; c++)
                        sum += lks_at(w, &op->in[0], e, source)[c] * lks_at(w, &op->weights, 0, tap * channels + c)[f];
                }
                store(op, w, e, pixel, f, sum);
            }
        }
    }
}

static void clear_event(const lks_worker *w, const lks_view *view, int64_t event)
{
    for (int p = 0; p < view->positions; p++) {
        for (int c = 0; c < view->width; c++)
            lks_at(w, view, event, p)[c] = 0;
    }
}

static void conv_data(const lks_call *call, lks_worker *w, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    int64_t channels = op->out[0].width;
    for (int64_t e = first; e < last; e++) {
        clear_event(w, &op->out[0], e);
        for (int pixel = 0; pixel < op->in[0].positions; pixel++) {
            for (int tap = 0; tap < op->window.filter_h * op->window.filter_w; tap++) {
                int source = tapped(&op->window, pixel, tap);
                for (int c = 0; source >= 0 && c < channels; c++) {
                    for (int f = 0; f < op->in[0].width; f++)
                        lks_at(w, &op->out[0], e, source)[c] +=
                            lks_at(w, &op->in[0], e, pixel)[f] * lks_at(w, &op->weights, 0, tap * channels + c)[f];
                }
            }
        }
        for (int p = 0; p < op->out[0].positions; p++) {
            for (int c = 0; c < channels; c++)
                store(op, w, e, p, c, lks_at(w, &op->out[0], e, p)[c]);
        }
    }
}

static void conv_filter(const lks_call *call, lks_worker *w, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    int64_t channels = op->in[0].width, stride = op->out[0].stride;
    lks_real *sums = lks_private(w, call->partial);
    for (int64_t e = first; e < last; e++) {
        for (int pixel = 0; pixel < op->in[1].positions; pixel++) {
            for (int f = 0; f < op->in[1].width; f++) {
                lks_real gradient = lks_at(w, &op->in[1], e, pixel)[f];
                sums[op->out[0].positions * stride + f] += gradient;
                for (int tap = 0; tap < op->window.filter_h * op->window.filter_w; tap++) {
                    int source = tapped(&op->window, pixel, tap);
                    for (int c = 0; source >= 0 && c < channels; c++)
                        sums[(tap * channels + c) * stride + f] += lks_at(w, &op->in[0], e, source)[c] * gradient;
                }
            }
        }
    }
}

static void add_filter_partials(const lks_call *call, lks_worker *w)
{
    const lks_view *weights = &call->op.out[0];
    int64_t rows = weights->positions + (call->op.out[1].space != LKS_NOWHERE);
    for (int64_t row = lks_share_start(rows, w->index, w->count), end = lks_share_start(rows, w->index + 1, w->count);
         row < end; row++) {
        lks_real *to = row < weights->positions ? lks_at(w, weights, 0, row) : lks_at(w, &call->op.out[1], 0, 0);
        for (int t = 0; t < w->count; t++) {
            const lks_real *from = lks_private(&w->team[t], call->partial + row * weights->stride);
            for (int f = 0; f < call->op.in[1].width; f++)
                to[f] = t > 0 ? to[f] + from[f] : from[f];
        }
    }
}

static void pool(const lks_call *call, lks_worker *w, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    for (int64_t e = first; e < last; e++) {
        for (int pixel = 0; pixel < op->out[0].positions; pixel++) {
            lks_real *best = lks_at(w, &op->out[0], e, pixel), *place = lks_at(w, &op->out[1], e, pixel);
            for (int tap = 0; tap < op->window.filter_h * op->window.filter_w; tap++) {
                const lks_real *x = lks_at(w, &op->in[0], e, tapped(&op->window, pixel, tap));
                for (int c = 0; c < op->out[0].width; c++) {
                    if (tap > 0 && !(x[c] > best[c]))
                        continue;
                    best[c] = x[c];
                    if (place)
                        place[c] = (lks_real)tap;
                }
            }
        }
    }
}

static void pool_grad(const lks_call *call, lks_worker *w, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    for (int64_t e = first; e < last; e++) {
        clear_event(w, &op->out[0], e);
        for (int pixel = 0; pixel < op->in[0].positions; pixel++) {
            for (int c = 0; c < op->in[0].width; c++) {
                int source = tapped(&op->window, pixel, (int)lks_at(w, &op->in[1], e, pixel)[c]);
                lks_at(w, &op->out[0], e, source)[c] += lks_at(w, &op->in[0], e, pixel)[c];
            }
        }
    }
}

static void transpose(const lks_call *call, lks_worker *w, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    for (int64_t e = first; e < last; e++) {
        const lks_real *from = lks_at(w, &op->in[0], e, 0);
        for (int p = 0; p < op->out[0].positions; p++) {
            lks_real *to = lks_at(w, &op->out[0], e, p);
            for (int c = 0; c < op->out[0].width; c++)
                to[c] = from[c * op->in[0].stride + p];
        }
    }
}

/* An event's values lie together, and are seen as one row. */
static void dropout(const lks_call *call, lks_worker *w, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    for (int64_t e = first, row = 0, rows; e < last; e++, row += rows) {
        lks_mask mask = lks_event_mask(w->step, op->stream, (int)e);
        rows = lks_row_count(w, op, &op->out[0], e, e + 1);
        for (int64_t c = 0; c < rows * op->out[0].width; c++) {
            bool kept = lks_mask_keeps(mask, lks_mask_threshold(op->chance), (uint32_t)c);
            store(op, w, first, row, c, kept ? lks_at(w, &op->in[0], first, row)[c] * (lks_real)op->gain : 0);
        }
    }
}

static void pack(const lks_call *call, lks_worker *w, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    size_t bytes = (size_t)op->out[0].width * sizeof(lks_real);
    for (int64_t e = first, row = 0; e < last; e++) {
        const lks_real *mask = lks_at(w, &op->in[1], e, 0), *from = lks_at(w, &op->in[0], e, 0);
        int64_t before = row;
        for (int64_t slot = 0; slot < op->slots; slot++) {
            if (mask[slot] != 0)
                memcpy(lks_at(w, &op->out[0], first, row++), from + slot * op->out[0].width, bytes);
        }
        /* Going back the count is there already, and other threads may be reading it. */
        if (*lks_at(w, &op->counts, e, 0) != (lks_real)(row - before))
            *lks_at(w, &op->counts, e, 0) = (lks_real)(row - before);
    }
}

static void unpack(const lks_call *call, lks_worker *w, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    size_t bytes = (size_t)op->in[0].width * sizeof(lks_real);
    for (int64_t e = first, row = 0; e < last; e++) {
        const lks_real *mask = lks_at(w, &op->in[1], e, 0);
        lks_real *to = lks_at(w, &op->out[0], e, 0);
        for (int64_t slot = 0; slot < op->slots; slot++, to += op->in[0].width) {
            if (mask[slot] != 0)
                memcpy(to, lks_at(w, &op->in[0], first, row++), bytes);
            else
                memset(to, 0, bytes);
        }
    }
}

static void map_element(const lks_op *op, const lks_worker *w, int64_t event, int64_t position, int column)
{
    lks_real in[LKS_OP_INPUTS] = {}, out[LKS_OP_OUTPUTS] = {};
    for (int i = 0; i < LKS_OP_INPUTS && op->in[i].space != LKS_NOWHERE; i++)
        in[i] = lks_at(w, &op->in[i], event, position)[column];
    lks_apply_map(op->map, op->activation, in, out);
    for (int i = 0; i < LKS_OP_OUTPUTS && op->out[i].space != LKS_NOWHERE; i++)
        lks_at(w, &op->out[i], event, position)[column] = out[i];
}

static void map(const lks_call *call, lks_worker *w, int64_t first, int64_t last)
{
    for (int64_t row = 0, rows = lks_row_count(w, &call->op, &call->op.out[0], first, last); row < rows; row++) {
        for (int c = 0; c < call->op.out[0].width; c++)
            map_element(&call->op, w, first, row, c);
    }
}

static void loss(const lks_call *call, lks_worker *w, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    double total = 0;
    for (int64_t e = first; e < last; e++)
        total +=
            lks_event_loss(op->loss, op->task, lks_at(w, &op->in[0], e, 0), op->in[0].width,
                           lks_at(w, &op->in[1], e, 0), *lks_at(w, &op->in[2], e, 0), lks_at(w, &op->out[0], e, 0));
    w->loss += total;
}

/* dweights[k, n] = sum over events and positions of x[k] * dy[n]; the bias is one more row, with x = 1. */
static void outer(const lks_call *call, lks_worker *w)
{
    const lks_op *op = &call->op;
    int inputs = op->in[0].width;
    for (int k = w->index; k < inputs + (op->out[1].space != LKS_NOWHERE); k += w->count) {
        lks_real *to = k < inputs ? lks_at(w, &op->out[0], 0, k) : lks_at(w, &op->out[1], 0, 0);
        for (int n = 0; n < op->in[1].width; n++)
            to[n] = 0;
        for (int run = 0; run < lks_run_count(w, op); run++) {
            for (int64_t row = 0, first, rows = lks_run_rows(w, op, run, &first); row < rows; row++) {
                lks_real x = k < inputs ? lks_at(w, &op->in[0], first, row)[k] : 1;
                const lks_real *dy = lks_at(w, &op->in[1], first, row);
                for (int n = 0; n < op->in[1].width; n++)
                    to[n] += x * dy[n];
            }
        }
    }
}

static void norm_sums(const lks_call *call, lks_worker *w, int64_t first, int64_t last)
{
    const lks_view *a = &call->op.in[0], *b = &call->op.in[call->op.kind == LKS_OP_NORM_GRAD];
    double *sums = lks_partial_sums(call, w, LKS_PRECISION);
    for (int64_t row = 0, rows = lks_row_count(w, &call->op, a, first, last); row < rows; row++) {
        for (int c = 0; c < a->width; c++) {
            double value = lks_at(w, a, first, row)[c];
            sums[c] += value;
            sums[a->width + c] += value * lks_at(w, b, first, row)[c];
        }
        sums[2 * (int64_t)a->width]++;
    }
}

static void norm_finish(const lks_call *call, lks_worker *w)
{
    const lks_op *op = &call->op;
    const double *sums = lks_partial_sums(call, w, LKS_PRECISION);
    lks_real *space[LKS_SPACE_COUNT];
    for (int s = 0; s < LKS_SPACE_COUNT; s++)
        space[s] = w->space[s];
    /* With a copy of the step that nothing else can reach, what the columns share is worked out once. */
    const lks_step step = *w->step;
    int width = op->in[0].width;
    double count = sums[2 * (int64_t)width];
    if (op->kind == LKS_OP_NORM) {
        for (int c = 0; c < width; c++)
            lks_norm_forward(op, &step, space, c, count, sums[c], sums[width + c]);
    } else {
        for (int c = 0; c < width; c++)
            lks_norm_backward(op, &step, space, c, count, sums[c], sums[width + c]);
    }
}

static lks_real sum_of_parts(lks_parts parts, int64_t index)
{
    lks_real sum = 0;
    for (int p = 0; p < parts.count; p++)
        sum += ((const lks_real *)parts.part[p])[index];
    return sum;
}

static void update(const lks_update_job *job, lks_worker *w)
{
    lks_update constants = lks_update_for(job->optimizer, w->step, job->scale, job->pace);
    lks_real *weights = w->space[LKS_WEIGHTS], *a = w->space[LKS_FIRST_MOMENT], *v = w->space[LKS_SECOND_MOMENT];
    for (int64_t i = job->first; i < job->last; i++)
        weights[i] = lks_update_weight(job->optimizer->method, &constants, weights[i], sum_of_parts(job->parts, i),
                                       &a[i], &v[i]);
}

static double square(lks_parts parts, int64_t first, int64_t last)
{
    double total = 0;
    for (int64_t i = first; i < last; i++) {
        double sum = sum_of_parts(parts, i);
        total += sum * sum;
    }
    return total;
}

const lks_kernels LKS_TYPED(lks_reference) = {
    .name = "reference",
    .precision = LKS_PRECISION,
    .kernel =
        {
            [LKS_OP_GATHER] = {.events = gather},
            [LKS_OP_PRODUCT] = {.events = product},
            [LKS_OP_CONV] = {.events = conv},
            [LKS_OP_CONV_DATA] = {.events = conv_data},
            [LKS_OP_POOL] = {.events = pool},
            [LKS_OP_POOL_GRAD] = {.events = pool_grad},
            [LKS_OP_TRANSPOSE] = {.events = transpose},
            [LKS_OP_DROPOUT] = {.events = dropout},
            [LKS_OP_MAP] = {.events = map},
            [LKS_OP_REDUCE] = {.events = lks_reduction_kernel},
            [LKS_OP_REDUCE_GRAD] = {.events = lks_reduction_kernel},
            [LKS_OP_PACK] = {.events = pack},
            [LKS_OP_UNPACK] = {.events = unpack},
            [LKS_OP_LOSS] = {.events = loss},
            [LKS_OP_OUTER] = {.finish = outer},
            [LKS_OP_CONV_FILTER] = {.events = conv_filter, .finish = add_filter_partials},
            [LKS_OP_NORM] = {.events = norm_sums, .finish = norm_finish},
            [LKS_OP_NORM_GRAD] = {.events = norm_sums, .finish = norm_finish},
        },
    .update = update,
    .square = square,
};
