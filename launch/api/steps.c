/* Single steps: on a batch's loss, or on the caller's own gradient. */
#include "launch/api/network.h"

#include "core/util.h"
#include "io/data/number.h"
#include "launch/fit/fit.h"
#include "launch/trainer/trainer.h"

#include <math.h>
#include <string.h>

/* With no Momentum, batch norm's running statistics are a mean over about so many steps. */
enum { STEPS_IN_STATISTICS = 100 };

static lks_phase *stepping_phase(const lks_network *network)
{
    lks_phase *phase = network->options.phase;
    while (phase->pretrained != 0)
        phase++;
    return phase;
}

static lks_plan_config training_plan(const lks_network *network, bool given_gradient, int64_t rows, int64_t batch_size)
{
    lks_plan_config plan = {.train_rows = (int32_t)rows,
                            .infer_rows = 1,
                            .batch_size = (int32_t)batch_size,
                            .task = given_gradient ? LKS_REGRESSION : network->model.task,
                            .loss = given_gradient ? LKS_GIVEN_GRADIENT : network->model.loss,
                            .labelled = true};
    if (!given_gradient) {
        plan.dropout = stepping_phase(network)->dropout;
        plan.dropout_count = stepping_phase(network)->dropout_count;
        plan.corruption = network->model.task == LKS_AUTOENCODER ? network->options.corruption : 0;
    }
    return plan;
}

static lks_status reserve_picks(lks_network *network, int64_t count, lks_error *err)
{
    size_t before = network->picks.bytes;
    LKS_TRY(lks_room_reserve(&network->picks, count, sizeof(int32_t), err));
    for (size_t i = 0; network->picks.bytes != before && i < network->picks.bytes / sizeof(int32_t); i++)
        ((int32_t *)network->picks.at)[i] = (int32_t)i;
    return LKS_OK;
}

static lks_status run_step(lks_network *network, lks_runner *runner, const float *rows, const lks_step *step,
                           double *loss, lks_error *err)
{
    lks_feed feed = {{.values = rows, .count = step->rows}, network->picks.at, step, 1};
    lks_net_free(&network->gradient);
    network->gradient_holder = nullptr;
    LKS_TRY(runner->engine->train(runner->engine, &feed, err));
    LKS_TRY(runner->engine->take_loss(runner->engine, loss, err));
    network->gradient_holder = runner;
    return LKS_OK;
}

static void scale_weights(float *rows, int64_t count, int64_t width, double factor)
{
    for (int64_t i = 1; i <= count; i++)
        rows[i * width - 1] *= (float)factor;
}

/* What each rank brings to a step. */
typedef struct {
    int64_t rows, given_gradient, failed, stale;
    double rate;
} vote;

typedef struct {
    int64_t first, rows, most_rows;
    bool stale;
    double rate; /* rank 0's */
} tally;

/* Collective. */
static lks_status count_votes(lks_network *network, vote own, lks_status local, tally *t, lks_error *err)
{
    lks_dist *dist = network->dist;
    int ranks = lks_dist_ranks(dist);
    if (!network->runner[LKS_STEPPING].engine)
        LKS_TRY(lks_dist_agree(dist, lks_room_reserve(&network->votes, ranks, sizeof own, err), err));
    const vote *all = network->votes.at;
    lks_dist_all_gather(dist, &own, sizeof own, network->votes.at);
    bool failed = false, mixed = false;
    *t = (tally){.rate = all->rate};
    for (int rank = 0; rank < ranks; rank++) {
        t->first += rank < lks_dist_rank(dist) ? all[rank].rows : 0;
        t->rows += all[rank].rows;
        t->most_rows = lks_max(t->most_rows, all[rank].rows);
        t->stale |= all[rank].stale != 0;
        failed |= all[rank].failed != 0;
        mixed |= all[rank].given_gradient != own.given_gradient;
    }
    if (failed)
        return lks_dist_agree(dist, local, err);
    if (mixed)
        return lks_fail(err, LKS_ERR_INPUT, "some ranks called lks_network_train_batch, others lks_network_backward");
    if (t->rows < 1 || t->rows > LKS_MAX_BATCH_SIZE)
        return lks_fail(err, LKS_ERR_INPUT, "a batch has 1 to %d events, not %lld", LKS_MAX_BATCH_SIZE,
                        (long long)t->rows);
    return LKS_OK;
}

