/* A file that is read from start to end, and may be gzipped. */
#ifndef LKS_IO_SHARD_INPUT_H
#define LKS_IO_SHARD_INPUT_H
#include "io/data/team.h"

#include <zlib.h>

typedef struct {
    gzFile file;
    int64_t size; /* on disk */
    const lks_team *team;
} lks_shard_input;

/* Messages leave the file's name to the caller, who closes the input, after a failure too. */
lks_status lks_input_open(lks_shard_input *input, const char *path, const lks_team *team, lks_error *err);
void lks_input_close(lks_shard_input *input);
/* *got is less than `size` only at the end. With NULL for `got`, the end is a failure. */
lks_status lks_input_read(lks_shard_input *input, void *bytes, size_t size, size_t *got, lks_error *err);

#endif
