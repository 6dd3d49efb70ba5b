/* Writes a source's events in a shuffled order, as shards of x, y and w, in bounded memory. */
#ifndef LKS_IO_SHARD_SHUFFLE_H
#define LKS_IO_SHARD_SHUFFLE_H
#include "io/data/source.h"

typedef struct {
    const char *folder;
    const char *scratch; /* a folder */
    uint64_t seed;
    int64_t shard_count; /* 0 for shards of about 256 MiB */
    int64_t memory;      /* 0 for the default */
} lks_shuffle_config;

typedef struct {
    int64_t shard_count;
    int64_t *class_events; /* the caller's, zeroed, with an entry for each class */
} lks_shuffle_result;

/* The shards depend only on the events, the seed and the shard count. None gets its name before all are written; they
 * then replace the shards that the folder had. */
lks_status lks_shuffle(lks_source *source, const lks_shuffle_config *config, const lks_team *team,
                       lks_shuffle_result *result, lks_error *err);
/* Whether the folder has shards. */
bool lks_has_shards(const char *folder);

#endif
