/* From inputs, layers and options to a model. Each call builds a new one, so a failure changes nothing. */
#include "launch/api/network.h"

#include "core/options/parts.h"
#include "launch/data_flags.h"
#include "launch/trainer/trainer.h"

#include <stdlib.h>
#include <string.h>

static lks_status add_input(lks_network *network, const char *name, lks_shape shape, bool masked, lks_error *err)
{
    lks_net *net = &network->model.net, trial = {};
    bool plain = !name && !masked;
    if (network->layers)
        return lks_fail(err, LKS_ERR_INPUT, "lks_network_add_input must come before lks_network_add_layers");
    if (network->input.axes > 0 || (!name && net->named_count > 0))
        return lks_fail(err, LKS_ERR_INPUT, "each of several inputs needs a name");
    LKS_TRY(lks_net_add_input(plain ? &trial : net, name ? name : "x", shape, masked, err));
    network->input = plain ? shape : (lks_shape){};
    return LKS_OK;
}

lks_status lks_network_add_input(lks_network *network, const char *name, int axes, const int64_t *shape, bool masked)
{
    LKS_NEED(shape);
    lks_error *err = lks_api_error();
    if (axes < 1 || axes > LKS_MAX_AXES)
        return lks_fail(err, LKS_ERR_INPUT, "an input has 1 to %d axes, not %d", LKS_MAX_AXES, axes);
    lks_shape given = {.axes = axes};
    double size = 1;
    for (int axis = 0; axis < axes; axis++) {
        given.dim[axis] = shape[axis];
        size *= (double)shape[axis];
        if (size < 1 || size > LKS_MAX_EVENT_VALUES)
            return lks_fail(err, LKS_ERR_INPUT, "an input's sizes must be above 0, and hold at most %d values",
                            LKS_MAX_EVENT_VALUES);
    }
    LKS_ENTER(network, LKS_UNCOMPILED);
    return lks_network_leave(network, add_input(network, name, given, masked, err));
}

/* As the values of a file without names are called. */
static lks_status name_variables(const lks_network *network, lks_model *model, lks_error *err)
{
    lks_net plain = {.input = network->input};
    const lks_net *net = network->input.axes > 0 ? &plain : &model->net;
    for (int of_masks = 0; of_masks < 2; of_masks++) {
        for (int k = 0; k < lks_net_input_count(net); k++) {
            lks_input input = lks_net_input(net, k);
            int64_t count = of_masks ? input.masked * input.shape.dim[0] : lks_shape_size(input.shape);
            for (int64_t i = 0; i < count; i++) {
                char name[LKS_NAME_SIZE + 32];
                snprintf(name, sizeof name, "%s%s[%lld]", input.name, of_masks ? "_mask" : "", (long long)i);
                LKS_TRY(lks_variables_add(&model->variables, name, err));
            }
        }
    }
    return lks_model_remember_data(model, &(lks_source_facts){}, err);
}

typedef struct {
    lks_options options;
    lks_model model;
} draft;

/* Copies the options, and the model less its layers and transforms. */
static lks_status begin_draft(const lks_network *network, draft *d, lks_error *err)
{
    LKS_TRY(lks_options_copy(&network->options, &d->options, err));
    LKS_TRY(lks_model_copy(&network->model, &d->model, err));
    lks_net_free(&d->model.net);
    lks_chain_free(&d->model.transforms);
    if (network->compiled)
        return LKS_OK;
    if (network->input.axes > 0)
        d->model.net = (lks_net){};
    else if (d->model.net.named_count == 0)
        return lks_fail(err, LKS_ERR_INPUT, "the network has no input; lks_network_add_input must come first");
    return d->model.variables.count == 0 ? name_variables(network, &d->model, err) : LKS_OK;
}

static lks_status end_draft(draft *d, lks_status status)
{
    lks_options_free(&d->options);
    lks_model_free(&d->model);
    return status;
}

static lks_status set_layout(draft *d, const char *layers, lks_error *err)
{
    char *text;
    if (strchr(layers, ':'))
        return lks_fail(err, LKS_ERR_INPUT, "a layout has no colon; other options go to lks_network_compile");
    if (asprintf(&text, "Layout=%s", layers) < 0)
        return lks_out_of_memory(err);
    lks_status status = lks_options_apply(&d->options, text, err);
    free(text);
    return status;
}

static lks_status try_layers(lks_network *network, draft *d, const char *layers, lks_error *err)
{
    LKS_TRY(begin_draft(network, d, err));
    LKS_TRY(set_layout(d, layers, err));
    d->options.layout_unfinished = true;
    LKS_TRY(lks_layout_build(&d->options, network->input, &d->model, err));
    if (d->model.net.node_count == network->model.net.node_count)
        return lks_fail(err, LKS_ERR_INPUT, "`layout` holds no layer");
    lks_network_adopt(network, &d->model);
    return LKS_OK;
}

