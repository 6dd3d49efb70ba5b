/* What makes a net an autoencoder: its code, tied weights, and layers that can be trained alone. */
#ifndef LKS_CORE_AUTOENCODER_H
#define LKS_CORE_AUTOENCODER_H
#include "core/model.h"

typedef enum { LKS_GIVE_SCORES, LKS_GIVE_RECONSTRUCTION, LKS_GIVE_CODE } lks_scorer_output;
/* By those values, and ended by NULL. */
extern const char *const lks_scorer_output_names[];
/* Refuses all but scores from another kind of model, which messages call `name`. */
lks_status lks_model_check_output(const lks_model *model, lks_scorer_output output, const char *name, lks_error *err);

/* The layer named "code"; else the narrowest hidden one, and the middle one of equals. */
int lks_net_code(const lks_net *net);
/* Makes the last DENSE layer's weights the transpose of the first one's, and so on inwards. */
lks_status lks_net_tie(lks_net *net, lks_error *err);
/* Whether each tied decoder's weights hold the transpose of its encoder's. */
bool lks_net_is_mirrored(const lks_net *net);
/* Whether it is a hidden DENSE layer on flat input, with weights of its own. */
bool lks_net_can_pretrain(const lks_net *net, int index);
/* Gives such a layer the biases of its decoder, which only the training state keeps. */
lks_status lks_net_add_decoder(lks_net *net, int index, lks_error *err);

/* Replaces `count` reconstructions from lks_model_finish by `count` anomaly scores: each is the mean squared difference
 * from the event's prepared row. The rows are `stride` floats apart. */
void lks_score_anomalies(const lks_model *model, const float *rows, int64_t stride, float *outputs, int64_t count);

#endif
