#include "kernels/cuda/dnn.h"

#include "core/util.h"

#include <cudnn.h>
#include <stdlib.h>

enum { X, W, Y, OPERAND_COUNT };
enum { MOST_ENGINES = 128, ALIGNMENT = 16 };
static constexpr int64_t MOST_WORKSPACE_BYTES = INT64_C(2) << 30;

#define DNN(dnn, call) check((dnn), lks_device_ok((dnn)->device) ? (call) : CUDNN_STATUS_SUCCESS)

static bool check(lks_dnn *dnn, cudnnStatus_t result)
{
    if (result != CUDNN_STATUS_SUCCESS)
        lks_device_fail(dnn->device, LKS_ERR_RUN, "cuDNN failed: %s", cudnnGetErrorString(result));
    return lks_device_ok(dnn->device);
}

/* A descriptor may point into those that it was made from, so all last until the end. */
static void *create(lks_dnn *dnn, cudnnBackendDescriptorType_t type)
{
    void *descriptor = nullptr;
    if (DNN(dnn, cudnnBackendCreateDescriptor(type, &descriptor)))
        LKS_PUSH(dnn->device, dnn->descriptors, descriptor);
    return descriptor;
}

static void set(lks_dnn *dnn, void *descriptor, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                int64_t count, const void *values)
{
    DNN(dnn, cudnnBackendSetAttribute(descriptor, name, type, count, values));
}

static void set_part(lks_dnn *dnn, void *descriptor, cudnnBackendAttributeName_t name, void *part)
{
    set(dnn, descriptor, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &part);
}

static int64_t get(lks_dnn *dnn, void *descriptor, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                   int64_t room, void *values)
{
    int64_t count = 0;
    return DNN(dnn, cudnnBackendGetAttribute(descriptor, name, type, room, &count, values)) ? lks_min(count, room) : 0;
}

static void *finalised(lks_dnn *dnn, void *descriptor)
{
    DNN(dnn, cudnnBackendFinalize(descriptor));
    return descriptor;
}

/* Finalises what cuDNN is free to refuse. */
static bool accepted(const lks_dnn *dnn, void *descriptor)
{
    return lks_device_ok(dnn->device) && cudnnBackendFinalize(descriptor) == CUDNN_STATUS_SUCCESS;
}

static void *images(lks_dnn *dnn, int64_t id, int64_t count, int64_t channels, int64_t height, int64_t width)
{
    void *tensor = create(dnn, CUDNN_BACKEND_TENSOR_DESCRIPTOR);
    set(dnn, tensor, CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &(cudnnDataType_t){CUDNN_DATA_FLOAT});
    set(dnn, tensor, CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, 4, (int64_t[]){count, channels, height, width});
    set(dnn, tensor, CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, 4,
        (int64_t[]){height * width * channels, 1, width * channels, channels});
    set(dnn, tensor, CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1, &id);
    set(dnn, tensor, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, 1, &(int64_t){ALIGNMENT});
    return finalised(dnn, tensor);
}

