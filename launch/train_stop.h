/* When a job should save and stop: on a signal, or shortly before its time is up. */
#ifndef LKS_LAUNCH_TRAIN_STOP_H
#define LKS_LAUNCH_TRAIN_STOP_H
#include "core/status.h"

/* Starts the job's clock, and makes USR1, TERM and INT requests to stop. A second INT ends the process. */
void lks_stop_listen(void);
/* For work that has nothing to save: exits with LKS_UNFINISHED once TERM or INT has waited for two seconds. */
void lks_stop_exit_if_urged(void);

typedef struct {
    double end;      /* on the clock of lks_now; infinite if there is no limit */
    double reserve;  /* for the launcher to wind up */
    double start_up; /* seconds until the first check */
    double last_check, longest_gap;
} lks_stop;

/* `limit` counts from lks_stop_listen, and is 0 for none. The end of a SLURM job holds in any case. */
lks_stop lks_stop_plan(double limit);
/* LKS_UNFINISHED, with the reason, after a signal or if by the next check `needed_seconds` would not be left. */
lks_status lks_stop_check(lks_stop *stop, double needed_seconds, lks_error *err);

#endif
