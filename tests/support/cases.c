#include "tests/support/cases.h"

#include "core/autoencoder.h"
#include "core/random.h"
#include "core/util.h"
#include "tests/support/suite.h"

#include <stdlib.h>

/* clang-format off */
#define DENSE(width, activation) {&lks_layer_dense, {width, LKS_##activation}, 0}
#define DROPPED_DENSE(chance, width, activation) {&lks_layer_dense, {width, LKS_##activation}, chance}
#define LAYER(kind, chance, ...) {&lks_layer_##kind, {__VA_ARGS__}, chance}
#define FROM(...) {sizeof((int[]){__VA_ARGS__}) / sizeof(int), {__VA_ARGS__}}
#define LINKED(kind, from, chance, ...) {&lks_layer_##kind, {__VA_ARGS__}, chance, from}
#define REDUCED(how, axis, keep) LAYER(reduce, 0, LKS_##how, axis, keep)
#define FLAT LAYER(reshape, 0, 0, 0, 0, 1)
#define BNORM LAYER(bnorm, 0, -1, 1e-4)
#define BINARY LKS_BINARY, LKS_CROSSENTROPY
#define SOFTMAX LKS_MULTICLASS, LKS_MUTUALEXCLUSIVE
#define SQUARES LKS_REGRESSION, LKS_SUMOFSQUARES

