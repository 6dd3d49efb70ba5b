/* A replica's buffers, and the meeting of its gradients.
 *
 * A group shares one copy of the weights and moments, and sees each member's gradient. With one group nothing is
 * copied: after a barrier, each rank sums and updates its own run. With several, members first sum each bucket between
 * them, and their leader exchanges it. */
#include "dist/exchange.h"

#include "core/clock.h"
#include "core/plan.h"
#include "core/util.h"

#include <stdlib.h>
#include <string.h>

struct lks_gradients {
    lks_segment memory;
    lks_precision precision;
    int64_t count;
    char *group_sum, *received;
    const void **member; /* each seat's gradient */
    const void *exchanged[2];

    lks_exchange *exchange; /* a leader's */
    int64_t buckets, summed;
    int64_t base; /* the marks' value when this step began */
    bool arrived;
};

static bool crosses_groups(const lks_dist *dist)
{
    return dist->groups > 1 && !dist->config.local_steps;
}

static void detach(lks_reducer *self)
{
    lks_dist *dist = lks_dist_of(self);
    lks_gradients *g = dist->gradients;
    if (!g)
        return;
    lks_exchange_destroy(g->exchange);
    lks_segment_free(&g->memory);
    free(g->member);
    free(g);
    dist->gradients = nullptr;
}

/* Buffers are staggered, so that the same value in each does not fall in the same cache set. */
static size_t buffer_stride(int64_t count, lks_precision precision)
{
    return (size_t)lks_round_up(count * (int64_t)lks_real_size(precision), 4096) + 9 * (size_t)LKS_LINE_PAIR;
}

static lks_status lay_out(lks_dist *dist, lks_gradients *g, lks_replica *replica, lks_error *err)
{
    size_t stride = buffer_stride(g->count, g->precision);
    char *next = g->memory.start;
    replica->weights = next;
    replica->first_moment = next += stride;
    replica->second_moment = next += stride;
    for (int seat = 0; seat < dist->seats; seat++) {
        g->member[seat] = next += stride;
        if (seat == dist->seat)
            replica->gradient = next;
    }
    int64_t vectors = lks_div_up(g->count, LKS_ALIGN);
    replica->first = LKS_ALIGN * lks_share_start(vectors, dist->seat, dist->seats);
    replica->last = LKS_ALIGN * lks_share_start(vectors, dist->seat + 1, dist->seats);
    replica->shared = dist->seats > 1;
    if (!crosses_groups(dist))
        return LKS_OK;

    g->group_sum = dist->seats > 1 ? next += stride : next;
    g->exchanged[0] = g->received = next + stride;
    g->exchanged[1] = g->group_sum;
    g->buckets = lks_div_up(g->count, LKS_BUCKET);
    g->base = lks_mark_of(dist, dist->seat, LKS_MARK_SUMMED);
    if (dist->seat == 0 &&
        !(g->exchange = lks_exchange_create(dist, g->group_sum, g->received, g->count, g->precision)))
        return lks_out_of_memory(err);
    return LKS_OK;
}

static lks_status attach(lks_reducer *self, int64_t count, lks_precision precision, lks_replica *replica,
                         lks_error *err)
{
    lks_dist *dist = lks_dist_of(self);
    if (crosses_groups(dist) && dist->config.bf16_wire && precision == LKS_FP64)
        return lks_fail(err, LKS_ERR_INPUT, "WirePrecision=BF16 would undo Precision=FP64; drop one of them");
    int buffers = 3 + dist->seats + (crosses_groups(dist) ? 1 + (dist->seats > 1) : 0);
    size_t bytes = (size_t)buffers * buffer_stride(count, precision);
    lks_segment memory = {};
    lks_status status = dist->groups < self->ranks ? lks_segment_shared(dist, bytes, &memory, err)
                                                   : lks_segment_private(bytes, &memory, err);
    lks_gradients *g = dist->gradients = calloc(1, sizeof *g);
    if (g)
        *g = (lks_gradients){.memory = memory,
                             .precision = precision,
                             .count = count,
                             .member = calloc((size_t)dist->seats, sizeof *g->member)};
    else
        lks_segment_free(&memory);
    if (status == LKS_OK)
        status = g && g->member ? lay_out(dist, g, replica, err) : lks_out_of_memory(err);
    status = lks_dist_agree(dist, status, err);
    if (status != LKS_OK)
        detach(self);
    return status;
}

