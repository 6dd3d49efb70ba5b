#include "launch/fit/pass.h"

#include "core/transform/widest.h"
#include "core/util.h"
#include "io/data/pool.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    VALUES_OF_ALL_THREADS = 1 << 22, /* each has sums of its own, so there are fewer where those are large */
    SPARE = 16,                      /* keeps two threads' sums off one cache line */
};

lks_status lks_fit_renew(const lks_fit *f, double **values, int64_t count)
{
    free(*values);
    *values = calloc((size_t)count, sizeof **values);
    return lks_team_agree(&f->team, *values != nullptr ? LKS_OK : lks_out_of_memory(f->err), f->err);
}

/* What takes the rows of a set passes over NaN. */
static void hide_padding(const lks_fit *f, int64_t count)
{
    for (float *row = f->block; row < f->block + count * f->width; row += f->width)
        for (int i = 0; i < f->width; i++)
            if (f->role[i].mask >= 0 && row[f->role[i].mask] == 0)
                row[i] = NAN;
}

static void visit(void *hands, int thread, const float *rows, int64_t count)
{
    lks_fit *f = (lks_fit *)hands + thread;
    const lks_chain *chain = &f->model->transforms;
    int earlier = (int)(f->step - chain->step);
    for (int64_t first = 0; first < count; first += f->block_rows) {
        int64_t taken = lks_min(f->block_rows, count - first);
        const float *block = rows + first * f->width;
        if (earlier > 0 || f->masked) {
            block = memcpy(f->block, block, (size_t)(taken * f->width) * sizeof *block);
            lks_chain_apply(chain, earlier, f->block, taken, f->width, true);
        }
        if (f->masked)
            hide_padding(f, taken);
        f->gather(f, block, taken);
    }
}

/* A copy of the fit for one thread, with buffers of its own. */
static lks_status equip(const lks_fit *f, int64_t sums, lks_pool *pool, lks_fit *hand)
{
    *hand = *f;
    LKS_TAKE(hand->sum, pool, sums + SPARE, f->err);
    LKS_TAKE(hand->scratch, pool, f->block_rows * f->scratch_width, f->err);
    LKS_TAKE(hand->block, pool, (f->block_rows + 2) * f->width + SPARE, f->err);
    hand->low = memcpy(hand->block + f->block_rows * f->width, f->low, (size_t)f->width * sizeof *f->low);
    hand->high = memcpy(hand->low + f->width, f->high, (size_t)f->width * sizeof *f->high);
    return LKS_OK;
}

static lks_status gather_on_threads(lks_fit *f, int64_t sums, lks_pool *pool)
{
    int threads = (int)lks_max(lks_min(f->team.threads, VALUES_OF_ALL_THREADS / (sums + f->block_rows * f->width)), 1);
    lks_fit *hands;
    LKS_TAKE(hands, pool, threads, f->err);
    for (int t = 0; t < threads; t++)
        LKS_TRY(equip(f, t > 0 ? sums : 0, pool, &hands[t]));
    hands[0].sum = f->sum;
    LKS_TRY(f->replay(f->source, threads, visit, hands, f->err));
    for (int t = 0; t < threads; t++) {
        for (int64_t i = 0; t > 0 && i < sums; i++)
            f->sum[i] += hands[t].sum[i];
        /* Adding zero takes the sign off a zero, which would depend on the order. */
        for (int i = 0; i < f->width; i++) {
            f->low[i] = fminf(f->low[i], hands[t].low[i]) + 0.0F;
            f->high[i] = fmaxf(f->high[i], hands[t].high[i]) + 0.0F;
        }
    }
    return LKS_OK;
}

lks_status lks_fit_pass(lks_fit *f, lks_gatherer gather, int64_t sums)
{
    LKS_TRY(lks_fit_renew(f, &f->sum, sums));
    f->gather = gather;
    lks_pool pool = {};
    lks_status status = gather_on_threads(f, sums, &pool);
    lks_pool_free(&pool);
    LKS_TRY(lks_team_agree(&f->team, status, f->err));
    lks_team_sum(&f->team, f->sum, sums);
    return LKS_OK;
}

LKS_WIDEST static void widen(float *restrict low, float *restrict high, const float *rows, int64_t count, int64_t width)
{
    for (const float *row = rows; row < rows + count * width; row += width)
        for (int64_t i = 0; i < width; i++) {
            low[i] = row[i] < low[i] ? row[i] : low[i];
            high[i] = row[i] > high[i] ? row[i] : high[i];
        }
}

/* Short rows are taken several as one, so that they fill whole vectors. */
static void gather_ranges(lks_fit *f, const float *rows, int64_t count)
{
    enum { JOINED = 16, LONGEST_JOINED = 128 };
    float low[JOINED * LONGEST_JOINED], high[JOINED * LONGEST_JOINED];
    int64_t width = f->width, joined = width <= LONGEST_JOINED ? JOINED : 0, groups = joined ? count / joined : 0;
    for (int64_t k = 0; k < joined; k++) {
        memcpy(low + k * width, f->low, (size_t)width * sizeof *low);
        memcpy(high + k * width, f->high, (size_t)width * sizeof *high);
    }
    widen(low, high, rows, groups, joined * width);
    for (int64_t k = 0; k < joined; k++)
        for (int64_t i = 0; i < width; i++) {
            f->low[i] = low[k * width + i] < f->low[i] ? low[k * width + i] : f->low[i];
            f->high[i] = high[k * width + i] > f->high[i] ? high[k * width + i] : f->high[i];
        }
    widen(f->low, f->high, rows + groups * joined * width, count - groups * joined, width);
    f->sum[0] += (double)count;
}

static void negate(float *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = -values[i];
}

/* A feature has one range and one set of moments in all rows of a set, so that their order cannot matter. */
static void pool_ranges(const lks_fit *f)
{
    for (int i = 0; i < f->width; i++) {
        f->low[f->role[i].like] = fminf(f->low[f->role[i].like], f->low[i]);
        f->high[f->role[i].like] = fmaxf(f->high[f->role[i].like], f->high[i]);
    }
    for (int i = 0; i < f->width; i++) {
        f->low[i] = f->low[f->role[i].like];
        f->high[i] = f->high[f->role[i].like];
    }
}

lks_status lks_fit_find_ranges(lks_fit *f)
{
    for (int i = 0; i < f->width; i++) {
        f->low[i] = FLT_MAX;
        f->high[i] = -FLT_MAX;
    }
    LKS_TRY(lks_fit_pass(f, gather_ranges, 1));
    f->events = f->sum[0];
    if (f->events == 0)
        return lks_fail(f->err, LKS_ERR_INPUT, "there are no training events");
    pool_ranges(f);
    negate(f->low, f->width);
    lks_status status = lks_team_max(&f->team, f->low, f->width, f->err);
    negate(f->low, f->width);
    return status == LKS_OK ? lks_team_max(&f->team, f->high, f->width, f->err) : status;
}
