/* What DENSE and CONV share: weights, a bias and an activation. */
#ifndef LKS_CORE_LAYERS_AFFINE_H
#define LKS_CORE_LAYERS_AFFINE_H
#include "core/builder.h"

#define LKS_ACTIVATION_ATTR                                                                                            \
    {"ActivationFunction", LKS_ATTR_WORD, false, 0, LKS_ACTIVATION_COUNT - 1, LKS_TANH, lks_activation_names}

void lks_affine_declare(lks_node *node, int64_t outputs, int64_t inputs);
/* `channels` is the storage order of the values that one output sums over. Blocks go by their parameters' places. */
void lks_affine_place(lks_builder *b, const lks_node *node, int64_t channels);
/* The operations give their kinds and windows; the operands are filled in here. */
void lks_affine_forward(lks_builder *b, lks_op op, lks_activation activation);
/* Returns the gradient of the output before its activation. */
lks_view lks_affine_gradient(lks_builder *b, lks_activation activation);
void lks_affine_backward(lks_builder *b, lks_op to_input, lks_op to_weights, lks_activation activation);

#endif
