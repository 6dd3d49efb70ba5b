/* What a run computes, prints and writes, and what it refuses. */
#include "core/util.h"
#include "io/xml/xml.h"
#include "tests/support/training.h"

#include <math.h>
#include <stdlib.h>

#define NET "RandomSeed=3:Layout=DENSE|16|TANH,LINEAR"
#define STRATEGY ":TrainingStrategy=LearningRate=1e-2,BatchSize=32,TestRepetitions=1,MaxEpochs=3"

static lks_test_result train(const char *options, const char *flags)
{
    return lks_test_lockstep(1, "train --data data.h5 --out run --options '%s' %s", options, flags);
}

static const lks_test_events line_events = {LKS_REGRESSION, 2, 1, .count = 50};

/* Of the line p[0] x0 + p[1] x1 + p[2], without the penalty. */
static double line_loss(const double *p, int first, int count, double *gradient)
{
    double loss = 0;
    for (int e = first; e < first + count; e++) {
        double x[] = {lks_test_input(&line_events, e, 0), lks_test_input(&line_events, e, 1), 1};
        double miss = p[0] * x[0] + p[1] * x[1] + p[2] - lks_test_target(&line_events, e, 0);
        loss += lks_test_weight(e) * miss * miss / count;
        for (int k = 0; gradient && k < 3; k++)
            gradient[k] += 2 * lks_test_weight(e) * miss * x[k] / count;
    }
    return loss;
}

/* One step an epoch, so that the order of events plays no part. */
START_TEST(the_history_is_that_of_the_formulas)
{
    lks_test_enter_scratch();
    lks_test_write_events("data.h5", line_events);
    lks_test_write_events("held.h5", (lks_test_events){LKS_REGRESSION, 2, 1, .first = 50, .count = 20});
    assert_exits(lks_test_lockstep(_i, "train --data data.h5 --validation held.h5 --out run --options 'Layout=LINEAR:"
                                       "WeightInitialization=ZERO:Precision=FP64:NormMode=None:TrainingStrategy="
                                       "Optimizer=SGD,Momentum=0.5,LearningRate=0.2,BatchSize=50,TestRepetitions=1,"
                                       "MaxEpochs=8,Regularization=L2,WeightDecay=0.01,ClipNorm=0.4,DecoupledDecay=0.1,"
                                       "WarmupEpochs=2,Schedule=Cosine'"),
                 0, "Best validation loss");
    lks_test_history history = lks_test_read_history("run");
    ck_assert_int_eq(history.count, 8);
    double p[3] = {}, velocity[3] = {};
    int clipped = 0;
    for (int t = 1; t <= 8; t++) {
        double g[3] = {}, loss = line_loss(p, 0, 50, g), length = hypot(hypot(g[0], g[1]), g[2]);
        double rate = t <= 2 ? 0.1 * t : 0.1 * (1 + cos(M_PI * (t - 3) / 6));
        clipped += length > 0.4;
        for (int k = 0; k < 3; k++) {
            velocity[k] = 0.5 * velocity[k] + g[k] * fmin(1, 0.4 / length) + (k < 2 ? 0.02 * p[k] : 0);
            p[k] -= rate * (velocity[k] + (k < 2 ? 0.1 * p[k] : 0));
        }
        double penalty = 0.01 * (p[0] * p[0] + p[1] * p[1]);
        ck_assert_double_eq_tol(history.row[t - 1].train_loss, loss + penalty, 1e-12);
        ck_assert_double_eq_tol(history.row[t - 1].val_loss, line_loss(p, 50, 20, nullptr) + penalty, 1e-12);
    }
    ck_assert(clipped > 0 && clipped < 8);
}
END_TEST

START_TEST(the_summary_names_the_best_row)
{
    lks_test_enter_with_data(300);
    assert_exits(train(NET STRATEGY ":TrainingStrategy=LearningRate=3e-2,MaxEpochs=400,TestRepetitions=2,"
                                    "ConvergenceSteps=5",
                       ""),
                 0, "Converged");
    lks_test_history history = lks_test_read_history("run");
    int best = 0;
    for (int i = 0; i < history.count; i++)
        best = history.row[i].val_loss < history.row[best].val_loss ? i : best;
    ck_assert_int_eq(history.count, best + 4);
    ck_assert_double_lt(history.row[best].val_loss, 0.6);
    ck_assert_double_eq(lks_test_summary_number("run", "best_val_loss"), history.row[best].val_loss);
    ck_assert_double_eq(lks_test_summary_number("run", "best_epoch"), 2 * (best + 1));
    ck_assert_double_eq(lks_test_summary_number("run", "train_events"), 240);
    ck_assert_double_eq(lks_test_summary_number("run", "ranks"), 1);
    assert_exits(lks_test_shell("ls -A run | xargs"), 0, "best.xml history.csv report.html state.h5 summary.json\n");
}
END_TEST

