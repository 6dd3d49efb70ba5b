/* Fitted transforms have the properties that define them, on any number of ranks. */
#include "core/util.h"
#include "launch/fit/fit.h"
#include "tests/support/models.h"
#include "tests/support/suite.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* Three skewed, correlated variables of very different scales; a constant; a copy of the first; a target; a weight. */
enum { CONSTANT = 3, COPY, TARGET, WEIGHT, WIDTH };
enum { VARYING = 3, ROWS = 6000, MOST_RANKS = 7 };
static float raw[ROWS][WIDTH], rows[ROWS][WIDTH];

static void make_rows(void)
{
    for (uint64_t r = 0; r < ROWS; r++) {
        double a = -log(lks_test_uniform(1, r)), b = lks_test_uniform(2, r), c = lks_test_uniform(3, r);
        const double row[] = {a, 1e5 * (a + 3 * b), 1e-4 * (c - b), 7, a, 50 + 9 * a * c, 0.5 + a * b};
        for (int i = 0; i < WIDTH; i++)
            raw[r][i] = (float)row[i];
    }
}

static lks_model booked(const char *transforms)
{
    char text[80];
    lks_options options;
    lks_model model = lks_test_blank_model(LKS_REGRESSION, TARGET, 1);
    snprintf(text, sizeof text, "VarTransform=%s", transforms);
    assert_ok(lks_test_book(text, (lks_shape){1, {TARGET}}, &options, &model, &err));
    lks_options_free(&options);
    return model;
}

static void transform(const lks_model *model)
{
    lks_model_prepare(model, memcpy(rows, raw, sizeof raw), ROWS, true);
}

/* Leaves the result in `rows`. */
static void fit_and_transform(const char *transforms)
{
    lks_model model = booked(transforms);
    assert_ok(lks_test_fit(&model, &raw[0][0], ROWS, &err));
    transform(&model);
    lks_model_free(&model);
}

/* The mean of column i times column j, where -1 stands for a column of ones. */
static double moment(int i, int j, bool weighted)
{
    double sum = 0, total = 0;
    for (int r = 0; r < ROWS; r++) {
        double weight = weighted ? fabsf(raw[r][WEIGHT]) : 1;
        sum += weight * rows[r][i] * (j < 0 ? 1 : rows[r][j]);
        total += weight;
    }
    return sum / total;
}

static double covariance(int i, int j, bool weighted)
{
    return moment(i, j, weighted) - moment(i, -1, weighted) * moment(j, -1, weighted);
}

START_TEST(normalise_spans_minus_one_to_one)
{
    fit_and_transform("N");
    for (int i = 0; i <= TARGET; i++) {
        float low = INFINITY, high = -INFINITY;
        for (int r = 0; r < ROWS; r++) {
            low = fminf(low, rows[r][i]);
            high = fmaxf(high, rows[r][i]);
        }
        ck_assert_float_eq_tol(low, i == CONSTANT ? 0 : -1, 1e-6);
        ck_assert_float_eq_tol(high, i == CONSTANT ? 0 : 1, 1e-6);
    }
    ck_assert_float_eq(rows[5][WEIGHT], raw[5][WEIGHT]);
}
END_TEST

START_TEST(standardise_gives_mean_zero_and_variance_one)
{
    raw[0][WEIGHT] = -3;
    fit_and_transform("S");
    for (int i = 0; i <= TARGET; i++) {
        ck_assert_double_eq_tol(moment(i, -1, true), 0, 1e-6);
        ck_assert_double_eq_tol(moment(i, i, true), i != CONSTANT, 1e-6);
    }
}
END_TEST

START_TEST(decorrelate_is_the_symmetric_inverse_root)
{
    lks_model model = booked("D(v0,v1,v2,v3)");
    assert_ok(lks_test_fit(&model, &raw[0][0], ROWS, &err));
    transform(&model);
    const double *matrix = model.transforms.step[0].matrix;
    for (int i = 0; i < VARYING; i++)
        for (int j = 0; j < VARYING; j++) {
            ck_assert_double_eq_tol(covariance(i, j, true), i == j, 1e-5);
            ck_assert_double_eq_tol(matrix[4 * i + j], matrix[4 * j + i], 1e-9);
        }
    ck_assert_float_eq_tol(rows[0][CONSTANT], 1, 1e-5);
    lks_model_free(&model);
}
END_TEST

