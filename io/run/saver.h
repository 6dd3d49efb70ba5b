/* Saves a run in a thread of its own, while training goes on. */
#ifndef LKS_IO_RUN_SAVER_H
#define LKS_IO_RUN_SAVER_H
#include "io/run/folder.h"

#include <pthread.h>

/* Set the folder and the run, and zero the rest. */
typedef struct {
    lks_folder *folder;
    lks_run *run;
    lks_state state; /* what to save: fill it while the saver is idle, and free it at the end */
    bool busy;
    double began, seconds; /* of the save under way, and what the last one took */

    pthread_t thread;
    lks_outcome outcome;
    lks_status status;
    lks_error error;
} lks_saver;

/* The saver must be idle. Until it is again, no other thread may call HDF5, which is not always built for threads. */
lks_status lks_saver_start(lks_saver *saver, lks_outcome outcome, lks_error *err);
/* Waits up to a second, if `patient`, for the saver to become idle. Returns the failure of any save that has ended. */
lks_status lks_saver_poll(lks_saver *saver, bool patient, lks_error *err);

#endif
