/* The learning rate through a phase, and when the phase ends. */
#ifndef LKS_CORE_SCHEDULE_H
#define LKS_CORE_SCHEDULE_H
#include "core/options/options.h"

/* What a phase's validations have shown so far. */
typedef struct {
    double best_loss;
    int64_t stale_epochs;   /* since the best loss */
    int64_t plateau_epochs; /* since the best loss or the last cut of the rate */
    int64_t rate_cuts;
} lks_convergence;

/* `loss` is that of the net before the phase. Any finite loss beats one that is not finite. */
lks_convergence lks_convergence_start(double loss);
/* Takes the loss `epochs` after the one before. Returns whether it is the best so far. */
bool lks_convergence_update(lks_convergence *convergence, const lks_phase *phase, double loss, int64_t epochs);
bool lks_phase_has_converged(const lks_phase *phase, const lks_convergence *convergence);
/* Whether a validation follows this epoch, counted from 1. */
bool lks_phase_validates(const lks_phase *phase, int64_t epoch);
/* For step `number` of the phase, counted from 1. */
double lks_phase_rate(const lks_phase *phase, const lks_convergence *convergence, int64_t steps_per_epoch,
                      int64_t number);

#endif
