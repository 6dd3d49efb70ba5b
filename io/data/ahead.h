/* Does one job at a time on a thread of its own, while the caller works on the result of the last. */
#ifndef LKS_IO_DATA_AHEAD_H
#define LKS_IO_DATA_AHEAD_H
#include "core/status.h"

typedef struct lks_ahead lks_ahead;
typedef lks_status (*lks_job)(void *context, lks_error *err);

/* The caller owns *out. */
lks_status lks_ahead_create(lks_ahead **out, lks_error *err);
/* Waits for a job that has begun. Accepts NULL. */
void lks_ahead_destroy(lks_ahead *ahead);
/* The job before must have been waited for. */
void lks_ahead_begin(lks_ahead *ahead, lks_job job, void *context);
/* Gives the job's result, or LKS_OK if there is no job. */
lks_status lks_ahead_wait(lks_ahead *ahead, lks_error *err);

#endif
