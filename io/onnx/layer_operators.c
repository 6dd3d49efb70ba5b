/* The operators that are layers: products, windows, norms and recurrences. */
#include "core/util.h"
#include "io/onnx/importer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static lks_tensor scaled(lks_tape *t, lks_tensor x, float factor)
{
    return factor == 1 ? x : lks_tensor_with(t, LKS_DO_MULTIPLY, x, factor);
}

static void gemm(lks_importer *im, int)
{
    lks_tape *t = im->tape;
    lks_tensor a = lks_tensor_move_axis(lks_operand_of_rank(im, 0, 2), 0, lks_int_attribute(im, "transA", 0) != 0);
    lks_tensor b = lks_tensor_move_axis(lks_operand_of_rank(im, 1, 2), 0, lks_int_attribute(im, "transB", 0) != 0);
    lks_tensor y = scaled(t, lks_tensor_product(t, a, b), lks_float_attribute(im, "alpha", 1));
    float beta = lks_float_attribute(im, "beta", 1);
    if (lks_has_operand(im, 2) && beta != 0)
        y = lks_tensor_binary(t, LKS_DO_ADD, y, scaled(t, lks_operand_tensor(im, 2), beta));
    lks_give(im, 0, y);
}

static void matmul(lks_importer *im, int)
{
    lks_tape *t = im->tape;
    lks_tensor a = lks_operand_tensor(im, 0), b = lks_operand_tensor(im, 1), y;
    if (a.rank == 0 || b.rank == 0 || a.dim[a.rank - 1] != b.dim[lks_max(b.rank - 2, 0)])
        lks_node_refuse(im, "shape %s cannot be multiplied by %s", lks_tensor_describe(t, a),
                        lks_tensor_describe(t, b));
    if (b.rank == 1) {
        y = lks_tensor_pick(lks_tensor_product(t, a, lks_tensor_insert_axis(t, b, 1, 1)), a.rank - 1, 0);
    } else if (b.rank == 2) {
        y = lks_tensor_product(t, a, b);
    } else {
        /* Each event has its own b, so nothing would be gained by packing it. */
        b = a.rank > 1 ? lks_tensor_insert_axis(t, b, b.rank - 2, 1) : b;
        y = lks_tensor_binary(t, LKS_DO_MULTIPLY, lks_tensor_insert_axis(t, a, a.rank, 1), b);
        y = lks_tensor_reduce(t, LKS_DO_ADD, y, 1U << (y.rank - 2), false);
    }
    lks_give(im, 0, y);
}

/* One setting for each of `count` places, from `least` up. */
static const int64_t *window_setting(lks_importer *im, const char *name, int count, int64_t least)
{
    lks_integers given = lks_integer_list(im, name, -1);
    int64_t *values = lks_tape_take(im->tape, count, sizeof *values);
    for (int i = 0; i < count; i++) {
        values[i] = given.count == count ? given.item[i] : least;
        if ((given.given && given.count != count) || values[i] < least || values[i] > 1 << 24)
            lks_node_refuse(im, "%s needs %d numbers from %" PRId64 " to 2^24", name, count, least);
    }
    return values;
}

static int spatial_axes(lks_importer *im, lks_tensor x)
{
    if (x.rank < 3 || x.rank > 5)
        lks_node_refuse(im, "its input has shape %s, but needs 3 to 5 axes", lks_tensor_describe(im->tape, x));
    return x.rank - 2;
}

/* [event, channel, place..., place in the window...]. With `overhang`, a last window may pass the padding too. */
static lks_tensor windows(lks_importer *im, lks_tensor x, const int64_t *size, float padding, bool overhang)
{
    enum { NOTSET, VALID, SAME_UPPER, SAME_LOWER };
    int count = spatial_axes(im, x);
    int mode = lks_choice_attribute(im, "auto_pad",
                                    (const char *const[]){"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", nullptr});
    const int64_t *step = window_setting(im, "strides", count, 1),
                  *dilation = window_setting(im, "dilations", count, 1);
    const int64_t *pads = window_setting(im, "pads", 2 * count, 0);
    int64_t before[LKS_MAX_RANK] = {}, after[LKS_MAX_RANK] = {};
    for (int i = 0, axis = 2; i < count; i++, axis++) {
        int64_t span = (size[i] - 1) * dilation[i] + 1, length = x.dim[axis];
        if (size[i] < 1 || (mode != NOTSET && pads[i] + pads[count + i] > 0))
            lks_node_refuse(im, "it has an empty window, or both pads and auto_pad");
        int64_t same = mode >= SAME_UPPER ? lks_max((lks_div_up(length, step[i]) - 1) * step[i] + span - length, 0) : 0;
        before[axis] = pads[i] + (same + (mode == SAME_LOWER)) / 2;
        after[axis] = pads[count + i] + (same + (mode != SAME_LOWER)) / 2;
        int64_t padded = length + before[axis] + after[axis], last = lks_round_up(lks_max(padded - span, 0), step[i]);
        if (overhang && last < length + before[axis])
            after[axis] += last + span - padded;
    }
    x = lks_tensor_pad(im->tape, x, before, after, lks_tensor_scalar(im->tape, padding));
    for (int i = 0; i < count; i++)
        x = lks_tensor_windows(im->tape, x, 2 + i, size[i], step[i], dilation[i]);
    return x;
}

