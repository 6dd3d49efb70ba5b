/* What RNN, LSTM and GRU share. One product gives the inputs' share of every gate at every time step; each step then
 * adds the state's share and applies the cell. The backward pass overwrites the gates with their gradients. */
#ifndef LKS_CORE_LAYERS_RECURRENT_H
#define LKS_CORE_LAYERS_RECURRENT_H
#include "core/builder.h"

#define LKS_RECURRENT_ATTRS                                                                                            \
    {"StateSize", LKS_ATTR_INTEGER, true, 1, 1 << 14, 0, nullptr},                                                     \
        {"InputSize", LKS_ATTR_INTEGER, true, 1, LKS_MAX_EVENT_VALUES, 0, nullptr},                                    \
        {"TimeSteps", LKS_ATTR_INTEGER, true, 1, LKS_MAX_TIME_STEPS, 0, nullptr},                                      \
        {"RememberState", LKS_ATTR_INTEGER, false, 0, 1, 0, nullptr},                                                  \
    {                                                                                                                  \
        "ReturnSequence", LKS_ATTR_INTEGER, false, 0, 1, 0, nullptr                                                    \
    }

/* A layer's blocks of weights. */
typedef enum { LKS_FROM_INPUT, LKS_FROM_STATE, LKS_GATE_BIAS } lks_gate_block;

/* A parameter, and its place among the gates of its block. */
typedef struct {
    const char *name, *tag;
    lks_gate_block block;
    int gate;
} lks_gate_param;

/* Three parameters a gate, in the order of TMVA's XML. */
lks_status lks_recurrent_infer(lks_node *node, const lks_gate_param *params, int gates, lks_error *err);
void lks_recurrent_place(lks_builder *b, const lks_node *node, const lks_gate_param *params);

/* A layer in the middle of being lowered. */
typedef struct {
    lks_builder *b;
    int64_t size, steps;
    bool remembers, sequence;
    lks_view gates;  /* [steps, slots * size] */
    lks_view states; /* [steps, size]: the state before each step */
    lks_view zero;
    lks_view carried; /* backward: the state's gradient, from the later step */
} lks_recurrence;

/* The operands of one time step. */
typedef struct {
    lks_view gates, state;
    bool has_state;           /* false where the state is known to be zero */
    lks_view output, next;    /* forward: the two places of the new state */
    lks_view carried, direct; /* backward: the two gradients of the new state */
} lks_moment;

/* The last of the saved views is the layer's own. */
enum { LKS_RECURRENT_OWN = LKS_SAVED - 1 };

/* Emits the inputs' product into the first gates of `slots`. */
lks_recurrence lks_recurrent_forward(lks_builder *b, const lks_node *node, int slots);
lks_recurrence lks_recurrent_backward(lks_builder *b, const lks_node *node);
lks_moment lks_recurrent_at(const lks_recurrence *r, int64_t step);

/* `count` gates of a view, from gate `first`. */
lks_view lks_gates(const lks_recurrence *r, lks_view view, int first, int count);
/* `to` gets, or gains, `from` times the state weights of the gates from `first` on; or their transpose, going back. */
void lks_emit_from_state(const lks_recurrence *r, lks_view from, int first, lks_view to, bool accumulate);
void lks_emit_to_state(const lks_recurrence *r, lks_view from, int first, lks_view to, bool accumulate);
/* The gradient of those state weights, from their inputs and their outputs' gradients at all steps. */
void lks_emit_state_gradient(const lks_recurrence *r, lks_view inputs, int first, lks_view gradients);
/* The gradients of the input weights, the biases and the input. */
void lks_emit_input_gradients(const lks_recurrence *r);

#endif
