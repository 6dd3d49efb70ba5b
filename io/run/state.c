/* Parameters are stored in canonical order, so that any back end, precision and rank count can take them up. */
#include "io/run/state.h"

#include <stdio.h>
#include <stdlib.h>

enum { VERSION = 1, MAX_CDF_BINS = 1 << 24 };

static const struct {
    const char *group;
    lks_space space;
} blocks[LKS_BLOCK_COUNT] = {
    [LKS_BLOCK_WEIGHTS] = {"weights", LKS_WEIGHTS},
    [LKS_BLOCK_STATISTICS] = {"weights", LKS_STATISTICS},
    [LKS_BLOCK_FIRST_MOMENT] = {"first_moment", LKS_FIRST_MOMENT},
    [LKS_BLOCK_SECOND_MOMENT] = {"second_moment", LKS_SECOND_MOMENT},
    [LKS_BLOCK_BEST_WEIGHTS] = {"best", LKS_WEIGHTS},
    [LKS_BLOCK_BEST_STATISTICS] = {"best", LKS_STATISTICS},
};

lks_space lks_block_space(lks_block block)
{
    return blocks[block].space;
}

size_t lks_block_bytes(const lks_run *run, lks_block block)
{
    return (size_t)run->layout->size[blocks[block].space] * lks_real_size(run->precision);
}

lks_status lks_state_allocate(lks_state *state, const lks_run *run, lks_error *err)
{
    for (lks_block b = 0; b < LKS_BLOCK_COUNT; b++)
        if (!state->block[b] && !(state->block[b] = calloc(lks_block_bytes(run, b), 1)))
            return lks_out_of_memory(err);
    return LKS_OK;
}

lks_status lks_state_resize_history(lks_state *state, int64_t count, lks_error *err)
{
    lks_history_row *history = reallocarray(state->history, (size_t)count + 1, sizeof *history);
    if (!history)
        return lks_out_of_memory(err);
    state->history = history;
    state->history_count = count;
    return LKS_OK;
}

void lks_state_free(lks_state *state)
{
    for (lks_block b = 0; b < LKS_BLOCK_COUNT; b++)
        free(state->block[b]);
    free(state->history);
    *state = (lks_state){};
}

void lks_state_unpack_best(const lks_state *state, const lks_run *run, lks_net *net)
{
    for (lks_block b = LKS_BLOCK_BEST_WEIGHTS; b <= LKS_BLOCK_BEST_STATISTICS; b++)
        lks_plan_unpack(run->layout, blocks[b].space, run->precision, state->block[b], net);
}

lks_status lks_state_exchange_settings(lks_archive *archive, lks_run *run, lks_error *err)
{
    int64_t version = VERSION;
    if (lks_archive_count(archive, &version, INT64_MAX, "version") && version != VERSION)
        return lks_fail(err, LKS_ERR_INPUT, "the saved state has format %lld, and this lockstep reads format %d",
                        (long long)version, VERSION);
    lks_archive_pairs(archive, &run->options, "options");
    lks_archive_pairs(archive, &run->data, "data");
    return lks_archive_check(archive, err);
}

static void exchange_real(lks_archive *archive, double *value, const char *name)
{
    lks_archive_array(archive, LKS_STORE_DOUBLE, value, 1, 1, "%s", name);
}

static void exchange_position(lks_archive *archive, lks_position *at, int64_t history_count)
{
    lks_archive_count(archive, &at->phase, LKS_MAX_PHASES - 1, "position/phase");
    lks_archive_count(archive, &at->epoch, INT32_MAX, "position/epoch");
    lks_archive_count(archive, &at->step, INT64_MAX, "position/step");
    exchange_real(archive, &at->epoch_loss, "position/epoch_loss");
    lks_archive_count(archive, &at->events, INT64_MAX, "since_validation/events");
    exchange_real(archive, &at->seconds, "since_validation/seconds");
    exchange_real(archive, &at->communication_seconds, "since_validation/communication_seconds");
    exchange_real(archive, &at->data_seconds, "since_validation/data_seconds");
    exchange_real(archive, &at->first_loss, "convergence/first_loss");
    exchange_real(archive, &at->convergence.best_loss, "convergence/best_loss");
    lks_archive_count(archive, &at->best_row, history_count, "convergence/best_row");
    lks_archive_count(archive, &at->convergence.stale_epochs, INT64_MAX, "convergence/stale_epochs");
    lks_archive_count(archive, &at->convergence.plateau_epochs, INT64_MAX, "convergence/plateau_epochs");
    lks_archive_count(archive, &at->convergence.rate_cuts, INT64_MAX, "convergence/rate_cuts");
}