static lks_tensor vector_of(lks_importer *im, int operand, int64_t size)
{
    return lks_tensor_reshape(im->tape, lks_operand_tensor(im, operand), 1, &size);
}

static void conv(lks_importer *im, int)
{
    lks_tape *t = im->tape;
    lks_tensor x = lks_operand_tensor(im, 0);
    int count = spatial_axes(im, x), last = x.rank - 1;
    lks_tensor w = lks_operand_of_rank(im, 1, x.rank);
    lks_integers size = lks_integer_list(im, "kernel_shape", -1);
    int64_t groups = lks_int_attribute(im, "group", 1), channels = w.dim[1];
    if (groups < 1 || groups > w.dim[0] || w.dim[0] % groups != 0 || channels * groups != x.dim[1] ||
        (size.given && (size.count != count || memcmp(size.item, w.dim + 2, (size_t)count * sizeof *w.dim) != 0)))
        lks_node_refuse(im, "weights of shape %s do not fit its input %s, group and kernel_shape",
                        lks_tensor_describe(t, w), lks_tensor_describe(t, x));
    x = lks_tensor_move_axis(windows(im, x, w.dim + 2, 0, false), 1, last);
    w = lks_tensor_move_axis(w, 0, last);
    int64_t filters = w.dim[last] / groups;
    lks_tensor *parts = lks_tape_take(t, groups, sizeof *parts);
    for (int64_t g = 0; g < groups; g++)
        parts[g] = lks_tensor_convolve(t, lks_tensor_slice(x, last, g * channels, channels, 1),
                                       lks_tensor_slice(w, last, g * filters, filters, 1));
    lks_tensor y = lks_tensor_concatenate(t, parts, (int)groups, last);
    if (lks_has_operand(im, 2))
        y = lks_tensor_binary(t, LKS_DO_ADD, y, vector_of(im, 2, w.dim[last]));
    lks_give(im, 0, lks_tensor_move_axis(y, last, 1));
}

static unsigned axes_from(int first, lks_tensor x)
{
    return (1U << x.rank) - (1U << first);
}

static void pool(lks_importer *im, int averages)
{
    lks_tape *t = im->tape;
    lks_tensor x = lks_operand_tensor(im, 0);
    const int64_t *size = window_setting(im, "kernel_shape", spatial_axes(im, x), 0);
    bool overhang = lks_int_attribute(im, "ceil_mode", 0) != 0;
    lks_tensor y = windows(im, x, size, averages ? 0 : -INFINITY, overhang);
    unsigned axes = axes_from(x.rank, y);
    if (!averages) {
        lks_int_attribute(im, "storage_order", 0); /* it concerns the second output alone */
        lks_give(im, 0, lks_tensor_reduce(t, LKS_DO_MAX, y, axes, false));
        return;
    }
    bool counts_padding = lks_int_attribute(im, "count_include_pad", 0) != 0;
    if (counts_padding)
        lks_require_attribute(im, "ceil_mode", 0);
    x.dim[0] = x.dim[1] = 1;
    lks_tensor ones =
        windows(im, lks_tensor_expand(t, lks_tensor_scalar(t, 1), x.rank, x.dim), size, counts_padding, overhang);
    lks_give(im, 0,
             lks_tensor_binary(t, LKS_DO_DIVIDE, lks_tensor_reduce(t, LKS_DO_ADD, y, axes, false),
                               lks_tensor_reduce(t, LKS_DO_ADD, ones, axes, false)));
}

static void global_pool(lks_importer *im, int averages)
{
    lks_tensor x = lks_operand_tensor(im, 0);
    spatial_axes(im, x);
    lks_give(im, 0,
             averages ? lks_tensor_mean(im->tape, x, axes_from(2, x), true)
                      : lks_tensor_reduce(im->tape, LKS_DO_MAX, x, axes_from(2, x), true));
}

