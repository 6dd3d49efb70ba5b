/* What the files of dist/ share.
 *
 * Ranks form groups that meet in shared memory. Each group's first rank, its leader, speaks for it over MPI. */
#ifndef LKS_DIST_INTERNAL_H
#define LKS_DIST_INTERNAL_H
#include "dist/dist.h"

#include <mpi.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>

/* Prefetchers fetch cache lines in pairs. */
enum { LKS_LINE_PAIR = 128, LKS_SLOT_BYTES = 32768, LKS_PIECE_BYTES = 1 << 20 };

/* Counts that only rise. The last two count buckets of the gradient. */
typedef enum { LKS_MARK_ARRIVED, LKS_MARK_READY, LKS_MARK_SUMMED, LKS_MARK_PULSE, LKS_MARK_COUNT } lks_mark;

/* What one rank shows its group. Only its owner writes to it, `aborting` excepted. */
typedef struct {
    struct {
        alignas(LKS_LINE_PAIR) _Atomic int64_t value;
    } mark[LKS_MARK_COUNT];
    alignas(LKS_LINE_PAIR) char activity[96];
    int rank;
    atomic_bool aborting;
    /* Used in turn, so that one barrier a message is enough. */
    alignas(LKS_LINE_PAIR) char slot[2][LKS_SLOT_BYTES];
} lks_seat;

typedef struct {
    char *start;
    size_t bytes;
} lks_segment;

typedef struct lks_gradients lks_gradients;

struct lks_dist {
    lks_reducer reducer; /* first, so that its hooks can find the rest */
    lks_dist_config config;
    lks_place *place; /* by rank */
    int hosts;
    bool uses_mpi, embedded, crowded;
    MPI_Comm world;

    int seat, seats, group, groups;
    lks_seat *table; /* the group's seats */
    lks_segment table_memory;
    int64_t barriers;

    /* Of the leaders; MPI_COMM_NULL on other ranks. Buckets start whenever they are ready, which is in no fixed order
     * with batch norm's sums or with other buckets' second stages, so each has a communicator of its own. */
    MPI_Comm leaders, first_stage, second_stage, beats;
    int *leader_rank; /* by group */
    double *silence;  /* by group: seconds of the current wait since it was last heard from */
    double last_beat;

    double seconds;
    lks_gradients *gradients;
    alignas(double) char piece[LKS_PIECE_BYTES]; /* a leader's room for one message */
};

static inline lks_dist *lks_dist_of(lks_reducer *reducer)
{
    return (lks_dist *)reducer;
}

static inline int64_t lks_mark_of(const lks_dist *dist, int seat, lks_mark mark)
{
    return atomic_load_explicit(&dist->table[seat].mark[mark].value, memory_order_acquire);
}

static inline void lks_mark_set(lks_dist *dist, lks_mark mark, int64_t value)
{
    atomic_store_explicit(&dist->table[dist->seat].mark[mark].value, value, memory_order_release);
}

/* launcher.c */

/* Starts MPI if a launcher has started several ranks. Refuses copies that were meant to be ranks and are not. */
lks_status lks_launcher_join(bool *uses_mpi, lks_error *err);
/* Fills in all but the share and the leader; returns the mask. */
void lks_place_describe(lks_place *place, cpu_set_t *mask);

/* wait.c */

enum { LKS_OTHER_GROUPS = -1 };

/* Start from zero. */
typedef struct {
    int turns, seat;
    int64_t pulse;
    double began, last_look;
    double silence, idleness, halted; /* seconds without a sign of life, without work, and with a stopped process */
} lks_wait;

/* One turn of a loop that waits for a seat or for LKS_OTHER_GROUPS. Aborts the job once the deadline has passed. */
void lks_wait_turn(lks_dist *dist, lks_wait *wait, int seat);
void lks_wait_request(lks_dist *dist, MPI_Request *request);
void lks_group_barrier(lks_dist *dist);
/* Brackets MPI calls that cannot be polled. NULL ends the bracket. */
void lks_wait_blocking(const char *activity, double deadline_seconds);
void lks_wait_forget_beats(lks_dist *dist);
void lks_dist_abort(lks_reducer *reducer, const char *reason);

/* segment.c */

/* Zeroed memory of this process alone. */
lks_status lks_segment_private(size_t bytes, lks_segment *segment, lks_error *err);
/* Collective over all ranks. Zeroed memory that the ranks of each host share; `bytes` is the same within a host. */
lks_status lks_segment_shared(lks_dist *dist, size_t bytes, lks_segment *segment, lks_error *err);
void lks_segment_free(lks_segment *segment);

/* collectives.c, gradients.c: each sets its hooks in the reducer. */
void lks_collectives_install(lks_reducer *reducer);
void lks_gradients_install(lks_reducer *reducer);
/* to[i] += from[i]. */
void lks_add_reals(void *to, const void *from, int64_t count, lks_precision precision);

#endif
