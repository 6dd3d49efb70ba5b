/* The layers of the Weights section, as TMVA's Reader would run them. */
#include "core/options/words.h"
#include "io/xml/graph.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LAYER_KINDS = 64 };
#define UNDEFINED "TMVA's Reader gives no defined result for "

typedef struct {
    lks_net *net;
    const lks_layer *previous; /* the element before, or NULL */
    bool inserted;             /* we wrote it, to give TMVA the form that it needs */
} walk;

static lks_node *last_node(const lks_net *net)
{
    return &net->node[net->node_count - 1];
}

static lks_status read_kind(const xmlNode *element, const lks_layer **layer, double *attr, lks_error *err)
{
    const char *names[MAX_LAYER_KINDS] = {};
    int index = 0;
    for (int i = 0; i < lks_layer_count(); i++)
        names[i] = lks_layer_at(i)->element;
    LKS_TRY(lks_at_line(element, lks_word_choose("layer", (const char *)element->name, names, &index, err), err));
    *layer = lks_layer_at(index);
    for (int i = 0; i < (*layer)->attr_count; i++) {
        const lks_attr *rule = &(*layer)->schema[i];
        /* Older releases of ROOT lack the last settings of recurrent layers. */
        bool absent =
            lks_layer_is_recurrent(*layer) && i >= LKS_RNN_SEQUENCE && !lks_attribute(element, rule->name, nullptr);
        attr[i] = rule->fallback;
        LKS_TRY(absent ? LKS_OK : lks_read_number(element, rule->name, &attr[i], err));
    }
    return LKS_OK;
}

static lks_status read_params(const xmlNode *element, const lks_node *node, lks_error *err)
{
    for (const lks_param *param = node->param; param < node->param + node->param_count; param++) {
        const xmlNode *matrix = nullptr;
        LKS_TRY(lks_read_child(element, param->tag, &matrix, err));
        LKS_TRY(lks_read_matrix(matrix, param->values, param->rows, param->columns, false, err));
        for (int64_t i = 0; param->role == LKS_ROLE_VARIANCE && i < param->columns; i++)
            if (param->values[i] < 0)
                return lks_refuse(matrix, err, "value %lld of %s is negative", (long long)i, param->tag);
    }
    return LKS_OK;
}

static lks_status add_layer(const xmlNode *element, lks_net *net, const lks_layer *layer, const double *attr,
                            lks_error *err)
{
    LKS_TRY(lks_at_line(element, lks_net_add(net, layer, attr, nullptr, err), err));
    return read_params(element, last_node(net), err);
}

static lks_status add_reshape(const xmlNode *element, lks_net *net, lks_shape shape, lks_error *err)
{
    lks_shape image = lks_shape_as_image(shape);
    const double attr[LKS_MAX_ATTRS] = {(double)image.dim[0], (double)image.dim[1], (double)image.dim[2],
                                        shape.axes == 1};
    return add_layer(element, net, &lks_layer_reshape, attr, err);
}

/* TMVA's batch norm of an image picks its entries by a value's place in memory, not by its channel. Each value gets the
 * entry that the Reader would give it. */
static lks_status add_norm_by_place(const xmlNode *element, const walk *w, const double *attr, lks_error *err)
{
    lks_shape shape = lks_net_output(w->net);
    int64_t size = lks_shape_size(shape), channels = shape.dim[0], pixels = size / channels;
    if (w->previous != &lks_layer_conv && w->previous != &lks_layer_maxpool)
        return lks_refuse(element, err, UNDEFINED "batch norm of the shape %s, unless it follows CONV or MAXPOOL",
                          lks_shape_format(shape).text);
    if (channels == 1)
        return add_layer(element, w->net, &lks_layer_bnorm, attr, err);
    lks_net stored = {.input = {1, {channels}}};
    lks_status status = add_layer(element, &stored, &lks_layer_bnorm, attr, err);
    if (status == LKS_OK)
        status = add_reshape(element, w->net, (lks_shape){1, {size}}, err);
    if (status == LKS_OK)
        status = lks_at_line(element, lks_net_add(w->net, &lks_layer_bnorm, attr, nullptr, err), err);
    for (int p = 0; status == LKS_OK && p < stored.node[0].param_count; p++)
        for (int64_t i = 0; i < size; i++) {
            int64_t entry = (i % pixels * channels + i / pixels) / pixels;
            last_node(w->net)->param[p].values[i] = stored.node[0].param[p].values[entry];
        }
    lks_net_free(&stored);
    return status == LKS_OK ? add_reshape(element, w->net, shape, err) : status;
}

static bool nearly_same(const lks_node *a, const lks_node *b)
{
    for (int i = 0; i < a->layer->attr_count; i++)
        if (a->attr[i] != b->attr[i])
            return false;
    for (int p = 0; p < a->param_count; p++)
        for (int64_t i = 0; i < a->param[p].rows * a->param[p].columns; i++)
            if (!(fabs(a->param[p].values[i] - b->param[p].values[i]) <= 1e-6 * fabs(a->param[p].values[i]) + 1e-12))
                return false;
    return true;
}

