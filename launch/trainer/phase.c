/* A phase's plan and engine. */
#include "launch/trainer/internal.h"

#include "core/util.h"
#include "kernels/backends.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_STINT = 1024, ROUNDS_BETWEEN_SETTLING = 8 };

bool lks_trainer_steps_locally(const lks_trainer *trainer)
{
    return trainer->config.options->local_steps > 1 && lks_dist_groups(trainer->dist) > 1;
}

double lks_trainer_event_operations(const lks_net *net)
{
    double operations = 0;
    for (const lks_node *node = net->node; node < net->node + net->node_count; node++) {
        const lks_shape *in = &node->input_shape[0], *out = &node->shape;
        int64_t uses = out->axes == 3 ? out->dim[1] * out->dim[2] : in->axes == 2 ? in->dim[0] : 1;
        operations += 6 * (double)lks_node_param_count(node) * (double)uses + 20 * (double)lks_shape_size(*out);
    }
    return operations;
}

static double operations_per_step(const lks_trainer *trainer, const lks_phase *phase)
{
    return lks_trainer_event_operations(&trainer->run.model.net) * phase->batch_size / trainer->run.ranks;
}

/* A thread with less work than this in a step costs more at the barriers than it saves. */
int lks_trainer_threads(const lks_net *net, double rows, int cores)
{
    static const double least_operations = 5e6;
    return (int)fmax(1, fmin(cores, lks_trainer_event_operations(net) * rows / least_operations));
}

int lks_trainer_cores(const lks_trainer *trainer)
{
    return trainer->config.threads > 0 ? trainer->config.threads : lks_dist_cores(trainer->dist);
}

static int thread_count(const lks_trainer *trainer, const lks_phase *phase)
{
    if (trainer->config.threads > 0)
        return trainer->config.threads;
    return lks_trainer_threads(&trainer->run.model.net, (double)phase->batch_size / trainer->run.ranks,
                               lks_dist_cores(trainer->dist));
}

lks_status lks_trainer_plan(const lks_trainer *trainer, const lks_phase *phase, lks_plan **out, lks_error *err)
{
    const lks_options *options = trainer->config.options;
    const lks_model *model = &trainer->run.model;
    lks_plan_config config = {
        .infer_rows = 1, .batch_size = 1, .task = model->task, .loss = model->loss, .labelled = true};
    if (phase) {
        int64_t enough_rows = options->architecture == LKS_GPU ? 1024 : 64 * (int64_t)thread_count(trainer, phase);
        config.train_rows = (int32_t)lks_max(trainer->facts->rank_rows, 1);
        config.infer_rows = (int32_t)lks_min(lks_max(config.train_rows, enough_rows), trainer->run.validation_events);
        config.batch_size = phase->batch_size;
        /* Replicas that have drifted apart cannot pool their statistics. */
        config.local_norm = options->local_norm || lks_trainer_steps_locally(trainer);
        config.dropout = phase->dropout;
        config.dropout_count = phase->dropout_count;
        config.corruption = options->corruption;
        config.layers = phase->pretrained;
        config.pretrains = phase->pretrained > 0;
    }
    return lks_plan_create(&model->net, &config, out, err);
}

static lks_status create_engine(const lks_trainer *trainer, const lks_plan *plan, const lks_phase *phase,
                                lks_engine **out, lks_error *err)
{
    const lks_options *options = trainer->config.options;
    lks_engine_config config = {options->architecture, options->precision, thread_count(trainer, phase),
                                phase->optimizer, lks_dist_reducer(trainer->dist)};
    lks_dist_doing(trainer->dist, "building the engine");
    return lks_engine_create(plan, &config, out, err);
}

lks_status lks_trainer_try_backend(lks_trainer *trainer, lks_error *err)
{
    const lks_options *options = trainer->config.options;
    if (options->architecture != LKS_GPU && options->precision == trainer->run.precision)
        return LKS_OK;
    lks_engine *engine;
    LKS_TRY(create_engine(trainer, trainer->run.layout, &options->phase[0], &engine, err));
    engine->destroy(engine);
    return LKS_OK;
}

