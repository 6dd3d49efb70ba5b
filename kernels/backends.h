/* Chooses a back end. */
#ifndef LKS_KERNELS_BACKENDS_H
#define LKS_KERNELS_BACKENDS_H
#include "core/engine.h"

/* Collective if the config has a reducer: fails on all ranks or on none. The caller owns *out, and keeps the plan and
 * the reducer for as long. A back end or precision that cannot be had is LKS_ERR_INPUT. */
lks_status lks_engine_create(const lks_plan *plan, const lks_engine_config *config, lks_engine **out, lks_error *err);

#endif
