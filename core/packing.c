/* Moves parameters between a net's canonical order and a plan's buffers. */
#include "core/engine.h"
#include "core/util.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Exactly one of `source` and `target` is given. */
static void copy_param(const lks_param *param, lks_placement at, lks_precision precision, const void *source,
                       void *target)
{
    enum { ROWS_AT_ONCE = 16 }; /* keeps both sides of the transposition in cache */
    int64_t rest = param->columns / at.channels;
    for (int64_t top = 0; top < param->rows; top += ROWS_AT_ONCE) {
        for (int64_t column = 0; column < param->columns; column++) {
            int64_t start = at.offset + (column % rest * at.channels + column / rest) * at.column_stride;
            for (int64_t row = top; row < lks_min(top + ROWS_AT_ONCE, param->rows); row++) {
                double *value = &param->values[row * param->columns + column];
                if (!target)
                    *value = lks_raw_value(precision, source, start + row * at.row_stride);
                else if (precision == LKS_FP64)
                    ((double *)target)[start + row] = *value;
                else
                    ((float *)target)[start + row] = (float)*value;
            }
        }
    }
}

static void copy_space(const lks_plan *plan, lks_space space, lks_precision precision, const lks_net *net,
                       const void *source, void *target)
{
    for (int n = 0; n < net->node_count; n++) {
        for (int p = 0; p < net->node[n].param_count; p++) {
            if (target && net->node[n].param[p].role == LKS_ROLE_MIRROR)
                continue;
            if ((plan->placement[n][p].space == LKS_STATISTICS) == (space == LKS_STATISTICS))
                copy_param(&net->node[n].param[p], plan->placement[n][p], precision, source, target);
        }
    }
}

void lks_plan_pack(const lks_plan *plan, lks_space space, lks_precision precision, const lks_net *net, void *raw)
{
    memset(raw, 0, (size_t)plan->size[space] * lks_real_size(precision));
    copy_space(plan, space, precision, net, nullptr, raw);
}

void lks_plan_unpack(const lks_plan *plan, lks_space space, lks_precision precision, const void *raw, lks_net *net)
{
    copy_space(plan, space, precision, net, raw, nullptr);
}

double lks_plan_penalty(const lks_plan *plan, lks_penalty penalty, lks_precision precision, const void *raw)
{
    double total = 0;
    for (const lks_span *span = plan->span; span < plan->span + plan->span_count; span++) {
        if (span->pace.decay == 0 || penalty == LKS_NO_PENALTY)
            continue;
        for (int64_t i = span->offset; i < span->offset + span->count; i++) {
            double weight = lks_raw_value(precision, raw, i);
            total += span->pace.decay * (penalty == LKS_L1 ? fabs(weight) : weight * weight);
        }
    }
    return total;
}

static void *new_raw(const lks_engine *engine, lks_space space)
{
    return malloc((size_t)engine->plan->size[space] * lks_real_size(engine->precision));
}

lks_status lks_engine_store(lks_engine *engine, lks_space space, const lks_net *net, lks_error *err)
{
    void *raw = new_raw(engine, space);
    if (!raw)
        return lks_out_of_memory(err);
    lks_plan_pack(engine->plan, space, engine->precision, net, raw);
    lks_status status = engine->write(engine, space, raw, err);
    free(raw);
    return status;
}

lks_status lks_engine_load(lks_engine *engine, const lks_net *net, lks_error *err)
{
    LKS_TRY(lks_engine_store(engine, LKS_WEIGHTS, net, err));
    return lks_engine_store(engine, LKS_STATISTICS, net, err);
}

lks_status lks_engine_fetch(lks_engine *engine, lks_space space, lks_net *net, lks_error *err)
{
    void *raw = new_raw(engine, space);
    if (!raw)
        return lks_out_of_memory(err);
    lks_status status = engine->read(engine, space, raw, err);
    if (status == LKS_OK)
        lks_plan_unpack(engine->plan, space, engine->precision, raw, net);
    free(raw);
    return status;
}
