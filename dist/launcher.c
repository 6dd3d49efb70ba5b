/* What started this process, and where it runs. */
#include "dist/exchange.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, nullptr, 10) : 0;
}

/* How many copies the nearest launcher started; 0 if none says. */
static long copies_started(void)
{
    if (getenv("OMPI_COMM_WORLD_SIZE"))
        return number_in("OMPI_COMM_WORLD_SIZE");
    if (getenv("PMI_SIZE"))
        return number_in("PMI_SIZE");
    /* A shell from `srun --pty` hands its step's size down to whatever is typed there. */
    return getenv("SLURM_PTY_PORT") ? 0 : number_in("SLURM_STEP_NUM_TASKS");
}

/* Probing for network cards is most of Open MPI's start-up time, and one host needs none. */
static void skip_networks_on_one_host(long copies)
{
    if (copies == number_in("OMPI_COMM_WORLD_LOCAL_SIZE") && !getenv("OMPI_MCA_pml") && !getenv("OMPI_MCA_btl") &&
        !getenv("OMPI_MCA_mtl")) {
        setenv("OMPI_MCA_pml", "ob1", 0);
        setenv("OMPI_MCA_btl", "^openib,ofi,uct,usnic", 0);
    }
}

/* By default Open MPI sends 64 KiB over TCP and then waits for an answer, which a rank that is busy with its backward
 * pass gives late. With these limits the kernel carries a whole bucket meanwhile. */
static void send_buckets_at_once(void)
{
    char bytes[24];
    snprintf(bytes, sizeof bytes, "%zu", LKS_BUCKET * sizeof(float) + 4096);
    setenv("OMPI_MCA_btl_tcp_eager_limit", bytes, 0);
    setenv("OMPI_MCA_btl_tcp_rndv_eager_limit", bytes, 0);
    setenv("OMPI_MCA_btl_tcp_max_send_size", bytes, 0);
}

lks_status lks_launcher_join(bool *uses_mpi, lks_error *err)
{
    long copies = copies_started();
    int ranks = 1, provided;
    *uses_mpi = copies != 1 && (getenv("PMIX_RANK") || getenv("PMI_RANK"));
    if (*uses_mpi) {
        int begun;
        MPI_Initialized(&begun);
        if (begun)
            return lks_fail(err, LKS_ERR_INPUT, "MPI was started before; pass a communicator to lks_ranks_from_mpi");
        skip_networks_on_one_host(copies);
        send_buckets_at_once();
        lks_wait_blocking("starting MPI", LKS_DEFAULT_DEADLINE_SECONDS);
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        lks_wait_blocking(nullptr, 0);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    }
    if (copies <= 1 || ranks > 1)
        return LKS_OK;
    if (*uses_mpi)
        MPI_Finalize();
    *uses_mpi = false;
    return lks_fail(err, LKS_ERR_INPUT,
                    "the launcher started %ld separate one-rank jobs, not one job of %ld ranks; use `srun --mpi=pmix`, "
                    "or the mpirun of the MPI that lockstep was built with (for separate jobs on purpose, put "
                    "`env -u SLURM_STEP_NUM_TASKS -u PMI_SIZE` before lockstep)",
                    copies, copies);
}

static void format_mask(const cpu_set_t *mask, char *text, size_t size)
{
    size_t used = 0;
    for (int first = 0; first < CPU_SETSIZE && used < size; first++) {
        if (!CPU_ISSET(first, mask))
            continue;
        int last = first;
        while (CPU_ISSET(last + 1, mask))
            last++;
        used +=
            (size_t)snprintf(text + used, size - used, last > first ? "%s%d-%d" : "%s%d", used ? "," : "", first, last);
        first = last;
    }
}

/* The launcher's own mask is what it could have handed out; a container's quota may be less. */
static int usable_cpus(const cpu_set_t *own)
{
    cpu_set_t mask;
    if (sched_getaffinity(getppid(), sizeof mask, &mask) != 0)
        CPU_ZERO(&mask);
    CPU_OR(&mask, &mask, own);
    long cpus = CPU_COUNT(&mask);
    char line[64], *rest;
    FILE *limit = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (limit && fgets(line, sizeof line, limit)) {
        long quota = strtol(line, &rest, 10), period = strtol(rest, nullptr, 10);
        if (quota > 0 && period > 0 && quota < cpus * period)
            cpus = (quota + period - 1) / period;
    }
    if (limit)
        fclose(limit);
    return (int)cpus;
}

void lks_place_describe(lks_place *place, cpu_set_t *mask)
{
    memset(place, 0, sizeof *place);
    gethostname(place->host, sizeof place->host - 1);
    if (sched_getaffinity(0, sizeof *mask, mask) != 0) {
        CPU_ZERO(mask);
        CPU_SET(0, mask);
    }
    format_mask(mask, place->cpus, sizeof place->cpus);
    place->share = place->cpu_count = CPU_COUNT(mask);
    place->host_cpus = usable_cpus(mask);
    place->process = getpid();
    struct stat space;
    if (stat("/proc/self/ns/pid", &space) == 0)
        place->process_namespace = (int64_t)space.st_ino;
}