static lks_tensor spread(lks_importer *im, lks_tensor variance)
{
    float epsilon = lks_float_attribute(im, "epsilon", 1e-5F);
    return lks_tensor_unary(im->tape, LKS_DO_SQRT, lks_tensor_with(im->tape, LKS_DO_ADD, variance, epsilon));
}

static void batch_norm(lks_importer *im, int)
{
    enum { GAMMA = 1, BETA, MEAN, VARIANCE };
    lks_tape *t = im->tape;
    lks_tensor x = lks_operand_tensor(im, 0);
    lks_float_attribute(im, "momentum", 0); /* it concerns training alone */
    lks_require_attribute(im, "training_mode", 0);
    lks_require_attribute(im, "spatial", 1);
    int64_t channels = x.dim[lks_axis_in(im, 1, x.rank)];
    lks_tensor scale = lks_tensor_binary(t, LKS_DO_DIVIDE, vector_of(im, GAMMA, channels),
                                         spread(im, vector_of(im, VARIANCE, channels)));
    lks_tensor shift = lks_tensor_binary(t, LKS_DO_SUBTRACT, vector_of(im, BETA, channels),
                                         lks_tensor_binary(t, LKS_DO_MULTIPLY, vector_of(im, MEAN, channels), scale));
    lks_tensor y = lks_tensor_ternary(t, LKS_DO_AFFINE, lks_tensor_move_axis(x, 1, x.rank - 1), scale, shift);
    lks_give(im, 0, lks_tensor_move_axis(y, x.rank - 1, 1));
}

static void layer_norm(lks_importer *im, int)
{
    lks_tape *t = im->tape;
    lks_tensor x = lks_operand_tensor(im, 0);
    lks_require_attribute(im, "stash_type", 1);
    unsigned axes = axes_from(lks_axis_in(im, lks_int_attribute(im, "axis", -1), x.rank), x);
    x = lks_tensor_binary(t, LKS_DO_SUBTRACT, x, lks_tensor_mean(t, x, axes, true));
    lks_tensor variance = lks_tensor_mean(t, lks_tensor_binary(t, LKS_DO_MULTIPLY, x, x), axes, true);
    lks_give(im, 0,
             lks_tensor_ternary(t, LKS_DO_AFFINE, lks_tensor_binary(t, LKS_DO_DIVIDE, x, spread(im, variance)),
                                lks_operand_tensor(im, 1),
                                lks_has_operand(im, 2) ? lks_operand_tensor(im, 2) : lks_tensor_scalar(t, 0)));
}

static bool says(ProtobufCBinaryData text, const char *word)
{
    return text.len == strlen(word) && memcmp(text.data, word, text.len) == 0;
}

/* Only the usual ones are supported, and Relu in an RNN. */
static lks_activation cell_activation(lks_importer *im, lks_function cell, int direction)
{
    static const char *const usual[] = {"Sigmoid", "Tanh", "Tanh"};
    const Onnx__AttributeProto *a = lks_node_attribute(im, "activations", LKS_ONNX_ATTRIBUTE(STRINGS));
    size_t count = cell == LKS_DO_RNN ? 1 : cell == LKS_DO_LSTM ? 3 : 2, first = count * (size_t)direction;
    for (size_t i = 0; a && i < count; i++) {
        if (first + i < a->n_strings && cell == LKS_DO_RNN && says(a->strings[first], "Relu"))
            return LKS_RELU;
        if (first + i >= a->n_strings || !says(a->strings[first + i], usual[i + (cell == LKS_DO_RNN)]))
            lks_node_refuse(im, "its attribute activations is supported only with the usual ones, or Relu in an RNN");
    }
    return LKS_TANH;
}

/* An operand in that shape, or zeros if it is absent. */
static lks_tensor shaped_or_zero(lks_importer *im, int operand, int rank, const int64_t *dim)
{
    if (lks_has_operand(im, operand))
        return lks_tensor_reshape(im->tape, lks_operand_tensor(im, operand), rank, dim);
    return lks_tensor_expand(im->tape, lks_tensor_scalar(im->tape, 0), rank, dim);
}

enum { INPUT_WEIGHTS = 1, STATE_WEIGHTS, BIASES, LENGTHS, FIRST_STATE, FIRST_MEMORY, PEEPHOLES };

