/* Sums, gathers and broadcasts: within the group, then between leaders, then back to the group. */
#include "dist/internal.h"

#include "core/plan.h"
#include "core/util.h"

#include <string.h>

/* MPI counts are ints. */
enum { MPI_PIECE = 1 << 24 };
enum { SHORT_SUM_BYTES = 1 << 16 };

void lks_add_reals(void *to, const void *from, int64_t count, lks_precision precision)
{
    if (precision == LKS_FP64)
        for (int64_t i = 0; i < count; i++)
            ((double *)to)[i] += ((const double *)from)[i];
    else
        for (int64_t i = 0; i < count; i++)
            ((float *)to)[i] += ((const float *)from)[i];
}

/* Shows the group a piece, unless it is NULL, and returns which slot holds everyone's. */
static int show_piece(lks_dist *dist, const void *piece, size_t bytes)
{
    int turn = (int)(dist->barriers & 1);
    if (piece)
        memcpy(dist->table[dist->seat].slot[turn], piece, bytes);
    lks_group_barrier(dist);
    return turn;
}

static size_t piece_size(size_t bytes_left, size_t limit)
{
    return bytes_left < limit ? bytes_left : limit;
}

static void group_sum(lks_dist *dist, char *values, int64_t count, lks_precision precision)
{
    size_t real = lks_real_size(precision), bytes = (size_t)count * real;
    for (size_t at = 0; at < bytes && dist->seats > 1; at += LKS_SLOT_BYTES) {
        size_t piece = piece_size(bytes - at, LKS_SLOT_BYTES);
        int turn = show_piece(dist, values + at, piece);
        memcpy(values + at, dist->table[0].slot[turn], piece);
        for (int seat = 1; seat < dist->seats; seat++)
            lks_add_reals(values + at, dist->table[seat].slot[turn], (int64_t)(piece / real), precision);
    }
}

static void group_broadcast(lks_dist *dist, int from_seat, char *data, size_t bytes)
{
    for (size_t at = 0; at < bytes && dist->seats > 1; at += LKS_SLOT_BYTES) {
        size_t piece = piece_size(bytes - at, LKS_SLOT_BYTES);
        int turn = show_piece(dist, dist->seat == from_seat ? data + at : nullptr, piece);
        if (dist->seat != from_seat)
            memcpy(data + at, dist->table[from_seat].slot[turn], piece);
    }
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): lks_wait_request is the wait. */
/* Out of place, because Open MPI has no bandwidth-optimal route for a non-blocking reduction in place. */
static void leaders_reduce(lks_dist *dist, char *values, size_t count, size_t size, MPI_Datatype type, MPI_Op op)
{
    for (size_t at = 0; at < count * size; at += LKS_PIECE_BYTES) {
        size_t piece = piece_size(count * size - at, LKS_PIECE_BYTES);
        MPI_Request request;
        memcpy(dist->piece, values + at, piece);
        MPI_Iallreduce(dist->piece, values + at, (int)(piece / size), type, op, dist->leaders, &request);
        lks_wait_request(dist, &request);
    }
}

/* Either side may be NULL. */
static void trade(lks_dist *dist, int group, const char *outgoing, char *incoming, size_t bytes)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    if (incoming)
        MPI_Irecv(incoming, (int)bytes, MPI_BYTE, group, 0, dist->leaders, &requests[0]);
    if (outgoing)
        MPI_Isend(outgoing, (int)bytes, MPI_BYTE, group, 0, dist->leaders, &requests[1]);
    lks_wait_request(dist, &requests[0]);
    lks_wait_request(dist, &requests[1]);
}

static void leaders_broadcast(lks_dist *dist, int from_group, char *data, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += MPI_PIECE) {
        MPI_Request request;
        MPI_Ibcast(data + at, (int)piece_size(bytes - at, MPI_PIECE), MPI_BYTE, from_group, dist->leaders, &request);
        lks_wait_request(dist, &request);
    }
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* Recursive doubling: half the hops of MPI's non-blocking sum. Partners add the same two values, so all get the same
 * bits. Leaders beyond a power of two leave the work to a partner below it. */
static void sum_by_doubling(lks_dist *dist, char *values, size_t bytes, lks_precision precision)
{
    int me = dist->group, inner = 1;
    while (2 * inner <= dist->groups)
        inner *= 2;
    if (me >= inner) {
        trade(dist, me - inner, values, nullptr, bytes);
        trade(dist, me - inner, nullptr, values, bytes);
        return;
    }
    for (int bit = inner; bit > 0; bit /= 2) {
        if ((me ^ bit) >= dist->groups)
            continue;
        trade(dist, me ^ bit, bit < inner ? values : nullptr, dist->piece, bytes);
        lks_add_reals(values, dist->piece, (int64_t)(bytes / lks_real_size(precision)), precision);
    }
    if (me + inner < dist->groups)
        trade(dist, me + inner, values, nullptr, bytes);
}

static void leaders_sum(lks_dist *dist, char *values, int64_t count, lks_precision precision)
{
    size_t real = lks_real_size(precision), bytes = (size_t)count * real;
    if (dist->groups > 3 && bytes > SHORT_SUM_BYTES)
        leaders_reduce(dist, values, (size_t)count, real, precision == LKS_FP64 ? MPI_DOUBLE : MPI_FLOAT, MPI_SUM);
    else
        for (size_t at = 0; at < bytes; at += LKS_PIECE_BYTES)
            sum_by_doubling(dist, values + at, piece_size(bytes - at, LKS_PIECE_BYTES), precision);
}

