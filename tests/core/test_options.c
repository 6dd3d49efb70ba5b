/* Booking strings: what they mean, and how faults are named. Expected values are TMVA's documented ones. */
#include "core/util.h"
#include "tests/support/models.h"
#include "tests/support/suite.h"

#include <ctype.h>
#include <stdlib.h>

static const lks_shape four = {1, {4}};

/* The resolved options for a task with 2 classes, 3 classes or 2 targets, and the notes. The caller frees them. */
static lks_status resolve(const char *text, lks_task task, lks_shape shape, lks_pairs *pairs, lks_error *err)
{
    lks_options options;
    lks_model model = lks_test_blank_model(task, (int)lks_shape_size(shape), task == LKS_MULTICLASS ? 3 : 2);
    lks_status status = lks_test_book(text, shape, &options, &model, err);
    if (status == LKS_OK)
        status = lks_options_describe(&options, pairs, err);
    for (int i = 0; status == LKS_OK && i < options.notes.count; i++)
        status = lks_pairs_set(pairs, options.notes.item[i].key, options.notes.item[i].value, err);
    lks_options_free(&options);
    lks_model_free(&model);
    return status;
}

#define PHASE "TrainingStrategy.1."
static const struct {
    const char *text, *key, *value; /* a value that ends in "..." is a start */
    lks_task task;
    lks_shape shape;
} meanings[] = {
    {"", "Layout", .value = "DENSE|208|SOFTSIGN,DENSE|1|LINEAR"},
    {"", PHASE "LearningRate", .value = "0.001"},
    {"", PHASE "TestRepetitions", .value = "1"},
    {"", "NormMode", .value = "NumEvents"},
    {"", "ValidationSize", .value = "0.2"},
    {"", "ErrorStrategy", "MUTUALEXCLUSIVE", .task = LKS_MULTICLASS},
    {"CROSSENTROPY", "ErrorStrategy", "SUMOFSQUARES", .task = LKS_REGRESSION},
    {"ErrorStrategy=CROSSENTROPY", "loss", "CROSSENTROPY on a multiclass...", .task = LKS_MULTICLASS},
    {"::sumofsquares::", "ErrorStrategy", .value = "SUMOFSQUARES"},
    {"TrainingStrategy=BatchSize=8", PHASE "LearningRate", .value = "1e-05"},
    {"TrainingStrategy=BatchSize=8", PHASE "TestRepetitions", .value = "7"},
    {"TrainingStrategy=Optimizer=sgd", PHASE "Momentum", .value = "0.3"},
    {"TrainingStrategy=Optimizer=RMSPROP,RMSPROP_rho=.5", PHASE "RMSPROP_rho", .value = "0.5"},
    {"TrainingStrategy=MaxEpochs=1e1,maxepochs=10", PHASE "MaxEpochs", .value = "10"},
    {"TrainingStrategy=BatchSize=8|MaxEpochs=2", "TrainingStrategy.2.BatchSize", .value = "30"},
    {"TrainingStrategy=DropConfig=0.0+0.5+0.5+0.", PHASE "DropConfig", .value = "0+0.5"},
    {"TrainingStrategy=DropConfig=1e-1+0.5e+0", PHASE "DropConfig", .value = "0.1+0.5"},
    {"TrainingStrategy=Repetitions=1,Multithreading=True,Regularization=l2", PHASE "Regularization", .value = "L2"},
    {"TrainingStrategy=Schedule=cosine,WarmupEpochs=0.5", PHASE "WarmupEpochs", .value = "0.5"},
    {"TrainingStrategy=BatchSize=8:TrainingStrategy=MaxEpochs=2", PHASE "BatchSize", .value = "30"},
    {"RandomSeed=1:RandomSeed=2", "RandomSeed", .value = "2"},
    {"ValidationSize=25%", "ValidationSize", .value = "0.25"},
    {"ValidationSize=100", "ValidationSize", .value = "100"},
    {"Architecture=CUDNN", "Architecture", .value = "GPU"},
    {"Architecture=Standard:BatchLayout=1|128|7", "Architecture", .value = "CPU"},
    {"IgnoreNegWeightsInTraining", "IgnoreNegWeightsInTraining", .value = "True"},
    {"IgnoreNegWeightsInTraining=T:!IgnoreNegWeightsInTraining", "IgnoreNegWeightsInTraining", .value = "False"},
    {"Layout=TANH|N*2,n+1|relu,7/2*2,LINEAR", "Layout",
     .value = "DENSE|8|TANH,DENSE|5|RELU,DENSE|6|TANH,DENSE|1|LINEAR"},
    {"Layout=DENSE|sqrt(N)*1.9,DENSE|0", "Layout", "DENSE|3|TANH,DENSE|3|LINEAR", .task = LKS_MULTICLASS},
    {"Layout=BNORM,BNORM|0.9,LINEAR", "Layout", .value = "BNORM|-1|0.0001,BNORM|0.9|0.0001,DENSE|1|LINEAR"},
    {"Layout=RESHAPE|1|1|4|FLAT,LINEAR", "Layout", .value = "RESHAPE|FLAT,DENSE|1|LINEAR"},
    {"Layout=GRU|3|2|2|1,LINEAR", "Layout", .value = "GRU|3|2|2|0|0|0,DENSE|1|LINEAR"},
    {"Layout=GRU|3|2|2|1,LINEAR", "remember", .value = "rememberState=1 is trained and written as 0..."},
    {"Layout=LSTM|3|2|2,LINEAR", "InputLayout", .value = "2|1|2"},
    {"Layout=LSTM|3|2|5,LINEAR", "InputLayout", "5|1|2", .shape = {2, {5, 2}}},
    {"Layout=CONV|2|2|2|1|1|0|0,RESHAPE|FLAT,LINEAR", "InputLayout", "1|5|2", .shape = {2, {5, 2}}},
    {"Layout=MAXPOOL|2|2|1|1,RESHAPE|FLAT,LINEAR", "InputLayout", "1|5|2", .shape = {3, {5, 2, 1}}},
    {"Layout=MAXPOOL|2|2|1|1,RESHAPE|FLAT,LINEAR", "InputLayout", "3|5|2", .shape = {3, {3, 5, 2}}},
    {"Layout=BNORM,LINEAR", "InputLayout", "1|1|30", .shape = {3, {3, 5, 2}}},
    {"VarTransform=Norm+deco,I,G_AllClasses", "VarTransform", .value = "N,D,G"},
    {"VarTransform=N,D,N(_V_)", "VarTransform", "N,D,N", .task = LKS_REGRESSION},
    {"VarTransform=N(v3,_V1_),PCA(_V_)", "VarTransform", .value = "N(_V1_,_V3_),P"},
    {"VarTransform=U(_V_),G(_V0_,_T_),S", "VarTransform", "U(_V0_,_V1_,_V2_,_V3_),G(_V0_,_T0_,_T1_),S",
     .task = LKS_REGRESSION},
};

