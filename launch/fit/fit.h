/* Fits a model's transforms to training rows that are spread over the ranks. */
#ifndef LKS_LAUNCH_FIT_H
#define LKS_LAUNCH_FIT_H
#include "core/model.h"
#include "core/reducer.h"

/* Takes raw, labelled rows as core/plan.h lays them out, with their final weights. It neither keeps nor changes them.
 * Calls with different `thread` may run at once. */
typedef void (*lks_fit_visit)(void *visitor, int thread, const float *rows, int64_t count);

/* Shows each of this rank's training rows to `visit` once, in blocks of any size, with `thread` below `threads`. It is
 * called a few times, equally often on every rank, and may fail on one rank alone. */
typedef lks_status (*lks_fit_replay)(void *source, int threads, lks_fit_visit visit, void *visitor, lks_error *err);

/* Collective; fails on all ranks or on none. Sets the ranges of variables and targets in one pass, so call it even with
 * no transforms, then fits each step of model->transforms. Every rank gets the same bits, and the counts of ranks and
 * threads change at most the rounding. Memory does not grow with the rows. Of the reducer, NULL to work alone, it uses
 * `sum`, `all_gather` and `agree`. */
lks_status lks_fit_transforms(lks_model *model, lks_fit_replay replay, void *source, int threads, lks_reducer *reducer,
                              lks_error *err);

#endif
