/* Each layer as ONNX's operators. Padded rows hold anything, until a layer that mixes rows reads them. */
#include "core/util.h"
#include "io/onnx/writer.h"

#include <math.h>
#include <string.h>

typedef struct {
    lks_graph_writer *w;
    const lks_net_values *values;
    const lks_node *node;
    const char *in[LKS_MAX_INPUTS + 1]; /* ended by NULL */
} site;

static int64_t setting(const site *s, int attr)
{
    return (int64_t)s->node->attr[attr];
}

static const char *mask_for(lks_graph_writer *w, const lks_net_values *values, int axes, int mask)
{
    lks_shape rows = {axes, {values->net->named[LKS_NET_INPUT - mask].shape.dim[0], 1, 1}};
    return lks_write_reshape(w, values->mask[LKS_NET_INPUT - mask], rows);
}

const char *lks_write_masked(lks_graph_writer *w, const lks_net_values *values, const char *x, int axes, int mask,
                             double fill)
{
    if (mask == LKS_NO_MASK)
        return x;
    const char *real = mask_for(w, values, axes, mask);
    return LKS_NODE(w, "Where", real, x, lks_add_scalar(w, fill));
}

static const char *filled(const site *s, double fill)
{
    return lks_write_masked(s->w, s->values, s->in[0], s->node->input_shape[0].axes, s->node->input_mask, fill);
}

/* The input in that shape, with zeros for its padding. */
static const char *input_as(const site *s, lks_shape shape)
{
    const lks_shape *own = &s->node->input_shape[0];
    bool same = own->axes == shape.axes && memcmp(own->dim, shape.dim, (size_t)shape.axes * sizeof *own->dim) == 0;
    return same ? filled(s, 0) : lks_write_reshape(s->w, filled(s, 0), shape);
}

static const char *vector(const site *s, int param)
{
    const lks_param *p = &s->node->param[param];
    return lks_add_rounded(s->w, 1, &(int64_t){p->rows * p->columns}, p->values);
}

static const char *activate(const site *s, const char *x, int attr)
{
    static const char *const operators[LKS_ACTIVATION_COUNT] = {[LKS_RELU] = "Relu",    [LKS_SIGMOID] = "Sigmoid",
                                                                [LKS_TANH] = "Tanh",    [LKS_FTANH] = "Tanh",
                                                                [LKS_SYMMRELU] = "Abs", [LKS_SOFTSIGN] = "Softsign"};
    int64_t activation = setting(s, attr);
    if (activation == LKS_GAUSS)
        return LKS_NODE(s->w, "Exp", LKS_NODE(s->w, "Neg", LKS_NODE(s->w, "Mul", x, x)));
    return activation == LKS_LINEAR ? x : LKS_NODE(s->w, operators[activation], x);
}

static const char *dense(const site *s)
{
    const lks_param *p = &s->node->param[LKS_PARAM_WEIGHTS];
    const char *weights = lks_add_rounded(s->w, 2, (int64_t[]){p->rows, p->columns}, p->values);
    const char *biases = vector(s, LKS_PARAM_BIASES);
    if (s->node->shape.axes > 1) {
        const char *product = LKS_NODE(s->w, "MatMul", s->in[0], LKS_NODE(s->w, "Transpose", weights));
        return activate(s, LKS_NODE(s->w, "Add", product, biases), LKS_DENSE_ACTIVATION);
    }
    LKS_NODE(s->w, "Gemm", filled(s, 0), weights, biases);
    return activate(s, lks_with_int(s->w, "transB", 1), LKS_DENSE_ACTIVATION);
}

/* The settings from `first` on are the window's sizes and its strides. */
static const char *with_window(const site *s, int first)
{
    lks_with_ints(s->w, "kernel_shape", (int64_t[]){setting(s, first), setting(s, first + 1)}, 2);
    return lks_with_ints(s->w, "strides", (int64_t[]){setting(s, first + 2), setting(s, first + 3)}, 2);
}

static const char *conv(const site *s)
{
    lks_shape image = lks_shape_as_image(s->node->input_shape[0]);
    const int64_t dim[] = {setting(s, LKS_CONV_DEPTH), image.dim[0], setting(s, LKS_CONV_FILTER_H),
                           setting(s, LKS_CONV_FILTER_W)};
    const char *x = input_as(s, image);
    const char *weights = lks_add_rounded(s->w, 4, dim, s->node->param[LKS_PARAM_WEIGHTS].values);
    LKS_NODE(s->w, "Conv", x, weights, vector(s, LKS_PARAM_BIASES));
    int64_t above = setting(s, LKS_CONV_PAD_H), beside = setting(s, LKS_CONV_PAD_W);
    lks_with_ints(s->w, "pads", (int64_t[]){above, beside, above, beside}, 4);
    return activate(s, with_window(s, LKS_CONV_FILTER_H), LKS_CONV_ACTIVATION);
}

