/* Two weighted distributions of one score, in memory that does not grow with the events. */
#ifndef LKS_CORE_ROC_H
#define LKS_CORE_ROC_H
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
    int64_t settled; /* so many of the first points are in order */
    int dropped_bits;
    lks_roc_point *point, *spare;
} lks_roc;

/* The score is finite. */
lks_status lks_roc_add(lks_roc *roc, float score, bool is_signal, double weight, lks_error *err);
/* Adds the points of another curve, whose keys have lost `dropped_bits`. */
lks_status lks_roc_merge(lks_roc *roc, const lks_roc_point *points, int64_t count, int dropped_bits, lks_error *err);
/* Sorts the points, and leaves at most `limit`. */
void lks_roc_settle(lks_roc *roc);
void lks_roc_free(lks_roc *roc);

/* Of a settled curve's points, which rise. */
float lks_roc_score(const lks_roc *roc, int64_t point);

/* These take a settled curve, and give NaN unless each side's weights have a positive sum. */

/* Ties count half. */
double lks_roc_area(const lks_roc *roc);

/* Events pass if their score is `cut` or more. */
typedef struct {
    double cut, signal_efficiency, background_efficiency;
} lks_working_point;

/* The highest cut that keeps this share of the signal, or more. */
lks_working_point lks_roc_working_point(const lks_roc *roc, double efficiency);
/* 1 over the background's efficiency; NaN if negative weights take that below 0. */
double lks_rejection(lks_working_point point);
/* Kolmogorov's: the largest gap between the two cumulative distributions. */
double lks_roc_distance(const lks_roc *roc);

/* The chance that two large samples of these sizes, from one distribution, lie at least this far apart. */
double lks_kolmogorov_chance(double distance, double size, double other_size);

#endif
