#include "kernels/host/host_engine.h"

#include "core/util.h"
#include "kernels/host/pass.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { HUGE_PAGE = 2 << 20, PAGE = 4096, STAGGER = 576 };

typedef struct {
    lks_engine base;
    lks_team team;
    lks_schedule train, infer;
    lks_worker *workers;
    int threads;
    void *arena;
    size_t arena_bytes;
    bool attached;
} host_engine;

/* Denormal numbers slow arithmetic a hundredfold, and optimisers' moments decay into them. Returns the earlier mode. */
static uint64_t set_float_mode(uint64_t mode, bool flush_denormals)
{
    uint64_t before = 0;
#if defined(__x86_64__)
    before = _mm_getcsr();
    _mm_setcsr((unsigned)(flush_denormals ? before | 0x8040U : mode));
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr" : "=r"(before));
    __asm__ volatile("msr fpcr, %0" : : "r"(flush_denormals ? before | 1U << 24 : mode));
#endif
    return before;
}

/* OpenMP may grant fewer threads than were asked for. */
static lks_worker *join_team(host_engine *engine)
{
    lks_worker *worker = &engine->workers[omp_get_thread_num()];
    worker->count = omp_get_num_threads();
    omp_set_num_threads(1); /* within this region alone; OpenBLAS would start threads of its own */
    return worker;
}

static lks_status train(lks_engine *self, const lks_feed *feed, lks_error *)
{
    host_engine *engine = (host_engine *)self;
#pragma omp parallel num_threads(engine->threads)
    {
        uint64_t mode = set_float_mode(0, true);
        lks_worker *worker = join_team(engine);
        worker->rows = feed->rows.values;
        for (int s = 0; s < feed->step_count; s++) {
            worker->step = &feed->steps[s];
            worker->picks = feed->picks ? feed->picks + (int64_t)s * self->plan->train.capacity : nullptr;
            bool foreseen = feed->picks && s + 1 < feed->step_count && worker->step[1].rows == worker->step->rows;
            worker->next_picks = foreseen ? worker->picks + self->plan->train.capacity : nullptr;
            lks_run_pass(&engine->team, worker, &engine->train);
            lks_run_update(&engine->team, worker);
        }
        worker->fetcher.next = worker->fetcher.end = nullptr;
        set_float_mode(mode, false);
    }
    return LKS_OK;
}

static void copy_outputs(const lks_engine *self, const lks_worker *worker, float *outputs)
{
    const lks_view *view = &self->plan->infer.output;
    int64_t last = lks_share_start(worker->step->rows, worker->index + 1, worker->count);
    for (int64_t e = lks_share_start(worker->step->rows, worker->index, worker->count); e < last; e++) {
        for (int64_t k = 0; k < view->width; k++)
            outputs[e * view->width + k] = (float)lks_raw_value(self->precision, worker->space[LKS_WORK],
                                                                view->offset + e * view->event_stride + k);
    }
}

static void infer_share(host_engine *engine, lks_worker *worker, lks_rows rows, float *outputs)
{
    const lks_plan *plan = engine->base.plan;
    uint64_t mode = set_float_mode(0, true);
    lks_step step = {};
    worker->step = &step;
    worker->picks = worker->next_picks = nullptr;
    for (int64_t done = 0; done < rows.count; done += step.rows) {
        step.rows = (int32_t)lks_min(plan->infer.capacity, rows.count - done);
        worker->has_same_weights = done > 0;
        worker->rows = rows.values + done * plan->row_width;
        lks_run_pass(&engine->team, worker, &engine->infer);
        if (outputs)
            copy_outputs(&engine->base, worker, outputs + done * plan->output_width);
        lks_team_barrier(worker);
    }
    worker->step = nullptr;
    set_float_mode(mode, false);
}

static lks_status infer(lks_engine *self, lks_rows rows, float *outputs, lks_error *)
{
    host_engine *engine = (host_engine *)self;
    /* Even a team of one costs OpenMP an allocation. */
    if (rows.count == 1 || engine->threads == 1) {
        engine->workers->count = 1;
        infer_share(engine, engine->workers, rows, outputs);
        return LKS_OK;
    }
#pragma omp parallel num_threads(engine->threads)
    infer_share(engine, join_team(engine), rows, outputs);
    return LKS_OK;
}

static lks_status take_loss(lks_engine *self, double *sum, lks_error *)
{
    host_engine *engine = (host_engine *)self;
    *sum = 0;
    for (int t = 0; t < engine->threads; t++) {
        *sum += engine->workers[t].loss;
        engine->workers[t].loss = 0;
    }
    return LKS_OK;
}

static lks_status read_space(lks_engine *self, lks_space space, void *raw, lks_error *)
{
    memcpy(raw, ((host_engine *)self)->workers[0].space[space],
           (size_t)self->plan->size[space] * lks_real_size(self->precision));
    return LKS_OK;
}

static void meet_sharers(lks_reducer *reducer)
{
    double nothing = 0;
    reducer->sum_sharers(reducer, &nothing, 1);
}

static lks_status write_space(lks_engine *self, lks_space space, const void *raw, lks_error *)
{
    host_engine *engine = (host_engine *)self;
    const lks_replica *replica = &engine->team.replica;
    bool shared = replica->shared && (space == LKS_WEIGHTS || space == LKS_FIRST_MOMENT || space == LKS_SECOND_MOMENT);
    size_t real = lks_real_size(self->precision), start = shared ? (size_t)replica->first * real : 0;
    size_t end = (size_t)(shared ? replica->last : self->plan->size[space]) * real;
    if (shared)
        meet_sharers(engine->team.reducer);
    memcpy((char *)engine->workers[0].space[space] + start, (const char *)raw + start, end - start);
    if (shared)
        meet_sharers(engine->team.reducer);
    return LKS_OK;
}