static const char *maxpool(const site *s)
{
    LKS_NODE(s->w, "MaxPool", input_as(s, lks_shape_as_image(s->node->input_shape[0])));
    return with_window(s, LKS_POOL_FILTER_H);
}

static const char *reshape(const site *s)
{
    return input_as(s, s->node->shape);
}

/* Of three axes. */
static const char *transposed(const site *s, const char *x, int64_t first, int64_t second)
{
    LKS_NODE(s->w, "Transpose", x);
    return lks_with_ints(s->w, "perm", (int64_t[]){first, second, 3 - first - second}, 3);
}

static const char *batch_norm(const site *s)
{
    bool sequence = s->node->shape.axes == 2;
    const char *x = sequence ? transposed(s, s->in[0], 0, 2) : s->in[0];
    const char *gamma = vector(s, LKS_PARAM_GAMMA), *beta = vector(s, LKS_PARAM_BETA);
    const char *mean = vector(s, LKS_PARAM_MEAN);
    LKS_NODE(s->w, "BatchNormalization", x, gamma, beta, mean, vector(s, LKS_PARAM_VARIANCE));
    x = lks_with_float(s->w, "epsilon", (float)s->node->attr[LKS_BNORM_EPSILON]);
    return sequence ? transposed(s, x, 0, 2) : x;
}

/* One kind of parameter of all gates. ONNX has a second set of biases, which stay 0. */
static const char *gate_block(const site *s, const char *const *gates, const char *kind, int64_t columns)
{
    int count = s->node->param_count / 3;
    int64_t size = setting(s, LKS_RNN_STATE);
    float *to;
    const char *block = columns ? lks_add_floats(s->w, 3, (int64_t[]){1, count * size, columns}, &to)
                                : lks_add_floats(s->w, 2, (int64_t[]){1, 2 * count * size}, &to);
    for (int g = 0; g < count; g++) {
        const char *name = lks_scope_print(s->w->scope, "%s%s", gates[g], kind);
        for (const lks_param *p = s->node->param; p < s->node->param + s->node->param_count; p++) {
            for (int64_t i = 0, found = strcmp(p->name, name) == 0; found && i < p->rows * p->columns; i++)
                *to++ = (float)p->values[i];
        }
    }
    return block;
}

static const char *squeezed(const site *s, const char *x, int64_t axis)
{
    return LKS_NODE(s->w, "Squeeze", x, lks_add_integers(s->w, &axis, 1));
}

static const char *recurrent(const site *s)
{
    static const char *const lstm[] = {"input.", "output.", "forget.", "candidate."}, *const rnn[] = {""};
    static const char *const gru[] = {"update.", "reset.", "candidate."};
    const lks_layer *layer = s->node->layer;
    const char *const *gates = layer == &lks_layer_lstm ? lstm : layer == &lks_layer_gru ? gru : rnn;
    if (setting(s, LKS_RNN_REMEMBER))
        lks_scope_refuse(s->w->scope,
                         "layer %d (%s) carries its state from one event to the next, but an exported model scores "
                         "each event alone; set RememberState to 0 in the file, if that is meant",
                         s->node->index, layer->keyword);
    int64_t size = setting(s, LKS_RNN_STATE), features = setting(s, LKS_RNN_INPUT);
    const char *x = transposed(s, input_as(s, (lks_shape){2, {setting(s, LKS_RNN_STEPS), features}}), 1, 0);
    const char *from_input = gate_block(s, gates, "input_weights", features);
    const char *from_state = gate_block(s, gates, "state_weights", size);
    LKS_NODE(s->w, layer->keyword, x, from_input, from_state, gate_block(s, gates, "biases", 0));
    if (gates == gru)
        lks_with_int(s->w, "linear_before_reset", setting(s, LKS_GRU_RESET_AFTER));
    const char *states = lks_with_int(s->w, "hidden_size", size);
    return setting(s, LKS_RNN_SEQUENCE) ? transposed(s, squeezed(s, states, 1), 1, 0)
                                        : squeezed(s, lks_second_output(s->w), 0);
}

