#include "core/util.h"
#include "tests/support/command.h"
#include "tests/support/suite.h"

static const char *const routes[][2] = {{"3 dist_exercise auto fp32", "correct on 1 groups"},
                                        {"2 dist_exercise mpi fp32", "correct on 2 groups"},
                                        {"6 dist_exercise mpi fp32", "correct on 6 groups"},
                                        {"3 dist_exercise mpi bf16", "correct on 3 groups"}};

START_TEST(collectives_are_correct)
{
    lks_test_enter_scratch();
    assert_exits(lks_test_shell("$MPIRUN -n %s", routes[_i][0]), 0, routes[_i][1]);
}
END_TEST

START_TEST(a_rank_that_never_comes_is_named)
{
    lks_test_enter_scratch();
    lks_test_result result = lks_test_shell("timeout 60 $MPIRUN -n 3 dist_exercise %s absent", _i ? "mpi" : "auto");
    assert_exits(result, 1, "lockstep: rank 2 on ");
    assert_exits(result, 1, "has not answered for 1 s (--deadline) while exercising");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, collectives_are_correct, 0, LKS_COUNT(routes));
    tcase_add_loop_test(tests, a_rank_that_never_comes_is_named, 0, 2);
}
