/* Single steps, gradients and parameters. $LKS_TEST_ARCHITECTURE chooses another back end. */
#include "core/util.h"
#include "tests/api/sample.h"

#include <math.h>
#include <stdio.h>

#define ADAM "TrainingStrategy=LearningRate=1e-2,BatchSize=32,MaxEpochs=2,TestRepetitions=1"
#define HIDDEN "Layout=DENSE|8|TANH,DENSE|0|LINEAR:"

static sample data;

/* Logistic regression by the book: gives the mean loss, and its gradient for the weights and then the bias. */
static double logistic(const lks_events *batch, const double *theta, double *gradient)
{
    double loss = 0;
    memset(gradient, 0, (SAMPLE_WIDTH + 1) * sizeof *gradient);
    for (int64_t i = 0; i < batch->count; i++) {
        const float *x = batch->inputs + i * SAMPLE_WIDTH;
        double z = theta[SAMPLE_WIDTH], share = batch->weights[i] / (double)batch->count;
        for (int k = 0; k < SAMPLE_WIDTH; k++)
            z += theta[k] * x[k];
        double p = 1 / (1 + exp(-z));
        loss -= share * log(batch->labels[i] == 1 ? p : 1 - p);
        for (int k = 0; k <= SAMPLE_WIDTH; k++)
            gradient[k] += share * (p - batch->labels[i]) * (k < SAMPLE_WIDTH ? x[k] : 1);
    }
    return loss;
}

START_TEST(steps_follow_the_formulas_whatever_the_batch_size)
{
    static const int counts[] = {16, 5, 40, 1, 40};
    static const double rate_factor[] = {0.5, 2}, decay_factor[] = {3, 0.25};
    sample_fill(&data, LKS_BINARY, 0, 40);
    lks_network *network = sample_network(
        LKS_BINARY, "Layout=LINEAR:TrainingStrategy=Optimizer=SGD,Momentum=0.5,Regularization=L2,WeightDecay=0.01",
        nullptr);
    double theta[SAMPLE_WIDTH + 1] = {0.1, -0.2, 0.3, 0, 0.2, -0.1, 0.4}, velocity[SAMPLE_WIDTH + 1] = {};
    must(lks_network_set_values(network, "0.weights", theta, SAMPLE_WIDTH));
    must(lks_network_set_values(network, "0.biases", theta + SAMPLE_WIDTH, 1));
    must(lks_network_set_multipliers(network, "0.weights", rate_factor[0], decay_factor[0]));
    must(lks_network_set_multipliers(network, "0.biases", rate_factor[1], decay_factor[1]));
    for (int s = 0; s < LKS_COUNT(counts); s++) {
        lks_events batch = sample_part(&data, 0, counts[s]);
        double loss, rate = 0.1 / (s + 1), wanted[SAMPLE_WIDTH + 1], got[SAMPLE_WIDTH + 1], values[SAMPLE_WIDTH + 1];
        must(lks_network_set_learning_rate(network, rate));
        must(lks_network_train_batch(network, &batch, &loss));
        ck_assert_double_eq_tol(loss, logistic(&batch, theta, wanted), 1e-5);
        must(lks_network_get_gradient(network, "0.weights", got, SAMPLE_WIDTH));
        must(lks_network_get_gradient(network, "0.biases", got + SAMPLE_WIDTH, 1));
        must(lks_network_get_values(network, "0.weights", values, SAMPLE_WIDTH));
        must(lks_network_get_values(network, "0.biases", values + SAMPLE_WIDTH, 1));
        for (int k = 0; k <= SAMPLE_WIDTH; k++) {
            velocity[k] = 0.5 * velocity[k] + wanted[k] + 2 * 0.01 * decay_factor[k == SAMPLE_WIDTH] * theta[k];
            theta[k] -= rate * rate_factor[k == SAMPLE_WIDTH] * velocity[k];
            ck_assert_double_eq_tol(got[k], wanted[k], 1e-5);
            ck_assert_double_eq_tol(values[k], theta[k], 1e-5);
        }
    }
    must(lks_network_destroy(network));
}
END_TEST

