/* NPY and IDX files: a header, then one array. */
#ifndef LKS_IO_SHARD_ARRAY_H
#define LKS_IO_SHARD_ARRAY_H
#include "io/data/writer.h"
#include "io/shard/input.h"

typedef struct {
    lks_column_spec spec; /* without a name. Its `type` is set for records with fields; the caller closes it */
    int64_t rows, item_bytes;
    bool by_column; /* Fortran order */
} lks_array;

bool lks_is_array(const unsigned char *start, size_t size);
/* Reads the header. */
lks_status lks_array_open(lks_shard_input *input, lks_array *array, lks_error *err);
/* Copies the rest into a new dataset. */
lks_status lks_array_copy(lks_shard_input *input, const lks_array *array, const char *name, lks_writer *writer,
                          lks_error *err);

#endif