START_TEST(means_what_it_should)
{
    lks_pairs pairs = {};
    assert_ok(resolve(meanings[_i].text, meanings[_i].task, meanings[_i].shape.axes ? meanings[_i].shape : four, &pairs,
                      &err));
    const char *value = lks_pairs_get(&pairs, meanings[_i].key), *wanted = meanings[_i].value;
    size_t length = strstr(wanted, "...") != nullptr ? strlen(wanted) - 3 : strlen(wanted) + 1;
    ck_assert_msg(value != nullptr && strncmp(value, wanted, length) == 0, "%s gave %s", meanings[_i].text, value);
    lks_pairs_free(&pairs);
}
END_TEST

static const char *const faults[][2] = {
    {"Layuot=LINEAR", "unknown option \"Layuot\"; did you mean Layout?"},
    {"SUMOFSQARES", "did you mean SUMOFSQUARES?"},
    {"Architecture=MPI", "Architecture: unknown value \"MPI\""},
    {"Layout", "Layout: a value is missing"},
    {"!Layout=LINEAR", "\"!\" goes only before a switch"},
    {"'Layout=LINEAR'", "quotation mark"},
    {"BatchSize=8", "belongs inside TrainingStrategy"},
    {"Layout=LINEAR VarTransform=N", "missing colon before VarTransform"},
    {"TrainingStrategy=LearningRat=1e-2", "did you mean LearningRate?"},
    {"TrainingStrategy=MaxEpochs=20DropConfig=0", "missing comma before DropConfig"},
    {"TrainingStrategy=MaxEpochs=2,Architecture=CPU", "put a colon before it"},
    {"TrainingStrategy=LearningRate=0,01", "decimals take a point"},
    {"TrainingStrategy=MaxEpochs=2,MaxEpochs=3", "MaxEpochs is given twice, as 2 and as 3"},
    {"TrainingStrategy=MaxEpochs=2|BatchSize=0", "phase 2: BatchSize: 0 is out of range"},
    {"TrainingStrategy=BatchSize=1.5", "not a whole number"},
    {"TrainingStrategy=LearningRate=nan", "LearningRate: \"nan\" is not a number"},
    {"TrainingStrategy=DropConfig=0+1", "entry 1 would drop every input"},
    {"TrainingStrategy=PlateauEpochs=2", "does nothing with Schedule=Constant"},
    {"ValidationSize=0", "leaves the validation split empty"},
    {"ValidationSize=100%", "leaves the training split empty"},
    {"MUTUALEXCLUSIVE", "would train nothing"},
    {"CreateMVAPdfs", "CreateMVAPdfs is not supported"},
    {"Layout=DENSE|8|RELUU,LINEAR", "layer 0 (DENSE): unknown activation \"RELUU\"; did you mean RELU?"},
    {"Layout=DENCE|8,LINEAR", "layer 0: unknown layer \"DENCE\"; did you mean DENSE?"},
    {"Layout=DENSE|8|TANH DENSE|1|LINEAR", "missing comma before DENSE"},
    {"Layout=TANH|8|LINEAR", "\"LINEAR\" is a second activation"},
    {"Layout=DENSE|1e12,LINEAR", "layer 0 (DENSE): the width \"1e12\" comes to 1e+12"},
    {"Layout=DENSE|N-5,LINEAR", "comes to -1"},
    {"Layout=DENSE|N/8,LINEAR", "comes to 0.5"},
    {"Layout=DENSE|1/0,LINEAR", "comes to inf"},
    {"Layout=DENSE|100000,DENSE|100000,LINEAR", "layer 1 (DENSE): it brings the net to"},
    {"Layout=DENSE|(N+1,LINEAR", "lacks a closing bracket"},
    {"Layout=DENSE|5|LINEAR",
     "its output has shape 5, but this binary task needs 1; end the layout with DENSE|1|LINEAR"},
    {"Layout=CONV|2|2|2|RELU", "too few fields; the form is CONV|Depth|FilterHeight"},
    {"Layout=MAXPOOL|2|2|1|1|1", "too many fields"},
    {"Layout=CONV|2|2|2|0|1|0|0", "layer 0 (CONV): StrideRows: 0 is out of range"},
    {"InputLayout=1|2|2:Layout=CONV|2|1|1|1|1|0|0,LINEAR", "layer 1 (DENSE): its input has shape 2x2x2"},
    {"Layout=RESHAPE|1|2|3,LINEAR", "shape 4, which cannot become 1x2x3"},
    {"Layout=LSTM|3|3|2,LINEAR", "shape 4, but it needs 2x3"},
    {"InputLayout=1|2|2:Layout=MAXPOOL|2|2|1|1", "no layer has anything to train"},
    {"InputLayout=1|1|7", "InputLayout: 7 holds 7 values, but the data has 4"},
    {"VarTransform=Gaus", "did you mean Gauss?"},
    {"VarTransform=N_Signal", "N_Signal is refused"},
    {"VarTransform=N(v7)", "unknown variable \"v7\""},
    {"VarTransform=N(_V4_)", "there is no _V4_"},
    {"VarTransform=N(_T_)", "no variable or target to act on"},
};

