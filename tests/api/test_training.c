/* Whole trainings, beside the program's own. */
#include "core/util.h"
#include "tests/api/sample.h"

#include <glob.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define STRATEGY "TrainingStrategy=LearningRate=1e-2,BatchSize=32,TestRepetitions=1,MaxEpochs="
#define LAYOUT "Layout=DENSE|8|TANH,BNORM,DENSE|0|LINEAR:"

static const struct {
    lks_task task;
    const char *options, *metric;
} cases[] = {
    {LKS_BINARY, LAYOUT "VarTransform=N,D:" STRATEGY "3,DropConfig=0+0.2|BatchSize=50,MaxEpochs=2", "auc"},
    {LKS_MULTICLASS, LAYOUT "VarTransform=G:" STRATEGY "3,Regularization=L2,WeightDecay=1e-3", "accuracy"},
    {LKS_REGRESSION, LAYOUT "VarTransform=N:" STRATEGY "3", "rmse"},
    {LKS_AUTOENCODER, "Layout=DENSE|3|TANH,DENSE|0|LINEAR:TiedWeights:CorruptionLevel=0.1:" STRATEGY "3", nullptr},
    {LKS_BINARY, "Layout=DENSE|4|TANH,LINEAR:" STRATEGY "2,Pretrain=All|LearningRate=1e-2,MaxEpochs=2", "auc"},
};

static sample data, held_out;

typedef struct {
    lks_epoch epoch[16];
    int count, cancel_at;
    lks_network *network;
} diary;

static void note(void *context, const lks_epoch *epoch)
{
    diary *d = context;
    ck_assert_int_lt(d->count, LKS_COUNT(d->epoch));
    d->epoch[d->count++] = *epoch;
    if (d->count == d->cancel_at)
        must(lks_network_cancel(d->network));
}

static void run_program(int c, const char *flags)
{
    lks_test_enter_scratch();
    sample_fill(&data, cases[c].task, 0, SAMPLE_EVENTS);
    sample_fill(&held_out, cases[c].task, 1000, 200);
    lks_test_write_events("data.h5", data.made);
    lks_test_write_events("held.h5", held_out.made);
    assert_exits(
        lks_test_lockstep(1, "train --data data.h5 --out run --threads 1 --task %s %s --options '%s:RandomSeed=7'",
                          lks_task_names[cases[c].task], flags, cases[c].options),
        0, "Best");
}

static void assert_like_program(lks_network *network)
{
    lks_network *saved;
    must(lks_network_load("run/best.xml", &saved));
    ck_assert_double_eq(sample_distance(network, saved), 0);
    sample_assert_same_scores(network, saved, &held_out.events, 1e-5);
    must(lks_network_destroy(saved));
    must(lks_network_destroy(network));
}

START_TEST(arrays_train_as_the_program_does)
{
    run_program(_i, "");
    diary d = {};
    lks_network *network = sample_network(cases[_i].task, cases[_i].options, cases[_i].metric);
    must(lks_network_on_epoch(network, note, &d));
    must(lks_network_train(network, &data.events, nullptr));
    lks_test_history history = lks_test_read_history("run");
    int row = 0;
    for (const lks_epoch *e = d.epoch; e < d.epoch + d.count; e++) {
        ck_assert(e->train_loss > 0);
        if (isnan(e->validation_loss))
            continue;
        ck_assert(e->phase == history.row[row].phase && (double)e->epoch == history.row[row].epoch);
        ck_assert_double_eq_tol(e->train_loss, history.row[row].train_loss, 1e-6 * e->train_loss);
        ck_assert_double_eq_tol(e->validation_loss, history.row[row++].val_loss, 1e-6 * e->validation_loss);
    }
    ck_assert_int_eq(row, history.count);
    assert_like_program(network);
}
END_TEST

static double reported(const char *json, const char *key)
{
    char quoted[32];
    snprintf(quoted, sizeof quoted, "\"%s\":", key);
    ck_assert_msg(strstr(json, quoted), "no %s in %s", key, json);
    return strtod(strstr(json, quoted) + strlen(quoted), nullptr);
}

START_TEST(validation_arrays_and_files_give_the_programs_measures)
{
    run_program(_i, "--validation held.h5");
    diary d = {};
    lks_network *network = sample_network(cases[_i].task, cases[_i].options, cases[_i].metric), *twin;
    must(lks_network_clone(network, &twin));
    must(lks_network_on_epoch(network, note, &d));
    must(lks_network_train(network, &data.events, &held_out.events));
    must(lks_network_start_files(twin, &(lks_file_set){(const char *[]){"data.h5", nullptr},
                                                       .validation = (const char *[]){"he*.h5", nullptr}}));
    must(lks_network_join(twin));

    double loss, metric, at_best = NAN;
    must(lks_network_evaluate(network, &held_out.events, &loss, &metric));
    lks_test_result ran = lks_test_lockstep(1, "evaluate run/best.xml --data held.h5 --json");
    ck_assert_double_eq_tol(loss, reported(ran.out, "loss"), 1e-5);
    for (int e = 0; e < d.count; e++)
        at_best = d.epoch[e].best ? d.epoch[e].metric : at_best;
    if (cases[_i].metric) {
        ck_assert_double_eq_tol(metric, reported(ran.out, cases[_i].metric), 1e-5);
        /* NormMode reweights the classes of a validation. */
        ck_assert_double_eq_tol(at_best, metric, cases[_i].task == LKS_MULTICLASS ? 0.02 : 1e-4 * metric);
    } else {
        ck_assert(isnan(metric) && isnan(at_best));
    }
    assert_like_program(network);
    assert_like_program(twin);
}
END_TEST

