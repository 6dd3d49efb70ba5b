/* A network's layers and parameters, as the caller sees them. */
#include "launch/api/network.h"

#include "core/options/parts.h"
#include "core/util.h"

#include <math.h>
#include <string.h>
#include <strings.h>

typedef struct {
    int node, index; /* the node is below 0 past the last parameter */
} place;

/* Those that a model does not keep are no concern of the caller's. */
static place next_place(const lks_net *net, place at)
{
    for (at.index++; at.node < net->node_count; at = (place){at.node + 1, 0})
        if (at.index < net->node[at.node].param_count && net->node[at.node].param[at.index].tag)
            return at;
    return (place){-1, 0};
}

#define EACH_PLACE(at, net)                                                                                            \
    for (place at = next_place((net), (place){0, -1}); (at).node >= 0; (at) = next_place((net), (at)))

static lks_param *param_at(const lks_net *net, place at)
{
    return &net->node[at.node].param[at.index];
}

static lks_parameter_spec spec_at(const lks_net *net, place at)
{
    const lks_param *param = param_at(net, at);
    lks_parameter_spec spec = {
        "", param->rows, param->columns, lks_role_is_trained(param->role), param->pace.rate, param->pace.decay};
    if (*net->node[at.node].name)
        snprintf(spec.name, sizeof spec.name, "%s.%s", net->node[at.node].name, param->name);
    else
        snprintf(spec.name, sizeof spec.name, "%d.%s", at.node, param->name);
    return spec;
}

lks_status lks_network_describe(lks_network *network, lks_network_spec *spec)
{
    LKS_NEED(spec);
    LKS_ENTER(network, LKS_ANY_TIME);
    const lks_model *model = &network->model;
    *spec = (lks_network_spec){.task = lks_task_names[model->task],
                               .input_width = model->variables.count,
                               .label_width = lks_label_width(model),
                               .score_width = lks_model_scores(model),
                               .output_width = lks_model_outputs(model),
                               .layer_count = model->net.node_count,
                               .seed = network->options.seed};
    EACH_PLACE (at, &model->net)
        spec->parameter_count++;
    lks_status status = network->compiled ? lks_network_ready(network, LKS_SCORING, lks_api_error()) : LKS_OK;
    if (status == LKS_OK && network->compiled)
        snprintf(spec->engine, sizeof spec->engine, "%s", network->runner[LKS_SCORING].engine->description);
    return lks_network_leave(network, status);
}

static lks_status describe_layer(const lks_net *net, int index, lks_layer_spec *spec, lks_error *err)
{
    if (index < 0 || index >= net->node_count)
        return lks_fail(err, LKS_ERR_INPUT, "there is no layer %d among %d", index, net->node_count);
    *spec = (lks_layer_spec){.axes = net->node[index].shape.axes};
    memcpy(spec->shape, net->node[index].shape.dim, (size_t)spec->axes * sizeof *spec->shape);
    FILE *text = fmemopen(spec->layout, sizeof spec->layout - 1, "w");
    if (!text)
        return lks_out_of_memory(err);
    lks_layout_print_node(net, index, text);
    fclose(text);
    return LKS_OK;
}

lks_status lks_network_describe_layer(lks_network *network, int index, lks_layer_spec *spec)
{
    LKS_NEED(spec);
    LKS_ENTER(network, LKS_ANY_TIME);
    return lks_network_leave(network, describe_layer(&network->model.net, index, spec, lks_api_error()));
}

static lks_status describe_parameter(const lks_net *net, int index, lks_parameter_spec *spec, lks_error *err)
{
    int count = 0;
    EACH_PLACE (at, net) {
        if (count++ == index) {
            *spec = spec_at(net, at);
            return LKS_OK;
        }
    }
    return lks_fail(err, LKS_ERR_INPUT, "there is no parameter %d among %d", index, count);
}

lks_status lks_network_describe_parameter(lks_network *network, int index, lks_parameter_spec *spec)
{
    LKS_NEED(spec);
    LKS_ENTER(network, LKS_ANY_TIME);
    return lks_network_leave(network, describe_parameter(&network->model.net, index, spec, lks_api_error()));
}

static lks_status refuse_name(const char *name, lks_error *err)
{
    return lks_fail(err, LKS_ERR_INPUT, "there is no parameter \"%.128s\"; lks_network_describe_parameter lists them",
                    name);
}

static lks_status find(const lks_net *net, const char *name, int64_t size, place *found, lks_error *err)
{
    EACH_PLACE (at, net) {
        lks_parameter_spec spec = spec_at(net, at);
        *found = at;
        if (strcasecmp(spec.name, name) == 0)
            return lks_size_check(spec.name, size, spec.rows, spec.columns, err);
    }
    return refuse_name(name, err);
}

static lks_status get_values(lks_network *network, const char *name, double *values, int64_t size, lks_error *err)
{
    place at;
    LKS_TRY(find(&network->model.net, name, size, &at, err));
    LKS_TRY(lks_network_catch_up(network, err));
    memcpy(values, param_at(&network->model.net, at)->values, (size_t)size * sizeof *values);
    return LKS_OK;
}

lks_status lks_network_get_values(lks_network *network, const char *name, double *values, int64_t size)
{
    LKS_NEED(name);
    LKS_NEED(values);
    LKS_ENTER(network, LKS_COMPILED);
    return lks_network_leave(network, get_values(network, name, values, size, lks_api_error()));
}

