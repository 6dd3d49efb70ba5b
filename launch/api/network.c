/* A network's life: made, loaded, cloned, moved, saved and destroyed. */
#include "launch/api/network.h"

#include "core/options/words.h"
#include "io/file.h"
#include "io/xml/xml.h"
#include "launch/trainer/trainer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

lks_status lks_network_enter(lks_network *network, lks_stage stage, const char *function)
{
    lks_error *err = lks_api_error();
    if (!network)
        return lks_fail(err, LKS_ERR_INPUT, "%s: `network` is NULL", function);
    if (atomic_exchange(&network->busy, true))
        return lks_fail(err, LKS_ERR_INPUT, "%s: the network is busy with another call, or awaits lks_network_join",
                        function);
    network->callers_locale = lks_plain_locale_begin();
    if (stage == LKS_ANY_TIME || (stage == LKS_COMPILED) == network->compiled)
        return LKS_OK;
    lks_error_set(err, "%s must come %s lks_network_compile", function, network->compiled ? "before" : "after");
    return lks_network_leave(network, LKS_ERR_INPUT);
}

lks_status lks_network_leave(lks_network *network, lks_status status)
{
    lks_plain_locale_end(network->callers_locale);
    network->busy = false;
    return status;
}

void lks_network_adopt(lks_network *network, lks_model *model)
{
    lks_network_forget_optimiser(network);
    lks_network_replan(network);
    lks_model_free(&network->model);
    network->model = *model;
    *model = (lks_model){};
}

static void free_network(lks_network *network)
{
    for (int duty = 0; duty < LKS_RUNNER_COUNT; duty++)
        lks_network_close_runner(network, (lks_duty)duty);
    lks_dist_destroy(network->dist);
    lks_network_forget_optimiser(network);
    lks_net_free(&network->gradient);
    lks_model_free(&network->model);
    lks_options_free(&network->options);
    free(network->layers);
    lks_room *rooms[] = {&network->rows,  &network->outputs,      &network->labels, &network->picks,
                         &network->votes, &network->forward_rows, nullptr};
    for (lks_room **room = rooms; *room; room++)
        free((*room)->at);
    free(network);
}

typedef lks_status (*network_filler)(lks_network *network, const void *from, lks_error *err);

static lks_status make_network(network_filler fill, const void *from, lks_network **out)
{
    lks_error *err = lks_api_error();
    lks_network *network = calloc(1, sizeof *network);
    if (!network)
        return lks_out_of_memory(err);
    network->forward_count = -1;
    locale_t locale = lks_plain_locale_begin();
    lks_status status = lks_dist_embed(nullptr, &network->dist, err);
    if (status == LKS_OK)
        status = fill(network, from, err);
    if (status == LKS_OK && network->compiled)
        status = lks_network_ready(network, LKS_SCORING, err);
    lks_plain_locale_end(locale);
    if (status != LKS_OK)
        free_network(network);
    *out = status == LKS_OK ? network : nullptr;
    return status;
}

typedef struct {
    const char *task;
    int outputs;
} purpose;

static lks_status check_outputs(lks_task task, int outputs, lks_error *err)
{
    int least = task == LKS_AUTOENCODER ? 0 : task == LKS_MULTICLASS ? 2 : 1;
    int most = task == LKS_BINARY || task == LKS_AUTOENCODER ? least : LKS_MAX_CLASSES;
    if (outputs >= least && outputs <= most)
        return LKS_OK;
    if (least == most)
        return lks_fail(err, LKS_ERR_INPUT, "`outputs` is %d, but must be %d for the task %s", outputs, least,
                        lks_task_names[task]);
    return lks_fail(err, LKS_ERR_INPUT, "`outputs` is %d, but must be from %d to %d for the task %s", outputs, least,
                    most, lks_task_names[task]);
}

static lks_status fill_blank(lks_network *network, const void *from, lks_error *err)
{
    const purpose *wanted = from;
    lks_model *model = &network->model;
    int task;
    LKS_TRY(lks_word_choose("task", wanted->task, lks_task_names, &task, err));
    model->task = (lks_task)task;
    LKS_TRY(check_outputs(model->task, wanted->outputs, err));
    for (int k = 0; k < wanted->outputs + (task == LKS_BINARY); k++) {
        char name[32];
        snprintf(name, sizeof name, task == LKS_REGRESSION ? "y[%d]" : "Class%d", k);
        LKS_TRY(task == LKS_REGRESSION ? lks_variables_add(&model->targets, name, err)
                : task == LKS_BINARY   ? lks_model_add_class(model, k ? "Signal" : "Background", err)
                                       : lks_model_add_class(model, name, err));
    }
    return lks_options_init(&network->options, err);
}

lks_status lks_network_create(const char *task, int outputs, lks_network **out)
{
    LKS_NEED(out);
    *out = nullptr;
    LKS_NEED(task);
    return make_network(fill_blank, &(purpose){task, outputs}, out);
}

static lks_status fill_from_file(lks_network *network, const void *path, lks_error *err)
{
    LKS_TRY(lks_xml_read(path, &network->model, err));
    LKS_TRY(lks_options_init(&network->options, err));
    network->options.loss = network->model.loss;
    network->options.loss_given = network->compiled = network->fitted = true;
    return lks_trainer_suggest(&network->model, &network->options, err);
}

lks_status lks_network_load(const char *path, lks_network **out)
{
    LKS_NEED(out);
    *out = nullptr;
    LKS_NEED(path);
    return make_network(fill_from_file, path, out);
}

