/* Wrong calls get an error that names the cause, and leave the network as it was. */
#include "tests/api/sample.h"

#include <math.h>
#include <stdlib.h>

#define NET "Layout=DENSE|4|TANH,BNORM,LINEAR:TrainingStrategy=LearningRate=1e-2,MaxEpochs=3"

static sample data;
static float floats[SAMPLE_EVENTS];
static double doubles[24];

/* Calls that need a compiled network. */
static void assert_all_refused(lks_network *n, const char *words)
{
    const lks_events *e = &data.events;
    const lks_file_set files = {(const char *[]){"data.h5", nullptr}};
    must_refuse(lks_network_save(n, "net.xml", false), words);
    must_refuse(lks_network_move(n, "CPU"), words);
    must_refuse(lks_network_set_precision(n, "FP64"), words);
    must_refuse(lks_network_get_values(n, "0.weights", doubles, 24), words);
    must_refuse(lks_network_set_values(n, "0.weights", doubles, 24), words);
    must_refuse(lks_network_get_gradient(n, "0.weights", doubles, 24), words);
    must_refuse(lks_network_set_multipliers(n, "0", 1, 1), words);
    must_refuse(lks_network_train(n, e, nullptr), words);
    must_refuse(lks_network_train_files(n, &files), words);
    must_refuse(lks_network_start(n, e, nullptr), words);
    must_refuse(lks_network_start_files(n, &files), words);
    must_refuse(lks_network_fit_transforms(n, e), words);
    must_refuse(lks_network_train_batch(n, e, nullptr), words);
    must_refuse(lks_network_set_learning_rate(n, 1), words);
    must_refuse(lks_network_forward(n, e, floats, e->count), words);
    must_refuse(lks_network_backward(n, floats, e->count, false), words);
    must_refuse(lks_network_predict(n, e, floats, e->count), words);
    must_refuse(lks_network_evaluate(n, e, nullptr, nullptr), words);
}

static void assert_the_rest_refused(lks_network *n, const char *words)
{
    lks_network *copy;
    must_refuse(lks_network_add_input(n, nullptr, 1, (int64_t[]){1}, false), words);
    must_refuse(lks_network_add_layers(n, "LINEAR"), words);
    must_refuse(lks_network_compile(n, nullptr, nullptr, true), words);
    must_refuse(lks_network_clone(n, &copy), words);
    must_refuse(lks_network_set_threads(n, 1), words);
    must_refuse(lks_network_set_ranks(n, nullptr), words);
    must_refuse(lks_network_describe(n, &(lks_network_spec){}), words);
    must_refuse(lks_network_describe_layer(n, 0, &(lks_layer_spec){}), words);
    must_refuse(lks_network_describe_parameter(n, 0, &(lks_parameter_spec){}), words);
    must_refuse(lks_network_on_epoch(n, nullptr, nullptr), words);
}