static const lks_case cases[] = {
    {"deep sets", {0}, SOFTMAX, 7, {DENSE(19, RELU), BNORM, DROPPED_DENSE(0.2, 6, TANH), REDUCED(SUM, 0, 0), LINKED(concat, FROM(3, -2), 0, -1), DENSE(5, TANH), DENSE(3, LINEAR)}, {{"tracks", {2, {6, 3}}, true}, {"jets", {1, {2}}, false}}},
    {"set summaries", {0}, BINARY, 8, {DENSE(4, TANH), REDUCED(MEAN, 0, 0), LINKED(reduce, FROM(0), 0, LKS_MAX, 0, 0), LINKED(reduce, FROM(0), 0.3, LKS_PROD, 0, 0), LINKED(reduce, FROM(0), 0, LKS_SUMSQUARE, -2, 0), LINKED(reduce, FROM(-2), 0, LKS_MEAN, 0, 1), LINKED(concat, FROM(1, 2, 3, 4, 5), 0, 0), DENSE(1, LINEAR)}, {{"a", {2, {3, 2}}, true}, {"b", {1, {4}}, true}}},
    {"within a set", {0}, SQUARES, 6, {DENSE(3, SIGMOID), LINKED(dense, FROM(-2), 0, 3, LKS_GAUSS), LINKED(add, FROM(0, 1, 0), 0, 0), LINKED(stack, FROM(2, 0), 0.2, 1), DENSE(5, TANH), LAYER(slice, 0, 2, 1, -1), REDUCED(PROD, 1, 0), LINKED(concat, FROM(6, -1), 0, 1), LAYER(gru, 0, 4, 5, 4, 0, 1, 1), REDUCED(MEAN, 0, 1), LINKED(reshape, FROM(6), 0, 0, 0, 0, 1), LINKED(reshape, FROM(9), 0, 0, 0, 0, 1), LINKED(concat, FROM(10, 11), 0, 0)}, {{"set", {2, {4, 2}}, true}, {"plain", {2, {4, 5}}, false}}},
    {"set of one", {0}, BINARY, 9, {DENSE(3, TANH), DROPPED_DENSE(0.2, 17, TANH), REDUCED(SUM, 1, 1), REDUCED(MAX, 0, 0), DENSE(1, LINEAR)}, {{"lone", {2, {1, 2}}, true}}},
    {"residual images", {3, {2, 4, 3}}, BINARY, 5, {LAYER(conv, 0, 2, 3, 3, 1, 1, 1, 1, LKS_TANH), LAYER(conv, 0, 2, 1, 1, 1, 1, 0, 0, LKS_SIGMOID), LINKED(add, FROM(1, 0, -1), 0, 0), LINKED(concat, FROM(2, 0), 0, 1), LAYER(slice, 0, 1, 2, 7), LAYER(maxpool, 0, 2, 2, 1, 1), DENSE(3, TANH), REDUCED(MAX, 1, 1), REDUCED(MEAN, 0, 0), FLAT, DENSE(1, LINEAR)}},
    {"branches", {1, {5}}, SOFTMAX, 6, {DENSE(6, TANH), DENSE(6, SOFTSIGN), LINKED(stack, FROM(0, 1, 0), 0.1, -1), REDUCED(SUMSQUARE, 1, 0), LINKED(add, FROM(3, 1), 0, 0), LINKED(slice, FROM(0), 0, 0, -4, 5), LINKED(concat, FROM(4, 5, -1), 0, 0), DENSE(3, LINEAR)}},
    {"dense", {1, {7}}, BINARY, 9, {DENSE(18, TANH), DENSE(5, RELU), DENSE(6, SIGMOID), DENSE(1, LINEAR)}},
    {"other activations", {1, {3}}, SQUARES, 6, {DENSE(5, SYMMRELU), DENSE(4, SOFTSIGN), DENSE(6, GAUSS), DENSE(2, FTANH)}},
    {"dropout", {1, {6}}, SOFTMAX, 8, {DROPPED_DENSE(0.2, 20, TANH), DROPPED_DENSE(0.5, 9, GAUSS), DROPPED_DENSE(0.3, 3, LINEAR)}},
    {"sigmoid classes", {1, {4}}, LKS_MULTICLASS, LKS_CROSSENTROPY, 5, {DENSE(6, TANH), DENSE(4, LINEAR)}},
    {"binary squares", {1, {1}}, LKS_BINARY, LKS_SUMOFSQUARES, 4, {DENSE(3, TANH), DENSE(1, SIGMOID)}},
    {"batch norm", {1, {5}}, BINARY, 10, {BNORM, DENSE(7, TANH), LAYER(bnorm, 0.2, 0.9, 1e-3), DENSE(4, SIGMOID), BNORM, DENSE(1, LINEAR)}},
    {"lone last row", {1, {3}}, BINARY, 3, {DENSE(4, TANH), LAYER(bnorm, 0, -1, 1e-2), DENSE(1, LINEAR)}},
    {"conv", {3, {3, 5, 7}}, SOFTMAX, 4, {LAYER(conv, 0, 4, 3, 3, 1, 1, 1, 1, LKS_RELU), LAYER(conv, 0.25, 2, 2, 3, 1, 1, 0, 0, LKS_GAUSS), FLAT, DENSE(3, LINEAR)}},
    {"strides", {3, {2, 7, 8}}, BINARY, 4, {LAYER(conv, 0, 3, 1, 1, 1, 1, 0, 0, LKS_TANH), LAYER(conv, 0, 5, 3, 2, 2, 2, 1, 0, LKS_TANH), LAYER(conv, 0, 2, 2, 1, 3, 1, 2, 1, LKS_SIGMOID), FLAT, DENSE(1, LINEAR)}},
    {"pooling", {3, {1, 6, 8}}, BINARY, 4, {LAYER(conv, 0, 3, 3, 3, 1, 1, 1, 1, LKS_TANH), LAYER(maxpool, 0, 2, 2, 2, 2), LAYER(conv, 0, 2, 1, 3, 1, 1, 0, 1, LKS_SOFTSIGN), LAYER(maxpool, 0, 2, 3, 1, 1), FLAT, DENSE(1, LINEAR)}},
    {"image norm", {3, {2, 4, 4}}, BINARY, 6, {LAYER(maxpool, 0, 2, 2, 1, 1), LAYER(conv, 0, 3, 2, 2, 1, 1, 1, 1, LKS_TANH), BNORM, LAYER(conv, 0, 2, 3, 3, 1, 1, 0, 0, LKS_TANH), FLAT, BNORM, DENSE(1, LINEAR)}},
    {"reshapes", {1, {6}}, SQUARES, 4, {DENSE(24, TANH), LAYER(reshape, 0, 2, 3, 4, 0), LAYER(conv, 0, 3, 2, 3, 1, 1, 0, 0, LKS_TANH), LAYER(reshape, 0.1, 2, 2, 3, 0), LAYER(conv, 0, 2, 2, 2, 1, 1, 0, 0, LKS_SIGMOID), FLAT}},
    {"rnn", {2, {4, 3}}, BINARY, 6, {LAYER(rnn, 0, 5, 3, 4, 0, 1), BNORM, LAYER(rnn, 0.2, 2, 5, 4, 0, 0), DENSE(1, LINEAR)}},
    {"lstm", {2, {4, 2}}, SOFTMAX, 5, {LAYER(lstm, 0, 5, 2, 4, 0, 1), LAYER(lstm, 0, 3, 5, 4, 0, 0), FLAT, DENSE(3, LINEAR)}},
    {"gru", {2, {3, 4}}, SQUARES, 5, {LAYER(gru, 0, 5, 4, 3, 0, 1, 0), LAYER(gru, 0, 18, 5, 3, 0, 1, 1), LAYER(gru, 0, 2, 18, 3, 0, 0, 0), DENSE(2, LINEAR)}},
    {"dense into sequence", {1, {4}}, BINARY, 4, {DENSE(6, TANH), LAYER(reshape, 0, 3, 1, 2, 0), LAYER(gru, 0, 4, 2, 3, 0, 1, 1), LAYER(conv, 0, 2, 1, 2, 1, 1, 0, 0, LKS_TANH), LAYER(lstm, 0, 3, 3, 2, 0, 1), FLAT, DENSE(1, LINEAR)}},
    {"autoencoder", {1, {37}}, LKS_AUTOENCODER, LKS_SUMOFSQUARES, 7, {DROPPED_DENSE(0.1, 9, RELU), DENSE(37, SIGMOID)}, .corruption = 0.3},
    {"tied autoencoder", {1, {40}}, LKS_AUTOENCODER, LKS_CROSSENTROPY, 30, {DENSE(18, GAUSS), BNORM, DENSE(5, TANH), DROPPED_DENSE(0.2, 18, SYMMRELU), DENSE(40, LINEAR)}, .corruption = 0.2, .tied = true},
    {"image autoencoder", {3, {2, 3, 3}}, LKS_AUTOENCODER, LKS_SUMOFSQUARES, 4, {LAYER(conv, 0, 3, 2, 2, 1, 1, 0, 0, LKS_TANH), FLAT, DENSE(4, TANH), DENSE(12, TANH), LAYER(reshape, 0, 3, 2, 2, 0), LAYER(conv, 0, 2, 2, 2, 1, 1, 1, 1, LKS_LINEAR)}, .corruption = 0.25, .tied = true},
    {"pre-trained first layer", {1, {6}}, SQUARES, 5, {DENSE(4, SIGMOID), DENSE(3, TANH), DENSE(2, LINEAR)}, .corruption = 0.3, .pretrained = 1},
    {"pre-trained later layer", {3, {1, 3, 4}}, SOFTMAX, 6, {LAYER(conv, 0, 3, 2, 2, 1, 1, 0, 0, LKS_TANH), BNORM, FLAT, DENSE(7, TANH), DENSE(3, LINEAR)}, .corruption = 0.2, .pretrained = 4},
};
/* clang-format on */

