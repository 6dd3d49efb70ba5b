/* The formulas of LKS_OP_MAP. Include core/maths/scalar.h or a vector header first.
 *
 * A recurrent cell gives its new state twice: as the layer's output and as the next time step's input. Its gradient
 * takes `carried`, from the later time step, and `direct`, from the next layer. */
#ifndef LKS_CORE_MATHS_MAPS_H
#define LKS_CORE_MATHS_MAPS_H
#include "core/maths/cells.h"
#include "core/op.h"

/* (carried, direct, the new cell's gradient, i, f, g, o, cell, new cell) -> gradients of (i, f, g, o, cell) */
LKS_FN void lks_lstm_cell_grad(const lks_num *in, lks_num *out)
{
    lks_num dh = in[0] + in[1], i = in[3], f = in[4], g = in[5], o = in[6], squashed = lks_tanh(in[8]);
    lks_num dc = in[2] + lks_slope(LKS_TANH, squashed, dh * o);
    out[0] = lks_slope(LKS_SIGMOID, i, dc * g);
    out[1] = lks_slope(LKS_SIGMOID, f, dc * in[7]);
    out[2] = lks_slope(LKS_TANH, g, dc * i);
    out[3] = lks_slope(LKS_SIGMOID, o, dh * squashed);
    out[4] = dc * f;
}

/* Of lks_gru_blend: -> gradients of (g, u, old state) */
LKS_FN void lks_gru_blend_grad(lks_num dh, lks_num g, lks_num u, lks_num h, lks_num *out)
{
    out[0] = lks_slope(LKS_TANH, g, dh * (1 - u));
    out[1] = lks_slope(LKS_SIGMOID, u, dh * (h - g));
    out[2] = dh * u;
}

LKS_FN void lks_apply_map(lks_map map, lks_activation activation, const lks_num *in, lks_num *out)
{
    switch (map) {
    case LKS_MAP_ACTIVATE:
        out[0] = lks_activate(activation, in[0]);
        break;
    case LKS_MAP_SLOPE: /* (gradient, at) */
        out[0] = lks_slope(activation, in[1], in[0]);
        break;
    case LKS_MAP_ADD:
        out[0] = in[0] + in[1];
        break;
    case LKS_MAP_NORMALISE: /* (x, mean, scale, beta) */
        out[0] = (in[0] - in[1]) * in[2] + in[3];
        break;
    case LKS_MAP_NORMALISE_GRAD: /* (gradient, x, mean, scale, mean gradient, tilt), on through x's own activation */
        out[0] = lks_slope(activation, in[1], (in[0] - in[4] - (in[1] - in[2]) * in[5]) * in[3]);
        break;
    case LKS_MAP_RNN:
        out[0] = out[1] = out[2] = lks_tanh(in[0]);
        break;
    case LKS_MAP_RNN_GRAD: /* (carried, direct, state) */
        out[0] = lks_slope(LKS_TANH, in[2], in[0] + in[1]);
        break;
    case LKS_MAP_LSTM:
        lks_lstm_cell(in, out);
        break;
    case LKS_MAP_LSTM_GRAD:
        lks_lstm_cell_grad(in, out);
        break;
    case LKS_MAP_GRU: /* (input's share of r, u, g, state's share of r, u, g, state) -> (r, u, state's g, g, state,
                         state) */
        out[0] = lks_sigmoid(in[0] + in[3]);
        out[1] = lks_sigmoid(in[1] + in[4]);
        out[2] = in[5];
        lks_gru_blend(in[2] + out[0] * in[5], out[1], in[6], out + 3);
        break;
    case LKS_MAP_GRU_GRAD: /* (carried, direct, r, u, state's g, g, state) -> gradients of (g, u, state, r, state's g)
                            */
        lks_gru_blend_grad(in[0] + in[1], in[5], in[3], in[6], out);
        out[3] = lks_slope(LKS_SIGMOID, in[2], out[0] * in[4]);
        out[4] = out[0] * in[2];
        break;
    case LKS_MAP_GRU_GATES: /* (r, u before activation, state) -> (r, u, r * state) */
        out[0] = lks_sigmoid(in[0]);
        out[1] = lks_sigmoid(in[1]);
        out[2] = out[0] * in[2];
        break;
    case LKS_MAP_GRU_GATES_GRAD: /* (gradient of r * state, r, state, the state's gradient so far) -> of (r, state) */
        out[0] = lks_slope(LKS_SIGMOID, in[1], in[0] * in[2]);
        out[1] = in[3] + in[0] * in[1];
        break;
    case LKS_MAP_GRU_BLEND:
        lks_gru_blend(in[0], in[1], in[2], out);
        break;
    default: /* LKS_MAP_GRU_BLEND_GRAD: (carried, direct, g, u, state) */
        lks_gru_blend_grad(in[0] + in[1], in[2], in[3], in[4], out);
        break;
    }
}

#endif
