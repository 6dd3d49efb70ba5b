/* From options and opened files to a trainer that is ready for its first step. */
#include "launch/trainer/internal.h"

#include "core/options/parts.h"
#include "launch/fit/fit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

/* It is small enough to be typed into TMVA too. */
lks_status lks_trainer_draw_seed(uint64_t *seed, lks_error *err)
{
    if (getrandom(seed, sizeof *seed, 0) != sizeof *seed)
        return lks_fail(err, LKS_ERR_RUN, "cannot draw a seed; give RandomSeed");
    *seed = 1 + *seed % INT32_MAX;
    return LKS_OK;
}

static lks_status choose_seed(const lks_options *options, const lks_run *saved, uint64_t *seed, lks_error *err)
{
    const char *stored = lks_pairs_get(&saved->options, "RandomSeed");
    *seed = options->seed || !stored ? options->seed : strtoull(stored, nullptr, 10);
    return *seed ? LKS_OK : lks_trainer_draw_seed(seed, err);
}

static lks_status settle_options(lks_trainer *trainer, lks_run *saved, lks_error *err)
{
    lks_options *options = trainer->config.options;
    lks_run *run = &trainer->run;
    if (trainer->config.saved)
        LKS_TRY_ALL(trainer, lks_state_exchange_settings(trainer->config.saved, saved, err), err);
    LKS_TRY_ALL(trainer, choose_seed(options, saved, &run->seed, err), err);
    lks_dist_broadcast(trainer->dist, 0, &run->seed, sizeof run->seed);
    options->seed = run->seed;
    run->precision = options->precision == LKS_FP64 ? LKS_FP64 : LKS_FP32;
    run->ranks = lks_dist_ranks(trainer->dist);
    run->hosts = lks_dist_hosts(trainer->dist);
    LKS_TRY_ALL(trainer, lks_trainer_build_model(trainer, err), err);
    if (trainer->config.saved)
        LKS_TRY_ALL(trainer, lks_trainer_match_settings(run, saved, err), err);

    lks_dist_config talk = trainer->config.dist;
    talk.bf16_wire = options->bf16_wire;
    talk.local_steps = options->local_steps > 1;
    LKS_TRY(lks_dist_configure(trainer->dist, &talk, err));
    return lks_trainer_try_backend(trainer, err);
}

static void report_reading(void *context, const char *activity, int64_t done, int64_t total)
{
    const lks_trainer *trainer = context;
    lks_dist_doing(trainer->dist, activity);
    if (trainer->config.hooks.reading)
        trainer->config.hooks.reading(trainer->config.hooks.context, activity, done, total);
}

static lks_status load_rows(lks_trainer *trainer, lks_error *err)
{
    static const lks_weighting weighting[] = {[LKS_NORM_NONE] = LKS_WEIGHTS_AS_GIVEN,
                                              [LKS_NORM_NUM_EVENTS] = LKS_WEIGHTS_NUM_EVENTS,
                                              [LKS_NORM_EQUAL_NUM_EVENTS] = LKS_WEIGHTS_EQUAL_NUM_EVENTS};
    const lks_trainer_config *config = &trainer->config;
    const lks_options *options = config->options;
    lks_trainset_config rows = {.seed = trainer->run.seed,
                                .validation_events = trainer->run.validation_events,
                                .batch_size = options->phase[0].batch_size,
                                .weighting = weighting[options->norm_mode],
                                .ignore_negative_weights = options->ignore_negative_weights,
                                .unshuffled = config->unshuffled,
                                .validate_on_rank0 = config->validate_on_rank0,
                                .memory = config->memory,
                                .scratch = config->scratch,
                                .keeps_samples = config->reviewed};
    lks_team team = {lks_dist_reducer(trainer->dist), report_reading, trainer, lks_trainer_cores(trainer)};
    lks_dist_doing(trainer->dist, "reading the data");
    LKS_TRY(lks_trainset_load(config->train, config->validation, &rows, &team, &trainer->set, err));
    trainer->facts = lks_trainset_describe(trainer->set);
    LKS_TRY_ALL(trainer, lks_trainer_describe_rows(trainer, err), err);
    return lks_dist_agree(trainer->dist, lks_state_allocate(&trainer->state, &trainer->run, err), err);
}

typedef struct {
    lks_fit_visit visit;
    void *visitor;
} fit_pass;

