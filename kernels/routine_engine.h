/* Runs routines on the CPU. */
#ifndef LKS_KERNELS_ROUTINE_ENGINE_H
#define LKS_KERNELS_ROUTINE_ENGINE_H
#include "core/engine.h"
#include "core/tensor/routine.h"

/* The fastest that this processor runs. */
lks_status lks_choose_tape_runner(lks_tape_runner **runner, lks_error *err);
/* An engine for one thread, which can only infer and has no plan. A row of `row_width` floats starts with each input's
 * values in turn, and an event's outputs follow one another likewise. Engines may share the routine. */
lks_status lks_routine_engine_create(const lks_routine *routine, int64_t row_width, lks_engine **out, lks_error *err);

#endif
