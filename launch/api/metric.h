/* The one measure that a network is compiled with. */
#ifndef LKS_LAUNCH_API_METRIC_H
#define LKS_LAUNCH_API_METRIC_H
#include "core/metrics.h"

typedef enum { LKS_NO_METRIC, LKS_METRIC_ACCURACY, LKS_METRIC_AUC, LKS_METRIC_RMSE } lks_metric;

/* `name` may be NULL. Refuses one that does not suit the task. */
lks_status lks_metric_choose(const char *name, lks_task task, lks_metric *metric, lks_error *err);
/* After the last event. */
double lks_metric_value(lks_metric metric, lks_metrics *metrics);

#endif
