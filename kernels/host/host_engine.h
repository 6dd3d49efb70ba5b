/* The engine of the back ends that run on the host's cores. */
#ifndef LKS_KERNELS_HOST_HOST_ENGINE_H
#define LKS_KERNELS_HOST_HOST_ENGINE_H
#include "kernels/host/kernels.h"

/* As lks_engine_create. The table is copied. */
lks_status lks_host_engine_create(const lks_plan *plan, const lks_engine_config *config, const lks_kernels *kernels,
                                  lks_engine **out, lks_error *err);

#endif
