/* A graph made ready for any number of events. */
#ifndef LKS_CORE_TENSOR_ROUTINE_H
#define LKS_CORE_TENSOR_ROUTINE_H
#include "core/tensor/tape.h"

/* Start from {}. */
typedef struct {
    lks_tape single, group; /* for one event, and for `group_events`; one of them may be absent, with no outputs */
    int64_t group_events;
    bool whole; /* the graph has fixed shapes, whose first axis is not the event; `single` runs it */
} lks_routine;

/* The tape for the most events at once, and their number. */
static inline const lks_tape *lks_routine_widest(const lks_routine *routine, int64_t *events)
{
    *events = routine->group.output_count ? routine->group_events : 1;
    return routine->group.output_count ? &routine->group : &routine->single;
}

static inline void lks_routine_free(lks_routine *routine)
{
    lks_tape_free(&routine->single);
    lks_tape_free(&routine->group);
}

#endif