START_TEST(a_phase_starts_from_the_best_net_and_ends_at_max_epochs)
{
    lks_test_enter_with_data(300);
    assert_exits(train(NET STRATEGY "|Optimizer=SGD,LearningRate=90,BatchSize=7,TestRepetitions=2,MaxEpochs=3|"
                                    "LearningRate=0,BatchSize=500,MaxEpochs=1",
                       ""),
                 0, "of phase 1");
    static const double expected[][2] = {{1, 1}, {1, 2}, {1, 3}, {2, 2}, {2, 3}, {3, 1}};
    lks_test_history history = lks_test_read_history("run");
    ck_assert_int_eq(history.count, LKS_COUNT(expected));
    for (int i = 0; i < history.count; i++)
        ck_assert(history.row[i].phase == expected[i][0] && history.row[i].epoch == expected[i][1]);
    ck_assert_double_gt(history.row[4].val_loss, 1);
    ck_assert_double_eq_tol(history.row[5].val_loss, lks_test_summary_number("run", "best_val_loss"), 1e-7);
}
END_TEST

START_TEST(validation_size_has_three_forms)
{
    static const char *const sizes[] = {"29%", "0.29", "29"};
    lks_test_enter_with_data(100);
    assert_exits(lks_test_lockstep(1, "train --data data.h5 --out run --options '" NET STRATEGY ":ValidationSize=%s'",
                                   sizes[_i]),
                 0, "");
    ck_assert_double_eq(lks_test_summary_number("run", "validation_events"), 29);
}
END_TEST

START_TEST(a_drawn_seed_is_stored_and_repeats_the_run)
{
    lks_test_enter_with_data(200);
    assert_exits(train(NET STRATEGY ":RandomSeed=0", ""), 0, "RandomSeed=");
    assert_exits(train(NET STRATEGY ":RandomSeed=0", ""), 0, "already finished");
    assert_exits(lks_test_lockstep(1, "train --data data.h5 --out again --options '" NET STRATEGY ":RandomSeed=%.0f'",
                                   lks_test_summary_number("run", "seed")),
                 0, "");
    lks_test_assert_identical("run", "again");
}
END_TEST

START_TEST(init_starts_from_the_files_net_and_transforms)
{
    lks_test_enter_with_data(200);
    lks_test_write_events("other.h5", (lks_test_events){LKS_BINARY, 6, 2, .first = 500, .count = 40});
    lks_test_write_events("few.h5", (lks_test_events){LKS_BINARY, 6, 2, .first = 600, .count = 20});
    assert_exits(
        train(NET STRATEGY ":NormMode=None:VarTransform=D,N:Layout=TANH|8,BNORM,LINEAR", "--validation other.h5"), 0,
        "");
    assert_exits(lks_test_lockstep(1, "train --data few.h5 --validation other.h5 --out more --init run/best.xml "
                                      "--options NormMode=None:TrainingStrategy=LearningRate=50,MaxEpochs=1"),
                 0, "holds that net");
    ck_assert_double_eq_tol(lks_test_summary_number("more", "best_val_loss"),
                            lks_test_summary_number("run", "best_val_loss"), 1e-6);
    assert_exits(train("Layout=TANH|9,BNORM,LINEAR", "--init run/best.xml --overwrite"), 2, "its layer 0 is DENSE");
    assert_exits(train("V", "--init run/best.xml --overwrite --x 'x[:,:5]'"), 2, "takes 6 input variables");
    ck_assert(lks_test_exists("run/best.xml"));
}
END_TEST

START_TEST(a_dry_run_prints_the_summary_and_writes_nothing)
{
    static const char *const lines[] = {"129 parameters", "DENSE|16|TANH", "BatchSize=32",
                                        "Weight sum",     "1 rank",        " 1 thread"};
    lks_test_enter_with_data(200);
    lks_test_write_text("net.txt", "# a comment\n" NET "\n" STRATEGY "\n");
    lks_test_result result = lks_test_lockstep(1, "train --data data.h5 --options-file net.txt --dry-run --out a/b");
    for (int i = 0; i < LKS_COUNT(lines); i++)
        assert_exits(result, 0, lines[i]);
    ck_assert(!strstr(result.out, "Train Err.") && !lks_test_exists("a"));
    assert_exits(lks_test_lockstep(1, "train --help"), 0, "Examples:");
}
END_TEST

