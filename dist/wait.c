/* Waiting for other ranks: quickly while they are close behind, politely when they are not, and never for ever.
 *
 * Within a group, a rank shows life by its pulse. Between groups, leaders that have been out of touch for a while send
 * each other empty messages, so that whoever stays silent can be named. */
#include "dist/internal.h"

#include "core/clock.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { SPIN_TURNS = 1000, BEAT_WORKING = 1, BEAT_WAITING = 2 };
static constexpr double YIELD_SECONDS = 0.02;
static constexpr double LOOK_SECONDS = 0.1;
static constexpr double HALTED_SECONDS = 10;

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void pause_for(long microseconds)
{
    struct timespec left = {microseconds / 1000000, microseconds % 1000000 * 1000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

void lks_dist_abort(lks_reducer *reducer, const char *reason)
{
    lks_dist *dist = lks_dist_of(reducer);
    /* One message is enough: the rank that gives it ends this one meanwhile. */
    if (atomic_exchange(&dist->table[0].aborting, true))
        pause_for(5000000);
    fflush(stdout);
    fprintf(stderr, "lockstep: %s (reported by rank %d on %s)\n", reason, reducer->rank,
            dist->place[reducer->rank].host);
    if (dist->uses_mpi)
        MPI_Abort(dist->world, LKS_ERR_RUN);
    _exit(LKS_ERR_RUN);
}

static void blame(lks_dist *dist, int rank, const char *fault)
{
    const lks_seat *seat = &dist->table[dist->seat];
    for (int s = 0; s < dist->seats; s++)
        if (dist->table[s].rank == rank)
            seat = &dist->table[s];
    /* Every other group finds the same fault, so all but the first leave it time to speak. */
    if (seat->rank != rank && dist->group > (rank == 0))
        pause_for(4000000);
    lks_error reason;
    lks_error_set(&reason, "rank %d on %s %s while %.*s", rank, dist->place[rank].host, fault,
                  (int)sizeof seat->activity, seat->activity);
    lks_dist_abort(&dist->reducer, reason.text);
}

static void blame_silence(lks_dist *dist, int rank)
{
    char fault[64];
    snprintf(fault, sizeof fault, "has not answered for %g s (--deadline)", dist->reducer.deadline_seconds);
    blame(dist, rank, fault);
}

/* The kernel's letter for a process's state; 'X' if it is gone. */
static char process_state(int64_t process)
{
    char text[512];
    snprintf(text, sizeof text, "/proc/%lld/stat", (long long)process);
    FILE *file = fopen(text, "re");
    if (!file)
        return kill((pid_t)process, 0) != 0 && errno == ESRCH ? 'X' : '?';
    const char *name_end = fgets(text, sizeof text, file) ? strrchr(text, ')') : nullptr;
    fclose(file);
    return (char)(name_end && name_end[1] ? name_end[2] : '?');
}

/* A rank of this host that is dead or stopped need not be given the whole deadline. */
static void look_at_processes(lks_dist *dist, lks_wait *wait, double elapsed)
{
    const lks_place *me = &dist->place[dist->reducer.rank];
    for (int rank = 0; rank < dist->reducer.ranks; rank++) {
        const lks_place *other = &dist->place[rank];
        if (other->host_leader != me->host_leader || other->process_namespace != me->process_namespace ||
            !me->process_namespace || (wait->seat != LKS_OTHER_GROUPS && rank != dist->table[wait->seat].rank))
            continue;
        char state = process_state(other->process);
        if (state != 'X' && state != 'Z' && state != 'T')
            continue;
        wait->halted += elapsed;
        if (wait->halted > fmin(HALTED_SECONDS, dist->reducer.deadline_seconds / 2))
            blame(dist, rank, state == 'T' ? "was stopped by a signal" : "has died");
        return;
    }
    wait->halted = 0;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows neither MPI_Request_free nor MPI_Test. */
static void show_life(lks_dist *dist, int beat)
{
    lks_mark_set(dist, LKS_MARK_PULSE, lks_mark_of(dist, dist->seat, LKS_MARK_PULSE) + 1);
    if (dist->leaders == MPI_COMM_NULL)
        return;
    double now = lks_now();
    if (dist->last_beat == 0)
        dist->last_beat = now;
    if (now - dist->last_beat < dist->reducer.deadline_seconds / 4)
        return;
    dist->last_beat = now;
    for (int group = 0; group < dist->groups; group++) {
        if (group == dist->group)
            continue;
        MPI_Request request;
        MPI_Isend(nullptr, 0, MPI_BYTE, group, beat, dist->beats, &request);
        MPI_Request_free(&request);
    }
    int ignored;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, dist->beats, &ignored, MPI_STATUS_IGNORE); /* pushes them out */
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* Returns whether some other group is at work. */
static bool hear_beats(lks_dist *dist)
{
    bool working = false;
    for (;;) {
        int pending;
        MPI_Status from;
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, dist->beats, &pending, &from);
        if (!pending)
            return working;
        MPI_Recv(nullptr, 0, MPI_BYTE, from.MPI_SOURCE, from.MPI_TAG, dist->beats, MPI_STATUS_IGNORE);
        dist->silence[from.MPI_SOURCE] = 0;
        working |= from.MPI_TAG == BEAT_WORKING;
    }
}

void lks_wait_forget_beats(lks_dist *dist)
{
    hear_beats(dist);
}

static void look_at_groups(lks_dist *dist, lks_wait *wait, double elapsed)
{
    double deadline = dist->reducer.deadline_seconds;
    for (int group = 0; group < dist->groups; group++)
        dist->silence[group] = wait->silence == 0 ? elapsed : dist->silence[group] + elapsed;
    wait->silence += elapsed;
    wait->idleness = hear_beats(dist) ? 0 : wait->idleness + elapsed;
    for (int group = 0; group < dist->groups; group++)
        if (group != dist->group && dist->silence[group] > deadline)
            blame_silence(dist, dist->leader_rank[group]);
    if (wait->idleness > 2 * deadline)
        blame(dist, dist->reducer.rank,
              "and all other ranks are stuck in an exchange that the network has not finished");
}

static void look_at_seat(lks_dist *dist, lks_wait *wait, double elapsed)
{
    int64_t pulse = lks_mark_of(dist, wait->seat, LKS_MARK_PULSE);
    wait->silence = pulse == wait->pulse ? wait->silence + elapsed : 0;
    wait->pulse = pulse;
    if (wait->silence > dist->reducer.deadline_seconds)
        blame_silence(dist, dist->table[wait->seat].rank);
}

static void look_around(lks_dist *dist, lks_wait *wait, double now)
{
    /* Time during which this rank was itself suspended is not held against the others. */
    double elapsed = fmin(now - wait->last_look, 5 * LOOK_SECONDS);
    wait->last_look = now;
    /* A leader answers for its own waits, so nobody need blame it. */
    if (dist->seat == 0)
        show_life(dist, wait->seat == LKS_OTHER_GROUPS ? BEAT_WAITING : BEAT_WORKING);
    look_at_processes(dist, wait, elapsed);
    if (wait->seat == LKS_OTHER_GROUPS)
        look_at_groups(dist, wait, elapsed);
    else
        look_at_seat(dist, wait, elapsed);
}

void lks_wait_turn(lks_dist *dist, lks_wait *wait, int seat)
{
    if (wait->turns == 0 || wait->seat != seat) {
        double now = lks_now();
        *wait = (lks_wait){.turns = 1, .seat = seat, .began = now, .last_look = now};
    }
    if (wait->turns < SPIN_TURNS && !dist->crowded) {
        wait->turns += seat == LKS_OTHER_GROUPS ? 10 : 1;
        relax();
        return;
    }
    double now = lks_now();
    /* MPI moves data only while it is polled, so it may go to sleep only once the wait is plainly for a late rank. */
    if (now - wait->began < (seat == LKS_OTHER_GROUPS ? 50 : 1) * YIELD_SECONDS)
        sched_yield();
    else
        pause_for(50);
    if (now - wait->last_look > LOOK_SECONDS)
        look_around(dist, wait, now);
}

void lks_wait_request(lks_dist *dist, MPI_Request *request)
{
    lks_wait wait = {};
    double began = lks_now();
    for (int done = 0; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;)
        lks_wait_turn(dist, &wait, LKS_OTHER_GROUPS);
    dist->last_beat = lks_now();
    dist->seconds += dist->last_beat - began;
}

void lks_group_barrier(lks_dist *dist)
{
    int64_t count = ++dist->barriers;
    lks_mark_set(dist, LKS_MARK_ARRIVED, count);
    for (int seat = 0; seat < dist->seats; seat++) {
        if (lks_mark_of(dist, seat, LKS_MARK_ARRIVED) >= count)
            continue;
        lks_wait wait = {};
        do
            lks_wait_turn(dist, &wait, seat);
        while (lks_mark_of(dist, seat, LKS_MARK_ARRIVED) < count);
        dist->seconds += lks_now() - wait.began;
    }
}

void lks_dist_doing(lks_dist *dist, const char *activity)
{
    lks_seat *seat = &dist->table[dist->seat];
    if (strcmp(seat->activity, activity) != 0)
        snprintf(seat->activity, sizeof seat->activity, "%s", activity);
    show_life(dist, BEAT_WORKING);
}

static char alarm_message[256];
static size_t alarm_length;

static void on_alarm(int)
{
    ssize_t written = write(STDERR_FILENO, alarm_message, alarm_length);
    (void)written;
    _exit(LKS_ERR_RUN);
}

void lks_wait_blocking(const char *activity, double deadline_seconds)
{
    static struct sigaction before;
    if (!activity) {
        alarm(0);
        sigaction(SIGALRM, &before, nullptr);
        return;
    }
    char host[72] = "";
    gethostname(host, sizeof host - 1);
    /* A launcher is slower than a training step, whatever deadline suits those. */
    unsigned seconds = (unsigned)fmin(fmax(deadline_seconds, 30), 1e6);
    alarm_length =
        (size_t)snprintf(alarm_message, sizeof alarm_message,
                         "lockstep: a rank on %s waited %u s for the others while %s\n", host, seconds, activity);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, &before);
    alarm(seconds);
}