START_TEST(decorrelate_does_not_blow_up_dependent_columns)
{
    fit_and_transform("D");
    double total = 0;
    for (int i = 0; i < TARGET; i++)
        total += covariance(i, i, true);
    ck_assert_double_eq_tol(total, VARYING, 1e-4);
}
END_TEST

START_TEST(pca_rotates_onto_falling_variances)
{
    fit_and_transform("N");
    double total = 0;
    for (int i = 0; i < TARGET; i++)
        total += covariance(i, i, false);
    fit_and_transform("N,P");
    for (int i = 0; i < TARGET; i++) {
        ck_assert_double_eq_tol(moment(i, -1, false), 0, 1e-6);
        total -= moment(i, i, false);
        for (int j = 0; j < i; j++) {
            ck_assert_double_eq_tol(moment(i, j, false), 0, 1e-6);
            ck_assert_double_le(moment(i, i, false), moment(j, j, false) + 1e-12);
        }
    }
    ck_assert_double_eq_tol(total, 0, 1e-6);
}
END_TEST

/* An event's value must be the share of the weight that lies below it, within that share's standard error. */
START_TEST(uniform_and_gauss_follow_the_ranks)
{
    bool gauss = _i == 1;
    fit_and_transform(gauss ? "G(_V_,_T_)" : "U");
    for (int i = 0; i <= TARGET; i++)
        for (int r = 0; r < 100; r++) {
            double below = 0, total = 0;
            for (int other = 0; other < ROWS; other++) {
                below += raw[other][WEIGHT] * (raw[other][i] == raw[r][i] ? 0.5 : raw[other][i] < raw[r][i]);
                total += raw[other][WEIGHT];
            }
            ck_assert_double_eq_tol(gauss ? erfc(-rows[r][i] * M_SQRT1_2) / 2 : rows[r][i], below / total,
                                    0.5 / sqrt(ROWS));
        }
}
END_TEST

START_TEST(gauss_keeps_a_common_value_off_the_tail)
{
    for (int r = 0; r < ROWS; r++) {
        raw[r][0] = r % 2 == 0 ? 0 : raw[r][0];
        raw[r][WEIGHT] = 1;
    }
    fit_and_transform("G");
    ck_assert_float_eq_tol(rows[0][0], -0.67449, 2e-3); /* the normal quantile of 1/4 */
}
END_TEST

START_TEST(targets_come_back_in_their_units)
{
    lks_model model = booked("S,G(_T_),N(_T_)");
    assert_ok(lks_test_fit(&model, &raw[0][0], ROWS, &err));
    transform(&model);
    for (int r = 0; r < 200; r++) {
        lks_model_finish(&model, &rows[r][TARGET], 1);
        ck_assert_float_eq_tol(rows[r][TARGET], raw[r][TARGET], 1e-3);
    }
    ck_assert(model.variables.item[CONSTANT].min == 7 && model.targets.item[0].max > 80);
    lks_model_free(&model);
}
END_TEST

START_TEST(an_output_below_zero_stays_near_a_uniform_target)
{
    lks_model model = booked("U");
    assert_ok(lks_test_fit(&model, &raw[0][0], ROWS, &err));
    const lks_variable *target = &model.targets.item[0];
    float output = -0.1F;
    lks_model_finish(&model, &output, 1);
    ck_assert_double_eq_tol(output, target->min, 0.025 * (target->max - target->min));
    lks_model_free(&model);
}
END_TEST

/* Ranks played by threads, so that no launcher is needed. */
typedef struct {
    lks_reducer reducer;
    lks_model model;
    lks_status status;
    lks_error err;
} rank;

static pthread_barrier_t barrier;
static const void *offered[MOST_RANKS];
static int failing_rank = -1;

static void all_gather(lks_reducer *self, const void *mine, size_t bytes, void *all)
{
    offered[self->rank] = mine;
    pthread_barrier_wait(&barrier);
    for (int r = 0; r < self->ranks; r++)
        memcpy((char *)all + (size_t)r * bytes, offered[r], bytes);
    pthread_barrier_wait(&barrier);
    offered[self->rank] = nullptr;
}

static void sum(lks_reducer *self, double *values, int64_t count)
{
    double *all = calloc((size_t)(count * self->ranks), sizeof *all);
    all_gather(self, values, (size_t)count * sizeof *all, all);
    memset(values, 0, (size_t)count * sizeof *all);
    for (int64_t i = 0; i < count * self->ranks; i++)
        values[i % count] += all[i];
    free(all);
}

