/* Training across the three hosts of hosts.sh. */
#include "tests/support/training.h"

#define THREE_HOSTS "mpirun --oversubscribe -H 10.77.0.1:2,10.77.0.2:1,10.77.0.3:2 -n 5 "
#define TWO_HOSTS "mpirun --oversubscribe -H 10.77.0.1:2,10.77.0.2:2 -n 4 --map-by node "
/* Its gradient fills two buckets. */
#define TRAIN                                                                                                          \
    "lockstep train --data data.h5 --threads 1 --options 'RandomSeed=1:VarTransform=N:Layout=TANH|400,BNORM,TANH|400," \
    "LINEAR:TrainingStrategy=Optimizer=SGD,LearningRate=3e-3,BatchSize=64,MaxEpochs=3,TestRepetitions=1,"              \
    "DropConfig=0+0+0.2,ClipNorm=2' "

START_TEST(several_hosts_match_one_rank)
{
    lks_test_enter_with_data(400);
    assert_exits(lks_test_shell(TRAIN "--out one"), 0, "");
    assert_exits(lks_test_shell("%s" TRAIN "--out many", _i ? TWO_HOSTS : THREE_HOSTS), 0,
                 _i ? "4 ranks on 2 hosts" : "5 ranks on 3 hosts");
    lks_test_assert_alike("one", "many", 2e-4);
}
END_TEST

/* Every step is clipped, and in double any other order of the norm's sum shows. */
START_TEST(hosts_with_unequal_ranks_clip_alike)
{
    lks_test_enter_with_data(400);
    assert_exits(lks_test_shell(THREE_HOSTS
                                "lockstep train --data data.h5 --threads 1 --out run --options '"
                                "RandomSeed=1:Precision=FP64:Layout=TANH|64,TANH|64,LINEAR:TrainingStrategy="
                                "LearningRate=1e-2,BatchSize=32,MaxEpochs=2,ClipNorm=1e-3'"),
                 0, "Best validation loss");
}
END_TEST

START_TEST(collectives_are_correct_with_bf16_between_hosts)
{
    lks_test_enter_scratch();
    assert_exits(lks_test_shell(THREE_HOSTS "--map-by node dist_exercise auto bf16"), 0, "correct on 3 groups");
}
END_TEST

START_TEST(a_silent_rank_on_another_host_is_named)
{
    lks_test_enter_scratch();
    assert_exits(lks_test_shell("timeout 60 " THREE_HOSTS "dist_exercise auto absent"), 1,
                 "rank 4 on host3 has not answered");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, several_hosts_match_one_rank, 0, 2);
    tcase_add_test(tests, hosts_with_unequal_ranks_clip_alike);
    tcase_add_test(tests, collectives_are_correct_with_bf16_between_hosts);
    tcase_add_test(tests, a_silent_rank_on_another_host_is_named);
}
