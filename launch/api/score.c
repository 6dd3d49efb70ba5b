/* Predicting and evaluating, a block of events at a time. */
#include "launch/api/network.h"

#include "core/autoencoder.h"
#include "core/util.h"
#include "io/data/number.h"

#include <string.h>

/* From the raw rows in network->rows to their scores in network->outputs. */
static lks_status score_rows(lks_network *network, lks_duty duty, int64_t first, int64_t count, lks_error *err)
{
    const lks_model *model = &network->model;
    lks_engine *engine = network->runner[duty].engine;
    float *rows = network->rows.at, *scores = network->outputs.at;
    lks_model_prepare(model, rows, count, duty == LKS_JUDGING);
    LKS_TRY(engine->infer(engine, (lks_rows){.values = rows, .count = count}, scores, err));
    lks_model_finish(model, scores, count);
    if (model->task == LKS_AUTOENCODER)
        lks_score_anomalies(model, rows, engine->plan->row_width, scores, count);
    int64_t bad = lks_first_not_finite(scores, count * lks_model_scores(model));
    if (bad < 0)
        return LKS_OK;
    return lks_fail(err, LKS_ERR_RUN, "the score of event %lld is not finite",
                    (long long)(first + bad / lks_model_scores(model)));
}

static lks_status begin_scoring(lks_network *network, lks_duty duty, const lks_events *events, lks_error *err)
{
    LKS_TRY(lks_events_check(events, &network->model, duty == LKS_JUDGING, "events", err));
    LKS_TRY(lks_network_check_fitted(network, err));
    return lks_network_ready(network, duty, err);
}

static lks_status predict(lks_network *network, const lks_events *events, float *scores, int64_t size, lks_error *err)
{
    int64_t width = lks_model_scores(&network->model);
    LKS_TRY(begin_scoring(network, LKS_SCORING, events, err));
    LKS_TRY(lks_size_check("the scores", size, events->count, width, err));
    int64_t block = lks_network_block_rows(network->runner[LKS_SCORING].plan);
    for (int64_t first = 0; first < events->count; first += block) {
        int64_t count = lks_min(block, events->count - first);
        LKS_TRY(lks_events_read(events, &network->model, false, first, count, network->rows.at, err));
        LKS_TRY(score_rows(network, LKS_SCORING, first, count, err));
        memcpy(scores + first * width, network->outputs.at, (size_t)(count * width) * sizeof *scores);
    }
    return LKS_OK;
}

lks_status lks_network_predict(lks_network *network, const lks_events *events, float *scores, int64_t size)
{
    if (size != 0)
        LKS_NEED(scores);
    LKS_ENTER(network, LKS_COMPILED);
    return lks_network_leave(network, predict(network, events, scores, size, lks_api_error()));
}

static lks_status judge_events(lks_network *network, const lks_events *events, lks_metrics *metrics, double *loss,
                               lks_error *err)
{
    LKS_TRY(begin_scoring(network, LKS_JUDGING, events, err));
    lks_engine *engine = network->runner[LKS_JUDGING].engine;
    const lks_plan *plan = engine->plan;
    int64_t block = lks_network_block_rows(plan), stride = plan->row_width - plan->input_width;
    LKS_TRY(lks_room_reserve(&network->labels, block * stride, sizeof(float), err));
    LKS_TRY(lks_metrics_start(metrics, &network->model, err));
    /* An evaluation that failed may have left a sum. */
    LKS_TRY(engine->take_loss(engine, loss, err));
    float *rows = network->rows.at, *labels = network->labels.at;
    for (int64_t first = 0; first < events->count; first += block) {
        int64_t count = lks_min(block, events->count - first);
        LKS_TRY(lks_events_read(events, &network->model, true, first, count, rows, err));
        lks_copy_labels(plan, rows, count, labels);
        LKS_TRY(score_rows(network, LKS_JUDGING, first, count, err));
        LKS_TRY(lks_metrics_add(metrics, network->outputs.at, labels, stride, count, err));
    }
    if (!(metrics->sums->weight > 0))
        return lks_fail(err, LKS_ERR_INPUT, "the weights sum to %g, so there is no mean", metrics->sums->weight);
    return engine->take_loss(engine, loss, err);
}

lks_status lks_network_evaluate(lks_network *network, const lks_events *events, double *loss, double *metric)
{
    LKS_ENTER(network, LKS_COMPILED);
    lks_metrics metrics = {};
    double sum = 0;
    lks_status status = judge_events(network, events, &metrics, &sum, lks_api_error());
    if (status == LKS_OK && loss)
        *loss = sum / metrics.sums->weight;
    if (status == LKS_OK && metric)
        *metric = lks_metric_value(network->metric, &metrics);
    lks_metrics_free(&metrics);
    return lks_network_leave(network, status);
}
