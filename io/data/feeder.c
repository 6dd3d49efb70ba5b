#include "io/data/feeder.h"

#include "core/clock.h"
#include "core/util.h"
#include "io/data/ahead.h"

#include <stdlib.h>

enum { PICKS_IN_STRETCH = 1 << 16, BYTES_IN_STRETCH = 4 << 20, BYTES_IN_TILE = 32 << 20 };
static const char PREPARING[] = "preparing the rows";

/* Consecutive steps, ready to train on. */
typedef struct {
    struct lks_feeder *feeder;
    int phase;
    int64_t epoch, first_step;
    int step_count;
    int32_t *picks;
    lks_store rows; /* if they come from disk */
} stretch;

/* On disk a row is at slot * lanes + lane, so that a slot is one read. Short lanes leave gaps in the last slot. */
struct lks_feeder {
    const lks_store *store;
    lks_lanes lanes;
    int64_t *lane_row;               /* where each of our lanes starts among our rows, then their count */
    int32_t *cursor;                 /* each lane's place in the window */
    int32_t long_before, long_count; /* lanes with a row for the short batch: of earlier ranks, and ours */
    int most_steps;                  /* of a stretch, less the short batch */
    bool by_row;                     /* a window is too large for the memory, so each row is read alone */
    stretch buffer[2], *current, *coming;
    lks_ahead *ahead;
    int phase;
    int64_t epoch, step;
};

lks_lanes lks_lanes_of(lks_order order, int rank, int ranks)
{
    int32_t first = (int32_t)lks_share_start(order.lanes, rank, ranks);
    int32_t last = (int32_t)lks_share_start(order.lanes, rank + 1, ranks);
    int64_t first_row = lks_lane_start(&order, first);
    return (lks_lanes){order, first, last - first, first_row, lks_lane_start(&order, last) - first_row};
}

static int64_t lane_length(const lks_feeder *f, int32_t lane)
{
    return f->lane_row[lane + 1] - f->lane_row[lane];
}

/* Reads the window's slots into the stretch's rows, from `place` on; or only announces them, if `s` is NULL. */
static lks_status fetch_window(const lks_feeder *f, const lks_slot_window *window, stretch *s, int64_t place,
                               lks_error *err)
{
    int64_t lanes = f->lanes.count;
    for (int i = 0, run; i < window->step_count; i += run) {
        for (run = 1; i + run < window->step_count && window->slot[i + run] == window->slot[i] + run;)
            run++;
        if (s)
            LKS_TRY(lks_store_read(f->store, window->slot[i] * lanes, run * lanes,
                                   s->rows.values + (place + i * lanes) * s->rows.width, err));
        else
            lks_store_expect(f->store, window->slot[i] * lanes, run * lanes);
    }
    return LKS_OK;
}

/* Adds the steps of a window from the stretch's next one up to `end`. */
static lks_status add_window(lks_feeder *f, stretch *s, const lks_slot_window *window, int64_t end, lks_error *err)
{
    const int32_t lanes = f->lanes.count;
    const bool in_memory = f->store->values != nullptr, has_short = window->step_count > window->slot_count;
    int32_t window_place = (int32_t)(window->first_step - s->first_step) * lanes;
    lks_window_starts(&f->lanes.order, window, f->lanes.first, lanes, f->cursor);
    if (!in_memory && !f->by_row)
        LKS_TRY(fetch_window(f, window, s, window_place, err));
    for (; s->first_step + s->step_count < end; s->step_count++) {
        int turn = (int)(s->first_step + s->step_count - window->first_step);
        int32_t *pick = s->picks + (int64_t)s->step_count * lanes;
        for (int32_t lane = 0; lane < lanes; lane++) {
            int length = window->slot_count + (has_short && lane_length(f, lane) > f->lanes.order.slots);
            int entry = f->cursor[lane] + turn;
            entry -= entry >= length ? length : 0;
            if (turn >= length)
                continue;
            if (in_memory) {
                *pick++ = (int32_t)(f->lane_row[lane] + window->slot[entry]);
            } else if (!f->by_row) {
                *pick++ = window_place + entry * lanes + lane;
            } else {
                *pick = s->step_count * lanes + lane;
                LKS_TRY(lks_store_read(f->store, window->slot[entry] * lanes + lane, 1,
                                       s->rows.values + (int64_t)*pick++ * s->rows.width, err));
            }
        }
    }
    return LKS_OK;
}

