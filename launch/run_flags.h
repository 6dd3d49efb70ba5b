/* The flags that say how ranks talk, and advice on where they run. */
#ifndef LKS_LAUNCH_RUN_FLAGS_H
#define LKS_LAUNCH_RUN_FLAGS_H
#include "launch/command.h"

typedef struct {
    int reducer;
    int64_t threads;
    double deadline;
} lks_run_args;

/* For a lks_flag_group whose struct is a lks_run_args. */
extern const lks_flag lks_run_flags[];

lks_dist_config lks_run_args_config(const lks_run_args *args);
int lks_run_args_threads(const lks_run_args *args, const lks_dist *dist);
/* Prints a warning, with the flag that fixes it, for each way in which the placement wastes time. Returns how many. */
int lks_warn_of_placement(const lks_dist *dist, const lks_run_args *args, bool of_idle_cpus);

#endif
