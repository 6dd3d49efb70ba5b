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
    const lks_file_set files = {(const char *[]){"data.h5", NULL}};
    must_refuse(lks_network_save(n, "net.xml", false), words);
    must_refuse(lks_network_move(n, "CPU"), words);
    must_refuse(lks_network_set_precision(n, "FP64"), words);
    must_refuse(lks_network_get_values(n, "0.weights", doubles, 24), words);
    must_refuse(lks_network_set_values(n, "0.weights", doubles, 24), words);
    must_refuse(lks_network_get_gradient(n, "0.weights", doubles, 24), words);
    must_refuse(lks_network_set_multipliers(n, "0", 1, 1), words);
    must_refuse(lks_network_train(n, e, NULL), words);
    must_refuse(lks_network_train_files(n, &files), words);
    must_refuse(lks_network_start(n, e, NULL), words);
    must_refuse(lks_network_start_files(n, &files), words);
    must_refuse(lks_network_fit_transforms(n, e), words);
    must_refuse(lks_network_train_batch(n, e, NULL), words);
    must_refuse(lks_network_set_learning_rate(n, 1), words);
    must_refuse(lks_network_forward(n, e, floats, e->count), words);
    must_refuse(lks_network_backward(n, floats, e->count, false), words);
    must_refuse(lks_network_predict(n, e, floats, e->count), words);
    must_refuse(lks_network_evaluate(n, e, NULL, NULL), words);
}

static void assert_the_rest_refused(lks_network *n, const char *words)
{
    lks_network *copy;
    must_refuse(lks_network_add_input(n, NULL, 1, (int64_t[]){1}, false), words);
    must_refuse(lks_network_add_layers(n, "LINEAR"), words);
    must_refuse(lks_network_compile(n, NULL, NULL, true), words);
    must_refuse(lks_network_clone(n, &copy), words);
    must_refuse(lks_network_set_threads(n, 1), words);
    must_refuse(lks_network_set_ranks(n, NULL), words);
    must_refuse(lks_network_describe(n, &(lks_network_spec){0}), words);
    must_refuse(lks_network_describe_layer(n, 0, &(lks_layer_spec){0}), words);
    must_refuse(lks_network_describe_parameter(n, 0, &(lks_parameter_spec){0}), words);
    must_refuse(lks_network_on_epoch(n, NULL, NULL), words);
}

START_TEST(null_is_refused)
{
    sample_fill(&data, LKS_BINARY, 0, 10);
    assert_all_refused(NULL, "`network` is NULL");
    assert_the_rest_refused(NULL, "`network` is NULL");
    lks_network *n = sample_network(LKS_BINARY, NET, NULL), *made = n;
    lks_ranks *ranks;
    const lks_status statuses[] = {
        lks_network_create(NULL, 1, &made),
        lks_network_create("binary", 1, NULL),
        lks_network_load(NULL, &made),
        lks_network_load("net.xml", NULL),
        lks_network_clone(n, NULL),
        lks_network_save(n, NULL, false),
        lks_network_add_input(n, NULL, 1, NULL, false),
        lks_network_add_layers(n, NULL),
        lks_network_move(n, NULL),
        lks_network_set_precision(n, NULL),
        lks_network_describe(n, NULL),
        lks_network_describe_layer(n, 0, NULL),
        lks_network_describe_parameter(n, 0, NULL),
        lks_network_get_values(n, NULL, doubles, 24),
        lks_network_get_values(n, "0.weights", NULL, 24),
        lks_network_set_values(n, NULL, doubles, 24),
        lks_network_set_values(n, "0.weights", NULL, 24),
        lks_network_get_gradient(n, NULL, doubles, 24),
        lks_network_get_gradient(n, "0.weights", NULL, 24),
        lks_network_set_multipliers(n, NULL, 1, 1),
        lks_network_train(n, NULL, NULL),
        lks_network_start(n, NULL, NULL),
        lks_network_train_files(n, NULL),
        lks_network_start_files(n, &(lks_file_set){0}),
        lks_network_cancel(NULL),
        lks_network_join(NULL),
        lks_network_fit_transforms(n, NULL),
        lks_network_train_batch(n, NULL, NULL),
        lks_network_forward(n, NULL, floats, 10),
        lks_network_forward(n, &data.events, NULL, 10),
        lks_network_predict(n, NULL, floats, 10),
        lks_network_predict(n, &data.events, NULL, 10),
        lks_network_predict(n, &(lks_events){10, NULL, SAMPLE_WIDTH}, floats, 10),
        lks_network_evaluate(n, NULL, NULL, NULL),
        lks_network_evaluate(n, &(lks_events){10, data.x, SAMPLE_WIDTH, NULL, 1}, NULL, NULL),
        lks_ranks_from_mpi(NULL, &ranks),
        lks_ranks_from_mpi(floats, NULL),
        lks_ranks_from_launcher(NULL),
        lks_ranks_set_deadline(NULL, 1)};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        ck_assert_msg(statuses[i] == LKS_ERR_INPUT, "call %zu gave %d", i, statuses[i]);
    ck_assert_ptr_null(made);
    must(lks_network_forward(n, &data.events, floats, 10));
    must_refuse(lks_network_backward(n, NULL, 10, false), "NULL");
    must(lks_network_destroy(n));
    must(lks_network_destroy(NULL));
    lks_ranks_destroy(NULL);
}
END_TEST

