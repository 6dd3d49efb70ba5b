#include "core/net.h"

#include "core/util.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const lks_layer *const registry[] = {&lks_layer_dense,  &lks_layer_conv,  &lks_layer_maxpool, &lks_layer_reshape,
                                            &lks_layer_bnorm,  &lks_layer_rnn,   &lks_layer_lstm,    &lks_layer_gru,
                                            &lks_layer_concat, &lks_layer_stack, &lks_layer_slice,   &lks_layer_add,
                                            &lks_layer_reduce};

int lks_layer_count(void)
{
    return LKS_COUNT(registry);
}

const lks_layer *lks_layer_at(int index)
{
    return registry[index];
}

bool lks_layer_is_recurrent(const lks_layer *layer)
{
    return layer == &lks_layer_rnn || layer == &lks_layer_lstm || layer == &lks_layer_gru;
}

lks_shape lks_net_output(const lks_net *net)
{
    return lks_net_shape(net, net->node_count - 1);
}

int64_t lks_node_param_count(const lks_node *node)
{
    int64_t count = 0;
    for (int i = 0; i < node->param_count; i++)
        if (lks_role_is_trained(node->param[i].role) && node->param[i].tag)
            count += node->param[i].rows * node->param[i].columns;
    return count;
}

int64_t lks_net_param_count(const lks_net *net)
{
    int64_t count = 0;
    for (int i = 0; i < net->node_count; i++)
        count += lks_node_param_count(&net->node[i]);
    return count;
}

static lks_status set_attrs(lks_node *node, const double *attr, lks_error *err)
{
    for (int i = 0; i < node->layer->attr_count; i++) {
        const lks_attr *rule = &node->layer->schema[i];
        bool whole = rule->type != LKS_ATTR_REAL;
        if (!(attr[i] >= rule->min && attr[i] <= rule->max) || (whole && attr[i] != floor(attr[i])))
            return lks_fail(err, LKS_ERR_INPUT, "%s is %.12g, but must be a %snumber from %.12g to %.12g", rule->name,
                            attr[i], whole ? "whole " : "", rule->min, rule->max);
        node->attr[i] = attr[i];
    }
    return LKS_OK;
}

static lks_status check_size(const char *what, lks_shape shape, lks_error *err)
{
    int64_t size = lks_shape_size(shape);
    if (shape.axes < 1 || size < 1 || size > LKS_MAX_EVENT_VALUES)
        return lks_fail(err, LKS_ERR_INPUT, "its %s has shape %s, but must hold 1 to %d values an event", what,
                        lks_shape_format(shape).text, LKS_MAX_EVENT_VALUES);
    return LKS_OK;
}

static lks_status connect(const lks_net *net, lks_node *node, const lks_sources *inputs, lks_error *err)
{
    int most = node->layer->max_inputs;
    node->input_count = inputs->count;
    if (most == 1 && inputs->count != 1)
        return lks_fail(err, LKS_ERR_INPUT, "it takes one input, not %d; join them with CONCAT or ADD", inputs->count);
    if (most > 1 && (inputs->count < 2 || inputs->count > most))
        return lks_fail(err, LKS_ERR_INPUT, "it takes 2 to %d inputs, not %d; name them, as in |<a|<b", most,
                        inputs->count);
    for (int i = 0; i < inputs->count; i++) {
        int source = node->input[i] = inputs->index[i];
        if (source < -lks_net_input_count(net) || source >= node->index)
            return lks_fail(err, LKS_ERR_INPUT, "its input %d is not an earlier layer", source);
        node->input_shape[i] = lks_net_shape(net, source);
        LKS_TRY(check_size("input", node->input_shape[i], err));
        int mask = lks_net_mask(net, source);
        if (mask != LKS_NO_MASK && node->input_mask != LKS_NO_MASK && mask != node->input_mask)
            return lks_fail(err, LKS_ERR_INPUT,
                            "its inputs have the masks of both %s and %s; REDUCE each first, or make them one input",
                            net->named[LKS_NET_INPUT - node->input_mask].name, net->named[LKS_NET_INPUT - mask].name);
        node->input_mask = mask != LKS_NO_MASK ? mask : node->input_mask;
    }
    return LKS_OK;
}

