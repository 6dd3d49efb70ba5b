/* The loop over phases and epochs. It reads where it is from the position alone, so a resumed run takes the same path.
 */
#include "launch/trainer/internal.h"

#include <string.h>

static bool phase_is_over(const lks_trainer *trainer)
{
    const lks_position *at = &trainer->state.at;
    return at->epoch >= trainer->phase->max_epochs || lks_phase_has_converged(trainer->phase, &at->convergence);
}

bool lks_trainer_is_finished(const lks_trainer *trainer)
{
    return trainer->state.at.phase + 1 == trainer->config.options->phase_count && phase_is_over(trainer);
}

static void tell(const lks_trainer *trainer, void (*hook)(void *, const lks_trainer *))
{
    if (hook)
        hook(trainer->config.hooks.context, trainer);
}

static lks_status end_epoch(lks_trainer *trainer, lks_error *err)
{
    lks_position *at = &trainer->state.at;
    at->epoch++;
    at->step = 0;
    if (lks_phase_validates(trainer->phase, at->epoch))
        LKS_TRY(lks_trainer_validate(trainer, at->events / trainer->run.train_events, err));
    tell(trainer, trainer->config.hooks.epoch_ended);
    at->epoch_loss = 0;
    lks_trainset_seek(trainer->set, (int)at->phase, at->epoch, 0);
    return LKS_OK;
}

static lks_status run_phase(lks_trainer *trainer, lks_error *err)
{
    const lks_position *at = &trainer->state.at;
    const lks_trainer_hooks *hooks = &trainer->config.hooks;
    if (at->epoch == 0 && at->step == 0)
        LKS_TRY(lks_trainer_set_baseline(trainer, err));
    tell(trainer, hooks->phase_began);
    if (at->step < trainer->facts->steps_per_epoch)
        lks_trainset_seek(trainer->set, (int)at->phase, at->epoch, at->step);
    lks_trainer_lap(trainer);
    while (!phase_is_over(trainer)) {
        LKS_TRY(at->step < trainer->facts->steps_per_epoch ? lks_trainer_run_stint(trainer, err)
                                                           : end_epoch(trainer, err));
        tell(trainer, hooks->rested);
    }
    tell(trainer, hooks->phase_ended);
    return LKS_OK;
}

/* It starts from the best net, with a fresh optimiser. */
static lks_status open_next_phase(lks_trainer *trainer, lks_error *err)
{
    lks_state *state = &trainer->state;
    lks_dist_doing(trainer->dist, "starting the next phase");
    for (lks_block b = LKS_BLOCK_WEIGHTS; b <= LKS_BLOCK_STATISTICS; b++) {
        size_t bytes = lks_block_bytes(&trainer->run, b);
        if (lks_dist_rank(trainer->dist) == 0)
            memcpy(state->block[b], state->block[LKS_BLOCK_BEST_WEIGHTS + b], bytes);
        lks_dist_broadcast(trainer->dist, 0, state->block[b], bytes);
    }
    lks_trainer_close_phase(trainer);
    state->at = (lks_position){
        .phase = state->at.phase + 1, .best_row = state->at.best_row, .first_loss = state->at.first_loss};
    return lks_trainer_open_phase(trainer, err);
}

lks_status lks_trainer_run(lks_trainer *trainer, lks_error *err)
{
    LKS_TRY(run_phase(trainer, err));
    while (!lks_trainer_is_finished(trainer)) {
        LKS_TRY(open_next_phase(trainer, err));
        LKS_TRY(run_phase(trainer, err));
    }
    return LKS_OK;
}

lks_status lks_trainer_capture(const lks_trainer *trainer, bool best_only, lks_state *copy, lks_error *err)
{
    const lks_state *state = &trainer->state;
    LKS_TRY(lks_state_allocate(copy, &trainer->run, err));
    LKS_TRY(lks_state_resize_history(copy, state->history_count, err));
    if (state->history_count > 0)
        memcpy(copy->history, state->history, (size_t)state->history_count * sizeof *state->history);
    copy->at = state->at;
    for (lks_block b = LKS_BLOCK_BEST_WEIGHTS; b < LKS_BLOCK_COUNT; b++)
        memcpy(copy->block[b], state->block[b], lks_block_bytes(&trainer->run, b));
    for (lks_block b = LKS_BLOCK_WEIGHTS; b < LKS_BLOCK_BEST_WEIGHTS && !best_only; b++)
        LKS_TRY(trainer->engine->read(trainer->engine, lks_block_space(b), copy->block[b], err));
    return LKS_OK;
}
