#include "core/layers/affine.h"

enum { WEIGHTS = LKS_PARAM_WEIGHTS, BIAS = LKS_PARAM_BIASES };
enum { BEFORE_ACTIVATION };

/* The others are fused into their neighbours, since their output gives their slope. */
static bool slope_needs_input(lks_activation activation)
{
    return activation == LKS_SYMMRELU || activation == LKS_GAUSS;
}

void lks_affine_declare(lks_node *node, int64_t outputs, int64_t inputs)
{
    node->param[LKS_PARAM_WEIGHTS] = (lks_param){"weights", "Weights", LKS_ROLE_WEIGHT, outputs, inputs, nullptr};
    node->param[LKS_PARAM_BIASES] = (lks_param){"biases", "Biases", LKS_ROLE_SHIFT, outputs, 1, nullptr};
    node->param_count = 2;
}

void lks_affine_place(lks_builder *b, const lks_node *node, int64_t channels)
{
    const lks_param *weights = &node->param[LKS_PARAM_WEIGHTS];
    lks_view *block = b->site->block;
    block[WEIGHTS] = lks_reserve_weights(b, weights->columns, weights->rows);
    block[BIAS] = lks_reserve_vector(b, weights->rows);
    lks_bind_matrix(b, LKS_PARAM_WEIGHTS, block[WEIGHTS], channels);
    lks_bind_matrix(b, LKS_PARAM_BIASES, block[BIAS], 1);
}

void lks_affine_forward(lks_builder *b, lks_op op, lks_activation activation)
{
    lks_site *site = b->site;
    bool apart = b->training && slope_needs_input(activation);
    op.activation = apart ? LKS_LINEAR : activation;
    site->out = lks_new_value(b, site->out_form, true, op.activation);
    op.in[0] = site->in[0].view;
    op.weights = site->block[WEIGHTS];
    op.bias = site->block[BIAS];
    op.out[0] = site->saved[BEFORE_ACTIVATION] =
        apart ? lks_work(b, site->out_form.positions, site->out_form.width) : site->out.view;
    lks_emit(b, op);
    if (apart)
        lks_emit(b, (lks_op){.kind = LKS_OP_MAP,
                             .map = LKS_MAP_ACTIVATE,
                             .activation = activation,
                             .in = {op.out[0]},
                             .out = {site->out.view}});
}

lks_view lks_affine_gradient(lks_builder *b, lks_activation activation)
{
    lks_value output = {b->site->saved[BEFORE_ACTIVATION], b->site->out.gradient, activation};
    if (slope_needs_input(activation))
        lks_emit_slope(b, output.gradient, &output);
    return output.gradient;
}

void lks_affine_backward(lks_builder *b, lks_op to_input, lks_op to_weights, lks_activation activation)
{
    const lks_site *site = b->site;
    to_weights.in[0] = site->in[0].view;
    to_weights.in[1] = to_input.in[0] = lks_affine_gradient(b, activation);
    to_weights.out[0] = lks_gradient_of(site->block[WEIGHTS]);
    to_weights.out[1] = lks_gradient_of(site->block[BIAS]);
    lks_emit(b, to_weights);
    to_input.weights = site->block[WEIGHTS];
    lks_emit_gradient(b, to_input, &site->in[0]);
}
