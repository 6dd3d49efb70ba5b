/* Brings rows and steps to the GPU, and outputs back.
 *
 * Lasting rows that fit are copied once, and then only their order travels. All else goes through two pinned buffers,
 * one being filled while the GPU works on the other. */
#ifndef LKS_CUDA_FEEDER_H
#define LKS_CUDA_FEEDER_H
#include "core/engine.h"
#include "kernels/cuda/pass.h"

typedef struct {
    char *host, *device;
    cudaEvent_t done;
    float *owed; /* where its outputs go once it is done, or NULL */
    size_t outputs_at, output_bytes;
} lks_parcel;

typedef struct {
    lks_rows host;
    const float *device; /* NULL if they did not fit */
} lks_resident;

typedef struct {
    lks_gpu_replica *replica;
    size_t room; /* in a parcel, after its steps */
    lks_parcel parcel[2];
    int turn;
    LKS_LIST(lks_resident) residents;
} lks_feeder;

void lks_feeder_open(lks_feeder *feeder, lks_gpu_replica *replica);
void lks_feeder_close(lks_feeder *feeder);
void lks_feeder_train(lks_feeder *feeder, const lks_pass *pass, const lks_feed *feed);
void lks_feeder_infer(lks_feeder *feeder, const lks_pass *pass, lks_rows rows, float *outputs);

#endif
