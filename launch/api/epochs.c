/* What a session does between the trainer's epochs. */
#include "launch/api/session.h"

#include "launch/pooled_metrics.h"

#include <math.h>

/* The outputs of a phase that trains one layer are not the model's. */
static bool measures(const lks_session *s, const lks_trainer *trainer)
{
    return s->network->metric != LKS_NO_METRIC && trainer->phase->pretrained == 0;
}

static lks_status start_metrics(lks_session *s, const lks_trainer *trainer, lks_error *err)
{
    return s->metrics.sums ? LKS_OK : lks_metrics_start(&s->metrics, &trainer->run.model, err);
}

static lks_status infer(void *context, const lks_trainer *trainer, lks_rows rows, lks_error *err)
{
    lks_session *s = context;
    lks_network *network = s->network;
    const lks_model *model = &trainer->run.model;
    const lks_plan *plan = trainer->plan;
    if (!measures(s, trainer))
        return trainer->engine->infer(trainer->engine, rows, nullptr, err);
    int64_t stride = plan->row_width - plan->input_width;
    LKS_TRY(start_metrics(s, trainer, err));
    LKS_TRY(lks_room_reserve(&network->outputs, rows.count * plan->output_width, sizeof(float), err));
    LKS_TRY(lks_room_reserve(&network->labels, rows.count * stride, sizeof(float), err));
    float *scores = network->outputs.at, *labels = network->labels.at;
    LKS_TRY(trainer->engine->infer(trainer->engine, rows, scores, err));
    lks_model_finish(model, scores, rows.count);
    /* The trainer reports a net that has diverged. */
    if (lks_first_not_finite(scores, rows.count * plan->output_width) >= 0)
        return LKS_OK;
    lks_copy_labels(plan, rows.values, rows.count, labels);
    for (int64_t i = 0; model->task == LKS_REGRESSION && i < rows.count; i++)
        lks_chain_invert_targets(&model->transforms, labels + i * stride, 1);
    return lks_metrics_add(&s->metrics, scores, labels, stride, rows.count, err);
}

static void forget_baseline(void *context, const lks_trainer *)
{
    lks_metrics_free(&((lks_session *)context)->metrics);
}

/* Collective. */
static lks_status finish_metric(lks_session *s, const lks_trainer *trainer, double *value, lks_error *err)
{
    LKS_TRY(lks_dist_agree(s->dist, start_metrics(s, trainer, err), err));
    LKS_TRY(lks_pool_metrics(s->dist, &s->metrics, trainer->run.validation_events, err));
    *value = lks_metric_value(s->network->metric, &s->metrics);
    lks_dist_broadcast(s->dist, 0, value, sizeof *value);
    return LKS_OK;
}

static void validated(void *context, const lks_trainer *trainer, const lks_history_row *row, bool is_best)
{
    lks_session *s = context;
    s->validated = (lks_epoch){
        (int)row->phase, (int64_t)row->epoch, row->train_loss, row->val_loss, NAN, row->events_per_s, is_best};
    if (measures(s, trainer) && s->hook_status == LKS_OK)
        s->hook_status = finish_metric(s, trainer, &s->validated.metric, &s->hook_error);
    lks_metrics_free(&s->metrics);
}

static void epoch_ended(void *context, const lks_trainer *trainer)
{
    lks_session *s = context;
    const lks_network *network = s->network;
    const lks_position *at = &trainer->state.at;
    lks_epoch epoch = s->validated;
    if (epoch.epoch == 0)
        epoch = (lks_epoch){
            (int)at->phase + 1, at->epoch, at->epoch_loss / (double)trainer->run.train_events, NAN, NAN, NAN, false};
    s->validated.epoch = 0;
    if (network->on_epoch)
        network->on_epoch(network->epoch_context, &epoch);
}

static lks_status check(void *context, const lks_trainer *, lks_error *err)
{
    const lks_session *s = context;
    if (s->hook_status != LKS_OK)
        return lks_fail(err, s->hook_status, "%s", s->hook_error.text);
    return s->network->cancelled ? lks_fail(err, LKS_UNFINISHED, "the training was cancelled") : LKS_OK;
}

lks_trainer_hooks lks_session_hooks(lks_session *session)
{
    return (lks_trainer_hooks){.context = session,
                               .phase_began = forget_baseline,
                               .check = check,
                               .validated = validated,
                               .epoch_ended = epoch_ended,
                               .infer = infer};
}
