/* Three routes. Two groups swap their gradients, in one hop. More use MPI's all-reduce. With BF16 on the wire, each
 * group sums one slice of every bucket in float and hands it round, so that a value is rounded twice however many
 * groups there are; both roundings are remembered and added to the next step's values. */
#include "dist/exchange.h"

#include "core/plan.h"
#include "core/util.h"

#include <stdlib.h>
#include <string.h>

struct lks_exchange {
    lks_dist *dist;
    const char *own;
    char *received;
    lks_precision precision;
    int64_t values, buckets;
    int64_t started, turned, finished; /* buckets that have begun, ended their first stage and ended their second */
    MPI_Request (*request)[2];

    int64_t room; /* for one bucket in `outgoing` and `incoming`: a whole number of slices */
    uint16_t *outgoing, *incoming;
    float *own_residue, *slice_residue;
};

lks_bucket lks_bucket_at(int64_t values, int64_t index)
{
    int64_t last = values - index * LKS_BUCKET, first = lks_max(0, last - LKS_BUCKET);
    return (lks_bucket){first, last - first};
}

bool lks_exchange_swaps(const lks_dist *dist)
{
    return dist->groups == 2 && !dist->config.bf16_wire;
}

lks_exchange *lks_exchange_create(lks_dist *dist, const void *own, void *received, int64_t values,
                                  lks_precision precision)
{
    lks_exchange *x = malloc(sizeof *x);
    if (!x)
        return nullptr;
    *x = (lks_exchange){.dist = dist, .own = own, .received = received, .precision = precision, .values = values};
    x->buckets = lks_div_up(values, LKS_BUCKET);
    x->request = calloc((size_t)x->buckets, sizeof *x->request);
    bool complete = x->request != nullptr;
    if (dist->config.bf16_wire) {
        x->room = lks_round_up(lks_min(values, LKS_BUCKET), dist->groups);
        size_t total = (size_t)(x->room * x->buckets);
        x->outgoing = calloc(total, sizeof(uint16_t));
        x->incoming = calloc(total, sizeof(uint16_t));
        x->own_residue = calloc((size_t)values, sizeof(float));
        x->slice_residue = calloc(total / (size_t)dist->groups, sizeof(float));
        complete = complete && x->outgoing && x->incoming && x->own_residue && x->slice_residue;
    }
    if (complete)
        return x;
    lks_exchange_destroy(x);
    return nullptr;
}

void lks_exchange_destroy(lks_exchange *x)
{
    if (!x)
        return;
    free(x->request);
    free(x->outgoing);
    free(x->incoming);
    free(x->own_residue);
    free(x->slice_residue);
    free(x);
}

void lks_exchange_forget_rounding(lks_exchange *x)
{
    if (!x->dist->config.bf16_wire)
        return;
    memset(x->own_residue, 0, (size_t)x->values * sizeof(float));
    memset(x->slice_residue, 0, (size_t)(x->room * x->buckets / x->dist->groups) * sizeof(float));
}

static float widen(uint16_t half)
{
    uint32_t bits = (uint32_t)half << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Rounds to the nearest BF16, and leaves in *value what that lost. */
static uint16_t narrow(float *value)
{
    uint32_t bits;
    memcpy(&bits, value, sizeof bits);
    uint16_t half = (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
    *value -= widen(half);
    return half;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): requests end in MPI_Testall. */
static void scatter_slices(lks_exchange *x, int64_t index)
{
    lks_bucket bucket = lks_bucket_at(x->values, index);
    int slice = (int)lks_div_up(bucket.count, x->dist->groups);
    const float *own = (const float *)x->own + bucket.first;
    float *residue = x->own_residue + bucket.first;
    uint16_t *outgoing = x->outgoing + index * x->room;
    for (int64_t i = 0; i < bucket.count; i++) {
        residue[i] += own[i];
        outgoing[i] = narrow(&residue[i]);
    }
    MPI_Ialltoall(outgoing, slice, MPI_UINT16_T, x->incoming + index * x->room, slice, MPI_UINT16_T,
                  x->dist->first_stage, &x->request[index][0]);
}

static void gather_slices(lks_exchange *x, int64_t index)
{
    int groups = x->dist->groups;
    int64_t slice = lks_div_up(lks_bucket_at(x->values, index).count, groups);
    const uint16_t *incoming = x->incoming + index * x->room;
    uint16_t *outgoing = x->outgoing + index * x->room, *mine = outgoing + x->dist->group * slice;
    float *sum = x->slice_residue + index * (x->room / groups);
    for (int group = 0; group < groups; group++)
        for (int64_t i = 0; i < slice; i++)
            sum[i] += widen(incoming[group * slice + i]);
    for (int64_t i = 0; i < slice; i++)
        mine[i] = narrow(&sum[i]);
    MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, outgoing, (int)slice, MPI_UINT16_T, x->dist->second_stage,
                   &x->request[index][0]);
}

static void unpack_slices(lks_exchange *x, int64_t index)
{
    lks_bucket bucket = lks_bucket_at(x->values, index);
    float *sum = (float *)x->received + bucket.first;
    const uint16_t *slices = x->outgoing + index * x->room;
    for (int64_t i = 0; i < bucket.count; i++)
        sum[i] = widen(slices[i]);
}

static void start_bucket(lks_exchange *x, int64_t index)
{
    const lks_dist *dist = x->dist;
    lks_bucket bucket = lks_bucket_at(x->values, index);
    size_t at = (size_t)bucket.first * lks_real_size(x->precision);
    MPI_Datatype type = x->precision == LKS_FP64 ? MPI_DOUBLE : MPI_FLOAT;
    MPI_Request *request = x->request[index];
    request[1] = MPI_REQUEST_NULL;
    if (dist->config.bf16_wire) {
        scatter_slices(x, index);
    } else if (lks_exchange_swaps(dist)) {
        MPI_Irecv(x->received + at, (int)bucket.count, type, 1 - dist->group, 0, dist->first_stage, &request[0]);
        MPI_Isend(x->own + at, (int)bucket.count, type, 1 - dist->group, 0, dist->first_stage, &request[1]);
    } else {
        MPI_Iallreduce(x->own + at, x->received + at, (int)bucket.count, type, MPI_SUM, dist->first_stage, &request[0]);
    }
}

static bool has_arrived(lks_exchange *x, int64_t index)
{
    int done;
    MPI_Testall(2, x->request[index], &done, MPI_STATUSES_IGNORE);
    return done;
}

bool lks_exchange_advance(lks_exchange *x, int64_t ready)
{
    bool sliced = x->dist->config.bf16_wire;
    while (x->started < ready)
        start_bucket(x, x->started++);
    for (; x->turned < x->started && has_arrived(x, x->turned); x->turned++)
        if (sliced)
            gather_slices(x, x->turned);
    for (; x->finished < x->turned && has_arrived(x, x->finished); x->finished++)
        if (sliced)
            unpack_slices(x, x->finished);
    if (x->finished < x->buckets)
        return false;
    x->started = x->turned = x->finished = 0;
    return true;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
