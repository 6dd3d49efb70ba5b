/* One stint of training steps, and the meeting of the ranks at its end. */
#include "launch/trainer/internal.h"

#include "core/clock.h"
#include "core/util.h"

#include <math.h>

/* A device works on one feed while the next is being made. */
enum { LONGEST_FEED = 128 };

double lks_trainer_lap(lks_trainer *trainer)
{
    double before = trainer->last_stamp;
    trainer->last_stamp = lks_now();
    return trainer->last_stamp - before;
}

static void schedule_steps(lks_trainer *trainer, int count)
{
    lks_position *at = &trainer->state.at;
    const lks_phase *phase = trainer->phase;
    int64_t per_epoch = trainer->facts->steps_per_epoch;
    for (lks_step *step = trainer->steps; step < trainer->steps + count; step++) {
        int64_t number = at->epoch * per_epoch + ++at->step;
        lks_step_schedule(step, &phase->optimizer, lks_phase_rate(phase, &at->convergence, per_epoch, number),
                          trainer->run.seed, (int)at->phase, number);
        step->events_seen = (double)at->events;
        at->events += step->global_rows;
    }
}

static lks_status train_until(lks_trainer *trainer, int64_t last, double *data_seconds, lks_error *err)
{
    const lks_position *at = &trainer->state.at;
    while (at->step < last) {
        lks_feed feed;
        double began = lks_now();
        LKS_TRY(
            lks_trainset_next(trainer->set, (int)lks_min(last - at->step, LONGEST_FEED), trainer->steps, &feed, err));
        *data_seconds += lks_now() - began;
        schedule_steps(trainer, feed.step_count);
        LKS_TRY(trainer->engine->train(trainer->engine, &feed, err));
    }
    return LKS_OK;
}

/* Sets a block of the engine to its mean over the ranks. A rank's statistics count by the rows that they have seen. */
static lks_status average_block(lks_trainer *trainer, lks_block block, lks_error *err)
{
    lks_engine *engine = trainer->engine;
    void *raw = trainer->state.block[block];
    LKS_TRY(engine->read(engine, lks_block_space(block), raw, err));
    double share = block == LKS_BLOCK_STATISTICS
                       ? (double)trainer->facts->rank_events / (double)trainer->run.train_events
                       : 1.0 / trainer->run.ranks;
    lks_dist_mean(trainer->dist, raw, trainer->plan->size[lks_block_space(block)], trainer->run.precision, share);
    return engine->write(engine, lks_block_space(block), raw, err);
}

/* The opt-ins let ranks hold values of their own. Those end here, so that rank 0's state is the whole state. */
static lks_status settle(lks_trainer *trainer, lks_error *err)
{
    lks_dist_forget_rounding(trainer->dist);
    if (trainer->plan->config.local_norm && trainer->run.ranks > 1)
        LKS_TRY(average_block(trainer, LKS_BLOCK_STATISTICS, err));
    for (lks_block b = LKS_BLOCK_FIRST_MOMENT; b <= LKS_BLOCK_SECOND_MOMENT && lks_trainer_steps_locally(trainer); b++)
        LKS_TRY(average_block(trainer, b, err));
    return LKS_OK;
}

static lks_status train_stint(lks_trainer *trainer, double *loss, double *data_seconds, lks_error *err)
{
    const lks_position *at = &trainer->state.at;
    bool apart = lks_trainer_steps_locally(trainer);
    int64_t last = lks_min((at->step / trainer->stint + 1) * trainer->stint, trainer->facts->steps_per_epoch);
    while (at->step < last) {
        LKS_TRY(train_until(trainer, apart ? lks_min(at->step + trainer->config.options->local_steps, last) : last,
                            data_seconds, err));
        if (apart)
            LKS_TRY(average_block(trainer, LKS_BLOCK_WEIGHTS, err));
    }
    LKS_TRY(settle(trainer, err));
    return trainer->engine->take_loss(trainer->engine, loss, err);
}

lks_status lks_trainer_run_stint(lks_trainer *trainer, lks_error *err)
{
    enum { LOSS, OBJECTIONS, COMMUNICATION, DATA, TALLIES };
    double tally[TALLIES] = {}, talked = lks_dist_seconds(trainer->dist);
    lks_position *at = &trainer->state.at;
    const lks_trainer_hooks *hooks = &trainer->config.hooks;
    lks_reducer *reducer = lks_dist_reducer(trainer->dist);
    lks_dist_doing(trainer->dist, "training");
    lks_status status = train_stint(trainer, &tally[LOSS], &tally[DATA], err);
    /* The others are inside a step, where they cannot be told. */
    if (status != LKS_OK && reducer->ranks > 1)
        reducer->abort(reducer, err->text);
    LKS_TRY(status);

    status = hooks->check ? hooks->check(hooks->context, trainer, err) : LKS_OK;
    tally[OBJECTIONS] = status != LKS_OK;
    tally[COMMUNICATION] = lks_dist_seconds(trainer->dist) - talked;
    lks_dist_sum(trainer->dist, tally, TALLIES);
    at->epoch_loss += tally[LOSS];
    at->communication_seconds += tally[COMMUNICATION] / reducer->ranks;
    at->data_seconds += tally[DATA] / reducer->ranks;
    at->seconds += lks_trainer_lap(trainer);
    if (!isfinite(at->epoch_loss))
        return lks_trainer_diverge(trainer, "the training loss", at->epoch + 1, err);
    return tally[OBJECTIONS] > 0 ? lks_dist_agree(trainer->dist, status, err) : LKS_OK;
}