static lks_status show_to_fit(void *context, int portion, float *rows, int64_t, int64_t count, lks_error *)
{
    const fit_pass *pass = context;
    pass->visit(pass->visitor, portion, rows, count);
    return LKS_OK;
}

static lks_status replay(void *set, int threads, lks_fit_visit visit, void *visitor, lks_error *err)
{
    return lks_trainset_replay(set, threads, show_to_fit, &(fit_pass){visit, visitor}, err);
}

static bool same_steps(const lks_chain *a, const lks_chain *b)
{
    bool same = a->step_count == b->step_count && a->variables == b->variables && a->targets == b->targets;
    for (int s = 0; same && s < a->step_count; s++) {
        const lks_transform *x = &a->step[s], *y = &b->step[s];
        /* A file holds a standardisation as a normalisation. */
        same = (x->kind == y->kind || (lks_transform_rescales(x->kind) && lks_transform_rescales(y->kind))) &&
               x->count == y->count && memcmp(x->column, y->column, (size_t)x->count * sizeof *x->column) == 0;
    }
    return same;
}

/* Weights from --init suit only the transforms that they were trained behind, so those are kept as they are. */
static lks_status fit_transforms(lks_trainer *trainer, lks_error *err)
{
    lks_model *model = &trainer->run.model, *init = trainer->config.init;
    bool keeps = init && same_steps(&init->transforms, &model->transforms);
    if (keeps)
        lks_chain_free(&model->transforms);
    LKS_TRY(lks_fit_transforms(model, replay, trainer->set, lks_trainer_cores(trainer), lks_dist_reducer(trainer->dist),
                               err));
    if (keeps) {
        model->transforms = init->transforms;
        init->transforms.step_count = 0;
    } else if (init) {
        LKS_TRY_ALL(trainer,
                    lks_options_note(trainer->config.options, "init", err,
                                     "VarTransform is not that of the --init model, so it is fitted anew"),
                    err);
    }
    return LKS_OK;
}

static lks_status transform_rows(void *model, float *rows, int64_t count, int32_t, lks_error *)
{
    lks_model_prepare(model, rows, count, true);
    return LKS_OK;
}

static lks_status prepare(lks_trainer *trainer, lks_run *saved, lks_error *err)
{
    lks_run *run = &trainer->run;
    LKS_TRY(settle_options(trainer, saved, err));
    LKS_TRY(load_rows(trainer, err));
    if (trainer->config.saved) {
        LKS_TRY_ALL(trainer, lks_trainer_match_settings(run, saved, err), err);
        LKS_TRY_ALL(trainer, lks_trainer_restore(trainer, saved, err), err);
    } else {
        LKS_TRY(fit_transforms(trainer, err));
        for (lks_block b = LKS_BLOCK_WEIGHTS; b <= LKS_BLOCK_STATISTICS; b++)
            lks_plan_pack(run->layout, lks_block_space(b), run->precision, &run->model.net, trainer->state.block[b]);
    }
    LKS_TRY_ALL(trainer, lks_options_check_reach(trainer->config.options, &run->model, err), err);
    LKS_TRY(lks_trainset_prepare(trainer->set, run->model.transforms.step_count ? transform_rows : nullptr, &run->model,
                                 err));
    return lks_trainer_open_phase(trainer, err);
}

lks_status lks_trainer_create(lks_dist *dist, const lks_trainer_config *config, lks_trainer **out, lks_error *err)
{
    lks_trainer *trainer = calloc(1, sizeof *trainer);
    lks_status status = lks_dist_agree(dist, trainer ? LKS_OK : lks_out_of_memory(err), err);
    if (trainer && status == LKS_OK) {
        lks_run saved = {};
        *trainer = (lks_trainer){.config = *config, .dist = dist};
        status = prepare(trainer, &saved, err);
        trainer->config.saved = nullptr;
        lks_pairs_free(&saved.options);
        lks_pairs_free(&saved.data);
    }
    if (status != LKS_OK)
        lks_trainer_destroy(trainer);
    *out = status == LKS_OK ? trainer : nullptr;
    return status;
}

void lks_trainer_destroy(lks_trainer *trainer)
{
    if (!trainer)
        return;
    lks_trainer_close_phase(trainer);
    lks_trainset_destroy(trainer->set);
    lks_state_free(&trainer->state);
    lks_plan_destroy(trainer->run.layout);
    lks_model_free(&trainer->run.model);
    lks_pairs_free(&trainer->run.options);
    lks_pairs_free(&trainer->run.data);
    free(trainer);
}
