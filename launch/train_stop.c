#include "launch/train_stop.h"

#include "core/clock.h"
#include "launch/audience.h"

#include <math.h>
#include <stdlib.h>

const char *lks_stop_cause(bool can_save)
{
    const lks_listener *listener = &lks_audience_here()->listener;
    return listener->stop ? listener->stop(listener->context, can_save) : nullptr;
}

lks_stop lks_stop_plan(double limit)
{
    double started = lks_audience_here()->began;
    const char *job_end = getenv("SLURM_JOB_END_TIME");
    double end = limit > 0 ? started + limit : INFINITY;
    double job_left = job_end ? strtod(job_end, nullptr) - (double)time(nullptr) : 0;
    /* An end that has passed is stale: the job was extended, or this is a later shell. */
    if (job_left > 0)
        end = fmin(end, lks_now() + job_left - 1);
    return (lks_stop){.end = end, .reserve = fmin(0.1 * (end - started), 30), .began = started};
}

lks_status lks_stop_check(lks_stop *stop, double needed_seconds, lks_error *err)
{
    double now = lks_now();
    if (stop->last_check > 0)
        stop->longest_gap = fmax(stop->longest_gap, now - stop->last_check);
    else
        stop->start_up = now - stop->began;
    stop->last_check = now;
    const char *cause = lks_stop_cause(true);
    if (cause)
        return lks_fail(err, LKS_UNFINISHED, "stopped by %s", cause);
    if (now + 1.5 * stop->longest_gap + needed_seconds + stop->reserve >= stop->end)
        return lks_fail(err, LKS_UNFINISHED, "stopped for the time limit");
    return LKS_OK;
}
