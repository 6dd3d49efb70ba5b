/* A clock that never steps back. */
#ifndef LKS_CORE_CLOCK_H
#define LKS_CORE_CLOCK_H
#include <time.h>

/* Seconds from an arbitrary start. */
static inline double lks_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
