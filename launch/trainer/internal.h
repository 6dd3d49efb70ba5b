/* What the trainer's files share. Each function is collective unless it says otherwise. */
#ifndef LKS_LAUNCH_TRAINER_INTERNAL_H
#define LKS_LAUNCH_TRAINER_INTERNAL_H
#include "launch/trainer/trainer.h"

/* Agrees on a local status, and returns any rank's failure to the caller. */
#define LKS_TRY_ALL(trainer, call, err) LKS_TRY(lks_dist_agree((trainer)->dist, (call), (err)))

/* model.c; not collective. */

/* Builds run.model from the options and the data's schema, and describes both in `run`. */
lks_status lks_trainer_build_model(lks_trainer *trainer, lks_error *err);
/* Adds what is known once the rows have been read. */
lks_status lks_trainer_describe_rows(lks_trainer *trainer, lks_error *err);

/* footprint.c; not collective. */

/* Needs the built model, before its parameters take up memory. `events` is how many there are to train on. */
lks_status lks_trainer_check_footprint(const lks_trainer *trainer, int64_t events, lks_error *err);

/* resume.c; not collective. */

/* Refuses, by name, what differs between the saved settings and those that `run` has so far. */
lks_status lks_trainer_match_settings(const lks_run *run, const lks_run *saved, lks_error *err);
lks_status lks_trainer_restore(lks_trainer *trainer, const lks_run *saved, lks_error *err);

/* phase.c */

/* Roughly, for one event's forward and backward passes; not collective. */
double lks_trainer_event_operations(const lks_net *net);
/* The threads that this rank may use outside the steps. */
int lks_trainer_cores(const lks_trainer *trainer);
/* Plans for the data's rows; not collective. `phase` may be NULL for a plan that only infers one row. */
lks_status lks_trainer_plan(const lks_trainer *trainer, const lks_phase *phase, lks_plan **out, lks_error *err);
/* Refuses at once a back end that cannot be had. */
lks_status lks_trainer_try_backend(lks_trainer *trainer, lks_error *err);
/* Builds the engine of the position's phase, and loads the state's current blocks. */
lks_status lks_trainer_open_phase(lks_trainer *trainer, lks_error *err);
void lks_trainer_close_phase(lks_trainer *trainer);
/* Not collective. Whether groups of ranks train apart between averagings. */
bool lks_trainer_steps_locally(const lks_trainer *trainer);

/* steps.c */

/* Trains to the end of the stint or of the epoch. */
lks_status lks_trainer_run_stint(lks_trainer *trainer, lks_error *err);
/* Not collective. Seconds since the last call. */
double lks_trainer_lap(lks_trainer *trainer);

/* validation.c */

/* Makes the engine's net the best so far, with its validation loss. */
lks_status lks_trainer_set_baseline(lks_trainer *trainer, lks_error *err);
/* Validates the epoch that has just ended, `epochs` after the last validation. */
lks_status lks_trainer_validate(lks_trainer *trainer, int64_t epochs, lks_error *err);
/* Not collective. Marks the run as diverged, and fails. */
lks_status lks_trainer_diverge(lks_trainer *trainer, const char *what, int64_t epoch, lks_error *err);

#endif
