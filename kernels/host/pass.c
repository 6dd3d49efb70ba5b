/* Threads share out the events of row-local operations, and so need no barrier between them; they share out the outputs
 * of sums over events. */
#include "kernels/host/pass.h"

#include "core/maths/scalar.h"
#include "core/util.h"

#include "core/maths/update.h"

#include <string.h>

enum { LINE = 16, FETCH_LIMIT = 1 << 16 }; /* floats */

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
    if (call->final_from >= 0 && reducer && (reducer->mpi_only || reducer->ranks > reducer->local_ranks)) {
        lks_team_barrier(worker);
        if (worker->index == 0)
            reducer->ready(reducer, call->final_from);
    }
}

static void run_events(const lks_call *call, const lks_call *end, lks_worker *worker, int64_t first, int64_t last)
{
    for (; call < end; call++) {
        if (call->kernel->events && !call->op.norm.frozen)
            call->kernel->events(call, worker, first, last);
    }
}

/* Picked rows lie far apart, where the processor cannot foresee them. The next step's are fetched a few at a time, so
 * that this step's arithmetic hides the wait. Unless it is inlined, GCC drops a function that only prefetches. */
LKS_FN void fetch_ahead(const lks_worker *worker, int64_t first, int64_t last)
{
    for (int64_t e = first; e < last; e++) {
        const float *row = worker->rows + (int64_t)worker->next_picks[e] * worker->row_width;
        for (int64_t c = 0; c < worker->row_width - 1; c += LINE)
            __builtin_prefetch(row + c, 0, 2);
        __builtin_prefetch(row + worker->row_width - 1, 0, 2);
    }
}

void lks_run_pass(lks_team *team, lks_worker *worker, const lks_schedule *schedule)
{
    int64_t first = lks_share_start(worker->step->rows, worker->index, worker->count);
    int64_t last = lks_share_start(worker->step->rows, worker->index + 1, worker->count);
    const lks_call *stop = schedule->call + schedule->call_count;
    int64_t fetched = worker->next_picks && (last - first) * worker->row_width <= FETCH_LIMIT ? first : last;
    int64_t fetch_count = lks_div_up(last - first, schedule->call_count);
    for (const lks_call *run = schedule->call, *end; run < stop; run = end) {
        fetch_ahead(worker, fetched, lks_min(last, fetched + fetch_count));
        fetched += fetch_count;
        end = run + lks_max(run->run_length, 1);
        for (const lks_call *call = run; call < end; call++) {
            if (!lks_op_is_row_local(&call->op))
                memset(lks_partial_sums(call, worker, team->kernels.precision), 0,
                       lks_partial_bytes(&call->op, team->kernels.precision));
            if (call->kernel->begin && first < last)
                call->kernel->begin(call, worker);
        }
        int64_t at_once = run->run_length > 0 ? 1 : last - first;
        for (int64_t event = first; event < last; event += at_once)
            run_events(run, end, worker, event, event + at_once);
        for (const lks_call *call = run; call < end; call++) {
            if (call->kernel->finish)
                finish(team, worker, call);
        }
    }
}

static void measure_gradient(lks_team *team, lks_worker *worker, int64_t first, int64_t last)
{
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
