/* Engines against TMVA's formulas, written out here a second time in double. */
#include "core/util.h"
#include "kernels/backends.h"
#include "tests/support/parity.h"
#include "tests/support/suite.h"

#include <math.h>

static const lks_architecture engines[] = {LKS_REFERENCE, LKS_CPU};

static lks_engine_config config_for(int engine, lks_optimizer optimizer)
{
    return (lks_engine_config){engines[engine], LKS_FP32, 1, optimizer, nullptr};
}

typedef struct {
    double weight, a, v;
} state;

static void by_formula(const lks_optimizer *o, state *s, double g, double rate, int t)
{
    double mu = o->first_decay, rho = o->second_decay, eps = o->epsilon;
    s->v = o->method == LKS_ADAGRAD ? s->v + g * g : rho * s->v + (1 - rho) * g * g;
    if (o->method == LKS_SGD) {
        s->a = mu * s->a + g;
        s->weight -= rate * s->a;
    } else if (o->method == LKS_ADAM) {
        s->a = mu * s->a + (1 - mu) * g;
        s->weight -= rate * sqrt(1 - pow(rho, t)) / (1 - pow(mu, t)) * s->a / (sqrt(s->v) + eps);
    } else if (o->method == LKS_ADAGRAD) {
        s->weight -= rate * g / sqrt(s->v + eps);
    } else if (o->method == LKS_RMSPROP) {
        s->a = mu * s->a + rate * g / sqrt(s->v + eps);
        s->weight -= s->a;
    } else {
        double d = g * sqrt(s->a + eps) / sqrt(s->v + eps);
        s->a = rho * s->a + (1 - rho) * d * d;
        s->weight -= rate * d;
    }
}

/* Fits z = w x + b to weighted targets. The last of three batches is short, and still divided by the batch size. */
START_TEST(optimizers_and_penalties)
{
    const double rate = 0.1, decay = 0.03;
    lks_optimizer o = {(lks_method)(_i / 6), 0.8, 0.9, 1e-3, (lks_penalty)(_i / 2 % 3), .weight_decay = decay};
    lks_fixture f = lks_fixture_create(&(lks_case){
        "line", {1, {1}}, LKS_REGRESSION, LKS_SUMOFSQUARES, 4, .layers = {{&lks_layer_dense, {1, LKS_LINEAR}, 0}}});
    lks_engine_config config = config_for(_i % 2, o);
    lks_engine *engine = lks_fixture_engine(&f, &config);
    const lks_param *param = f.net.node[0].param;
    state w = {.weight = param[LKS_PARAM_WEIGHTS].values[0]}, b = {.weight = param[LKS_PARAM_BIASES].values[0]};
    for (int step = 0; step < 3; step++) {
        double gw = o.penalty == LKS_L1 ? copysign(decay, w.weight) : o.penalty == LKS_L2 ? 2 * decay * w.weight : 0;
        double gb = 0;
        for (int i = 4 * step; i < lks_min(4 * step + 4, f.row_count); i++) {
            const float *row = f.rows + 3L * (f.row_count - 1 - i);
            double dz = 2 * row[2] * (w.weight * row[0] + b.weight - row[1]) / 4;
            gw += dz * row[0];
            gb += dz;
        }
        by_formula(&o, &w, gw, rate, step + 1);
        by_formula(&o, &b, gb, rate, step + 1);
        lks_fixture_step(&f, engine, &o, rate, step);
        assert_ok(lks_engine_fetch(engine, LKS_WEIGHTS, &f.net, &err));
        ck_assert_double_eq_tol(param[LKS_PARAM_WEIGHTS].values[0], w.weight, 1e-6);
        ck_assert_double_eq_tol(param[LKS_PARAM_BIASES].values[0], b.weight, 1e-6);
    }
    engine->destroy(engine);
    lks_fixture_free(&f);
}
END_TEST

