#include "core/schedule.h"
#include "tests/support/suite.h"

#include <math.h>

START_TEST(a_phase_ends_when_the_count_exceeds_convergence_steps)
{
    lks_phase phase = {.convergence_steps = 4};
    lks_convergence convergence = lks_convergence_start(1);
    ck_assert(!lks_convergence_update(&convergence, &phase, 1, 2));
    ck_assert(lks_convergence_update(&convergence, &phase, 0.9, 2));
    ck_assert(!lks_convergence_update(&convergence, &phase, 0.95, 2));
    ck_assert(!lks_convergence_update(&convergence, &phase, 0.95, 2));
    ck_assert(!lks_phase_has_converged(&phase, &convergence));
    ck_assert(!lks_convergence_update(&convergence, &phase, 0.95, 2));
    ck_assert(lks_phase_has_converged(&phase, &convergence));
}
END_TEST

START_TEST(any_loss_beats_a_first_one_that_is_not_finite)
{
    lks_convergence convergence = lks_convergence_start(NAN);
    ck_assert(lks_convergence_update(&convergence, &(lks_phase){}, 1e30, 1));
}
END_TEST

START_TEST(the_rate_warms_up_and_follows_a_cosine)
{
    lks_phase phase = {.learning_rate = 1,
                       .max_epochs = 12,
                       .warmup_epochs = 2,
                       .schedule = LKS_RATE_COSINE,
                       .min_learning_rate = 0.2};
    lks_convergence none = {};
    ck_assert_double_eq_tol(lks_phase_rate(&phase, &none, 10, 1), 0.05, 1e-12);
    ck_assert_double_eq_tol(lks_phase_rate(&phase, &none, 10, 20), 1, 1e-12);
    ck_assert_double_eq_tol(lks_phase_rate(&phase, &none, 10, 21), 1, 1e-12);
    ck_assert_double_eq_tol(lks_phase_rate(&phase, &none, 10, 71), 0.6, 1e-12);
    ck_assert_double_eq_tol(lks_phase_rate(&phase, &none, 10, 120), 0.2002, 1e-5);
}
END_TEST

START_TEST(a_plateau_cuts_the_rate_down_to_its_floor)
{
    static const double losses[] = {2, 2, 0.5, 2, 2, 2, 2}, rates[] = {1, 0.5, 0.5, 0.5, 0.25, 0.25, 0.2};
    lks_phase phase = {.learning_rate = 1,
                       .schedule = LKS_RATE_PLATEAU,
                       .plateau_epochs = 2,
                       .plateau_factor = 0.5,
                       .min_learning_rate = 0.2};
    lks_convergence convergence = lks_convergence_start(1);
    for (int i = 0; i < 7; i++) {
        lks_convergence_update(&convergence, &phase, losses[i], 1);
        ck_assert_double_eq(lks_phase_rate(&phase, &convergence, 10, 100), rates[i]);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_phase_ends_when_the_count_exceeds_convergence_steps);
    tcase_add_test(tests, any_loss_beats_a_first_one_that_is_not_finite);
    tcase_add_test(tests, the_rate_warms_up_and_follows_a_cosine);
    tcase_add_test(tests, a_plateau_cuts_the_rate_down_to_its_floor);
}