static lks_status agree(lks_reducer *self, lks_status local, lks_error *err)
{
    double failures = local != LKS_OK;
    sum(self, &failures, 1);
    return failures > 0 ? lks_fail(err, LKS_ERR_RUN, "a rank failed") : LKS_OK;
}

/* Rank 0 has no rows, and the others show theirs in small blocks. */
static lks_status replay_share(void *source, int, lks_fit_visit visit, void *visitor, lks_error *err)
{
    const lks_reducer *self = source;
    int64_t end = lks_share_start(ROWS, self->rank, self->ranks - 1);
    for (int64_t r = self->rank > 0 ? lks_share_start(ROWS, self->rank - 1, self->ranks - 1) : 0; r < end; r += 333)
        visit(visitor, 0, raw[r], lks_min(333, end - r));
    return self->rank == failing_rank ? lks_fail(err, LKS_ERR_RUN, "cannot read") : LKS_OK;
}

static void *fit_share(void *argument)
{
    rank *self = argument;
    self->status = lks_fit_transforms(&self->model, replay_share, &self->reducer, 1, &self->reducer, &self->err);
    return nullptr;
}

static void fit_on_ranks(const char *transforms, rank *ranks, int count)
{
    pthread_t threads[MOST_RANKS];
    pthread_barrier_init(&barrier, nullptr, (unsigned)count);
    for (int r = 0; r < count; r++) {
        ranks[r] =
            (rank){{r, count, .sum = sum, .all_gather = all_gather, .agree = agree}, .model = booked(transforms)};
        ck_assert_int_eq(pthread_create(&threads[r], nullptr, fit_share, &ranks[r]), 0);
    }
    for (int r = 0; r < count; r++)
        pthread_join(threads[r], nullptr);
    pthread_barrier_destroy(&barrier);
}

static const char *const chains[] = {"N", "G", "U", "S", "D", "N,P(v0,v1,v2),G,S"};
enum { EXACT_CHAINS = 3 };

START_TEST(the_rank_count_changes_nothing)
{
    static float alone[ROWS][WIDTH];
    rank ranks[MOST_RANKS];
    fit_and_transform(chains[_i]);
    memcpy(alone, rows, sizeof rows);
    for (int count = 3; count <= MOST_RANKS; count += 4) {
        fit_on_ranks(chains[_i], ranks, count);
        for (int r = 0; r < count; r++) {
            ck_assert_int_eq(ranks[r].status, LKS_OK);
            transform(&ranks[r].model);
            int differing = 0;
            for (int i = 0; i < ROWS * WIDTH; i++)
                differing +=
                    fabsf(rows[i / WIDTH][i % WIDTH] - alone[i / WIDTH][i % WIDTH]) > (_i < EXACT_CHAINS ? 0 : 1e-5);
            ck_assert_int_eq(differing, 0);
            lks_model_free(&ranks[r].model);
        }
    }
}
END_TEST

START_TEST(a_failure_on_one_rank_reaches_all)
{
    rank ranks[3];
    failing_rank = 2;
    fit_on_ranks("D", ranks, 3);
    failing_rank = -1;
    for (int r = 0; r < 3; r++) {
        ck_assert_int_eq(ranks[r].status, LKS_ERR_RUN);
        lks_model_free(&ranks[r].model);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, make_rows, nullptr);
    tcase_add_test(tests, normalise_spans_minus_one_to_one);
    tcase_add_test(tests, standardise_gives_mean_zero_and_variance_one);
    tcase_add_test(tests, decorrelate_is_the_symmetric_inverse_root);
    tcase_add_test(tests, decorrelate_does_not_blow_up_dependent_columns);
    tcase_add_test(tests, pca_rotates_onto_falling_variances);
    tcase_add_loop_test(tests, uniform_and_gauss_follow_the_ranks, 0, 2);
    tcase_add_test(tests, gauss_keeps_a_common_value_off_the_tail);
    tcase_add_test(tests, targets_come_back_in_their_units);
    tcase_add_test(tests, an_output_below_zero_stays_near_a_uniform_target);
    tcase_add_loop_test(tests, the_rank_count_changes_nothing, 0, LKS_COUNT(chains));
    tcase_add_test(tests, a_failure_on_one_rank_reaches_all);
}
