/* Each build of the tuned kernels against the reference in double. */
#include "core/util.h"
#include "kernels/cpu/cpu.h"
#include "tests/support/parity.h"
#include "tests/support/suite.h"

#include <stdlib.h>

static const char *const sets[] = {"baseline", "avx2", "avx512"};
static const lks_optimizer momentum = {LKS_SGD, .first_decay = 0.5};
enum { RANDOM_NETS = 60 };

/* False where the processor lacks it. */
static bool force(const char *set)
{
    lks_kernels kernels;
    lks_error err;
    setenv("LOCKSTEP_SIMD", set, 1);
    return lks_cpu_kernels(LKS_FP32, &kernels, &err) == LKS_OK;
}

static void check_each_set(const lks_case *sample, int threads, lks_optimizer optimizer)
{
    ck_assert(force(sets[0]));
    for (int s = 0; s < LKS_COUNT(sets); s++) {
        if (force(sets[s]))
            lks_assert_parity(sample, &(lks_engine_config){LKS_CPU, LKS_FP32, threads, optimizer, nullptr}, 2e-5);
    }
    unsetenv("LOCKSTEP_SIMD");
}

START_TEST(listed_nets)
{
    lks_case sample = lks_case_at(_i);
    check_each_set(&sample, 1, momentum);
    check_each_set(&sample, 3, momentum);
    lks_assert_parity(&sample, &(lks_engine_config){LKS_CPU, LKS_FP64, 2, momentum, nullptr}, 1e-7);
}
END_TEST

START_TEST(random_nets)
{
    lks_case sample = lks_random_case((uint32_t)_i, 2 + _i % 13);
    check_each_set(&sample, 1 + _i % 2, momentum);
}
END_TEST

/* With no cache to speak of, a modest batch goes in several tiles. */
START_TEST(tiled_batches)
{
    lks_case sample = _i < lks_case_count() ? lks_case_at(_i) : lks_random_case((uint32_t)_i, 2);
    sample.batch = 491;
    lks_kernels kernels;
    assert_ok(lks_cpu_kernels(LKS_FP32, &kernels, &err));
    kernels.cache_size = 1;
    lks_assert_kernel_parity(&sample, &(lks_engine_config){LKS_CPU, LKS_FP32, 1 + _i % 2, momentum, nullptr}, &kernels,
                             2e-5);
}
END_TEST

/* Each is cut in another way: by depth, by rows, into packed panels, and with a window deeper than one pass. */
START_TEST(large_products)
{
    static const lks_case samples[] = {
        {"deep",
         {1, {1100}},
         LKS_BINARY,
         LKS_CROSSENTROPY,
         7,
         {{&lks_layer_dense, {70, LKS_TANH}, 0},
          {&lks_layer_dense, {1030, LKS_SIGMOID}, 0},
          {&lks_layer_dense, {1, LKS_LINEAR}, 0}}},
        {"tall",
         {1, {70}},
         LKS_MULTICLASS,
         LKS_MUTUALEXCLUSIVE,
         1700,
         {{&lks_layer_dense, {131, LKS_TANH}, 0}, {&lks_layer_dense, {3, LKS_LINEAR}, 0}}},
        {"many channels",
         {3, {2, 4, 3}},
         LKS_REGRESSION,
         LKS_SUMOFSQUARES,
         3,
         {{&lks_layer_conv, {120, 1, 1, 1, 1, 0, 0, LKS_TANH}, 0},
          {&lks_layer_conv, {117, 3, 3, 1, 1, 1, 0, LKS_TANH}, 0}}},
        {"many pixels",
         {3, {1, 36, 34}},
         LKS_REGRESSION,
         LKS_SUMOFSQUARES,
         2,
         {{&lks_layer_conv, {3, 3, 3, 1, 1, 1, 1, LKS_TANH}, 0},
          {&lks_layer_conv, {2, 2, 2, 2, 2, 0, 0, LKS_LINEAR}, 0}}},
    };
    check_each_set(&samples[_i], 1, momentum);
}
END_TEST

