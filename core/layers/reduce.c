/* REDUCE: the mean, sum, sum of squares, product or greatest value along an axis. Padded rows take no part. */
#include "core/layers/axis.h"
#include "core/util.h"

static const char *const keep_word[] = {"DROP", "KEEP", nullptr};
static const lks_attr schema[] = {
    {"Reduction", LKS_ATTR_WORD, true, 0, LKS_REDUCTION_COUNT - 1, 0, lks_reduction_names},
    LKS_AXIS_ATTR,
    {"KeepAxis", LKS_ATTR_WORD, false, 0, 1, 0, keep_word}};

static lks_status infer(lks_node *node, lks_error *err)
{
    lks_shape in = node->shape = node->input_shape[0];
    LKS_TRY(lks_settle_axis(node, LKS_REDUCE_AXIS, in.axes, err));
    int axis = (int)node->attr[LKS_REDUCE_AXIS];
    node->shape.dim[axis] = 1;
    if (node->attr[LKS_REDUCE_KEEP] == 0 && in.axes > 1) {
        node->shape = (lks_shape){in.axes - 1, {0}};
        for (int a = 0; a < node->shape.axes; a++)
            node->shape.dim[a] = in.dim[a + (a >= axis)];
    }
    node->mask = axis > 0 ? node->input_mask : LKS_NO_MASK;
    return LKS_OK;
}

static void place(lks_builder *b, const lks_node *node)
{
    int64_t axis = lks_attr_int(node, LKS_REDUCE_AXIS);
    lks_place_rows(b, node, lks_size_before(node->input_shape[0], axis));
    b->site->in_form[0] = (lks_form){lks_size_before(node->input_shape[0], axis + 1), b->site->out_form.width, 1};
}

static lks_op reduction(const lks_node *node, lks_op_kind kind)
{
    return (lks_op){.kind = kind,
                    .reduction = (lks_reduction)node->attr[LKS_REDUCE_KIND],
                    .ends_set = node->input_mask != node->mask};
}

static void forward(lks_builder *b, const lks_node *node)
{
    lks_op op = reduction(node, LKS_OP_REDUCE);
    lks_new_output(b, node);
    op.in[0] = b->site->in[0].view;
    op.out[0] = b->site->out.view;
    lks_emit(b, op);
}

static void backward(lks_builder *b, const lks_node *node)
{
    const lks_site *site = b->site;
    lks_op op = reduction(node, LKS_OP_REDUCE_GRAD);
    op.activation = site->in[0].activation;
    op.in[0] = site->in[0].view;
    op.in[1] = site->out.view;
    op.in[2] = site->out.gradient;
    op.out[0] = site->in[0].gradient;
    lks_emit(b, op);
}

const lks_layer lks_layer_reduce = {"REDUCE", "ReduceLayer", schema,  LKS_COUNT(schema), 1,
                                    infer,    place,         forward, backward};
