/* MAXPOOL: the greatest value of each window, channel by channel. Windows may overlap. */
#include "core/layers/window.h"
#include "core/util.h"

static const lks_attr schema[] = {LKS_WINDOW_ATTRS};
enum { PLACES };

static lks_window window(const lks_node *node)
{
    return lks_window_of(node, &node->attr[LKS_POOL_FILTER_H], false);
}

static lks_status infer(lks_node *node, lks_error *err)
{
    return lks_window_infer(node, window(node), lks_shape_as_image(node->input_shape[0]).dim[0], err);
}

/* The chosen values still show their activation's slope, so it is applied after pooling, where there are fewer. */
static void forward(lks_builder *b, const lks_node *node)
{
    lks_site *site = b->site;
    bool learns = site->in[0].gradient.space != LKS_NOWHERE;
    site->out = lks_new_value(b, site->out_form, learns, site->in[0].activation);
    site->saved[PLACES] =
        learns ? lks_work(b, site->out_form.positions, site->out_form.width) : (lks_view){LKS_NOWHERE};
    lks_emit(b, (lks_op){.kind = LKS_OP_POOL,
                         .window = window(node),
                         .in = {site->in[0].view},
                         .out = {site->out.view, site->saved[PLACES]}});
}

static void backward(lks_builder *b, const lks_node *node)
{
    const lks_site *site = b->site;
    lks_emit(b, (lks_op){.kind = LKS_OP_POOL_GRAD,
                         .window = window(node),
                         .in = {site->out.gradient, site->saved[PLACES]},
                         .out = {site->in[0].gradient}});
}

const lks_layer lks_layer_maxpool = {"MAXPOOL", "MaxPoolLayer",   schema,  LKS_COUNT(schema), 1,
                                     infer,     lks_window_place, forward, backward};