static void check_recurrence(lks_importer *im, lks_tensor x, int64_t size)
{
    lks_require_attribute(im, "hidden_size", size);
    if (lks_has_operand(im, PEEPHOLES))
        lks_node_refuse(im, "peepholes are not supported");
    if (size == 0 || lks_tensor_size(x) == 0)
        lks_node_refuse(im, "its input or its state is empty");
    bool whole = !lks_has_operand(im, LENGTHS) || lks_tensor_is_constant(im->tape, lks_operand_tensor(im, LENGTHS));
    lks_integers lengths = lks_integer_list(im, nullptr, whole ? LENGTHS : -1);
    for (int i = 0; i < lengths.count; i++)
        whole &= lengths.item[i] == x.dim[0];
    if (!whole)
        lks_node_refuse(im, "sequence_lens is supported only where every sequence has the full length");
}

static void recurrent(lks_importer *im, int cell)
{
    enum { FORWARD, REVERSE, BOTH };
    lks_tape *t = im->tape;
    int way =
        lks_choice_attribute(im, "direction", (const char *const[]){"forward", "reverse", "bidirectional", nullptr});
    int events_first = lks_int_attribute(im, "layout", 0) != 0, ways = 1 + (way == BOTH);
    lks_tensor x = lks_tensor_move_axis(lks_operand_of_rank(im, 0, 3), 0, events_first), result[3][2];
    int64_t gates = cell == LKS_DO_RNN ? 1 : cell == LKS_DO_LSTM ? 4 : 3;
    int64_t size = lks_operand_of_rank(im, STATE_WEIGHTS, 3).dim[2];
    int64_t state_dim[] = {events_first ? x.dim[1] : ways, events_first ? ways : x.dim[1], size};
    check_recurrence(im, x, size);
    if (cell == LKS_DO_LSTM)
        lks_require_attribute(im, "input_forget", 0);
    if (cell == LKS_DO_GRU && lks_int_attribute(im, "linear_before_reset", 0) == 0)
        cell = LKS_DO_GRU_BLEND;
    lks_tensor w =
        lks_tensor_reshape(t, lks_operand_of_rank(im, INPUT_WEIGHTS, 3), 4, (int64_t[]){ways, gates, size, x.dim[2]});
    lks_tensor u = shaped_or_zero(im, STATE_WEIGHTS, 4, (int64_t[]){ways, gates, size, size});
    lks_tensor b = shaped_or_zero(im, BIASES, 4, (int64_t[]){ways, 2, gates, size});
    for (int d = 0; d < ways; d++) {
        lks_tensor_recurrence r = {cell,
                                   cell_activation(im, cell, d),
                                   way == REVERSE || d == 1,
                                   x,
                                   lks_tensor_pick(w, 0, d),
                                   lks_tensor_pick(u, 0, d),
                                   lks_tensor_pick(lks_tensor_pick(b, 0, d), 0, 0),
                                   lks_tensor_pick(lks_tensor_pick(b, 0, d), 0, 1),
                                   lks_tensor_pick(shaped_or_zero(im, FIRST_STATE, 3, state_dim), events_first, d),
                                   lks_tensor_pick(shaped_or_zero(im, FIRST_MEMORY, 3, state_dim), events_first, d)};
        result[0][d] = lks_tensor_insert_axis(t, lks_tensor_recur(t, &r), 1, 1);
        result[1][d] = lks_tensor_insert_axis(t, r.state, 0, 1);
        result[2][d] = lks_tensor_insert_axis(t, r.memory, 0, 1);
    }
    for (int i = 0; i < (cell == LKS_DO_LSTM ? 3 : 2); i++) {
        lks_tensor y = lks_tensor_concatenate(t, result[i], ways, i == 0);
        lks_give(im, i, events_first ? lks_tensor_move_axis(y, y.rank - 2, 0) : y);
    }
}

const lks_operator lks_layer_operators[] = {{"AveragePool", pool, 1, true},
                                            {"BatchNormalization", batch_norm, 5, 0},
                                            {"Conv", conv, 3, 0},
                                            {"GRU", recurrent, 6, LKS_DO_GRU},
                                            {"Gemm", gemm, 3, 0},
                                            {"GlobalAveragePool", global_pool, 1, true},
                                            {"GlobalMaxPool", global_pool, 1, false},
                                            {"LSTM", recurrent, 8, LKS_DO_LSTM},
                                            {"LayerNormalization", layer_norm, 3, 0},
                                            {"MatMul", matmul, 2, 0},
                                            {"MaxPool", pool, 1, false},
                                            {"RNN", recurrent, 6, LKS_DO_RNN},
                                            {0}};
