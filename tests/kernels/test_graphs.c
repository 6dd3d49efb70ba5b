/* Graph layers against values worked out by hand, and what masks promise. */
#include "core/options/parts.h"
#include "core/util.h"
#include "kernels/backends.h"
#include "tests/support/parity.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>

static const lks_engine_config cpu = {LKS_CPU, LKS_FP32, 2, {.method = LKS_SGD}, nullptr};

/* a and b are 2x3, and s is a set of 3x2 whose middle row is padding. */
static const float event[] = {1, 2, 3, 4, 5, 6, 10, 20, 30, 40, 50, 60, -2, 3, NAN, 1e30F, -4, 0.5F, 1, 0, 1};

static const struct {
    const lks_layer *layer;
    double attr[3];
    lks_sources from;
    const char *shape;
    float values[12];
} by_hand[] = {
    {&lks_layer_concat, {0}, {2, {-1, -2}}, "4x3", {1, 2, 3, 4, 5, 6, 10, 20, 30, 40, 50, 60}},
    {&lks_layer_concat, {-1}, {2, {-2, -1}}, "2x6", {10, 20, 30, 1, 2, 3, 40, 50, 60, 4, 5, 6}},
    {&lks_layer_stack, {1}, {2, {-1, -2}}, "2x2x3", {1, 2, 3, 10, 20, 30, 4, 5, 6, 40, 50, 60}},
    {&lks_layer_stack, {-1}, {2, {-1, -2}}, "2x3x2", {1, 10, 2, 20, 3, 30, 4, 40, 5, 50, 6, 60}},
    {&lks_layer_add, {0}, {3, {-1, -2, -1}}, "2x3", {12, 24, 36, 48, 60, 72}},
    {&lks_layer_slice, {1, -2, 3}, {1, {-1}}, "2x2", {2, 3, 5, 6}},
    {&lks_layer_slice, {0, 1, 2}, {1, {-2}}, "1x3", {40, 50, 60}},
    {&lks_layer_reduce, {LKS_MEAN, 0}, {1, {-1}}, "3", {2.5F, 3.5F, 4.5F}},
    {&lks_layer_reduce, {LKS_SUM, -1, 1}, {1, {-1}}, "2x1", {6, 15}},
    {&lks_layer_reduce, {LKS_PROD, 1}, {1, {-1}}, "2", {6, 120}},
    {&lks_layer_reduce, {LKS_MEAN, 0}, {1, {-3}}, "2", {-3, 1.75F}},
    {&lks_layer_reduce, {LKS_SUMSQUARE, 0}, {1, {-3}}, "2", {20, 9.25F}},
    {&lks_layer_reduce, {LKS_PROD, 0, 1}, {1, {-3}}, "1x2", {8, 1.5F}},
    {&lks_layer_reduce, {LKS_MAX, 0}, {1, {-3}}, "2", {-2, 3}},
    {&lks_layer_reduce, {LKS_PROD, 1}, {1, {-3}}, "3", {-6, 0, -2}},
};

static lks_net with_inputs(void)
{
    lks_net net = {};
    assert_ok(lks_net_add_input(&net, "a", (lks_shape){2, {2, 3}}, false, &err));
    assert_ok(lks_net_add_input(&net, "b", (lks_shape){2, {2, 3}}, false, &err));
    assert_ok(lks_net_add_input(&net, "s", (lks_shape){2, {3, 2}}, true, &err));
    return net;
}

