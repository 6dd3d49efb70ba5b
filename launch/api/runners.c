/* A network's engines, and keeping them in step with its model. */
#include "launch/api/network.h"

#include "core/util.h"
#include "kernels/backends.h"
#include "launch/trainer/trainer.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_FOR_A_THREAD = 64, ROWS_FOR_A_GPU = 4096, BLOCK_BYTES = 1 << 19 };

lks_status lks_room_reserve(lks_room *room, int64_t count, size_t size, lks_error *err)
{
    /* A vector load may pass the end. */
    size_t bytes = ((size_t)count + LKS_ALIGN) * size;
    if (bytes <= room->bytes)
        return LKS_OK;
    free(room->at);
    room->at = calloc(bytes, 1);
    room->bytes = room->at ? bytes : 0;
    return room->at ? LKS_OK : lks_out_of_memory(err);
}

static void close_runner(lks_runner *runner)
{
    if (runner->engine)
        runner->engine->destroy(runner->engine);
    lks_plan_destroy(runner->plan);
    *runner = (lks_runner){};
}

lks_status lks_runner_open(lks_runner *runner, const lks_net *net, const lks_plan_config *plan,
                           const lks_engine_config *engine, lks_error *err)
{
    lks_team team = {.reducer = engine->reducer};
    lks_status status = lks_team_agree(&team, lks_plan_create(net, plan, &runner->plan, err), err);
    if (status == LKS_OK)
        status = lks_engine_create(runner->plan, engine, &runner->engine, err);
    if (status == LKS_OK)
        status = lks_team_agree(&team, lks_engine_load(runner->engine, net, err), err);
    if (status != LKS_OK)
        close_runner(runner);
    return status;
}

void lks_network_close_runner(lks_network *network, lks_duty duty)
{
    if (network->gradient_holder == &network->runner[duty])
        network->gradient_holder = nullptr;
    close_runner(&network->runner[duty]);
}

lks_engine_config lks_network_engine_config(const lks_network *network, int64_t rows)
{
    int threads = network->threads;
    if (threads == 0)
        threads = lks_trainer_threads(&network->model.net, (double)rows, lks_dist_cores(network->dist));
    return (lks_engine_config){
        .architecture = network->options.architecture, .precision = network->options.precision, .threads = threads};
}

int64_t lks_network_block_rows(const lks_plan *plan)
{
    int64_t pass = plan->infer.capacity, row_bytes = (plan->row_width + plan->output_width) * (int64_t)sizeof(float);
    return lks_max(BLOCK_BYTES / row_bytes / pass, 1) * pass;
}

static lks_status open_for_inference(lks_network *network, lks_duty duty, lks_error *err)
{
    const lks_model *model = &network->model;
    lks_engine_config engine = lks_network_engine_config(network, ROWS_FOR_A_GPU);
    lks_plan_config plan = {.infer_rows =
                                engine.architecture == LKS_GPU ? ROWS_FOR_A_GPU : ROWS_FOR_A_THREAD * engine.threads,
                            .batch_size = 1,
                            .task = model->task,
                            .loss = model->loss,
                            .labelled = duty == LKS_JUDGING};
    return lks_runner_open(&network->runner[duty], &model->net, &plan, &engine, err);
}

lks_status lks_network_ready(lks_network *network, lks_duty duty, lks_error *err)
{
    lks_runner *runner = &network->runner[duty];
    LKS_TRY(lks_network_catch_up(network, err));
    if (!runner->engine)
        LKS_TRY(open_for_inference(network, duty, err));
    else if (runner->stale)
        LKS_TRY(lks_engine_load(runner->engine, &network->model.net, err));
    runner->stale = false;
    int64_t rows = lks_network_block_rows(runner->plan);
    LKS_TRY(lks_room_reserve(&network->rows, rows * runner->plan->row_width, sizeof(float), err));
    return lks_room_reserve(&network->outputs, rows * runner->plan->output_width, sizeof(float), err);
}

