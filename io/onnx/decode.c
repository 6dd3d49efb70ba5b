/* Turns a stored tensor into a constant. */
#include "core/util.h"
#include "io/onnx/importer.h"

#include <string.h>

#define RAW(type)                                                                                                      \
    for (size_t i = 0; i < count; i++) {                                                                               \
        type value;                                                                                                    \
        memcpy(&value, raw + i * sizeof value, sizeof value);                                                          \
        to[i] = (float)value;                                                                                          \
    }                                                                                                                  \
    return

/* The bytes are little-endian, as are the machines that we run on. */
static void convert(int type, const uint8_t *raw, size_t count, float *to)
{
    switch (type) {
    case LKS_ONNX_TYPE(FLOAT):
        RAW(float);
    case LKS_ONNX_TYPE(DOUBLE):
        RAW(double);
    case LKS_ONNX_TYPE(INT64):
        RAW(int64_t);
    case LKS_ONNX_TYPE(INT32):
        RAW(int32_t);
    case LKS_ONNX_TYPE(INT8):
        RAW(int8_t);
    default:
        RAW(uint8_t);
    }
}

typedef struct {
    int type;
    size_t size, count;
    const void *values;
} storage;

static storage find_storage(lks_tape *tape, const Onnx__TensorProto *t)
{
    const storage lists[] = {{LKS_ONNX_TYPE(FLOAT), 4, t->n_float_data, t->float_data},
                             {LKS_ONNX_TYPE(DOUBLE), 8, t->n_double_data, t->double_data},
                             {LKS_ONNX_TYPE(INT64), 8, t->n_int64_data, t->int64_data},
                             {LKS_ONNX_TYPE(INT32), 4, t->n_int32_data, t->int32_data}};
    bool is_byte = t->data_type == LKS_ONNX_TYPE(BOOL) || t->data_type == LKS_ONNX_TYPE(INT8) ||
                   t->data_type == LKS_ONNX_TYPE(UINT8);
    for (const storage *list = lists; list < lists + LKS_COUNT(lists); list++) {
        if (list->type != (is_byte ? LKS_ONNX_TYPE(INT32) : t->data_type))
            continue;
        size_t size = is_byte ? 1 : list->size;
        return t->has_raw_data ? (storage){t->data_type, size, t->raw_data.len / size, t->raw_data.data} : *list;
    }
    lks_tape_refuse(tape, "values of ONNX type %d are not supported; export the model in float32", t->data_type);
}

lks_tensor lks_decode_tensor(lks_tape *tape, const Onnx__TensorProto *proto)
{
    if (!proto || proto->segment || proto->data_location != ONNX__TENSOR_PROTO__DATA_LOCATION__DEFAULT)
        lks_tape_refuse(tape, "its values are not in the file");
    storage stored = find_storage(tape, proto);
    int rank = (int)lks_min((int64_t)proto->n_dims, INT32_MAX);
    double count = 1;
    for (int axis = 0; axis < rank; axis++)
        count *= (double)proto->dims[axis];
    if (count != (double)stored.count)
        lks_tape_refuse(tape, "its shape is for %.0f values, but it holds %zu", count, stored.count);
    lks_tensor x = lks_tensor_new(tape, LKS_BUFFER_CONSTANT, rank, proto->dims);
    convert(stored.type, stored.values, stored.count, lks_tensor_values(tape, x));
    x.integral = stored.type != LKS_ONNX_TYPE(FLOAT) && stored.type != LKS_ONNX_TYPE(DOUBLE);
    return x;
}
