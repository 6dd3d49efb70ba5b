#include "kernels/cuda/device.h"

#include <stdlib.h>
#include <string.h>

bool lks_device_check(lks_device *device, cudaError_t result, const char *call)
{
    if (result != cudaSuccess)
        lks_device_fail(device, LKS_ERR_RUN, "GPU %d failed in %.*s: %s", device->index, (int)strcspn(call, "("), call,
                        cudaGetErrorString(result));
    return lks_device_ok(device);
}

lks_status lks_device_report(const lks_device *device, lks_error *err)
{
    if (!lks_device_ok(device))
        *err = device->error;
    return device->status;
}

static void explain_absence(lks_device *device, cudaError_t result)
{
    int driver = 0;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    cudaDriverGetVersion(&driver);
    if (driver == 0)
        lks_device_fail(device, LKS_ERR_INPUT, "this host has no NVIDIA driver");
    else if (result == cudaErrorInsufficientDriver)
        lks_device_fail(device, LKS_ERR_INPUT, "the NVIDIA driver is for CUDA %d.%d, and this build needs CUDA %d",
                        driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    else if (visible)
        lks_device_fail(device, LKS_ERR_INPUT, "%s, with CUDA_VISIBLE_DEVICES='%s'", cudaGetErrorString(result),
                        visible);
    else
        lks_device_fail(device, LKS_ERR_INPUT, "%s", cudaGetErrorString(result));
}

void lks_device_choose(lks_device *device, int local_rank)
{
    cudaError_t result = cudaGetDeviceCount(&device->count);
    if (result != cudaSuccess || device->count < 1) {
        explain_absence(device, result == cudaSuccess ? cudaErrorNoDevice : result);
        return;
    }
    device->index = local_rank % device->count;
    lks_device_check(device, cudaGetDeviceProperties(&device->properties, device->index), "cudaGetDeviceProperties");
}

void lks_device_open(lks_device *device, cudaError_t (*load_kernels)(void))
{
    if (!lks_device_ok(device))
        return;
    const struct cudaDeviceProp *gpu = &device->properties;
    cudaError_t result = cudaSetDevice(device->index);
    if (result == cudaSuccess)
        result = load_kernels();
    if (result == cudaErrorNoKernelImageForDevice || result == cudaErrorInvalidDeviceFunction)
        lks_device_fail(device, LKS_ERR_INPUT,
                        "this build has no code for the %s; configure it with -DCMAKE_CUDA_ARCHITECTURES=%d%d",
                        gpu->name, gpu->major, gpu->minor);
    else if (result != cudaSuccess)
        lks_device_fail(device, LKS_ERR_INPUT, "GPU %d (%s) cannot be used: %s", device->index, gpu->name,
                        cudaGetErrorString(result));
    for (int lane = 0; lane < LKS_LANE_COUNT; lane++)
        LKS_CUDA(device, cudaStreamCreateWithFlags(&device->stream[lane], cudaStreamNonBlocking));
    LKS_CUDA(device, cudaEventCreateWithFlags(&device->link, cudaEventDisableTiming));
}

static void release(lks_allocation allocation)
{
    if (allocation.pinned)
        cudaFreeHost(allocation.start);
    else
        cudaFree(allocation.start);
}

void lks_device_close(lks_device *device)
{
    for (int i = 0; i < device->allocations.count; i++)
        release(device->allocations.at[i]);
    free(device->allocations.at);
    for (int lane = 0; lane < LKS_LANE_COUNT && device->stream[lane]; lane++)
        cudaStreamDestroy(device->stream[lane]);
    if (device->link)
        cudaEventDestroy(device->link);
}

size_t lks_device_free_bytes(lks_device *device)
{
    size_t unused = 0, total = 0;
    LKS_CUDA(device, cudaMemGetInfo(&unused, &total));
    return unused;
}

static void run_out(lks_device *device, size_t bytes)
{
    size_t available = device->held + lks_device_free_bytes(device);
    lks_device_fail(device, LKS_ERR_INPUT,
                    "the net needs at least %.3g GB of memory on each GPU, and GPU %d (%s) has %.3g GB free; use a "
                    "smaller BatchSize or net, or more GPUs",
                    1e-9 * (double)(device->held + bytes), device->index, device->properties.name,
                    1e-9 * (double)available);
}

void lks_device_expect(lks_device *device, size_t bytes)
{
    if (bytes > lks_device_free_bytes(device))
        run_out(device, bytes);
}

static void *keep(lks_device *device, lks_allocation allocation)
{
    LKS_PUSH(device, device->allocations, allocation);
    if (lks_device_ok(device))
        return allocation.start;
    release(allocation);
    return nullptr;
}

static void *try_allocate(lks_device *device, size_t bytes)
{
    void *start = nullptr;
    if (!lks_device_ok(device))
        return nullptr;
    cudaError_t result = cudaMalloc(&start, bytes > 0 ? bytes : 1);
    if (result == cudaErrorMemoryAllocation) {
        cudaGetLastError();
        return nullptr;
    }
    if (!lks_device_check(device, result, "cudaMalloc"))
        return nullptr;
    device->held += bytes;
    return keep(device, (lks_allocation){start, false});
}

void *lks_device_allocate(lks_device *device, size_t bytes)
{
    void *start = try_allocate(device, bytes);
    if (!start)
        run_out(device, bytes);
    LKS_CUDA(device, cudaMemsetAsync(start, 0, bytes, device->stream[LKS_MAIN_LANE]));
    return start;
}

void *lks_device_pinned(lks_device *device, size_t bytes)
{
    void *start = nullptr;
    return LKS_CUDA(device, cudaMallocHost(&start, bytes)) ? keep(device, (lks_allocation){start, true}) : nullptr;
}

void lks_device_copy(lks_device *device, void *to, const void *from, size_t bytes)
{
    if (bytes > 0)
        LKS_CUDA(device, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, device->stream[LKS_MAIN_LANE]));
    LKS_CUDA(device, cudaStreamSynchronize(device->stream[LKS_MAIN_LANE]));
}

void *lks_device_try_upload(lks_device *device, const void *values, size_t bytes)
{
    void *start = try_allocate(device, bytes);
    if (start)
        lks_device_copy(device, start, values, bytes);
    return start;
}

void *lks_device_upload(lks_device *device, const void *values, size_t bytes)
{
    void *start = lks_device_try_upload(device, values, bytes);
    if (!start)
        run_out(device, bytes);
    return start;
}

void lks_device_link(lks_device *device, lks_lane lane, lks_lane awaited)
{
    LKS_CUDA(device, cudaEventRecord(device->link, device->stream[awaited]));
    LKS_CUDA(device, cudaStreamWaitEvent(device->stream[lane], device->link, 0));
}

/* Lists grow when their count reaches a power of two. */
void *lks_device_grow(lks_device *device, void *items, int count, size_t size)
{
    if (!lks_device_ok(device) || (count & (count - 1)) != 0)
        return items;
    void *grown = realloc(items, (count > 0 ? 2 * (size_t)count : 1) * size);
    if (!grown)
        device->status = lks_out_of_memory(&device->error);
    return grown ? grown : items;
}

void *lks_device_calloc(lks_device *device, size_t count, size_t size)
{
    void *start = lks_device_ok(device) ? calloc(count + 1, size) : nullptr;
    if (!start)
        lks_device_fail(device, LKS_ERR_RUN, "out of memory");
    return start;
}