static void destroy(lks_engine *self)
{
    host_engine *engine = (host_engine *)self;
    if (!engine)
        return;
    if (engine->attached)
        engine->team.reducer->detach(engine->team.reducer);
    lks_schedule_free(&engine->train);
    lks_schedule_free(&engine->infer);
    if (engine->arena)
        munmap(engine->arena, engine->arena_bytes);
    free(engine->workers);
    free(engine);
}

/* Buffers that are walked together start in different cache sets. With no base it only measures. */
static void *carve(const host_engine *engine, char *base, size_t *used, int64_t reals)
{
    void *start = base ? base + *used : nullptr;
    *used += (size_t)lks_round_up(reals * (int64_t)lks_real_size(engine->base.precision), PAGE) + STAGGER;
    return start;
}

static size_t lay_out(host_engine *engine, const lks_setup *setup, char *base)
{
    size_t used = 0;
    lks_worker common = {.row_width = engine->base.plan->row_width, .team = engine->workers};
    for (int space = LKS_WEIGHTS; space < LKS_SPACE_COUNT; space++) {
        if (!engine->team.reducer || space == LKS_STATISTICS || space == LKS_WORK)
            common.space[space] = carve(engine, base, &used, engine->base.plan->size[space]);
    }
    for (int t = 0; t < engine->threads; t++) {
        engine->workers[t] = common;
        engine->workers[t].index = t;
        engine->workers[t].space[LKS_PRIVATE] = carve(engine, base, &used, setup->private_size);
        engine->workers[t].scratch = carve(engine, base, &used, setup->scratch_size + LKS_ALIGN);
    }
    return used;
}

static lks_status allocate(host_engine *engine, lks_error *err)
{
    const lks_plan *plan = engine->base.plan;
    lks_setup setup = {.threads = engine->threads};
    engine->workers = aligned_alloc(alignof(lks_worker), (size_t)engine->threads * sizeof(lks_worker));
    if (!engine->workers || !lks_schedule_build(&engine->train, plan, &plan->train, &engine->team.kernels, &setup) ||
        !lks_schedule_build(&engine->infer, plan, &plan->infer, &engine->team.kernels, &setup))
        return lks_out_of_memory(err);

    engine->arena_bytes = lay_out(engine, &setup, nullptr) + 2 * (size_t)HUGE_PAGE;
    void *arena = MAP_FAILED;
    if (engine->arena_bytes / (size_t)sysconf(_SC_PAGESIZE) < (size_t)sysconf(_SC_PHYS_PAGES))
        arena = mmap(nullptr, engine->arena_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (arena == MAP_FAILED)
        return lks_fail(
            err, LKS_ERR_INPUT,
            "the net needs %.1f GB of memory on each rank, which this host cannot give; use a smaller BatchSize or net",
            1e-9 * (double)engine->arena_bytes);
    engine->arena = arena;
    madvise(arena, engine->arena_bytes, MADV_HUGEPAGE);
    lay_out(engine, &setup, (char *)arena + (HUGE_PAGE - (uintptr_t)arena % HUGE_PAGE));
    return LKS_OK;
}

static lks_status attach(host_engine *engine, lks_error *err)
{
    lks_team *team = &engine->team;
    LKS_TRY(team->reducer->attach(team->reducer, team->plan->size[LKS_WEIGHTS], engine->base.precision, &team->replica,
                                  err));
    engine->attached = true;
    for (lks_worker *worker = engine->workers; worker < engine->workers + engine->threads; worker++) {
        worker->space[LKS_WEIGHTS] = team->replica.weights;
        worker->space[LKS_FIRST_MOMENT] = team->replica.first_moment;
        worker->space[LKS_SECOND_MOMENT] = team->replica.second_moment;
        worker->space[LKS_GRADIENT] = team->replica.gradient;
    }
    return LKS_OK;
}

lks_status lks_host_engine_create(const lks_plan *plan, const lks_engine_config *config, const lks_kernels *kernels,
                                  lks_engine **out, lks_error *err)
{
    /* A replica that never trains, or has no partner, keeps its memory to itself. */
    lks_reducer *reducer =
        config->reducer && config->reducer->ranks > 1 && plan->train.op_count > 0 ? config->reducer : nullptr;
    host_engine *engine = calloc(1, sizeof *engine);
    lks_status status = engine ? LKS_OK : lks_out_of_memory(err);
    if (engine) {
        engine->base =
            (lks_engine){plan, kernels->precision, "", train, infer, take_loss, read_space, write_space, destroy};
        engine->threads = config->threads > 1 ? config->threads : 1;
        engine->team = (lks_team){plan,
                                  *kernels,
                                  config->optimizer,
                                  reducer,
                                  .replica = {.last = plan->size[LKS_WEIGHTS]},
                                  .parts = {&engine->team.own_gradient, 1, 1}};
        snprintf(engine->base.description, sizeof engine->base.description, "%s, %s, %d thread%s", kernels->name,
                 lks_precision_names[kernels->precision], engine->threads, engine->threads > 1 ? "s" : "");
        status = allocate(engine, err);
    }
    if (config->reducer)
        status = config->reducer->agree(config->reducer, status, err);
    if (engine && status == LKS_OK && reducer)
        status = attach(engine, err);
    if (!engine || status != LKS_OK) {
        destroy((lks_engine *)engine);
        *out = nullptr;
        return status;
    }
    engine->team.own_gradient = engine->workers[0].space[LKS_GRADIENT];
    *out = &engine->base;
    return LKS_OK;
}