START_TEST(calls_out_of_order_are_refused)
{
    sample_fill(&data, LKS_BINARY, 0, 10);
    lks_network *n;
    must(lks_network_create("binary", 1, &n));
    must_refuse(lks_network_add_layers(n, "LINEAR"), "no input");
    must_refuse(lks_network_compile(n, NET, NULL, true), "no input");
    must(lks_network_add_input(n, NULL, 1, (int64_t[]){SAMPLE_WIDTH}, false));
    must_refuse(lks_network_add_input(n, "b", 1, (int64_t[]){2}, false), "needs a name");
    must(lks_network_add_layers(n, "DENSE|4|TANH"));
    must_refuse(lks_network_add_input(n, "b", 1, (int64_t[]){2}, false), "before lks_network_add_layers");
    must_refuse(lks_network_compile(n, NULL, NULL, true), "needs 1");
    assert_all_refused(n, "must come after lks_network_compile");
    must(lks_network_add_layers(n, "LINEAR"));
    must_refuse(lks_network_compile(n, NET, NULL, true), "either");
    must(lks_network_compile(n, "VarTransform=N", NULL, true));

    must_refuse(lks_network_add_layers(n, "LINEAR"), "must come before lks_network_compile");
    must_refuse(lks_network_compile(n, NET, NULL, true), "fixed");
    must_refuse(lks_network_predict(n, &data.events, floats, 10), "not fitted");
    must_refuse(lks_network_train_batch(n, &data.events, NULL), "not fitted");
    must_refuse(lks_network_save(n, "net.xml", false), "not fitted");
    must(lks_network_fit_transforms(n, &data.events));
    must_refuse(lks_network_join(n), "must follow lks_network_start");
    must_refuse(lks_network_get_gradient(n, "0.weights", doubles, 24), "no gradient");
    must_refuse(lks_network_backward(n, floats, 10, true), "must follow lks_network_forward");
    must(lks_network_forward(n, &data.events, floats, 10));
    must(lks_network_backward(n, floats, 10, true));
    must_refuse(lks_network_backward(n, floats, 10, false), "same weights");
    must_refuse(lks_ranks_from_mpi(floats, &(lks_ranks *){0}), "MPI_Init");
    must(lks_network_destroy(n));
}
END_TEST

static void meddle(void *network, const lks_epoch *epoch)
{
    (void)epoch;
    assert_all_refused(network, "busy");
    must_refuse(lks_network_join(network), "outside the callback");
    must_refuse(lks_network_destroy(network), "busy");
}

