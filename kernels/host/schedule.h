/* A program's operations bound to kernels, and grouped for the cache. */
#ifndef LKS_KERNELS_HOST_SCHEDULE_H
#define LKS_KERNELS_HOST_SCHEDULE_H
#include "kernels/host/kernels.h"

typedef struct {
    lks_call *call;
    int call_count;
    int64_t tile; /* events that a thread takes through a whole stage at once; 0 for all of its own */
} lks_schedule;

/* False if out of memory. Adds to the setup's sizes. Free the schedule either way. */
bool lks_schedule_build(lks_schedule *schedule, const lks_plan *plan, const lks_program *program,
                        const lks_kernels *kernels, lks_setup *setup);
void lks_schedule_free(lks_schedule *schedule);

#endif
