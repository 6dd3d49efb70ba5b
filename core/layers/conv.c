/* CONV: a cross-correlation over a zero-padded image, with weights [filters, channel * filter row * filter column]. */
#include "core/layers/affine.h"
#include "core/layers/window.h"
#include "core/util.h"

static const lks_attr schema[] = {{"Depth", LKS_ATTR_INTEGER, true, 1, LKS_MAX_EVENT_VALUES, 0, nullptr},
                                  LKS_WINDOW_ATTRS,
                                  LKS_WINDOW_ATTR("PaddingHeight", 0),
                                  LKS_WINDOW_ATTR("PaddingWidth", 0),
                                  LKS_ACTIVATION_ATTR};

static lks_op with_window(const lks_node *node, lks_op_kind kind)
{
    return (lks_op){.kind = kind, .window = lks_window_of(node, &node->attr[LKS_CONV_FILTER_H], true)};
}

static lks_status infer(lks_node *node, lks_error *err)
{
    lks_window w = with_window(node, LKS_OP_CONV).window;
    int64_t filters = lks_attr_int(node, LKS_CONV_DEPTH);
    lks_affine_declare(node, filters, lks_shape_as_image(node->input_shape[0]).dim[0] * w.filter_h * w.filter_w);
    return lks_window_infer(node, w, filters, err);
}

static void place(lks_builder *b, const lks_node *node)
{
    lks_window_place(b, node);
    lks_affine_place(b, node, b->site->in_form[0].width);
}

static void forward(lks_builder *b, const lks_node *node)
{
    lks_affine_forward(b, with_window(node, LKS_OP_CONV), (lks_activation)node->attr[LKS_CONV_ACTIVATION]);
}

static void backward(lks_builder *b, const lks_node *node)
{
    lks_affine_backward(b, with_window(node, LKS_OP_CONV_DATA), with_window(node, LKS_OP_CONV_FILTER),
                        (lks_activation)node->attr[LKS_CONV_ACTIVATION]);
}

const lks_layer lks_layer_conv = {"CONV", "ConvLayer", schema, LKS_COUNT(schema), 1, infer, place, forward, backward};
