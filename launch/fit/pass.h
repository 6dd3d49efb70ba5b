/* One pass over the rows of all ranks, on their threads. Every function here is collective. */
#ifndef LKS_LAUNCH_FIT_PASS_H
#define LKS_LAUNCH_FIT_PASS_H
#include "io/data/team.h"
#include "launch/fit/fit.h"

typedef struct lks_fit lks_fit;
/* Takes at most fit->block_rows rows that have been through the earlier steps. */
typedef void (*lks_gatherer)(lks_fit *f, const float *rows, int64_t count);

struct lks_fit {
    lks_model *model;
    lks_fit_replay replay;
    void *source;
    lks_team team;
    lks_error *err;
    int width;
    int64_t block_rows;
    float *block;      /* a thread's own, as is `scratch` */
    float *low, *high; /* of each place in a row; the last is the weight's */
    double events;
    lks_value_role *role; /* of each place in a row */
    bool masked;

    lks_transform *step;
    lks_gatherer gather;
    double *sum; /* what the pass adds up */
    double *centre;
    double *scratch;
    int scratch_width; /* for each of a block's rows */
    int first, last;   /* the step's columns that get a histogram in this pass */
};

/* Replaces *values by zeros. */
lks_status lks_fit_renew(const lks_fit *f, double **values, int64_t count);
/* Leaves `sums` totals over all ranks in f->sum. */
lks_status lks_fit_pass(lks_fit *f, lks_gatherer gather, int64_t sums);
/* A pass that sets f->low, f->high and f->events. */
lks_status lks_fit_find_ranges(lks_fit *f);

#endif
