/* RESHAPE: the same values in the same canonical order. Nothing moves until a later layer wants another form. */
#include "core/builder.h"
#include "core/util.h"

static const lks_attr schema[] = {{"Depth", LKS_ATTR_INTEGER, false, 0, LKS_MAX_EVENT_VALUES, 0, nullptr},
                                  {"Height", LKS_ATTR_INTEGER, false, 0, LKS_MAX_EVENT_VALUES, 0, nullptr},
                                  {"Width", LKS_ATTR_INTEGER, false, 0, LKS_MAX_EVENT_VALUES, 0, nullptr},
                                  {"Flattening", LKS_ATTR_INTEGER, false, 0, 1, 0, nullptr}};

static lks_status infer(lks_node *node, lks_error *err)
{
    int64_t size = lks_shape_size(node->input_shape[0]);
    if (node->attr[LKS_RESHAPE_FLAT] != 0) {
        node->attr[LKS_RESHAPE_DEPTH] = node->attr[LKS_RESHAPE_HEIGHT] = 1;
        node->attr[LKS_RESHAPE_WIDTH] = (double)size;
    }
    node->shape = lks_shape_from_image(lks_attr_int(node, LKS_RESHAPE_DEPTH), lks_attr_int(node, LKS_RESHAPE_HEIGHT),
                                       lks_attr_int(node, LKS_RESHAPE_WIDTH));
    if (lks_shape_size(node->shape) != size)
        return lks_fail(err, LKS_ERR_INPUT,
                        "its input has shape %s, which cannot become %s; give three sizes whose product is %lld, or "
                        "use RESHAPE|FLAT",
                        lks_shape_format(node->input_shape[0]).text,
                        lks_shape_format(lks_shape_as_image(node->shape)).text, (long long)size);
    return LKS_OK;
}

static void place(lks_builder *b, const lks_node *)
{
    b->site->out_form = b->site->in_form[0];
}

static void forward(lks_builder *b, const lks_node *)
{
    b->site->out = b->site->in[0];
}

static void backward(lks_builder *, const lks_node *)
{
}

const lks_layer lks_layer_reshape = {"RESHAPE", "ReshapeLayer", schema,  LKS_COUNT(schema), 1,
                                     infer,     place,          forward, backward};
