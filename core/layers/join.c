/* CONCAT, STACK and ADD: several inputs side by side along an axis, along a new one, or summed. */
#include "core/layers/axis.h"
#include "core/util.h"

static const lks_attr schema[] = {LKS_AXIS_ATTR};

/* Every axis but `free_axis` must agree. */
static lks_status check_alike(const lks_node *node, int64_t free_axis, lks_error *err)
{
    lks_shape first = node->input_shape[0];
    for (int i = 1; i < node->input_count; i++) {
        bool alike = node->input_shape[i].axes == first.axes;
        for (int axis = 0; alike && axis < first.axes; axis++)
            alike = axis == free_axis || node->input_shape[i].dim[axis] == first.dim[axis];
        if (!alike)
            return lks_fail(
                err, LKS_ERR_INPUT,
                "its inputs have shapes %s and %s, which must %s; a DENSE, REDUCE or RESHAPE can make them fit",
                lks_shape_format(first).text, lks_shape_format(node->input_shape[i]).text,
                free_axis < 0 ? "be the same" : "differ on its axis alone");
    }
    return LKS_OK;
}

static lks_status infer_concat(lks_node *node, lks_error *err)
{
    node->shape = node->input_shape[0];
    LKS_TRY(lks_settle_axis(node, LKS_JOIN_AXIS, node->shape.axes, err));
    int axis = (int)node->attr[LKS_JOIN_AXIS];
    LKS_TRY(check_alike(node, axis, err));
    for (int i = 1; i < node->input_count; i++)
        node->shape.dim[axis] += node->input_shape[i].dim[axis];
    return lks_keep_rows(node, axis, err);
}

static lks_status infer_stack(lks_node *node, lks_error *err)
{
    lks_shape in = node->input_shape[0];
    if (in.axes == LKS_MAX_AXES)
        return lks_fail(err, LKS_ERR_INPUT,
                        "its inputs have shape %s, and an event may have at most %d axes; use CONCAT",
                        lks_shape_format(in).text, LKS_MAX_AXES);
    LKS_TRY(lks_settle_axis(node, LKS_JOIN_AXIS, in.axes + 1, err));
    LKS_TRY(check_alike(node, -1, err));
    int axis = (int)node->attr[LKS_JOIN_AXIS];
    node->shape.axes = in.axes + 1;
    for (int a = 0; a <= in.axes; a++)
        node->shape.dim[a] = a == axis ? node->input_count : in.dim[a - (a > axis)];
    return lks_keep_rows(node, axis, err);
}

static void place_beside(lks_builder *b, const lks_node *node)
{
    lks_place_rows(b, node, lks_size_before(node->shape, lks_attr_int(node, LKS_JOIN_AXIS)));
}

static void forward_beside(lks_builder *b, const lks_node *node)
{
    const lks_site *site = b->site;
    lks_new_output(b, node);
    for (int64_t i = 0, column = 0; i < node->input_count; column += site->in_form[i++].width)
        lks_emit(b, lks_copy_op(site->in[i].view, lks_columns(site->out.view, column, site->in_form[i].width)));
}

static void backward_beside(lks_builder *b, const lks_node *node)
{
    const lks_site *site = b->site;
    for (int64_t i = 0, column = 0; i < node->input_count; column += site->in_form[i++].width)
        lks_emit_slope(b, lks_columns(site->out.gradient, column, site->in_form[i].width), &site->in[i]);
}

static lks_status infer_add(lks_node *node, lks_error *err)
{
    node->shape = node->input_shape[0];
    node->mask = node->input_mask;
    return check_alike(node, -1, err);
}

/* Images stay channels-last. */
static void place_add(lks_builder *b, const lks_node *node)
{
    lks_site *site = b->site;
    lks_form form = site->in_form[0];
    if (form.channels == 1 || node->mask != LKS_NO_MASK) {
        lks_place_rows(b, node, node->mask != LKS_NO_MASK ? node->shape.dim[0] : 1);
        return;
    }
    for (int i = 1; i < node->input_count; i++)
        site->in_form[i] = form;
    site->out_form = form;
}

static void forward_add(lks_builder *b, const lks_node *node)
{
    const lks_site *site = b->site;
    lks_new_output(b, node);
    for (int i = 1; i < node->input_count; i++)
        lks_emit(b, (lks_op){.kind = LKS_OP_MAP,
                             .map = LKS_MAP_ADD,
                             .in = {i > 1 ? site->out.view : site->in[0].view, site->in[i].view},
                             .out = {site->out.view}});
}

static void backward_add(lks_builder *b, const lks_node *node)
{
    for (int i = 0; i < node->input_count; i++)
        lks_emit_slope(b, b->site->out.gradient, &b->site->in[i]);
}

const lks_layer lks_layer_concat = {"CONCAT",     "ConcatLayer", schema,         LKS_COUNT(schema), LKS_MAX_INPUTS,
                                    infer_concat, place_beside,  forward_beside, backward_beside};
const lks_layer lks_layer_stack = {"STACK",     "StackLayer", schema,         LKS_COUNT(schema), LKS_MAX_INPUTS,
                                   infer_stack, place_beside, forward_beside, backward_beside};
const lks_layer lks_layer_add = {"ADD",     "AddLayer", nullptr,     0,           LKS_MAX_INPUTS,
                                 infer_add, place_add,  forward_add, backward_add};
