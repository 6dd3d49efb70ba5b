/* Blocks of memory on huge pages where the kernel has them, private or shared within a host. */
#include "dist/internal.h"

#include "core/util.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1, newer than many C libraries */
#endif

enum { HUGE_PAGE = 2 << 20, LARGEST_PAGE = 64 << 10 };

typedef struct {
    char text[64];
} object_name;

static size_t mapped_size(size_t bytes)
{
    return (size_t)lks_round_up((int64_t)bytes, bytes >= HUGE_PAGE / 4 ? HUGE_PAGE : LARGEST_PAGE);
}

/* Maps `file`, or private memory if that is -1, on a huge page's boundary. */
static lks_status map_aligned(int file, size_t bytes, lks_segment *segment, lks_error *err)
{
    char *wide = mmap(nullptr, bytes + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED)
        return lks_fail(err, LKS_ERR_RUN, "out of memory: the replica needs %zu MiB", bytes >> 20);
    size_t lead = -(uintptr_t)wide % HUGE_PAGE;
    int flags = MAP_FIXED | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
    if (mmap(wide + lead, bytes, PROT_READ | PROT_WRITE, flags, file, 0) == MAP_FAILED) {
        munmap(wide, bytes + HUGE_PAGE);
        return lks_fail(err, LKS_ERR_RUN, "out of memory: the replica needs %zu MiB", bytes >> 20);
    }
    munmap(wide, lead);
    munmap(wide + lead + bytes, HUGE_PAGE - lead);
    *segment = (lks_segment){wide + lead, bytes};
    madvise(segment->start, bytes, MADV_HUGEPAGE);
    return LKS_OK;
}

lks_status lks_segment_private(size_t bytes, lks_segment *segment, lks_error *err)
{
    return map_aligned(-1, mapped_size(bytes), segment, err);
}

static lks_status no_shared_memory(const lks_dist *dist, size_t bytes, int cause, lks_error *err)
{
    return lks_fail(
        err, LKS_ERR_RUN,
        "cannot get %.1f MiB of shared memory in /dev/shm on %s: %s; enlarge it (docker run --shm-size), or "
        "use --reducer mpi",
        (double)bytes / (1 << 20), dist->place[dist->reducer.rank].host, strerror(cause));
}

/* The object has a name only while it is empty, so a killed job leaves no memory behind. */
static lks_status open_object(lks_dist *dist, size_t bytes, int *file, lks_error *err)
{
    const lks_reducer *me = &dist->reducer;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    object_name name = {""}, *names = calloc((size_t)me->ranks, sizeof *names);
    snprintf(name.text, sizeof name.text, "/lockstep.%d.%llx.%lx", getpid(), (long long)now.tv_sec, now.tv_nsec);
    lks_status status = names ? LKS_OK : lks_out_of_memory(err);
    if (me->local_rank == 0 && (*file = shm_open(name.text, O_RDWR | O_CREAT | O_EXCL, 0600)) < 0)
        status = no_shared_memory(dist, bytes, errno, err);
    status = lks_dist_agree(dist, status, err);
    if (status == LKS_OK && names) {
        lks_dist_all_gather(dist, &name, sizeof name, names);
        if (me->local_rank > 0 && (*file = shm_open(names[dist->place[me->rank].host_leader].text, O_RDWR, 0)) < 0)
            status = no_shared_memory(dist, bytes, errno, err);
        status = lks_dist_agree(dist, status, err);
    }
    if (me->local_rank == 0 && *file >= 0)
        shm_unlink(name.text);
    free(names);
    return status;
}

/* Claiming the pages now turns a full /dev/shm into an error rather than a later SIGBUS. Each rank claims an equal
 * part, which the kernel puts on that rank's memory node. */
static lks_status claim_part(const lks_dist *dist, int file, size_t bytes, lks_error *err)
{
    int64_t first = lks_share_start((int64_t)bytes, dist->reducer.local_rank, dist->reducer.local_ranks);
    int64_t last = lks_share_start((int64_t)bytes, dist->reducer.local_rank + 1, dist->reducer.local_ranks);
    int cause;
    do
        cause = posix_fallocate(file, first, last - first);
    while (cause == EINTR);
    return cause ? no_shared_memory(dist, bytes, cause, err) : LKS_OK;
}

/* Kernels seldom give shared memory huge pages unasked. Failing to get them costs only speed. */
static void collapse(lks_dist *dist, const lks_segment *segment)
{
    size_t pages = segment->bytes / HUGE_PAGE, parts = (size_t)dist->reducer.local_ranks;
    for (size_t page = 0; page < pages; page++) {
        if (page * parts / pages != (size_t)dist->reducer.local_rank)
            continue;
        memset(segment->start + page * HUGE_PAGE, 0, HUGE_PAGE);
        madvise(segment->start + page * HUGE_PAGE, HUGE_PAGE, MADV_COLLAPSE);
    }
    lks_dist_barrier(dist);
    madvise(segment->start, segment->bytes, MADV_COLLAPSE);
}

lks_status lks_segment_shared(lks_dist *dist, size_t bytes, lks_segment *segment, lks_error *err)
{
    *segment = (lks_segment){};
    bytes = mapped_size(bytes);
    int file = -1;
    lks_status status = open_object(dist, bytes, &file, err);
    if (status == LKS_OK) {
        status = claim_part(dist, file, bytes, err);
        if (status == LKS_OK)
            status = map_aligned(file, bytes, segment, err);
        status = lks_dist_agree(dist, status, err);
    }
    if (file >= 0)
        close(file);
    if (status == LKS_OK && segment->start)
        collapse(dist, segment);
    else
        lks_segment_free(segment);
    return status;
}

void lks_segment_free(lks_segment *segment)
{
    if (segment->start)
        munmap(segment->start, segment->bytes);
    *segment = (lks_segment){};
}
