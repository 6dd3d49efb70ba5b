#include "core/net.h"
#include "tests/support/suite.h"

#include <math.h>

enum { INPUTS = 300, OUTPUTS = 100, COUNT = INPUTS * OUTPUTS };

static lks_net initialised(lks_init init, uint64_t seed)
{
    lks_net net = {.input = {1, {INPUTS}}};
    assert_ok(lks_net_add(&net, &lks_layer_dense, (double[]){OUTPUTS, LKS_TANH}, nullptr, &err));
    lks_net_initialise(&net, init, seed);
    return net;
}

START_TEST(weights_have_tmvas_spread)
{
    double xavier = sqrt(6.0 / (INPUTS + OUTPUTS)), plain = sqrt(2.0 / INPUTS);
    const struct {
        double spread, limit;
    } expected[] = {[LKS_INIT_XAVIER] = {0.8796 * xavier, 2 * xavier}, /* a normal cut at two sigma */
                    [LKS_INIT_XAVIERUNIFORM] = {xavier / sqrt(3), xavier},
                    [LKS_INIT_GAUSS] = {plain, 6 * plain},
                    [LKS_INIT_UNIFORM] = {plain / sqrt(3), plain}};
    lks_net net = initialised((lks_init)_i, 5), other = initialised((lks_init)_i, 6);
    const double *weights = net.node[0].param[LKS_PARAM_WEIGHTS].values;
    double sum = 0, squares = 0, largest = 0, overlap = 0, spread = expected[_i].spread;
    for (int i = 0; i < COUNT; i++) {
        sum += weights[i];
        squares += weights[i] * weights[i];
        overlap += weights[i] * other.node[0].param[LKS_PARAM_WEIGHTS].values[i];
        largest = fmax(largest, fabs(weights[i]));
    }
    ck_assert_double_eq_tol(sum / COUNT, 0, 0.02 * spread);
    ck_assert_double_eq_tol(sqrt(squares / COUNT), spread, 0.015 * spread);
    ck_assert_double_eq_tol(overlap / squares, 0, 0.02);
    ck_assert_double_le(largest, expected[_i].limit);
    ck_assert_double_eq(net.node[0].param[LKS_PARAM_BIASES].values[3], 0);
    lks_net_free(&net);
    lks_net_free(&other);
}
END_TEST

START_TEST(identity_and_zero)
{
    lks_net net = initialised((lks_init)_i, 5);
    int wrong = 0;
    for (int row = 0; row < OUTPUTS; row++) {
        for (int column = 0; column < INPUTS; column++)
            wrong += net.node[0].param[LKS_PARAM_WEIGHTS].values[row * INPUTS + column] !=
                     (_i == LKS_INIT_IDENTITY && row == column);
    }
    ck_assert_int_eq(wrong, 0);
    lks_net_free(&net);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, weights_have_tmvas_spread, LKS_INIT_XAVIER, LKS_INIT_UNIFORM + 1);
    tcase_add_loop_test(tests, identity_and_zero, LKS_INIT_IDENTITY, LKS_INIT_ZERO + 1);
}