START_TEST(a_loss_that_is_not_finite_keeps_the_best_net)
{
    lks_test_enter_with_data(200);
    assert_exits(lks_test_lockstep(_i, "train --data data.h5 --out run --options '" NET STRATEGY
                                       "|Optimizer=SGD,LearningRate=1e30:Layout=RELU|8,RELU|8,LINEAR'"),
                 1, "not finite in epoch 1 of phase 2");
    lks_model model;
    assert_ok(lks_xml_read("run/best.xml", &model, &err));
    lks_model_free(&model);
    ck_assert_double_eq(lks_test_summary_number("run", "best_val_loss"), lks_test_read_history("run").row[2].val_loss);
    assert_exits(train(NET STRATEGY, ""), 2, "--overwrite");
}
END_TEST

START_TEST(a_result_is_replaced_only_when_asked)
{
    lks_test_enter_with_data(200);
    assert_exits(lks_test_shell("mkdir run; echo mine >run/best.xml"), 0, "");
    assert_exits(train(NET STRATEGY, ""), 2, "run/best.xml exists");
    assert_exits(train(NET STRATEGY ":ValidationSize=900", "--overwrite"), 2, "ValidationSize");
    assert_exits(lks_test_shell("cat run/best.xml"), 0, "mine");
    assert_exits(train(NET STRATEGY, "--overwrite"), 0, "Best validation loss");
}
END_TEST

static const struct {
    const char *flags, *words;
} refusals[] = {
    {"--options TrainingStrategy=LearningRat=1", "did you mean LearningRate"},
    {"--options TrainingStrategy=MaxEpochs=20DropConfig=0", "missing comma"},
    {"--options 'Layout=DENSE|1e12|RELU,LINEAR'", "Layout"},
    {"--options ValidationSize=200", "training split empty"},
    {"--options ValidationSize=0.001", "validation split empty"},
    {"--options Precision=TF32", "GPU"},
    {"--options-file absent.txt", "absent.txt"},
    {"--data absent.h5", "absent.h5"},
    {"--data cut.h5", "cut.h5"},
    {"--init data.h5", "--init"},
    {"--out data.h5/run", "--out data.h5/run"},
    {"--out /proc", "cannot write"},
    {"--time-limt 5", "did you mean --time-limit"},
    {"--time-limit soon", "--time-limit takes a time"},
    {"--validate-on rank1", "did you mean rank0"},
    {"--threads 0", "--threads takes a whole number"},
};

START_TEST(bad_input_is_refused_by_name_and_leaves_nothing)
{
    lks_test_enter_with_data(200);
    assert_exits(lks_test_shell("head -c 3000 data.h5 >cut.h5"), 0, "");
    assert_exits(train(NET STRATEGY, refusals[_i].flags), 2, refusals[_i].words);
    ck_assert(!lks_test_exists("run"));
}
END_TEST

/* Its second phase needs terabytes of activations. */
START_TEST(a_net_that_cannot_fit_is_refused_before_training)
{
    lks_test_enter_with_data(100000);
    assert_exits(train("Layout=TANH|8e6,LINEAR:TrainingStrategy=BatchSize=1|BatchSize=80000", ""), 2,
                 "BatchSize=80000 need at least");
    ck_assert(!lks_test_exists("run"));
}
END_TEST

START_TEST(separate_jobs_that_should_be_ranks_are_refused)
{
    lks_test_enter_with_data(200);
    assert_exits(lks_test_shell("SLURM_STEP_NUM_TASKS=4 lockstep train --data data.h5 --out run"), 2,
                 "4 separate one-rank jobs");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_history_is_that_of_the_formulas, 1, 3);
    tcase_add_test(tests, the_summary_names_the_best_row);
    tcase_add_test(tests, a_phase_starts_from_the_best_net_and_ends_at_max_epochs);
    tcase_add_loop_test(tests, validation_size_has_three_forms, 0, 3);
    tcase_add_test(tests, a_drawn_seed_is_stored_and_repeats_the_run);
    tcase_add_test(tests, init_starts_from_the_files_net_and_transforms);
    tcase_add_test(tests, a_dry_run_prints_the_summary_and_writes_nothing);
    tcase_add_loop_test(tests, a_loss_that_is_not_finite_keeps_the_best_net, 1, 3);
    tcase_add_test(tests, a_result_is_replaced_only_when_asked);
    tcase_add_loop_test(tests, bad_input_is_refused_by_name_and_leaves_nothing, 0, LKS_COUNT(refusals));
    tcase_add_test(tests, a_net_that_cannot_fit_is_refused_before_training);
    tcase_add_test(tests, separate_jobs_that_should_be_ranks_are_refused);
}
