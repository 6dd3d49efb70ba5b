/* The grammar of --x and its kin: `jets/pt,tracks/d0[:,:20],"mass [GeV]"`. */
#ifndef LKS_IO_DATA_SELECTOR_H
#define LKS_IO_DATA_SELECTOR_H
#include "io/data/pool.h"

enum { LKS_MAX_STORED_AXES = 8, LKS_MAX_SELECTORS = 1 << 14 };

typedef enum { LKS_INDEX_RANGE, LKS_INDEX_ONE, LKS_INDEX_LIST, LKS_INDEX_ELLIPSIS } lks_index_kind;

/* What a NumPy slice says of one axis. */
typedef struct {
    lks_index_kind kind;
    bool has_start, has_stop;
    int64_t start, stop, step;
    int64_t *list, list_count; /* of ONE too */
} lks_index;

typedef struct {
    const char *text, *path; /* the whole as typed, and its part before the slice, which may be empty */
    lks_index *index;        /* without the event's axis */
    int index_count;
} lks_selector;

typedef struct {
    const char *flag; /* for messages */
    lks_selector *item;
    int count;
} lks_selector_list;

/* NULL text gives an empty list. */
lks_status lks_selectors_parse(const char *flag, const char *text, lks_pool *pool, lks_selector_list *list,
                               lks_error *err);

/* The places taken along one axis. */
typedef struct {
    int64_t *place, count;
    bool dropped; /* by a single index */
} lks_picks;

/* Applies the slice to one event's `axes` sizes, as NumPy does, and refuses an empty result. */
lks_status lks_selector_pick(const lks_selector *selector, int axes, const int64_t *size, lks_pool *pool,
                             lks_picks *picks, lks_error *err);

#endif
