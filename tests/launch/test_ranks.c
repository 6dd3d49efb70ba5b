/* The rank count changes the speed, not the result. */
#include "core/options/parts.h"
#include "core/util.h"
#include "tests/support/cases.h"
#include "tests/support/training.h"

#include <stdio.h>

/* 386 training events leave a last batch of 2. */
#define TRAIN                                                                                                          \
    "train --data a.h5 b.h5 --options 'RandomSeed=2:ValidationSize=114:VarTransform=N:Layout=TANH|24,BNORM,RELU|12,"   \
    "LINEAR:TrainingStrategy=LearningRate=3e-3,BatchSize=32,TestRepetitions=1,MaxEpochs=3,DropConfig=0.1+0+0.3,"       \
    "Regularization=L2,WeightDecay=1e-3,ClipNorm=0.5|LearningRate=1e-3,BatchSize=5,MaxEpochs=1'"

static void enter_with_two_files(bool sorted)
{
    lks_test_enter_scratch();
    lks_test_write_events("a.h5", (lks_test_events){LKS_MULTICLASS, 5, 3, .count = 487, .sorted = sorted});
    lks_test_write_events("b.h5", (lks_test_events){LKS_MULTICLASS, 5, 3, .first = 487, .count = 13});
}

static const struct {
    int ranks;
    const char *flags;
} placements[] = {{2, ""},
                  {3, "--validate-on rank0"},
                  {7, ""},
                  {1, "--threads 2"},
                  {2, "--reducer mpi"},
                  {3, "--reducer mpi"},
                  {2, "--threads 2"}};

START_TEST(histories_agree)
{
    enter_with_two_files(true);
    assert_exits(lks_test_lockstep(1, TRAIN " --threads 1 --out one"), 0, "");
    assert_exits(lks_test_shell("OMP_WAIT_POLICY=passive $MPIRUN -n %d lockstep " TRAIN " --out many %s",
                                placements[_i].ranks, placements[_i].flags),
                 0, "");
    ck_assert_double_eq(lks_test_summary_number("many", "ranks"), placements[_i].ranks);
    lks_test_assert_alike("one", "many", 2e-4);
}
END_TEST

/* Returns the number of classes or targets. */
static int write_options(const lks_case *sample)
{
    lks_fixture fixture = lks_fixture_create(sample);
    lks_shape input = lks_shape_as_image(sample->input);
    FILE *out = fopen("options.txt", "we");
    ck_assert_ptr_nonnull(out);
    fprintf(out, "RandomSeed=4:ErrorStrategy=%s:InputLayout=%d|%d|%d:Layout=", lks_loss_names[sample->loss],
            (int)input.dim[0], (int)input.dim[1], (int)input.dim[2]);
    lks_layout_print(&fixture.net, out);
    fputs(":TrainingStrategy=Optimizer=SGD,LearningRate=0.02,BatchSize=16,TestRepetitions=1,MaxEpochs=3,DropConfig=",
          out);
    for (int n = 0; n < fixture.net.node_count; n++)
        fprintf(out, "%s%g", n ? "+" : "", sample->layers[n].dropout);
    fclose(out);
    int outputs = sample->task == LKS_BINARY ? 2 : (int)lks_shape_size(lks_net_output(&fixture.net));
    lks_fixture_free(&fixture);
    return outputs;
}

static bool uses(const lks_case *sample, const lks_layer *layer)
{
    for (const lks_case_layer *entry = sample->layers; entry->layer; entry++)
        if (entry->layer == layer)
            return true;
    return false;
}

