/* cuDNN's backend API, for one convolution at a time. Its heuristic leads with engines that must be passed over. */
#include "tests/cuda/doubles/doubles.h"

#include <cstring>
#include <cudnn.h>
#include <map>
#include <vector>

struct cudnnContext {
    cudaStream_t stream;
};

namespace
{
/* Every attribute that is read back is of 64-bit values. */
using values = std::vector<int64_t>;

struct descriptor {
    cudnnBackendDescriptorType_t type;
    std::map<int, values> attribute;
    int rank; /* of an engine, among those offered */

    const descriptor &part(int name) const
    {
        return *reinterpret_cast<const descriptor *>(attribute.at(name).at(0)); // NOLINT(performance-no-int-to-ptr)
    }
};

const cudnnBackendNumericalNote_t offered[] = {CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC, CUDNN_NUMERICAL_NOTE_WINOGRAD};

struct tensor {
    values size, stride;
    float *start;

    tensor(const descriptor &described, const descriptor &pack)
        : size(described.attribute.at(CUDNN_ATTR_TENSOR_DIMENSIONS)),
          stride(described.attribute.at(CUDNN_ATTR_TENSOR_STRIDES)), start(nullptr)
    {
        const values &ids = pack.attribute.at(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
        for (size_t i = 0; i < ids.size(); i++) {
            if (ids[i] == described.attribute.at(CUDNN_ATTR_TENSOR_UNIQUE_ID).at(0))
                memcpy(&start, &pack.attribute.at(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).at(i), sizeof start);
        }
    }

    float &at(int64_t item, int64_t channel, int64_t row, int64_t column) const
    {
        return start[item * stride[0] + channel * stride[1] + row * stride[2] + column * stride[3]];
    }
};

#define NAMES(direction, x, w, y)                                                                                      \
    CUDNN_ATTR_OPERATION_CONVOLUTION_##direction##_##x, CUDNN_ATTR_OPERATION_CONVOLUTION_##direction##_##w,            \
        CUDNN_ATTR_OPERATION_CONVOLUTION_##direction##_##y, CUDNN_ATTR_OPERATION_CONVOLUTION_##direction##_CONV_DESC

/* Operand `made` of x, w and y is the sum of the products of the other two. */
void convolve(const descriptor &operation, const descriptor &pack, const values &names, int made)
{
    const tensor t[] = {{operation.part((int)names[0]), pack},
                        {operation.part((int)names[1]), pack},
                        {operation.part((int)names[2]), pack}};
    const values &x = t[0].size, &w = t[1].size, &y = t[2].size;
    const values &pad = operation.part((int)names[3]).attribute.at(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS);
    const values &step = operation.part((int)names[3]).attribute.at(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES);
    memset(t[made].start, 0, (size_t)(t[made].size[0] * t[made].stride[0]) * sizeof(float));
    for (int64_t pixel = 0; pixel < y[0] * y[2] * y[3]; pixel++) {
        int64_t event = pixel / y[3] / y[2], p = pixel / y[3] % y[2], q = pixel % y[3];
        for (int64_t tap = 0; tap < w[2] * w[3]; tap++) {
            int64_t r = tap / w[3], s = tap % w[3], row = p * step[0] + r - pad[0], column = q * step[1] + s - pad[1];
            for (int64_t k = 0; k < w[0] && row >= 0 && row < x[2] && column >= 0 && column < x[3]; k++) {
                for (int64_t c = 0; c < w[1]; c++) {
                    float *term[] = {&t[0].at(event, c, row, column), &t[1].at(k, c, r, s), &t[2].at(event, k, p, q)};
                    *term[made] += *term[(made + 1) % 3] * *term[(made + 2) % 3];
                }
            }
        }
    }
}
} // namespace

const char *cudnnGetErrorString(cudnnStatus_t)
{
    return "an error";
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle)
{
    *handle = new cudnnContext();
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle)
{
    delete handle;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream)
{
    handle->stream = stream;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, cudnnBackendDescriptor_t *made)
{
    *made = new descriptor{type, {}, 0};
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t old)
{
    delete (descriptor *)old;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t)
{
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t target, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type, int64_t count, const void *given)
{
    if (type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_VOID_PTR || type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
        values &kept = ((descriptor *)target)->attribute[name] = values((size_t)count);
        memcpy(kept.data(), given, kept.size() * sizeof(int64_t));
    }
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t const source, cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t, int64_t, int64_t *count, void *results)
{
    const descriptor &from = *(descriptor *)source;
    *count = name == CUDNN_ATTR_ENGINEHEUR_RESULTS ? 2 : 1;
    if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE) {
        *(cudnnBackendNumericalNote_t *)results = offered[from.rank];
    } else if (name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE) {
        *(int64_t *)results = 0;
    } else {
        for (int i = 0; i < *count; i++) {
            ((descriptor **)results)[i]->attribute = from.attribute;
            ((descriptor **)results)[i]->rank = from.rank + i;
        }
    }
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan, cudnnBackendDescriptor_t pack)
{
    const descriptor &engine = ((descriptor *)plan)->part(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
    require(offered[engine.rank] != CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC, "the engine must be deterministic");
    defer(handle->stream, [&engine, &operands = *(descriptor *)pack] {
        const descriptor &op = engine.part(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH).part(CUDNN_ATTR_OPERATIONGRAPH_OPS);
        if (op.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
            convolve(op, operands, {NAMES(FORWARD, X, W, Y)}, 2);
        else if (op.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR)
            convolve(op, operands, {NAMES(BWD_DATA, DX, W, DY)}, 0);
        else
            convolve(op, operands, {NAMES(BWD_FILTER, X, DW, DY)}, 1);
    });
    return CUDNN_STATUS_SUCCESS;
}