static void *geometry(lks_dnn *dnn, const lks_window *g)
{
    void *window = create(dnn, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
    const int64_t padding[] = {g->pad_h, g->pad_w}, stride[] = {g->stride_h, g->stride_w};
    set(dnn, window, CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &(cudnnDataType_t){CUDNN_DATA_FLOAT});
    set(dnn, window, CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, 1,
        &(cudnnConvolutionMode_t){CUDNN_CROSS_CORRELATION});
    set(dnn, window, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, 1, &(int64_t){2});
    set(dnn, window, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, 2, padding);
    set(dnn, window, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, 2, padding);
    set(dnn, window, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, 2, stride);
    set(dnn, window, CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, 2, (int64_t[]){1, 1});
    return finalised(dnn, window);
}

typedef struct {
    cudnnBackendDescriptorType_t type;
    cudnnBackendAttributeName_t x, w, y, window, alpha, beta;
} operation_names;

#define ATTRIBUTE(direction, name) CUDNN_ATTR_OPERATION_CONVOLUTION_##direction##_##name
#define ATTRIBUTES(direction, x, w, y)                                                                                 \
    ATTRIBUTE(direction, x), ATTRIBUTE(direction, w), ATTRIBUTE(direction, y), ATTRIBUTE(direction, CONV_DESC),        \
        ATTRIBUTE(direction, ALPHA), ATTRIBUTE(direction, BETA)

static const operation_names names_by_kind[LKS_OP_KIND_COUNT] = {
    [LKS_OP_CONV] = {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, ATTRIBUTES(FORWARD, X, W, Y)},
    [LKS_OP_CONV_DATA] = {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
                          ATTRIBUTES(BWD_DATA, DX, W, DY)},
    [LKS_OP_CONV_FILTER] = {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
                            ATTRIBUTES(BWD_FILTER, X, DW, DY)},
};

static void *graph_of(lks_dnn *dnn, const lks_convolution *c)
{
    const operation_names *names = &names_by_kind[c->kind];
    const lks_window *g = &c->window;
    void *operation = create(dnn, names->type), *graph = create(dnn, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    set_part(dnn, operation, names->x, images(dnn, X, c->events, c->channels, g->in_h, g->in_w));
    set_part(dnn, operation, names->w, images(dnn, W, c->filters, c->channels, g->filter_h, g->filter_w));
    set_part(dnn, operation, names->y, images(dnn, Y, c->events, c->filters, g->out_h, g->out_w));
    set_part(dnn, operation, names->window, geometry(dnn, g));
    set(dnn, operation, names->alpha, CUDNN_TYPE_FLOAT, 1, &(float){1});
    set(dnn, operation, names->beta, CUDNN_TYPE_FLOAT, 1, &(float){});
    set_part(dnn, graph, CUDNN_ATTR_OPERATIONGRAPH_OPS, finalised(dnn, operation));
    return graph;
}

static bool is_faithful(lks_dnn *dnn, void *configuration)
{
    void *engine = create(dnn, CUDNN_BACKEND_ENGINE_DESCRIPTOR);
    cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
    get(dnn, configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &engine);
    int64_t count =
        get(dnn, engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, LKS_COUNT(notes), notes);
    for (int64_t i = 0; i < count; i++) {
        bool rounds =
            notes[i] == CUDNN_NUMERICAL_NOTE_TENSOR_CORE || notes[i] == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS;
        if (notes[i] == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC ||
            notes[i] == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION || (rounds && dnn->precision == LKS_FP32))
            return false;
    }
    return true;
}

static bool build_plan(lks_dnn *dnn, void *configuration, lks_planned_convolution *planned)
{
    void *plan = planned->plan = create(dnn, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    set_part(dnn, plan, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
    set_part(dnn, plan, CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP, dnn->properties);
    return accepted(dnn, plan) &&
           get(dnn, plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &planned->workspace_bytes) &&
           planned->workspace_bytes <= MOST_WORKSPACE_BYTES;
}

static void meet_device(lks_dnn *dnn)
{
    DNN(dnn, cudnnCreate(&dnn->handle));
    dnn->properties = create(dnn, CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR);
    set(dnn, dnn->properties, CUDNN_ATTR_DEVICEPROP_DEVICE_ID, CUDNN_TYPE_INT32, 1, &dnn->device->index);
    finalised(dnn, dnn->properties);
}

/* The first engine that will do, by heuristic and never by timing, so that every run and rank gets the same one. */
bool lks_dnn_plan(lks_dnn *dnn, const lks_convolution *convolution, lks_planned_convolution *planned)
{
    if (!dnn->properties)
        meet_device(dnn);
    void *graph = graph_of(dnn, convolution), *heuristic = create(dnn, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    if (!accepted(dnn, graph))
        return false;
    set_part(dnn, heuristic, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph);
    set(dnn, heuristic, CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, 1,
        &(cudnnBackendHeurMode_t){CUDNN_HEUR_MODE_A});
    set_part(dnn, heuristic, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, dnn->properties);
    if (!accepted(dnn, heuristic))
        return false;

    void *configurations[MOST_ENGINES];
    for (int i = 0; i < MOST_ENGINES; i++)
        configurations[i] = create(dnn, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    int64_t count =
        get(dnn, heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, MOST_ENGINES, configurations);
    for (int64_t i = 0; i < count; i++) {
        if (is_faithful(dnn, configurations[i]) && build_plan(dnn, configurations[i], planned))
            return true;
    }
    return false;
}

void lks_dnn_bind(lks_dnn *dnn, lks_planned_convolution *planned, float *x, float *w, float *y)
{
    void *workspace = lks_device_allocate(dnn->device, (size_t)planned->workspace_bytes);
    void *pack = create(dnn, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    set(dnn, pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, OPERAND_COUNT, (int64_t[]){X, W, Y});
    set(dnn, pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, OPERAND_COUNT, (void *[]){x, w, y});
    set(dnn, pack, CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1, &workspace);
    planned->operands = finalised(dnn, pack);
}

void lks_dnn_run(lks_dnn *dnn, const lks_planned_convolution *planned, lks_lane lane)
{
    DNN(dnn, cudnnSetStream(dnn->handle, dnn->device->stream[lane]));
    DNN(dnn, cudnnBackendExecute(dnn->handle, planned->plan, planned->operands));
}

void lks_dnn_close(lks_dnn *dnn)
{
    for (int i = dnn->descriptors.count - 1; i >= 0; i--)
        cudnnBackendDestroyDescriptor(dnn->descriptors.at[i]);
    free(dnn->descriptors.at);
    if (dnn->handle)
        cudnnDestroy(dnn->handle);
}
