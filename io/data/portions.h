/* Shares a rank's rows among its threads, in one run each. Only the calling thread reports the progress. */
#ifndef LKS_IO_DATA_PORTIONS_H
#define LKS_IO_DATA_PORTIONS_H
#include "io/data/team.h"

typedef struct {
    int index;
    int64_t first, last;
    struct lks_crew *crew;
    bool reports;
} lks_portion;

typedef struct {
    const lks_team *team;
    const char *activity;
    int64_t rows;
    int portions;
} lks_chore;

typedef lks_status (*lks_portion_job)(void *context, const lks_portion *portion, lks_error *err);

/* How many of the team's threads so many values are worth. */
int lks_portion_count(const lks_team *team, int64_t values);
/* A failure is that of the first portion that fails, so it is the same on any number of threads. */
lks_status lks_portions_run(const lks_chore *chore, lks_portion_job job, void *context, lks_error *err);
/* A job calls this before it takes more rows, and stops if the answer is false: an earlier portion has failed. */
bool lks_portion_take(const lks_portion *portion, int64_t rows);

#endif