static lks_status fill(void *context, lks_error *err)
{
    stretch *s = context;
    lks_feeder *f = s->feeder;
    const lks_order *order = &f->lanes.order;
    int64_t end = s->first_step + f->most_steps, steps = lks_order_steps(order);
    end = end >= order->slots ? steps : end;
    while (s->first_step + s->step_count < end) {
        lks_slot_window window = lks_order_window(order, s->phase, s->epoch, s->first_step + s->step_count);
        LKS_TRY(add_window(f, s, &window, lks_min(end, window.first_step + window.step_count), err));
    }
    /* Many requests at once keep a disk busy, where one at a time would not. */
    for (int64_t step = end; f->ahead && !f->by_row && step < lks_min(end + f->most_steps, steps);
         step += order->window_slots) {
        lks_slot_window window = lks_order_window(order, s->phase, s->epoch, step);
        LKS_TRY(fetch_window(f, &window, nullptr, 0, err));
    }
    return LKS_OK;
}

static stretch *aim(stretch *s, int phase, int64_t epoch, int64_t step)
{
    const lks_feeder *f = s->feeder;
    s->phase = phase;
    s->epoch = epoch;
    s->first_step = lks_min(step, lks_max(f->lanes.order.slots - 1, 0)) / f->most_steps * f->most_steps;
    s->step_count = 0;
    return s;
}

static bool holds_next_step(const lks_feeder *f, const stretch *s)
{
    return s->phase == f->phase && s->epoch == f->epoch && f->step >= s->first_step &&
           f->step < s->first_step + s->step_count;
}

static lks_status advance(lks_feeder *f, lks_error *err)
{
    stretch *s = f->current;
    if (!f->ahead)
        return fill(aim(s, f->phase, f->epoch, f->step), err);
    LKS_TRY(lks_ahead_wait(f->ahead, err));
    f->current = f->coming;
    f->coming = s;
    s = f->current;
    if (!holds_next_step(f, s))
        LKS_TRY(fill(aim(s, f->phase, f->epoch, f->step), err));
    int64_t next = s->first_step + s->step_count;
    bool epoch_ends = next == lks_order_steps(&f->lanes.order);
    lks_ahead_begin(f->ahead, fill, aim(f->coming, f->phase, f->epoch + epoch_ends, epoch_ends ? 0 : next));
    return LKS_OK;
}

void lks_feeder_seek(lks_feeder *f, int phase, int64_t epoch, int64_t step)
{
    f->phase = phase;
    f->epoch = epoch;
    f->step = step;
}

lks_status lks_feeder_next(lks_feeder *f, int most, lks_step *steps, lks_feed *feed, double *wait_seconds,
                           lks_error *err)
{
    const lks_order *order = &f->lanes.order;
    if (!holds_next_step(f, f->current)) {
        double began = lks_now();
        LKS_TRY(advance(f, err));
        *wait_seconds += f->ahead ? lks_now() - began : 0;
    }
    const stretch *s = f->current;
    const lks_store *rows = f->ahead ? &s->rows : f->store;
    *feed = (lks_feed){.rows = {rows->values, rows->rows, .lasting = !f->ahead},
                       .picks = s->picks + (f->step - s->first_step) * f->lanes.count,
                       .steps = steps,
                       .step_count = (int)lks_min(most, s->first_step + s->step_count - f->step)};
    for (int i = 0; i < feed->step_count; i++, f->step++) {
        bool full = f->step < order->slots;
        steps[i].rows = full ? f->lanes.count : f->long_count;
        steps[i].first = full ? f->lanes.first : f->long_before;
        steps[i].global_rows = full ? order->lanes : (int32_t)(order->rows % order->lanes);
    }
    return LKS_OK;
}

typedef struct {
    lks_row_transform transform;
    void *context;
    const lks_team *team;
    const lks_store *store;
} transformer;

static lks_status transform_block(void *context, int, float *rows, int64_t, int64_t count, lks_error *err)
{
    const transformer *t = context;
    return t->transform ? t->transform(t->context, rows, count, t->store->width, err) : LKS_OK;
}

static lks_status transpose(const lks_feeder *f, transformer *t, lks_store *tile, lks_store *run, lks_store *to,
                            lks_error *err)
{
    int64_t lanes = f->lanes.count, slots = lks_order_steps(&f->lanes.order), width = to->width;
    for (int64_t first = 0, done = 0; first < slots; first += run->rows) {
        int64_t count = lks_min(run->rows, slots - first);
        for (int32_t lane = 0; lane < lanes; lane++) {
            int64_t present = lks_min(count, lane_length(f, lane) - first);
            LKS_TRY(lks_store_read(f->store, f->lane_row[lane] + first, present, run->values, err));
            lks_team_report(t->team, PREPARING, done, t->store->rows);
            LKS_TRY(transform_block(t, 0, run->values, done, present, err));
            memset(run->values + present * width, 0, (size_t)((count - present) * width) * sizeof(float));
            for (int64_t slot = 0; slot < count; slot++)
                LKS_TRY(lks_store_write(tile, slot * lanes + lane, 1, run->values + slot * width, err));
            done += present;
        }
        LKS_TRY(lks_store_write(to, first * lanes, count * lanes, tile->values, err));
    }
    return LKS_OK;
}

