#include "core/layers/axis.h"

lks_status lks_settle_axis(lks_node *node, int attr, int axes, lks_error *err)
{
    int64_t axis = lks_attr_int(node, attr);
    if (axis < -axes || axis >= axes)
        return lks_fail(err, LKS_ERR_INPUT,
                        "its input has shape %s, so its axis must be from %d to %d, not %lld; the batch has no axis",
                        lks_shape_format(node->input_shape[0]).text, -axes, axes - 1, (long long)axis);
    node->attr[attr] = (double)(axis < 0 ? axis + axes : axis);
    return LKS_OK;
}

lks_status lks_keep_rows(lks_node *node, int axis, lks_error *err)
{
    if (node->input_mask != LKS_NO_MASK && axis == 0)
        return lks_fail(err, LKS_ERR_INPUT,
                        "axis 0 of its input of shape %s holds padded rows, whose mask it would lose; REDUCE them "
                        "first, or choose the rows in --x",
                        lks_shape_format(node->input_shape[0]).text);
    node->mask = node->input_mask;
    return LKS_OK;
}

int64_t lks_size_before(lks_shape shape, int64_t axis)
{
    shape.axes = (int)axis;
    return lks_shape_size(shape);
}

void lks_place_rows(lks_builder *b, const lks_node *node, int64_t positions)
{
    for (int i = 0; i < node->input_count; i++)
        b->site->in_form[i] = (lks_form){positions, lks_shape_size(node->input_shape[i]) / positions, 1};
    b->site->out_form = (lks_form){positions, lks_shape_size(node->shape) / positions, 1};
    b->site->packed = node->input_mask != LKS_NO_MASK;
}

void lks_new_output(lks_builder *b, const lks_node *node)
{
    bool learns = false;
    for (int i = 0; i < node->input_count; i++)
        learns = learns || b->site->in[i].gradient.space != LKS_NOWHERE;
    b->site->out = lks_new_value(b, b->site->out_form, learns, LKS_LINEAR);
}
