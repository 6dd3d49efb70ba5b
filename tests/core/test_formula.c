/* Width formulas. The C compiler gives the expected values. */
#include "core/options/formula.h"
#include "core/util.h"
#include "tests/support/models.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdio.h>

#define N 5.0

static void assert_value(const char *text, double expected)
{
    double value = NAN;
    assert_ok(lks_formula_evaluate(text, N, &value, &err));
    ck_assert_msg(value == expected, "%s gave %g, not %g", text, value, expected);
}

START_TEST(follows_the_rules_of_c)
{
    const int whole_division = 7 / 2 * 2;
    assert_value("7/2*2", whole_division);
    assert_value("7./2*2", 7. / 2 * 2);
    assert_value("N/2*2", N / 2 * 2);
    assert_value("(n+100)*2", (N + 100) * 2);
    assert_value("20-N-3", 20 - N - 3);
    assert_value("2*-N+1e2", 2 * -N + 1e2);
    assert_value("-N^2+30", -pow(N, 2) + 30);
    assert_value("2^3^2", pow(2, pow(3, 2)));
    assert_value("SQRT(N-1)*3", sqrt(N - 1) * 3);
}
END_TEST

/* Grows a formula outwards from N, with brackets only where the order of operations needs them. */
START_TEST(agrees_with_a_formula_built_step_by_step)
{
    char text[256] = "N", inner[128];
    double value = N;
    bool is_sum = false;
    for (uint64_t step = 0; step < 12; step++) {
        int op = (int)(4 * lks_test_uniform((uint32_t)_i, 2 * step));
        int operand = 1 + (int)(9 * lks_test_uniform((uint32_t)_i, 2 * step + 1));
        snprintf(inner, sizeof inner, op >= 2 && is_sum ? "(%.120s)" : "%.120s", text);
        snprintf(text, sizeof text, "%s%c%d", inner, "+-*/"[op], operand);
        value = (double[]){value + operand, value - operand, value * operand, value / operand}[op];
        is_sum = op < 2;
        assert_value(text, value);
    }
}
END_TEST

START_TEST(refuses_what_is_no_formula)
{
    static const char *const texts[] = {"", "N+", "(N", "N)", "2N", "M", "0x10", "inf", "sqrt", "N*/2"};
    double value = 0;
    for (int i = 0; i < LKS_COUNT(texts); i++)
        assert_refused(lks_formula_evaluate(texts[i], N, &value, &err), "the width");
    char deep[1000] = "";
    assert_refused(lks_formula_evaluate(memset(deep, '(', sizeof deep - 1), N, &value, &err), "nested too deeply");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, follows_the_rules_of_c);
    tcase_add_loop_test(tests, agrees_with_a_formula_built_step_by_step, 0, 50);
    tcase_add_test(tests, refuses_what_is_no_formula);
}
