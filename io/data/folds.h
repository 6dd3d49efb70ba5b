/* Folds: an event is in the fold that its number gives, modulo their count. */
#ifndef LKS_IO_DATA_FOLDS_H
#define LKS_IO_DATA_FOLDS_H
#include "io/data/number.h"
#include "io/data/team.h"

enum { LKS_MAX_FOLDS = 100, LKS_NO_FOLD = -1, LKS_FOLD_BLOCK = 4096 };

typedef struct {
    const char *by; /* the selector of the event numbers */
    int count;      /* 0 without folds */
    int left_out;   /* a fold, or LKS_NO_FOLD */
} lks_folding;

/* From 0 to `folds` - 1, for a negative number too. LKS_NO_FOLD for a float that may not be an exact whole number. */
int lks_fold_of(const void *number, lks_number_kind kind, int folds);

/* Fills `folds` and, unless it is NULL, `rows`. */
typedef lks_status (*lks_fold_reader)(void *source, int64_t first, int64_t count, float *rows, uint8_t *folds,
                                      lks_error *err);

/* A source less one fold. Set the first group, zero the rest, and free `before` at the end. */
typedef struct {
    lks_folding folding;
    lks_fold_reader read;
    void *source;
    int64_t stored_events, row_width;

    int64_t events, block_events;
    double fold_events[LKS_MAX_FOLDS];
    double *before; /* for each block of the stored events, how many of ours lie before it */
    int64_t next, next_stored;
} lks_fold_view;

/* Collective. Reads all event numbers, each rank its share. */
lks_status lks_fold_view_count(lks_fold_view *view, const lks_team *team, lks_error *err);
/* As lks_source_read. */
lks_status lks_fold_view_read(lks_fold_view *view, int64_t first, int64_t count, float *rows, lks_error *err);

#endif
