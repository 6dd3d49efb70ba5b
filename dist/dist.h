/* The ranks of one run: who they are, how they agree on failure, and their collectives.
 *
 * A collective that waits past the deadline names the missing rank and aborts the job, so none returns a failure. */
#ifndef LKS_DIST_DIST_H
#define LKS_DIST_DIST_H
#include "core/reducer.h"

typedef struct lks_dist lks_dist;

/* Collective, once in a process. Starts MPI only under a launcher; otherwise the run is one rank. The caller owns *out,
 * which is NULL on failure. */
lks_status lks_dist_create(lks_dist **out, lks_error *err);
/* Collective. Ranks inside another program, whose MPI and signals stay its own: those of a copy of the MPI_Comm at
 * `communicator`, or with NULL one rank that makes no MPI call. */
lks_status lks_dist_embed(const void *communicator, lks_dist **out, lks_error *err);
/* Collective. The ranks of an embedded `dist` once more, unconfigured. */
lks_status lks_dist_copy(const lks_dist *dist, lks_dist **out, lks_error *err);
/* Refuses embedded ranks whose MPI has ended or, if they are to talk `from_new_thread`, does not allow that. */
lks_status lks_dist_check_usable(const lks_dist *dist, bool from_new_thread, lks_error *err);
/* Collective. Accepts NULL. */
void lks_dist_destroy(lks_dist *dist);

enum { LKS_DEFAULT_DEADLINE_SECONDS = 300 };

/* A group is the ranks that share a replica: those of one host, or each rank alone with `mpi_only`. */
typedef struct {
    bool mpi_only;
    bool bf16_wire;   /* gradients cross between groups as BF16, and what was rounded off joins the next step's */
    bool local_steps; /* gradients stay within a group; see lks_dist_mean */
    double deadline_seconds; /* 0 for the default */
} lks_dist_config;

/* Collective, at most once, before any engine exists. Until then all collectives go through MPI. */
lks_status lks_dist_configure(lks_dist *dist, const lks_dist_config *config, lks_error *err);

/* For engines, and for `sum` and `all_gather`. It lives as long as `dist`. */
lks_reducer *lks_dist_reducer(lks_dist *dist);
int lks_dist_rank(const lks_dist *dist);
int lks_dist_ranks(const lks_dist *dist);
int lks_dist_hosts(const lks_dist *dist);
int lks_dist_groups(const lks_dist *dist);
const char *lks_dist_host_name(const lks_dist *dist, int rank);
/* This rank's share of its affinity mask: the default thread count. At least 1. */
int lks_dist_cores(const lks_dist *dist);

/* Where a rank runs. */
typedef struct {
    char host[72];
    char cpus[64];   /* its affinity mask, as "0-3,8" */
    int cpu_count;   /* in that mask */
    int host_cpus;   /* that the job could use on the host */
    double share;    /* its CPUs, each divided among the ranks that may run there */
    int host_leader; /* the lowest rank of its host */
    int64_t process, process_namespace;
} lks_place;

const lks_place *lks_dist_place(const lks_dist *dist, int rank);

/* Collective. All ranks get the lowest failing rank's status and message, or LKS_OK. */
lks_status lks_dist_agree(lks_dist *dist, lks_status local, lks_error *err);
/* Collective. Sums over all ranks, with the same bits on each. */
void lks_dist_sum(lks_dist *dist, double *values, int64_t count);
/* Collective. `all` gets each rank's `bytes` in turn. */
void lks_dist_all_gather(lks_dist *dist, const void *mine, size_t bytes, void *all);
/* Collective. Copies the root's `bytes` to every rank. */
void lks_dist_broadcast(lks_dist *dist, int root, void *data, size_t bytes);
/* Collective. */
void lks_dist_barrier(lks_dist *dist);
/* Collective. Sets reals to their mean over all ranks, whose shares add up to 1. */
void lks_dist_mean(lks_dist *dist, void *values, int64_t count, lks_precision precision, double share);
/* Drops what BF16 on the wire has rounded off and not yet sent, which no saved state holds. */
void lks_dist_forget_rounding(lks_dist *dist);
/* Seconds that this rank has spent exchanging values and waiting for others. */
double lks_dist_seconds(const lks_dist *dist);

/* Says what this rank is doing, such as "reading the data", for the message of a wait that passes its deadline. Each
 * call also counts as progress: long local work that calls it now and then is never taken for a hang. */
void lks_dist_doing(lks_dist *dist, const char *activity);

#endif
