/* The GPU engine against the reference, on the doubles or on a real GPU. */
#include "core/util.h"
#include "kernels/backends.h"
#include "tests/support/parity.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>

static const lks_optimizer momentum = {LKS_SGD, .first_decay = 0.5};
static constexpr double FLOAT_ROUNDING = 1e-4;

static bool on_doubles(void)
{
    return getenv("LKS_DOUBLE_GPUS");
}

static lks_engine_config on_gpu(const char *kernels, lks_optimizer optimizer)
{
    setenv("LOCKSTEP_GPU_KERNELS", kernels, 1);
    return (lks_engine_config){LKS_GPU, LKS_FP32, 1, optimizer, nullptr};
}

static const char *own_or_library(int turn)
{
    return turn % 2 ? "library" : "own";
}

START_TEST(every_layer_matches_the_reference)
{
    lks_case sample = lks_case_at(_i / 2);
    lks_engine_config config = on_gpu(own_or_library(_i), momentum);
    lks_assert_parity(&sample, &config, FLOAT_ROUNDING);
}

START_TEST(random_nets_match_the_reference)
{
    lks_case sample = lks_random_case((uint32_t)_i / 2, _i < 24 ? 3 : 12);
    setenv("LKS_DOUBLE_PROCESSORS", _i % 8 < 2 ? "132" : "2", 1);
    lks_engine_config config = on_gpu(own_or_library(_i), momentum);
    lks_assert_parity(&sample, &config, FLOAT_ROUNDING);
}

/* clang-format off */
#define LAYER(kind, ...) {&lks_layer_##kind, {__VA_ARGS__}, 0}
#define CONV(filters) LAYER(conv, filters, 3, 3, 1, 1, 1, 1, LKS_TANH)
#define ENDING LAYER(reshape, 0, 0, 0, 1), LAYER(dense, 3, LKS_LINEAR)
#define SOFTMAX LKS_MULTICLASS, LKS_MUTUALEXCLUSIVE

/* Large enough for sums in several parts, tiles in several waves and, on a real GPU, the libraries. */
static const lks_case large[] = {
    {"many rows", {1, {9}}, SOFTMAX, 700, {LAYER(dense, 20, LKS_TANH), LAYER(bnorm, -1, 1e-3), ENDING}},
    {"many pixels", {3, {2, 30, 30}}, SOFTMAX, 5, {CONV(8), LAYER(bnorm, -1, 1e-3), CONV(4), ENDING}},
    {"many steps", {2, {30, 3}}, SOFTMAX, 20, {LAYER(gru, 6, 3, 30, 0, 0, 0), ENDING}},
    /* Too slow for the doubles: */
    {"wide", {1, {200}}, SOFTMAX, 1500, {LAYER(dense, 500, LKS_TANH), LAYER(dense, 300, LKS_TANH), ENDING}},
    {"deep images", {3, {1, 12, 12}}, SOFTMAX, 150, {CONV(32), CONV(64), ENDING}},
    {"long tracks", {2, {12, 16}}, SOFTMAX, 600, {LAYER(gru, 128, 16, 12, 0, 0, 1), ENDING}},
    {"large batch", {2, {6, 10}}, SOFTMAX, 5000, {LAYER(lstm, 10, 10, 6, 0, 1), LAYER(bnorm, -1, 1e-3), ENDING}},
};
/* clang-format on */
enum { LARGE_ON_DOUBLES = 3 };

START_TEST(large_nets_match_the_reference)
{
    lks_engine_config config = on_gpu("auto", momentum);
    lks_assert_parity(&large[_i], &config, FLOAT_ROUNDING);
}

START_TEST(tensor_cores_stay_near_the_reference)
{
    lks_case sample = {"tensor cores", {3, {8, 6, 6}}, SOFTMAX, 32, {CONV(16), CONV(16), ENDING}};
    lks_engine_config config = on_gpu("library", momentum);
    config.precision = _i ? LKS_BF16 : LKS_TF32;
    /* They keep 8 and 11 bits of each operand. */
    lks_assert_parity(&sample, &config, _i ? 8.0 / (1 << 8) : 8.0 / (1 << 11));
}

START_TEST(every_optimiser_matches_the_reference)
{
    lks_optimizer optimizer = {(lks_method)_i,
                               0.9,
                               0.99,
                               1e-4,
                               (lks_penalty)(_i % LKS_PENALTY_COUNT),
                               1e-3,
                               0.1,
                               .clip_norm = _i % 2 ? 0.05 : 0};
    lks_engine_config config = on_gpu("auto", optimizer);
    lks_assert_parity(&large[0], &config, FLOAT_ROUNDING);
}

