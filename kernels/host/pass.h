/* One pass through a schedule, and the update that follows. Every thread of the team makes each call. */
#ifndef LKS_KERNELS_HOST_PASS_H
#define LKS_KERNELS_HOST_PASS_H
#include "kernels/host/schedule.h"

/* What the threads share. */
typedef struct {
    const lks_plan *plan;
    lks_kernels kernels;
    lks_optimizer optimizer;
    lks_reducer *reducer;
    lks_replica replica;
    const void *own_gradient;
    lks_parts parts;
    double square;
} lks_team;

void lks_team_barrier(const lks_worker *worker);
void lks_run_pass(lks_team *team, lks_worker *worker, const lks_schedule *schedule);
/* Collective. Ends in a barrier. */
void lks_run_update(lks_team *team, lks_worker *worker);

#endif
