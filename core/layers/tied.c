#include "core/layers/tied.h"

#include "core/layers/affine.h"

void lks_tied_place_decoder(lks_builder *b, const lks_node *node)
{
    lks_view *block = b->site->block, weights = b->site[node->tie].block[LKS_PARAM_WEIGHTS];
    block[LKS_PARAM_WEIGHTS] = weights;
    block[LKS_PARAM_BIASES] = lks_reserve_vector(b, weights.positions);
    lks_bind_mirror(b, LKS_PARAM_WEIGHTS, weights);
    lks_bind_matrix(b, LKS_PARAM_BIASES, block[LKS_PARAM_BIASES], 1);
}

static lks_view stacked(lks_builder *b, lks_view first, lks_view second)
{
    lks_view both = lks_padded_work(b, 2, first.width);
    lks_emit(b, lks_copy_op(first, lks_position(both, 0)));
    lks_emit(b, lks_copy_op(second, lks_position(both, 1)));
    return both;
}

void lks_tied_backward(lks_builder *b, const lks_node *node)
{
    const lks_site *site = b->site, *other = site + node->tie;
    lks_view weights = site->block[LKS_PARAM_WEIGHTS];
    lks_view gradient = lks_affine_gradient(b, (lks_activation)node->attr[LKS_DENSE_ACTIVATION]);
    bool encodes = node->tie > 0;
    lks_emit(b, (lks_op){.kind = LKS_OP_OUTER,
                         .in = {lks_columns(gradient, 0, 0), gradient},
                         .out[1] = lks_gradient_of(site->block[LKS_PARAM_BIASES])});
    /* Both layers' shares of the gradient are one sum, over two positions an event. */
    if (encodes) {
        lks_view wide = stacked(b, site->in[0].view, other->out.gradient);
        lks_view narrow = stacked(b, gradient, other->in[0].view);
        lks_emit(b, (lks_op){.kind = LKS_OP_OUTER, .in = {wide, narrow}, .out = {lks_gradient_of(weights)}});
    }
    lks_emit_gradient(b, (lks_op){.kind = LKS_OP_PRODUCT, .in = {gradient}, .weights = weights, .transposed = encodes},
                      &site->in[0]);
}

void lks_tied_reserve_decoder(lks_builder *b, const lks_node *node)
{
    lks_view *biases = &b->site->block[LKS_PARAM_DECODER_BIASES];
    *biases = lks_reserve_vector(b, node->param[LKS_PARAM_DECODER_BIASES].rows);
    lks_bind_matrix(b, LKS_PARAM_DECODER_BIASES, *biases, 1);
}

void lks_tied_append_decoder(lks_site *site, lks_node *node)
{
    node->tie = 1;
    node[1] = (lks_node){&lks_layer_dense,
                         node->index + 1,
                         .attr[LKS_DENSE_ACTIVATION] = LKS_LINEAR,
                         .input = {node->index},
                         .input_count = 1,
                         .shape = node->input_shape[0],
                         .tie = -1};
    site[1] = (lks_site){{site->out_form},
                         site->in_form[0],
                         .block = {site->block[LKS_PARAM_WEIGHTS], site->block[LKS_PARAM_DECODER_BIASES]}};
}
