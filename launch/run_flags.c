#include "launch/run_flags.h"

#include "launch/audience.h"

#include <stdio.h>

enum { REDUCER_AUTO = 1, REDUCER_MPI };
static const char *const reducers[] = {"auto", "mpi", nullptr};

const lks_flag lks_run_flags[] = {
    {"--threads", "N", LKS_FLAG_COUNT, offsetof(lks_run_args, threads),
     .help = "For each rank. Default: the rank's share of its affinity mask, or fewer to train a tiny net",
     .max = 1024},
    {"--reducer", nullptr, LKS_FLAG_CHOICE, offsetof(lks_run_args, reducer),
     .help = "auto shares memory within a host; mpi keeps every replica private", .choices = reducers},
    {"--deadline", "SECONDS", LKS_FLAG_SECONDS, offsetof(lks_run_args, deadline),
     .help = "End the job when a rank shows no sign of life for this long. Default: 300"},
    {0}};

lks_dist_config lks_run_args_config(const lks_run_args *args)
{
    return (lks_dist_config){.mpi_only = args->reducer == REDUCER_MPI, .deadline_seconds = args->deadline};
}

int lks_run_args_threads(const lks_run_args *args, const lks_dist *dist)
{
    return args->threads ? (int)args->threads : lks_dist_cores(dist);
}

typedef struct {
    int ranks, cpus;
    double shares, least_share;
} host_use;

static host_use use_of_host(const lks_dist *dist, int leader)
{
    host_use use = {.least_share = 1e9};
    for (int rank = leader; rank < lks_dist_ranks(dist); rank++) {
        const lks_place *place = lks_dist_place(dist, rank);
        if (place->host_leader != leader)
            continue;
        use.ranks++;
        use.shares += place->share;
        use.cpus = place->host_cpus > use.cpus ? place->host_cpus : use.cpus;
        use.least_share = place->share < use.least_share ? place->share : use.least_share;
    }
    return use;
}

static bool warn_of_host(const char *host, host_use use, int threads, bool of_idle_cpus)
{
    int fair = use.cpus / use.ranks;
    if (use.ranks > use.cpus)
        lks_say("Warning: %s has %d ranks on %d CPUs, so they take turns; start at most %d there (mpirun --map-by "
                "ppr:%d:node, srun --ntasks-per-node=%d).\n",
                host, use.ranks, use.cpus, use.cpus, use.cpus, use.cpus);
    else if (threads > fair)
        lks_say("Warning: %s has %d threads on %d CPUs, so they take turns; use --threads %d.\n", host,
                threads * use.ranks, use.cpus, fair);
    else if (use.least_share < 0.99 * (threads ? threads : 1))
        lks_say("Warning: on %s the binding leaves a rank %.2g CPUs for %d threads; use mpirun --map-by slot:PE=%d or "
                "--bind-to none, or srun --cpus-per-task=%d.\n",
                host, use.least_share, threads ? threads : 1, fair, fair);
    else if (of_idle_cpus && 2 * use.shares < use.cpus + 0.01)
        lks_say("Warning: on %s the ranks are bound to %.0f of %d CPUs; use more ranks, mpirun --map-by slot:PE=%d or "
                "--bind-to none, or srun --cpus-per-task=%d.\n",
                host, use.shares, use.cpus, fair, fair);
    else
        return false;
    return true;
}

int lks_warn_of_placement(const lks_dist *dist, const lks_run_args *args, bool of_idle_cpus)
{
    enum { ENOUGH = 4 };
    int warnings = 0;
    for (int rank = 0; rank < lks_dist_ranks(dist) && warnings < ENOUGH; rank++)
        if (lks_dist_place(dist, rank)->host_leader == rank)
            warnings +=
                warn_of_host(lks_dist_host_name(dist, rank), use_of_host(dist, rank), (int)args->threads, of_idle_cpus);
    return warnings;
}
