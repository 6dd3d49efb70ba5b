#include "core/metrics.h"

#include "core/util.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void sort_points(lks_roc *roc)
{
    enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
    for (int shift = 0; shift < 32; shift += DIGIT_BITS) {
        int64_t next[DIGITS + 1] = {0};
        for (int64_t i = 0; i < roc->count; i++)
            next[(roc->point[i].key >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (int64_t i = 0; i < roc->count; i++)
            roc->spare[next[(roc->point[i].key >> shift) % DIGITS]++] = roc->point[i];
        lks_roc_point *sorted = roc->spare;
        roc->spare = roc->point;
        roc->point = sorted;
    }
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
    roc->count = kept;
}

void lks_roc_settle(lks_roc *roc)
{
    sort_points(roc);
    for (join_ties(roc); roc->count > roc->limit; join_ties(roc))
        roc->dropped_bits++;
}

static lks_status add_point(lks_roc *roc, lks_roc_point point, lks_error *err)
{
    if (!roc->point || !roc->spare) {
        lks_roc_free(roc);
        roc->capacity = 2 * roc->limit;
        roc->point = calloc((size_t)roc->capacity, sizeof point);
        roc->spare = calloc((size_t)roc->capacity, sizeof point);
        if (!roc->point || !roc->spare)
            return lks_out_of_memory(err);
    }
    if (roc->count == roc->capacity)
        lks_roc_settle(roc);
    roc->point[roc->count++] = point;
    return LKS_OK;
}

lks_status lks_roc_merge(lks_roc *roc, const lks_roc_point *points, int64_t count, int dropped_bits, lks_error *err)
{
    roc->dropped_bits = (int)lks_max(roc->dropped_bits, dropped_bits);
    for (int64_t i = 0; i < count; i++)
        LKS_TRY(add_point(roc, points[i], err));
    return LKS_OK;
}

double lks_roc_area(lks_roc *roc)
{
    double background = 0, signal = 0, area = 0;
    lks_roc_settle(roc);
    for (int64_t i = 0; i < roc->count; i++) {
        const double *weight = roc->point[i].weight;
        area += weight[1] * (background + weight[0] / 2);
        background += weight[0];
        signal += weight[1];
    }
    return background > 0 && signal > 0 ? area / (background * signal) : NAN;
}

void lks_roc_free(lks_roc *roc)
{
    free(roc->point);
    free(roc->spare);
    roc->point = roc->spare = NULL;
    roc->count = 0;
}

/* Keys rise with the scores. */
static uint32_t key_of(float score)
{
    uint32_t bits;
    score += 0.0F;
    memcpy(&bits, &score, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

lks_status lks_metrics_add(lks_metrics *m, const float *scores, const float *labels, int64_t stride, int64_t count,
                           lks_error *err)
{
    for (int64_t i = 0; i < count; i++, scores += m->outputs, labels += stride) {
        double weight = labels[m->task == LKS_REGRESSION ? m->outputs : 1];
        m->weight += weight;
        if (m->task == LKS_REGRESSION) {
            for (int k = 0; k < m->outputs; k++)
                m->squared_error +=
                    weight * ((double)scores[k] - labels[k]) * ((double)scores[k] - labels[k]) / m->outputs;
            continue;
        }
        int truth = (int)labels[0], choice = m->task == LKS_BINARY && scores[0] > m->cut;
        for (int k = 1; k < m->outputs; k++)
            choice = scores[k] > scores[choice] ? k : choice;
        m->correct += weight * (choice == truth);
        if (m->task == LKS_BINARY)
            LKS_TRY(add_point(&m->roc, (lks_roc_point){key_of(scores[0]), {weight * !truth, weight * truth}}, err));
    }
    return LKS_OK;
}
