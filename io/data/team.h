/* Collectives for readers that may be working alone. */
#ifndef LKS_IO_DATA_TEAM_H
#define LKS_IO_DATA_TEAM_H
#include "core/reducer.h"

#include <string.h>

/* The ranks that read together. */
typedef struct {
    lks_reducer *reducer; /* NULL to work alone */
    /* May be NULL. Called often during long work, with the events that this rank has done of its total. */
    void (*progress)(void *context, const char *activity, int64_t done, int64_t total);
    void *context;
    int threads; /* that this rank may use; 0 is taken as 1 */
} lks_team;

static inline int lks_team_rank(const lks_team *team)
{
    return team->reducer ? team->reducer->rank : 0;
}

static inline int lks_team_ranks(const lks_team *team)
{
    return team->reducer ? team->reducer->ranks : 1;
}

static inline lks_status lks_team_agree(const lks_team *team, lks_status local, lks_error *err)
{
    lks_status agreed = team->reducer ? team->reducer->agree(team->reducer, local, err) : local;
    /* Spelled out so that static analysis sees that a local failure never comes back as success. */
    return agreed != LKS_OK ? agreed : local;
}

static inline void lks_team_sum(const lks_team *team, double *values, int64_t count)
{
    if (team->reducer)
        team->reducer->sum(team->reducer, values, count);
}

static inline void lks_team_gather(const lks_team *team, const void *mine, size_t bytes, void *all)
{
    if (team->reducer)
        team->reducer->all_gather(team->reducer, mine, bytes, all);
    else
        memcpy(all, mine, bytes);
}

static inline void lks_team_report(const lks_team *team, const char *activity, int64_t done, int64_t total)
{
    if (team->progress)
        team->progress(team->context, activity, done, total);
}

/* Collective. Sets each value to its largest over the ranks. */
lks_status lks_team_max(const lks_team *team, float *values, int64_t count, lks_error *err);

#endif
