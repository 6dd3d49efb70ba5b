#include "launch/program/signals.h"

#include "core/clock.h"
#include "core/lockstep.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static atomic_int received;

static void on_signal(int number)
{
    received = number;
}

void signals_listen(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    action.sa_flags |= (int)SA_RESETHAND;
    sigaction(SIGINT, &action, nullptr);
    /* Losing the reader of the log, as Ctrl-C does to `| tee`, must not cost the save. */
    signal(SIGPIPE, SIG_IGN);
}

const char *signals_cause(void *, bool can_save)
{
    static double first_seen;
    int number = received;
    if (number == 0)
        return nullptr;
    const char *name = number == SIGUSR1 ? "SIGUSR1" : number == SIGTERM ? "SIGTERM" : "SIGINT";
    if (can_save || number == SIGUSR1)
        return name;
    if (first_seen == 0)
        first_seen = lks_now();
    if (lks_now() - first_seen < 2)
        return name;
    fprintf(stderr, "\nlockstep: stopped by %s while reading the data\n", name);
    _exit(LKS_UNFINISHED);
}
