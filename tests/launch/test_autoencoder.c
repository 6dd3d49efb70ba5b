/* Autoencoders and pre-training, as a user runs them. */
#include "core/util.h"
#include "io/xml/xml.h"
#include "tests/support/training.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define TRAIN "train --data data.h5 --threads 1 --options RandomSeed=4:NormMode=None "
#define AUTOENCODER TRAIN "--task autoencoder --options "
#define BRIEFLY ":TrainingStrategy=LearningRate=1e-2,BatchSize=25,TestRepetitions=1,MaxEpochs=2"
/* It gives back what it sees. */
#define COPIER "Layout=LINEAR,LINEAR:WeightInitialization=IDENTITY:TrainingStrategy=LearningRate=0,MaxEpochs=1"

enum { INPUTS = 6, CODES = 2, EVENTS = 100, WEIGHTS = INPUTS * CODES, PARAMS = WEIGHTS + CODES + INPUTS };
static const lks_test_events events = {LKS_BINARY, INPUTS, 2, .count = EVENTS};

/* Of a tied net with one TANH layer. `p` holds its weights, the code's biases and the outputs' biases. */
static double tied_error(const double *p, const double *x, double *code, double *back)
{
    double error = 0;
    for (int c = 0; c < CODES; c++) {
        code[c] = p[WEIGHTS + c];
        for (int i = 0; i < INPUTS; i++)
            code[c] += p[c * INPUTS + i] * x[i];
        code[c] = tanh(code[c]);
    }
    for (int i = 0; i < INPUTS; i++) {
        back[i] = p[WEIGHTS + CODES + i];
        for (int c = 0; c < CODES; c++)
            back[i] += p[c * INPUTS + i] * code[c];
        error += (back[i] - x[i]) * (back[i] - x[i]) / INPUTS;
    }
    return error;
}

static double tied_loss(const double *p, int first, int count)
{
    double loss = 0, x[INPUTS], code[CODES], back[INPUTS];
    for (int e = first; e < first + count; e++) {
        for (int i = 0; i < INPUTS; i++)
            x[i] = lks_test_input(&events, e, i);
        loss += lks_test_weight(e) * tied_error(p, x, code, back) / count;
    }
    return loss;
}

static void descend(double *p, double rate)
{
    double slope[PARAMS];
    for (int k = 0; k < PARAMS; k++) {
        double kept = p[k];
        p[k] = kept + 1e-5;
        slope[k] = tied_loss(p, 0, EVENTS);
        p[k] = kept - 1e-5;
        slope[k] = (slope[k] - tied_loss(p, 0, EVENTS)) / 2e-5;
        p[k] = kept;
    }
    for (int k = 0; k < PARAMS; k++)
        p[k] -= rate * slope[k];
}

#define DESCENT "TrainingStrategy=Optimizer=SGD,Momentum=0,LearningRate=0.5,BatchSize=100,TestRepetitions=1,MaxEpochs=5"

/* Pre-training a layer is training a tied autoencoder of it. */
START_TEST(the_history_is_that_of_the_formulas)
{
    static const char *const runs[] = {AUTOENCODER "'Layout=TANH|2,LINEAR:TiedWeights:" DESCENT "'", TRAIN
                                       "--options 'Layout=TANH|2,TANH|3,LINEAR:" DESCENT ",Pretrain=0|MaxEpochs=1'"};
    lks_test_enter_with_data(EVENTS);
    lks_test_write_events("held.h5", (lks_test_events){LKS_BINARY, INPUTS, 2, .first = EVENTS, .count = 20});
    assert_exits(lks_test_lockstep(1,
                                   "%s --options WeightInitialization=IDENTITY:Precision=FP64 --validation held.h5 "
                                   "--out run",
                                   runs[_i]),
                 0, "");
    lks_test_history history = lks_test_read_history("run");
    double p[PARAMS] = {[0] = 1, [INPUTS + 1] = 1};
    for (int epoch = 0; epoch < 5; epoch++) {
        ck_assert_double_eq_tol(history.row[epoch].train_loss, tied_loss(p, 0, EVENTS), 1e-9);
        descend(p, 0.5);
        ck_assert_double_eq_tol(history.row[epoch].val_loss, tied_loss(p, EVENTS, 20), 1e-9);
    }
}
END_TEST

static void predict(const char *output, float *values, int count)
{
    assert_exits(lks_test_lockstep(1, "predict run/best.xml --data data.h5 --output %s --out %s.h5", output, output), 0,
                 output);
    char path[32];
    snprintf(path, sizeof path, "%s.h5", output);
    lks_test_read_floats(path, output, values, count);
}

static double evaluated(int ranks, const char *flags, const char *key)
{
    lks_test_result result = lks_test_lockstep(ranks, "evaluate run/best.xml %s", flags);
    assert_exits(result, 0, "loss");
    ck_assert(!strstr(result.out, "accuracy"));
    const char *figure = strstr(result.out, key);
    return figure ? strtod(figure + strlen(key), nullptr) : NAN;
}

