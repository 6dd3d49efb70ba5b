/* Models that go to ONNX and come back score as the reference back end does. */
#include "core/util.h"
#include "io/code/code.h"
#include "io/onnx/onnx.h"
#include "kernels/routine_engine.h"
#include "tests/support/cases.h"
#include "tests/support/models.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>

enum { RANDOM_CASES = 30 };

static lks_onnx *through_bytes(const lks_model *model)
{
    lks_onnx *written, *read;
    char *bytes = nullptr;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    assert_ok(lks_onnx_from_model(model, LKS_GIVE_SCORES, "model", &written, &err));
    assert_ok(lks_onnx_print(written, stream, &err));
    fclose(stream);
    assert_ok(lks_onnx_parse(bytes, size, "bytes", &read, &err));
    lks_onnx_free(written);
    free(bytes);
    return read;
}

static void assert_scores(const lks_routine *routine, const lks_model *model, const float *rows, int64_t count,
                          const float *expected)
{
    int64_t values = count * lks_model_outputs(model);
    float *found = calloc((size_t)values, sizeof *found);
    lks_engine *engine;
    assert_ok(lks_routine_engine_create(routine, model->variables.count, &engine, &err));
    assert_ok(engine->infer(engine, (lks_rows){.values = rows, .count = count}, found, &err));
    int64_t i = 0;
    while (i < values && fabsf(found[i] - expected[i]) <= 2e-5F * fmaxf(1, fabsf(expected[i])))
        i++;
    ck_assert_msg(i == values, "score %lld is %.9g, not %.9g", (long long)i, found[i], expected[i]);
    engine->destroy(engine);
    free(found);
}

/* The padded values of `rows` become NaN. */
static void assert_comes_back(const lks_model *model, float *rows, int64_t count)
{
    int width = model->variables.count;
    float *expected = lks_test_scores(model, LKS_REFERENCE, rows, count);
    lks_value_role *roles = calloc((size_t)width, sizeof *roles);
    lks_net_value_roles(&model->net, roles);
    for (int64_t i = 0; i < count * width; i++) {
        if (roles[i % width].mask >= 0 && rows[i - i % width + roles[i % width].mask] == 0)
            rows[i] = NAN;
    }
    lks_onnx *onnx = through_bytes(model);
    lks_routine routine = {};
    lks_tape_runner *runner;
    assert_ok(lks_choose_tape_runner(&runner, &err));
    assert_ok(lks_onnx_prepare(onnx, runner, &routine, &err));
    assert_scores(&routine, model, rows, count, expected);
    assert_scores(&(lks_routine){.single = routine.single}, model, rows, count, expected);
    FILE *nowhere = fopen("/dev/null", "w");
    ck_assert_ptr_nonnull(nowhere);
    assert_ok(lks_code_source(&(lks_code){&routine, "net", &model->variables, &model->targets}, nowhere, &err));
    fclose(nowhere);
    lks_routine_free(&routine);
    lks_onnx_free(onnx);
    free(roles);
    free(expected);
}

/* clang-format off */
#define CONV(filters, padding) {&lks_layer_conv, {filters, 3, 3, 1, 1, padding, padding, LKS_RELU}, 0}
#define DENSE(width) {&lks_layer_dense, {width, LKS_RELU}, 0}

/* Large enough for Winograd's method, and for skipping zeros. */
static const lks_case large[] = {
    {"patches", {3, {17, 10, 12}}, LKS_REGRESSION, LKS_SUMOFSQUARES, 4, {CONV(19, 0), CONV(16, 1)}},
    {"pooled", {3, {1, 6, 8}}, LKS_REGRESSION, LKS_SUMOFSQUARES, 4,
     {CONV(16, 1), CONV(33, 1), {&lks_layer_maxpool, {2, 2, 2, 2}, 0}}},
    {"zeros", {1, {9}}, LKS_REGRESSION, LKS_SUMOFSQUARES, 50, {DENSE(200), DENSE(192), DENSE(256)}},
};
/* clang-format on */

static lks_case case_at(int index)
{
    if (index >= lks_case_count() + RANDOM_CASES)
        return large[(index - lks_case_count() - RANDOM_CASES) / 2];
    return index < lks_case_count() ? lks_case_at(index) : lks_random_case((uint32_t)index, 1 + index % 3 * 7);
}

/* The listed cases hold every layer of the registry; random and large ones follow. */
START_TEST(every_net_comes_back)
{
    static const char *const narrower[] = {"", "baseline"};
    lks_case sample = case_at(_i);
    lks_fixture fixture = lks_fixture_create(&sample);
    lks_task task = sample.task == LKS_AUTOENCODER ? LKS_REGRESSION : sample.task;
    int width = fixture.plan->input_width, outputs = (int)lks_shape_size(lks_net_output(&fixture.net));
    lks_model model = lks_test_blank_model(task, width, task == LKS_BINARY ? 2 : outputs);
    model.net = fixture.net;
    fixture.net = (lks_net){};
    for (int64_t row = 0; row < fixture.row_count; row++)
        memmove(fixture.rows + row * width, fixture.rows + row * fixture.plan->row_width,
                sizeof(float) * (size_t)width);
    setenv("LOCKSTEP_SIMD", narrower[_i % 2], true);
    assert_comes_back(&model, fixture.rows, fixture.row_count);
    lks_model_free(&model);
    lks_fixture_free(&fixture);
}
END_TEST

static const char *const chains[] = {"S(v1,v4),D(v0,v2,v3),U(v0),P(v2,v3),G(v4,v1),N", "N(_T_)", "G", "U", "S,G(t1)"};

START_TEST(every_transform_comes_back)
{
    enum { ROWS = 2000, SCORED = 150, VARIABLES = 5, TARGETS = 2, WIDTH = VARIABLES + TARGETS + 1 };
    static float rows[ROWS * WIDTH];
    char text[128];
    lks_options options;
    lks_model model = lks_test_blank_model(LKS_REGRESSION, VARIABLES, TARGETS);
    for (int i = 0; i < ROWS * WIDTH; i++)
        rows[i] = (float)(lks_test_uniform(1, (uint64_t)i) + 2 * lks_test_uniform(2, (uint64_t)i));
    snprintf(text, sizeof text, "Layout=TANH|4,TANH:VarTransform=%s", chains[_i]);
    assert_ok(lks_test_book(text, (lks_shape){1, {VARIABLES}}, &options, &model, &err));
    assert_ok(lks_test_fit(&model, rows, ROWS, &err));
    lks_net_initialise(&model.net, LKS_INIT_XAVIER, 1);
    assert_comes_back(&model, rows, SCORED);
    lks_options_free(&options);
    lks_model_free(&model);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_net_comes_back, 0, lks_case_count() + RANDOM_CASES + 2 * LKS_COUNT(large));
    tcase_add_loop_test(tests, every_transform_comes_back, 0, LKS_COUNT(chains));
}
