/* DENSE: y[width] = activation(weights[width, inputs] * x[inputs] + biases[width]), along the last axis. */
#include "core/layers/affine.h"
#include "core/layers/axis.h"
#include "core/layers/tied.h"
#include "core/util.h"

static const lks_attr schema[] = {{"Width", LKS_ATTR_INTEGER, true, 1, LKS_MAX_EVENT_VALUES, 0, nullptr},
                                  LKS_ACTIVATION_ATTR};

static lks_status infer(lks_node *node, lks_error *)
{
    node->shape = node->input_shape[0];
    int64_t *last = &node->shape.dim[node->shape.axes - 1];
    lks_affine_declare(node, lks_attr_int(node, LKS_DENSE_WIDTH), *last);
    *last = lks_attr_int(node, LKS_DENSE_WIDTH);
    node->mask = node->shape.axes > 1 ? node->input_mask : LKS_NO_MASK;
    return LKS_OK;
}

/* A flattened image stays channels-last: the weights are stored to match, unless a decoder uses them too. */
static void place(lks_builder *b, const lks_node *node)
{
    lks_site *site = b->site;
    bool pretrains = node->param_count > LKS_PARAM_DECODER_BIASES;
    int64_t channels = node->shape.axes == 1 && node->tie == 0 && !pretrains ? site->in_form[0].channels : 1;
    lks_place_rows(b, node, lks_size_before(node->shape, node->shape.axes - 1));
    site->in_form[0].channels = channels;
    site->packed = node->mask != LKS_NO_MASK;
    if (node->tie < 0)
        lks_tied_place_decoder(b, node);
    else
        lks_affine_place(b, node, channels);
    if (pretrains)
        lks_tied_reserve_decoder(b, node);
}

static void forward(lks_builder *b, const lks_node *node)
{
    lks_affine_forward(b, (lks_op){.kind = LKS_OP_PRODUCT, .transposed = node->tie < 0},
                       (lks_activation)node->attr[LKS_DENSE_ACTIVATION]);
}

static void backward(lks_builder *b, const lks_node *node)
{
    if (node->tie != 0)
        lks_tied_backward(b, node);
    else
        lks_affine_backward(b, (lks_op){.kind = LKS_OP_PRODUCT, .transposed = true}, (lks_op){.kind = LKS_OP_OUTER},
                            (lks_activation)node->attr[LKS_DENSE_ACTIVATION]);
}

const lks_layer lks_layer_dense = {"DENSE", "DenseLayer", schema,  LKS_COUNT(schema), 1,
                                   infer,   place,        forward, backward};