/* Takes the original out of a stand-in, and checks that TMVA's Reader computes the same from the stand-in. */
static lks_status add_original(const xmlNode *element, const lks_layer *layer, const double *attr, lks_net *net,
                               lks_error *err)
{
    const xmlNode *original = lks_first_child(element, lks_layer_bnorm.element);
    const lks_layer *norm = nullptr;
    double norm_attr[LKS_MAX_ATTRS] = {};
    LKS_TRY(read_kind(original, &norm, norm_attr, err));
    LKS_TRY(add_layer(original, net, norm, norm_attr, err));
    lks_net expected = {};
    lks_status status = lks_at_line(original, lks_xml_stand_in(last_node(net), &expected, err), err);
    lks_net found = {.input = expected.input};
    if (status == LKS_OK)
        status = add_layer(element, &found, layer, attr, err);
    if (status == LKS_OK && (layer != expected.node[0].layer || !nearly_same(&expected.node[0], &found.node[0])))
        status =
            lks_refuse(element, err, "%s differs from the batch norm inside it, for which it stands", element->name);
    lks_net_free(&expected);
    lks_net_free(&found);
    return status;
}

/* In these places the Reader reads past its buffers or ignores the input, so there is no score to agree with. */
static lks_status check_defined(const xmlNode *element, const walk *w, const lks_layer *layer, const double *attr,
                                lks_error *err)
{
    lks_shape in = lks_net_output(w->net);
    if (w->inserted)
        return LKS_OK;
    if (layer == &lks_layer_reshape && attr[LKS_RESHAPE_FLAT] == 0 && lks_shape_as_image(in).dim[0] > 1)
        return lks_refuse(element, err, UNDEFINED "a RESHAPE of the shape %s that is not FLAT",
                          lks_shape_format(in).text);
    if (lks_layer_is_recurrent(layer) && (double)lks_shape_as_image(in).dim[0] != attr[LKS_RNN_STEPS])
        return lks_refuse(element, err, UNDEFINED "%.0f time steps on an input of shape %s", attr[LKS_RNN_STEPS],
                          lks_shape_format(in).text);
    return LKS_OK;
}

static lks_status read_layer(const xmlNode *element, walk *w, lks_error *err)
{
    const lks_layer *layer = nullptr;
    double attr[LKS_MAX_ATTRS] = {};
    LKS_TRY(read_kind(element, &layer, attr, err));
    bool inserted = layer == &lks_layer_reshape && lks_attribute(element, LKS_XML_INSERTED, nullptr) != nullptr;
    if (lks_attribute(element->parent, LKS_XML_GRAPH, nullptr) != nullptr) {
        LKS_TRY(lks_read_linked_layer(element, w->net, layer, attr, err));
        LKS_TRY(read_params(element, last_node(w->net), err));
    } else if (inserted) {
        /* Our layers need no help. */
    } else if (lks_first_child(element, lks_layer_bnorm.element) != nullptr) {
        LKS_TRY(add_original(element, layer, attr, w->net, err));
        inserted = true;
    } else if (layer == &lks_layer_bnorm && lks_net_output(w->net).axes > 1) {
        LKS_TRY(add_norm_by_place(element, w, attr, err));
    } else {
        LKS_TRY(check_defined(element, w, layer, attr, err));
        LKS_TRY(add_layer(element, w->net, layer, attr, err));
    }
    *w = (walk){w->net, layer, inserted};
    return LKS_OK;
}

/* The Reader takes the first of a binary net's outputs. */
static lks_status keep_first_output(const xmlNode *weights, lks_net *net, lks_error *err)
{
    const double attr[LKS_MAX_ATTRS] = {[LKS_DENSE_WIDTH] = 1, [LKS_DENSE_ACTIVATION] = LKS_LINEAR};
    LKS_TRY(lks_at_line(weights, lks_net_add(net, &lks_layer_dense, attr, nullptr, err), err));
    last_node(net)->param[LKS_PARAM_WEIGHTS].values[0] = 1;
    return LKS_OK;
}

static lks_status read_input(const xmlNode *weights, lks_shape *shape, lks_error *err)
{
    static const char *const names[] = {"InputDepth", "InputHeight", "InputWidth"};
    int dim[3] = {};
    for (int i = 0; i < 3; i++)
        LKS_TRY(lks_read_whole(weights, names[i], 1, LKS_MAX_EVENT_VALUES, &dim[i], err));
    *shape = lks_shape_from_image(dim[0], dim[1], dim[2]);
    return LKS_OK;
}

lks_status lks_read_net(const xmlNode *weights, lks_model *model, lks_error *err)
{
    int depth = 0;
    walk w = {.net = &model->net};
    LKS_TRY(read_input(weights, &model->net.input, err));
    LKS_TRY(lks_read_inputs(lks_first_child(weights->parent, LKS_XML_INPUTS), &model->net, err));
    LKS_TRY(lks_read_count(weights, "NetDepth", nullptr, &depth, err));
    for (const xmlNode *element = lks_first_child(weights, nullptr); element;
         element = lks_next_sibling(element, nullptr))
        LKS_TRY(read_layer(element, &w, err));
    if (model->net.node_count == 0)
        return lks_refuse(weights, err, "the net has no layers");
    LKS_TRY(lks_at_line(weights, lks_net_check_used(&model->net, err), err));
    if (lks_net_is_graph(&model->net) && lks_attribute(weights, LKS_XML_GRAPH, nullptr) == nullptr)
        return lks_refuse(
            weights, err,
            "the net is none that TMVA runs, as when a DenseLayer follows an image without a flat ReshapeLayer");
    lks_shape output = lks_net_output(&model->net);
    if (model->task == LKS_BINARY && output.axes == 1 && output.dim[0] > 1)
        return keep_first_output(weights, &model->net, err);
    if (lks_shape_size(output) != lks_model_outputs(model))
        return lks_refuse(weights, err, "the net's output has shape %s, but this %s model needs %d values",
                          lks_shape_format(output).text, lks_task_names[model->task], lks_model_outputs(model));
    return LKS_OK;
}