START_TEST(layers_added_one_by_one_get_their_shapes)
{
    static const struct {
        const char *layer;
        int64_t shape[3];
    } steps[] = {{"CONV|4|3|3|1|1|1|1|RELU", {4, 8, 6}},
                 {"MAXPOOL|2|2|2|2", {4, 4, 3}},
                 {"RESHAPE|FLAT", {48}},
                 {"DENSE|5|TANH|@hidden", {5}},
                 {"DENSE|0|LINEAR", {7}}};
    lks_network *network;
    must(lks_network_create("multiclass", 7, &network));
    must(lks_network_add_input(network, nullptr, 3, (int64_t[]){2, 8, 6}, false));
    for (int i = 0; i < LKS_COUNT(steps); i++) {
        lks_layer_spec layer;
        must_refuse(lks_network_add_layers(network, "MAXPOOL|99|99|1|1"), "MAXPOOL");
        must(lks_network_add_layers(network, steps[i].layer));
        must(lks_network_describe_layer(network, i, &layer));
        ck_assert_mem_eq(layer.shape, steps[i].shape, sizeof layer.shape);
    }
    must(lks_network_compile(network, nullptr, "accuracy", true));
    lks_parameter_spec param;
    must(lks_network_describe_parameter(network, 2, &param));
    ck_assert_str_eq(param.name, "hidden.weights");
    ck_assert(param.rows == 5 && param.columns == 48 && param.trained && param.decay_multiplier == 1);
    must(lks_network_destroy(network));
}
END_TEST

START_TEST(padding_is_not_read)
{
    enum { COUNT = 64, WIDTH = 3 * 2 + 1 + 3 };
    static float x[COUNT][WIDTH], y[COUNT], scores[COUNT], again[COUNT];
    for (int i = 0; i < COUNT; i++) {
        float sign = (y[i] = (float)(i % 2)) * 2 - 1;
        memcpy(x[i], (float[WIDTH]){sign, 0.01F * (float)i, NAN, NAN, sign, 1, 0.5F, 1, 0, 2}, sizeof x[i]);
    }
    lks_events events = {COUNT, x[0], WIDTH, y, 1, nullptr};
    lks_network *network;
    must(lks_network_create("binary", 1, &network));
    must(lks_network_add_input(network, "tracks", 2, (int64_t[]){3, 2}, true));
    must(lks_network_add_input(network, "jets", 1, (int64_t[]){1}, false));
    must(lks_network_add_layers(network, "DENSE|4|TANH|<tracks,REDUCE|MEAN|0|@pooled"));
    must(lks_network_add_layers(network, "CONCAT|-1|<pooled|<jets,LINEAR"));
    must(lks_network_compile(network, "RandomSeed=1:" STRATEGY "40", "auc", true));
    must(lks_network_train(network, &events, nullptr));
    double auc;
    must(lks_network_evaluate(network, &events, nullptr, &auc));
    ck_assert_double_eq(auc, 1);
    must(lks_network_predict(network, &events, scores, COUNT));
    x[5][2] = x[5][3] = 1e6F;
    must(lks_network_predict(network, &events, again, COUNT));
    ck_assert_mem_eq(scores, again, sizeof scores);
    must(lks_network_destroy(network));
}
END_TEST

START_TEST(unshuffled_training_does_not_depend_on_the_seed)
{
    sample_fill(&data, LKS_BINARY, 0, SAMPLE_EVENTS);
    lks_network *a = sample_network(LKS_BINARY, LAYOUT STRATEGY "2", nullptr), *b;
    must(lks_network_clone(a, &b));
    must(lks_network_compile(a, "RandomSeed=1", nullptr, _i));
    must(lks_network_compile(b, "RandomSeed=2", nullptr, _i));
    must(lks_network_train(a, &data.events, &data.events));
    must(lks_network_train(b, &data.events, &data.events));
    ck_assert_int_eq(sample_distance(a, b) > 0, _i);
    must(lks_network_destroy(a));
    must(lks_network_destroy(b));
}
END_TEST

