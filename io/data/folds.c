#include "io/data/folds.h"

#include "core/util.h"

#include <math.h>
#include <stdlib.h>

static int of_signed(int64_t number, int folds)
{
    int rest = (int)(number % folds);
    return rest < 0 ? rest + folds : rest;
}

/* From `limit` on, two numbers may have been rounded to one. */
static int of_real(double number, double limit, int folds)
{
    return fabs(number) < limit && number == floor(number) ? of_signed((int64_t)number, folds) : LKS_NO_FOLD;
}

int lks_fold_of(const void *number, lks_number_kind kind, int folds)
{
    switch (kind) {
    case LKS_INT8:
        return of_signed(*(const int8_t *)number, folds);
    case LKS_INT16:
        return of_signed(*(const int16_t *)number, folds);
    case LKS_INT32:
        return of_signed(*(const int32_t *)number, folds);
    case LKS_INT64:
        return of_signed(*(const int64_t *)number, folds);
    case LKS_UINT8:
        return *(const uint8_t *)number % folds;
    case LKS_UINT16:
        return *(const uint16_t *)number % folds;
    case LKS_UINT32:
        return of_signed(*(const uint32_t *)number, folds);
    case LKS_UINT64:
        return (int)(*(const uint64_t *)number % (uint64_t)folds);
    case LKS_FLOAT32:
        return of_real(*(const float *)number, 0x1p24, folds);
    case LKS_FLOAT64:
        return of_real(*(const double *)number, 0x1p53, folds);
    default:
        return LKS_NO_FOLD;
    }
}

static int64_t block_count(const lks_fold_view *v)
{
    return lks_div_up(v->stored_events, v->block_events);
}

static lks_status count_share(lks_fold_view *v, const lks_team *team, lks_error *err)
{
    int rank = lks_team_rank(team), ranks = lks_team_ranks(team);
    int64_t first = lks_share_start(v->stored_events, rank, ranks);
    int64_t last = lks_share_start(v->stored_events, rank + 1, ranks);
    if (!(v->before = calloc((size_t)block_count(v) + 1, sizeof *v->before)))
        return lks_out_of_memory(err);
    for (int64_t event = first, count; event < last; event += count) {
        uint8_t folds[LKS_FOLD_BLOCK];
        int64_t ours = 0;
        count = lks_min(LKS_FOLD_BLOCK - event % LKS_FOLD_BLOCK, last - event);
        lks_team_report(team, "reading the event numbers", event - first, last - first);
        LKS_TRY(v->read(v->source, event, count, nullptr, folds, err));
        for (int64_t i = 0; i < count; i++) {
            v->fold_events[folds[i]]++;
            ours += folds[i] != v->folding.left_out;
        }
        v->before[event / v->block_events + 1] += (double)ours;
    }
    return LKS_OK;
}

lks_status lks_fold_view_count(lks_fold_view *v, const lks_team *team, lks_error *err)
{
    enum { MOST_BLOCKS = 1 << 16 };
    v->block_events = lks_round_up(lks_div_up(v->stored_events, MOST_BLOCKS), LKS_FOLD_BLOCK);
    LKS_TRY(lks_team_agree(team, count_share(v, team, err), err));
    lks_team_sum(team, v->fold_events, v->folding.count);
    lks_team_sum(team, v->before, block_count(v) + 1);
    for (int64_t block = 0; block < block_count(v); block++)
        v->before[block + 1] += v->before[block];
    v->events = (int64_t)v->before[block_count(v)];
    return LKS_OK;
}

/* Goes on to our event `end`. It never takes more stored events than it lacks of ours, so they fit in `rows`. */
static lks_status advance(lks_fold_view *v, int64_t end, float *rows, lks_error *err)
{
    while (v->next < end) {
        uint8_t folds[LKS_FOLD_BLOCK];
        int64_t count = lks_min(lks_min(end - v->next, LKS_FOLD_BLOCK), v->stored_events - v->next_stored), ours = 0;
        if (count == 0)
            return lks_fail(err, LKS_ERR_INPUT, "the event numbers changed while they were read");
        LKS_TRY(v->read(v->source, v->next_stored, count, rows, folds, err));
        for (int64_t i = 0; i < count; i++) {
            if (rows)
                memmove(rows + ours * v->row_width, rows + i * v->row_width, (size_t)v->row_width * sizeof *rows);
            ours += folds[i] != v->folding.left_out;
        }
        v->next += ours;
        v->next_stored += count;
        rows = rows ? rows + ours * v->row_width : nullptr;
    }
    return LKS_OK;
}

lks_status lks_fold_view_read(lks_fold_view *v, int64_t first, int64_t count, float *rows, lks_error *err)
{
    if (first != v->next) {
        int64_t block = 0;
        for (int64_t left = block_count(v); left > 1; left -= left / 2)
            block += v->before[block + left / 2] <= (double)first ? left / 2 : 0;
        v->next = (int64_t)v->before[block];
        v->next_stored = block * v->block_events;
        LKS_TRY(advance(v, first, nullptr, err));
    }
    return advance(v, first + count, rows, err);
}