int lks_case_count(void)
{
    return LKS_COUNT(cases);
}

lks_case lks_case_at(int index)
{
    return cases[index];
}

typedef struct {
    uint64_t seed, count;
} dice;

static uint32_t next_bits(dice *d)
{
    return lks_random(d->seed, LKS_DRAW_SAMPLE, 0, 0, d->count++).word[0];
}

static int between(dice *d, int low, int high)
{
    return low + (int)(next_bits(d) % (uint32_t)(high - low + 1));
}

static double around_zero(dice *d)
{
    return 2 * lks_unit_interval(next_bits(d)) - 1;
}

/* Draws a filter and a stride that tile `*size` pixels, and leaves the output's size there. */
static void draw_window(dice *d, int *size, int padding, double *filter, double *stride)
{
    int width = between(d, 1, (int)lks_min(4, *size + 2 * padding)), span = *size + 2 * padding - width,
        step = between(d, 1, 3);
    step = span % step == 0 ? step : 1;
    *filter = width;
    *stride = step;
    *size = span / step + 1;
}

static lks_case_layer *draw_images(dice *d, int scale, lks_shape *input, lks_case_layer *next)
{
    int size[2] = {between(d, 2, 9), between(d, 2, 12)};
    *input = (lks_shape){3, {between(d, 1, 3), size[0], size[1]}};
    for (int left = between(d, 2, 3); left > 0; left--, next++) {
        bool pools = between(d, 0, 2) == 0;
        *next = (lks_case_layer){pools ? &lks_layer_maxpool : &lks_layer_conv, {0}, 0};
        double *window = pools ? next->attr : next->attr + LKS_CONV_FILTER_H;
        for (int axis = 0; axis < 2; axis++) {
            int padding = pools ? 0 : between(d, 0, 2);
            window[4 + axis] = padding;
            draw_window(d, &size[axis], padding, &window[axis], &window[2 + axis]);
        }
        if (!pools) {
            next->attr[LKS_CONV_DEPTH] = between(d, 1, 5 * scale);
            next->attr[LKS_CONV_ACTIVATION] = between(d, 0, LKS_ACTIVATION_COUNT - 1);
        }
    }
    return next;
}

static lks_case_layer *draw_sequences(dice *d, int scale, lks_shape *input, lks_case_layer *next)
{
    const lks_layer *kinds[] = {&lks_layer_rnn, &lks_layer_lstm, &lks_layer_gru};
    int steps = between(d, 1, 6), width = between(d, 1, 4 * scale);
    *input = (lks_shape){2, {steps, width}};
    for (int left = between(d, 1, 2); left > 0; left--, next++) {
        *next = (lks_case_layer){kinds[between(d, 0, 2)], {0, width, steps}, 0};
        next->attr[LKS_RNN_STATE] = width = between(d, 1, 5 * scale);
        next->attr[LKS_RNN_SEQUENCE] = left > 1 || between(d, 0, 1);
        next->attr[LKS_GRU_RESET_AFTER] = between(d, 0, 1);
    }
    return next;
}

