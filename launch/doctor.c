/* `lockstep doctor`: where the ranks run, and how well they talk. */
#include "core/clock.h"
#include "core/plan.h"
#include "kernels/gpu.h"
#include "launch/audience.h"
#include "launch/run_flags.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { RANKS_SHOWN = 256 };
static constexpr double SECONDS_FOR_EACH_SIZE = 0.15;

typedef struct {
    lks_run_args run;
} doctor_args;

typedef struct {
    int threads;
    char gpu[256];
} rank_report;

static lks_status show_placement(lks_dist *dist, const doctor_args *args, lks_error *err)
{
    int ranks = lks_dist_ranks(dist);
    rank_report mine = {.threads = lks_run_args_threads(&args->run, dist)};
    lks_gpu_describe(lks_dist_reducer(dist)->local_rank, mine.gpu, sizeof mine.gpu);
    rank_report *all = calloc((size_t)ranks, sizeof *all);
    lks_status status = lks_dist_agree(dist, all ? LKS_OK : lks_out_of_memory(err), err);
    if (status == LKS_OK && all)
        lks_dist_all_gather(dist, &mine, sizeof mine, all);
    if (status == LKS_OK && all && lks_dist_rank(dist) == 0) {
        lks_say("%d rank%s on %d host%s\n\n%6s  %-24s %-16s %7s  %s\n", ranks, ranks > 1 ? "s" : "",
                lks_dist_hosts(dist), lks_dist_hosts(dist) > 1 ? "s" : "", "Rank", "Host", "CPUs", "Threads", "GPU");
        for (int rank = 0; rank < ranks && rank < RANKS_SHOWN; rank++)
            lks_say("%6d  %-24s %-16s %7d  %s\n", rank, lks_dist_host_name(dist, rank),
                    lks_dist_place(dist, rank)->cpus, all[rank].threads, all[rank].gpu);
        if (ranks > RANKS_SHOWN)
            lks_say("   ... and %d more\n", ranks - RANKS_SHOWN);
        lks_say("\n");
        if (lks_warn_of_placement(dist, &args->run, true) == 0)
            lks_say("The binding is sound.\n");
    }
    free(all);
    return status;
}

/* Small whole numbers, so that their sum is exact. */
static int pattern(int64_t index, int round)
{
    return (int)((index + round) % 13) - 6;
}

/* One training step's traffic: the gradients meet, and each rank puts its run of the sum into the weights. */
static void all_reduce(lks_reducer *reducer, const lks_replica *replica)
{
    lks_parts parts = reducer->reduce(reducer);
    float *restrict sum = replica->weights;
    for (int p = 0; p < parts.count; p++) {
        const float *restrict part = parts.part[p];
        for (int64_t i = replica->first; i < replica->last; i += LKS_ALIGN)
            for (int lane = 0; lane < LKS_ALIGN; lane++)
                sum[i + lane] = p ? sum[i + lane] + part[i + lane] : part[i + lane];
    }
    reducer->publish(reducer);
}

/* Returns the seconds of the exchange alone, and adds to *wrong the sums that are not what they should be. */
static double checked_round(lks_dist *dist, const lks_replica *replica, int64_t count, int round, double *wrong)
{
    lks_reducer *reducer = lks_dist_reducer(dist);
    int factors = 0;
    for (int rank = 0; rank < reducer->ranks; rank++)
        factors += rank % 7 + 1;
    for (int64_t i = 0; i < count; i++)
        ((float *)replica->gradient)[i] = (float)(pattern(i, round) * (reducer->rank % 7 + 1));
    lks_dist_barrier(dist);
    double began = lks_now();
    all_reduce(reducer, replica);
    double seconds = lks_now() - began;
    for (int64_t i = 0; i < count; i++)
        *wrong += ((const float *)replica->weights)[i] != (float)(pattern(i, round) * factors);
    return seconds;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static lks_status time_size(lks_dist *dist, int64_t count, lks_error *err)
{
    enum { FEWEST_ROUNDS = 3, MOST_ROUNDS = 200 };
    lks_reducer *reducer = lks_dist_reducer(dist);
    lks_replica replica;
    LKS_TRY(reducer->attach(reducer, count, LKS_FP32, &replica, err));
    double seconds[MOST_ROUNDS], began = lks_now(), wrong = 0, late = 0;
    int rounds = 0;
    for (; rounds < MOST_ROUNDS && (rounds < FEWEST_ROUNDS || late == 0); rounds++) {
        seconds[rounds] = checked_round(dist, &replica, count, rounds, &wrong);
        late = lks_now() - began > SECONDS_FOR_EACH_SIZE;
        lks_dist_sum(dist, &late, 1);
    }
    reducer->detach(reducer);
    lks_status status = LKS_OK;
    if (wrong > 0)
        status =
            lks_fail(err, LKS_ERR_RUN, "the all-reduce of %lld floats gave %.0f wrong sums", (long long)count, wrong);
    LKS_TRY(lks_dist_agree(dist, status, err));
    qsort(seconds, (size_t)rounds, sizeof *seconds, by_value);
    double median = fmax(seconds[rounds / 2], 1e-9);
    if (reducer->rank == 0)
        lks_say("%10lld %12.1f %8.2f  correct\n", (long long)count, 1e6 * median, 4e-9 * (double)count / median);
    return LKS_OK;
}

static lks_status run(lks_dist *dist, const lks_words *operands, const void *untyped, lks_error *err)
{
    (void)operands;
    const doctor_args *args = untyped;
    lks_dist_config config = lks_run_args_config(&args->run);
    LKS_TRY(show_placement(dist, args, err));
    LKS_TRY(lks_dist_configure(dist, &config, err));
    lks_dist_doing(dist, "timing the all-reduce");
    int groups = lks_dist_groups(dist), ranks = lks_dist_ranks(dist);
    if (lks_dist_rank(dist) == 0)
        lks_say("\nAll-reduce of a gradient (%s)\n%10s %12s %8s\n",
                ranks == 1        ? "one rank, so only a copy"
                : groups == 1     ? "shared memory"
                : groups == ranks ? "MPI"
                                  : "shared memory within hosts, MPI between them",
                "Floats", "Microseconds", "GB/s");
    for (int64_t count = LKS_ALIGN; count <= 1 << 22; count *= 64)
        LKS_TRY(time_size(dist, count, err));
    return LKS_OK;
}

const lks_command lks_command_doctor = {
    .name = "doctor",
    .summary = "Show where the ranks run, and time a checked all-reduce",
    .usage = "[FLAG...]",
    .examples = "mpirun -n 8 lockstep doctor\n"
                "srun --mpi=pmix --nodes=2 --ntasks-per-node=4 lockstep doctor --threads 8\n",
    .args_size = sizeof(doctor_args),
    .group = {{"Ranks", lks_run_flags, offsetof(doctor_args, run)}},
    .run = run,
};