static void exchange_block(lks_archive *archive, const lks_run *run, lks_block block, void *raw, lks_net *net)
{
    lks_space space = blocks[block].space;
    lks_storage storage = run->precision == LKS_FP64 ? LKS_STORE_DOUBLE : LKS_STORE_DOUBLE_AS_FLOAT;
    if (!lks_archive_reads(archive))
        lks_plan_unpack(run->layout, space, run->precision, raw, net);
    for (const lks_node *node = net->node; node < net->node + net->node_count; node++)
        for (const lks_param *param = node->param; param < node->param + node->param_count; param++)
            if (lks_role_is_trained(param->role) == (space != LKS_STATISTICS))
                lks_archive_array(archive, storage, param->values, param->rows, param->columns, "%s/%d/%s",
                                  blocks[block].group, node->index, param->name);
    if (lks_archive_reads(archive))
        lks_plan_pack(run->layout, space, run->precision, net, raw);
}

static lks_status exchange_ranges(lks_archive *archive, lks_variables *list, const char *name, lks_error *err)
{
    double (*range)[2] = calloc((size_t)list->count + 1, sizeof *range);
    if (!range)
        return lks_out_of_memory(err);
    for (int i = 0; i < list->count; i++) {
        range[i][0] = list->item[i].min;
        range[i][1] = list->item[i].max;
    }
    lks_archive_array(archive, LKS_STORE_DOUBLE, range, list->count, 2, "ranges/%s", name);
    for (int i = 0; i < list->count && lks_archive_reads(archive); i++) {
        list->item[i].min = range[i][0];
        list->item[i].max = range[i][1];
    }
    free(range);
    return LKS_OK;
}

#define EXCHANGE_REALS(archive, values, ...)                                                                           \
    lks_archive_array(archive, sizeof *(values) == sizeof(float) ? LKS_STORE_FLOAT : LKS_STORE_DOUBLE, values,         \
                      __VA_ARGS__)

static lks_status exchange_cdf(lks_archive *archive, lks_cdf *cdf, int step, int column, lks_error *err)
{
    char path[64];
    snprintf(path, sizeof path, "transforms/%d/bins/%d", step, column);
    int64_t bins = cdf->bins;
    if (!lks_archive_count(archive, &bins, MAX_CDF_BINS, path))
        return lks_archive_check(archive, err);
    if (lks_archive_reads(archive))
        LKS_TRY(lks_cdf_allocate(cdf, (int)bins, err));
    EXCHANGE_REALS(archive, cdf->edge, 1, bins + 1, "transforms/%d/edges/%d", step, column);
    EXCHANGE_REALS(archive, cdf->content, 1, bins, "transforms/%d/contents/%d", step, column);
    LKS_TRY(lks_archive_check(archive, err));
    if (lks_archive_reads(archive))
        lks_cdf_sample(cdf);
    return LKS_OK;
}

/* A second fit on other ranks could round otherwise, and that can turn an eigenvector. */
static lks_status exchange_transforms(lks_archive *archive, lks_chain *chain, lks_error *err)
{
    for (int s = 0; s < chain->step_count; s++) {
        lks_transform *step = &chain->step[s];
        if (step->low) {
            EXCHANGE_REALS(archive, step->low, 1, step->count, "transforms/%d/low", s);
            EXCHANGE_REALS(archive, step->high, 1, step->count, "transforms/%d/high", s);
        }
        if (step->matrix) {
            EXCHANGE_REALS(archive, step->mean, 1, step->count, "transforms/%d/mean", s);
            EXCHANGE_REALS(archive, step->matrix, step->count, step->count, "transforms/%d/matrix", s);
        }
        for (int i = 0; step->cdf && i < step->count; i++)
            LKS_TRY(exchange_cdf(archive, &step->cdf[i], s, i, err));
    }
    return LKS_OK;
}

lks_status lks_state_exchange(lks_archive *archive, lks_run *run, lks_state *state, lks_net *scratch, lks_error *err)
{
    int64_t rows = state->history_count;
    if (lks_archive_count(archive, &rows, INT32_MAX, "history/rows"))
        LKS_TRY(lks_state_resize_history(state, rows, err));
    lks_archive_array(archive, LKS_STORE_DOUBLE, state->history, rows, LKS_HISTORY_COLUMNS, "history/table");
    exchange_position(archive, &state->at, rows);
    for (lks_block b = 0; b < LKS_BLOCK_COUNT; b++)
        exchange_block(archive, run, b, state->block[b], scratch);
    LKS_TRY(exchange_ranges(archive, &run->model.variables, "variables", err));
    LKS_TRY(exchange_ranges(archive, &run->model.targets, "targets", err));
    LKS_TRY(exchange_transforms(archive, &run->model.transforms, err));
    return lks_archive_check(archive, err);
}
