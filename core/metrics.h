/* Weighted measures of a model's scores, in memory that does not grow with the events. */
#ifndef LKS_CORE_METRICS_H
#define LKS_CORE_METRICS_H
#include "core/kinds.h"
#include "core/status.h"

#include <stdint.h>

/* The weights of background and signal at one score. */
typedef struct {
    uint32_t key;
    double weight[2];
} lks_roc_point;

enum { LKS_ROC_POINTS = 1 << 20 };

/* Exact up to `limit` different scores. Past that, scores lose as few low bits as it takes. Start from {.limit = N}. */
typedef struct {
    int64_t limit, count, capacity;
    int dropped_bits;
    lks_roc_point *point, *spare;
} lks_roc;

/* Adds the points of another curve, whose keys have lost `dropped_bits`. */
lks_status lks_roc_merge(lks_roc *roc, const lks_roc_point *points, int64_t count, int dropped_bits, lks_error *err);
/* Sorts the points, and leaves at most `limit`. */
void lks_roc_settle(lks_roc *roc);
/* Ties count half. NaN if a class has no weight. */
double lks_roc_area(lks_roc *roc);
void lks_roc_free(lks_roc *roc);

/* Start from the first three fields and the limit of `roc`. */
typedef struct {
    lks_task task;
    int outputs;
    float cut; /* the score above which a binary model says signal */
    double weight, correct, squared_error;
    lks_roc roc;
} lks_metrics;

/* `labels` are `stride` apart: each event's class index or targets, then its weight. Scores are finite. */
lks_status lks_metrics_add(lks_metrics *metrics, const float *scores, const float *labels, int64_t stride,
                           int64_t count, lks_error *err);

#endif
