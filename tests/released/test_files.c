/* The files that each release wrote keep opening. make.py adds a release's folder, which never changes afterwards. */
#include "core/util.h"
#include "tests/support/training.h"

#include <stdlib.h>

enum { EVENTS = 100 };
static const char *const releases[] = {"0.1.0"};

static void enter_copy(const char *release)
{
    lks_test_enter_scratch();
    assert_exits(lks_test_shell("cp -R '%s/tests/released/%s/.' . && chmod -R u+w .", LKS_SOURCE_DIR, release), 0, "");
}

START_TEST(an_unfinished_run_ends_as_the_unbroken_one_did)
{
    enter_copy(releases[_i]);
    assert_exits(lks_test_lockstep(1, "train --data 'shards/*.h5' --options-file options.txt --out run"), 0,
                 "Resuming");
    lks_test_assert_alike("whole", "run", 2e-4);
}
END_TEST

START_TEST(a_model_gives_the_scores_of_tmvas_reader)
{
    enter_copy(releases[_i]);
    assert_exits(lks_test_lockstep(1, "predict run/best.xml --data 'shards/*.h5' --out scores.h5"), 0, "");
    float scores[EVENTS];
    lks_test_read_floats("scores.h5", "scores", scores, EVENTS);
    char *text = lks_test_read_text("scores.txt"), *at = text;
    for (int i = 0; i < EVENTS; i++) {
        float expected = strtof(at, &at);
        ck_assert_float_eq_tol(scores[i], expected, 1e-5F);
    }
    ck_assert_str_eq(at, "\n");
    free(text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_unfinished_run_ends_as_the_unbroken_one_did, 0, LKS_COUNT(releases));
    tcase_add_loop_test(tests, a_model_gives_the_scores_of_tmvas_reader, 0, LKS_COUNT(releases));
}