/* Tries the last two cases with labels that have the layer. */
START_TEST(every_kind_of_layer_trains_alike)
{
    const lks_layer *layer = lks_layer_at(_i);
    int tried = 0;
    for (int c = lks_case_count() - 1; c >= 0 && tried < 2; c--) {
        lks_case sample = lks_case_at(c);
        if (!uses(&sample, layer) || *sample.named[0].name || sample.task == LKS_AUTOENCODER)
            continue;
        lks_test_enter_scratch();
        lks_test_write_events("data.h5", (lks_test_events){sample.task, (int)lks_shape_size(sample.input),
                                                           write_options(&sample), .count = 102});
        for (int ranks = 1; ranks <= 3; ranks += 2)
            assert_exits(
                lks_test_lockstep(ranks, "train --data data.h5 --options-file options.txt --threads 1 --out %d", ranks),
                0, "");
        lks_test_assert_alike("1", "3", 2e-4);
        tried++;
    }
    ck_assert_msg(tried > 0, "%s has no case", layer->keyword);
}
END_TEST

static const char *const shortcuts[] = {"WirePrecision=BF16", "BatchNormStatistics=PerRank", "LocalSteps=3"};

START_TEST(a_shortcut_changes_the_result_a_little)
{
    enter_with_two_files(false);
    assert_exits(lks_test_lockstep(1, TRAIN " --threads 1 --out one"), 0, "");
    assert_exits(lks_test_lockstep(2, TRAIN " --out many --reducer mpi --options %s", shortcuts[_i]), 0, "");
    lks_test_history one = lks_test_read_history("one"), many = lks_test_read_history("many");
    ck_assert_double_ne(one.row[2].val_loss, many.row[2].val_loss);
    ck_assert_double_eq_tol(one.row[2].val_loss, many.row[2].val_loss, _i == 0 ? 1e-3 : 0.05);
}
END_TEST

/* Replicas drift apart in proportion to the rate, so their mean is off by its square. */
START_TEST(local_steps_of_sgd_differ_only_in_the_second_order)
{
    static const char slow[] = "--options 'Layout=TANH|9,LINEAR:TrainingStrategy=Optimizer=SGD,Momentum=0.5,"
                               "LearningRate=1e-3,BatchSize=32,MaxEpochs=3,TestRepetitions=1'";
    enter_with_two_files(false);
    assert_exits(lks_test_lockstep(1, TRAIN " --out one %s", slow), 0, "");
    assert_exits(lks_test_lockstep(3, TRAIN " --out many %s --reducer mpi --options LocalSteps=4", slow), 0, "");
    lks_test_history one = lks_test_read_history("one"), many = lks_test_read_history("many");
    ck_assert_double_ne(one.row[2].val_loss, many.row[2].val_loss);
    ck_assert_double_eq_tol(one.row[2].val_loss, many.row[2].val_loss,
                            0.01 * (one.row[0].val_loss - one.row[2].val_loss));
}
END_TEST

START_TEST(shortcuts_that_need_mixed_classes_refuse_sorted_data)
{
    enter_with_two_files(true);
    assert_exits(lks_test_lockstep(3, TRAIN " --out many --reducer mpi --options %s", shortcuts[_i]), 2,
                 "lockstep shard");
}
END_TEST

START_TEST(the_local_wrapper_starts_ranks_that_doctor_shows)
{
    lks_test_enter_scratch();
    lks_test_result result = lks_test_shell("RANKS=2 lockstep-local doctor --threads 1000");
    assert_exits(result, 0, "2 ranks on 1 host");
    assert_exits(result, 0, "Warning:");
    assert_exits(result, 0, "correct");
    assert_exits(lks_test_shell("CUDA_VISIBLE_DEVICES= lockstep-local --gpus doctor"), 2, "no GPU");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, histories_agree, 0, LKS_COUNT(placements));
    tcase_add_loop_test(tests, every_kind_of_layer_trains_alike, 0, lks_layer_count());
    tcase_add_loop_test(tests, a_shortcut_changes_the_result_a_little, 0, 2);
    tcase_add_test(tests, local_steps_of_sgd_differ_only_in_the_second_order);
    tcase_add_loop_test(tests, shortcuts_that_need_mixed_classes_refuse_sorted_data, 1, LKS_COUNT(shortcuts));
    tcase_add_test(tests, the_local_wrapper_starts_ranks_that_doctor_shows);
}