static void sum_everywhere(lks_dist *dist, void *values, int64_t count, lks_precision precision)
{
    group_sum(dist, values, count, precision);
    if (dist->groups == 1)
        return;
    if (dist->seat == 0)
        leaders_sum(dist, values, count, precision);
    group_broadcast(dist, 0, values, (size_t)count * lks_real_size(precision));
}

void lks_dist_sum(lks_dist *dist, double *values, int64_t count)
{
    sum_everywhere(dist, values, count, LKS_FP64);
}

void lks_dist_mean(lks_dist *dist, void *values, int64_t count, lks_precision precision, double share)
{
    if (precision == LKS_FP64)
        for (int64_t i = 0; i < count; i++)
            ((double *)values)[i] *= share;
    else
        for (int64_t i = 0; i < count; i++)
            ((float *)values)[i] *= (float)share;
    sum_everywhere(dist, values, count, precision);
}

void lks_dist_barrier(lks_dist *dist)
{
    lks_dist_sum(dist, &(double){}, 1);
}

void lks_dist_all_gather(lks_dist *dist, const void *mine, size_t bytes, void *all)
{
    size_t total = bytes * (size_t)dist->reducer.ranks;
    if (total == 0)
        return;
    /* A host's ranks need not be consecutive, so leaders merge whole arrays that are zero elsewhere. */
    memset(all, 0, total);
    for (size_t at = 0; at < bytes; at += LKS_SLOT_BYTES) {
        size_t piece = piece_size(bytes - at, LKS_SLOT_BYTES);
        int turn = show_piece(dist, (const char *)mine + at, piece);
        for (int seat = 0; seat < dist->seats; seat++)
            memcpy((char *)all + (size_t)dist->table[seat].rank * bytes + at, dist->table[seat].slot[turn], piece);
    }
    if (dist->groups == 1)
        return;
    if (dist->seat == 0)
        leaders_reduce(dist, all, total, 1, MPI_BYTE, MPI_BOR);
    group_broadcast(dist, 0, all, total);
}

static int seat_of(const lks_dist *dist, int rank)
{
    for (int seat = 0; seat < dist->seats; seat++)
        if (dist->table[seat].rank == rank)
            return seat;
    return -1;
}

static int group_of(const lks_dist *dist, int rank)
{
    int leader = dist->groups == dist->reducer.ranks ? rank : dist->place[rank].host_leader, group = 0;
    while (dist->leader_rank[group] != leader)
        group++;
    return group;
}

void lks_dist_broadcast(lks_dist *dist, int root, void *data, size_t bytes)
{
    int root_seat = seat_of(dist, root);
    if (root_seat >= 0)
        group_broadcast(dist, root_seat, data, bytes);
    if (dist->groups > 1 && dist->seat == 0)
        leaders_broadcast(dist, group_of(dist, root), data, bytes);
    if (root_seat < 0)
        group_broadcast(dist, 0, data, bytes);
}

static int lowest_failing_rank(lks_dist *dist, bool failed)
{
    int low = 0, high = dist->reducer.ranks - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        double failures = failed && dist->reducer.rank <= middle;
        lks_dist_sum(dist, &failures, 1);
        if (failures > 0)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

lks_status lks_dist_agree(lks_dist *dist, lks_status local, lks_error *err)
{
    double failures = local != LKS_OK;
    lks_dist_sum(dist, &failures, 1);
    if (failures == 0)
        return LKS_OK;
    int culprit = lowest_failing_rank(dist, local != LKS_OK);
    if (culprit == dist->reducer.rank && local == LKS_ERR_RUN && failures < dist->reducer.ranks)
        lks_error_prefix(err, "rank %d on %s", culprit, dist->place[culprit].host);
    lks_dist_broadcast(dist, culprit, &local, sizeof local);
    lks_dist_broadcast(dist, culprit, err, sizeof *err);
    return local;
}

static void sum_hook(lks_reducer *self, double *values, int64_t count)
{
    lks_dist_sum(lks_dist_of(self), values, count);
}

static void sum_sharers_hook(lks_reducer *self, double *values, int64_t count)
{
    group_sum(lks_dist_of(self), (char *)values, count, LKS_FP64);
}

static void sum_floats_hook(lks_reducer *self, float *values, int64_t count)
{
    sum_everywhere(lks_dist_of(self), values, count, LKS_FP32);
}

static void all_gather_hook(lks_reducer *self, const void *mine, size_t bytes, void *all)
{
    lks_dist_all_gather(lks_dist_of(self), mine, bytes, all);
}

static lks_status agree_hook(lks_reducer *self, lks_status local, lks_error *err)
{
    return lks_dist_agree(lks_dist_of(self), local, err);
}

void lks_collectives_install(lks_reducer *reducer)
{
    reducer->sum = sum_hook;
    reducer->sum_sharers = sum_sharers_hook;
    reducer->sum_floats = sum_floats_hook;
    reducer->all_gather = all_gather_hook;
    reducer->agree = agree_hook;
}
