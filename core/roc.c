#include "core/roc.h"

#include "core/util.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Leaves the points in `spare`, sorted by the bits from `lowest_bit` up. */
static void sort_into(lks_roc_point *spare, lks_roc_point *points, int64_t count, int lowest_bit)
{
    enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
    lks_roc_point *from = points, *to = spare;
    for (int shift = lowest_bit; shift < 32; shift += DIGIT_BITS) {
        int64_t next[DIGITS + 1] = {};
        for (int64_t i = 0; i < count; i++)
            next[(from[i].key >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (int64_t i = 0; i < count; i++)
            to[next[(from[i].key >> shift) % DIGITS]++] = from[i];
        lks_roc_point *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != spare)
        memcpy(spare, from, (size_t)count * sizeof *spare);
}

static void sort_in_new_points(lks_roc *roc)
{
    int64_t old = roc->settled, added = roc->count - old;
    sort_into(roc->spare, roc->point + old, added, roc->dropped_bits);
    while (old > 0 && added > 0) {
        bool takes_old = roc->point[old - 1].key > roc->spare[added - 1].key;
        roc->point[old + added - 1] = *(takes_old ? &roc->point[old - 1] : &roc->spare[added - 1]);
        old -= takes_old;
        added -= !takes_old;
    }
    memcpy(roc->point, roc->spare, (size_t)added * sizeof *roc->point);
}

static void join_ties(lks_roc *roc)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < roc->count; i++) {
        lks_roc_point point = roc->point[i];
        point.key = point.key >> roc->dropped_bits << roc->dropped_bits;
        if (kept > 0 && roc->point[kept - 1].key == point.key) {
            roc->point[kept - 1].weight[0] += point.weight[0];
            roc->point[kept - 1].weight[1] += point.weight[1];
        } else {
            roc->point[kept++] = point;
        }
    }
    roc->count = roc->settled = kept;
}

void lks_roc_settle(lks_roc *roc)
{
    if (roc->count > roc->settled)
        sort_in_new_points(roc);
    for (join_ties(roc); roc->count > roc->limit; join_ties(roc))
        roc->dropped_bits++;
}

/* Each of these costs memory twice, and each settling a pass over the whole curve. */
static int64_t most_unsettled(const lks_roc *roc)
{
    return roc->limit / 4 + 1;
}

static lks_status grow(lks_roc *roc, lks_error *err)
{
    int64_t capacity = lks_min(lks_max(4 * roc->capacity, 64), roc->limit + most_unsettled(roc));
    lks_roc_point *point = realloc(roc->point, (size_t)capacity * sizeof *point);
    if (!point)
        return lks_out_of_memory(err);
    roc->point = point;
    free(roc->spare);
    if (!(roc->spare = calloc((size_t)lks_min(capacity, most_unsettled(roc)), sizeof *point)))
        return lks_out_of_memory(err);
    roc->capacity = capacity;
    return LKS_OK;
}

static lks_status add_point(lks_roc *roc, lks_roc_point point, lks_error *err)
{
    if (roc->count - roc->settled == most_unsettled(roc))
        lks_roc_settle(roc);
    if (roc->count == roc->capacity)
        LKS_TRY(grow(roc, err));
    roc->point[roc->count++] = point;
    return LKS_OK;
}

/* Keys rise with the scores. */
static uint32_t key_of(float score)
{
    uint32_t bits;
    score += 0.0F;
    memcpy(&bits, &score, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

float lks_roc_score(const lks_roc *roc, int64_t point)
{
    uint32_t key = roc->point[point].key;
    uint32_t bits = key >> 31 ? key & ~(1U << 31) : ~key;
    float score;
    memcpy(&score, &bits, sizeof score);
    return score;
}

lks_status lks_roc_add(lks_roc *roc, float score, bool is_signal, double weight, lks_error *err)
{
    return add_point(roc, (lks_roc_point){key_of(score), {weight * !is_signal, weight * is_signal}}, err);
}

lks_status lks_roc_merge(lks_roc *roc, const lks_roc_point *points, int64_t count, int dropped_bits, lks_error *err)
{
    roc->dropped_bits = (int)lks_max(roc->dropped_bits, dropped_bits);
    for (int64_t i = 0; i < count; i++)
        LKS_TRY(add_point(roc, points[i], err));
    return LKS_OK;
}

void lks_roc_free(lks_roc *roc)
{
    free(roc->point);
    free(roc->spare);
    *roc = (lks_roc){.limit = roc->limit};
}

typedef struct {
    double background, signal;
} totals;

static void include(totals *sum, const lks_roc_point *point)
{
    sum->background += point->weight[0];
    sum->signal += point->weight[1];
}

/* From the top, as the walks below go, so that their last efficiency is exactly 1. */
static totals total_of(const lks_roc *roc)
{
    totals all = {};
    for (int64_t i = roc->count - 1; i >= 0; i--)
        include(&all, &roc->point[i]);
    return all.background > 0 && all.signal > 0 ? all : (totals){NAN, NAN};
}

double lks_roc_area(const lks_roc *roc)
{
    totals all = total_of(roc), above = {};
    double area = 0;
    for (int64_t i = roc->count - 1; i >= 0; i--) {
        area += roc->point[i].weight[0] * (above.signal + roc->point[i].weight[1] / 2);
        include(&above, &roc->point[i]);
    }
    return area / (all.background * all.signal);
}

lks_working_point lks_roc_working_point(const lks_roc *roc, double efficiency)
{
    totals all = total_of(roc), passed = {};
    for (int64_t i = roc->count - 1; i >= 0; i--) {
        include(&passed, &roc->point[i]);
        if (passed.signal / all.signal >= efficiency)
            return (lks_working_point){lks_roc_score(roc, i), passed.signal / all.signal,
                                       passed.background / all.background};
    }
    return (lks_working_point){NAN, NAN, NAN};
}

double lks_rejection(lks_working_point point)
{
    return point.background_efficiency >= 0 ? 1 / point.background_efficiency : NAN;
}

double lks_roc_distance(const lks_roc *roc)
{
    totals all = total_of(roc), above = {};
    double distance = NAN;
    for (int64_t i = roc->count - 1; i >= 0; i--) {
        include(&above, &roc->point[i]);
        distance = fmax(distance, fabs(above.signal / all.signal - above.background / all.background));
    }
    return distance;
}

double lks_kolmogorov_chance(double distance, double size, double other_size)
{
    double z = distance * sqrt(size * other_size / (size + other_size)), sum = 0;
    /* The series converges too slowly here, and its sum is within 1e-12 of 1. */
    if (z < 0.2)
        return 1;
    for (int j = 30; j >= 1; j--)
        sum = 2 * exp(-2 * j * j * z * z) - sum;
    return sum;
}
