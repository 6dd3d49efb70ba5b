/* The other ranks' GPUs: sums over them, by NCCL or through the host, and waits that cannot hang. */
#ifndef LKS_CUDA_PEERS_H
#define LKS_CUDA_PEERS_H
#include "core/reducer.h"
#include "kernels/cuda/device.h"

typedef struct {
    lks_device *device;
    lks_reducer *reducer; /* NULL if this replica works alone */
    struct ncclComm *nccl;
    const char *route; /* for the engine's description */
    void *staging;     /* pinned, for sums through the host */
    cudaEvent_t idle;
} lks_peers;

/* Device values to be replaced by their sum over all ranks. */
typedef struct {
    void *values;
    int64_t count;
    bool doubles;
} lks_sum;

/* Collective if there is a reducer, whose ranks must all have a working device. */
void lks_peers_open(lks_peers *peers, lks_device *device, lks_reducer *reducer);
void lks_peers_close(lks_peers *peers);

/* With NCCL: queues the sum, which may be captured. */
void lks_peers_queue_sum(lks_peers *peers, lks_sum sum, lks_lane lane);
/* Without: waits for the main lane, sums, and queues the copy back. */
void lks_peers_sum_on_host(lks_peers *peers, lks_sum sum);

/* These fail if NCCL does, or at the reducer's deadline. */
void lks_peers_wait(lks_peers *peers, cudaEvent_t event);
void lks_peers_wait_idle(lks_peers *peers);

#endif
