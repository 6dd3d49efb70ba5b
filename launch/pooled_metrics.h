/* Measures of events that are spread over the ranks. */
#ifndef LKS_LAUNCH_POOLED_METRICS_H
#define LKS_LAUNCH_POOLED_METRICS_H
#include "core/metrics.h"
#include "dist/dist.h"

/* Collective. All ranks get the sums, and rank 0 the curves, of all `events`. */
lks_status lks_pool_metrics(lks_dist *dist, lks_metrics *metrics, int64_t events, lks_error *err);

#endif
