/* The real cuDNN plans the benchmark's convolutions for an H100, which needs no GPU. */
#include "core/util.h"
#include "kernels/cuda/dnn.h"
#include "tests/support/suite.h"

#include <cudnn.h>

static const char h100[] =
    "{\"deviceVer\":900,\"multiProcessorCount\":132,\"warpSize\":32,\"maxSharedMemoryPerBlock\":49152,"
    "\"maxSharedMemoryPerBlockOptin\":232448,\"reservedSharedMemoryPerBlock\":1024,\"maxRegistersPerSM\":65536,"
    "\"maxCtasPerSM\":32,\"maxThreadsPerBlock\":1024,\"maxThreadsPerSM\":2048,\"maxBlockSize\":[1024,1024,64],"
    "\"regsPerBlock\":65536,\"totalGlobalMem\":85000000000,\"smClockRateKHz\":1980000,\"l2CacheSize\":52428800,"
    "\"maxGridSize\":[2147483647,65535,65535],\"memClockRateKHz\":2619000,\"oriMultiProcessorCount\":132,"
    "\"pciDeviceId\":9008,\"isTccDriver\":0,\"supportCoopLaunch\":1,\"cudaDeviceId\":0,\"driverVer\":13000,"
    "\"deviceName\":\"NVIDIA H100 80GB HBM3\"}";

static const struct {
    int side, events, channels, filters;
} layers[] = {{16, 100, 1, 10}, {16, 100, 10, 10}, {28, 128, 1, 32}, {14, 128, 32, 64}, {14, 4096, 32, 64}};

START_TEST(each_direction_has_a_deterministic_plan)
{
    lks_device device = {};
    lks_dnn dnn = {.device = &device, .precision = _i ? LKS_TF32 : LKS_FP32};
    ck_assert(!cudnnBackendCreateDescriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, &dnn.properties));
    ck_assert(!cudnnBackendSetAttribute(dnn.properties, CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR,
                                        sizeof h100, h100));
    ck_assert(!cudnnBackendFinalize(dnn.properties));
    const lks_op_kind kinds[] = {LKS_OP_CONV, LKS_OP_CONV_DATA, LKS_OP_CONV_FILTER};
    for (int l = 0; l < LKS_COUNT(layers); l++) {
        int side = layers[l].side;
        for (int k = 0; k < LKS_COUNT(kinds); k++) {
            lks_convolution convolution = {kinds[k],
                                           {side, side, side, side, 3, 3, 1, 1, 1, 1},
                                           layers[l].events,
                                           layers[l].channels,
                                           layers[l].filters};
            lks_planned_convolution planned;
            ck_assert_msg(lks_dnn_plan(&dnn, &convolution, &planned), "layer %d, direction %d: %s", l, k,
                          device.error.text);
        }
    }
    lks_dnn_close(&dnn);
    cudnnBackendDestroyDescriptor(dnn.properties);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_direction_has_a_deterministic_plan, 0, 2);
}
