#include "core/metrics.h"

#include "core/util.h"

#include <math.h>
#include <stdlib.h>

enum { POINTS_IN_ALL_CURVES = 2 * LKS_ROC_POINTS, FEWEST_POINTS = 1024 };

lks_status lks_metrics_start(lks_metrics *m, const lks_model *model, lks_error *err)
{
    *m = (lks_metrics){.task = model->task, .outputs = lks_model_scores(model)};
    m->classes = m->task == LKS_BINARY ? 2 : model->class_count;
    m->targets = m->task == LKS_REGRESSION ? m->outputs : 0;
    /* Under a sum of squares it is the output before the sigmoid that is trained to 0 or 1. */
    m->cut = model->loss == LKS_SUMOFSQUARES ? 1 / (1 + expf(-0.5F)) : 0.5F;
    size_t part_bytes = (size_t)(m->classes + m->targets) * sizeof(struct lks_metric_part);
    int64_t cells = lks_metrics_choose(m) && m->classes <= LKS_MAX_CONFUSED_CLASSES ? m->classes * m->classes : 0;
    m->sum_count = (int64_t)((sizeof *m->sums + part_bytes) / sizeof(double)) + cells;
    m->sums = calloc(1, sizeof *m->sums + part_bytes + (size_t)cells * sizeof(double));
    m->curve = calloc((size_t)m->classes + 1, sizeof *m->curve);
    if (!m->sums || !m->curve)
        return lks_out_of_memory(err);
    m->confusion = cells ? (double *)m->sums + m->sum_count - cells : nullptr;
    m->curve_count = m->classes ? m->outputs : 0;
    for (int k = 0; k < m->curve_count; k++)
        m->curve[k].limit = lks_max(lks_min(POINTS_IN_ALL_CURVES / m->curve_count, LKS_ROC_POINTS), FEWEST_POINTS);
    return LKS_OK;
}

void lks_metrics_free(lks_metrics *m)
{
    for (int k = 0; k < m->curve_count; k++)
        lks_roc_free(&m->curve[k]);
    free(m->curve);
    free(m->sums);
    *m = (lks_metrics){};
}

static lks_status add_classified(lks_metrics *m, const float *scores, int truth, double weight, lks_error *err)
{
    int choice = m->task == LKS_BINARY && scores[0] > m->cut;
    for (int k = 1; k < m->outputs; k++)
        choice = scores[k] > scores[choice] ? k : choice;
    m->sums->part[truth].weight += weight;
    m->sums->part[truth].correct += weight * (choice == truth);
    if (m->confusion)
        m->confusion[truth * m->classes + choice] += weight;
    for (int k = 0; k < m->curve_count; k++)
        LKS_TRY(lks_roc_add(&m->curve[k], scores[k], truth == lks_metrics_class_of(m, k), weight, err));
    return LKS_OK;
}

lks_status lks_metrics_add(lks_metrics *m, const float *scores, const float *labels, int64_t stride, int64_t count,
                           lks_error *err)
{
    for (int64_t i = 0; i < count; i++, scores += m->outputs, labels += stride) {
        double weight = labels[lks_max(m->targets, 1)];
        m->sums->weight += weight;
        m->sums->negative_weights += weight < 0;
        if (m->classes)
            LKS_TRY(add_classified(m, scores, (int)labels[0], weight, err));
        for (int k = 0; k < m->targets; k++) {
            double error = (double)scores[k] - labels[k];
            m->sums->part[k].error += weight * error;
            m->sums->part[k].squared_error += weight * error * error;
        }
    }
    return LKS_OK;
}

void lks_metrics_settle(lks_metrics *m)
{
    for (int k = 0; k < m->curve_count; k++)
        lks_roc_settle(&m->curve[k]);
}

double lks_metrics_auc(const lks_metrics *m)
{
    double sum = 0, count = 0;
    for (int k = 0; k < m->curve_count; k++) {
        double area = lks_roc_area(&m->curve[k]);
        sum += isnan(area) ? 0 : area;
        count += !isnan(area);
    }
    return count > 0 ? sum / count : NAN;
}

/* One part, or the sum of all, as means for each unit of weight. */
static struct lks_metric_part mean_of(const lks_metrics *m, int which)
{
    struct lks_metric_part sum = {};
    int end = which == LKS_OVERALL ? m->classes + m->targets : which + 1;
    for (const struct lks_metric_part *part = m->sums->part + lks_max(which, 0); part < m->sums->part + end; part++) {
        sum.weight += m->classes ? part->weight : m->sums->weight;
        sum.correct += part->correct;
        sum.error += part->error;
        sum.squared_error += part->squared_error;
    }
    double weight = sum.weight > 0 ? sum.weight : NAN;
    return (struct lks_metric_part){1, sum.correct / weight, sum.error / weight, sum.squared_error / weight};
}

double lks_metrics_accuracy(const lks_metrics *m, int class_index)
{
    return mean_of(m, class_index).correct;
}

double lks_metrics_rmse(const lks_metrics *m, int target)
{
    double square = mean_of(m, target).squared_error;
    return square >= 0 ? sqrt(square) : NAN;
}

double lks_metrics_bias(const lks_metrics *m, int target)
{
    return mean_of(m, target).error;
}
