/* What an HDF5 file holds: its datasets, their fields, and what values those have. */
#ifndef LKS_IO_DATA_PROFILE_H
#define LKS_IO_DATA_PROFILE_H
#include "core/net.h"
#include "io/data/number.h"
#include "io/data/pool.h"
#include "io/data/team.h"

enum { LKS_COUNTED_VALUES = 16 };

typedef struct {
    const char *name; /* NULL if the file gives none */
    float min, max;   /* of the finite values */
    int64_t not_finite;
    /* The values, rising, if all are whole and there are few; otherwise value_count is -1. */
    int value_count;
    float value[LKS_COUNTED_VALUES];
    int64_t events[LKS_COUNTED_VALUES];
} lks_column_profile;

/* A dataset of numbers, or one field of a compound. */
typedef struct lks_field_profile {
    struct lks_field_profile *next;
    const char *dataset, *storage; /* as "600x18, chunks of 150x9, gzip" */
    const char *path, *selector;
    const char *problem; /* why it has no values; the rest is then unset */
    lks_number number;
    lks_shape shape;
    int64_t rows, rows_read;
    const char *const *class_names;
    int64_t class_count;
    bool by_column; /* else one entry covers all of an event's values */
    lks_column_profile *column;
    int64_t column_count;
} lks_field_profile;

/* Reads at most about `most_bytes` of each dataset. *first is NULL for a file with none. All lives in the pool. */
lks_status lks_profile_file(const char *path, int64_t most_bytes, const lks_team *team, lks_pool *pool,
                            lks_field_profile **first, lks_error *err);

#endif
