/* Named arrays in an HDF5 file that is built in memory, and sealed by a checksum of all its bytes.
 *
 * The same calls write an archive and read one, so a format is described once. After a failure they do nothing, and
 * lks_archive_check reports the first. */
#ifndef LKS_IO_RUN_ARCHIVE_H
#define LKS_IO_RUN_ARCHIVE_H
#include "core/pairs.h"

#include <stddef.h>
#include <stdint.h>

typedef enum {
    LKS_STORE_CHAR,
    LKS_STORE_INT64,
    LKS_STORE_FLOAT,
    LKS_STORE_DOUBLE,
    LKS_STORE_DOUBLE_AS_FLOAT
} lks_storage;

typedef struct lks_archive lks_archive;

/* Whether these are a whole, unchanged archive's bytes. */
bool lks_archive_is_whole(const char *bytes, size_t size);

/* Both give the caller *out, or NULL on failure. `bytes` must be whole, and are copied. */
lks_status lks_archive_create(lks_archive **out, lks_error *err);
lks_status lks_archive_open(const char *bytes, size_t size, lks_archive **out, lks_error *err);
/* Accepts NULL. */
void lks_archive_close(lks_archive *archive);

bool lks_archive_reads(const lks_archive *archive);
/* Writes or reads the matrix whose path is formatted. A stored one of another size is a failure. */
void lks_archive_array(lks_archive *archive, lks_storage storage, void *values, int64_t rows, int64_t columns,
                       const char *format, ...) __attribute__((format(printf, 6, 7)));
/* Writes or reads a number. Returns false unless it lies from 0 to `max`, which is then a failure. */
bool lks_archive_count(lks_archive *archive, int64_t *count, int64_t max, const char *path);
/* Writes the pairs, or adds the stored ones to them. */
void lks_archive_pairs(lks_archive *archive, lks_pairs *pairs, const char *path);
lks_status lks_archive_check(const lks_archive *archive, lks_error *err);
/* Checks, then gives the file's bytes, which the caller frees. */
lks_status lks_archive_seal(lks_archive *archive, char **bytes, size_t *size, lks_error *err);

#endif
