/* Turns a rank's training rows into the steps of an epoch. Rows on disk are read ahead by a thread. */
#ifndef LKS_IO_DATA_FEEDER_H
#define LKS_IO_DATA_FEEDER_H
#include "core/order.h"
#include "io/data/trainset.h"

/* A rank's lanes. */
typedef struct {
    lks_order order;
    int32_t first, count;
    int64_t first_row, rows; /* among all training rows */
} lks_lanes;

lks_lanes lks_lanes_of(lks_order order, int rank, int ranks);

typedef struct lks_feeder lks_feeder;

/* Uses the store, which holds the lanes' rows in order, and transforms them. A store on disk is replaced by one in
 * another order. `memory` bounds the buffers. `transform` may be NULL. The caller owns *out, after a failure too. */
lks_status lks_feeder_create(lks_store *store, const lks_lanes *lanes, int64_t memory, lks_row_transform transform,
                             void *context, const lks_team *team, lks_feeder **out, lks_error *err);
/* Accepts NULL. */
void lks_feeder_destroy(lks_feeder *feeder);
/* As their namesakes in trainset.h. Adds the time spent waiting for the disk to *wait_seconds. */
void lks_feeder_seek(lks_feeder *feeder, int phase, int64_t epoch, int64_t step);
lks_status lks_feeder_next(lks_feeder *feeder, int most, lks_step *steps, lks_feed *feed, double *wait_seconds,
                           lks_error *err);

#endif
