/* Validation: the loss, the check that replicas agree, the best net and the history. */
#include "launch/trainer/internal.h"

#include "core/util.h"

#include <libdeflate.h>
#include <math.h>

enum { STINTS_IN_A_PIECE = 64 };

lks_status lks_trainer_diverge(lks_trainer *trainer, const char *what, int64_t epoch, lks_error *err)
{
    trainer->diverged = true;
    return lks_fail(err, LKS_ERR_RUN,
                    "%s is not finite in epoch %lld of phase %lld; try a lower LearningRate, ClipNorm=1 or "
                    "VarTransform=N",
                    what, (long long)epoch, (long long)trainer->state.at.phase + 1);
}

/* In pieces, so that a rank that validates alone goes on showing signs of life. */
static lks_status infer_rows(void *context, lks_rows rows, int64_t first, lks_error *err)
{
    (void)first;
    lks_trainer *trainer = context;
    const lks_trainer_hooks *hooks = &trainer->config.hooks;
    int64_t piece = STINTS_IN_A_PIECE * trainer->stint * trainer->plan->infer.capacity;
    for (int64_t done = 0; done < rows.count; done += piece) {
        lks_rows part = {rows.values + done * trainer->plan->row_width, lks_min(piece, rows.count - done),
                         rows.lasting};
        lks_dist_doing(trainer->dist, "validating");
        LKS_TRY(hooks->infer ? hooks->infer(hooks->context, trainer, part, err)
                             : trainer->engine->infer(trainer->engine, part, nullptr, err));
    }
    return LKS_OK;
}

static lks_status fetch(lks_trainer *trainer, lks_block block, lks_error *err)
{
    return trainer->engine->read(trainer->engine, lks_block_space(block), trainer->state.block[block], err);
}

static lks_status measure_own_part(lks_trainer *trainer, double *loss, double *penalty, lks_error *err)
{
    const lks_optimizer *optimizer = &trainer->phase->optimizer;
    LKS_TRY(lks_trainset_validate(trainer->set, infer_rows, trainer, err));
    LKS_TRY(trainer->engine->take_loss(trainer->engine, loss, err));
    if (lks_dist_rank(trainer->dist) > 0 || optimizer->weight_decay == 0)
        return LKS_OK;
    LKS_TRY(fetch(trainer, LKS_BLOCK_WEIGHTS, err));
    *penalty = optimizer->weight_decay * lks_plan_penalty(trainer->plan, optimizer->penalty, trainer->run.precision,
                                                          trainer->state.block[LKS_BLOCK_WEIGHTS]);
    return LKS_OK;
}

/* The loss includes the penalty. */
static lks_status measure(lks_trainer *trainer, double *loss, double *penalty, lks_error *err)
{
    double sums[2] = {};
    LKS_TRY_ALL(trainer, measure_own_part(trainer, &sums[0], &sums[1], err), err);
    lks_dist_sum(trainer->dist, sums, 2);
    *penalty = sums[1];
    *loss = sums[0] / (double)trainer->run.validation_events + *penalty;
    return LKS_OK;
}

static lks_status checksum_replica(lks_trainer *trainer, uint32_t *checksum, lks_error *err)
{
    /* CPU ranks of a single group hold the very same weights, but each has its own statistics. */
    bool one_copy = lks_dist_groups(trainer->dist) == 1 && trainer->config.options->architecture != LKS_GPU;
    for (lks_block b = one_copy ? LKS_BLOCK_STATISTICS : LKS_BLOCK_WEIGHTS; b <= LKS_BLOCK_STATISTICS; b++) {
        LKS_TRY(fetch(trainer, b, err));
        *checksum = libdeflate_crc32(*checksum, trainer->state.block[b], lks_block_bytes(&trainer->run, b));
    }
    return LKS_OK;
}

static lks_status compare_replicas(lks_trainer *trainer, lks_error *err)
{
    if (trainer->run.ranks == 1)
        return LKS_OK;
    uint32_t own = 0;
    lks_status status = checksum_replica(trainer, &own, err);
    uint32_t first = own;
    lks_dist_broadcast(trainer->dist, 0, &first, sizeof first);
    if (status == LKS_OK && own != first)
        status = lks_fail(err, LKS_ERR_RUN,
                          "its replica differs from rank 0's (checksum %08x, not %08x); the hosts may have different "
                          "processors or builds of lockstep, or faulty memory",
                          own, first);
    return lks_dist_agree(trainer->dist, status, err);
}

