/* Rows of floats, in memory or in a scratch file that has no name, so that a killed job leaves nothing behind. */
#ifndef LKS_IO_DATA_STORE_H
#define LKS_IO_DATA_STORE_H
#include "io/data/portions.h"

/* Start from {}. */
typedef struct {
    int64_t rows;
    int32_t width;
    float *values; /* NULL on disk */
    int descriptor;
    const char *folder; /* NULL in memory */
} lks_store;

/* `given`, or else $TMPDIR unless that is itself in memory, or else /var/tmp. */
const char *lks_scratch_folder(const char *given);
/* A NULL folder means memory. On disk, the room is reserved now. */
lks_status lks_store_create(lks_store *store, int64_t rows, int32_t width, const char *folder, lks_error *err);
void lks_store_free(lks_store *store);

static inline int64_t lks_store_row_bytes(const lks_store *store)
{
    return store->width * (int64_t)sizeof(float);
}

lks_status lks_store_write(lks_store *store, int64_t first, int64_t count, const float *rows, lks_error *err);
/* Threads may read at once. */
lks_status lks_store_read(const lks_store *store, int64_t first, int64_t count, float *rows, lks_error *err);
/* Asks the disk for rows that will soon be read. */
void lks_store_expect(const lks_store *store, int64_t first, int64_t count);

/* Takes a block of a portion's rows; `first` is its place in the store. */
typedef lks_status (*lks_block_visitor)(void *context, int portion, float *rows, int64_t first, int64_t count,
                                        lks_error *err);
typedef struct {
    const char *activity;
    lks_block_visitor visit;
    void *context;
    bool changes; /* what the visitor writes to the rows is kept */
} lks_tour;
/* Visits all rows, in blocks that suit a cache. The team's threads each take a portion, in order. */
lks_status lks_store_visit(lks_store *store, const lks_team *team, lks_tour tour, lks_error *err);
/* Rows in such a block. */
int64_t lks_block_rows(int32_t width);

#endif