enum { ROWS = 5, MOST_OUTPUTS = ROWS * SAMPLE_WIDTH };

static double projection(lks_network *network, const float *direction, int64_t size)
{
    float outputs[MOST_OUTPUTS];
    must(lks_network_forward(network, &data.events, outputs, size));
    double sum = 0;
    for (int64_t i = 0; i < size; i++)
        sum += (double)outputs[i] * direction[i];
    return sum;
}

static const struct {
    lks_task task;
    const char *options;
} nets[] = {
    {LKS_MULTICLASS, "Layout=DENSE|4|TANH,BNORM,DENSE|0|LINEAR:" ADAM ",DropConfig=0.5"},
    {LKS_REGRESSION, "InputLayout=3|2:Layout=GRU|2|2|3|0|1,RESHAPE|FLAT,DENSE|0|LINEAR"},
    {LKS_BINARY, "InputLayout=1|2|3:Layout=CONV|2|2|2|1|1|0|0|TANH,RESHAPE|FLAT,DENSE|0|LINEAR"},
    {LKS_AUTOENCODER, "Layout=DENSE|2|TANH,DENSE|0|LINEAR:TiedWeights:CorruptionLevel=0.5"},
};

START_TEST(backward_matches_finite_differences_of_forward)
{
    sample_fill(&data, nets[_i].task, 0, ROWS);
    lks_network *network = sample_network(nets[_i].task, nets[_i].options, nullptr);
    lks_network_spec spec;
    must(lks_network_train_batch(network, &data.events, nullptr));
    must(lks_network_describe(network, &spec));
    int64_t size = ROWS * spec.output_width;
    float direction[MOST_OUTPUTS];
    for (int i = 0; i < size; i++)
        direction[i] = sinf((float)i + 1);
    for (int p = 0; p < spec.parameter_count; p++) {
        lks_parameter_spec param;
        double gradient[64], values[64], step = 4e-3, side[2];
        must(lks_network_describe_parameter(network, p, &param));
        int64_t count = param.rows * param.columns, at = count * 2 / 3;
        if (!param.trained)
            continue;
        projection(network, direction, size);
        must(lks_network_backward(network, direction, size, false));
        must(lks_network_get_gradient(network, param.name, gradient, count));
        must(lks_network_get_values(network, param.name, values, count));
        for (int s = 0; s < 2; s++) {
            values[at] += s ? -2 * step : step;
            must(lks_network_set_values(network, param.name, values, count));
            side[s] = projection(network, direction, size);
        }
        double wanted = (side[0] - side[1]) / (2 * step);
        ck_assert_msg(fabs(gradient[at] - wanted) < 1e-3 + 1e-2 * fabs(wanted), "%s: %g, not %g", param.name,
                      gradient[at], wanted);
    }
    must(lks_network_destroy(network));
}
END_TEST

START_TEST(the_callers_gradient_of_a_loss_trains_as_that_loss)
{
    enum { COUNT = 20, SIZE = COUNT * SAMPLE_OUTPUTS };
    sample_fill(&data, LKS_REGRESSION, 0, COUNT);
    lks_network *own = sample_network(LKS_REGRESSION, HIDDEN ADAM, nullptr), *given, *first;
    must(lks_network_clone(own, &given));
    must(lks_network_clone(own, &first));
    for (int s = 0; s < 5; s++) {
        float z[SIZE];
        must(lks_network_train_batch(own, &data.events, nullptr));
        must(lks_network_forward(given, &data.events, z, SIZE));
        for (int i = 0; i < SIZE; i++)
            z[i] = 2 * data.w[i / SAMPLE_OUTPUTS] * (z[i] - data.y[i]) / SIZE;
        must(s == 2 ? lks_network_train_batch(given, &data.events, nullptr)
                    : lks_network_backward(given, z, SIZE, true));
    }
    ck_assert_double_lt(sample_distance(own, given), 1e-5);
    ck_assert_double_gt(sample_distance(own, first), 0.04);
    must(lks_network_destroy(own));
    must(lks_network_destroy(given));
    must(lks_network_destroy(first));
}
END_TEST

