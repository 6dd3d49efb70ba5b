/* SLICE: the entries from Start up to Stop along an axis. Negative ones count from the end. */
#include "core/layers/axis.h"
#include "core/util.h"

static const lks_attr schema[] = {
    LKS_AXIS_ATTR,
    {"Start", LKS_ATTR_INTEGER, true, -LKS_MAX_EVENT_VALUES, LKS_MAX_EVENT_VALUES, 0, nullptr},
    {"Stop", LKS_ATTR_INTEGER, true, -LKS_MAX_EVENT_VALUES, LKS_MAX_EVENT_VALUES, 0, nullptr}};

static lks_status infer(lks_node *node, lks_error *err)
{
    node->shape = node->input_shape[0];
    LKS_TRY(lks_settle_axis(node, LKS_SLICE_AXIS, node->shape.axes, err));
    int axis = (int)node->attr[LKS_SLICE_AXIS];
    int64_t size = node->shape.dim[axis], start = lks_attr_int(node, LKS_SLICE_START),
            stop = lks_attr_int(node, LKS_SLICE_STOP);
    int64_t first = start < 0 ? start + size : start, last = stop < 0 ? stop + size : stop;
    if (first < 0 || first >= last || last > size)
        return lks_fail(err, LKS_ERR_INPUT,
                        "its input has shape %s, and %lld up to %lld is no part of the %lld entries on axis %d",
                        lks_shape_format(node->shape).text, (long long)start, (long long)stop, (long long)size, axis);
    node->attr[LKS_SLICE_START] = (double)first;
    node->attr[LKS_SLICE_STOP] = (double)last;
    node->shape.dim[axis] = last - first;
    return lks_keep_rows(node, axis, err);
}

static void place(lks_builder *b, const lks_node *node)
{
    lks_place_rows(b, node, lks_size_before(node->shape, lks_attr_int(node, LKS_SLICE_AXIS)));
}

static lks_view taken(const lks_site *site, const lks_node *node, lks_view view)
{
    int64_t entry = site->out_form.width / node->shape.dim[lks_attr_int(node, LKS_SLICE_AXIS)];
    return lks_columns(view, lks_attr_int(node, LKS_SLICE_START) * entry, site->out_form.width);
}

static void forward(lks_builder *b, const lks_node *node)
{
    lks_new_output(b, node);
    lks_emit(b, lks_copy_op(taken(b->site, node, b->site->in[0].view), b->site->out.view));
}

static void backward(lks_builder *b, const lks_node *node)
{
    const lks_site *site = b->site;
    const lks_value *in = &site->in[0];
    lks_emit(b, lks_copy_op(lks_shared_work(b, in->gradient.width), in->gradient));
    lks_emit_slope(b, site->out.gradient,
                   &(lks_value){taken(site, node, in->view), taken(site, node, in->gradient), in->activation});
}

const lks_layer lks_layer_slice = {"SLICE", "SliceLayer", schema,  LKS_COUNT(schema), 1,
                                   infer,   place,        forward, backward};
