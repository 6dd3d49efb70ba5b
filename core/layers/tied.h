/* Two DENSE layers with one matrix: the decoder uses the transpose of the encoder's. */
#ifndef LKS_CORE_LAYERS_TIED_H
#define LKS_CORE_LAYERS_TIED_H
#include "core/builder.h"

void lks_tied_place_decoder(lks_builder *b, const lks_node *node);
/* For either of the two. */
void lks_tied_backward(lks_builder *b, const lks_node *node);

/* Where a layer can be pre-trained, `place` reserves its decoder's biases. */
void lks_tied_reserve_decoder(lks_builder *b, const lks_node *node);
/* Ties the placed layer `node` to a decoder that it puts after it, with the site after its own. */
void lks_tied_append_decoder(lks_site *site, lks_node *node);

#endif
