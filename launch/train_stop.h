/* When a job should save and stop: on request, or shortly before its time is up. */
#ifndef LKS_LAUNCH_TRAIN_STOP_H
#define LKS_LAUNCH_TRAIN_STOP_H
#include "core/status.h"

/* Asks the audience; NULL to go on. */
const char *lks_stop_cause(bool can_save);

typedef struct {
    double end;      /* on the clock of lks_now; infinite if there is no limit */
    double reserve;  /* for the launcher to wind up */
    double began;    /* when the work on this run did */
    double start_up; /* seconds from then until the first check */
    double last_check, longest_gap;
} lks_stop;

/* `limit` counts from the audience's beginning, and is 0 for none. The end of a SLURM job holds in any case. */
lks_stop lks_stop_plan(double limit);
/* LKS_UNFINISHED, with the reason, on request or if by the next check `needed_seconds` would not be left. */
lks_status lks_stop_check(lks_stop *stop, double needed_seconds, lks_error *err);

#endif
