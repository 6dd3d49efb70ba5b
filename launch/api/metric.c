#include "launch/api/metric.h"

#include "core/options/words.h"

#include <math.h>

lks_status lks_metric_choose(const char *name, lks_task task, lks_metric *metric, lks_error *err)
{
    static const char *const names[] = {"none", "accuracy", "auc", "rmse", nullptr};
    int index = LKS_NO_METRIC;
    if (name)
        LKS_TRY(lks_word_choose("metric", name, names, &index, err));
    *metric = (lks_metric)index;
    bool classifies = task == LKS_BINARY || task == LKS_MULTICLASS;
    if (*metric == LKS_NO_METRIC || (*metric == LKS_METRIC_RMSE ? task == LKS_REGRESSION : classifies))
        return LKS_OK;
    return lks_fail(err, LKS_ERR_INPUT, "the metric %s does not suit the task %s", names[index], lks_task_names[task]);
}

double lks_metric_value(lks_metric metric, lks_metrics *metrics)
{
    lks_metrics_settle(metrics);
    switch (metric) {
    case LKS_METRIC_ACCURACY:
        return lks_metrics_accuracy(metrics, LKS_OVERALL);
    case LKS_METRIC_AUC:
        return lks_metrics_auc(metrics);
    case LKS_METRIC_RMSE:
        return lks_metrics_rmse(metrics, LKS_OVERALL);
    default:
        return NAN;
    }
}
