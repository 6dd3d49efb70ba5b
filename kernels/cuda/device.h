/* One rank's GPU: its streams, its memory and its first failure.
 *
 * A failure is kept, and makes later calls do nothing, so code that builds or queues work checks only once, at its end.
 */
#ifndef LKS_CUDA_DEVICE_H
#define LKS_CUDA_DEVICE_H
#include "core/status.h"

#include <cuda_runtime_api.h>
#include <stdint.h>

#define LKS_LIST(type)                                                                                                 \
    struct {                                                                                                           \
        type *at;                                                                                                      \
        int count;                                                                                                     \
    }

/* Appends an item, unless the device has failed or does so now. */
#define LKS_PUSH(device, list, ...)                                                                                    \
    do {                                                                                                               \
        (list).at = lks_device_grow((device), (list).at, (list).count, sizeof(typeof(*(list).at)));                    \
        if (lks_device_ok(device))                                                                                     \
            (list).at[(list).count++] = (__VA_ARGS__);                                                                 \
    } while (0)

/* Streams. The side lane makes wide layers' weight gradients, and the wire lane sums gradients over ranks. */
typedef enum { LKS_MAIN_LANE, LKS_SIDE_LANE, LKS_WIRE_LANE, LKS_COPY_LANE, LKS_LANE_COUNT } lks_lane;

typedef struct {
    void *start;
    bool pinned;
} lks_allocation;

typedef struct {
    lks_status status;
    lks_error error;
    int index, count; /* among the GPUs that this rank sees */
    struct cudaDeviceProp properties;
    cudaStream_t stream[LKS_LANE_COUNT];
    cudaEvent_t link;
    LKS_LIST(lks_allocation) allocations;
    size_t held; /* bytes of device memory */
} lks_device;

static inline bool lks_device_ok(const lks_device *device)
{
    return device->status == LKS_OK;
}

#define lks_device_fail(device, why, ...)                                                                              \
    ((void)(lks_device_ok(device) && ((device)->status = lks_fail(&(device)->error, (why), __VA_ARGS__))))

/* Makes a call of the CUDA runtime, unless the device has failed. True if all is still well. */
#define LKS_CUDA(device, call) lks_device_check((device), lks_device_ok(device) ? (call) : cudaSuccess, #call)
bool lks_device_check(lks_device *device, cudaError_t result, const char *call);
lks_status lks_device_report(const lks_device *device, lks_error *err);

/* Picks the GPU and reads its properties, without using it. `device` starts zeroed. */
void lks_device_choose(lks_device *device, int local_rank);
void lks_device_open(lks_device *device, cudaError_t (*load_kernels)(void));
void lks_device_close(lks_device *device);

size_t lks_device_free_bytes(lks_device *device);
/* Fails unless so much more memory is free. */
void lks_device_expect(lks_device *device, size_t bytes);
/* Memory lasts until the device is closed. These give NULL on failure. The first is zeroed, in the main lane's order.
 */
void *lks_device_allocate(lks_device *device, size_t bytes);
void *lks_device_pinned(lks_device *device, size_t bytes);
void *lks_device_upload(lks_device *device, const void *values, size_t bytes);
/* As lks_device_upload, but a lack of room is no failure. */
void *lks_device_try_upload(lks_device *device, const void *values, size_t bytes);
/* Copies in either direction after the main lane's work, and waits. */
void lks_device_copy(lks_device *device, void *to, const void *from, size_t bytes);

/* Later work in `lane` waits for the work so far in `awaited`. */
void lks_device_link(lks_device *device, lks_lane lane, lks_lane awaited);

void *lks_device_grow(lks_device *device, void *items, int count, size_t size);
/* Zeroed host memory, which the caller frees. */
void *lks_device_calloc(lks_device *device, size_t count, size_t size);

#endif
