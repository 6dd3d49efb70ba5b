/* GRU: r, u = sigmoid(W x + U h + b); g = tanh(W x + U (r * h) + b), or with the reset after, tanh(W x + r * (U h) +
 * b); h = u * h + (1 - u) * g. */
#include "core/layers/recurrent.h"
#include "core/util.h"

/* A step's slots. The input weights feed the first three, and the state weights the last three, so that each side has
 * one product going back. With the reset before, the last slot holds r * h instead. */
enum { CANDIDATE, RESET, UPDATE, STATE_SHARE, SLOT_COUNT };
enum { STATE_RESET, STATE_UPDATE, STATE_CANDIDATE, GATE_COUNT };

static const lks_attr schema[] = {LKS_RECURRENT_ATTRS, {"ResetGateAfter", LKS_ATTR_INTEGER, false, 0, 1, 0, nullptr}};
/* TMVA writes all input weights, then all state weights, under tags that name them gate by gate. */
static const lks_gate_param params[] = {
    {"reset.input_weights", "ResetWeights", LKS_FROM_INPUT, RESET},
    {"update.input_weights", "ResetStateWeights", LKS_FROM_INPUT, UPDATE},
    {"reset.biases", "ResetBiases", LKS_GATE_BIAS, RESET},
    {"candidate.input_weights", "UpdateWeights", LKS_FROM_INPUT, CANDIDATE},
    {"reset.state_weights", "UpdateStateWeights", LKS_FROM_STATE, STATE_RESET},
    {"update.biases", "UpdateBiases", LKS_GATE_BIAS, UPDATE},
    {"update.state_weights", "CandidateWeights", LKS_FROM_STATE, STATE_UPDATE},
    {"candidate.state_weights", "CandidateStateWeights", LKS_FROM_STATE, STATE_CANDIDATE},
    {"candidate.biases", "CandidateBiases", LKS_GATE_BIAS, CANDIDATE},
};

static lks_status infer(lks_node *node, lks_error *err)
{
    return lks_recurrent_infer(node, params, GATE_COUNT, err);
}

static void place(lks_builder *b, const lks_node *node)
{
    lks_recurrent_place(b, node, params);
}

typedef struct {
    lks_moment m;
    lks_view g, r, u, share, r_and_u;
} gru_step;

static gru_step step_at(const lks_recurrence *r, int64_t t)
{
    lks_moment m = lks_recurrent_at(r, t);
    return (gru_step){m,
                      lks_gates(r, m.gates, CANDIDATE, 1),
                      lks_gates(r, m.gates, RESET, 1),
                      lks_gates(r, m.gates, UPDATE, 1),
                      lks_gates(r, m.gates, STATE_SHARE, 1),
                      lks_gates(r, m.gates, RESET, 2)};
}

static void forward_reset_after(const lks_recurrence *r, gru_step s, lks_view from_state)
{
    lks_op cell = {.kind = LKS_OP_MAP,
                   .map = LKS_MAP_GRU,
                   .in = {s.r, s.u, s.g, r->zero, r->zero, r->zero, s.m.state},
                   .out = {s.r, s.u, s.share, s.g, s.m.output, s.m.next}};
    if (s.m.has_state) {
        lks_emit_from_state(r, s.m.state, STATE_RESET, from_state, false);
        for (int gate = 0; gate < GATE_COUNT; gate++)
            cell.in[GATE_COUNT + gate] = lks_gates(r, from_state, gate, 1);
    }
    lks_emit(r->b, cell);
}

static void forward_reset_before(const lks_recurrence *r, gru_step s)
{
    if (s.m.has_state)
        lks_emit_from_state(r, s.m.state, STATE_RESET, s.r_and_u, true);
    lks_emit(r->b, (lks_op){.kind = LKS_OP_MAP,
                            .map = LKS_MAP_GRU_GATES,
                            .in = {s.r, s.u, s.m.state},
                            .out = {s.r, s.u, s.share}});
    if (s.m.has_state)
        lks_emit_from_state(r, s.share, STATE_CANDIDATE, s.g, true);
    lks_emit(r->b, (lks_op){.kind = LKS_OP_MAP,
                            .map = LKS_MAP_GRU_BLEND,
                            .in = {s.g, s.u, s.m.state},
                            .out = {s.g, s.m.output, s.m.next}});
}

static void forward(lks_builder *b, const lks_node *node)
{
    lks_recurrence r = lks_recurrent_forward(b, node, SLOT_COUNT);
    lks_view scratch = b->site->saved[LKS_RECURRENT_OWN] = lks_work(b, 1, GATE_COUNT * r.size);
    for (int64_t t = 0; t < r.steps; t++) {
        if (node->attr[LKS_GRU_RESET_AFTER] != 0)
            forward_reset_after(&r, step_at(&r, t), scratch);
        else
            forward_reset_before(&r, step_at(&r, t));
    }
}

static void backward_reset_after(const lks_recurrence *r)
{
    for (int64_t t = r->steps - 1; t >= 0; t--) {
        gru_step s = step_at(r, t);
        lks_emit(r->b, (lks_op){.kind = LKS_OP_MAP,
                                .map = LKS_MAP_GRU_GRAD,
                                .in = {s.m.carried, s.m.direct, s.r, s.u, s.share, s.g, s.m.state},
                                .out = {s.g, s.u, r->carried, s.r, s.share}});
        if (s.m.has_state)
            lks_emit_to_state(r, lks_gates(r, s.m.gates, RESET, GATE_COUNT), STATE_RESET, r->carried, true);
    }
    lks_emit_state_gradient(r, r->states, STATE_RESET, lks_gates(r, r->gates, RESET, GATE_COUNT));
}

static void backward_reset_before(const lks_recurrence *r)
{
    lks_view share_gradient = lks_gates(r, r->b->site->saved[LKS_RECURRENT_OWN], 0, 1);
    for (int64_t t = r->steps - 1; t >= 0; t--) {
        gru_step s = step_at(r, t);
        lks_emit(r->b, (lks_op){.kind = LKS_OP_MAP,
                                .map = LKS_MAP_GRU_BLEND_GRAD,
                                .in = {s.m.carried, s.m.direct, s.g, s.u, s.m.state},
                                .out = {s.g, s.u, r->carried}});
        lks_emit_to_state(r, s.g, STATE_CANDIDATE, share_gradient, false);
        lks_emit(r->b, (lks_op){.kind = LKS_OP_MAP,
                                .map = LKS_MAP_GRU_GATES_GRAD,
                                .in = {share_gradient, s.r, s.m.state, r->carried},
                                .out = {s.r, r->carried}});
        if (s.m.has_state)
            lks_emit_to_state(r, s.r_and_u, STATE_RESET, r->carried, true);
    }
    lks_emit_state_gradient(r, r->states, STATE_RESET, lks_gates(r, r->gates, RESET, 2));
    lks_emit_state_gradient(r, lks_gates(r, r->gates, STATE_SHARE, 1), STATE_CANDIDATE,
                            lks_gates(r, r->gates, CANDIDATE, 1));
}

static void backward(lks_builder *b, const lks_node *node)
{
    lks_recurrence r = lks_recurrent_backward(b, node);
    if (node->attr[LKS_GRU_RESET_AFTER] != 0)
        backward_reset_after(&r);
    else
        backward_reset_before(&r);
    lks_emit_input_gradients(&r);
}

const lks_layer lks_layer_gru = {"GRU", "GRULayer", schema, LKS_COUNT(schema), 1, infer, place, forward, backward};
