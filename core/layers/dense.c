/* DENSE: y[width] = activation(weights[width, inputs] * x[inputs] + biases[width]). */
#include "core/layers/affine.h"
#include "core/util.h"

static const lks_attr schema[] = {{"Width", LKS_ATTR_INTEGER, 1, LKS_MAX_EVENT_VALUES, true, 0}, LKS_ACTIVATION_ATTR};

static lks_status infer(lks_node *node, lks_error *err)
{
    lks_shape in = node->input_shape[0];
    if (in.axes != 1)
        return lks_fail(err, LKS_ERR_INPUT,
                        "its input has shape %s, but it needs a flat one of %lld; put RESHAPE|FLAT before it",
                        lks_shape_format(in).text, (long long)lks_shape_size(in));
    node->shape = (lks_shape){1, {lks_attr_int(node, LKS_DENSE_WIDTH)}};
    lks_affine_declare(node, node->shape.dim[0], in.dim[0]);
    return LKS_OK;
}

/* A flattened image stays channels-last: the weights are stored to match. */
static void place(lks_builder *b, const lks_node *node)
{
    lks_site *site = b->site;
    site->in_form = (lks_form){1, node->input_shape[0].dim[0], site->in_form.channels};
    site->out_form = lks_flat_form(node->shape.dim[0]);
    lks_affine_place(b, node, site->in_form.channels);
}

static void forward(lks_builder *b, const lks_node *node)
{
    lks_affine_forward(b, (lks_op){.kind = LKS_OP_PRODUCT}, (lks_activation)node->attr[LKS_DENSE_ACTIVATION]);
}

static void backward(lks_builder *b, const lks_node *node)
{
    lks_affine_backward(b, (lks_op){.kind = LKS_OP_PRODUCT, .transposed = true}, (lks_op){.kind = LKS_OP_OUTER},
                        (lks_activation)node->attr[LKS_DENSE_ACTIVATION]);
}

const lks_layer lks_layer_dense = {"DENSE", "DenseLayer", schema,  LKS_COUNT(schema), 1,
                                   infer,   place,        forward, backward};
