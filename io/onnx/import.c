/* Walks a graph's nodes in order, and hands each its operands and attributes. */
#include "core/util.h"
#include "io/onnx/importer.h"

#include <inttypes.h>
#include <math.h>
#include <search.h>
#include <string.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(((const lks_onnx_value *)a)->name, ((const lks_onnx_value *)b)->name);
}

static const lks_onnx_value *find(const lks_importer *im, const char *name)
{
    void *found = tfind(&(lks_onnx_value){.name = name}, &im->values, by_name);
    return found ? *(const lks_onnx_value **)found : nullptr;
}

static void define(lks_importer *im, lks_onnx_value value)
{
    lks_scope *scope = &im->tape->scope;
    if (find(im, value.name))
        lks_node_refuse(im, "the name %s is given to two values", value.name);
    if (!tsearch(memcpy(lks_scope_new(scope, 1, sizeof value), &value, sizeof value), &im->values, by_name))
        lks_scope_check(scope, lks_out_of_memory(scope->err));
}

static void define_tensor(lks_importer *im, const char *name, lks_tensor x)
{
    define(im, (lks_onnx_value){name, false, memcpy(lks_scope_new(&im->tape->scope, 1, sizeof x), &x, sizeof x), 1});
}

static const lks_onnx_value *need(lks_importer *im, const char *name, bool sequence)
{
    const lks_onnx_value *value = find(im, name);
    if (!value)
        lks_node_refuse(im, "no input, weight or earlier node gives %s", name);
    if (value->is_sequence != sequence)
        lks_node_refuse(im, "%s is not a %s", name, sequence ? "sequence" : "tensor");
    return value;
}

bool lks_has_operand(const lks_importer *im, int index)
{
    return index >= 0 && (size_t)index < im->node->n_input && im->node->input[index][0] != '\0';
}

static const lks_onnx_value *operand(lks_importer *im, int index, bool sequence)
{
    if (!lks_has_operand(im, index))
        lks_node_refuse(im, "it lacks its input %d", index);
    return need(im, im->node->input[index], sequence);
}

lks_tensor lks_operand_tensor(lks_importer *im, int index)
{
    return *operand(im, index, false)->item;
}

lks_tensor lks_operand_of_rank(lks_importer *im, int index, int rank)
{
    lks_tensor x = lks_operand_tensor(im, index);
    if (x.rank != rank)
        lks_node_refuse(im, "its input %d has shape %s, but needs %d axes", index, lks_tensor_describe(im->tape, x),
                        rank);
    return x;
}

lks_onnx_value lks_operand_sequence(lks_importer *im, int index)
{
    return *operand(im, index, true);
}

lks_onnx_value lks_all_operands(lks_importer *im)
{
    int count = (int)lks_max((int64_t)im->node->n_input, 1);
    lks_tensor *items = lks_tape_take(im->tape, count, sizeof *items);
    for (int i = 0; i < count; i++)
        items[i] = lks_operand_tensor(im, i);
    return (lks_onnx_value){"", true, items, count};
}

void lks_give(lks_importer *im, int index, lks_tensor x)
{
    if ((size_t)index < im->node->n_output && im->node->output[index][0] != '\0')
        define_tensor(im, im->node->output[index], x);
}

void lks_give_sequence(lks_importer *im, const lks_tensor *items, int count)
{
    if (im->node->n_output > 0)
        define(im, (lks_onnx_value){im->node->output[0], true, items, count});
}

const Onnx__AttributeProto *lks_node_attribute(lks_importer *im, const char *name, int type)
{
    for (size_t i = 0; name && i < im->node->n_attribute; i++) {
        const Onnx__AttributeProto *attribute = im->node->attribute[i];
        if (strcmp(lks_onnx_text(attribute->name), name) != 0)
            continue;
        if ((int)attribute->type != type)
            lks_node_refuse(im, "its attribute %s has the wrong type", name);
        im->understood[i] = true;
        return attribute;
    }
    return nullptr;
}

static int64_t clamped(double value)
{
    return (int64_t)fmax(-0x1p32, fmin(value, 0x1p32));
}

