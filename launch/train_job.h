/* A batch job around the trainer: it shows progress, saves as it goes, and stops in time. */
#ifndef LKS_LAUNCH_TRAIN_JOB_H
#define LKS_LAUNCH_TRAIN_JOB_H
#include "io/run/saver.h"
#include "launch/progress.h"
#include "launch/train_stop.h"
#include "launch/trainer/trainer.h"

/* Set the first group, and zero the rest. */
typedef struct {
    lks_dist *dist;
    lks_folder *folder; /* on rank 0 */
    const char *out;
    double save_interval;
    lks_stop stop;
    lks_progress progress; /* shown where the tables are */

    lks_saver saver;
    double last_save;
} lks_job;

lks_trainer_hooks lks_job_hooks(lks_job *job);
/* Collective. Runs a trainer that has the job's hooks, and saves however that ends. */
lks_status lks_job_run(lks_job *job, lks_trainer *trainer, lks_error *err);

#endif
