/* Scores samples of both splits with the best net, and ranks the variables. The work is sized by the training's, never
 * by a clock, so the findings are the same on any number of ranks. */
#include "launch/trainer/internal.h"

#include "core/autoencoder.h"
#include "core/util.h"
#include "io/data/store.h"
#include "kernels/backends.h"

#include <math.h>
#include <stdlib.h>

enum { FEWEST_SCORED = 512, FEWEST_SHUFFLED = 128, AMPLE_SHUFFLED = 512, MOST_SHUFFLED = 8192, BATCHES = 16 };
/* In operations, of which a core does some 1e11 a second. */
static constexpr double SHARE_OF_TRAINING = 0.01;
static constexpr double LEAST_WORK = 3e9;
static constexpr double MOST_WORK = 1e11;
static constexpr double WORK_FOR_A_THREAD = 5e9;

typedef struct {
    lks_trainer *trainer;
    lks_findings *findings;
    double work;
    lks_net net;
    lks_plan *plan;
    lks_engine *engine;
    lks_store block;
    float *outputs;
    double *squares, weight; /* of an autoencoder's residuals, summed for each variable */
} review;

static double work_for_an_event(const lks_model *model)
{
    double work = lks_trainer_event_operations(&model->net) / 3 + 100.0 * model->variables.count +
                  2000.0 * lks_model_scores(model);
    for (const lks_transform *t = model->transforms.step; t < model->transforms.step + model->transforms.step_count;
         t++)
        work += lks_transform_mixes(t->kind) ? 4.0 * t->count * t->count : 0;
    return work;
}

/* Half of the work goes to the scores, and what they leave to the ranking. */
static void size_work(review *r)
{
    const lks_trainer *trainer = r->trainer;
    const lks_model *model = &trainer->run.model;
    lks_findings *f = r->findings;
    double epochs = lks_state_epochs_until(&trainer->state, trainer->state.history_count - 1);
    double training = epochs * (double)trainer->run.train_events * lks_trainer_event_operations(&model->net);
    r->work = fmin(fmax(SHARE_OF_TRAINING * training, LEAST_WORK), MOST_WORK);
    int64_t events = (int64_t)(r->work / work_for_an_event(model)), left = events;
    for (int split = 0; split < LKS_SPLITS; split++) {
        const lks_sample *sample = lks_trainset_sample(trainer->set, split == LKS_VALIDATION);
        f->sample[split] =
            (lks_scored_sample){lks_min(sample->count, lks_max(events / 4, FEWEST_SCORED)), sample->width};
        left -= f->sample[split].count;
    }
    lks_ranking_divide(&f->ranking, &model->net, lks_max(left / AMPLE_SHUFFLED, 0));
    int64_t each = lks_max(FEWEST_SHUFFLED, lks_min(left / (f->ranking.count + 1), MOST_SHUFFLED));
    f->ranking.events = lks_min(each, f->sample[LKS_VALIDATION].count);
}

static lks_status go_on(const review *r, lks_error *err)
{
    const lks_trainer_hooks *hooks = &r->trainer->config.hooks;
    lks_dist_doing(r->trainer->dist, "making the report");
    return hooks->check ? hooks->check(hooks->context, r->trainer, err) : LKS_OK;
}

static lks_status allocate(review *r, lks_error *err)
{
    for (lks_scored_sample *s = r->findings->sample; s < r->findings->sample + LKS_SPLITS; s++) {
        s->rows = calloc((size_t)(s->count * s->row_width), sizeof(float));
        s->scores = calloc((size_t)(s->count * lks_model_scores(&r->trainer->run.model)), sizeof(float));
        if (!s->rows || !s->scores)
            return lks_out_of_memory(err);
    }
    return go_on(r, err);
}

/* As `predict` would, whatever the run was trained on. */
static lks_status create_engine(review *r, lks_error *err)
{
    enum { ROWS_FOR_A_THREAD = 64 };
    const lks_trainer *trainer = r->trainer;
    const lks_model *model = &trainer->run.model;
    int cores = lks_trainer_cores(trainer);
    lks_engine_config config = {LKS_CPU, LKS_FP32, (int)fmin(cores, ceil(r->work / WORK_FOR_A_THREAD))};
    int32_t width = lks_model_row_width(model, true);
    int64_t pass = lks_min(ROWS_FOR_A_THREAD * config.threads, r->findings->sample[LKS_VALIDATION].count);
    lks_plan_config plan = {
        .infer_rows = (int32_t)pass, .batch_size = 1, .task = model->task, .loss = model->loss, .labelled = true};
    LKS_TRY(lks_store_create(&r->block, 4 * pass, width, nullptr, err));
    r->outputs = calloc((size_t)(r->block.rows * lks_model_outputs(model)), sizeof *r->outputs);
    r->squares = calloc((size_t)model->variables.count, sizeof *r->squares);
    if (!r->outputs || !r->squares)
        return lks_out_of_memory(err);
    LKS_TRY(lks_net_copy(&model->net, &r->net, err));
    lks_state_unpack_best(&trainer->state, &trainer->run, &r->net);
    LKS_TRY(lks_plan_create(&r->net, &plan, &r->plan, err));
    LKS_TRY(lks_engine_create(r->plan, &config, &r->engine, err));
    return lks_engine_load(r->engine, &r->net, err);
}

