#include "io/onnx/writer.h"

#include <string.h>

void *lks_new_message(lks_scope *scope, const ProtobufCMessageDescriptor *descriptor)
{
    void *message = lks_scope_new(scope, 1, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}

static Onnx__NodeProto *newest(const lks_graph_writer *w)
{
    return w->graph->node[w->graph->n_node - 1];
}

/* No name of a net's input has a slash. */
const char *lks_add_node(lks_graph_writer *w, const char *op, const char *const *inputs)
{
    Onnx__NodeProto *node = LKS_MESSAGE(w->scope, node_proto);
    node->op_type = (char *)op;
    node->name = lks_scope_print(w->scope, "%s/%s_%zu", w->part, op, w->graph->n_node);
    for (; *inputs; inputs++)
        LKS_APPEND(w->scope, node, input, (char *)*inputs);
    LKS_APPEND(w->scope, node, output, node->name);
    LKS_APPEND(w->scope, w->graph, node, node);
    return node->name;
}

static Onnx__AttributeProto *add_attribute(lks_graph_writer *w, const char *name, int type)
{
    Onnx__AttributeProto *a = LKS_MESSAGE(w->scope, attribute_proto);
    a->name = (char *)name;
    a->has_type = true;
    a->type = type;
    return LKS_APPEND(w->scope, newest(w), attribute, a);
}

const char *lks_with_int(lks_graph_writer *w, const char *name, int64_t value)
{
    Onnx__AttributeProto *a = add_attribute(w, name, LKS_ONNX_ATTRIBUTE(INT));
    a->has_i = true;
    a->i = value;
    return newest(w)->name;
}

const char *lks_with_ints(lks_graph_writer *w, const char *name, const int64_t *values, int count)
{
    Onnx__AttributeProto *a = add_attribute(w, name, LKS_ONNX_ATTRIBUTE(INTS));
    a->n_ints = (size_t)count;
    a->ints = memcpy(lks_scope_new(w->scope, count, sizeof *values), values, a->n_ints * sizeof *values);
    return newest(w)->name;
}

const char *lks_with_float(lks_graph_writer *w, const char *name, float value)
{
    Onnx__AttributeProto *a = add_attribute(w, name, LKS_ONNX_ATTRIBUTE(FLOAT));
    a->has_f = true;
    a->f = value;
    return newest(w)->name;
}

const char *lks_second_output(lks_graph_writer *w)
{
    Onnx__NodeProto *node = newest(w);
    node->output[0] = "";
    return LKS_APPEND(w->scope, node, output, node->name);
}

static Onnx__TensorProto *add_constant(lks_graph_writer *w, int type, size_t size, int rank, const int64_t *dim)
{
    Onnx__TensorProto *t = LKS_MESSAGE(w->scope, tensor_proto);
    t->name = lks_scope_print(w->scope, "%s/constant_%zu", w->part, w->graph->n_initializer);
    t->has_data_type = t->has_raw_data = true;
    t->data_type = type;
    t->dims = lks_scope_new(w->scope, rank, sizeof *dim);
    for (; t->n_dims < (size_t)rank; t->n_dims++)
        size *= (size_t)(t->dims[t->n_dims] = dim[t->n_dims]);
    t->raw_data = (ProtobufCBinaryData){size, lks_scope_new(w->scope, 1, size)};
    return LKS_APPEND(w->scope, w->graph, initializer, t);
}

const char *lks_add_floats(lks_graph_writer *w, int rank, const int64_t *dim, float **values)
{
    Onnx__TensorProto *t = add_constant(w, LKS_ONNX_TYPE(FLOAT), sizeof(float), rank, dim);
    *values = (float *)t->raw_data.data;
    return t->name;
}

const char *lks_add_rounded(lks_graph_writer *w, int rank, const int64_t *dim, const double *values)
{
    Onnx__TensorProto *t = add_constant(w, LKS_ONNX_TYPE(FLOAT), sizeof(float), rank, dim);
    for (size_t i = 0; i < t->raw_data.len / sizeof(float); i++)
        ((float *)t->raw_data.data)[i] = (float)values[i];
    return t->name;
}

const char *lks_add_scalar(lks_graph_writer *w, double value)
{
    float *stored;
    const char *name = lks_add_floats(w, 0, nullptr, &stored);
    *stored = (float)value;
    return name;
}

const char *lks_add_integers(lks_graph_writer *w, const int64_t *values, int64_t count)
{
    Onnx__TensorProto *t = add_constant(w, LKS_ONNX_TYPE(INT64), sizeof *values, 1, &count);
    memcpy(t->raw_data.data, values, t->raw_data.len);
    return t->name;
}

Onnx__ValueInfoProto *lks_declare(lks_graph_writer *w, const char *name, lks_shape shape)
{
    Onnx__ValueInfoProto *info = LKS_MESSAGE(w->scope, value_info_proto);
    info->name = lks_scope_print(w->scope, "%s", name);
    info->type = LKS_MESSAGE(w->scope, type_proto);
    info->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    Onnx__TypeProto__Tensor *tensor = info->type->tensor_type = LKS_MESSAGE(w->scope, type_proto__tensor);
    tensor->has_elem_type = true;
    tensor->elem_type = LKS_ONNX_TYPE(FLOAT);
    tensor->shape = LKS_MESSAGE(w->scope, tensor_shape_proto);
    for (int axis = -1; axis < shape.axes; axis++) {
        Onnx__TensorShapeProto__Dimension *dim = LKS_MESSAGE(w->scope, tensor_shape_proto__dimension);
        if (axis < 0) {
            dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
            dim->dim_param = "events";
        } else {
            dim->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
            dim->dim_value = shape.dim[axis];
        }
        LKS_APPEND(w->scope, tensor->shape, dim, dim);
    }
    return info;
}

const char *lks_write_with(lks_graph_writer *w, const char *op, const char *x, double scalar)
{
    return LKS_NODE(w, op, x, lks_add_scalar(w, scalar));
}

const char *lks_write_cast(lks_graph_writer *w, const char *x, int type)
{
    LKS_NODE(w, "Cast", x);
    return lks_with_int(w, "to", type);
}

const char *lks_write_reshape(lks_graph_writer *w, const char *x, lks_shape shape)
{
    const int64_t dim[] = {0, shape.dim[0], shape.dim[1], shape.dim[2]};
    return LKS_NODE(w, "Reshape", x, lks_add_integers(w, dim, shape.axes + 1));
}

const char *lks_write_slice(lks_graph_writer *w, const char *x, int64_t axis, int64_t start, int64_t end)
{
    const char *starts = lks_add_integers(w, &start, 1), *ends = lks_add_integers(w, &end, 1);
    return LKS_NODE(w, "Slice", x, starts, ends, lks_add_integers(w, &axis, 1));
}

const char *lks_write_concat(lks_graph_writer *w, const char *const *parts, int64_t axis)
{
    if (!parts[1])
        return parts[0];
    lks_add_node(w, "Concat", parts);
    return lks_with_int(w, "axis", axis);
}

const char *lks_write_reduce(lks_graph_writer *w, const char *op, const char *x, int64_t axis)
{
    /* In this opset ReduceSum alone takes its axes as an input. */
    if (strcmp(op, "ReduceSum") == 0)
        return LKS_NODE(w, op, x, lks_add_integers(w, &axis, 1));
    LKS_NODE(w, op, x);
    return lks_with_ints(w, "axes", &axis, 1);
}
