#include "core/order.h"
#include "core/util.h"
#include "tests/support/suite.h"

#include <stdlib.h>

static int64_t draw(int test, int which, int64_t below)
{
    return lks_random(11, LKS_DRAW_SAMPLE, 0, (uint32_t)test, (uint64_t)which).word[0] % below;
}

START_TEST(a_permutation_reaches_every_place_once)
{
    int64_t count = _i < 4 ? _i + 1 : 1 + draw(_i, 0, 5000), reached = 0;
    lks_permutation p = lks_permutation_make(count, lks_random(1, LKS_DRAW_SLOTS, 0, 0, (uint64_t)_i));
    bool *seen = calloc((size_t)count, sizeof *seen);
    for (int64_t i = 0; i < count; i++) {
        int64_t place = lks_permute(&p, i);
        if (place >= 0 && place < count && !seen[place])
            reached += seen[place] = true;
    }
    free(seen);
    ck_assert_int_eq(reached, count);
}
END_TEST

/* 81 degrees of freedom: a fair shuffle passes 150 once in 200,000 tries. */
START_TEST(a_permutation_favours_no_place)
{
    enum { COUNT = 10, KEYS = 20000 };
    double hits[COUNT * COUNT] = {}, expected = (double)KEYS / COUNT, chi_square = 0;
    for (uint64_t key = 0; key < KEYS; key++) {
        lks_permutation p = lks_permutation_make(COUNT, lks_random(1, LKS_DRAW_SLOTS, 0, 0, key));
        for (int i = 0; i < COUNT; i++)
            hits[i * COUNT + lks_permute(&p, i)]++;
    }
    for (int i = 0; i < LKS_COUNT(hits); i++)
        chi_square += (hits[i] - expected) * (hits[i] - expected) / expected;
    ck_assert_double_lt(chi_square * (COUNT - 1) / COUNT, 150);
}
END_TEST

START_TEST(the_split_has_its_exact_count_and_numbers_the_rest)
{
    int64_t events = 2 + draw(_i, 0, 400), held = 0, wrong = 0;
    lks_split split = {(uint64_t)_i, events, 1 + draw(_i, 1, events - 1)};
    for (int64_t event = 0; event < events; event++) {
        if (lks_split_validation_event(&split, held) == event)
            held++;
        else
            wrong += lks_split_held_before(&split, event - held) != held;
    }
    ck_assert_int_eq(held, split.validation_events);
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(the_split_holds_at_the_limit_of_events)
{
    lks_split split = {5, INT64_C(1) << 44, INT64_C(1) << 42};
    int64_t last = lks_split_validation_event(&split, split.validation_events - 1);
    ck_assert(last >= split.events - 4 && last < split.events);
    ck_assert_int_eq(lks_split_held_before(&split, split.events - split.validation_events), split.validation_events);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_permutation_reaches_every_place_once, 0, 30);
    tcase_add_test(tests, a_permutation_favours_no_place);
    tcase_add_loop_test(tests, the_split_has_its_exact_count_and_numbers_the_rest, 0, 30);
    tcase_add_test(tests, the_split_holds_at_the_limit_of_events);
}
