/* Records operations on a tape. All of these run in the tape's scope, and abandon it on shapes that do not fit.
 *
 * What depends on constants alone is worked out at once. Slices, transposes and most reshapes are views that move
 * nothing, and a result is stored in the order of its input, so an image stays channels-last after a convolution. */
#ifndef LKS_CORE_TENSOR_TENSOR_H
#define LKS_CORE_TENSOR_TENSOR_H
#include "core/tensor/tape.h"

#define lks_tape_refuse(tape, ...) lks_scope_refuse(&(tape)->scope, __VA_ARGS__)

/* Zeroed memory that counts against the budget. */
void *lks_tape_take(lks_tape *tape, int64_t count, size_t size);

/* Views. Axes are in range and not negative. */
int64_t lks_tensor_size(lks_tensor x);
/* As "[2, 3]". */
const char *lks_tensor_describe(lks_tape *tape, lks_tensor x);
/* Axis i of the result is axis order[i] of x. */
lks_tensor lks_tensor_permute(lks_tensor x, const int *order);
lks_tensor lks_tensor_move_axis(lks_tensor x, int from, int to);
lks_tensor lks_tensor_slice(lks_tensor x, int axis, int64_t first, int64_t count, int64_t step);
/* One place on an axis, which goes. */
lks_tensor lks_tensor_pick(lks_tensor x, int axis, int64_t place);
/* A new axis, along which x repeats. */
lks_tensor lks_tensor_insert_axis(lks_tape *tape, lks_tensor x, int axis, int64_t size);
/* Broadcasts x as NumPy does against an array of that shape. */
lks_tensor lks_tensor_expand(lks_tape *tape, lks_tensor x, int rank, const int64_t *dim);
lks_tensor lks_tensor_reshape(lks_tape *tape, lks_tensor x, int rank, const int64_t *dim);
/* [all axes before `axis`, the rest] */
lks_tensor lks_tensor_as_matrix(lks_tape *tape, lks_tensor x, int axis);
/* Makes `axis` count the windows along it, and a new last axis the places in one. */
lks_tensor lks_tensor_windows(lks_tape *tape, lks_tensor x, int axis, int64_t size, int64_t step, int64_t dilation);

/* In canonical order. A constant starts as zeros, for the caller to fill. */
lks_tensor lks_tensor_new(lks_tape *tape, lks_buffer_kind kind, int rank, const int64_t *dim);
lks_tensor lks_tensor_scalar(lks_tape *tape, float value);
lks_tensor lks_tensor_input(lks_tape *tape, const char *name, int rank, const int64_t *dim);
void lks_tensor_output(lks_tape *tape, const char *name, lks_tensor x);
bool lks_tensor_is_constant(const lks_tape *tape, lks_tensor x);
/* A constant's values, in canonical order. */
float *lks_tensor_values(lks_tape *tape, lks_tensor x);

/* These broadcast their inputs. */
lks_tensor lks_tensor_unary(lks_tape *tape, lks_function function, lks_tensor a);
lks_tensor lks_tensor_binary(lks_tape *tape, lks_function function, lks_tensor a, lks_tensor b);
lks_tensor lks_tensor_with(lks_tape *tape, lks_function function, lks_tensor a, float b);
lks_tensor lks_tensor_ternary(lks_tape *tape, lks_function function, lks_tensor a, lks_tensor b, lks_tensor c);
lks_tensor lks_tensor_activate(lks_tape *tape, lks_activation activation, lks_tensor a);

/* Joins the axes whose bits are set, by ADD, MULTIPLY, MAX or MIN. They stay, with size 1, if `keep`. */
lks_tensor lks_tensor_reduce(lks_tape *tape, lks_function function, lks_tensor x, unsigned axes, bool keep);
lks_tensor lks_tensor_mean(lks_tape *tape, lks_tensor x, unsigned axes, bool keep);
lks_tensor lks_tensor_concatenate(lks_tape *tape, const lks_tensor *parts, int count, int axis);
/* Adds before[axis] and after[axis] places that hold `value`. */
lks_tensor lks_tensor_pad(lks_tape *tape, lks_tensor x, const int64_t *before, const int64_t *after, lks_tensor value);
/* Replaces `axis` by the axes of `indices`. */
lks_tensor lks_tensor_gather(lks_tape *tape, lks_tensor x, int axis, lks_tensor indices);
/* x [rows..., depth...] times weights [depth..., columns] gives [rows..., columns]. */
lks_tensor lks_tensor_product(lks_tape *tape, lks_tensor x, lks_tensor weights);
/* The same for the windows [event, place..., channel, tap...] of an image, and weights [channel, tap..., filter]. */
lks_tensor lks_tensor_convolve(lks_tape *tape, lks_tensor windows, lks_tensor weights);

/* One direction of a recurrent layer, with the gates in ONNX's order. */
typedef struct {
    lks_function cell;         /* RNN, LSTM, GRU with the reset after the product, or GRU_BLEND with it before */
    lks_activation activation; /* an RNN's */
    bool reverse;
    lks_tensor x;                            /* [time, event, feature] */
    lks_tensor input_weights, state_weights; /* [gate, state, feature or state] */
    lks_tensor input_bias, state_bias;       /* [gate, state] */
    lks_tensor state, memory;                /* [event, state] or less, at the start; the second is an LSTM's */
} lks_tensor_recurrence;

/* Returns the states [time, event, state], and leaves the last state and memory in `r`. */
lks_tensor lks_tensor_recur(lks_tape *tape, lks_tensor_recurrence *r);

#endif
