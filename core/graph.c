/* A net's inputs, names and connections. */
#include "core/net.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

int lks_net_input_count(const lks_net *net)
{
    return net->named_count > 0 ? net->named_count : 1;
}

lks_input lks_net_input(const lks_net *net, int k)
{
    return net->named_count > 0 ? net->named[k] : (lks_input){"x", net->input, false};
}

int64_t lks_net_input_offset(const lks_net *net, int k)
{
    int64_t offset = 0;
    for (int i = 0; i < k; i++)
        offset += lks_shape_size(lks_net_input(net, i).shape);
    return offset;
}

int64_t lks_net_mask_offset(const lks_net *net, int k)
{
    int64_t offset = lks_net_input_offset(net, lks_net_input_count(net));
    for (int i = 0; i < k; i++)
        offset += net->named[i].masked ? net->named[i].shape.dim[0] : 0;
    return offset;
}

lks_shape lks_net_shape(const lks_net *net, int index)
{
    return index < 0 ? lks_net_input(net, LKS_NET_INPUT - index).shape : net->node[index].shape;
}

int lks_net_mask(const lks_net *net, int index)
{
    if (index >= 0)
        return net->node[index].mask;
    return lks_net_input(net, LKS_NET_INPUT - index).masked ? index : LKS_NO_MASK;
}

lks_status lks_net_find(const lks_net *net, const char *name, int *index, lks_error *err)
{
    char known[256] = "";
    for (int i = -lks_net_input_count(net); i < net->node_count; i++) {
        lks_input input = lks_net_input(net, i < 0 ? LKS_NET_INPUT - i : 0);
        const char *candidate = i < 0 ? input.name : net->node[i].name;
        if (*candidate && strcasecmp(name, candidate) == 0) {
            *index = i;
            return LKS_OK;
        }
        size_t used = strlen(known);
        if (*candidate)
            snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", candidate);
    }
    return lks_fail(err, LKS_ERR_INPUT, "no input or earlier layer is named \"%.80s\"; the names so far are %s", name,
                    known);
}

static lks_status set_name(const lks_net *net, const char *name, char *to, lks_error *err)
{
    size_t length = strspn(name, LKS_NAME_LETTERS);
    int index = 0;
    if (length == 0 || length >= LKS_NAME_SIZE || name[length])
        return lks_fail(err, LKS_ERR_INPUT, "the name \"%.80s\" must be 1 to %d letters, digits and underscores", name,
                        LKS_NAME_SIZE - 1);
    if ((net->named_count > 0 || net->node_count > 0) && lks_net_find(net, name, &index, err) == LKS_OK)
        return lks_fail(err, LKS_ERR_INPUT, "the name \"%s\" is already taken", name);
    memcpy(to, name, length + 1);
    return LKS_OK;
}

lks_status lks_net_name_last(lks_net *net, const char *name, lks_error *err)
{
    return set_name(net, name, net->node[net->node_count - 1].name, err);
}

lks_status lks_net_add_input(lks_net *net, const char *name, lks_shape shape, bool masked, lks_error *err)
{
    if (net->named_count == LKS_MAX_INPUTS)
        return lks_fail(err, LKS_ERR_INPUT, "a net may have at most %d inputs", LKS_MAX_INPUTS);
    int64_t size = lks_shape_size(shape), before = net->named_count > 0 ? net->input.dim[0] : 0;
    bool positive = shape.axes > 0;
    for (int axis = 0; axis < shape.axes; axis++)
        positive = positive && shape.dim[axis] > 0;
    if (!positive || size > LKS_MAX_EVENT_VALUES - before - (masked ? shape.dim[0] : 0))
        return lks_fail(err, LKS_ERR_INPUT,
                        "input %.80s has shape %s, but all inputs together must hold 1 to %d values an event", name,
                        lks_shape_format(shape).text, LKS_MAX_EVENT_VALUES);
    lks_input input = {"", shape, masked};
    LKS_TRY(set_name(net, name, input.name, err));
    net->named[net->named_count++] = input;
    net->input = (lks_shape){1, {lks_net_mask_offset(net, net->named_count)}};
    return LKS_OK;
}

lks_status lks_net_check_used(const lks_net *net, lks_error *err)
{
    bool read[LKS_MAX_INPUTS + LKS_MAX_LAYERS] = {};
    for (const lks_node *node = net->node; node < net->node + net->node_count; node++) {
        for (int i = 0; i < node->input_count; i++)
            read[LKS_MAX_INPUTS + node->input[i]] = true;
    }
    for (int i = -lks_net_input_count(net); i < net->node_count - 1; i++) {
        if (!read[LKS_MAX_INPUTS + i] && i < 0)
            return lks_fail(err, LKS_ERR_INPUT, "no layer reads the input %s; give one |<%s, or leave the input out",
                            lks_net_input(net, LKS_NET_INPUT - i).name, lks_net_input(net, LKS_NET_INPUT - i).name);
        if (!read[LKS_MAX_INPUTS + i])
            return lks_fail(err, LKS_ERR_INPUT,
                            "layer %d (%s): no later layer reads it; name it with |@name, and read it with |<name", i,
                            net->node[i].layer->keyword);
    }
    return LKS_OK;
}

bool lks_net_is_graph(const lks_net *net)
{
    bool graph = net->named_count > 0;
    for (const lks_node *node = net->node; node < net->node + net->node_count; node++) {
        graph = graph || node->input_count > 1 || node->input[0] != node->index - 1 ||
                node->layer == &lks_layer_slice || node->layer == &lks_layer_reduce ||
                (node->layer == &lks_layer_dense && node->shape.axes > 1);
    }
    return graph;
}

void lks_net_value_roles(const lks_net *net, lks_value_role *roles)
{
    bool graph = lks_net_is_graph(net);
    for (int64_t i = 0; i < lks_shape_size(net->input); i++)
        roles[i] = (lks_value_role){i, -1, .is_mask = true};
    for (int k = 0; k < lks_net_input_count(net); k++) {
        lks_input input = lks_net_input(net, k);
        bool set = input.masked || (graph && input.shape.axes == 2);
        int64_t first = lks_net_input_offset(net, k), mask = lks_net_mask_offset(net, k),
                size = lks_shape_size(input.shape);
        int64_t features = set ? size / input.shape.dim[0] : size;
        for (int64_t i = 0; i < size; i++)
            roles[first + i] =
                (lks_value_role){first + i % features, input.masked ? mask + i / features : -1, set, false};
    }
}