static lks_status load_moments(lks_network *network, lks_error *err)
{
    lks_engine *engine = network->runner[LKS_STEPPING].engine;
    for (int m = 0; m < 2 && network->steps > 0; m++)
        LKS_TRY(lks_engine_store(engine, m ? LKS_SECOND_MOMENT : LKS_FIRST_MOMENT, &network->moment[m], err));
    return reserve_picks(network, engine->plan->train.capacity, err);
}

/* Collective. */
static lks_status ready_stepper(lks_network *network, bool given_gradient, const tally *t, lks_error *err)
{
    lks_runner *runner = &network->runner[LKS_STEPPING];
    lks_dist *dist = network->dist;
    lks_plan_config was = runner->plan ? runner->plan->config : (lks_plan_config){};
    if (!t->stale && (was.loss == LKS_GIVEN_GRADIENT) == given_gradient && t->most_rows <= was.train_rows &&
        t->rows <= was.batch_size)
        return LKS_OK;
    LKS_TRY(lks_dist_agree(dist, lks_network_fetch_moments(network, err), err));
    LKS_TRY(lks_network_align(network, err));
    if (network->options.seed == 0) {
        LKS_TRY(lks_dist_agree(dist, lks_trainer_draw_seed(&network->options.seed, err), err));
        lks_dist_broadcast(dist, 0, &network->options.seed, sizeof network->options.seed);
    }
    for (int m = 0; m < 2; m++)
        lks_broadcast_net(dist, &network->moment[m]);
    lks_network_close_runner(network, LKS_STEPPING);
    lks_plan_config plan = training_plan(network, given_gradient, lks_max(t->most_rows, t->stale ? 0 : was.train_rows),
                                         lks_max(t->rows, t->stale ? 0 : was.batch_size));
    lks_engine_config engine = lks_network_engine_config(network, plan.train_rows);
    engine.optimizer = stepping_phase(network)->optimizer;
    engine.reducer = lks_dist_reducer(dist);
    LKS_TRY(lks_runner_open(runner, &network->model.net, &plan, &engine, err));
    lks_status status = lks_dist_agree(dist, load_moments(network, err), err);
    runner->stale = status != LKS_OK;
    return status;
}

/* Collective. `local` says how this rank fared in making its rows. */
static lks_status take_step(lks_network *network, bool given_gradient, float *rows, int64_t count, lks_status local,
                            double *loss, lks_error *err)
{
    lks_runner *runner = &network->runner[LKS_STEPPING];
    lks_dist *dist = network->dist;
    const lks_phase *phase = stepping_phase(network);
    LKS_TRY(lks_dist_check_usable(dist, false, err));
    lks_dist_doing(dist, "training");
    tally t;
    vote own = {count, given_gradient, local != LKS_OK, runner->stale, phase->learning_rate};
    LKS_TRY(count_votes(network, own, local, &t, err));
    LKS_TRY(ready_stepper(network, given_gradient, &t, err));

    /* The engine divides by the batch size of its plan. */
    double planned = runner->plan->config.batch_size;
    scale_weights(rows, count, runner->plan->row_width, given_gradient ? planned : planned / (double)t.rows);
    lks_step step = {(int32_t)count, (int32_t)t.first, (int32_t)t.rows,
                     .events_seen = (double)lks_min(network->events_seen, STEPS_IN_STATISTICS * t.rows)};
    lks_step_schedule(&step, &phase->optimizer, t.rate, network->options.seed, 0, ++network->steps);
    network->events_seen += given_gradient ? 0 : t.rows;
    lks_network_touch(network);
    runner->stale = false;
    network->stepper_ahead = network->moments_behind = true;
    lks_status status = run_step(network, runner, rows, &step, loss, err);
    /* The others are inside the step, where they cannot be told. */
    if (status != LKS_OK && lks_dist_ranks(dist) > 1)
        lks_dist_reducer(dist)->abort(lks_dist_reducer(dist), err->text);
    LKS_TRY(status);
    lks_dist_sum(dist, loss, 1);
    *loss /= planned;
    return isfinite(*loss) ? LKS_OK : lks_fail(err, LKS_ERR_RUN, "the loss is not finite, so the weights are spoilt");
}