static void add_residuals(review *r, int64_t count)
{
    int64_t variables = r->trainer->run.model.variables.count;
    for (int64_t i = 0; i < count; i++) {
        const float *row = r->block.values + i * r->block.width, *rebuilt = r->outputs + i * variables;
        double weight = row[r->block.width - 1];
        r->weight += weight;
        for (int64_t k = 0; k < variables; k++)
            r->squares[k] += weight * (rebuilt[k] - row[k]) * (rebuilt[k] - row[k]);
    }
}

static void finish_scores(review *r, const lks_scored_sample *s, int64_t first, int64_t count)
{
    const lks_model *model = &r->trainer->run.model;
    int64_t width = lks_model_scores(model);
    lks_model_finish(model, r->outputs, count);
    if (model->task == LKS_AUTOENCODER && s == &r->findings->sample[LKS_VALIDATION])
        add_residuals(r, count);
    if (model->task == LKS_AUTOENCODER)
        lks_score_anomalies(model, r->block.values, s->row_width, r->outputs, count);
    memcpy(s->scores + first * width, r->outputs, (size_t)(count * width) * sizeof *s->scores);
}

/* Runs rows with their training weights. The sample is in random order, so a `shuffled` group takes the next row's. */
static lks_status infer(review *r, const lks_scored_sample *s, int64_t first, int64_t last, const lks_group *shuffled,
                        bool scored, lks_error *err)
{
    const lks_model *model = &r->trainer->run.model;
    for (int64_t count; first < last; first += count) {
        count = lks_min(r->block.rows, last - first);
        LKS_TRY(go_on(r, err));
        LKS_TRY(lks_store_write(&r->block, 0, count, s->rows + first * s->row_width, err));
        for (int64_t i = 0; i < count; i++) {
            float *row = r->block.values + i * s->row_width;
            int class = model->class_count ? (int)row[s->row_width - 2] : 0;
            row[s->row_width - 1] *= (float)r->trainer->facts->class_facts[class].scale;
            if (shuffled)
                lks_group_borrow(shuffled, s->rows + (first + i + 1) % s->count * s->row_width, row);
        }
        lks_model_prepare(model, r->block.values, count, true);
        LKS_TRY(r->engine->infer(r->engine, (lks_rows){r->block.values, count}, scored ? r->outputs : nullptr, err));
        if (scored)
            finish_scores(r, s, first, count);
    }
    return LKS_OK;
}

static lks_status score(review *r, lks_scored_sample *s, lks_error *err)
{
    double loss;
    LKS_TRY(infer(r, s, 0, s->count, nullptr, true, err));
    if (lks_first_not_finite(s->scores, s->count * lks_model_scores(&r->trainer->run.model)) >= 0)
        return lks_fail(err, LKS_ERR_RUN, "a score is not finite");
    return r->engine->take_loss(r->engine, &loss, err);
}

/* Each batch's part of the mean loss. */
static lks_status batch_losses(review *r, const lks_group *shuffled, double *loss, lks_error *err)
{
    int64_t events = r->findings->ranking.events;
    for (int b = 0; b < BATCHES; b++) {
        LKS_TRY(infer(r, &r->findings->sample[LKS_VALIDATION], lks_share_start(events, b, BATCHES),
                      lks_share_start(events, b + 1, BATCHES), shuffled, false, err));
        LKS_TRY(r->engine->take_loss(r->engine, &loss[b], err));
        if (!isfinite(loss[b] /= (double)events))
            return lks_fail(err, LKS_ERR_RUN, "a loss is not finite");
    }
    return LKS_OK;
}

static lks_status rank_variables(review *r, lks_ranking *ranking, lks_error *err)
{
    double plain[BATCHES], shuffled[BATCHES];
    LKS_TRY(batch_losses(r, nullptr, plain, err));
    for (int b = 0; b < BATCHES; b++)
        ranking->loss += plain[b];
    for (lks_group *g = ranking->group; g < ranking->group + ranking->count; g++) {
        double squares = 0;
        LKS_TRY(batch_losses(r, g, shuffled, err));
        for (int b = 0; b < BATCHES; b++) {
            g->rise += shuffled[b] - plain[b];
            squares += (shuffled[b] - plain[b]) * (shuffled[b] - plain[b]);
        }
        g->residual = lks_group_mean(g, r->squares) / r->weight;
        g->error = sqrt(fmax(BATCHES * squares - g->rise * g->rise, 0) / (BATCHES - 1));
    }
    return LKS_OK;
}

static lks_status examine(review *r, lks_error *err)
{
    LKS_TRY(create_engine(r, err));
    for (int split = 0; split < LKS_SPLITS; split++)
        LKS_TRY(score(r, &r->findings->sample[split], err));
    return rank_variables(r, &r->findings->ranking, err);
}

lks_status lks_trainer_review(lks_trainer *trainer, lks_findings *findings, lks_error *err)
{
    review r = {trainer, findings};
    bool leads = lks_dist_rank(trainer->dist) == 0;
    lks_team team = {lks_dist_reducer(trainer->dist)};
    size_work(&r);
    LKS_TRY_ALL(trainer, leads ? allocate(&r, err) : LKS_OK, err);
    for (int split = 0; split < LKS_SPLITS; split++)
        lks_sample_gather(lks_trainset_sample(trainer->set, split == LKS_VALIDATION), &team,
                          findings->sample[split].count, findings->sample[split].rows);
    lks_status status = leads ? examine(&r, err) : LKS_OK;
    if (r.engine)
        r.engine->destroy(r.engine);
    lks_plan_destroy(r.plan);
    lks_net_free(&r.net);
    lks_store_free(&r.block);
    free(r.outputs);
    free(r.squares);
    return lks_dist_agree(trainer->dist, status, err);
}
