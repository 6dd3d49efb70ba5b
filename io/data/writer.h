/* Writes datasets whose first axis is the event. */
#ifndef LKS_IO_DATA_WRITER_H
#define LKS_IO_DATA_WRITER_H
#include "core/net.h"
#include "io/data/h5.h"

enum { LKS_GROWING = -1, LKS_DATA_FORMAT_VERSION = 1 };

typedef struct {
    const char *name;
    lks_number number;
    hid_t type;      /* 0, or a type to use in place of `number` */
    lks_shape shape; /* of one event; no axes for one value */
    const char *const *names;
    int64_t name_count; /* 0 for no `names` attribute */
} lks_column_spec;

/* Start from {}. */
typedef struct {
    hid_t file;
    const char *shown_as;
    lks_pool pool;
    struct lks_written_column *columns;
} lks_writer;

typedef struct lks_written_column lks_written_column;

/* Replaces any file at `path`; messages call it `shown_as`. The caller closes the writer, after a failure too. */
lks_status lks_writer_open(lks_writer *writer, const char *path, const char *shown_as, lks_error *err);
/* Unless `rows` is LKS_GROWING the values lie together in the file, and their room is set aside now. */
lks_status lks_writer_add(lks_writer *writer, const lks_column_spec *spec, int64_t rows, lks_written_column **out,
                          lks_error *err);
lks_status lks_writer_append(const lks_writer *writer, lks_written_column *column, const void *values, int64_t count,
                             lks_error *err);
/* Where a column that does not grow starts in the file, for writers that do not use HDF5. */
int64_t lks_written_column_offset(const lks_written_column *column);
/* Returns `status` if that is a failure, and otherwise whether all reached the file. */
lks_status lks_writer_close(lks_writer *writer, lks_status status, lks_error *err);

/* Refuses a file that a later version of the writer made. */
lks_status lks_check_format_version(hid_t file, lks_error *err);

#endif