/* A net that only applies an activation, to one row. */
static double run_row(int engine_index, lks_activation activation, lks_plan_config config, int width, const float *row,
                      float *outputs)
{
    lks_net net = {.input = {1, {1}}};
    assert_ok(lks_net_add(&net, &lks_layer_dense, (double[]){width, activation}, nullptr, &err));
    for (int k = 0; k < width; k++)
        net.node[0].param[LKS_PARAM_WEIGHTS].values[k] = k % 2 ? -1 : 1;
    lks_plan *plan;
    lks_engine *engine;
    lks_engine_config engine_config = config_for(engine_index, (lks_optimizer){});
    double loss;
    assert_ok(lks_plan_create(&net, &config, &plan, &err));
    assert_ok(lks_engine_create(plan, &engine_config, &engine, &err));
    assert_ok(lks_engine_load(engine, &net, &err));
    assert_ok(engine->infer(engine, (lks_rows){row, 1, false}, outputs, &err));
    assert_ok(engine->take_loss(engine, &loss, &err));
    engine->destroy(engine);
    lks_plan_destroy(plan);
    lks_net_free(&net);
    return loss;
}

START_TEST(activations)
{
    static const float sizes[] = {0, 1e-20F, 1e-4F, 0.17F, 0.35F, 1, 2.5F, 9, 50, 200, 1e30F};
    for (int n = 0; n < LKS_COUNT(sizes); n++) {
        float outputs[2];
        run_row(_i % 2, (lks_activation)(_i / 2), (lks_plan_config){}, 2, &sizes[n], outputs);
        for (int k = 0; k < 2; k++) {
            double z = k ? -sizes[n] : sizes[n];
            const double expected[] = {z,       fmax(z, 0),        1 / (1 + exp(-z)), tanh(z),
                                       fabs(z), z / (1 + fabs(z)), exp(-z * z),       tanh(z)};
            ck_assert_double_eq_tol(outputs[k], expected[_i / 2], fmin(1e-5 * fabs(expected[_i / 2]), 3e-7) + 1e-30);
        }
    }
    float output, not_a_number = NAN;
    run_row(_i % 2, (lks_activation)(_i / 2), (lks_plan_config){}, 1, &not_a_number, &output);
    ck_assert_float_nan(output);
}
END_TEST

static double loss_of(int engine, lks_task task, lks_loss loss, int width, const float *row)
{
    return run_row(engine, LKS_LINEAR, (lks_plan_config){.task = task, .loss = loss, .labelled = true}, width, row,
                   nullptr);
}

/* The outputs are z and -z, and the weight is 3. */
START_TEST(losses)
{
    double z = 0.75, soft = log(1 + exp(z)), other = log(1 + exp(-z));
    const float one[] = {0.75F, 1, 3}, zero[] = {0.75F, 0, 3}, targets[] = {0.75F, 2, 5, 3}, huge[] = {500, 1, 3};
    ck_assert_double_eq_tol(loss_of(_i, LKS_BINARY, LKS_CROSSENTROPY, 1, one), 3 * (soft - z), 1e-6);
    ck_assert_double_eq_tol(loss_of(_i, LKS_BINARY, LKS_CROSSENTROPY, 1, zero), 3 * soft, 1e-6);
    ck_assert_double_eq_tol(loss_of(_i, LKS_MULTICLASS, LKS_CROSSENTROPY, 2, one), 3 * (soft + other + z) / 2, 1e-6);
    ck_assert_double_eq_tol(loss_of(_i, LKS_MULTICLASS, LKS_MUTUALEXCLUSIVE, 2, one), 3 * (log(exp(z) + exp(-z)) + z),
                            1e-6);
    ck_assert_double_eq_tol(loss_of(_i, LKS_REGRESSION, LKS_SUMOFSQUARES, 2, targets),
                            3 * (pow(z - 2, 2) + pow(z + 5, 2)) / 2, 1e-5);
    ck_assert_double_eq_tol(loss_of(_i, LKS_MULTICLASS, LKS_MUTUALEXCLUSIVE, 2, huge), 3000, 1e-3);
    ck_assert_double_eq_tol(loss_of(_i, LKS_MULTICLASS, LKS_CROSSENTROPY, 2, huge), 1500, 1e-3);
}
END_TEST