static lks_status fill_copy(lks_network *copy, const void *from, lks_error *err)
{
    const lks_network *network = from;
    copy->input = network->input;
    copy->compiled = network->compiled;
    copy->fitted = network->fitted;
    copy->unshuffled = network->unshuffled;
    copy->metric = network->metric;
    copy->threads = network->threads;
    copy->steps = network->steps;
    copy->events_seen = network->events_seen;
    LKS_TRY(lks_model_copy(&network->model, &copy->model, err));
    LKS_TRY(lks_options_copy(&network->options, &copy->options, err));
    for (int m = 0; m < 2 && network->moment[m].node; m++)
        LKS_TRY(lks_net_copy(&network->moment[m], &copy->moment[m], err));
    copy->layers = network->layers ? strdup(network->layers) : nullptr;
    return copy->layers || !network->layers ? LKS_OK : lks_out_of_memory(err);
}

static lks_status fetch_all(lks_network *network, lks_error *err)
{
    LKS_TRY(lks_network_catch_up(network, err));
    return lks_network_fetch_moments(network, err);
}

lks_status lks_network_clone(lks_network *network, lks_network **out)
{
    LKS_NEED(out);
    *out = nullptr;
    LKS_ENTER(network, LKS_ANY_TIME);
    lks_status status = fetch_all(network, lks_api_error());
    return lks_network_leave(network, status == LKS_OK ? make_network(fill_copy, network, out) : status);
}

static lks_status save(lks_network *network, const char *path, bool overwrite, lks_error *err)
{
    LKS_TRY(lks_network_check_fitted(network, err));
    if (!overwrite && lks_file_exists(path))
        return lks_fail(err, LKS_ERR_INPUT, "%s exists; give another path, or `overwrite`", path);
    LKS_TRY(lks_network_catch_up(network, err));
    return lks_xml_write(&network->model, path, err);
}

lks_status lks_network_save(lks_network *network, const char *path, bool overwrite)
{
    LKS_NEED(path);
    LKS_ENTER(network, LKS_COMPILED);
    return lks_network_leave(network, save(network, path, overwrite, lks_api_error()));
}

lks_status lks_network_destroy(lks_network *network)
{
    if (!network)
        return LKS_OK;
    lks_network_abandon_training(network);
    LKS_ENTER(network, LKS_ANY_TIME);
    lks_plain_locale_end(network->callers_locale);
    free_network(network);
    return LKS_OK;
}

/* The new scorer is built first, which shows whether the back end can be had. */
static lks_status relocate(lks_network *network, int architecture, int precision, int threads, lks_error *err)
{
    LKS_TRY(lks_network_catch_up(network, err));
    lks_options *options = &network->options, before = *options;
    lks_runner scorer = network->runner[LKS_SCORING];
    int threads_before = network->threads;
    options->architecture = (lks_architecture)architecture;
    options->precision = (lks_precision)precision;
    network->threads = threads;
    network->runner[LKS_SCORING] = (lks_runner){};
    lks_status status = network->compiled ? lks_network_ready(network, LKS_SCORING, err) : LKS_OK;
    if (status == LKS_OK) {
        lks_runner built = network->runner[LKS_SCORING];
        network->runner[LKS_SCORING] = scorer;
        lks_network_replan(network);
        scorer = built;
    } else {
        *options = before;
        network->threads = threads_before;
    }
    lks_network_close_runner(network, LKS_SCORING);
    network->runner[LKS_SCORING] = scorer;
    return status;
}

lks_status lks_network_move(lks_network *network, const char *architecture)
{
    LKS_NEED(architecture);
    int index;
    LKS_TRY(lks_word_choose("architecture", architecture, lks_architecture_names, &index, lks_api_error()));
    LKS_ENTER(network, LKS_COMPILED);
    return lks_network_leave(
        network, relocate(network, index, (int)network->options.precision, network->threads, lks_api_error()));
}

lks_status lks_network_set_precision(lks_network *network, const char *precision)
{
    LKS_NEED(precision);
    int index;
    LKS_TRY(lks_word_choose("precision", precision, lks_precision_names, &index, lks_api_error()));
    LKS_ENTER(network, LKS_COMPILED);
    return lks_network_leave(
        network, relocate(network, (int)network->options.architecture, index, network->threads, lks_api_error()));
}

lks_status lks_network_set_threads(lks_network *network, int threads)
{
    enum { MOST_THREADS = 1024 };
    if (threads < 0 || threads > MOST_THREADS)
        return lks_fail(lks_api_error(), LKS_ERR_INPUT, "`threads` is %d, but must be from 0 to %d", threads,
                        MOST_THREADS);
    LKS_ENTER(network, LKS_ANY_TIME);
    const lks_options *options = &network->options;
    return lks_network_leave(
        network, relocate(network, (int)options->architecture, (int)options->precision, threads, lks_api_error()));
}

static lks_status set_ranks(lks_network *network, const lks_ranks *ranks, lks_error *err)
{
    lks_dist *dist;
    LKS_TRY(lks_ranks_copy(ranks, &dist, err));
    lks_status status = lks_dist_agree(dist, fetch_all(network, err), err);
    if (status == LKS_OK)
        status = lks_dist_configure(dist, &(lks_dist_config){}, err);
    if (status != LKS_OK) {
        lks_dist_destroy(dist);
        return status;
    }
    lks_network_close_runner(network, LKS_STEPPING);
    lks_dist_destroy(network->dist);
    network->dist = dist;
    /* The rank's share of the cores may be another now. */
    lks_network_replan(network);
    return network->compiled ? lks_dist_agree(dist, lks_network_ready(network, LKS_SCORING, err), err) : LKS_OK;
}

lks_status lks_network_set_ranks(lks_network *network, lks_ranks *ranks)
{
    LKS_ENTER(network, LKS_ANY_TIME);
    return lks_network_leave(network, set_ranks(network, ranks, lks_api_error()));
}
