/* A leader's sum of gradients with the other leaders, in buckets that travel while the backward pass goes on. */
#ifndef LKS_DIST_EXCHANGE_H
#define LKS_DIST_EXCHANGE_H
#include "dist/internal.h"

/* Values in a bucket. Buckets count from the end of the gradient, which is final first. */
enum { LKS_BUCKET = 1 << 17 };

typedef struct {
    int64_t first, count;
} lks_bucket;

lks_bucket lks_bucket_at(int64_t values, int64_t index);

/* Whether `received` will hold only the other group's gradient, rather than the sum over all groups. */
bool lks_exchange_swaps(const lks_dist *dist);

typedef struct lks_exchange lks_exchange;

/* The caller keeps both buffers of `values` reals. NULL if memory runs out. */
lks_exchange *lks_exchange_create(lks_dist *dist, const void *own, void *received, int64_t values,
                                  lks_precision precision);
void lks_exchange_destroy(lks_exchange *x);
void lks_exchange_forget_rounding(lks_exchange *x);
/* Sends the first `ready` buckets on their way and moves the earlier ones along, without waiting. Returns true once
 * the whole gradient has arrived, and then starts afresh. */
bool lks_exchange_advance(lks_exchange *x, int64_t ready);

#endif