/* The layer's output comes first, and then every input, since a net must use them all. */
START_TEST(values)
{
    lks_fixture f = {.net = with_inputs()};
    assert_ok(lks_net_add(&f.net, by_hand[_i].layer, by_hand[_i].attr, &by_hand[_i].from, &err));
    ck_assert_str_eq(lks_shape_format(f.net.node[0].shape).text, by_hand[_i].shape);
    for (int source = 0; source >= -3; source--)
        assert_ok(lks_net_add(&f.net, &lks_layer_reshape, (double[]){0, 0, 0, 1}, &(lks_sources){1, {source}}, &err));
    assert_ok(lks_net_add(&f.net, &lks_layer_concat, (double[]){0}, &(lks_sources){4, {1, 2, 3, 4}}, &err));
    assert_ok(lks_plan_create(&f.net, &(lks_plan_config){}, &f.plan, &err));
    lks_engine *engine = lks_fixture_engine(&f, &cpu);
    float outputs[30];
    assert_ok(engine->infer(engine, (lks_rows){event, 1, false}, outputs, &err));
    int64_t size = lks_shape_size(f.net.node[0].shape);
    for (int i = 0; i < size; i++)
        ck_assert_float_eq(outputs[i], by_hand[_i].values[i]);
    ck_assert_float_eq(outputs[size + 14], 0);
    ck_assert_float_eq(outputs[size + 16], -4);
    engine->destroy(engine);
    lks_fixture_free(&f);
}
END_TEST

START_TEST(a_products_gradient_is_right_at_zeros)
{
    lks_fixture f =
        lks_fixture_create(&(lks_case){"product",
                                       {1, {1}},
                                       LKS_REGRESSION,
                                       LKS_SUMOFSQUARES,
                                       1,
                                       {{&lks_layer_dense, {3, LKS_LINEAR}}, {&lks_layer_reduce, {LKS_PROD, 0}}}});
    lks_net_initialise(&f.net, LKS_INIT_ZERO, 0);
    double *biases = f.net.node[0].param[LKS_PARAM_BIASES].values;
    biases[0] = 2;
    biases[2] = _i ? 0 : 5;
    for (int i = 0; i < 3 * f.row_count; i++)
        f.rows[i] = 1;
    lks_engine *engine = lks_fixture_engine(&f, &cpu);
    lks_fixture_step(&f, engine, &cpu.optimizer, 0, 0);
    assert_ok(lks_engine_fetch(engine, LKS_GRADIENT, &f.net, &err));
    ck_assert_double_eq(biases[0], 0);
    ck_assert_double_eq(biases[1], _i ? 0 : -2 * 2 * 5);
    ck_assert_double_eq(biases[2], 0);
    engine->destroy(engine);
    lks_fixture_free(&f);
}
END_TEST

/* Moves each event's real rows to the end, and fills the others with NaN. */
static void repad(const lks_fixture *f)
{
    int64_t slots = f->net.named[0].shape.dim[0], width = f->net.named[0].shape.dim[1];
    for (float *row = f->rows; row < f->rows + (int64_t)f->row_count * f->plan->row_width; row += f->plan->row_width) {
        float *mask = row + lks_net_mask_offset(&f->net, 0);
        int64_t free_slots = slots;
        for (int64_t slot = slots - 1; slot >= 0; slot--) {
            if (mask[slot] != 0)
                memmove(row + --free_slots * width, row + slot * width, (size_t)width * sizeof *row);
        }
        for (int64_t i = 0; i < slots * width; i++) {
            mask[i / width] = (float)(i / width >= free_slots);
            row[i] = i / width < free_slots ? NAN : row[i];
        }
    }
}

START_TEST(padding_changes_no_weight_or_statistic)
{
    lks_case sample = lks_case_at(_i);
    lks_fixture f[2] = {lks_fixture_create(&sample), lks_fixture_create(&sample)};
    repad(&f[1]);
    double loss[2] = {};
    for (int n = 0; n < 2; n++) {
        lks_engine *engine = lks_fixture_engine(&f[n], &cpu);
        for (int step = 0; step < 3; step++)
            loss[n] += lks_fixture_step(&f[n], engine, &cpu.optimizer, 0.1, step);
        assert_ok(lks_engine_fetch(engine, LKS_WEIGHTS, &f[n].net, &err));
        assert_ok(lks_engine_fetch(engine, LKS_STATISTICS, &f[n].net, &err));
        engine->destroy(engine);
    }
    ck_assert_double_eq(loss[0], loss[1]);
    for (int n = 0; n < f[0].net.node_count; n++) {
        for (int p = 0; p < f[0].net.node[n].param_count; p++) {
            const lks_param *param = &f[0].net.node[n].param[p];
            ck_assert_mem_eq(param->values, f[1].net.node[n].param[p].values,
                             (size_t)(param->rows * param->columns) * sizeof(double));
        }
    }
    lks_fixture_free(&f[0]);
    lks_fixture_free(&f[1]);
}
END_TEST

