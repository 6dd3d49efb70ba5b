/* The Weights section. TMVA has no single order for values, so reshapes are inserted wherever a layer needs another. */
#include "io/xml/graph.h"

#include <string.h>

/* Follows the net as TMVA will see it. Without a writer it only counts the layers. */
typedef struct {
    lks_writer *w;
    int layers;
    lks_shape held; /* depth, height and width */
    enum { FLAT, IMAGE, STATES } form;
} lowering;

/* Leaves the element open. */
static void open_layer(lks_writer *w, const lks_node *node, bool linked)
{
    lks_write_open(w, node->layer->element);
    if (linked)
        lks_write_links(w, node);
    for (int i = 0; i < node->layer->attr_count; i++)
        lks_write_number(w, node->layer->schema[i].name, node->attr[i]);
    if (node->layer == &lks_layer_lstm)
        lks_write_number(w, "CellSize", node->attr[LKS_RNN_STATE]);
    for (const lks_param *param = node->param; param < node->param + node->param_count; param++) {
        if (param->tag == nullptr)
            continue;
        lks_write_open(w, param->tag);
        lks_write_number(w, "Rows", (double)param->rows);
        lks_write_number(w, "Columns", (double)param->columns);
        lks_write_values(w, param->values, param->rows * param->columns, false);
        lks_write_close(w);
    }
}

static void put_layer(lowering *l, const lks_node *node, bool inserted)
{
    l->layers++;
    if (l->w == nullptr)
        return;
    open_layer(l->w, node, false);
    if (inserted)
        lks_write_number(l->w, LKS_XML_INSERTED, 1);
    lks_write_close(l->w);
}

static void put_reshape(lowering *l, lks_shape to, bool flat, bool inserted)
{
    l->held = to;
    l->form = flat ? FLAT : IMAGE;
    lks_node node = {&lks_layer_reshape, .attr = {(double)to.dim[0], (double)to.dim[1], (double)to.dim[2], flat}};
    put_layer(l, &node, inserted);
}

static void flatten(lowering *l, bool inserted)
{
    lks_shape row = {3, {1, 1, lks_shape_size(l->held)}};
    /* Flattening what is flat overruns the Reader's buffers, so it becomes an image of one row first. */
    if (l->form == FLAT && !inserted)
        put_reshape(l, row, false, true);
    if (l->form != FLAT)
        put_reshape(l, row, true, inserted);
}

static void unflatten(lowering *l, lks_shape image, bool inserted)
{
    if (inserted && l->form == IMAGE && memcmp(l->held.dim, image.dim, sizeof image.dim) == 0)
        return;
    flatten(l, true);
    put_reshape(l, image, false, inserted);
}

static void put_stand_in(lowering *l, const lks_node *norm)
{
    lks_writer *w = l->w;
    l->layers++;
    if (w == nullptr || w->status != LKS_OK)
        return;
    lks_net net = {};
    w->status = lks_xml_stand_in(norm, &net, w->err);
    if (w->status == LKS_OK) {
        open_layer(w, &net.node[0], false);
        open_layer(w, norm, false);
        lks_write_close(w);
        lks_write_close(w);
    }
    lks_net_free(&net);
}

static void lower_recurrent(lowering *l, const lks_node *node)
{
    lks_shape sequence = {3, {(int64_t)node->attr[LKS_RNN_STEPS], 1, (int64_t)node->attr[LKS_RNN_INPUT]}};
    if (l->form != STATES || l->held.dim[0] != sequence.dim[0])
        unflatten(l, sequence, true);
    put_layer(l, node, false);
    l->form = STATES;
}

static void lower(lowering *l, const lks_node *node)
{
    bool norm = node->layer == &lks_layer_bnorm;
    lks_shape in = node->input_shape[0], out = lks_shape_as_image(node->shape);
    if (node->layer == &lks_layer_reshape && node->attr[LKS_RESHAPE_FLAT] != 0) {
        flatten(l, false);
    } else if (node->layer == &lks_layer_reshape) {
        unflatten(l, out, false);
    } else if (lks_layer_is_recurrent(node->layer)) {
        lower_recurrent(l, node);
    } else {
        if (node->shape.axes == 3)
            unflatten(l, lks_shape_as_image(in), true);
        else
            flatten(l, true);
        if (norm && in.axes > 1)
            put_stand_in(l, node);
        else
            put_layer(l, node, false);
    }
    l->held = out;
}

static int write_graph(lks_writer *w, const lks_net *net)
{
    for (int n = 0; w != nullptr && n < net->node_count; n++) {
        open_layer(w, &net->node[n], true);
        lks_write_close(w);
    }
    return net->node_count;
}

/* The Reader takes neither, so their layers stay as they are, with their names. */
static bool stays_as_it_is(const lks_model *model)
{
    return lks_net_is_graph(&model->net) || model->task == LKS_AUTOENCODER;
}

static int lower_net(lks_writer *w, const lks_model *model)
{
    const lks_net *net = &model->net;
    if (stays_as_it_is(model))
        return write_graph(w, net);
    lowering l = {w, 0, lks_shape_as_image(net->input), net->input.axes == 1 ? FLAT : IMAGE};
    for (int n = 0; n < net->node_count; n++)
        lower(&l, &net->node[n]);
    flatten(&l, true);
    return l.layers;
}

void lks_write_net(lks_writer *w, const lks_model *model)
{
    lks_shape image = lks_shape_as_image(model->net.input);
    const int64_t *in = image.dim;
    bool flat = model->net.input.axes == 1;
    double batch = model->batch_size > 0 ? model->batch_size : 1;
    lks_write_inputs(w, &model->net);
    lks_write_open(w, "Weights");
    if (stays_as_it_is(model))
        lks_write_number(w, LKS_XML_GRAPH, 1);
    lks_write_number(w, "NetDepth", lower_net(nullptr, model));
    lks_write_number(w, "InputDepth", (double)in[0]);
    lks_write_number(w, "InputHeight", (double)in[1]);
    lks_write_number(w, "InputWidth", (double)in[2]);
    lks_write_number(w, "BatchSize", 1);
    lks_write_number(w, "BatchDepth", flat ? 1 : batch);
    lks_write_number(w, "BatchHeight", flat ? batch : (double)in[0]);
    lks_write_number(w, "BatchWidth", (double)(in[1] * in[2]));
    lks_write_letter(w, "LossFunction", LKS_XML_LOSSES[model->loss]);
    lks_write_letter(w, "Initialization", LKS_XML_INITS[model->init]);
    lks_write_letter(w, "Regularization", LKS_XML_PENALTIES[model->penalty]);
    lks_write_letter(w, "OutputFunction", LKS_XML_OUTPUTS[model->task]);
    lks_write_number(w, "WeightDecay", model->weight_decay);
    lower_net(w, model);
    lks_write_close(w);
}
