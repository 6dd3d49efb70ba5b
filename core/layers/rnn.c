/* RNN: h = tanh(W x + U h + b). */
#include "core/layers/recurrent.h"
#include "core/util.h"

static const lks_attr schema[] = {LKS_RECURRENT_ATTRS};
static const lks_gate_param params[] = {{"input_weights", "InputWeights", LKS_FROM_INPUT, 0},
                                        {"state_weights", "StateWeights", LKS_FROM_STATE, 0},
                                        {"biases", "Biases", LKS_GATE_BIAS, 0}};

static lks_status infer(lks_node *node, lks_error *err)
{
    return lks_recurrent_infer(node, params, 1, err);
}

static void place(lks_builder *b, const lks_node *node)
{
    lks_recurrent_place(b, node, params);
}

static void forward(lks_builder *b, const lks_node *node)
{
    lks_recurrence r = lks_recurrent_forward(b, node, 1);
    for (int64_t t = 0; t < r.steps; t++) {
        lks_moment m = lks_recurrent_at(&r, t);
        if (m.has_state)
            lks_emit_from_state(&r, m.state, 0, m.gates, true);
        lks_emit(b,
                 (lks_op){.kind = LKS_OP_MAP, .map = LKS_MAP_RNN, .in = {m.gates}, .out = {m.gates, m.output, m.next}});
    }
}

static void backward(lks_builder *b, const lks_node *node)
{
    lks_recurrence r = lks_recurrent_backward(b, node);
    for (int64_t t = r.steps - 1; t >= 0; t--) {
        lks_moment m = lks_recurrent_at(&r, t);
        lks_emit(b, (lks_op){.kind = LKS_OP_MAP,
                             .map = LKS_MAP_RNN_GRAD,
                             .in = {m.carried, m.direct, m.gates},
                             .out = {m.gates}});
        if (m.has_state)
            lks_emit_to_state(&r, m.gates, 0, r.carried, false);
    }
    lks_emit_state_gradient(&r, r.states, 0, r.gates);
    lks_emit_input_gradients(&r);
}

const lks_layer lks_layer_rnn = {"RNN", "RNNLayer", schema, LKS_COUNT(schema), 1, infer, place, forward, backward};