static lks_status build_node(const lks_net *net, lks_node *node, const double *attr, const lks_sources *inputs,
                             lks_error *err)
{
    if (net->node_count == LKS_MAX_LAYERS)
        return lks_fail(err, LKS_ERR_INPUT, "a net may have at most %d layers", LKS_MAX_LAYERS);
    LKS_TRY(set_attrs(node, attr, err));
    LKS_TRY(connect(net, node, inputs ? inputs : &(lks_sources){1, {node->index - 1}}, err));
    LKS_TRY(node->layer->infer(node, err));
    LKS_TRY(check_size("output", node->shape, err));

    double total = (double)lks_net_param_count(net);
    for (int i = 0; i < node->param_count; i++)
        total += (double)node->param[i].rows * (double)node->param[i].columns;
    if (total > LKS_MAX_NET_PARAMS)
        return lks_fail(err, LKS_ERR_INPUT, "it brings the net to %.0f parameters, and the limit is %d", total,
                        LKS_MAX_NET_PARAMS);
    for (int i = 0; i < node->param_count; i++) {
        node->param[i].pace = (lks_pace){1, node->param[i].role == LKS_ROLE_WEIGHT};
        node->param[i].values = calloc((size_t)(node->param[i].rows * node->param[i].columns), sizeof(double));
        if (!node->param[i].values)
            return lks_out_of_memory(err);
    }
    return LKS_OK;
}

static void free_node(lks_node *node)
{
    for (int i = 0; i < node->param_count; i++)
        free(node->param[i].values);
}

lks_status lks_net_add(lks_net *net, const lks_layer *layer, const double *attr, const lks_sources *inputs,
                       lks_error *err)
{
    lks_node node = {.layer = layer, .index = net->node_count};
    lks_status status = build_node(net, &node, attr, inputs, err);
    lks_node *grown = status == LKS_OK ? realloc(net->node, (size_t)(net->node_count + 1) * sizeof node) : nullptr;
    if (!grown) {
        free_node(&node);
        if (status == LKS_OK)
            status = lks_out_of_memory(err);
        lks_error_prefix(err, "layer %d (%s)", node.index, layer->keyword);
        return status;
    }
    net->node = grown;
    net->node[net->node_count++] = node;
    return LKS_OK;
}

lks_status lks_net_copy(const lks_net *net, lks_net *copy, lks_error *err)
{
    *copy = *net;
    copy->node_count = 0;
    copy->node = calloc((size_t)net->node_count + 1, sizeof *copy->node);
    bool whole = copy->node != nullptr;
    while (whole && copy->node_count < net->node_count) {
        lks_node *node = &copy->node[copy->node_count];
        *node = net->node[copy->node_count++];
        for (lks_param *param = node->param; param < node->param + node->param_count; param++) {
            size_t bytes = (size_t)(param->rows * param->columns) * sizeof(double);
            double *values = malloc(bytes);
            param->values = values ? memcpy(values, param->values, bytes) : nullptr;
            whole = whole && values;
        }
    }
    return whole ? LKS_OK : lks_out_of_memory(err);
}

void lks_node_copy_params(const lks_node *from, lks_node *to)
{
    for (int p = 0; p < to->param_count && to->param[p].tag; p++) {
        lks_param *param = &to->param[p];
        memcpy(param->values, from->param[p].values, (size_t)(param->rows * param->columns) * sizeof(double));
        param->pace = from->param[p].pace;
    }
}

void lks_net_free(lks_net *net)
{
    for (int i = 0; i < net->node_count; i++)
        free_node(&net->node[i]);
    free(net->node);
    net->node = nullptr;
    net->node_count = 0;
}

bool lks_net_remembers(const lks_net *net)
{
    for (int i = 0; i < net->node_count; i++) {
        if (lks_layer_is_recurrent(net->node[i].layer) && net->node[i].attr[LKS_RNN_REMEMBER] != 0)
            return true;
    }
    return false;
}
