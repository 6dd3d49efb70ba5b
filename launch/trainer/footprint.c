/* Refuses a net that cannot fit, before the kernel would kill the job for it. */
#include "launch/trainer/internal.h"

#include "core/util.h"
#include "io/data/memory.h"

#include <sys/resource.h>

static int32_t largest_batch(const lks_options *options)
{
    int64_t batch = 1;
    for (int p = 0; p < options->phase_count; p++)
        batch = lks_max(batch, options->phase[p].batch_size);
    return (int32_t)batch;
}

/* A limit on address space is each process's own; any other is shared by the host's ranks. */
static int ranks_sharing_memory(const lks_trainer *trainer)
{
    struct rlimit space;
    bool limited = getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY;
    return limited ? 1 : lks_dist_reducer(trainer->dist)->local_ranks;
}

lks_status lks_trainer_check_footprint(const lks_trainer *trainer, int64_t events, lks_error *err)
{
    const lks_run *run = &trainer->run;
    const lks_options *options = trainer->config.options;
    int32_t batch = largest_batch(options);
    lks_plan_config config = {.train_rows = (int32_t)lks_max(lks_min(batch, events) / run->ranks, 1),
                              .infer_rows = 1,
                              .batch_size = batch,
                              .task = run->model.task,
                              .loss = run->model.loss,
                              .labelled = true};
    lks_plan *plan;
    LKS_TRY(lks_plan_create(&run->model.net, &config, &plan, err));
    /* A lower bound, so that nothing is refused that would fit: the net in double and the state's weights, and off the
     * GPU a gradient and the activations too. */
    double weights = (double)plan->size[LKS_WEIGHTS];
    double reals = weights + (options->architecture == LKS_GPU ? 0 : weights + (double)plan->size[LKS_WORK]);
    lks_plan_destroy(plan);
    int sharers = ranks_sharing_memory(trainer);
    double each = weights * sizeof(double) + reals * (double)lks_real_size(run->precision);
    double free_bytes = (double)lks_memory_free("");
    if (each * sharers <= free_bytes)
        return LKS_OK;
    return lks_fail(err, LKS_ERR_INPUT,
                    "Layout and BatchSize=%d need at least %.1f GB of memory on each rank, but %s has %.1f GB free for "
                    "each; use a smaller net or BatchSize, or more memory",
                    batch, 1e-9 * each, lks_dist_host_name(trainer->dist, lks_dist_rank(trainer->dist)),
                    1e-9 * free_bytes / sharers);
}