lks_status lks_network_catch_up(lks_network *network, lks_error *err)
{
    if (!network->stepper_ahead)
        return LKS_OK;
    lks_engine *engine = network->runner[LKS_STEPPING].engine;
    LKS_TRY(lks_engine_fetch(engine, LKS_WEIGHTS, &network->model.net, err));
    LKS_TRY(lks_engine_fetch(engine, LKS_STATISTICS, &network->model.net, err));
    network->stepper_ahead = false;
    return LKS_OK;
}

lks_status lks_network_fetch_moments(lks_network *network, lks_error *err)
{
    lks_engine *engine = network->runner[LKS_STEPPING].engine;
    for (int m = 0; m < 2 && network->moments_behind; m++) {
        lks_net *moment = &network->moment[m];
        lks_net_free(moment);
        LKS_TRY(lks_net_copy(&network->model.net, moment, err));
        LKS_TRY(lks_engine_fetch(engine, m ? LKS_SECOND_MOMENT : LKS_FIRST_MOMENT, moment, err));
    }
    network->moments_behind = false;
    return LKS_OK;
}

void lks_network_touch(lks_network *network)
{
    for (int duty = 0; duty < LKS_RUNNER_COUNT; duty++)
        network->runner[duty].stale = true;
    network->forward_count = -1;
}

/* The stepper stays until the ranks next meet, since closing it is collective. */
void lks_network_replan(lks_network *network)
{
    for (int duty = 0; duty < LKS_STEPPING; duty++)
        lks_network_close_runner(network, (lks_duty)duty);
    lks_network_touch(network);
    network->gradient_holder = nullptr;
}

void lks_network_forget_optimiser(lks_network *network)
{
    lks_net_free(&network->moment[0]);
    lks_net_free(&network->moment[1]);
    network->moments_behind = network->stepper_ahead = false;
    network->steps = network->events_seen = 0;
    network->runner[LKS_STEPPING].stale = true;
}

static uint32_t checksum_of_settings(const lks_network *network)
{
    const lks_options *options = &network->options;
    const char *texts[] = {options->layout, options->transforms,
                           lks_pairs_get(&network->model.options, "TrainingStrategy"),
                           lks_pairs_get(&network->model.options, "ValidationSize")};
    int64_t numbers[] = {network->model.variables.count,
                         options->loss,
                         options->architecture,
                         options->precision,
                         network->fitted,
                         network->unshuffled,
                         network->metric,
                         network->steps};
    uint32_t checksum = libdeflate_crc32(0, numbers, sizeof numbers);
    for (int i = 0; i < LKS_COUNT(texts); i++)
        checksum = texts[i] ? libdeflate_crc32(checksum, texts[i], strlen(texts[i])) : checksum;
    return checksum;
}

void lks_broadcast_net(lks_dist *dist, lks_net *net)
{
    for (lks_node *node = net->node; node < net->node + net->node_count; node++) {
        for (lks_param *param = node->param; param < node->param + node->param_count; param++) {
            lks_dist_broadcast(dist, 0, param->values, (size_t)(param->rows * param->columns) * sizeof(double));
            lks_dist_broadcast(dist, 0, &param->pace, sizeof param->pace);
        }
    }
}

lks_status lks_network_align(lks_network *network, lks_error *err)
{
    lks_dist *dist = network->dist;
    LKS_TRY(lks_dist_agree(dist, lks_network_catch_up(network, err), err));
    if (lks_dist_ranks(dist) == 1)
        return LKS_OK;
    LKS_TRY(lks_same_on_all(dist, checksum_of_settings(network),
                            "its network differs from rank 0's in its layers, options or steps so far", err));
    lks_dist_broadcast(dist, 0, &network->options.seed, sizeof network->options.seed);
    lks_broadcast_net(dist, &network->model.net);
    for (int duty = 0; duty < LKS_RUNNER_COUNT; duty++)
        network->runner[duty].stale = true;
    return LKS_OK;
}
