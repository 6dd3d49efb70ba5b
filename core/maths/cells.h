/* One time step of the gated cells. Include core/maths/scalar.h or a vector header first. */
#ifndef LKS_CORE_MATHS_CELLS_H
#define LKS_CORE_MATHS_CELLS_H
#include "core/maths/activation.h"

/* (i, f, g, o before activation, cell) -> (i, f, g, o, new cell, state, state) */
LKS_FN void lks_lstm_cell(const lks_num *in, lks_num *out)
{
    lks_num i = lks_sigmoid(in[0]), f = lks_sigmoid(in[1]), g = lks_tanh(in[2]), o = lks_sigmoid(in[3]);
    out[0] = i;
    out[1] = f;
    out[2] = g;
    out[3] = o;
    out[4] = f * in[4] + i * g;
    out[5] = out[6] = o * lks_tanh(out[4]);
}

/* (g before activation, u, old state) -> (g, state, state) */
LKS_FN void lks_gru_blend(lks_num candidate, lks_num u, lks_num h, lks_num *out)
{
    out[0] = lks_tanh(candidate);
    out[1] = out[2] = u * h + (1 - u) * out[0];
}

#endif