static bool has_batch_norm(const lks_net *net)
{
    for (int n = 0; n < net->node_count; n++)
        if (net->node[n].layer == &lks_layer_bnorm)
            return true;
    return false;
}

static lks_status check_mixing(const lks_trainer *trainer, lks_error *err)
{
    bool local_steps = lks_trainer_steps_locally(trainer);
    bool local_norm = trainer->config.options->local_norm && has_batch_norm(&trainer->run.model.net);
    if (trainer->facts->unmixed && (local_steps || local_norm))
        return lks_fail(err, LKS_ERR_INPUT,
                        "%s needs the same mix of classes on each rank, but this data is sorted; shuffle it with "
                        "`lockstep shard`",
                        local_steps ? "LocalSteps" : "BatchNormStatistics=PerRank");
    return LKS_OK;
}

/* Ranks meet, and can stop or save, only between stints. The length comes from the work and never from a clock, so that
 * sums are rounded alike in every rerun. At a fast machine's pace it makes a meeting's cost about 1%. */
static int64_t stint_length(const lks_trainer *trainer)
{
    const lks_options *options = trainer->config.options;
    const lks_net *net = &trainer->run.model.net;
    bool on_gpu = options->architecture == LKS_GPU;
    double operations = operations_per_step(trainer, trainer->phase) + 20 * (double)lks_net_param_count(net);
    double step_seconds = 1e-5 + operations / (on_gpu ? 2e13 : 1e11);
    int64_t steps = (int64_t)fmin(ceil((on_gpu ? 0.02 : 0.004) / step_seconds), LONGEST_STINT);
    if (lks_dist_groups(trainer->dist) == 1 || (!options->bf16_wire && options->local_steps == 1))
        return steps;
    return options->local_steps * lks_max(steps / options->local_steps, ROUNDS_BETWEEN_SETTLING);
}

static lks_status allocate_phase(lks_trainer *trainer, lks_error *err)
{
    LKS_TRY(check_mixing(trainer, err));
    if (trainer->state.at.step > trainer->facts->steps_per_epoch)
        return lks_fail(err, LKS_ERR_INPUT, "the saved position does not fit this run");
    trainer->stint = stint_length(trainer);
    trainer->steps = calloc((size_t)lks_min(trainer->stint, trainer->facts->steps_per_epoch), sizeof *trainer->steps);
    return trainer->steps ? lks_trainer_plan(trainer, trainer->phase, &trainer->plan, err) : lks_out_of_memory(err);
}

lks_status lks_trainer_open_phase(lks_trainer *trainer, lks_error *err)
{
    lks_state *state = &trainer->state;
    trainer->phase = &trainer->config.options->phase[state->at.phase];
    LKS_TRY(lks_trainset_rebatch(trainer->set, trainer->phase->batch_size, err));
    LKS_TRY_ALL(trainer, allocate_phase(trainer, err), err);
    LKS_TRY(create_engine(trainer, trainer->plan, trainer->phase, &trainer->engine, err));
    lks_engine *engine = trainer->engine;
    snprintf(trainer->run.engine, sizeof trainer->run.engine, "%s", engine->description);
    bool under_way = state->at.epoch > 0 || state->at.step > 0;
    for (lks_block b = LKS_BLOCK_WEIGHTS; b <= (under_way ? LKS_BLOCK_SECOND_MOMENT : LKS_BLOCK_STATISTICS); b++)
        LKS_TRY_ALL(trainer, engine->write(engine, lks_block_space(b), state->block[b], err), err);
    return LKS_OK;
}

void lks_trainer_close_phase(lks_trainer *trainer)
{
    if (trainer->engine)
        trainer->engine->destroy(trainer->engine);
    lks_plan_destroy(trainer->plan);
    free(trainer->steps);
    trainer->engine = nullptr;
    trainer->plan = nullptr;
    trainer->steps = nullptr;
}