START_TEST(null_is_refused)
{
    sample_fill(&data, LKS_BINARY, 0, 10);
    assert_all_refused(nullptr, "`network` is NULL");
    assert_the_rest_refused(nullptr, "`network` is NULL");
    lks_network *n = sample_network(LKS_BINARY, NET, nullptr), *made = n;
    lks_ranks *ranks;
    const lks_status statuses[] = {
        lks_network_create(nullptr, 1, &made),
        lks_network_create("binary", 1, nullptr),
        lks_network_load(nullptr, &made),
        lks_network_load("net.xml", nullptr),
        lks_network_clone(n, nullptr),
        lks_network_save(n, nullptr, false),
        lks_network_add_input(n, nullptr, 1, nullptr, false),
        lks_network_add_layers(n, nullptr),
        lks_network_move(n, nullptr),
        lks_network_set_precision(n, nullptr),
        lks_network_describe(n, nullptr),
        lks_network_describe_layer(n, 0, nullptr),
        lks_network_describe_parameter(n, 0, nullptr),
        lks_network_get_values(n, nullptr, doubles, 24),
        lks_network_get_values(n, "0.weights", nullptr, 24),
        lks_network_set_values(n, nullptr, doubles, 24),
        lks_network_set_values(n, "0.weights", nullptr, 24),
        lks_network_get_gradient(n, nullptr, doubles, 24),
        lks_network_get_gradient(n, "0.weights", nullptr, 24),
        lks_network_set_multipliers(n, nullptr, 1, 1),
        lks_network_train(n, nullptr, nullptr),
        lks_network_start(n, nullptr, nullptr),
        lks_network_train_files(n, nullptr),
        lks_network_start_files(n, &(lks_file_set){}),
        lks_network_cancel(nullptr),
        lks_network_join(nullptr),
        lks_network_fit_transforms(n, nullptr),
        lks_network_train_batch(n, nullptr, nullptr),
        lks_network_forward(n, nullptr, floats, 10),
        lks_network_forward(n, &data.events, nullptr, 10),
        lks_network_predict(n, nullptr, floats, 10),
        lks_network_predict(n, &data.events, nullptr, 10),
        lks_network_predict(n, &(lks_events){10, nullptr, SAMPLE_WIDTH}, floats, 10),
        lks_network_evaluate(n, nullptr, nullptr, nullptr),
        lks_network_evaluate(n, &(lks_events){10, data.x, SAMPLE_WIDTH, nullptr, 1}, nullptr, nullptr),
        lks_ranks_from_mpi(nullptr, &ranks),
        lks_ranks_from_mpi(floats, nullptr),
        lks_ranks_from_launcher(nullptr),
        lks_ranks_set_deadline(nullptr, 1)};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        ck_assert_msg(statuses[i] == LKS_ERR_INPUT, "call %zu gave %d", i, statuses[i]);
    ck_assert_ptr_null(made);
    must(lks_network_forward(n, &data.events, floats, 10));
    must_refuse(lks_network_backward(n, nullptr, 10, false), "NULL");
    must(lks_network_destroy(n));
    must(lks_network_destroy(nullptr));
    lks_ranks_destroy(nullptr);
}
END_TEST

START_TEST(calls_out_of_order_are_refused)
{
    sample_fill(&data, LKS_BINARY, 0, 10);
    lks_network *n;
    must(lks_network_create("binary", 1, &n));
    must_refuse(lks_network_add_layers(n, "LINEAR"), "no input");
    must_refuse(lks_network_compile(n, NET, nullptr, true), "no input");
    must(lks_network_add_input(n, nullptr, 1, (int64_t[]){SAMPLE_WIDTH}, false));
    must_refuse(lks_network_add_input(n, "b", 1, (int64_t[]){2}, false), "needs a name");
    must(lks_network_add_layers(n, "DENSE|4|TANH"));
    must_refuse(lks_network_add_input(n, "b", 1, (int64_t[]){2}, false), "before lks_network_add_layers");
    must_refuse(lks_network_compile(n, nullptr, nullptr, true), "needs 1");
    assert_all_refused(n, "must come after lks_network_compile");
    must(lks_network_add_layers(n, "LINEAR"));
    must_refuse(lks_network_compile(n, NET, nullptr, true), "either");
    must(lks_network_compile(n, "VarTransform=N", nullptr, true));

    must_refuse(lks_network_add_layers(n, "LINEAR"), "must come before lks_network_compile");
    must_refuse(lks_network_compile(n, NET, nullptr, true), "fixed");
    must_refuse(lks_network_predict(n, &data.events, floats, 10), "not fitted");
    must_refuse(lks_network_train_batch(n, &data.events, nullptr), "not fitted");
    must_refuse(lks_network_save(n, "net.xml", false), "not fitted");
    must(lks_network_fit_transforms(n, &data.events));
    must_refuse(lks_network_join(n), "must follow lks_network_start");
    must_refuse(lks_network_get_gradient(n, "0.weights", doubles, 24), "no gradient");
    must_refuse(lks_network_backward(n, floats, 10, true), "must follow lks_network_forward");
    must(lks_network_forward(n, &data.events, floats, 10));
    must(lks_network_backward(n, floats, 10, true));
    must_refuse(lks_network_backward(n, floats, 10, false), "same weights");
    must_refuse(lks_ranks_from_mpi(floats, &(lks_ranks *){}), "MPI_Init");
    must(lks_network_destroy(n));
}
END_TEST