/* Saturating activations can hide an infinite weight from the loss. */
static bool is_finite(const lks_trainer *trainer, lks_block block)
{
    int64_t count = trainer->plan->size[lks_block_space(block)];
    const void *raw = trainer->state.block[block];
    int faults = 0;
    if (trainer->run.precision == LKS_FP64)
        for (int64_t i = 0; i < count; i++)
            faults |= !isfinite(((const double *)raw)[i]);
    else
        for (int64_t i = 0; i < count; i++)
            faults |= !isfinite(((const float *)raw)[i]);
    return !faults;
}

static void swap_blocks(lks_state *state, lks_block a, lks_block b)
{
    void *held = state->block[a];
    state->block[a] = state->block[b];
    state->block[b] = held;
}

static lks_status keep_as_best(lks_trainer *trainer, lks_error *err)
{
    lks_status status = LKS_OK;
    double unfit = 0;
    for (lks_block b = LKS_BLOCK_WEIGHTS; b <= LKS_BLOCK_STATISTICS && lks_dist_rank(trainer->dist) == 0; b++)
        if (status == LKS_OK && (status = fetch(trainer, b, err)) == LKS_OK)
            unfit += !is_finite(trainer, b);
    LKS_TRY_ALL(trainer, status, err);
    lks_dist_sum(trainer->dist, &unfit, 1);
    if (unfit > 0)
        return lks_trainer_diverge(trainer, "a weight", trainer->state.at.epoch, err);
    swap_blocks(&trainer->state, LKS_BLOCK_WEIGHTS, LKS_BLOCK_BEST_WEIGHTS);
    swap_blocks(&trainer->state, LKS_BLOCK_STATISTICS, LKS_BLOCK_BEST_STATISTICS);
    return LKS_OK;
}

lks_status lks_trainer_set_baseline(lks_trainer *trainer, lks_error *err)
{
    lks_position *at = &trainer->state.at;
    double loss, penalty;
    LKS_TRY(keep_as_best(trainer, err));
    LKS_TRY(measure(trainer, &loss, &penalty, err));
    at->convergence = lks_convergence_start(loss);
    /* A layer's own loss is no measure of the model. */
    if (at->phase == 0 || trainer->phase[-1].pretrained)
        at->first_loss = trainer->phase->pretrained ? NAN : loss;
    return compare_replicas(trainer, err);
}

static void fill_row(lks_trainer *trainer, lks_history_row *row, double penalty)
{
    lks_position *at = &trainer->state.at;
    row->phase = (double)at->phase + 1;
    row->epoch = (double)at->epoch;
    row->train_loss = at->epoch_loss / (double)trainer->run.train_events + penalty;
    row->validation_s = lks_trainer_lap(trainer);
    row->communication_s = at->communication_seconds;
    row->data_wait_s = at->data_seconds;
    row->compute_s = fmax(at->seconds - at->communication_seconds - at->data_seconds, 0);
    row->events_per_s = (double)at->events / (at->seconds + row->validation_s);
    at->events = 0;
    at->seconds = at->communication_seconds = at->data_seconds = 0;
}

lks_status lks_trainer_validate(lks_trainer *trainer, int64_t epochs, lks_error *err)
{
    lks_state *state = &trainer->state;
    lks_position *at = &state->at;
    int64_t per_epoch = trainer->facts->steps_per_epoch;
    lks_history_row row = {.learning_rate =
                               lks_phase_rate(trainer->phase, &at->convergence, per_epoch, at->epoch * per_epoch)};
    double penalty;
    LKS_TRY(measure(trainer, &row.val_loss, &penalty, err));
    if (!isfinite(row.val_loss))
        return lks_trainer_diverge(trainer, "the validation loss", at->epoch, err);
    LKS_TRY(compare_replicas(trainer, err));
    bool is_best = lks_convergence_update(&at->convergence, trainer->phase, row.val_loss, epochs);
    if (is_best)
        LKS_TRY(keep_as_best(trainer, err));
    fill_row(trainer, &row, penalty);
    lks_status status = lks_state_resize_history(state, state->history_count + 1, err);
    if (status == LKS_OK) {
        state->history[state->history_count - 1] = row;
        at->best_row = is_best && !trainer->phase->pretrained ? state->history_count : at->best_row;
    }
    LKS_TRY_ALL(trainer, status, err);
    const lks_trainer_hooks *hooks = &trainer->config.hooks;
    if (hooks->validated)
        hooks->validated(hooks->context, trainer, &row, is_best);
    return LKS_OK;
}
