/* Loads the GPU back end, lockstep-cuda.so, from the program's folder or from $LOCKSTEP_CUDA_MODULE. */
#ifndef LKS_KERNELS_GPU_H
#define LKS_KERNELS_GPU_H
#include "core/engine.h"

/* As lks_engine_create. */
lks_status lks_gpu_engine_create(const lks_plan *plan, const lks_engine_config *config, lks_engine **out,
                                 lks_error *err);
/* Names the GPU that this rank of a host would use, or says why it has none. */
void lks_gpu_describe(int local_rank, char *text, size_t size);

#endif
