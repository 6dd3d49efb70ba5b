/* Integer helpers. */
#ifndef LKS_CORE_UTIL_H
#define LKS_CORE_UTIL_H
#include <stdint.h>

#define LKS_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int64_t lks_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t lks_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t lks_div_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline int64_t lks_round_up(int64_t a, int64_t multiple)
{
    return lks_div_up(a, multiple) * multiple;
}

/* Where part `part` starts when `total` items are cut into `parts` nearly equal runs: floor(part * total / parts). */
static inline int64_t lks_share_start(int64_t total, int64_t part, int64_t parts)
{
    return total / parts * part + total % parts * part / parts;
}

#endif