START_TEST(names_the_fault)
{
    assert_refused(resolve(faults[_i][0], LKS_BINARY, four, &(lks_pairs){}, &err), faults[_i][1]);
}
END_TEST

START_TEST(blanks_and_case_change_nothing)
{
    const char *text = "!H:V:ErrorStrategy=CROSSENTROPY:VarTransform=N(v1,_V3_),G:InputLayout=1|2|2:"
                       "Layout=CONV|2|1|1|1|1|0|0|RELU,BNORM,RESHAPE|FLAT,TANH|sqrt(N)*4,LINEAR:ValidationSize=10%:"
                       "TrainingStrategy=LearningRate=1e-2,Optimizer=ADADELTA,DropConfig=0+0.5|Regularization=L1";
    char typed[1024], *out = typed;
    for (uint64_t i = 0; text[i] != '\0'; i++) {
        double draw = lks_test_uniform((uint32_t)_i, i);
        *out++ = (char)(draw < 0.5 ? tolower(text[i]) : toupper(text[i]));
        if (strchr(":,|=+", text[i]) != nullptr)
            *out++ = " \n\t\r"[(int)(draw * 64) % 4];
    }
    *out = '\0';
    lks_pairs clean = {}, messy = {};
    assert_ok(resolve(text, LKS_BINARY, four, &clean, &err));
    assert_ok(resolve(typed, LKS_BINARY, four, &messy, &err));
    ck_assert_int_eq(clean.count, messy.count);
    for (int i = 0; i < clean.count; i++)
        ck_assert_str_eq(clean.item[i].value, messy.item[i].value);
    lks_pairs_free(&clean);
    lks_pairs_free(&messy);
}
END_TEST

START_TEST(reads_a_file_as_editors_save_it)
{
    static const char file[] = "\xEF\xBB\xBF# a comment: RandomSeed=1\r\nRandomSeed = 7 : # another\r\n"
                               "TrainingStrategy=\r\n\xC2\xA0 BatchSize=64,\r\n\tMaxEpochs=3\r\n";
    lks_options options;
    assert_ok(lks_options_init(&options, &err));
    assert_ok(lks_options_apply_file(&options, file, strlen(file), &err));
    ck_assert(options.seed == 7 && options.phase[0].batch_size == 64 && options.phase[0].max_epochs == 3);
    assert_refused(lks_options_apply_file(&options, "V\0:\0H\0", 6, &err), "UTF-16");
    assert_refused(lks_options_apply_file(&options, "", 0, &err), "it is empty");
    lks_options_free(&options);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, means_what_it_should, 0, LKS_COUNT(meanings));
    tcase_add_loop_test(tests, names_the_fault, 0, LKS_COUNT(faults));
    tcase_add_loop_test(tests, blanks_and_case_change_nothing, 0, 20);
    tcase_add_test(tests, reads_a_file_as_editors_save_it);
}
