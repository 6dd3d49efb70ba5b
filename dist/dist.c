/* Forms the ranks into hosts and groups. */
#include "dist/internal.h"

#include "core/util.h"

#include <math.h>
#include <stdlib.h>

static void share_cpus(MPI_Comm host, const cpu_set_t *mask, lks_place *place)
{
    int users[CPU_SETSIZE];
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        users[cpu] = CPU_ISSET(cpu, mask) != 0;
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, host);
    place->share = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, mask))
            place->share += 1.0 / users[cpu];
}

static void meet_ranks(lks_dist *dist, lks_place *mine, const cpu_set_t *mask)
{
    lks_reducer *me = &dist->reducer;
    MPI_Comm host;
    MPI_Comm_split_type(dist->world, MPI_COMM_TYPE_SHARED, me->rank, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &me->local_rank);
    MPI_Comm_size(host, &me->local_ranks);
    MPI_Allreduce(&me->rank, &mine->host_leader, 1, MPI_INT, MPI_MIN, host);
    share_cpus(host, mask, mine);
    MPI_Comm_free(&host);
    MPI_Allgather(mine, sizeof *mine, MPI_BYTE, dist->place, sizeof *mine, MPI_BYTE, dist->world);
}

static void dismiss_leaders(lks_dist *dist)
{
    if (dist->leaders == MPI_COMM_NULL)
        return;
    lks_wait_forget_beats(dist);
    MPI_Comm_free(&dist->beats);
    MPI_Comm_free(&dist->second_stage);
    MPI_Comm_free(&dist->first_stage);
    MPI_Comm_free(&dist->leaders);
}

static void form_groups(lks_dist *dist, bool by_host)
{
    const lks_reducer *me = &dist->reducer;
    int my_leader = by_host ? dist->place[me->rank].host_leader : me->rank;
    dist->seat = by_host ? me->local_rank : 0;
    dist->seats = by_host ? me->local_ranks : 1;
    dist->table[dist->seat].rank = me->rank;
    dist->groups = 0;
    for (int rank = 0; rank < me->ranks; rank++) {
        if (rank == my_leader)
            dist->group = dist->groups;
        if (!by_host || dist->place[rank].host_leader == rank)
            dist->leader_rank[dist->groups++] = rank;
    }
    dismiss_leaders(dist);
    if (dist->groups > 1)
        MPI_Comm_split(dist->world, dist->seat == 0 ? 0 : MPI_UNDEFINED, me->rank, &dist->leaders);
    if (dist->leaders != MPI_COMM_NULL) {
        MPI_Comm_dup(dist->leaders, &dist->first_stage);
        MPI_Comm_dup(dist->leaders, &dist->second_stage);
        MPI_Comm_dup(dist->leaders, &dist->beats);
    }
}

static void free_dist(lks_dist *dist)
{
    lks_segment_free(&dist->table_memory);
    free(dist->place);
    free(dist->leader_rank);
    free(dist->silence);
    free(dist);
}

static lks_dist *allocate_dist(int ranks, lks_error *err)
{
    lks_dist *dist = calloc(1, sizeof *dist);
    if (!dist)
        return nullptr;
    dist->place = calloc((size_t)ranks, sizeof *dist->place);
    dist->leader_rank = calloc((size_t)ranks, sizeof *dist->leader_rank);
    dist->silence = calloc((size_t)ranks, sizeof *dist->silence);
    if (!dist->place || !dist->leader_rank || !dist->silence ||
        lks_segment_private(sizeof(lks_seat), &dist->table_memory, err) != LKS_OK) {
        free_dist(dist);
        return nullptr;
    }
    dist->table = (lks_seat *)dist->table_memory.start;
    dist->leaders = MPI_COMM_NULL;
    return dist;
}

/* The alarm that bounds a blocking call is the whole process's, so it is not ours to set inside another program. */
static void bracket(const lks_dist *dist, const char *activity)
{
    if (!dist->embedded)
        lks_wait_blocking(activity, dist->reducer.deadline_seconds);
}

/* MPI_COMM_NULL stands for one rank without MPI. */
static lks_status create(MPI_Comm world, bool embedded, lks_dist **out, lks_error *err)
{
    lks_reducer me = {.ranks = 1, .local_ranks = 1, .deadline_seconds = LKS_DEFAULT_DEADLINE_SECONDS};
    bool uses_mpi = world != MPI_COMM_NULL;
    if (uses_mpi) {
        MPI_Comm_rank(world, &me.rank);
        MPI_Comm_size(world, &me.ranks);
    }
    lks_collectives_install(&me);
    lks_gradients_install(&me);
    me.abort = lks_dist_abort;
    /* A rank that exits here without finishing MPI makes its launcher end the rest. */
    lks_dist *dist = allocate_dist(me.ranks, err);
    if (!dist)
        return lks_out_of_memory(err);
    dist->reducer = me;
    dist->uses_mpi = uses_mpi;
    dist->embedded = embedded;
    dist->world = world;

    lks_place mine;
    cpu_set_t mask;
    lks_place_describe(&mine, &mask);
    dist->place[me.rank] = mine;
    bracket(dist, "meeting the other ranks");
    if (uses_mpi)
        meet_ranks(dist, &mine, &mask);
    form_groups(dist, false);
    bracket(dist, nullptr);
    for (int rank = 0; rank < me.ranks; rank++)
        dist->hosts += dist->place[rank].host_leader == rank;
    dist->crowded = mine.share < 0.99;
    lks_dist_doing(dist, "starting");
    *out = dist;
    return LKS_OK;
}

