/* What the module lockstep-cuda.so exports. kernels/gpu.c loads it. */
#ifndef LKS_CUDA_ENGINE_H
#define LKS_CUDA_ENGINE_H
#include "core/engine.h"

/* As lks_engine_create. */
__attribute__((visibility("default"))) lks_status lks_cuda_engine_create(const lks_plan *plan,
                                                                         const lks_engine_config *config,
                                                                         lks_engine **out, lks_error *err);

/* Names the GPU that this rank of a host would use, or fails with the reason why it has none. */
__attribute__((visibility("default"))) lks_status lks_cuda_describe(int local_rank, char *text, size_t size,
                                                                    lks_error *err);

#endif
