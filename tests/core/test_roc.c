#include "core/random.h"
#include "core/roc.h"
#include "tests/support/suite.h"

#include <math.h>

enum { EVENTS = 3000 };

typedef struct {
    float score[EVENTS];
    double weight[EVENTS];
} events;

/* The odd ones are the signal. */
static events draw(void)
{
    events e;
    for (int i = 0; i < EVENTS; i++) {
        lks_bits bits = lks_random(1, LKS_DRAW_SAMPLE, 0, 0, (uint64_t)i);
        e.score[i] = (float)(lks_unit_interval(bits.word[0]) - 0.3 * (i % 2 == 0));
        e.weight[i] = lks_unit_interval(bits.word[1]);
    }
    return e;
}

static lks_roc curve_of(const events *e, int first, int last, int64_t limit)
{
    lks_roc roc = {.limit = limit};
    for (int i = first; i < last; i++)
        assert_ok(lks_roc_add(&roc, e->score[i], i % 2, e->weight[i], &err));
    lks_roc_settle(&roc);
    return roc;
}

static const int64_t limits[] = {EVENTS, 1000, 300};

START_TEST(a_small_curve_keeps_its_cuts_exact_and_its_area_close)
{
    events e = draw();
    lks_roc roc = curve_of(&e, 0, EVENTS, limits[_i]);
    lks_working_point point = lks_roc_working_point(&roc, 0.7);
    double all[2] = {}, passed[2] = {}, wins = 0;
    for (int i = 0; i < EVENTS; i++) {
        all[i % 2] += e.weight[i];
        passed[i % 2] += e.weight[i] * (e.score[i] >= point.cut);
        for (int j = 0; i % 2 && j < EVENTS; j += 2)
            wins += e.weight[i] * e.weight[j] * ((e.score[i] > e.score[j]) + (e.score[i] >= e.score[j])) / 2;
    }
    ck_assert_int_le(roc.count, limits[_i]);
    ck_assert_int_le(roc.capacity, limits[_i] * 5 / 4 + 1);
    ck_assert_double_eq_tol(point.signal_efficiency, passed[1] / all[1], 1e-12);
    ck_assert_double_eq_tol(point.background_efficiency, passed[0] / all[0], 1e-12);
    ck_assert_double_eq_tol(lks_roc_area(&roc), wins / (all[0] * all[1]), _i ? 1e-3 : 1e-12);
    lks_roc_free(&roc);
}
END_TEST

START_TEST(merged_parts_are_the_whole)
{
    events e = draw();
    lks_roc whole = curve_of(&e, 0, EVENTS, limits[_i]), merged = curve_of(&e, 0, 200, limits[_i]);
    lks_roc rest = curve_of(&e, 200, EVENTS, limits[_i]);
    assert_ok(lks_roc_merge(&merged, rest.point, rest.count, rest.dropped_bits, &err));
    lks_roc_settle(&merged);
    ck_assert_int_eq(merged.count, whole.count);
    ck_assert_double_eq_tol(lks_roc_area(&merged), lks_roc_area(&whole), 1e-12);
    lks_roc_free(&whole);
    lks_roc_free(&merged);
    lks_roc_free(&rest);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_small_curve_keeps_its_cuts_exact_and_its_area_close, 0, 3);
    tcase_add_loop_test(tests, merged_parts_are_the_whole, 0, 3);
}