START_TEST(batch_norm_counts_real_rows_alone)
{
    lks_fixture f = lks_fixture_create(&(lks_case){"norm",
                                                   {0},
                                                   LKS_BINARY,
                                                   LKS_CROSSENTROPY,
                                                   8,
                                                   {{&lks_layer_bnorm, {-1, 1e-4}}, {&lks_layer_reduce, {LKS_SUM, 0}}},
                                                   {{"s", {2, {5, 1}}, true}}});
    double sum = 0, count = 0;
    for (int64_t e = f.row_count - 8; e < f.row_count; e++) {
        const float *row = f.rows + e * f.plan->row_width;
        for (int slot = 0; slot < 5; slot++) {
            sum += row[slot] * row[5 + slot];
            count += row[5 + slot];
        }
    }
    lks_engine *engine = lks_fixture_engine(&f, &cpu);
    lks_fixture_step(&f, engine, &cpu.optimizer, 0, 0);
    assert_ok(lks_engine_fetch(engine, LKS_STATISTICS, &f.net, &err));
    ck_assert_double_lt(count, 35);
    ck_assert_double_eq_tol(f.net.node[0].param[LKS_PARAM_MEAN].values[0], sum / count, 1e-6);
    engine->destroy(engine);
    lks_fixture_free(&f);
}
END_TEST

static const char *const misfits[][2] = {
    {"CONCAT|1|<a|<s", "layer 0 (CONCAT): its inputs have shapes 2x3 and 3x2"},
    {"DENSE|4,ADD|<a|<b|<nought", "no input or earlier layer is named \"nought\"; the names so far are s, b, a"},
    {"DENSE|4|@h,ADD|<h|<b", "layer 1 (ADD): its inputs have shapes 2x4 and 2x3"},
    {"CONCAT|0|<a", "it takes 2 to 8 inputs, not 1"},
    {"DENSE|3|<a|<b", "it takes one input, not 2"},
    {"REDUCE|SUM|2", "its axis must be from -2 to 1, not 2"},
    {"REDUCE|MEEN|0", "MEAN"},
    {"SLICE|1|2|4", "2 up to 4 is no part of the 3 entries on axis 1"},
    {"CONCAT|0|<s|<s", "holds padded rows"},
    {"STACK|0|<a|<b|@c,STACK|0|<c|<c", "at most 3 axes"},
    {"DENSE|2|@B", "the name \"B\" is already taken"},
    {"DENSE|2|@a-b", "letters, digits and underscores"},
    {"ADD|<a|<b,RESHAPE|FLAT,DENSE|1", "no layer reads the input s"},
    {"DENSE|2|<s,ADD|<a|<b,RESHAPE|FLAT,DENSE|1", "layer 0 (DENSE): no later layer reads it"},
};

START_TEST(misfits_are_refused)
{
    lks_model model = {.net = with_inputs()};
    lks_options options = {.layout = (char *)misfits[_i][0]};
    assert_refused(lks_layout_build(&options, model.net.input, &model, &err), misfits[_i][1]);
    lks_pairs_free(&options.notes);
    lks_model_free(&model);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, values, 0, LKS_COUNT(by_hand));
    tcase_add_loop_test(tests, a_products_gradient_is_right_at_zeros, 0, 2);
    tcase_add_loop_test(tests, padding_changes_no_weight_or_statistic, 0, 2);
    tcase_add_test(tests, batch_norm_counts_real_rows_alone);
    tcase_add_loop_test(tests, misfits_are_refused, 0, LKS_COUNT(misfits));
}
