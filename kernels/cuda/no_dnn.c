/* Takes the place of dnn.c in a build without cuDNN: nothing is planned, so our own kernels do every convolution. */
#include "kernels/cuda/dnn.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool lks_dnn_plan(lks_dnn *dnn, const lks_convolution *convolution, lks_planned_convolution *planned)
{
    return false;
}

void lks_dnn_bind(lks_dnn *dnn, lks_planned_convolution *planned, float *x, float *w, float *y)
{
}

void lks_dnn_run(lks_dnn *dnn, const lks_planned_convolution *planned, lks_lane lane)
{
}

void lks_dnn_close(lks_dnn *dnn)
{
}
