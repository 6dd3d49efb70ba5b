/* Threads share out the events of row-local operations, and so need no barrier between them; they share out the outputs
 * of sums over events. */
#include "kernels/host/pass.h"

#include "core/maths/scalar.h"
#include "core/util.h"
#include "kernels/host/tiling.h"

#include "core/maths/update.h"

#include <string.h>

void lks_team_barrier(const lks_worker *worker)
{
    if (worker->count > 1) {
#pragma omp barrier
    }
}

static void finish_norm(lks_team *team, lks_worker *worker, const lks_call *call)
{
    int64_t count = 2 * (int64_t)call->op.in[0].width + 1;
    double *sums = lks_partial_sums(call, worker, team->kernels.precision);
    for (int t = 1; t < worker->count; t++) {
        const double *theirs = lks_partial_sums(call, &worker->team[t], team->kernels.precision);
        for (int64_t i = 0; i < count; i++)
            sums[i] += theirs[i];
    }
    if (team->reducer && call->op.norm.global)
        team->reducer->sum(team->reducer, sums, count);
    call->kernel->finish(call, worker);
}

static bool has_other_groups(const lks_reducer *reducer)
{
    return reducer && (reducer->mpi_only || reducer->ranks > reducer->local_ranks);
}

static void finish(lks_team *team, lks_worker *worker, const lks_call *call)
{
    lks_reducer *reducer = team->reducer;
    lks_team_barrier(worker);
    if (call->op.kind == LKS_OP_NORM || call->op.kind == LKS_OP_NORM_GRAD) {
        if (worker->index == 0)
            finish_norm(team, worker, call);
        lks_team_barrier(worker);
    } else {
        call->kernel->finish(call, worker);
    }
    if (call->final_from >= 0 && has_other_groups(reducer)) {
        lks_team_barrier(worker);
        if (worker->index == 0)
            reducer->ready(reducer, call->final_from);
    }
}

static void fetch_ahead(lks_worker *worker, const int32_t *picks, int64_t first, int64_t last)
{
    if (picks)
        lks_fetch_start(&worker->fetcher, worker->rows, worker->row_width, picks + first, last - first);
}

/* Calls from `call` to `end`, and events from `first` to `last`. */
typedef struct {
    const lks_call *call, *end;
    int64_t first, last;
} block;

static const lks_call *run_end(const lks_call *run)
{
    return run + lks_max(run->run_length, 1);
}

static void begin_calls(lks_team *team, lks_worker *worker, block b)
{
    for (const lks_call *call = b.call; call < b.end; call++) {
        if (call->partial_bytes > 0)
            memset(lks_partial_sums(call, worker, team->kernels.precision), 0, call->partial_bytes);
        if (call->op.norm.frozen)
            finish(team, worker, call);
        if (call->kernel->begin && b.first < b.last)
            call->kernel->begin(call, worker);
    }
}

static void run_events(lks_worker *worker, block b)
{
    for (const lks_call *run = b.call; run < b.end; run = run_end(run)) {
        int64_t at_once = run->run_length > 0 ? 1 : b.last - b.first;
        for (int64_t event = b.first; event < b.last; event += at_once) {
            for (const lks_call *call = run; call < run_end(run); call++) {
                if (call->kernel->events && !call->op.norm.frozen)
                    call->kernel->events(call, worker, event, event + at_once);
            }
        }
    }
}

static void finish_calls(lks_team *team, lks_worker *worker, block b)
{
    for (const lks_call *call = b.call; call < b.end; call++) {
        if (call->kernel->finish && !call->op.norm.frozen)
            finish(team, worker, call);
    }
}

static void run_stage(lks_team *team, lks_worker *worker, block stage, int64_t tile)
{
    bool gathers = stage.call->op.kind == LKS_OP_GATHER;
    begin_calls(team, worker, stage);
    for (block b = stage; b.first < stage.last; b.first = b.last) {
        worker->tile_start = b.first;
        b.last = lks_min(stage.last, b.first + tile);
        if (gathers)
            fetch_ahead(worker, worker->picks, b.last, lks_min(stage.last, b.last + tile));
        run_events(worker, b);
    }
    finish_calls(team, worker, stage);
}

void lks_run_pass(lks_team *team, lks_worker *worker, const lks_schedule *schedule)
{
    const lks_call *stop = schedule->call + schedule->call_count;
    block b = {schedule->call, nullptr, lks_share_start(worker->step->rows, worker->index, worker->count),
               lks_share_start(worker->step->rows, worker->index + 1, worker->count)};
    if (schedule->tile == 0)
        fetch_ahead(worker, worker->next_picks, b.first, b.last);
    for (; b.call < stop; b.call = b.end) {
        b.end = run_end(b.call);
        if (schedule->tile > 0) {
            while (b.end < stop && !lks_ends_stage(&b.end[-1].op))
                b.end = run_end(b.end);
            run_stage(team, worker, b, schedule->tile);
        } else {
            begin_calls(team, worker, b);
            run_events(worker, b);
            finish_calls(team, worker, b);
        }
    }
}

static void measure_gradient(lks_team *team, lks_worker *worker, int64_t first, int64_t last)
{
    /* Groups may differ in ranks and threads, yet must round the norm alike; so one thread of each sums it all. */
    if (has_other_groups(team->reducer)) {
        bool leads = worker->index == 0 && (!team->replica.shared || team->reducer->local_rank == 0);
        first = 0;
        last = leads ? team->plan->size[LKS_WEIGHTS] : 0;
    }
    worker->square = team->kernels.square(team->parts, first, last);
    lks_team_barrier(worker);
    if (worker->index == 0) {
        team->square = 0;
        for (int t = 0; t < worker->count; t++)
            team->square += worker->team[t].square;
        if (team->reducer && team->replica.shared)
            team->reducer->sum_sharers(team->reducer, &team->square, 1);
    }
    lks_team_barrier(worker);
}

void lks_run_update(lks_team *team, lks_worker *worker)
{
    lks_reducer *reducer = team->reducer;
    lks_team_barrier(worker);
    if (reducer) {
        if (worker->index == 0)
            team->parts = reducer->reduce(reducer);
        lks_team_barrier(worker);
    }
    int64_t blocks = (team->replica.last - team->replica.first) / LKS_ALIGN;
    int64_t first = team->replica.first + LKS_ALIGN * lks_share_start(blocks, worker->index, worker->count);
    int64_t last = team->replica.first + LKS_ALIGN * lks_share_start(blocks, worker->index + 1, worker->count);
    if (team->optimizer.clip_norm > 0)
        measure_gradient(team, worker, first, last);

    double scale =
        lks_gradient_scale(&team->optimizer, team->parts.scale / team->plan->config.batch_size, team->square);
    for (const lks_span *span = team->plan->span; span < team->plan->span + team->plan->span_count; span++) {
        lks_update_job job = {&team->optimizer,
                              team->parts,
                              scale,
                              span->pace,
                              lks_max(first, span->offset),
                              lks_min(last, span->offset + span->count)};
        if (job.first < job.last)
            team->kernels.update(&job, worker);
    }
    lks_team_barrier(worker);
    if (reducer) {
        if (worker->index == 0)
            reducer->publish(reducer);
        lks_team_barrier(worker);
    }
}
