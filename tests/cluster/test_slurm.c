/* The shipped template under the real SLURM of slurm.sh. */
#include "tests/support/training.h"

#define TRAIN                                                                                                          \
    "--data data.h5 --threads 1 --options 'RandomSeed=1:Layout=TANH|256,TANH|256,LINEAR:TrainingStrategy="             \
    "Optimizer=SGD,LearningRate=1e-2,BatchSize=256,MaxEpochs=12,TestRepetitions=1'"

START_TEST(the_cpu_template_requeues_at_its_limit_and_finishes)
{
    lks_test_enter_with_data(20000);
    assert_exits(lks_test_shell(LKS_SOURCE_DIR "/tests/cluster/requeue.sh " TRAIN), 0,
                 "srun COMPLETED 1 mpirun COMPLETED 1 cancelled CANCELLED 0");
    assert_exits(lks_test_shell("cat cancelled.log; test -f cancelled/state.h5"), 0, "stopped by SIGTERM");
    assert_exits(lks_test_lockstep(1, "train " TRAIN " --out whole"), 0, "");
    for (int i = 0; i < 2; i++) {
        const char *launcher = i ? "mpirun" : "srun";
        lks_test_result log = lks_test_shell("cat %s.log", launcher);
        assert_exits(log, 0, "stopped for the time limit");
        assert_exits(log, 0, "Resuming");
        ck_assert_double_eq(lks_test_summary_number(launcher, "ranks"), 2);
        lks_test_assert_alike("whole", launcher, 2e-4);
    }
}
END_TEST

START_TEST(srun_without_mpi_is_refused)
{
    lks_test_enter_with_data(100);
    assert_exits(lks_test_shell("srun --mpi=none -n 2 lockstep train --data data.h5 --out run"), 2, "--mpi=pmix");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, srun_without_mpi_is_refused);
    tcase_add_test(tests, the_cpu_template_requeues_at_its_limit_and_finishes);
}
