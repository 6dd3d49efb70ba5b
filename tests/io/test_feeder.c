/* The order of an epoch, seen through rows that hold their own number. */
#include "core/util.h"
#include "io/data/feeder.h"
#include "tests/support/suite.h"

#include <stdlib.h>

enum { WIDTH = 3, IN_MEMORY = 0 };

typedef struct {
    int64_t rows;
    int32_t batch_size;
    int ranks, phase;
    int64_t memory, epoch, first_step;
} run;

static lks_status add_one(void *context, float *rows, int64_t count, int32_t width, lks_error *err)
{
    (void)context, (void)err;
    for (int64_t i = 0; i < count; i++)
        rows[i * width + 1]++;
    return LKS_OK;
}

/* Returns how many rows were damaged, or not transformed exactly once. */
static int record(const run *r, const lks_feed *feed, int64_t step, int32_t lanes, int32_t *order)
{
    int wrong = 0;
    for (int s = 0; s < feed->step_count; s++) {
        const lks_step *at = &feed->steps[s];
        wrong += at->global_rows != lks_min(r->batch_size, r->rows - (step + s) * r->batch_size);
        for (int32_t i = 0; i < at->rows; i++) {
            const float *row = feed->rows.values + feed->picks[s * lanes + i] * WIDTH;
            order[(step + s) * r->batch_size + at->first + i] = (int32_t)row[0];
            wrong += row[1] != row[0] + 1 || row[2] != -row[0];
        }
    }
    return wrong;
}

static void feed_rank(const run *r, int rank, int32_t *order)
{
    lks_lanes lanes = lks_lanes_of(lks_order_make(7, r->rows, r->batch_size), rank, r->ranks);
    lks_store store;
    lks_feeder *feeder;
    lks_team alone = {};
    float *rows = calloc((size_t)lanes.rows * WIDTH + 1, sizeof *rows);
    for (int64_t i = 0; i < lanes.rows * WIDTH; i++) {
        int64_t number = lanes.first_row + i / WIDTH;
        rows[i] = (float)(i % WIDTH == 2 ? -number : number);
    }
    assert_ok(lks_store_create(&store, lanes.rows, WIDTH, r->memory ? lks_scratch_folder(nullptr) : nullptr, &err));
    assert_ok(lks_store_write(&store, 0, lanes.rows, rows, &err));
    free(rows);
    assert_ok(lks_feeder_create(&store, &lanes, r->memory, add_one, nullptr, &alone, &feeder, &err));
    /* The epoch before comes first, as in training, so that rows read ahead are used. */
    for (int64_t epoch = r->epoch - 1; epoch <= r->epoch; epoch++) {
        int64_t step = epoch == r->epoch ? r->first_step : 0;
        lks_feeder_seek(feeder, r->phase, epoch, step);
        while (step < lks_order_steps(&lanes.order)) {
            lks_step steps[97];
            lks_feed feed;
            double waited = 0;
            assert_ok(lks_feeder_next(feeder, LKS_COUNT(steps), steps, &feed, &waited, &err));
            if (epoch == r->epoch)
                ck_assert_int_eq(record(r, &feed, step, lanes.count, order), 0);
            step += feed.step_count;
        }
    }
    lks_feeder_destroy(feeder);
    lks_store_free(&store);
}

/* The row at each place of each batch. The caller frees it. */
static int32_t *order_of(run r)
{
    int32_t *order = calloc((size_t)r.rows, sizeof *order);
    for (int rank = 0; rank < r.ranks; rank++)
        feed_rank(&r, rank, order);
    return order;
}

static int64_t same_places(const int32_t *order, run other)
{
    int32_t *theirs = order_of(other);
    int64_t same = 0;
    for (int64_t i = other.first_step * other.batch_size; i < other.rows; i++)
        same += order[i] == theirs[i];
    free(theirs);
    return same;
}

static const int32_t sizes[][2] = {{1, 1},     {5, 8},     {64, 8},    {513, 8},      {1027, 8},
                                   {1000, 33}, {20011, 4}, {70001, 1}, {90001, 9000}, {150001, 128}};

START_TEST(the_order_ignores_ranks_memory_and_restarts)
{
    run r = {sizes[_i][0], sizes[_i][1], .ranks = 1, .memory = IN_MEMORY, .epoch = 3};
    int32_t *order = order_of(r);
    bool *seen = calloc((size_t)r.rows, sizeof *seen);
    int64_t reached = 0;
    for (int64_t i = 0; i < r.rows; i++) {
        reached += !seen[order[i]];
        seen[order[i]] = true;
    }
    ck_assert_int_eq(reached, r.rows);
    const int64_t steps = lks_div_up(r.rows, r.batch_size);
    const run others[] = {{.ranks = 7},
                          {.ranks = 1, .memory = 1 << 20},
                          {.ranks = 3, .memory = 1 << 16, .first_step = steps / 3},
                          {.ranks = 2, .memory = 1000, .first_step = steps / 2},
                          {.ranks = 2, .first_step = steps - 1}};
    for (int i = 0; i < LKS_COUNT(others); i++) {
        r.ranks = others[i].ranks;
        r.memory = others[i].memory;
        r.first_step = others[i].first_step;
        ck_assert_int_eq(same_places(order, r), r.rows - r.first_step * r.batch_size);
    }
    free(seen);
    free(order);
}
END_TEST

START_TEST(each_epoch_and_phase_has_its_own_order)
{
    int32_t *order = order_of((run){12800, 32, .ranks = 1, .epoch = 1});
    /* By chance, each of the 32 lanes leaves one row in its place. */
    ck_assert_int_lt(same_places(order, (run){12800, 32, .ranks = 1, .epoch = 2}), 100);
    ck_assert_int_lt(same_places(order, (run){12800, 32, .ranks = 1, .phase = 1, .epoch = 1}), 100);
    free(order);
}
END_TEST

/* Two files sorted by class, and then files so short that each lane holds one of each class. */
START_TEST(batches_mix_sorted_rows)
{
    enum { BATCH = 64, STEPS = 512, ROWS = BATCH * STEPS };
    int32_t *order = order_of((run){ROWS, BATCH, .ranks = 1, .epoch = 1}), file_rows = _i ? STEPS / 2 : ROWS / 2;
    for (int step = 0; step < STEPS; step++) {
        int signal = 0;
        for (int i = 0; i < BATCH; i++)
            signal += order[step * BATCH + i] / file_rows % 2;
        ck_assert_msg(_i ? signal > 8 && signal < 56 : signal == BATCH / 2, "step %d has %d signal rows", step, signal);
    }
    free(order);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_order_ignores_ranks_memory_and_restarts, 0, LKS_COUNT(sizes));
    tcase_add_test(tests, each_epoch_and_phase_has_its_own_order);
    tcase_add_loop_test(tests, batches_mix_sorted_rows, 0, 2);
}
