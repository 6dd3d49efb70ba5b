/* A model as a graph from raw inputs to final scores. */
#include "io/onnx/writer.h"

#include <string.h>

static const char *unused_name(lks_graph_writer *w, const char *name)
{
    for (size_t i = 0; i < w->graph->n_input; i++) {
        if (strcmp(w->graph->input[i]->name, name) == 0)
            return unused_name(w, lks_scope_print(w->scope, "%s_", name));
    }
    return name;
}

static const char *add_input(lks_graph_writer *w, const char *name, lks_shape shape)
{
    Onnx__ValueInfoProto *info = lks_declare(w, unused_name(w, name), shape);
    return LKS_APPEND(w->scope, w->graph, input, info)->name;
}

/* In the order of an event's values. */
static void add_inputs(lks_graph_writer *w, lks_net_values *values)
{
    const lks_net *net = values->net;
    for (int k = 0; k < lks_net_input_count(net); k++) {
        lks_input input = lks_net_input(net, k);
        values->input[k] = add_input(w, input.name, input.shape);
    }
    for (int k = 0; k < net->named_count; k++) {
        const lks_input *input = &net->named[k];
        if (input->masked) {
            const char *name = lks_scope_print(w->scope, "%s_mask", input->name);
            values->mask[k] =
                lks_write_cast(w, add_input(w, name, (lks_shape){1, {input->shape.dim[0]}}), LKS_ONNX_TYPE(BOOL));
        }
    }
}

static const char *flat(lks_graph_writer *w, const char *x, lks_shape shape)
{
    return shape.axes == 1 ? x : lks_write_reshape(w, x, (lks_shape){1, {lks_shape_size(shape)}});
}

/* All inputs side by side. */
static const char *joined(lks_graph_writer *w, const lks_net_values *values)
{
    const char *parts[LKS_MAX_INPUTS + 1] = {};
    for (int k = 0; k < lks_net_input_count(values->net); k++) {
        lks_shape shape = lks_net_input(values->net, k).shape;
        int mask = lks_net_mask(values->net, LKS_NET_INPUT - k);
        parts[k] = flat(w, lks_write_masked(w, values, values->input[k], shape.axes, mask, 0), shape);
    }
    return lks_write_concat(w, parts, 1);
}

/* Returns them side by side too. */
static const char *transform_inputs(lks_graph_writer *w, const lks_chain *chain, lks_net_values *values)
{
    const lks_net *net = values->net;
    int count = lks_net_input_count(net);
    const char *row = lks_write_transforms(w, chain, joined(w, values), (int)lks_net_input_offset(net, count));
    for (int k = 0; k < count; k++) {
        lks_shape shape = lks_net_input(net, k).shape;
        const char *x =
            count == 1 ? row
                       : lks_write_slice(w, row, 1, lks_net_input_offset(net, k), lks_net_input_offset(net, k + 1));
        values->input[k] = shape.axes == 1 ? x : lks_write_reshape(w, x, shape);
    }
    return row;
}

/* As lks_model_finish. */
static const char *finish(lks_graph_writer *w, const lks_model *model, const char *y)
{
    if (model->task == LKS_REGRESSION)
        return lks_write_inverses(w, &model->transforms, y, model->variables.count, model->targets.count);
    if (model->task == LKS_MULTICLASS)
        return LKS_NODE(w, "Softmax", y);
    return model->task == LKS_BINARY || model->loss == LKS_CROSSENTROPY ? LKS_NODE(w, "Sigmoid", y) : y;
}

static void add_output(lks_graph_writer *w, const char *name, const char *y, lks_shape shape)
{
    Onnx__ValueInfoProto *info = lks_declare(w, unused_name(w, name), shape);
    LKS_NODE(w, "Identity", y);
    w->graph->node[w->graph->n_node - 1]->output[0] = info->name;
    LKS_APPEND(w->scope, w->graph, output, info);
}

static void write_graph(lks_graph_writer *w, const lks_model *model, lks_scorer_output output)
{
    const lks_net *net = &model->net;
    const char *name = lks_scorer_output_names[output];
    lks_net_values values = {net};
    add_inputs(w, &values);
    bool compares = model->task == LKS_AUTOENCODER && output == LKS_GIVE_SCORES;
    const char *row =
        model->transforms.step_count || compares ? transform_inputs(w, &model->transforms, &values) : nullptr;
    int last = output == LKS_GIVE_CODE ? lks_net_code(net) : net->node_count - 1;
    const char *y = lks_write_layers(w, &values, last + 1);
    w->part = "output";
    if (output == LKS_GIVE_CODE) {
        add_output(w, name, y, net->node[last].shape);
        return;
    }
    y = finish(w, model, flat(w, y, lks_net_output(net)));
    if (output == LKS_GIVE_RECONSTRUCTION) {
        y = lks_write_inverses(w, &model->transforms, y, 0, model->variables.count);
        add_output(w, name, lks_write_reshape(w, y, net->input), net->input);
        return;
    }
    if (compares) {
        y = LKS_NODE(w, "Sub", y, row);
        y = lks_write_reduce(w, "ReduceMean", LKS_NODE(w, "Mul", y, y), 1);
    }
    add_output(w, name, y, (lks_shape){1, {lks_model_scores(model)}});
}

typedef struct {
    const lks_model *model;
    lks_scorer_output output;
} request;

static void fill(lks_onnx *onnx, const void *context)
{
    const request *r = context;
    lks_scope *scope = &onnx->scope;
    Onnx__ModelProto *proto = onnx->model = LKS_MESSAGE(scope, model_proto);
    Onnx__OperatorSetIdProto *opset = LKS_MESSAGE(scope, operator_set_id_proto);
    opset->domain = "";
    opset->has_version = proto->has_ir_version = true;
    opset->version = LKS_WRITTEN_OPSET;
    LKS_APPEND(scope, proto, opset_import, opset);
    proto->ir_version = LKS_WRITTEN_IR;
    proto->producer_name = "lockstep";
    proto->producer_version = LKS_VERSION;
    proto->graph = LKS_MESSAGE(scope, graph_proto);
    proto->graph->name = "net";
    write_graph(&(lks_graph_writer){scope, proto->graph, "input"}, r->model, r->output);
    lks_onnx_set_metadata(onnx, r->model, r->output);
}

lks_status lks_onnx_from_model(const lks_model *model, lks_scorer_output output, const char *name, lks_onnx **out,
                               lks_error *err)
{
    return lks_onnx_create(name, fill, &(request){model, output}, out, err);
}
