/* Picked rows lie far apart, where the processor cannot foresee them. So the next step's, or the next tile's, are
 * fetched a few cache lines at a time from within this one's products, whose arithmetic hides the wait. */
#ifndef LKS_KERNELS_HOST_FETCH_H
#define LKS_KERNELS_HOST_FETCH_H
#include "core/util.h"

#include <stddef.h>

enum { LKS_LINE = 16 }; /* floats */

typedef struct {
    const float *rows;
    const int32_t *next, *end;
    int64_t width, column, lines_at_once;
    int64_t chances; /* to fetch, since the start */
} lks_fetcher;

/* The ends of all rows are asked for at once, so that their addresses are translated side by side. The lines between
 * are spread over as many chances as the last start had. */
static inline void lks_fetch_start(lks_fetcher *f, const float *rows, int64_t width, const int32_t *picks,
                                   int64_t count)
{
    enum { MOST_VALUES = 1 << 18, MOST_AT_ONCE = 32 };
    count = lks_min(count, MOST_VALUES / lks_max(width, LKS_LINE));
    for (int64_t e = 0; e < count; e++) {
        __builtin_prefetch(rows + picks[e] * width, 0, 2);
        __builtin_prefetch(rows + picks[e] * width + width - 1, 0, 2);
    }
    int64_t lines = count * ((width - 1) / LKS_LINE);
    *f = (lks_fetcher){rows,  picks, lines > 0 ? picks + count : picks,
                       width, 0,     lks_min(MOST_AT_ONCE, lines / (f->chances + 1) + 1),
                       0};
}

/* Announces `count` calls of lks_fetch_some. Returns NULL if they are not needed. Accepts NULL. */
static inline lks_fetcher *lks_fetch_chances(lks_fetcher *f, int64_t count)
{
    if (f)
        f->chances += count;
    return f && f->next != f->end ? f : nullptr;
}

static inline void lks_fetch_some(lks_fetcher *f)
{
    for (int64_t left = f->lines_at_once; left > 0 && f->next != f->end; left--) {
        f->column += LKS_LINE;
        __builtin_prefetch(f->rows + *f->next * f->width + f->column, 0, 2);
        bool row_ends = f->column + LKS_LINE >= f->width;
        f->next += row_ends;
        f->column = row_ends ? 0 : f->column;
    }
}

#endif
