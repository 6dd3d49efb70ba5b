/* LSTM: gates i, f, o = sigmoid(W x + U h + b) and g = tanh(W x + U h + b); c = f * c + i * g; h = o * tanh(c). */
#include "core/layers/recurrent.h"
#include "core/util.h"

enum { INPUT, FORGET, CANDIDATE, OUTPUT, GATE_COUNT };

static const lks_attr schema[] = {LKS_RECURRENT_ATTRS};
/* TMVA writes all input weights, then all state weights, under tags that name them gate by gate. */
static const lks_gate_param params[] = {
    {"input.input_weights", "InputWeights", LKS_FROM_INPUT, INPUT},
    {"forget.input_weights", "InputStateWeights", LKS_FROM_INPUT, FORGET},
    {"input.biases", "InputBiases", LKS_GATE_BIAS, INPUT},
    {"candidate.input_weights", "ForgetWeights", LKS_FROM_INPUT, CANDIDATE},
    {"output.input_weights", "ForgetStateWeights", LKS_FROM_INPUT, OUTPUT},
    {"forget.biases", "ForgetBiases", LKS_GATE_BIAS, FORGET},
    {"input.state_weights", "CandidateWeights", LKS_FROM_STATE, INPUT},
    {"forget.state_weights", "CandidateStateWeights", LKS_FROM_STATE, FORGET},
    {"candidate.biases", "CandidateBiases", LKS_GATE_BIAS, CANDIDATE},
    {"candidate.state_weights", "OuputWeights", LKS_FROM_STATE, CANDIDATE},
    {"output.state_weights", "OutputStateWeights", LKS_FROM_STATE, OUTPUT},
    {"output.biases", "OutputBiases", LKS_GATE_BIAS, OUTPUT},
};

static lks_status infer(lks_node *node, lks_error *err)
{
    return lks_recurrent_infer(node, params, GATE_COUNT, err);
}

static void place(lks_builder *b, const lks_node *node)
{
    lks_recurrent_place(b, node, params);
}

/* The cell's value after a step. Before the first it is zero, or what the last event left. */
static lks_view cell_after(const lks_recurrence *r, int64_t step)
{
    if (step < 0 && !r->remembers)
        return r->zero;
    return lks_position(r->b->site->saved[LKS_RECURRENT_OWN], step < 0 ? r->steps - 1 : step);
}

static void forward(lks_builder *b, const lks_node *node)
{
    lks_recurrence r = lks_recurrent_forward(b, node, GATE_COUNT);
    b->site->saved[LKS_RECURRENT_OWN] = lks_padded_work(b, r.steps, r.size);
    for (int64_t t = 0; t < r.steps; t++) {
        lks_moment m = lks_recurrent_at(&r, t);
        if (m.has_state)
            lks_emit_from_state(&r, m.state, 0, m.gates, true);
        lks_op cell = {.kind = LKS_OP_MAP,
                       .map = LKS_MAP_LSTM,
                       .in = {[GATE_COUNT] = cell_after(&r, t - 1)},
                       .out = {[GATE_COUNT] = cell_after(&r, t), m.output, m.next}};
        for (int gate = 0; gate < GATE_COUNT; gate++)
            cell.in[gate] = cell.out[gate] = lks_gates(&r, m.gates, gate, 1);
        lks_emit(b, cell);
    }
}

static void backward(lks_builder *b, const lks_node *node)
{
    lks_recurrence r = lks_recurrent_backward(b, node);
    lks_view cell_gradient = lks_work(b, 1, r.size);
    for (int64_t t = r.steps - 1; t >= 0; t--) {
        lks_moment m = lks_recurrent_at(&r, t);
        lks_op cell = {.kind = LKS_OP_MAP,
                       .map = LKS_MAP_LSTM_GRAD,
                       .in = {m.carried, m.direct, t == r.steps - 1 ? r.zero : cell_gradient,
                              [3 + GATE_COUNT] = cell_after(&r, t - 1), cell_after(&r, t)},
                       .out = {[GATE_COUNT] = cell_gradient}};
        for (int gate = 0; gate < GATE_COUNT; gate++)
            cell.in[3 + gate] = cell.out[gate] = lks_gates(&r, m.gates, gate, 1);
        lks_emit(b, cell);
        if (m.has_state)
            lks_emit_to_state(&r, m.gates, 0, r.carried, false);
    }
    lks_emit_state_gradient(&r, r.states, 0, r.gates);
    lks_emit_input_gradients(&r);
}

const lks_layer lks_layer_lstm = {"LSTM", "LSTMLayer", schema, LKS_COUNT(schema), 1, infer, place, forward, backward};