int64_t lks_int_attribute(lks_importer *im, const char *name, int64_t fallback)
{
    const Onnx__AttributeProto *attribute = lks_node_attribute(im, name, LKS_ONNX_ATTRIBUTE(INT));
    return attribute ? clamped((double)attribute->i) : fallback;
}

float lks_float_attribute(lks_importer *im, const char *name, float fallback)
{
    const Onnx__AttributeProto *attribute = lks_node_attribute(im, name, LKS_ONNX_ATTRIBUTE(FLOAT));
    return attribute ? attribute->f : fallback;
}

int lks_choice_attribute(lks_importer *im, const char *name, const char *const *choices)
{
    const Onnx__AttributeProto *attribute = lks_node_attribute(im, name, LKS_ONNX_ATTRIBUTE(STRING));
    if (!attribute || attribute->s.len == 0)
        return 0;
    const char *text =
        lks_scope_print(&im->tape->scope, "%.*s", (int)lks_min((int64_t)attribute->s.len, 99), attribute->s.data);
    for (int i = 0; choices[i]; i++) {
        if (strcmp(text, choices[i]) == 0)
            return i;
    }
    lks_node_refuse(im, "%s=%s is not supported", name, text);
}

void lks_require_attribute(lks_importer *im, const char *name, int64_t only)
{
    int64_t value = lks_int_attribute(im, name, only);
    if (value != only)
        lks_node_refuse(im, "%s=%" PRId64 " is not supported", name, value);
}

lks_integers lks_integer_list(lks_importer *im, const char *attribute, int index)
{
    const Onnx__AttributeProto *given = lks_node_attribute(im, attribute, LKS_ONNX_ATTRIBUTE(INTS));
    if (given && lks_has_operand(im, index))
        lks_node_refuse(im, "it has %s both as an attribute and as an input", attribute);
    if (!given && !lks_has_operand(im, index))
        return (lks_integers){};
    const float *values = nullptr;
    int64_t count = given ? (int64_t)given->n_ints : 0;
    if (!given) {
        lks_tensor x = lks_operand_tensor(im, index);
        if (!lks_tensor_is_constant(im->tape, x))
            lks_node_refuse(im, "its input %s decides a shape, so it must be a constant, or be fed by predict --whole",
                            im->node->input[index]);
        values = lks_tensor_values(im->tape, x);
        count = lks_tensor_size(x);
    }
    int64_t *items = lks_tape_take(im->tape, count, sizeof *items);
    for (int64_t i = 0; i < count; i++) {
        items[i] = clamped(given ? (double)given->ints[i] : values[i]);
        if (!given && fabsf(values[i]) >= 0x1p24F && fabsf(values[i]) < 0x1p31F)
            lks_node_refuse(im, "its input %s holds a size of 2^24 or more, which is past the limit",
                            im->node->input[index]);
    }
    return (lks_integers){items, (int)count, true};
}

