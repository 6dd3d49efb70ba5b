/* A plan: a net lowered to lists of operations over flat buffers. It is the same for every back end. */
#ifndef LKS_CORE_PLAN_H
#define LKS_CORE_PLAN_H
#include "core/net.h"
#include "core/op.h"

/* Weight rows, spans and work buffers start on multiples of this many values. */
enum { LKS_ALIGN = 16 };

typedef struct {
    int32_t train_rows; /* the most rows that this rank gets in a step; 0 for a plan that only infers */
    int32_t infer_rows; /* rows in one pass of inference; taken as 1 if the net remembers */
    int32_t batch_size; /* global; summed gradients are divided by it */
    lks_task task;
    lks_loss loss;
    bool labelled;         /* whether rows carry labels and a weight, so that inference has a loss too */
    bool local_norm;       /* batch norm uses this rank's rows alone */
    const double *dropout; /* chance to zero each input of node i; used only while planning */
    int dropout_count;
    double corruption; /* chance to zero each input of an autoencoder while training; the others keep their size */
    int layers;        /* stop after so many; 0 for the whole net */
    /* Train the last of `layers` alone, as an autoencoder of its own input. It needs lks_net_add_decoder. */
    bool pretrains;
} lks_plan_config;

typedef struct {
    lks_op *op;
    int op_count;
    int64_t *buffer; /* where each of its work buffers starts, in order */
    int buffer_count;
    int32_t capacity; /* events that they hold */
    lks_view output;  /* the last layer's, in canonical order */
} lks_program;

/* A run of the weights. Spans tile them, in the order of the layers. */
typedef struct {
    int64_t offset, count;
    int node;
    lks_pace pace;
} lks_span;

/* Where a parameter is stored. Its columns are [channels][rest] in files and [rest][channels] here; with c the column's
 * place here, value (row, column) is at offset + row * row_stride + c * column_stride. */
typedef struct {
    lks_space space;
    int64_t offset, column_stride, channels, row_stride;
} lks_placement;

typedef struct {
    lks_plan_config config;
    lks_program train; /* gather, forward, loss, backward; sets the whole gradient, less its padding */
    lks_program infer; /* gather, forward and, if labelled, loss */
    /* Values in each space. Each ends in LKS_ALIGN spare ones or more, so a vector load may pass the end of a view. */
    int64_t size[LKS_SPACE_COUNT];
    lks_span *span;
    int span_count;
    lks_placement (*placement)[LKS_MAX_PARAMS]; /* by node */
    /* A row of data is input_width floats in canonical order. If labelled, there follow the class index (binary: 1 for
     * signal; an autoencoder ignores it) or the regression targets, then the event's weight. */
    int32_t input_width, row_width, output_width;
} lks_plan;

/* The caller owns *out. The plan keeps no pointer to the net. Plans of one net share their layout of parameters. */
lks_status lks_plan_create(const lks_net *net, const lks_plan_config *config, lks_plan **out, lks_error *err);
void lks_plan_destroy(lks_plan *plan);

/* Bytes of one stored real. */
static inline size_t lks_real_size(lks_precision precision)
{
    return precision == LKS_FP64 ? sizeof(double) : sizeof(float);
}

static inline double lks_raw_value(lks_precision precision, const void *raw, int64_t index)
{
    return precision == LKS_FP64 ? ((const double *)raw)[index] : (double)((const float *)raw)[index];
}

/* Copy between the net's parameters and `raw`, the plan->size[space] reals of a space. LKS_STATISTICS goes with the
 * running statistics; any other space with the trained parameters, so a second net can hold a moment or a gradient. */
void lks_plan_pack(const lks_plan *plan, lks_space space, lks_precision precision, const lks_net *net, void *raw);
void lks_plan_unpack(const lks_plan *plan, lks_space space, lks_precision precision, const void *raw, lks_net *net);
/* The L1 or L2 term of the loss for raw weights, before its factor. */
double lks_plan_penalty(const lks_plan *plan, lks_penalty penalty, lks_precision precision, const void *raw);

#endif