START_TEST(a_frozen_layer_stays_as_it_is)
{
    char options[256];
    snprintf(options, sizeof options,
             "InputLayout=3|2:Layout=LSTM|2|2|3|0|0,DENSE|0|LINEAR:" ADAM ",DecoupledDecay=0.1,Optimizer=%s",
             lks_method_names[_i]);
    sample_fill(&data, LKS_BINARY, 0, 100);
    lks_network *network = sample_network(LKS_BINARY, options, nullptr), *before;
    must(lks_network_train_batch(network, &data.events, nullptr));
    must(lks_network_set_multipliers(network, "0", 0, 1));
    must(lks_network_clone(network, &before));
    must(lks_network_train_batch(network, &data.events, nullptr));
    must(lks_network_train(network, &data.events, nullptr));
    ck_assert_double_gt(sample_distance(network, before), 0);
    double values[2];
    must(lks_network_get_values(before, "1.weights", values, 2));
    must(lks_network_set_values(network, "1.weights", values, 2));
    must(lks_network_get_values(before, "1.biases", values, 1));
    must(lks_network_set_values(network, "1.biases", values, 1));
    ck_assert_double_eq(sample_distance(network, before), 0);
    must(lks_network_destroy(network));
    must(lks_network_destroy(before));
}
END_TEST

START_TEST(a_clone_goes_on_alike_on_any_back_end_and_in_any_precision)
{
    sample_fill(&data, LKS_MULTICLASS, 0, 50);
    lks_network *network = sample_network(LKS_MULTICLASS, HIDDEN "VarTransform=G,D:" ADAM, nullptr), *copy;
    must(lks_network_fit_transforms(network, &data.events));
    must(lks_network_train_batch(network, &data.events, nullptr));
    must(lks_network_clone(network, &copy));
    for (int s = 0; s < 4; s++) {
        lks_network_spec spec;
        must(s % 2 ? lks_network_set_precision(copy, s == 1 ? "FP64" : "fp32")
                   : lks_network_move(copy, s == 0 ? "CPU" : "reference"));
        must(lks_network_describe(copy, &spec));
        ck_assert_ptr_nonnull(strstr(spec.engine, s == 1 || s == 2 ? "FP64" : "FP32"));
        must(lks_network_train_batch(network, &data.events, nullptr));
        must(lks_network_train_batch(copy, &data.events, nullptr));
        ck_assert_double_lt(sample_distance(network, copy), 1e-5);
        sample_assert_same_scores(network, copy, &data.events, 1e-5);
    }
    must(lks_network_destroy(network));
    must(lks_network_destroy(copy));
}
END_TEST

START_TEST(scores_do_not_depend_on_how_the_events_are_cut)
{
    enum { COUNT = 40000 };
    static float x[COUNT * SAMPLE_WIDTH], scores[COUNT];
    for (int i = 0; i < COUNT * SAMPLE_WIDTH; i++)
        x[i] = sinf((float)i);
    lks_network *network = sample_network(LKS_BINARY, "Layout=LINEAR", nullptr);
    must(lks_network_set_threads(network, 2));
    must(lks_network_predict(network, &(lks_events){COUNT, x, SAMPLE_WIDTH}, scores, COUNT));
    for (int64_t i = COUNT - 1; i >= 0; i -= 997) {
        float one;
        must(lks_network_predict(network, &(lks_events){1, x + i * SAMPLE_WIDTH, SAMPLE_WIDTH}, &one, 1));
        ck_assert_float_eq_tol(one, scores[i], 1e-6F);
    }
    must(lks_network_destroy(network));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, steps_follow_the_formulas_whatever_the_batch_size);
    tcase_add_loop_test(tests, backward_matches_finite_differences_of_forward, 0, LKS_COUNT(nets));
    tcase_add_test(tests, the_callers_gradient_of_a_loss_trains_as_that_loss);
    tcase_add_loop_test(tests, a_frozen_layer_stays_as_it_is, 0, LKS_METHOD_COUNT);
    tcase_add_test(tests, a_clone_goes_on_alike_on_any_back_end_and_in_any_precision);
    tcase_add_test(tests, scores_do_not_depend_on_how_the_events_are_cut);
}