/* The seat whose mark is lowest, and how many of this step's buckets that stands for. */
static int64_t slowest(const lks_dist *dist, lks_mark mark, int *seat)
{
    int64_t lowest = INT64_MAX;
    for (int s = 0; s < dist->seats; s++) {
        int64_t value = lks_mark_of(dist, s, mark);
        if (value < lowest) {
            lowest = value;
            *seat = s;
        }
    }
    return lowest - dist->gradients->base;
}

static void sum_share_of_bucket(const lks_dist *dist, const lks_gradients *g, int64_t index)
{
    lks_bucket bucket = lks_bucket_at(g->count, index);
    int64_t first = lks_share_start(bucket.count, dist->seat, dist->seats);
    int64_t count = lks_share_start(bucket.count, dist->seat + 1, dist->seats) - first;
    size_t real = lks_real_size(g->precision), at = (size_t)(bucket.first + first) * real;
    memcpy(g->group_sum + at, (const char *)g->member[0] + at, (size_t)count * real);
    for (int seat = 1; seat < dist->seats; seat++)
        lks_add_reals(g->group_sum + at, (const char *)g->member[seat] + at, count, g->precision);
}

/* Does whatever can be done now. Returns true when this rank's part is over, or else says whom it is waiting for. */
static bool advance(lks_dist *dist, int *awaited)
{
    lks_gradients *g = dist->gradients;
    for (int64_t ready = slowest(dist, LKS_MARK_READY, awaited); g->summed < ready;) {
        if (dist->seats > 1)
            sum_share_of_bucket(dist, g, g->summed);
        lks_mark_set(dist, LKS_MARK_SUMMED, g->base + ++g->summed);
    }
    if (dist->seat > 0)
        return g->summed == g->buckets;
    int last_to_sum = 0;
    int64_t summed = slowest(dist, LKS_MARK_SUMMED, &last_to_sum);
    if (g->summed == g->buckets)
        *awaited = summed < g->buckets ? last_to_sum : LKS_OTHER_GROUPS;
    g->arrived = g->arrived || lks_exchange_advance(g->exchange, summed);
    return g->arrived;
}

static void ready(lks_reducer *self, int64_t first)
{
    lks_dist *dist = lks_dist_of(self);
    lks_gradients *g = dist->gradients;
    if (!crosses_groups(dist) || g->buckets == 1)
        return;
    double began = lks_now();
    int awaited = 0;
    lks_mark_set(dist, LKS_MARK_READY, g->base + (first == 0 ? g->buckets : (g->count - first) / LKS_BUCKET));
    advance(dist, &awaited);
    dist->seconds += lks_now() - began;
}

static lks_parts reduce(lks_reducer *self)
{
    lks_dist *dist = lks_dist_of(self);
    lks_gradients *g = dist->gradients;
    if (!crosses_groups(dist)) {
        lks_group_barrier(dist);
        /* With local steps, this group's rows stand for the whole batch. */
        return (lks_parts){g->member, dist->seats, (double)self->ranks / dist->seats};
    }
    double began = lks_now();
    lks_wait wait = {};
    lks_mark_set(dist, LKS_MARK_READY, g->base + g->buckets);
    for (int awaited = 0; !advance(dist, &awaited);)
        lks_wait_turn(dist, &wait, awaited);
    dist->last_beat = lks_now();
    dist->seconds += dist->last_beat - began;
    lks_group_barrier(dist);
    g->base += g->buckets;
    g->summed = 0;
    g->arrived = false;
    /* The two groups of a swap add the same two values, in either order, and so get the same bits. */
    return (lks_parts){g->exchanged, lks_exchange_swaps(dist) ? 2 : 1, 1};
}

static void publish(lks_reducer *self)
{
    lks_group_barrier(lks_dist_of(self));
}

void lks_dist_forget_rounding(lks_dist *dist)
{
    if (dist->gradients && dist->gradients->exchange)
        lks_exchange_forget_rounding(dist->gradients->exchange);
}

void lks_gradients_install(lks_reducer *reducer)
{
    reducer->attach = attach;
    reducer->detach = detach;
    reducer->ready = ready;
    reducer->reduce = reduce;
    reducer->publish = publish;
}