START_TEST(a_cancelled_training_keeps_its_best_weights)
{
    sample_fill(&data, LKS_BINARY, 0, SAMPLE_EVENTS);
    lks_network *brief = sample_network(LKS_BINARY, LAYOUT STRATEGY "3", nullptr);
    diary d = {.cancel_at = 3, .network = sample_network(LKS_BINARY, LAYOUT STRATEGY "1000", nullptr)};
    must(lks_network_train(brief, &data.events, nullptr));
    must(lks_network_on_epoch(d.network, note, &d));
    if (_i)
        must(lks_network_start(d.network, &data.events, nullptr));
    must_end(_i ? lks_network_join(d.network) : lks_network_train(d.network, &data.events, nullptr), LKS_UNFINISHED,
             "cancelled");
    ck_assert_int_eq(d.count, 3);
    ck_assert_double_eq(sample_distance(brief, d.network), 0);
    must(lks_network_destroy(brief));
    must(lks_network_destroy(d.network));
}
END_TEST

START_TEST(a_loaded_network_is_tuned_behind_its_own_transforms)
{
    run_program(0, "");
    assert_exits(lks_test_lockstep(1, "train --data held.h5 --init run/best.xml --out tuned --threads 1 --options "
                                      "RandomSeed=3:" STRATEGY "2"),
                 0, "tuned/best.xml");
    lks_network *network;
    must(lks_network_load("run/best.xml", &network));
    must(lks_network_compile(network, "RandomSeed=3:" STRATEGY "2", nullptr, true));
    must(lks_network_train(network, &held_out.events, nullptr));
    must_refuse(lks_network_save(network, "run/best.xml", false), "exists");
    must(lks_network_save(network, "mine.xml", false));
    assert_exits(lks_test_lockstep(1, "evaluate mine.xml --data data.h5"), 0, "auc");
    assert_exits(lks_test_shell("cp tuned/best.xml run/ && echo done"), 0, "done");
    assert_like_program(network);
}
END_TEST

START_TEST(every_file_that_tmva_wrote_loads_and_clones)
{
    glob_t found;
    ck_assert_int_eq(glob(LKS_SOURCE_DIR "/tests/io/tmva_cases/*/model.xml", 0, nullptr, &found), 0);
    for (size_t f = 0; f < found.gl_pathc; f++) {
        lks_network *network, *copy;
        lks_network_spec spec;
        ck_assert_msg(lks_network_load(found.gl_pathv[f], &network) == LKS_OK, "%s", lks_last_error());
        must(lks_network_clone(network, &copy));
        ck_assert_msg(lks_network_compile(copy, STRATEGY "1", nullptr, true) == LKS_OK, "%s: %s", found.gl_pathv[f],
                      lks_last_error());
        must(lks_network_describe(network, &spec));
        sample_fill(&data, LKS_BINARY, 0, SAMPLE_EVENTS);
        sample_assert_same_scores(network, copy, &(lks_events){4, data.x, spec.input_width}, 0);
        must(lks_network_destroy(network));
        must(lks_network_destroy(copy));
    }
    globfree(&found);
}
END_TEST

START_TEST(a_decimal_comma_in_the_callers_locale_changes_nothing)
{
    run_program(0, "");
    lks_test_write_text("comma", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
    lks_test_write_text("ascii", "<code_set_name> ASCII\nCHARMAP\n<U002C> \\x2c\nEND CHARMAP\n");
    lks_test_shell("localedef -c -f ./ascii -i ./comma ./xx_XX");
    setenv("LOCPATH", ".", 1);
    ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "xx_XX"));
    unsetenv("LOCPATH");
    lks_network *network = sample_network(cases[0].task, cases[0].options, nullptr);
    must(lks_network_start(network, &data.events, nullptr));
    must(lks_network_join(network));
    must(lks_network_save(network, "run/best.xml", true));
    assert_like_program(network);
    ck_assert_str_eq(localeconv()->decimal_point, ",");
    assert_exits(lks_test_lockstep(1, "evaluate run/best.xml --data data.h5"), 0, "auc");
}
END_TEST

START_TEST(it_runs_on_the_callers_communicator)
{
    lks_test_enter_scratch();
    assert_exits(lks_test_shell("$MPIRUN -n 3 api_embedded"), 0, "all is well");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, arrays_train_as_the_program_does, 0, LKS_COUNT(cases));
    tcase_add_loop_test(tests, validation_arrays_and_files_give_the_programs_measures, 0, LKS_COUNT(cases));
    tcase_add_test(tests, layers_added_one_by_one_get_their_shapes);
    tcase_add_test(tests, padding_is_not_read);
    tcase_add_loop_test(tests, unshuffled_training_does_not_depend_on_the_seed, 0, 2);
    tcase_add_loop_test(tests, a_cancelled_training_keeps_its_best_weights, 0, 2);
    tcase_add_test(tests, a_loaded_network_is_tuned_behind_its_own_transforms);
    tcase_add_test(tests, every_file_that_tmva_wrote_loads_and_clones);
    tcase_add_test(tests, a_decimal_comma_in_the_callers_locale_changes_nothing);
    tcase_add_test(tests, it_runs_on_the_callers_communicator);
}