static void meddle(void *network, const lks_epoch *)
{
    assert_all_refused(network, "busy");
    must_refuse(lks_network_join(network), "outside the callback");
    must_refuse(lks_network_destroy(network), "busy");
}

START_TEST(a_network_that_trains_takes_no_other_call)
{
    sample_fill(&data, LKS_BINARY, 0, 100);
    lks_network *n = sample_network(LKS_BINARY, NET, nullptr);
    must(lks_network_on_epoch(n, meddle, n));
    must(lks_network_train(n, &data.events, nullptr));
    must(lks_network_start(n, &data.events, nullptr));
    assert_all_refused(n, "busy");
    assert_the_rest_refused(n, "busy");
    must(lks_network_join(n));
    must(lks_network_compile(n, "TrainingStrategy=MaxEpochs=1000000,ConvergenceSteps=1000000", nullptr, true));
    must(lks_network_on_epoch(n, nullptr, nullptr));
    must(lks_network_start(n, &data.events, nullptr));
    must(lks_network_destroy(n));
}
END_TEST

START_TEST(wrong_shapes_and_values_change_nothing)
{
    lks_test_enter_scratch();
    lks_test_write_events("narrow.h5", (lks_test_events){LKS_BINARY, 4, 2, 0, 50});
    sample_fill(&data, LKS_BINARY, 0, 50);
    lks_network *n = sample_network(LKS_BINARY, NET, nullptr), *before;
    must(lks_network_clone(n, &before));
    const lks_events *e = &data.events;
    must_refuse(lks_network_train(n, &(lks_events){50, data.x, 5, data.y, 1}, nullptr), "input_width is 5");
    must_refuse(lks_network_train(n, e, &(lks_events){50, data.x, 6, data.y, 2}), "validation->label_width is 2");
    must_refuse(lks_network_train(n, &(lks_events){}, nullptr), "count is 0");
    must_refuse(lks_network_train(n, &(lks_events){INT64_MAX, data.x, 6, data.y, 1}, nullptr), "count");
    must_refuse(lks_network_train(n, &(lks_events){1, data.x, 6, data.y, 1}, nullptr), "ValidationSize");
    must_refuse(lks_network_train_batch(n, &(lks_events){-1}, nullptr), "count is -1");
    must_refuse(lks_network_train_batch(n, &(lks_events){}, nullptr), "not 0");
    must_refuse(lks_network_fit_transforms(n, &(lks_events){}), "no events");
    must_refuse(lks_network_evaluate(n, &(lks_events){}, nullptr, nullptr), "no mean");
    must_refuse(lks_network_train_files(n, &(lks_file_set){(const char *[]){"narrow.h5", nullptr}}), "4 input values");
    must_refuse(lks_network_train_files(n, &(lks_file_set){(const char *[]){"none.h5", nullptr}}), "none.h5");
    must_refuse(lks_network_predict(n, e, floats, 49), "50x1");
    must_refuse(lks_network_forward(n, e, floats, 51), "50x1");
    must(lks_network_forward(n, e, floats, 50));
    must_refuse(lks_network_backward(n, floats, 5, true), "50x1");
    floats[3] = INFINITY;
    must_refuse(lks_network_backward(n, floats, 50, true), "event 3");
    must_refuse(lks_network_get_values(n, "0.weights", doubles, 6), "4x6");
    must_refuse(lks_network_get_values(n, "9.weights", doubles, 24), "no parameter");
    must_refuse(lks_network_set_values(n, "2.biases", (double[]){1e39}, 1), "1e+39");
    must_refuse(lks_network_set_values(n, "1.variance", (double[]){1, 1, -1, 1}, 4), "value 2");
    must_refuse(lks_network_get_gradient(n, "1.mean", doubles, 4), "not trained");
    must_refuse(lks_network_set_multipliers(n, "0.weight", 1, 1), "no trained parameter");
    must_refuse(lks_network_set_multipliers(n, "0", NAN, 1), "finite");
    must_refuse(lks_network_set_learning_rate(n, -1), "0 or more");
    must_refuse(lks_network_set_threads(n, -1), "threads");
    must_refuse(lks_network_describe_layer(n, 3, &(lks_layer_spec){}), "no layer 3");
    must_refuse(lks_network_describe_parameter(n, -1, &(lks_parameter_spec){}), "no parameter");
    must_refuse(lks_network_compile(n, "Optimiser=SGD", nullptr, true), "did you mean");
    must_refuse(lks_network_compile(n, nullptr, "rmse", true), "does not suit");
    must_refuse(lks_network_compile(n, "Precision=TF32", nullptr, true), "needs Architecture=GPU");
    must_refuse(lks_network_set_precision(n, "TF32"), "needs Architecture=GPU");
    setenv("LOCKSTEP_CUDA_MODULE", "absent.so", 1);
    must_refuse(lks_network_move(n, "GPU"), "absent.so");

    data.y[7] = 2;
    must_refuse(lks_network_train(n, e, nullptr), "event 7 has the label 2");
    data.y[7] = 0.5F;
    must_refuse(lks_network_train_batch(n, e, nullptr), "event 7 has the label 0.5");
    data.y[7] = 0;
    data.w[8] = NAN;
    must_refuse(lks_network_evaluate(n, e, nullptr, nullptr), "event 8 has the weight");
    data.x[2 * SAMPLE_WIDTH + 4] = INFINITY;
    must_refuse(lks_network_predict(n, e, floats, 50), "event 2 has inf as its input 4");

    sample_fill(&data, LKS_BINARY, 0, 50);
    must(lks_network_train(n, e, nullptr));
    must(lks_network_train(before, e, nullptr));
    ck_assert_double_eq(sample_distance(n, before), 0);
    must(lks_network_destroy(n));
    must(lks_network_destroy(before));
}
END_TEST