lks_status lks_dist_create(lks_dist **out, lks_error *err)
{
    *out = nullptr;
    bool uses_mpi;
    LKS_TRY(lks_launcher_join(&uses_mpi, err));
    return create(uses_mpi ? MPI_COMM_WORLD : MPI_COMM_NULL, false, out, err);
}

static bool mpi_is_running(void)
{
    int begun, ended;
    MPI_Initialized(&begun);
    MPI_Finalized(&ended);
    return begun && !ended;
}

lks_status lks_dist_embed(const void *communicator, lks_dist **out, lks_error *err)
{
    *out = nullptr;
    if (!communicator)
        return create(MPI_COMM_NULL, true, out, err);
    if (!mpi_is_running())
        return lks_fail(err, LKS_ERR_INPUT, "a communicator is of use only between MPI_Init and MPI_Finalize");
    MPI_Comm given = *(const MPI_Comm *)communicator, world;
    int joins_two_groups;
    if (given == MPI_COMM_NULL || MPI_Comm_test_inter(given, &joins_two_groups) != MPI_SUCCESS || joins_two_groups)
        return lks_fail(err, LKS_ERR_INPUT, "the communicator is MPI_COMM_NULL or an inter-communicator");
    if (MPI_Comm_dup(given, &world) != MPI_SUCCESS)
        return lks_fail(err, LKS_ERR_RUN, "MPI cannot copy the communicator");
    /* No call's result is checked, whatever the program has chosen for its own. */
    MPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL);
    return create(world, true, out, err);
}

lks_status lks_dist_copy(const lks_dist *dist, lks_dist **out, lks_error *err)
{
    lks_status status = lks_dist_embed(dist->uses_mpi ? &dist->world : nullptr, out, err);
    if (*out)
        (*out)->reducer.deadline_seconds = dist->reducer.deadline_seconds;
    return status;
}

lks_status lks_dist_check_usable(const lks_dist *dist, bool from_new_thread, lks_error *err)
{
    if (!dist->uses_mpi)
        return LKS_OK;
    if (!mpi_is_running())
        return lks_fail(err, LKS_ERR_INPUT, "MPI_Finalize has ended the communicator");
    int level;
    MPI_Query_thread(&level);
    if (from_new_thread && level < MPI_THREAD_MULTIPLE)
        return lks_fail(err, LKS_ERR_INPUT, "a background thread needs MPI_Init_thread with MPI_THREAD_MULTIPLE");
    return LKS_OK;
}

lks_status lks_dist_configure(lks_dist *dist, const lks_dist_config *config, lks_error *err)
{
    lks_reducer *me = &dist->reducer;
    dist->config = *config;
    me->mpi_only = config->mpi_only;
    if (config->deadline_seconds > 0)
        me->deadline_seconds = config->deadline_seconds;
    if (config->mpi_only || dist->hosts == me->ranks || dist->groups < me->ranks)
        return LKS_OK;
    lks_segment table;
    LKS_TRY(lks_segment_shared(dist, (size_t)me->local_ranks * sizeof(lks_seat), &table, err));
    lks_segment_free(&dist->table_memory);
    dist->table_memory = table;
    dist->table = (lks_seat *)table.start;
    bracket(dist, "forming groups");
    form_groups(dist, true);
    MPI_Barrier(dist->world);
    bracket(dist, nullptr);
    lks_dist_doing(dist, "starting");
    return LKS_OK;
}

void lks_dist_destroy(lks_dist *dist)
{
    if (!dist)
        return;
    if (dist->uses_mpi && mpi_is_running()) {
        lks_dist_doing(dist, "finishing");
        lks_dist_barrier(dist);
        bracket(dist, "finishing MPI");
        dismiss_leaders(dist);
        if (dist->embedded)
            MPI_Comm_free(&dist->world);
        else
            MPI_Finalize();
        bracket(dist, nullptr);
    }
    free_dist(dist);
}

lks_reducer *lks_dist_reducer(lks_dist *dist)
{
    return &dist->reducer;
}

int lks_dist_rank(const lks_dist *dist)
{
    return dist->reducer.rank;
}

int lks_dist_ranks(const lks_dist *dist)
{
    return dist->reducer.ranks;
}

int lks_dist_hosts(const lks_dist *dist)
{
    return dist->hosts;
}

int lks_dist_groups(const lks_dist *dist)
{
    return dist->groups;
}

const lks_place *lks_dist_place(const lks_dist *dist, int rank)
{
    return &dist->place[rank];
}

const char *lks_dist_host_name(const lks_dist *dist, int rank)
{
    return dist->place[rank].host;
}

int lks_dist_cores(const lks_dist *dist)
{
    const lks_place *place = &dist->place[dist->reducer.rank];
    return (int)lks_max(1, lks_min((int64_t)floor(place->share + 1e-6), place->host_cpus / dist->reducer.local_ranks));
}

double lks_dist_seconds(const lks_dist *dist)
{
    return dist->seconds;
}
