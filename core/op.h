/* The operations that layers are lowered to. A back end implements these and knows nothing of layers.
 *
 * All but the last four are row-local: an event's outputs depend on that event's inputs alone, so a back end may take a
 * tile of events through a whole run of them. Images are stored channels-last. */
#ifndef LKS_CORE_OP_H
#define LKS_CORE_OP_H
#include "core/kinds.h"

#include <stdint.h>

/* Flat buffers of reals, zeroed at the start. The gradient and both moments are laid out like the weights. */
typedef enum {
    LKS_NOWHERE, /* an absent operand */
    LKS_WEIGHTS,
    LKS_FIRST_MOMENT,
    LKS_SECOND_MOMENT,
    LKS_STATISTICS, /* batch norm's running means and variances */
    LKS_GRADIENT,
    LKS_WORK, /* activations and their gradients */
    LKS_SPACE_COUNT
} lks_space;

/* Value (event, position, column) is at offset + event * event_stride + position * stride + column.
 * - A view of events has event_stride == positions * stride, so that they form one matrix; for an image of several
 * pixels, stride == width too.
 * - A weight matrix has its rows as positions, and event_stride 0.
 * - A vector that all events and positions share has one position, and both strides 0.
 * Values between width and stride are never written. */
typedef struct {
    lks_space space;
    int32_t positions, width;
    int64_t offset, event_stride, stride;
} lks_view;

/* X(name, inputs, outputs): functions of one element of each operand. core/maths/maps.h has the formulas. */
#define LKS_MAPS(X)                                                                                                    \
    X(ACTIVATE, 1, 1)                                                                                                  \
    X(SLOPE, 2, 1)                                                                                                     \
    X(ADD, 2, 1)                                                                                                       \
    X(NORMALISE, 4, 1)                                                                                                 \
    X(NORMALISE_GRAD, 6, 1)                                                                                            \
    X(RNN, 1, 3)                                                                                                       \
    X(RNN_GRAD, 3, 1)                                                                                                  \
    X(LSTM, 5, 7)                                                                                                      \
    X(LSTM_GRAD, 9, 5)                                                                                                 \
    X(GRU, 7, 6)                                                                                                       \
    X(GRU_GRAD, 7, 5)                                                                                                  \
    X(GRU_GATES, 3, 3)                                                                                                 \
    X(GRU_GATES_GRAD, 4, 2)                                                                                            \
    X(GRU_BLEND, 3, 3)                                                                                                 \
    X(GRU_BLEND_GRAD, 5, 3)

#define LKS_MAP_ENUMERATOR(name, inputs, outputs) LKS_MAP_##name,
typedef enum { LKS_MAPS(LKS_MAP_ENUMERATOR) LKS_MAP_COUNT } lks_map;
enum { LKS_OP_INPUTS = 9, LKS_OP_OUTPUTS = 7 };

typedef enum {
    /* Copies each event's row of the feed: its first values to out[0], and the rest to out[1] if that is present. */
    LKS_OP_GATHER,
    /* out[0] = finish(in[0] * weights + bias + (accumulate ? out[0] : 0)); weights are [in, out], or [out, in] if
     * `transposed`. finish(v) is lks_slope(activation, slope, v) if `slope` is present, else lks_activate(activation,
     * v). */
    LKS_OP_PRODUCT,
    /* out[0] = finish(in[0] correlated with weights + bias); weights are [filter row, filter column, channel][filter].
     */
    LKS_OP_CONV,
    /* out[0] = finish(the gradient of CONV's input, given its output's in in[0]). */
    LKS_OP_CONV_DATA,
    /* out[0] = the first greatest value of each window of in[0]; out[1], if present, its place in the window, row by
       row. */
    LKS_OP_POOL,
    /* out[0] = the gradient of POOL's input, given its output's in in[0] and the places in in[1]. */
    LKS_OP_POOL_GRAD,
    /* out[0](position, column) = in[0](column, position). */
    LKS_OP_TRANSPOSE,
    /* out[0] = finish(in[0] * mask * gain), on one position unless packed; core/maths/dropout.h has the mask.
     */
    LKS_OP_DROPOUT,
    /* out[...] = map(in[...]) over out[0]'s positions and width. An output may be the same view as any other operand.
     */
    LKS_OP_MAP,
    /* out[0] = the reduction of in[0] over each run of positions that goes with one of its own. With `ends_set` that
     * run is all of an event's real positions, and the result is not packed. core/maths/reduce.h has the formulas. */
    LKS_OP_REDUCE,
    /* out[0] = the gradient of REDUCE's input in[0] before `activation`, given its result in[1] and that one's gradient
       in[2]. */
    LKS_OP_REDUCE_GRAD,
    /* Copies those slots of in[0] whose mask in in[1] is not 0 to the first positions of out[0], and sets `counts`.
     * in[0] has all slots in one position, and is not packed. */
    LKS_OP_PACK,
    /* The reverse, with zeros in the other slots. */
    LKS_OP_UNPACK,
    /* Adds the loss of outputs in[0] against labels in[1], with the weight in[2], to the engine's total; out[0], if
     * present, gets its gradient.
     */
    LKS_OP_LOSS,

    /* out[0] = in[0]^T * in[1] and, if present, out[1] = in[1]'s column sums, over all events and positions.
     * For those sums alone, in[0] has no columns and out[0] is absent.
     * Nothing later in the program overwrites the inputs or reads the outputs, so it may be put off until the end. */
    LKS_OP_OUTER,
    /* The same for CONV's weights and bias, from its input in[0] and its output's gradient in[1]. */
    LKS_OP_CONV_FILTER,
    /* Sums in[0] and its square by column in double, over ranks too if norm.global, then calls lks_norm_forward on each
     * column. With norm.frozen nothing is summed. core/maths/norm.h names the operands. */
    LKS_OP_NORM,
    /* The same with the sums of in[0] and of in[0] * in[1], and lks_norm_backward. */
    LKS_OP_NORM_GRAD,
    LKS_OP_KIND_COUNT
} lks_op_kind;

/* The geometry of a convolution or pooling, always as the forward pass sees it. */
typedef struct {
    int32_t in_h, in_w, out_h, out_w, filter_h, filter_w, stride_h, stride_w, pad_h, pad_w;
} lks_window;

typedef struct {
    double momentum, epsilon;
    int32_t batch_size;
    bool global, frozen;
    bool running; /* a training step too uses the running statistics, and leaves them alone */
} lks_norm;

typedef struct {
    lks_op_kind kind;
    int node; /* the layer that it serves, or -1 */
    lks_view in[LKS_OP_INPUTS], out[LKS_OP_OUTPUTS];
    lks_view weights, bias;
    lks_view slope; /* shaped like out[0] */
    lks_activation activation;
    bool transposed, accumulate;
    lks_map map;
    lks_window window;
    lks_norm norm;
    double chance; /* of dropping a value */
    double gain;   /* of those that are kept */
    int stream;    /* tells its mask from those of other operations */
    lks_reduction reduction;
    bool ends_set;
    /* If present, the operands are packed: an event's positions fall into `slots` equal runs, of which only the first
     * counts(event) are real. The others are neither read nor summed, so a back end need not even leave room for them.
     */
    lks_view counts;
    int32_t slots;
    lks_loss loss;
    lks_task task;
} lks_op;

static inline bool lks_op_is_row_local(const lks_op *op)
{
    return op->kind < LKS_OP_OUTER;
}

#endif