static double area_by_pairs(const float *scores, const float *labels)
{
    double ordered = 0, all = 0;
    for (int a = 0; a < EVENTS; a++) {
        for (int b = 0; b < EVENTS; b++) {
            double weight = labels[a] * (1 - labels[b]) * lks_test_weight(a) * lks_test_weight(b);
            ordered += weight * (scores[a] > scores[b]);
            all += weight;
        }
    }
    return ordered / all;
}

START_TEST(predict_and_evaluate_give_what_the_saved_weights_imply)
{
    float scores[EVENTS], codes[EVENTS][CODES], reconstruction[EVENTS][INPUTS], labels[EVENTS];
    lks_test_enter_with_data(EVENTS);
    assert_exits(lks_test_lockstep(1, AUTOENCODER
                                   "'Layout=TANH|2,LINEAR:TiedWeights:CorruptionLevel=0.2:VarTransform=N" BRIEFLY
                                   "' --out run"),
                 0, "Reader will refuse");
    assert_exits(lks_test_shell("grep Method= run/best.xml"), 0, "Lockstep::");
    predict("scores", scores, EVENTS);
    predict("code", codes[0], EVENTS * CODES);
    predict("reconstruction", reconstruction[0], EVENTS * INPUTS);
    lks_model model;
    assert_ok(lks_xml_read("run/best.xml", &model, &err));
    double p[PARAMS], x[INPUTS], code[CODES], back[INPUTS], loss = 0, weight = 0;
    memcpy(p, model.net.node[0].param[LKS_PARAM_WEIGHTS].values, WEIGHTS * sizeof *p);
    memcpy(p + WEIGHTS, model.net.node[0].param[LKS_PARAM_BIASES].values, CODES * sizeof *p);
    memcpy(p + WEIGHTS + CODES, model.net.node[1].param[LKS_PARAM_BIASES].values, INPUTS * sizeof *p);
    const float *low = model.transforms.step[0].low, *high = model.transforms.step[0].high;
    for (int e = 0; e < EVENTS; e++) {
        for (int i = 0; i < INPUTS; i++)
            x[i] = 2 * (lks_test_input(&events, e, i) - low[i]) / (high[i] - low[i]) - 1;
        ck_assert_double_eq_tol(scores[e], tied_error(p, x, code, back), 1e-5);
        for (int c = 0; c < CODES; c++)
            ck_assert_double_eq_tol(codes[e][c], code[c], 1e-5);
        for (int i = 0; i < INPUTS; i++)
            ck_assert_double_eq_tol(reconstruction[e][i], low[i] + (back[i] + 1) / 2 * (high[i] - low[i]), 1e-5);
        loss += lks_test_weight(e) * scores[e];
        weight += lks_test_weight(e);
    }
    lks_model_free(&model);
    lks_test_read_floats("data.h5", "y", labels, EVENTS);
    double area = area_by_pairs(scores, labels);
    ck_assert_double_eq_tol(evaluated(1, "--data data.h5 --y none", "loss"), loss / weight, 1e-5);
    ck_assert_double_eq_tol(evaluated(2, "--data data.h5", "auc"), area, 1e-5);
    ck_assert_double_eq_tol(evaluated(1, "--data data.h5 --labels 0=anomaly,1=a,2=b", "auc"), 1 - area, 1e-5);
}
END_TEST

START_TEST(labels_are_needed_only_for_an_auc)
{
    float values[EVENTS * INPUTS];
    lks_test_enter_with_data(EVENTS);
    lks_test_write_events("many.h5", (lks_test_events){LKS_MULTICLASS, INPUTS, 3, .count = EVENTS});
    assert_exits(lks_test_lockstep(1, AUTOENCODER "'Layout=TANH|2,LINEAR" BRIEFLY "' --out run"), 0, "");
    predict("reconstruction", values, EVENTS * INPUTS);
    assert_exits(lks_test_lockstep(1, "train --task autoencoder --data reconstruction.h5 --x reconstruction --dry-run"),
                 0, "learn to copy");
    ck_assert(isnan(evaluated(1, "--data reconstruction.h5 --x reconstruction", "auc")));
    ck_assert(isnan(evaluated(1, "--data many.h5", "auc")));
    double area = evaluated(1, "--class signal=many.h5 --class other=data.h5", "auc");
    ck_assert_double_eq_tol(evaluated(1, "--class first=many.h5 --class second=data.h5", "auc"), 1 - area, 1e-5);
    assert_exits(lks_test_lockstep(1, "evaluate run/best.xml --data many.h5 --y y"), 2, "--labels maps");
    assert_exits(lks_test_lockstep(1, "evaluate run/best.xml --data many.h5 --labels 0=a,1=b,2=c"), 2,
                 "none is named anomaly");
    assert_exits(lks_test_lockstep(1, "evaluate run/best.xml --data data.h5 reconstruction.h5"), 2,
                 "reconstruction.h5");
}
END_TEST