START_TEST(impossible_networks_are_refused)
{
    lks_network *n;
    must_refuse(lks_network_create("binray", 1, &n), "did you mean binary");
    must_refuse(lks_network_create("binary", 2, &n), "must be 1");
    must_refuse(lks_network_create("multiclass", 1, &n), "from 2");
    must_refuse(lks_network_load(LKS_SOURCE_DIR "/CMakeLists.txt", &n), "CMakeLists.txt");
    must(lks_network_create("regression", 2, &n));
    must_refuse(lks_network_add_input(n, nullptr, 4, (int64_t[]){1, 1, 1, 1}, false), "axes");
    must_refuse(lks_network_add_input(n, nullptr, 2, (int64_t[]){-3, -3}, false), "above 0");
    must_refuse(lks_network_add_input(n, nullptr, 2, (int64_t[]){2, INT64_MAX}, false), "at most");
    must_refuse(lks_network_add_input(n, "a b", 1, (int64_t[]){2}, false), "a b");
    must(lks_network_add_input(n, "a", 1, (int64_t[]){2}, false));
    must_refuse(lks_network_add_layers(n, "DENSE|4|TANH:RandomSeed=1"), "colon");
    must_refuse(lks_network_add_layers(n, "DENSE|4|TANH|<b"), "b");
    must(lks_network_add_layers(n, "DENSE|4|TANH"));
    must_refuse(lks_network_add_layers(n, " "), "layer");
    must(lks_network_destroy(n));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, null_is_refused);
    tcase_add_test(tests, calls_out_of_order_are_refused);
    tcase_add_test(tests, a_network_that_trains_takes_no_other_call);
    tcase_add_test(tests, wrong_shapes_and_values_change_nothing);
    tcase_add_test(tests, impossible_networks_are_refused);
}