/* The mean is a thousand times the spread, which sums of squares in float would lose. */
START_TEST(running_statistics)
{
    const double momentum = _i / 2 ? 0.9 : -1, epsilon = 1e-2;
    lks_fixture f = lks_fixture_create(&(lks_case){
        "norm", {1, {1}}, LKS_BINARY, LKS_CROSSENTROPY, 8, .layers = {{&lks_layer_bnorm, {momentum, epsilon}, 0}}});
    for (int i = 0; i < f.row_count; i++)
        f.rows[3L * i] += 1000;
    lks_engine_config config = config_for(_i % 2, (lks_optimizer){});
    lks_engine *engine = lks_fixture_engine(&f, &config);
    double mean[2] = {}, variance[2] = {}, old = momentum < 0 ? 0.5 : momentum;
    for (int step = 0; step < 2; step++) {
        const float *rows = f.rows + 3L * (f.row_count - 8 * (step + 1));
        for (int64_t i = 0; i < 8; i++)
            mean[step] += rows[3 * i] / 8.0;
        for (int64_t i = 0; i < 8; i++)
            variance[step] += pow(rows[3 * i] - mean[step], 2) / (7 + epsilon);
        lks_fixture_step(&f, engine, &config.optimizer, 0, step);
    }
    assert_ok(lks_engine_fetch(engine, LKS_STATISTICS, &f.net, &err));
    const lks_param *param = f.net.node[0].param;
    ck_assert_double_eq_tol(param[LKS_PARAM_MEAN].values[0], old * mean[0] + (1 - old) * mean[1], 1e-4);
    ck_assert_double_eq_tol(param[LKS_PARAM_VARIANCE].values[0], old * variance[0] + (1 - old) * variance[1], 1e-6);
    engine->destroy(engine);
    lks_fixture_free(&f);
}
END_TEST

/* With targets far from 0 and zero weights, a weight's gradient is its input after dropout. */
START_TEST(dropout_keeps_its_share_and_the_mean)
{
    enum { WIDTH = 20000 };
    lks_fixture f = lks_fixture_create(&(lks_case){"dropout",
                                                   {1, {WIDTH}},
                                                   LKS_REGRESSION,
                                                   LKS_SUMOFSQUARES,
                                                   1,
                                                   .layers = {{&lks_layer_dense, {1, LKS_LINEAR}, 0.2}}});
    lks_net_initialise(&f.net, LKS_INIT_ZERO, 0);
    for (int i = 0; i < f.row_count * (WIDTH + 2); i++)
        f.rows[i] = 1;
    lks_engine_config config = config_for(_i, (lks_optimizer){});
    lks_engine *engine = lks_fixture_engine(&f, &config);
    static int times_kept[WIDTH];
    for (int step = 0; step < 2; step++) {
        lks_fixture_step(&f, engine, &config.optimizer, 0, step);
        assert_ok(lks_engine_fetch(engine, LKS_GRADIENT, &f.net, &err));
        for (int i = 0; i < WIDTH; i++) {
            double input = f.net.node[0].param[LKS_PARAM_WEIGHTS].values[i] / -2;
            if (input != 0 && input != 1.25)
                ck_abort_msg("input %d became %g", i, input);
            times_kept[i] = (step ? times_kept[i] : 0) + (input != 0);
        }
    }
    double share[3] = {};
    for (int i = 0; i < WIDTH; i++)
        share[times_kept[i]] += 1.0 / WIDTH;
    ck_assert_double_eq_tol(share[2], 0.64, 0.012);
    ck_assert_double_eq_tol(share[0], 0.04, 0.005);
    engine->destroy(engine);
    lks_fixture_free(&f);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, optimizers_and_penalties, 0, 2 * LKS_METHOD_COUNT * LKS_PENALTY_COUNT);
    tcase_add_loop_test(tests, activations, 0, 2 * LKS_ACTIVATION_COUNT);
    tcase_add_loop_test(tests, losses, 0, 2);
    tcase_add_loop_test(tests, running_statistics, 0, 4);
    tcase_add_loop_test(tests, dropout_keeps_its_share_and_the_mean, 0, 2);
}
