/* Wide convolutions, by cuDNN's backend API. */
#ifndef LKS_CUDA_DNN_H
#define LKS_CUDA_DNN_H
#include "core/op.h"
#include "kernels/cuda/device.h"

/* Images are packed and channels-last, and weights are [filter][filter row, filter column, channel]. */
typedef struct {
    lks_op_kind kind; /* CONV makes y, CONV_DATA makes x, and CONV_FILTER makes w */
    lks_window window;
    int64_t events, channels, filters;
} lks_convolution;

typedef struct {
    void *plan, *operands; /* cuDNN's descriptors */
    int64_t workspace_bytes;
} lks_planned_convolution;

typedef struct {
    lks_device *device;
    lks_precision precision;
    struct cudnnContext *handle; /* made on first use, as that takes a while */
    void *properties;            /* a DEVICEPROP descriptor; with one given beforehand, planning needs no GPU */
    LKS_LIST(void *) descriptors;
} lks_dnn;

/* False if this build lacks cuDNN, or cuDNN has no deterministic engine of the right precision. */
bool lks_dnn_plan(lks_dnn *dnn, const lks_convolution *convolution, lks_planned_convolution *planned);
void lks_dnn_bind(lks_dnn *dnn, lks_planned_convolution *planned, float *x, float *w, float *y);
void lks_dnn_run(lks_dnn *dnn, const lks_planned_convolution *planned, lks_lane lane);
void lks_dnn_close(lks_dnn *dnn);

#endif