START_TEST(corruption_zeroes_its_share_of_the_inputs_in_training_alone)
{
    lks_test_enter_with_data(5000);
    assert_exits(lks_test_lockstep(1, AUTOENCODER COPIER ":CorruptionLevel=0.3 --w none --out run"), 0, "");
    lks_history_row row = lks_test_read_history("run").row[0];
    /* The inputs are uniform within 1 of 0, or of 0.4 for half of them. */
    ck_assert_double_eq_tol(row.train_loss, 0.3 * (1.0 / 3 + 0.4 * 0.4 / 2), 0.006);
    ck_assert_double_eq(row.val_loss, 0);
}
END_TEST

START_TEST(a_reconstruction_has_the_units_of_the_input)
{
    float values[EVENTS][INPUTS];
    lks_test_enter_with_data(EVENTS);
    assert_exits(lks_test_shell("cp data.h5 held.h5 && lockstep " AUTOENCODER "'" COPIER
                                ":VarTransform=U(_V1_),D(_V4_,_V0_,_V1_),S,P' --validation held.h5 --out run"),
                 0, "");
    predict("reconstruction", values[0], EVENTS * INPUTS);
    for (int e = 0; e < EVENTS; e++)
        for (int i = 0; i < INPUTS; i++)
            ck_assert_float_eq_tol(values[e][i], lks_test_input(&events, e, i), i == 1 ? 1e-2 : 1e-5);
}
END_TEST

#define STACK                                                                                                          \
    "CorruptionLevel=0.2" BRIEFLY                                                                                      \
    ",Pretrain=All,Regularization=L2,WeightDecay=1e-3|LearningRate=1e-2,BatchSize=16,MaxEpochs=1'"

static const char *const whole_runs[] = {
    AUTOENCODER "'Layout=TANH|5,SIGMOID|3|@code,TANH|5,LINEAR:TiedWeights:VarTransform=U:CROSSENTROPY:" STACK,
    TRAIN "--options 'Layout=TANH|8,BNORM,SIGMOID|4,LINEAR:" STACK};

START_TEST(ranks_back_ends_and_stops_change_nothing)
{
    const char *run = whole_runs[_i];
    lks_test_enter_with_data(EVENTS);
    assert_exits(lks_test_lockstep(1, "%s --out one", run), 0, "Phase 2 of 3, pre-training layer");
    assert_exits(lks_test_lockstep(1, "%s --out plain --options Architecture=REFERENCE:Precision=FP64", run), 0, "");
    lks_test_assert_alike("plain", "one", 1e-5);
    assert_exits(lks_test_lockstep(3, "%s --out three --reducer %s", run, _i ? "mpi" : "auto"), 0, "");
    lks_test_assert_alike("plain", "three", 1e-5);
    assert_exits(lks_test_lockstep(1, "%s --out broken --time-limit 1e-3", run), 75, "time limit");
    assert_exits(lks_test_shell("grep best_val_loss broken/summary.json"), 0, "null");
    for (int job = 0; job < 4; job++)
        assert_exits(lks_test_lockstep(1, "%s --out broken --time-limit 1e-3", run), 75, "time limit");
    assert_exits(lks_test_lockstep(1, "%s --out broken", run), 0, "Best validation loss");
    lks_test_assert_identical("one", "broken");
    ck_assert_double_eq(lks_test_summary_number("one", "best_phase"), 3);
}
END_TEST

START_TEST(pretraining_moves_its_own_layer_alone_and_leaves_an_ordinary_net)
{
    lks_model still, moved;
    lks_test_enter_with_data(EVENTS);
    assert_exits(
        lks_test_lockstep(
            1, TRAIN "--options 'Layout=TANH|5,TANH|3,LINEAR:TrainingStrategy=LearningRate=0,MaxEpochs=1' --out still"),
        0, "");
    assert_exits(lks_test_lockstep(1, TRAIN "--init still/best.xml --out moved --options '" BRIEFLY
                                            ",Pretrain=1,DecoupledDecay=1|LearningRate=0,MaxEpochs=1'"),
                 0, "Net: 57 parameters");
    assert_exits(lks_test_shell("grep Method= moved/best.xml"), 0, "DL::");
    assert_ok(lks_xml_read("still/best.xml", &still, &err));
    assert_ok(lks_xml_read("moved/best.xml", &moved, &err));
    for (int n = 0; n < 3; n++) {
        for (int p = LKS_PARAM_WEIGHTS; p <= LKS_PARAM_BIASES; p++) {
            const lks_param *a = &still.net.node[n].param[p], *b = &moved.net.node[n].param[p];
            for (int64_t i = 0; i < a->rows * a->columns; i++)
                ck_assert((a->values[i] != b->values[i]) == (n == 1));
        }
    }
    lks_model_free(&still);
    lks_model_free(&moved);
}
END_TEST

