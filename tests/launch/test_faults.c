/* A fault on one rank ends all ranks, with one message. */
#include "tests/support/training.h"

#include <signal.h>

#define TRAIN                                                                                                          \
    "lockstep train --data data.h5 --deadline 2 --options 'RandomSeed=1:Layout=TANH|8,LINEAR:TrainingStrategy="        \
    "MaxEpochs=1e6,ConvergenceSteps=1e6,TestRepetitions=50' --out $PWD/run"

static void assert_one_message(lks_test_result result, int status, const char *words)
{
    assert_exits(result, status, words);
    const char *first = strstr(result.err, "lockstep: ");
    ck_assert_msg(first && !strstr(first + 1, "lockstep: "), "%.3000s", result.err);
}

/* The second of three ranks sees another folder, as on a host with a bad mount. */
static lks_test_result train_with_odd_rank(const char *flags)
{
    return lks_test_shell("timeout 60 $MPIRUN -n 1 " TRAIN " : -n 1 --wdir odd " TRAIN " %s : -n 1 " TRAIN, flags);
}

START_TEST(a_file_that_one_rank_cannot_open)
{
    lks_test_enter_with_data(300);
    assert_exits(lks_test_shell("mkdir odd"), 0, "");
    assert_one_message(train_with_odd_rank(""), 2, "data.h5");
}
END_TEST

START_TEST(rows_that_one_rank_cannot_use)
{
    lks_test_enter_with_data(3000);
    assert_exits(lks_test_shell("mkdir odd; cp data.h5 odd; head -c 8 /dev/zero | tr '\\0' '\\377' | "
                                "dd of=odd/data.h5 bs=1 seek=38000 conv=notrunc"),
                 0, "");
    assert_one_message(train_with_odd_rank(""), 2, "column");
}
END_TEST

START_TEST(a_replica_that_differs)
{
    lks_test_enter_with_data(300);
    assert_one_message(lks_test_shell("timeout 60 $MPIRUN -n 1 " TRAIN " --reducer mpi --options V : -n 1 " TRAIN
                                      " --reducer mpi --options TrainingStrategy=LearningRate=2e-5,TestRepetitions=50"),
                       1, "its replica differs from rank 0's");
}
END_TEST

START_TEST(a_save_that_fails)
{
    lks_test_enter_with_data(300);
    assert_exits(lks_test_shell("mkdir -p run/.state.h5.part"), 0, "");
    assert_one_message(lks_test_shell("timeout 60 $MPIRUN -n 3 " TRAIN " --checkpoint-every 0.01"), 1, "cannot write");
    ck_assert(lks_test_exists("run/.unsaved"));
}
END_TEST

static lks_test_result signal_rank_during_steps(const char *command, int signal_number)
{
    lks_test_enter_with_data(300);
    int launcher = lks_test_start("%s", command);
    lks_test_await_log("Train Err.");
    int rank = lks_test_rank_process(launcher, 1);
    ck_assert(rank > 0 && kill(rank, signal_number) == 0);
    return lks_test_finish(launcher);
}

/* This launcher lets the others live on, as srun does without --kill-on-bad-exit. */
START_TEST(a_rank_that_dies_in_a_step)
{
    lks_test_result result = signal_rank_during_steps("$MPIRUN --enable-recovery -n 2 " TRAIN, SIGKILL);
    ck_assert_msg(strstr(result.err, "lockstep: rank 1 on ") && strstr(result.err, "has died while"), "%s", result.err);
}
END_TEST

START_TEST(a_rank_that_is_stopped)
{
    lks_test_result result = signal_rank_during_steps(
        _i ? "$MPIRUN -n 3 " TRAIN " --reducer mpi" : "$MPIRUN -n 3 " TRAIN " --reducer auto", SIGSTOP);
    assert_one_message(result, 1, "lockstep: rank 1 on ");
    assert_exits(result, 1, "was stopped by a signal while");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_file_that_one_rank_cannot_open);
    tcase_add_test(tests, rows_that_one_rank_cannot_use);
    tcase_add_test(tests, a_replica_that_differs);
    tcase_add_test(tests, a_save_that_fails);
    tcase_add_test(tests, a_rank_that_dies_in_a_step);
    tcase_add_loop_test(tests, a_rank_that_is_stopped, 0, 2);
}
