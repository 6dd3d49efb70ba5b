#include "kernels/cuda/peers.h"

#include "core/clock.h"
#include "core/util.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STAGING_BYTES = 16 << 20 };

#ifdef LKS_WITH_NCCL
#include <nccl.h>
#include <signal.h>

static void check(lks_peers *peers, ncclResult_t result)
{
    if (result != ncclSuccess)
        lks_device_fail(peers->device, LKS_ERR_RUN, "NCCL failed: %s (%s); --reducer mpi does without it",
                        ncclGetErrorString(result), ncclGetLastError(nullptr));
}

static void give_up(union sigval context)
{
    lks_reducer *reducer = context.sival_ptr;
    lks_error reason;
    lks_error_set(&reason,
                  "NCCL has not connected the GPUs in %g s (--deadline); NCCL_DEBUG=INFO shows why, and "
                  "--reducer mpi does without it",
                  reducer->deadline_seconds);
    reducer->abort(reducer, reason.text);
}

/* NCCL blocks while it connects, so a timer's thread keeps the deadline. The caller deletes the timer. */
static timer_t start_watch(lks_reducer *reducer)
{
    timer_t timer = nullptr;
    struct sigevent action = {
        .sigev_notify = SIGEV_THREAD, .sigev_notify_function = give_up, .sigev_value.sival_ptr = reducer};
    if (timer_create(CLOCK_MONOTONIC, &action, &timer) != 0)
        reducer->abort(reducer, "no timer could be made for NCCL's deadline");
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = (time_t)ceil(fmin(reducer->deadline_seconds, 1e9))},
                  nullptr);
    return timer;
}

/* NCCL refuses two ranks on one GPU, unless it is told that they are on different hosts. */
typedef struct {
    cudaUUID_t gpu;
    char host[48];
} seat;

typedef struct {
    seat seat;
    ncclUniqueId id;
} greeting;

static int by_seat(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(seat));
}

static bool any_share_a_gpu(greeting *all, int ranks)
{
    qsort(all, (size_t)ranks, sizeof *all, by_seat);
    for (int rank = 1; rank < ranks; rank++) {
        if (by_seat(&all[rank - 1], &all[rank]) == 0)
            return true;
    }
    return false;
}

static void connect_gpus(lks_peers *peers)
{
    lks_device *device = peers->device;
    lks_reducer *reducer = peers->reducer;
    greeting mine = {.seat.gpu = device->properties.uuid};
    const char *host = getenv("NCCL_HOSTID");
    snprintf(mine.seat.host, sizeof mine.seat.host, "%s", host ? host : "");
    if (reducer->rank == 0)
        check(peers, ncclGetUniqueId(&mine.id));
    greeting *all = lks_device_calloc(device, (size_t)reducer->ranks, sizeof *all);
    device->status = reducer->agree(reducer, device->status, &device->error);
    if (all && lks_device_ok(device)) {
        reducer->all_gather(reducer, &mine, sizeof mine, all);
        ncclUniqueId id = all[0].id;
        if (any_share_a_gpu(all, reducer->ranks)) {
            peers->route = ", MPI as ranks share a GPU";
        } else {
            timer_t watch = start_watch(reducer);
            check(peers, ncclCommInitRank(&peers->nccl, reducer->ranks, id, reducer->rank));
            timer_delete(watch);
            peers->route = ", NCCL";
        }
    }
    free(all);
}

static void disconnect(lks_peers *peers)
{
    if (lks_device_ok(peers->device))
        ncclCommDestroy(peers->nccl);
    else
        ncclCommAbort(peers->nccl);
}

static void look_for_failure(lks_peers *peers)
{
    ncclResult_t state = ncclSuccess;
    check(peers, ncclCommGetAsyncError(peers->nccl, &state));
    check(peers, state);
}

void lks_peers_queue_sum(lks_peers *peers, lks_sum sum, lks_lane lane)
{
    if (!lks_device_ok(peers->device))
        return;
    /* The first sum of each size may make new connections. */
    timer_t watch = start_watch(peers->reducer);
    check(peers, ncclAllReduce(sum.values, sum.values, (size_t)sum.count, sum.doubles ? ncclDouble : ncclFloat, ncclSum,
                               peers->nccl, peers->device->stream[lane]));
    timer_delete(watch);
}
#else
static void connect_gpus(lks_peers *peers)
{
    peers->route = ", MPI as this build lacks NCCL";
}

static void disconnect(lks_peers *)
{
}

static void look_for_failure(lks_peers *)
{
}

void lks_peers_queue_sum(lks_peers *peers, lks_sum, lks_lane)
{
    lks_device_fail(peers->device, LKS_ERR_RUN, "this build lacks NCCL");
}
#endif

void lks_peers_open(lks_peers *peers, lks_device *device, lks_reducer *reducer)
{
    *peers = (lks_peers){device, reducer, .route = reducer ? ", MPI" : ""};
    if (reducer && !reducer->mpi_only)
        connect_gpus(peers);
    if (reducer && !peers->nccl)
        peers->staging = lks_device_pinned(device, STAGING_BYTES);
    LKS_CUDA(device, cudaEventCreateWithFlags(&peers->idle, cudaEventDisableTiming));
}

void lks_peers_close(lks_peers *peers)
{
    if (peers->nccl)
        disconnect(peers);
    if (peers->idle)
        cudaEventDestroy(peers->idle);
}

void lks_peers_sum_on_host(lks_peers *peers, lks_sum sum)
{
    lks_device *device = peers->device;
    int64_t size = sum.doubles ? sizeof(double) : sizeof(float), piece = STAGING_BYTES / size;
    for (int64_t done = 0; done < sum.count; done += piece) {
        int64_t count = lks_min(piece, sum.count - done);
        char *values = (char *)sum.values + done * size;
        lks_device_copy(device, peers->staging, values, (size_t)(count * size));
        if (!lks_device_ok(device))
            return;
        if (sum.doubles)
            peers->reducer->sum(peers->reducer, peers->staging, count);
        else
            peers->reducer->sum_floats(peers->reducer, peers->staging, count);
        LKS_CUDA(device, cudaMemcpyAsync(values, peers->staging, (size_t)(count * size), cudaMemcpyDefault,
                                         device->stream[LKS_MAIN_LANE]));
    }
}

void lks_peers_wait(lks_peers *peers, cudaEvent_t event)
{
    lks_device *device = peers->device;
    if (!peers->nccl) {
        LKS_CUDA(device, cudaEventSynchronize(event));
        return;
    }
    for (double began = lks_now(); lks_device_ok(device); sched_yield()) {
        cudaError_t state = cudaEventQuery(event);
        if (state != cudaErrorNotReady) {
            lks_device_check(device, state, "a training step");
            return;
        }
        look_for_failure(peers);
        if (lks_now() - began > peers->reducer->deadline_seconds)
            lks_device_fail(
                device, LKS_ERR_RUN,
                "an NCCL all-reduce has not ended in %g s (--deadline): another rank or its GPU has stalled",
                peers->reducer->deadline_seconds);
    }
}

void lks_peers_wait_idle(lks_peers *peers)
{
    LKS_CUDA(peers->device, cudaEventRecord(peers->idle, peers->device->stream[LKS_MAIN_LANE]));
    lks_peers_wait(peers, peers->idle);
}