/* A wide layer's gradient, from more events than one block, then from more inputs. */
START_TEST(turned_gradients)
{
    lks_case sample = {"turned",     {1, {_i ? 1060 : 17}},
                       LKS_BINARY,   LKS_CROSSENTROPY,
                       _i ? 2 : 515, {{&lks_layer_dense, {513, LKS_TANH}, 0}, {&lks_layer_dense, {1, LKS_LINEAR}, 0}}};
    lks_kernels kernels;
    assert_ok(lks_cpu_kernels(LKS_FP32, &kernels, &err));
    kernels.cache_size = INT32_MAX;
    lks_assert_kernel_parity(&sample, &(lks_engine_config){LKS_CPU, LKS_FP32, 2 - _i, momentum, nullptr}, &kernels,
                             2e-5);
}
END_TEST

/* Odd depths, several blocks of rows, and tiles. BF16 has 8 bits, and each operand of a product is rounded to them. */
START_TEST(bf16_products)
{
    static const lks_case samples[] = {
        {"odd widths",
         {1, {33}},
         LKS_REGRESSION,
         LKS_SUMOFSQUARES,
         1101,
         {{&lks_layer_dense, {17, LKS_TANH}, 0}, {&lks_layer_dense, {67, LKS_LINEAR}, 0}}},
        {"time steps",
         {2, {3, 19}},
         LKS_REGRESSION,
         LKS_SUMOFSQUARES,
         491,
         {{&lks_layer_lstm, {17, 19, 3, 0, 1}, 0}, {&lks_layer_gru, {21, 17, 3}, 0}}},
    };
    lks_kernels kernels;
    assert_ok(lks_cpu_kernels(LKS_BF16, &kernels, &err));
    kernels.cache_size = _i % 2 ? 1 : INT32_MAX;
    for (int threads = 1; threads <= 2; threads++)
        lks_assert_kernel_parity(&samples[_i / 2], &(lks_engine_config){LKS_CPU, LKS_BF16, threads, momentum, nullptr},
                                 &kernels, kernels.precision == LKS_BF16 ? 2.0 / 256 : 2e-5);
}
END_TEST

/* Each size and padding, odd and even; the last has more patches than one block. */
START_TEST(winograd_convolutions)
{
    int height = _i < 5 ? 9 + _i % 2 : 27, pad = _i % 3, side_pad = _i / 2;
    lks_case sample = {"winograd",
                       {3, {1, height, 10 + _i}},
                       LKS_REGRESSION,
                       LKS_SUMOFSQUARES,
                       3,
                       {{&lks_layer_conv, {17 + _i, 1, 1, 1, 1, 0, 0, LKS_TANH}, 0},
                        {&lks_layer_conv, {35 - 3 * _i, 3, 3, 1, 1, pad, side_pad, LKS_TANH}, 0}}};
    check_each_set(&sample, 1 + _i % 2, momentum);
}
END_TEST

#define DENSE(width, activation) {&lks_layer_dense, {width, LKS_##activation}, 0}

/* Zeros in either operand of each product: one panel and several, part-filled vectors, and more rows or depth than one
 * block. */
static const lks_case sparse[] = {
    {"panels", {1, {150}}, LKS_BINARY, LKS_CROSSENTROPY, 90, {DENSE(333, RELU), DENSE(203, RELU), DENSE(1, LINEAR)}},
    {"rows", {1, {131}}, LKS_REGRESSION, LKS_SUMOFSQUARES, 530, {DENSE(130, RELU), DENSE(135, SIGMOID)}},
    {"depth", {1, {5}}, LKS_REGRESSION, LKS_SUMOFSQUARES, 70, {DENSE(1070, RELU), DENSE(129, TANH)}},
    {"dropout", {1, {140}}, LKS_REGRESSION, LKS_SUMOFSQUARES, 491, {{&lks_layer_dense, {150, LKS_TANH}, 0.7}}},
};

START_TEST(sparse_products)
{
    check_each_set(&sparse[_i], 1 + _i % 2, momentum);
    lks_kernels kernels;
    assert_ok(lks_cpu_kernels(LKS_FP32, &kernels, &err));
    kernels.cache_size = 1;
    lks_assert_kernel_parity(&sparse[_i], &(lks_engine_config){LKS_CPU, LKS_FP32, 1, momentum, nullptr}, &kernels,
                             2e-5);
}
END_TEST