static lks_status set_values(lks_network *network, const char *name, const double *values, int64_t size, lks_error *err)
{
    lks_net *net = &network->model.net;
    place at;
    LKS_TRY(find(net, name, size, &at, err));
    lks_param *param = param_at(net, at);
    if (param->role == LKS_ROLE_MIRROR)
        return lks_fail(err, LKS_ERR_INPUT, "%s is tied to its encoder's weights; set those", name);
    for (int64_t i = 0; i < size; i++)
        if (!isfinite((float)values[i]) || (param->role == LKS_ROLE_VARIANCE && values[i] < 0))
            return lks_fail(err, LKS_ERR_INPUT, "%s cannot have %g as its value %lld", name, values[i], (long long)i);
    LKS_TRY(lks_network_catch_up(network, err));
    memcpy(param->values, values, (size_t)size * sizeof *values);
    int tie = at.index == LKS_PARAM_WEIGHTS ? net->node[at.node].tie : 0;
    for (int64_t i = 0; tie > 0 && i < size; i++)
        param_at(net, (place){at.node + tie, at.index})->values[i % param->columns * param->rows + i / param->columns] =
            values[i];
    lks_network_touch(network);
    return LKS_OK;
}

lks_status lks_network_set_values(lks_network *network, const char *name, const double *values, int64_t size)
{
    LKS_NEED(name);
    LKS_NEED(values);
    LKS_ENTER(network, LKS_COMPILED);
    return lks_network_leave(network, set_values(network, name, values, size, lks_api_error()));
}

static lks_status fetch_gradient(lks_network *network, lks_error *err)
{
    const lks_runner *holder = network->gradient_holder;
    if (!holder)
        return lks_fail(err, LKS_ERR_INPUT,
                        "there is no gradient; lks_network_backward or lks_network_train_batch must come first");
    if (holder == &network->runner[LKS_STEPPING] && lks_dist_ranks(network->dist) > 1)
        return lks_fail(err, LKS_ERR_INPUT,
                        "a step on several ranks keeps no gradient; lks_network_backward without `update` does");
    if (network->gradient.node)
        return LKS_OK;
    lks_status status = lks_net_copy(&network->model.net, &network->gradient, err);
    if (status == LKS_OK)
        status = lks_engine_fetch(holder->engine, LKS_GRADIENT, &network->gradient, err);
    if (status != LKS_OK)
        lks_net_free(&network->gradient);
    return status;
}

static lks_status get_gradient(lks_network *network, const char *name, double *gradient, int64_t size, lks_error *err)
{
    place at;
    LKS_TRY(find(&network->model.net, name, size, &at, err));
    if (!spec_at(&network->model.net, at).trained)
        return lks_fail(err, LKS_ERR_INPUT, "%s is not trained, and has no gradient", name);
    LKS_TRY(fetch_gradient(network, err));
    const double *sums = param_at(&network->gradient, at)->values;
    for (int64_t i = 0; i < size; i++)
        gradient[i] = sums[i] / network->gradient_holder->plan->config.batch_size;
    return LKS_OK;
}

lks_status lks_network_get_gradient(lks_network *network, const char *name, double *gradient, int64_t size)
{
    LKS_NEED(name);
    LKS_NEED(gradient);
    LKS_ENTER(network, LKS_COMPILED);
    return lks_network_leave(network, get_gradient(network, name, gradient, size, lks_api_error()));
}

/* A recurrent layer's gates lie in one matrix for each kind of parameter, which has one pace. */
static bool is_meant(const lks_net *net, place at, const char *name)
{
    lks_parameter_spec spec = spec_at(net, at);
    size_t layer_length = strcspn(spec.name, ".");
    if (!spec.trained || strncasecmp(spec.name, name, layer_length) != 0)
        return false;
    return name[layer_length] == '\0' ||
           (name[layer_length] == '.' && strcasecmp(strrchr(spec.name, '.'), strrchr(name, '.')) == 0);
}

static lks_status set_multipliers(lks_network *network, const char *name, lks_pace pace, lks_error *err)
{
    lks_net *net = &network->model.net;
    bool whole_layer = !strchr(name, '.'), known = false;
    if (!(pace.rate >= 0 && pace.decay >= 0 && isfinite(pace.rate + pace.decay)))
        return lks_fail(err, LKS_ERR_INPUT, "multipliers are finite and 0 or more, not %g and %g", pace.rate,
                        pace.decay);
    EACH_PLACE (at, net)
        known |= is_meant(net, at, name) && (whole_layer || strcasecmp(spec_at(net, at).name, name) == 0);
    if (!known)
        return lks_fail(err, LKS_ERR_INPUT,
                        "\"%.128s\" is no trained parameter, or layer with one; lks_network_describe_parameter lists "
                        "them",
                        name);
    EACH_PLACE (at, net) {
        lks_param *param = param_at(net, at);
        /* Naming the layer does not bring decay to parameters that are free of it. */
        if (is_meant(net, at, name))
            param->pace = (lks_pace){pace.rate, whole_layer && param->role != LKS_ROLE_WEIGHT ? 0 : pace.decay};
    }
    network->runner[LKS_STEPPING].stale = true;
    return LKS_OK;
}

lks_status lks_network_set_multipliers(lks_network *network, const char *name, double rate, double decay)
{
    LKS_NEED(name);
    LKS_ENTER(network, LKS_COMPILED);
    return lks_network_leave(network, set_multipliers(network, name, (lks_pace){rate, decay}, lks_api_error()));
}