/* More steps than one parcel holds, of every size from none up, in one call. The caller frees the weights. */
static float *weights_after_many_steps(const lks_fixture *f, const lks_engine_config *config, bool lasting)
{
    enum { STEPS = 267 };
    int capacity = f->plan->train.capacity;
    lks_step steps[STEPS];
    int32_t *picks = calloc((size_t)STEPS * (size_t)capacity, sizeof *picks);
    float *weights = calloc((size_t)f->plan->size[LKS_WEIGHTS], sizeof *weights);
    ck_assert(picks && weights);
    for (int s = 0; s < STEPS; s++) {
        steps[s] = (lks_step){.rows = s % (capacity + 1), .global_rows = capacity};
        lks_step_schedule(&steps[s], &config->optimizer, 0.01, 1, 0, s + 1);
        for (int i = 0; i < capacity; i++)
            picks[s * capacity + i] = (7 * s + 3 * i) % f->row_count;
    }
    lks_engine *engine = lks_fixture_engine(f, config);
    assert_ok(engine->train(engine, &(lks_feed){{f->rows, f->row_count, lasting}, picks, steps, STEPS}, &err));
    free(picks);
    assert_ok(engine->read(engine, LKS_WEIGHTS, weights, &err));
    engine->destroy(engine);
    return weights;
}

START_TEST(streamed_and_resident_rows_give_the_same_bits)
{
    lks_case sample = {"small", {1, {5}}, SOFTMAX, 6, {{&lks_layer_dense, {8, LKS_TANH}, 0.2}, ENDING}};
    lks_fixture f = lks_fixture_create(&sample);
    lks_engine_config config = on_gpu(own_or_library(_i), momentum);
    float *resident = weights_after_many_steps(&f, &config, true);
    float *streamed = weights_after_many_steps(&f, &config, false);
    config.architecture = LKS_REFERENCE;
    float *expected = weights_after_many_steps(&f, &config, true);
    ck_assert_mem_eq(resident, streamed, (size_t)f.plan->size[LKS_WEIGHTS] * sizeof(float));
    for (int64_t i = 0; i < f.plan->size[LKS_WEIGHTS]; i++)
        ck_assert_float_eq_tol(resident[i], expected[i], FLOAT_ROUNDING);
    free(resident);
    free(streamed);
    free(expected);
    lks_fixture_free(&f);
}

START_TEST(a_remembered_state_passes_from_event_to_event)
{
    enum { EVENTS = 600, STATE = 3 };
    lks_net net = {.input = {2, {2, 2}}};
    assert_ok(lks_net_add(&net, &lks_layer_lstm, (double[LKS_MAX_ATTRS]){STATE, 2, 2, 1, 0}, nullptr, &err));
    lks_net_initialise(&net, LKS_INIT_XAVIERUNIFORM, 1);
    lks_fixture f = {.net = net};
    assert_ok(lks_plan_create(&f.net, &(lks_plan_config){.infer_rows = 8}, &f.plan, &err));
    static float rows[EVENTS * 4], outputs[2][EVENTS * STATE];
    for (int i = 0; i < LKS_COUNT(rows); i++)
        rows[i] = sinf((float)i);
    lks_engine_config config = on_gpu("auto", momentum);
    for (int e = 0; e < 2; e++, config.architecture = LKS_REFERENCE) {
        lks_engine *engine = lks_fixture_engine(&f, &config);
        assert_ok(engine->infer(engine, (lks_rows){rows, EVENTS, _i}, outputs[e], &err));
        engine->destroy(engine);
    }
    for (int i = 0; i < EVENTS * STATE; i++)
        ck_assert_float_eq_tol(outputs[0][i], outputs[1][i], FLOAT_ROUNDING);
    lks_fixture_free(&f);
}

START_TEST(what_cannot_run_is_refused)
{
    lks_fixture f = lks_fixture_create(&large[1]);
    lks_engine *engine;
    lks_engine_config config = on_gpu("fastest", momentum);
    assert_refused(lks_engine_create(f.plan, &config, &engine, &err), "it takes auto, own or library");
    config = on_gpu("auto", momentum);
    config.precision = LKS_FP64;
    assert_refused(lks_engine_create(f.plan, &config, &engine, &err), "FP64 needs Architecture=CPU");

    lks_plan *huge;
    config.precision = LKS_FP32;
    assert_ok(lks_plan_create(&f.net, &(lks_plan_config){.infer_rows = 50000000}, &huge, &err));
    assert_refused(lks_engine_create(huge, &config, &engine, &err), "GB of memory on each GPU");
    lks_plan_destroy(huge);
    lks_fixture_free(&f);
}

void add_tests(TCase *tests)
{
    bool brief = getenv("LKS_TEST_BRIEF");
    tcase_add_loop_test(tests, every_layer_matches_the_reference, 0, 2 * lks_case_count());
    tcase_add_loop_test(tests, large_nets_match_the_reference, 0,
                        on_doubles() || brief ? LARGE_ON_DOUBLES : LKS_COUNT(large));
    if (brief)
        return;
    tcase_add_loop_test(tests, random_nets_match_the_reference, 0, on_doubles() ? 24 : 72);
    tcase_add_loop_test(tests, tensor_cores_stay_near_the_reference, 0, 2);
    tcase_add_loop_test(tests, every_optimiser_matches_the_reference, 0, LKS_METHOD_COUNT);
    tcase_add_loop_test(tests, streamed_and_resident_rows_give_the_same_bits, 0, 2);
    tcase_add_loop_test(tests, a_remembered_state_passes_from_event_to_event, 0, 2);
    tcase_add_test(tests, what_cannot_run_is_refused);
}