START_TEST(a_network_that_trains_takes_no_other_call)
{
    sample_fill(&data, LKS_BINARY, 0, 100);
    lks_network *n = sample_network(LKS_BINARY, NET, NULL);
    must(lks_network_on_epoch(n, meddle, n));
    must(lks_network_train(n, &data.events, NULL));
    must(lks_network_start(n, &data.events, NULL));
    assert_all_refused(n, "busy");
    assert_the_rest_refused(n, "busy");
    must(lks_network_join(n));
    must(lks_network_compile(n, "TrainingStrategy=MaxEpochs=1000000,ConvergenceSteps=1000000", NULL, true));
    must(lks_network_on_epoch(n, NULL, NULL));
    must(lks_network_start(n, &data.events, NULL));
    must(lks_network_destroy(n));
}
END_TEST

START_TEST(wrong_shapes_and_values_change_nothing)
{
    lks_test_enter_scratch();
    lks_test_write_events("narrow.h5", (lks_test_events){LKS_BINARY, 4, 2, 0, 50});
    sample_fill(&data, LKS_BINARY, 0, 50);
    lks_network *n = sample_network(LKS_BINARY, NET, NULL), *before;
    must(lks_network_clone(n, &before));
    const lks_events *e = &data.events;
    must_refuse(lks_network_train(n, &(lks_events){50, data.x, 5, data.y, 1}, NULL), "input_width is 5");
    must_refuse(lks_network_train(n, e, &(lks_events){50, data.x, 6, data.y, 2}), "validation->label_width is 2");
    must_refuse(lks_network_train(n, &(lks_events){0}, NULL), "count is 0");
    must_refuse(lks_network_train(n, &(lks_events){INT64_MAX, data.x, 6, data.y, 1}, NULL), "count");
    must_refuse(lks_network_train(n, &(lks_events){1, data.x, 6, data.y, 1}, NULL), "ValidationSize");
    must_refuse(lks_network_train_batch(n, &(lks_events){-1}, NULL), "count is -1");
    must_refuse(lks_network_train_batch(n, &(lks_events){0}, NULL), "not 0");
    must_refuse(lks_network_fit_transforms(n, &(lks_events){0}), "no events");
    must_refuse(lks_network_evaluate(n, &(lks_events){0}, NULL, NULL), "no mean");
    must_refuse(lks_network_train_files(n, &(lks_file_set){(const char *[]){"narrow.h5", NULL}}), "4 input values");
    must_refuse(lks_network_train_files(n, &(lks_file_set){(const char *[]){"none.h5", NULL}}), "none.h5");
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
    must_refuse(lks_network_describe_layer(n, 3, &(lks_layer_spec){0}), "no layer 3");
    must_refuse(lks_network_describe_parameter(n, -1, &(lks_parameter_spec){0}), "no parameter");
    must_refuse(lks_network_compile(n, "Optimiser=SGD", NULL, true), "did you mean");
    must_refuse(lks_network_compile(n, NULL, "rmse", true), "does not suit");
    must_refuse(lks_network_compile(n, "Precision=TF32", NULL, true), "needs Architecture=GPU");
    must_refuse(lks_network_set_precision(n, "TF32"), "needs Architecture=GPU");
    setenv("LOCKSTEP_CUDA_MODULE", "absent.so", 1);
    must_refuse(lks_network_move(n, "GPU"), "absent.so");

    data.y[7] = 2;
    must_refuse(lks_network_train(n, e, NULL), "event 7 has the label 2");
    data.y[7] = 0.5F;
    must_refuse(lks_network_train_batch(n, e, NULL), "event 7 has the label 0.5");
    data.y[7] = 0;
    data.w[8] = NAN;
    must_refuse(lks_network_evaluate(n, e, NULL, NULL), "event 8 has the weight");
    data.x[2 * SAMPLE_WIDTH + 4] = INFINITY;
    must_refuse(lks_network_predict(n, e, floats, 50), "event 2 has inf as its input 4");

    sample_fill(&data, LKS_BINARY, 0, 50);
    must(lks_network_train(n, e, NULL));
    must(lks_network_train(before, e, NULL));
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
    must_refuse(lks_network_add_input(n, NULL, 4, (int64_t[]){1, 1, 1, 1}, false), "axes");
    must_refuse(lks_network_add_input(n, NULL, 2, (int64_t[]){-3, -3}, false), "above 0");
    must_refuse(lks_network_add_input(n, NULL, 2, (int64_t[]){2, INT64_MAX}, false), "at most");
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