static const char *concat(const site *s)
{
    return lks_write_concat(s->w, s->in, setting(s, LKS_JOIN_AXIS) + 1);
}

static const char *stack(const site *s)
{
    site raised = *s;
    const char *axis = lks_add_integers(s->w, &(int64_t){setting(s, LKS_JOIN_AXIS) + 1}, 1);
    for (int i = 0; s->in[i]; i++)
        raised.in[i] = LKS_NODE(s->w, "Unsqueeze", s->in[i], axis);
    return concat(&raised);
}

static const char *add(const site *s)
{
    return lks_add_node(s->w, s->in[2] ? "Sum" : "Add", s->in);
}

static const char *slice(const site *s)
{
    return lks_write_slice(s->w, s->in[0], setting(s, LKS_SLICE_AXIS) + 1, setting(s, LKS_SLICE_START),
                           setting(s, LKS_SLICE_STOP));
}

static const char *const reductions[] = {[LKS_MEAN] = "ReduceMean",
                                         [LKS_SUM] = "ReduceSum",
                                         [LKS_SUMSQUARE] = "ReduceSumSquare",
                                         [LKS_PROD] = "ReduceProd",
                                         [LKS_MAX] = "ReduceMax"};

static const char *reduce_set(const site *s, int64_t kind)
{
    lks_graph_writer *w = s->w;
    const char *y = lks_write_reduce(w, reductions[kind == LKS_MEAN ? LKS_SUM : kind],
                                     filled(s, kind == LKS_MAX ? -INFINITY : kind == LKS_PROD), 1);
    if (kind != LKS_MEAN && kind != LKS_MAX)
        return y;
    const char *real = mask_for(w, s->values, s->node->input_shape[0].axes, s->node->input_mask);
    const char *count = lks_write_reduce(w, "ReduceSum", lks_write_cast(w, real, LKS_ONNX_TYPE(FLOAT)), 1);
    if (kind == LKS_MEAN)
        return LKS_NODE(w, "Div", y, lks_write_with(w, "Max", count, 1));
    const char *any = lks_write_with(w, "Greater", count, 0);
    return LKS_NODE(w, "Where", any, y, lks_add_scalar(w, 0));
}

static const char *reduce(const site *s)
{
    int64_t kind = setting(s, LKS_REDUCE_KIND), axis = setting(s, LKS_REDUCE_AXIS) + 1;
    const char *y = s->node->mask != s->node->input_mask ? reduce_set(s, kind)
                                                         : lks_write_reduce(s->w, reductions[kind], s->in[0], axis);
    return s->node->shape.axes < s->node->input_shape[0].axes ? squeezed(s, y, axis) : y;
}

static const char *write_layer(const site *s)
{
    static const struct {
        const lks_layer *layer;
        const char *(*write)(const site *s);
    } forms[] = {{&lks_layer_dense, dense},     {&lks_layer_conv, conv},        {&lks_layer_maxpool, maxpool},
                 {&lks_layer_reshape, reshape}, {&lks_layer_bnorm, batch_norm}, {&lks_layer_rnn, recurrent},
                 {&lks_layer_lstm, recurrent},  {&lks_layer_gru, recurrent},    {&lks_layer_concat, concat},
                 {&lks_layer_stack, stack},     {&lks_layer_add, add},          {&lks_layer_slice, slice},
                 {&lks_layer_reduce, reduce}};
    for (int i = 0; i < LKS_COUNT(forms); i++) {
        if (forms[i].layer == s->node->layer)
            return forms[i].write(s);
    }
    lks_scope_refuse(s->w->scope, "layer %d (%s) has no form in ONNX", s->node->index, s->node->layer->keyword);
}

const char *lks_write_layers(lks_graph_writer *w, lks_net_values *values, int count)
{
    const lks_node *nodes = values->net->node;
    values->node = lks_scope_new(w->scope, count, sizeof *values->node);
    for (int n = 0; n < count; n++) {
        site s = {w, values, &nodes[n]};
        w->part = lks_scope_print(w->scope, "layer%d", n);
        for (int i = 0; i < nodes[n].input_count; i++) {
            int from = nodes[n].input[i];
            s.in[i] = from < 0 ? values->input[LKS_NET_INPUT - from] : values->node[from];
        }
        values->node[n] = write_layer(&s);
    }
    return lks_write_masked(w, values, values->node[count - 1], nodes[count - 1].shape.axes, nodes[count - 1].mask, 0);
}