static lks_status read_batch(lks_network *network, const lks_events *batch, bool labelled, lks_error *err)
{
    const lks_model *model = &network->model;
    LKS_TRY(lks_events_check(batch, model, labelled, "batch", err));
    LKS_TRY(lks_network_check_fitted(network, err));
    if (batch->count > LKS_MAX_BATCH_SIZE)
        return lks_fail(err, LKS_ERR_INPUT, "a batch has at most %d events, not %lld", LKS_MAX_BATCH_SIZE,
                        (long long)batch->count);
    LKS_TRY(lks_room_reserve(&network->rows, batch->count * lks_model_row_width(model, labelled), sizeof(float), err));
    LKS_TRY(lks_events_read(batch, model, labelled, 0, batch->count, network->rows.at, err));
    lks_model_prepare(model, network->rows.at, batch->count, labelled);
    return LKS_OK;
}

lks_status lks_network_train_batch(lks_network *network, const lks_events *batch, double *loss)
{
    LKS_ENTER(network, LKS_COMPILED);
    lks_error *err = lks_api_error();
    double unwanted;
    lks_status read = read_batch(network, batch, true, err);
    return lks_network_leave(network, take_step(network, false, network->rows.at, read == LKS_OK ? batch->count : 0,
                                                read, loss ? loss : &unwanted, err));
}

lks_status lks_network_set_learning_rate(lks_network *network, double rate)
{
    if (!(rate >= 0 && isfinite(rate)))
        return lks_fail(lks_api_error(), LKS_ERR_INPUT, "a learning rate is finite and 0 or more, not %g", rate);
    LKS_ENTER(network, LKS_COMPILED);
    stepping_phase(network)->learning_rate = rate;
    return lks_network_leave(network, LKS_OK);
}

static lks_status forward(lks_network *network, const lks_events *batch, float *outputs, int64_t size, lks_error *err)
{
    int64_t inputs = network->model.variables.count, width = lks_model_outputs(&network->model);
    network->forward_count = -1;
    LKS_TRY(lks_network_ready(network, LKS_SCORING, err));
    LKS_TRY(read_batch(network, batch, false, err));
    LKS_TRY(lks_size_check("the outputs", size, batch->count, width, err));
    LKS_TRY(lks_room_reserve(&network->forward_rows, batch->count * (inputs + width + 1), sizeof(float), err));
    const float *rows = network->rows.at;
    for (int64_t i = 0; i < batch->count; i++)
        memcpy((float *)network->forward_rows.at + i * (inputs + width + 1), rows + i * inputs,
               (size_t)inputs * sizeof *rows);
    lks_engine *engine = network->runner[LKS_SCORING].engine;
    if (batch->count > 0)
        LKS_TRY(engine->infer(engine, (lks_rows){.values = rows, .count = batch->count}, outputs, err));
    network->forward_count = batch->count;
    return LKS_OK;
}

lks_status lks_network_forward(lks_network *network, const lks_events *batch, float *outputs, int64_t size)
{
    if (size != 0)
        LKS_NEED(outputs);
    LKS_ENTER(network, LKS_COMPILED);
    return lks_network_leave(network, forward(network, batch, outputs, size, lks_api_error()));
}

static lks_status attach_gradient(lks_network *network, const float *gradient, int64_t size, lks_error *err)
{
    int64_t inputs = network->model.variables.count, width = lks_model_outputs(&network->model);
    if (network->forward_count < 0)
        return lks_fail(err, LKS_ERR_INPUT, "lks_network_backward must follow lks_network_forward on the same weights");
    LKS_TRY(lks_size_check("the last outputs", size, network->forward_count, width, err));
    if (size > 0 && !gradient)
        return lks_fail(err, LKS_ERR_INPUT, "`gradient` is NULL");
    int64_t bad = size > 0 ? lks_first_not_finite(gradient, size) : -1;
    if (bad >= 0)
        return lks_fail(err, LKS_ERR_INPUT, "the gradient of event %lld is not finite", (long long)(bad / width));
    for (int64_t i = 0; i < network->forward_count; i++) {
        float *labels = (float *)network->forward_rows.at + i * (inputs + width + 1) + inputs;
        memcpy(labels, gradient + i * width, (size_t)width * sizeof *labels);
        /* A loss is a mean over the outputs, and this is to be their sum. */
        labels[width] = (float)width;
    }
    return LKS_OK;
}