static lks_status arrange_by_slot(const lks_feeder *f, lks_store *store, int64_t memory, transformer *t, lks_error *err)
{
    int64_t lanes = f->lanes.count, slots = lks_order_steps(&f->lanes.order);
    int64_t fitting = lks_min(memory, BYTES_IN_TILE) / ((lanes + 1) * lks_store_row_bytes(store));
    int64_t tile_slots = lks_max(1, lks_min(fitting, slots));
    lks_store tile = {}, run = {}, arranged = {};
    lks_status status = lks_store_create(&arranged, slots * lanes, store->width, store->folder, err);
    if (status == LKS_OK)
        status = lks_store_create(&tile, tile_slots * lanes, store->width, nullptr, err);
    if (status == LKS_OK)
        status = lks_store_create(&run, tile_slots, store->width, nullptr, err);
    if (status == LKS_OK)
        status = transpose(f, t, &tile, &run, &arranged, err);
    lks_store_free(&run);
    lks_store_free(&tile);
    lks_store_free(store);
    *store = arranged;
    return status;
}

static void size_stretches(lks_feeder *f, int64_t memory)
{
    int64_t lanes = lks_max(f->lanes.count, 1), window = f->lanes.order.window_slots;
    int64_t steps = PICKS_IN_STRETCH / lanes;
    if (!f->store->values) {
        int64_t step_bytes = lanes * (lks_store_row_bytes(f->store) + (int64_t)sizeof(int32_t));
        int64_t fitting = memory / 2 / step_bytes - 1;
        f->by_row = fitting < window;
        steps = lks_min(fitting, lks_min(steps, BYTES_IN_STRETCH / step_bytes));
    }
    f->most_steps = (int)(f->by_row ? lks_max(steps, 1) : lks_max(steps / window, 1) * window);
}

lks_status lks_feeder_create(lks_store *store, const lks_lanes *lanes, int64_t memory, lks_row_transform transform,
                             void *context, const lks_team *team, lks_feeder **out, lks_error *err)
{
    lks_feeder *f = *out = calloc(1, sizeof *f);
    if (!f)
        return lks_out_of_memory(err);
    *f = (lks_feeder){.store = store, .lanes = *lanes, .current = &f->buffer[0], .coming = &f->buffer[1]};
    f->long_before = (int32_t)(lanes->first_row - lanes->first * lanes->order.slots);
    f->long_count = (int32_t)(lanes->rows - lanes->count * lanes->order.slots);
    f->lane_row = calloc((size_t)lanes->count + 1, sizeof *f->lane_row);
    f->cursor = calloc((size_t)lanes->count + 1, sizeof *f->cursor);
    if (!f->lane_row || !f->cursor)
        return lks_out_of_memory(err);
    for (int32_t lane = 0; lane <= lanes->count; lane++)
        f->lane_row[lane] = lks_lane_start(&lanes->order, lanes->first + lane) - lanes->first_row;
    size_stretches(f, memory);

    transformer t = {transform, context, team, store};
    bool on_disk = !store->values;
    if (on_disk)
        LKS_TRY(arrange_by_slot(f, store, memory, &t, err));
    else if (transform)
        LKS_TRY(lks_store_visit(store, team, (lks_tour){PREPARING, transform_block, &t, .changes = true}, err));
    int64_t rows = lks_min(f->most_steps + 1, lks_order_steps(&lanes->order)) * lanes->count;
    for (stretch *s = f->buffer; s < f->buffer + 1 + on_disk; s++) {
        s->feeder = f;
        if (!(s->picks = calloc((size_t)(rows + lanes->count) + 1, sizeof *s->picks)))
            return lks_out_of_memory(err);
        if (on_disk)
            LKS_TRY(lks_store_create(&s->rows, rows, store->width, nullptr, err));
    }
    return on_disk ? lks_ahead_create(&f->ahead, err) : LKS_OK;
}

void lks_feeder_destroy(lks_feeder *f)
{
    if (!f)
        return;
    lks_ahead_destroy(f->ahead);
    for (int i = 0; i < LKS_COUNT(f->buffer); i++) {
        free(f->buffer[i].picks);
        lks_store_free(&f->buffer[i].rows);
    }
    free(f->cursor);
    free(f->lane_row);
    free(f);
}