START_TEST(init_keeps_the_loss_and_a_tie_but_makes_none)
{
    lks_test_enter_with_data(EVENTS);
    assert_exits(lks_test_lockstep(1,
                                   AUTOENCODER "'Layout=TANH|2,LINEAR:TiedWeights:VarTransform=U:CROSSENTROPY" BRIEFLY
                                               "' --out tied"),
                 0, "");
    assert_exits(lks_test_lockstep(1, AUTOENCODER "V --init tied/best.xml --dry-run"), 0, "Net: 20 parameters");
    assert_exits(lks_test_lockstep(1, AUTOENCODER "V --init tied/best.xml --dry-run"), 0, "=CROSSENTROPY");
    assert_exits(lks_test_lockstep(1, AUTOENCODER "'!TiedWeights" BRIEFLY "' --init tied/best.xml --out free"), 0,
                 "Net: 32 parameters");
    assert_exits(lks_test_lockstep(1, AUTOENCODER "TiedWeights --init free/best.xml --dry-run"), 2,
                 "weights of its own");
}
END_TEST

START_TEST(what_cannot_work_is_refused)
{
    static const char *const refusals[][2] = {
        {AUTOENCODER "'Layout=TANH|2,LINEAR|5'", "this autoencoder task needs 6"},
        {AUTOENCODER "'Layout=TANH|4,TANH|2,LINEAR:TiedWeights'", "there are 3"},
        {AUTOENCODER "'Layout=TANH|4,TANH|2,TANH|3,LINEAR:TiedWeights'", "mirror the widths"},
        {AUTOENCODER "MUTUALEXCLUSIVE", "needs classes"},
        {AUTOENCODER "CROSSENTROPY:VarTransform=N", "needs inputs from 0 to 1"},
        {AUTOENCODER "'CROSSENTROPY:VarTransform=U:Layout=TANH|2,SIGMOID'", "must be LINEAR"},
        {AUTOENCODER "CorruptionLevel=1", "below 1"},
        {TRAIN "--options CorruptionLevel=0.1", "needs --task autoencoder or"},
        {TRAIN "--options TiedWeights", "needs --task autoencoder"},
        {TRAIN "--options TrainingStrategy=Pretrain=All", "add a phase"},
        {TRAIN "--options 'TrainingStrategy=MaxEpochs=1|Pretrain=0|MaxEpochs=1'", "must come before"},
        {TRAIN "--options 'TrainingStrategy=Pretrain=1|MaxEpochs=1'", "Pretrain=1: that is no hidden"},
        {TRAIN "--options 'TrainingStrategy=Pretrain=Yes|MaxEpochs=1'", "neither All"},
        {TRAIN "--options 'TrainingStrategy=Pretrain=0,DropConfig=0.1|MaxEpochs=1'", "DropConfig does nothing"},
        {TRAIN "--options 'Layout=LINEAR:TrainingStrategy=Pretrain=All|MaxEpochs=1'", "no hidden DENSE"}};
    lks_test_enter_with_data(EVENTS);
    for (int i = 0; i < LKS_COUNT(refusals); i++)
        assert_exits(lks_test_lockstep(1, "%s --out run", refusals[i][0]), 2, refusals[i][1]);
    ck_assert(!lks_test_exists("run"));
    assert_exits(lks_test_lockstep(1, AUTOENCODER "'Layout=TANH|2,SIGMOID' --dry-run"), 0,
                 "the last layer gives 0 to 1");
    assert_exits(lks_test_lockstep(1, TRAIN "--options '" BRIEFLY "' --out run"), 0, "");
    assert_exits(lks_test_lockstep(1, "predict run/best.xml --data data.h5 --output code --out code.h5"), 2,
                 "needs an autoencoder");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_history_is_that_of_the_formulas, 0, 2);
    tcase_add_test(tests, predict_and_evaluate_give_what_the_saved_weights_imply);
    tcase_add_test(tests, labels_are_needed_only_for_an_auc);
    tcase_add_test(tests, corruption_zeroes_its_share_of_the_inputs_in_training_alone);
    tcase_add_test(tests, a_reconstruction_has_the_units_of_the_input);
    tcase_add_loop_test(tests, ranks_back_ends_and_stops_change_nothing, 0, LKS_COUNT(whole_runs));
    tcase_add_test(tests, pretraining_moves_its_own_layer_alone_and_leaves_an_ordinary_net);
    tcase_add_test(tests, init_keeps_the_loss_and_a_tie_but_makes_none);
    tcase_add_test(tests, what_cannot_work_is_refused);
}
