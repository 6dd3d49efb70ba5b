/* lockstep's C API. docs/api.md has the manual and examples.
 *
 * A call that fails returns a status other than LKS_OK and leaves a message for lks_last_error. The library neither
 * prints nor exits, except to end an MPI job in which a rank is lost. A handle serves one thread at a time; separate
 * handles may work in separate threads. "Collective" calls come from all ranks of the handle, in the same order. */
#ifndef LOCKSTEP_H
#define LOCKSTEP_H
#include "lockstep_status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As "1.2.3". */
const char *lks_version(void);
/* The message of this thread's last failure. */
const char *lks_last_error(void);

/* ---- Ranks. Wherever ranks are asked for, NULL is this process alone, with no MPI call made. ---- */

typedef struct lks_ranks lks_ranks;

/* Collective. The ranks of a copy of the MPI_Comm that `communicator` points to. */
lks_status lks_ranks_from_mpi(const void *communicator, lks_ranks **out);
/* Collective, once in a process that does not use MPI itself. Starts MPI under mpirun or srun, and else is one rank.
 * Uses SIGALRM while MPI starts and ends. */
lks_status lks_ranks_from_launcher(lks_ranks **out);
/* Collective. Ends MPI if lks_ranks_from_launcher started it. Accepts NULL. */
void lks_ranks_destroy(lks_ranks *ranks);
int lks_ranks_rank(const lks_ranks *ranks);
int lks_ranks_count(const lks_ranks *ranks);
/* Collective. All ranks get the status and the message of the lowest one that has failed, or LKS_OK. */
lks_status lks_ranks_agree(lks_ranks *ranks, lks_status status, const char *message);

/* ---- Tools: the jobs on files that the `lockstep` program offers, such as train, predict and shard. ---- */

typedef struct lks_tool lks_tool;

typedef struct {
    const char *name, *summary;
    const char *usage;    /* what follows the name on a command line */
    const char *examples; /* lines, each ended by a newline */
    int flag_count;
    bool stoppable; /* it asks its listener whether to stop */
} lks_tool_spec;

typedef enum { LKS_TAKES_NOTHING, LKS_TAKES_ONE, LKS_TAKES_MANY } lks_flag_arity;

typedef struct {
    const char *name; /* with its dashes */
    const char *group, *help;
    const char *value;          /* such as "FILE..."; NULL if it takes nothing, or one of `choices` */
    const char *const *choices; /* NULL, or ended by NULL */
    lks_flag_arity arity;
} lks_flag_spec;

/* Called from the thread that runs the tool. Each may be NULL. */
typedef struct {
    void *context;
    /* The tool's report, in lines. Only rank 0 has any. */
    void (*text)(void *context, const char *text, size_t size);
    /* A few times a second in long work, and with no activity when that pauses. `seconds_left` is NaN at first. */
    void (*progress)(void *context, const char *activity, double fraction, double seconds_left);
    /* Asked every few milliseconds. Returning a cause, such as "SIGTERM", makes the tool save and end as
     * LKS_UNFINISHED. While it still reads its data `can_save` is false, and the answer is not used. */
    const char *(*stop)(void *context, bool can_save);
} lks_listener;

/* Counts from 0, and gives NULL past the last. */
const char *lks_tool_name(int index);
lks_status lks_tool_describe(const char *name, lks_tool_spec *spec);
lks_status lks_tool_describe_flag(const char *name, int index, lks_flag_spec *spec);
lks_status lks_tool_find_flag(const char *name, const char *flag, lks_flag_spec *spec);

/* A time limit counts from this call. */
lks_status lks_tool_create(const char *name, lks_tool **out);
/* Gives a flag one value, which is copied: NULL if it takes nothing. With no flag the value is an operand. */
lks_status lks_tool_set(lks_tool *tool, const char *flag, const char *value);
/* Collective. `listener` may be NULL. */
lks_status lks_tool_run(lks_tool *tool, lks_ranks *ranks, const lks_listener *listener);
/* Accepts NULL. */
void lks_tool_destroy(lks_tool *tool);

#ifdef __cplusplus
}
#endif
#endif