int lks_axis_in(lks_importer *im, int64_t axis, int rank)
{
    if (axis < -rank || axis >= rank)
        lks_node_refuse(im, "axis %" PRId64 " is not one of %d", axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

unsigned lks_axes_in(lks_importer *im, lks_integers axes, int rank)
{
    unsigned bits = 0;
    for (int i = 0; i < axes.count; i++) {
        unsigned bit = 1U << lks_axis_in(im, axes.item[i], rank);
        if (bits & bit)
            lks_node_refuse(im, "it names axis %" PRId64 " twice", axes.item[i]);
        bits |= bit;
    }
    return bits;
}

static const lks_operator *find_operator(const Onnx__NodeProto *node)
{
    const lks_operator *const tables[] = {lks_shape_operators, lks_maths_operators, lks_layer_operators};
    const char *domain = lks_onnx_text(node->domain);
    for (int t = 0; t < LKS_COUNT(tables) && (!*domain || strcmp(domain, "ai.onnx") == 0); t++) {
        for (const lks_operator *op = tables[t]; op->name; op++) {
            if (strcmp(op->name, lks_onnx_text(node->op_type)) == 0)
                return op;
        }
    }
    return nullptr;
}

static void record_node(lks_importer *im, const Onnx__NodeProto *node, size_t index)
{
    lks_scope *scope = &im->tape->scope;
    const char *name = *lks_onnx_text(node->name) ? node->name : lks_scope_print(scope, "%zu", index);
    const char *domain = lks_onnx_text(node->domain);
    im->tape->origin = lks_scope_print(scope, "node %.200s (%.80s%s%.80s)", name, domain, *domain ? "." : "",
                                       lks_onnx_text(node->op_type));
    im->node = node;
    im->understood = lks_scope_new(scope, (int64_t)node->n_attribute, sizeof *im->understood);
    const lks_operator *op = find_operator(node);
    if (!op)
        lks_node_refuse(im, "this operator is not supported");
    if (op->most_inputs > 0 && node->n_input > (size_t)op->most_inputs)
        lks_node_refuse(im, "it has %zu inputs, and takes at most %d", node->n_input, op->most_inputs);
    op->record(im, op->variant);
    for (size_t i = 0; i < node->n_attribute; i++) {
        if (!im->understood[i])
            lks_node_refuse(im, "its attribute %s is not supported", lks_onnx_text(node->attribute[i]->name));
    }
    for (size_t i = 0; i < node->n_output; i++) {
        if (node->output[i][0] != '\0' && !find(im, node->output[i]))
            lks_node_refuse(im, "its output %zu, %s, is not supported", i, node->output[i]);
    }
}

static lks_tensor record_input(lks_tape *tape, const lks_onnx_input *input)
{
    tape->origin = lks_scope_print(&tape->scope, "input %.200s", input->name);
    lks_tensor x = input->values ? lks_tensor_new(tape, LKS_BUFFER_CONSTANT, input->rank, input->dim)
                                 : lks_tensor_input(tape, input->name, input->rank, input->dim);
    if (input->values)
        memcpy(lks_tensor_values(tape, x), input->values, (size_t)lks_tensor_size(x) * sizeof(float));
    x.integral = input->integral;
    return x;
}

typedef struct {
    lks_importer im;
    const lks_onnx *onnx;
    const lks_onnx_input *inputs;
} recording;

static void record_graph(void *context)
{
    recording *r = context;
    lks_tape *tape = r->im.tape;
    const Onnx__GraphProto *graph = r->onnx->model->graph;
    for (size_t i = 0; i < graph->n_initializer; i++) {
        const char *name = lks_onnx_text(graph->initializer[i]->name);
        tape->origin = lks_scope_print(&tape->scope, "weight %.200s", name);
        define_tensor(&r->im, name, lks_decode_tensor(tape, graph->initializer[i]));
    }
    for (int i = 0; i < r->onnx->facts.input_count; i++)
        define_tensor(&r->im, r->inputs[i].name, record_input(tape, &r->inputs[i]));
    for (size_t i = 0; i < graph->n_node; i++)
        record_node(&r->im, graph->node[i], i);
    for (size_t i = 0; i < graph->n_output; i++) {
        const char *name = lks_onnx_text(graph->output[i]->name);
        tape->origin = lks_scope_print(&tape->scope, "output %.200s", name);
        lks_tensor_output(tape, name, *need(&r->im, name, false)->item);
    }
    tape->origin = "the graph";
    lks_tape_finish(tape);
}

lks_status lks_onnx_record(const lks_onnx *onnx, const lks_onnx_input *inputs, lks_tape *tape, lks_error *err)
{
    enum { FREE_VALUES = 1 << 27, VALUES_FOR_A_BYTE = 8 };
    if (tape->budget == 0)
        tape->budget = FREE_VALUES + VALUES_FOR_A_BYTE * onnx->bytes;
    recording r = {{.tape = tape, .opset = onnx->facts.opset}, onnx, inputs};
    lks_status status = lks_scope_try(&tape->scope, record_graph, &r, err);
    tdestroy(r.im.values, lks_scope_leave);
    if (status != LKS_OK)
        lks_error_prefix(err, "%s: %s", onnx->facts.name, lks_onnx_text(tape->origin));
    return status;
}