/* A step of plain SGD at no rate leaves the gradient behind, and changes nothing. */
static lks_status probe(lks_network *network, lks_error *err)
{
    lks_runner *runner = &network->runner[LKS_PROBING];
    int32_t count = (int32_t)network->forward_count;
    if (count == 0)
        return lks_fail(err, LKS_ERR_INPUT, "the batch has no events");
    if (!runner->engine || runner->plan->train.capacity < count) {
        lks_plan_config plan = training_plan(network, true, count, 1);
        lks_engine_config engine = lks_network_engine_config(network, count);
        engine.optimizer.method = LKS_SGD;
        lks_network_close_runner(network, LKS_PROBING);
        LKS_TRY(lks_runner_open(runner, &network->model.net, &plan, &engine, err));
    } else if (runner->stale) {
        LKS_TRY(lks_engine_load(runner->engine, &network->model.net, err));
    }
    runner->stale = false;
    LKS_TRY(reserve_picks(network, runner->plan->train.capacity, err));
    double no_loss;
    return run_step(network, runner, network->forward_rows.at, &(lks_step){.rows = count, .global_rows = count},
                    &no_loss, err);
}

lks_status lks_network_backward(lks_network *network, const float *gradient, int64_t size, bool update)
{
    LKS_ENTER(network, LKS_COMPILED);
    lks_error *err = lks_api_error();
    double no_loss;
    lks_status status = attach_gradient(network, gradient, size, err);
    if (update)
        status = take_step(network, true, network->forward_rows.at, network->forward_count, status, &no_loss, err);
    else if (status == LKS_OK)
        status = probe(network, err);
    return lks_network_leave(network, status);
}

typedef struct {
    lks_network *network;
    const lks_events *events;
} fit_source;

static lks_status replay(void *source, int, lks_fit_visit visit, void *visitor, lks_error *err)
{
    enum { BLOCK_VALUES = 1 << 16 };
    const fit_source *s = source;
    const lks_model *model = &s->network->model;
    lks_room *rows = &s->network->rows;
    int64_t width = lks_model_row_width(model, true), block = lks_max(BLOCK_VALUES / width, 1);
    LKS_TRY(lks_room_reserve(rows, block * width, sizeof(float), err));
    for (int64_t first = 0; first < s->events->count; first += block) {
        int64_t count = lks_min(block, s->events->count - first);
        lks_dist_doing(s->network->dist, "fitting the transforms");
        LKS_TRY(lks_events_read(s->events, model, true, first, count, rows->at, err));
        visit(visitor, 0, rows->at, count);
    }
    return LKS_OK;
}

static lks_status fit_transforms(lks_network *network, const lks_events *events, lks_model *fitted, lks_error *err)
{
    lks_dist *dist = network->dist;
    LKS_TRY(lks_dist_check_usable(dist, false, err));
    LKS_TRY(lks_dist_agree(dist, lks_events_check(events, &network->model, true, "events", err), err));
    double total = (double)events->count;
    lks_dist_sum(dist, &total, 1);
    if (total == 0)
        return lks_fail(err, LKS_ERR_INPUT, "there are no events to fit VarTransform to");
    LKS_TRY(lks_network_align(network, err));
    LKS_TRY(lks_dist_agree(dist, lks_model_copy(&network->model, fitted, err), err));
    LKS_TRY(lks_fit_transforms(fitted, replay, &(fit_source){network, events}, 1, lks_dist_reducer(dist), err));
    lks_network_adopt(network, fitted);
    network->fitted = true;
    return lks_dist_agree(dist, lks_network_ready(network, LKS_SCORING, err), err);
}

lks_status lks_network_fit_transforms(lks_network *network, const lks_events *events)
{
    LKS_ENTER(network, LKS_COMPILED);
    lks_model fitted = {};
    lks_status status = fit_transforms(network, events, &fitted, lks_api_error());
    lks_model_free(&fitted);
    return lks_network_leave(network, status);
}
