#include "core/schedule.h"

#include <math.h>

lks_convergence lks_convergence_start(double loss)
{
    return (lks_convergence){.best_loss = isfinite(loss) ? loss : INFINITY};
}

bool lks_convergence_update(lks_convergence *convergence, const lks_phase *phase, double loss, int64_t epochs)
{
    if (loss < convergence->best_loss) {
        *convergence = (lks_convergence){.best_loss = loss, .rate_cuts = convergence->rate_cuts};
        return true;
    }
    convergence->stale_epochs += epochs;
    convergence->plateau_epochs += epochs;
    if (phase->schedule == LKS_RATE_PLATEAU && convergence->plateau_epochs >= phase->plateau_epochs) {
        convergence->rate_cuts++;
        convergence->plateau_epochs = 0;
    }
    return false;
}

bool lks_phase_has_converged(const lks_phase *phase, const lks_convergence *convergence)
{
    return convergence->stale_epochs > phase->convergence_steps;
}

bool lks_phase_validates(const lks_phase *phase, int64_t epoch)
{
    return epoch % phase->test_repetitions == 0 || epoch == phase->max_epochs;
}

double lks_phase_rate(const lks_phase *phase, const lks_convergence *convergence, int64_t steps_per_epoch,
                      int64_t number)
{
    double step = (double)number, warmup = phase->warmup_epochs * (double)steps_per_epoch;
    double rate = phase->learning_rate, least = phase->min_learning_rate;
    if (phase->schedule == LKS_RATE_PLATEAU)
        rate = fmax(rate * pow(phase->plateau_factor, (double)convergence->rate_cuts), least);
    if (step <= warmup)
        return rate * step / warmup;
    if (phase->schedule != LKS_RATE_COSINE)
        return rate;
    /* Measured at the step's start, so that the last step still moves. */
    double along = fmax(step - 1 - warmup, 0) / ((double)phase->max_epochs * (double)steps_per_epoch - warmup);
    return least + (rate - least) * (1 + cos(M_PI * along)) / 2;
}
