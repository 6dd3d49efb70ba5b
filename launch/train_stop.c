#include "launch/train_stop.h"

#include "core/clock.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_int received;
static double started;

static void on_signal(int number)
{
    received = number;
}

void lks_stop_listen(void)
{
    started = lks_now();
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    action.sa_flags |= (int)SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
    /* Losing the reader of the log, as Ctrl-C does to `| tee`, must not cost the save. */
    signal(SIGPIPE, SIG_IGN);
}

static const char *signal_name(void)
{
    return received == SIGUSR1 ? "SIGUSR1" : received == SIGTERM ? "SIGTERM" : "SIGINT";
}

void lks_stop_exit_if_urged(void)
{
    static double first_seen;
    if (received != SIGTERM && received != SIGINT)
        return;
    if (first_seen == 0)
        first_seen = lks_now();
    if (lks_now() - first_seen < 2)
        return;
    fprintf(stderr, "\nlockstep: stopped by %s while reading the data\n", signal_name());
    _exit(LKS_UNFINISHED);
}

lks_stop lks_stop_plan(double limit)
{
    const char *job_end = getenv("SLURM_JOB_END_TIME");
    double end = limit > 0 ? started + limit : INFINITY;
    double job_left = job_end ? strtod(job_end, NULL) - (double)time(NULL) : 0;
    /* An end that has passed is stale: the job was extended, or this is a later shell. */
    if (job_left > 0)
        end = fmin(end, lks_now() + job_left - 1);
    return (lks_stop){.end = end, .reserve = fmin(0.1 * (end - started), 30)};
}

lks_status lks_stop_check(lks_stop *stop, double needed_seconds, lks_error *err)
{
    double now = lks_now();
    if (stop->last_check > 0)
        stop->longest_gap = fmax(stop->longest_gap, now - stop->last_check);
    else
        stop->start_up = now - started;
    stop->last_check = now;
    if (received)
        return lks_fail(err, LKS_UNFINISHED, "stopped by %s", signal_name());
    if (now + 1.5 * stop->longest_gap + needed_seconds + stop->reserve >= stop->end)
        return lks_fail(err, LKS_UNFINISHED, "stopped for the time limit");
    return LKS_OK;
}
