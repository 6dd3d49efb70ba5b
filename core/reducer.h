/* How an engine meets the other ranks. dist/ implements it; an engine given NULL works alone.
 *
 * Every call is collective, and comes from the thread that called the engine. None returns a failure once the memory is
 * there: a wait that passes its deadline aborts the job. */
#ifndef LKS_CORE_REDUCER_H
#define LKS_CORE_REDUCER_H
#include "core/kinds.h"
#include "core/status.h"

#include <stddef.h>
#include <stdint.h>

/* A replica's host buffers, each of `count` zeroed reals on a 64-byte boundary. */
typedef struct {
    void *weights, *first_moment, *second_moment; /* ranks of one host may share these */
    void *gradient;                               /* this rank's own */
    int64_t first, last;                          /* the run that this rank updates; multiples of LKS_ALIGN */
    bool shared; /* the runs of this host's ranks tile the buffers; else each has all */
} lks_replica;

/* On this rank's run, the batch's summed gradient is `scale` times the sum of the parts, taken in order. */
typedef struct {
    const void *const *part; /* each indexed like the gradient */
    int count;
    double scale;
} lks_parts;

typedef struct lks_reducer lks_reducer;
struct lks_reducer {
    int rank, ranks, local_rank, local_ranks;

    /* Provides the buffers, until `detach`. One replica at a time. Fails on all ranks or on none. */
    lks_status (*attach)(lks_reducer *self, int64_t count, lks_precision precision, lks_replica *replica,
                         lks_error *err);
    void (*detach)(lks_reducer *self);
    /* The gradient from `first` on is final, while the backward pass goes on. `first` falls from call to call. */
    void (*ready)(lks_reducer *self, int64_t first);
    /* The whole gradient is final. On return no rank of this host still reads the weights. */
    lks_parts (*reduce)(lks_reducer *self);
    /* This rank's run is updated. On return all runs are, and the gradient may be overwritten. */
    void (*publish)(lks_reducer *self);
    /* Sums over all ranks, or over the ranks that share this replica's buffers, with the same bits on each. */
    void (*sum)(lks_reducer *self, double *values, int64_t count);
    void (*sum_sharers)(lks_reducer *self, double *values, int64_t count);

    /* For engines that keep their replica on a device, and do not attach. */
    void (*sum_floats)(lks_reducer *self, float *values, int64_t count);
    /* `all` gets each rank's `bytes` in turn. */
    void (*all_gather)(lks_reducer *self, const void *mine, size_t bytes, void *all);
    /* All ranks get the lowest failing rank's status and message, or LKS_OK. */
    lks_status (*agree)(lks_reducer *self, lks_status local, lks_error *err);
    /* Not collective, and may come from any thread. Prints the reason with this rank and its host, and ends the job. */
    void (*abort)(lks_reducer *self, const char *reason);
    double deadline_seconds; /* the longest that any wait for another rank may take */
    bool mpi_only;           /* --reducer mpi: use no other transport */
};

#endif