lks_case lks_random_case(uint32_t seed, int scale)
{
    dice d = {seed, 0};
    lks_case sample = {.name = "random", .task = (lks_task)between(&d, 0, 2)};
    sample.loss = (lks_loss[]){LKS_CROSSENTROPY, LKS_MUTUALEXCLUSIVE, LKS_SUMOFSQUARES}[sample.task];
    sample.batch = between(&d, 8, seed % 3 == 0 ? 8 + 16 * scale : 8 + scale);
    sample.input = (lks_shape){1, {between(&d, 1, 20 * scale)}};
    lks_case_layer *next = sample.layers;
    if (seed % 3 != 0)
        next = (seed % 3 == 1 ? draw_images : draw_sequences)(&d, scale, &sample.input, next);
    if (between(&d, 0, 1))
        *next++ = (lks_case_layer){&lks_layer_bnorm, {-1, 1e-2}, 0};
    *next++ = (lks_case_layer)FLAT;
    for (int left = between(&d, 1, 2); left > 0; left--, next++) {
        *next = (lks_case_layer){&lks_layer_dense, {between(&d, 1, 10 * scale)}, 0};
        next->attr[LKS_DENSE_ACTIVATION] = between(&d, 0, LKS_ACTIVATION_COUNT - 1);
        next->dropout = 0.3 * between(&d, 0, 1);
    }
    *next = (lks_case_layer)DENSE(sample.task == LKS_BINARY ? 1 : between(&d, 2, 2 * scale + 1), LINEAR);
    return sample;
}

static void draw_parameters(dice *d, lks_net *net)
{
    lks_net_initialise(net, LKS_INIT_XAVIERUNIFORM, d->seed);
    for (lks_node *node = net->node; node < net->node + net->node_count; node++) {
        for (lks_param *param = node->param; param < node->param + node->param_count; param++) {
            for (int64_t i = 0; param->role >= LKS_ROLE_SHIFT && i < param->rows * param->columns; i++)
                param->values[i] = (float)(param->values[i] + 0.3 * around_zero(d));
        }
    }
}

lks_fixture lks_fixture_create(const lks_case *sample)
{
    dice d = {(uint64_t)sample->batch, 0};
    lks_fixture f = {.net = {.input = sample->input}, .row_count = 2 * sample->batch + sample->batch / 2};
    double dropout[LKS_CASE_LAYERS] = {};
    for (const lks_input *in = sample->named; in < sample->named + LKS_COUNT(sample->named) && *in->name; in++)
        assert_ok(lks_net_add_input(&f.net, in->name, in->shape, in->masked, &err));
    for (int i = 0; i < LKS_CASE_LAYERS && sample->layers[i].layer; i++) {
        assert_ok(lks_net_add(&f.net, sample->layers[i].layer, sample->layers[i].attr,
                              sample->layers[i].from.count ? &sample->layers[i].from : nullptr, &err));
        dropout[i] = sample->layers[i].dropout;
    }
    if (sample->tied)
        assert_ok(lks_net_tie(&f.net, &err));
    if (sample->pretrained)
        assert_ok(lks_net_add_decoder(&f.net, sample->pretrained - 1, &err));
    draw_parameters(&d, &f.net);
    lks_plan_config config = {sample->batch, sample->batch + 1, sample->batch,      sample->task,
                              sample->loss,  .labelled = true,  .dropout = dropout, .dropout_count = LKS_CASE_LAYERS};
    config.corruption = sample->corruption;
    config.layers = sample->pretrained;
    config.pretrains = sample->pretrained > 0;
    assert_ok(lks_plan_create(&f.net, &config, &f.plan, &err));

    int64_t width = f.plan->row_width;
    f.rows = malloc((size_t)(f.row_count * width) * sizeof(float));
    ck_assert_ptr_nonnull(f.rows);
    for (float *row = f.rows; row < f.rows + f.row_count * width; row += width) {
        for (int c = 0; c < width; c++)
            row[c] = (float)(1.5 * around_zero(&d));
        for (int c = 0; sample->task == LKS_AUTOENCODER && c < width; c++)
            row[c] = row[c] / 3 + 0.5F;
        for (int64_t c = lks_net_mask_offset(&f.net, 0); c < f.plan->input_width; c++)
            row[c] = row[c] > -0.3F;
        if (sample->task != LKS_REGRESSION)
            row[width - 2] = (float)between(&d, 0, sample->task == LKS_BINARY ? 1 : f.plan->output_width - 1);
        row[width - 1] = (float)(1 + 0.5 * around_zero(&d));
    }
    return f;
}

void lks_fixture_free(lks_fixture *fixture)
{
    lks_plan_destroy(fixture->plan);
    lks_net_free(&fixture->net);
    free(fixture->rows);
}