static lks_status add_layers(lks_network *network, const char *layout, lks_error *err)
{
    char *layers;
    if (asprintf(&layers, "%s%s%s", network->layers ? network->layers : "", network->layers ? "," : "", layout) < 0)
        return lks_out_of_memory(err);
    draft d = {};
    lks_status status = end_draft(&d, try_layers(network, &d, layers, err));
    free(status == LKS_OK ? network->layers : layers);
    network->layers = status == LKS_OK ? layers : network->layers;
    return status;
}

lks_status lks_network_add_layers(lks_network *network, const char *layout)
{
    LKS_NEED(layout);
    LKS_ENTER(network, LKS_UNCOMPILED);
    return lks_network_leave(network, add_layers(network, layout, lks_api_error()));
}

static lks_status keep_model(const lks_network *network, draft *d, lks_error *err)
{
    const lks_net *from = &network->model.net, *to = &d->model.net;
    bool same = strcmp(d->options.layout, network->options.layout) == 0 && from->node_count == to->node_count;
    for (int n = 0; same && n < to->node_count; n++)
        same = memcmp(from->node[n].shape.dim, to->node[n].shape.dim, sizeof to->input.dim) == 0;
    if (!same || lks_net_param_count(from) != lks_net_param_count(to))
        return lks_fail(err, LKS_ERR_INPUT, "Layout, InputLayout and TiedWeights are fixed once a network is compiled");
    for (int n = 0; n < to->node_count; n++)
        lks_node_copy_params(&from->node[n], &to->node[n]);
    return LKS_OK;
}

static lks_status draft_compiled(const lks_network *network, draft *d, const char *options, lks_error *err)
{
    LKS_TRY(begin_draft(network, d, err));
    if (network->layers)
        LKS_TRY(set_layout(d, network->layers, err));
    char *layout = strdup(d->options.layout);
    lks_status status = layout ? lks_options_apply(&d->options, options, err) : lks_out_of_memory(err);
    if (status == LKS_OK && network->layers && strcmp(layout, d->options.layout) != 0)
        status = lks_fail(err, LKS_ERR_INPUT, "give the layers either to lks_network_add_layers or as Layout");
    free(layout);
    LKS_TRY(status);
    if (d->options.seed == 0)
        LKS_TRY(lks_trainer_draw_seed(&d->options.seed, err));
    LKS_TRY(
        lks_options_build(&d->options, network->compiled ? network->model.net.input : network->input, &d->model, err));
    if (network->compiled)
        return keep_model(network, d, err);
    lks_net_initialise(&d->model.net, d->options.init, d->options.seed);
    return LKS_OK;
}

#define SWAP(a, b)                                                                                                     \
    do {                                                                                                               \
        typeof(a) held = (a);                                                                                          \
        (a) = (b);                                                                                                     \
        (b) = held;                                                                                                    \
    } while (0)

static void swap_draft(lks_network *network, draft *d)
{
    SWAP(network->options, d->options);
    SWAP(network->model, d->model);
    lks_network_replan(network);
}

static lks_status compile(lks_network *network, draft *d, const char *options, const char *metric_name, lks_error *err)
{
    lks_metric metric;
    LKS_TRY(lks_metric_choose(metric_name, network->model.task, &metric, err));
    LKS_TRY(lks_network_catch_up(network, err));
    LKS_TRY(draft_compiled(network, d, options, err));
    swap_draft(network, d);
    lks_status status = lks_network_ready(network, LKS_SCORING, err);
    if (status != LKS_OK) {
        swap_draft(network, d);
        return status;
    }
    if (network->compiled && strcmp(network->options.transforms, d->options.transforms) == 0)
        SWAP(network->model.transforms, d->model.transforms);
    else
        network->fitted = network->model.transforms.step_count == 0;
    lks_network_forget_optimiser(network);
    free(network->layers);
    network->layers = nullptr;
    network->metric = metric;
    network->compiled = true;
    return LKS_OK;
}

lks_status lks_network_compile(lks_network *network, const char *options, const char *metric, bool shuffle)
{
    LKS_ENTER(network, LKS_ANY_TIME);
    draft d = {};
    lks_status status = end_draft(&d, compile(network, &d, options ? options : "", metric, lks_api_error()));
    network->unshuffled = status == LKS_OK ? !shuffle : network->unshuffled;
    return lks_network_leave(network, status);
}