/* Twenty rows are too few to skip zeros in. */
START_TEST(skipping_zeros_changes_no_bit_of_a_score)
{
    enum { FEW = 20 };
    lks_fixture f = lks_fixture_create(&sparse[_i]);
    lks_plan *plan;
    assert_ok(lks_plan_create(
        &f.net,
        &(lks_plan_config){
            .infer_rows = f.row_count, .task = sparse[_i].task, .loss = sparse[_i].loss, .labelled = true},
        &plan, &err));
    lks_fixture scoring = {f.net, plan};
    lks_engine *engine = lks_fixture_engine(&scoring, &(lks_engine_config){LKS_CPU, LKS_FP32, 1});
    float *all = calloc((size_t)(f.row_count + FEW) * (size_t)plan->output_width, sizeof *all);
    ck_assert_ptr_nonnull(all);
    float *few = all + (int64_t)f.row_count * plan->output_width;
    assert_ok(engine->infer(engine, (lks_rows){f.rows, f.row_count, false}, all, &err));
    assert_ok(engine->infer(engine, (lks_rows){f.rows, FEW, false}, few, &err));
    ck_assert_mem_eq(all, few, sizeof *all * FEW * (size_t)plan->output_width);
    free(all);
    engine->destroy(engine);
    lks_plan_destroy(plan);
    lks_fixture_free(&f);
}
END_TEST

/* Lines of one panel and of two, with padding and with a stride, and more filters or pixels than one block. */
START_TEST(gradients_after_pooling)
{
    static const struct {
        int channels, filters, size, filter, stride, pad, pool;
    } shapes[] = {
        {32, 70, 10, 3, 1, 1, 2}, {45, 33, 13, 5, 1, 0, 3}, {67, 40, 17, 3, 2, 0, 4}, {35, 24, 11, 4, 1, 2, 3}};
    auto s = shapes[_i];
    lks_case sample = {
        "pooled",
        {3, {1, s.size, s.size}},
        LKS_REGRESSION,
        LKS_SUMOFSQUARES,
        3,
        {{&lks_layer_conv, {s.channels, 1, 1, 1, 1, 0, 0, _i % 2 ? LKS_LINEAR : LKS_TANH}, 0},
         {&lks_layer_conv, {s.filters, s.filter, s.filter, s.stride, s.stride, s.pad, s.pad, LKS_RELU}, 0},
         {&lks_layer_maxpool, {s.pool, s.pool, s.pool, s.pool}, 0}}};
    check_each_set(&sample, 1 + _i % 2, momentum);
}
END_TEST

START_TEST(optimizers)
{
    lks_case sample = lks_case_at(0);
    check_each_set(&sample, 2,
                   (lks_optimizer){(lks_method)_i, 0.9, 0.95, 1e-4, (lks_penalty)(_i % LKS_PENALTY_COUNT), 1e-3, 0.1,
                                   0.05 * (_i % 2)});
}
END_TEST

START_TEST(unknown_instruction_set_is_refused)
{
    lks_kernels kernels;
    setenv("LOCKSTEP_SIMD", "sse9", 1);
    assert_refused(lks_cpu_kernels(LKS_FP32, &kernels, &err), "LOCKSTEP_SIMD=sse9");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, listed_nets, 0, lks_case_count());
    tcase_add_loop_test(tests, random_nets, 0, RANDOM_NETS);
    tcase_add_loop_test(tests, tiled_batches, 0, lks_case_count() + RANDOM_NETS / 4);
    tcase_add_loop_test(tests, large_products, 0, 4);
    tcase_add_loop_test(tests, turned_gradients, 0, 2);
    tcase_add_loop_test(tests, bf16_products, 0, 4);
    tcase_add_loop_test(tests, winograd_convolutions, 0, 6);
    tcase_add_loop_test(tests, sparse_products, 0, LKS_COUNT(sparse));
    /* The baseline skips nothing, and gives larger products to OpenBLAS, which rounds otherwise. */
    if (force("avx2"))
        tcase_add_loop_test(tests, skipping_zeros_changes_no_bit_of_a_score, 0, 3);
    unsetenv("LOCKSTEP_SIMD");
    tcase_add_loop_test(tests, gradients_after_pooling, 0, 4);
    tcase_add_loop_test(tests, optimizers, 0, LKS_METHOD_COUNT);
    tcase_add_test(tests, unknown_instruction_set_is_refused);
}
