/* Weighted measures of a model's scores. A negative weight counts with its sign. */
#ifndef LKS_CORE_METRICS_H
#define LKS_CORE_METRICS_H
#include "core/model.h"
#include "core/roc.h"

enum { LKS_MAX_CONFUSED_CLASSES = 100 };

/* Doubles alone, so that ranks can sum them. */
typedef struct {
    double weight, negative_weights;
    struct lks_metric_part {
        double weight, correct;      /* of a class */
        double error, squared_error; /* of a target: score less truth */
    } part[];
} lks_metric_sums;

typedef struct {
    lks_task task;
    int outputs, classes, targets;
    float cut; /* the score above which a binary model says signal */
    lks_metric_sums *sums;
    double *confusion; /* weights by [truth][choice], NULL for too many classes; it lies after the parts */
    int64_t sum_count; /* doubles in both */
    lks_roc *curve;    /* for each output, its class against all others */
    int curve_count;
} lks_metrics;

/* The caller frees the metrics, after a failure too. */
lks_status lks_metrics_start(lks_metrics *metrics, const lks_model *model, lks_error *err);
void lks_metrics_free(lks_metrics *metrics);
/* `labels` are `stride` apart: each event's class index or targets, then its weight. Scores are finite. */
lks_status lks_metrics_add(lks_metrics *metrics, const float *scores, const float *labels, int64_t stride,
                           int64_t count, lks_error *err);
/* After the last event, and before the curves are read. */
void lks_metrics_settle(lks_metrics *metrics);

/* The class that is the signal of a curve. */
static inline int lks_metrics_class_of(const lks_metrics *metrics, int curve)
{
    return curve + (metrics->task != LKS_MULTICLASS);
}

/* Whether the scores choose a class. An anomaly score only ranks the events, so it has no accuracy. */
static inline bool lks_metrics_choose(const lks_metrics *metrics)
{
    return metrics->task == LKS_BINARY || metrics->task == LKS_MULTICLASS;
}

/* Of a class or a target. */
static inline const char *lks_model_part_name(const lks_model *model, int part)
{
    return model->task == LKS_REGRESSION ? model->targets.item[part].expression : model->classes[part];
}

/* In place of a class or a target. */
enum { LKS_OVERALL = -1 };

/* Each is NaN where the weights that it divides by do not have a positive sum. */

/* The plain mean over the curves that have an area. */
double lks_metrics_auc(const lks_metrics *metrics);
double lks_metrics_accuracy(const lks_metrics *metrics, int class_index);
double lks_metrics_rmse(const lks_metrics *metrics, int target);
double lks_metrics_bias(const lks_metrics *metrics, int target);

#endif
