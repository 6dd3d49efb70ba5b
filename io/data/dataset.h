/* One HDF5 dataset, read as it is stored, in whole chunks. A record is all that it holds for one event. */
#ifndef LKS_IO_DATA_DATASET_H
#define LKS_IO_DATA_DATASET_H
#include "io/data/h5.h"
#include "io/data/selector.h"

enum { LKS_MAX_FILTERS = 8 };

/* The rows of a virtual dataset that come from one source. */
typedef struct {
    int64_t first, rows, source_first;
    const char *file, *name;
} lks_part;

typedef struct lks_dataset lks_dataset;
struct lks_dataset {
    hid_t id, type;
    const char *name;
    int axes;
    hsize_t size[LKS_MAX_STORED_AXES], chunk[LKS_MAX_STORED_AXES]; /* chunk[0] is 0 if it has none */
    int64_t item_bytes, record_bytes;
    int filter[LKS_MAX_FILTERS], filter_count;
    bool is_virtual;
    double buffer_bytes;            /* about the most that a thread needs to read it */
    int64_t needed_from, needed_to; /* the bytes of a record that will be used */
    lks_pool pool;

    /* The band: the rows last read, with columns first_column to last_column - 1 of axis 1. */
    char *band;
    int64_t band_first, band_rows, band_capacity, band_stride, first_column, last_column;
    hid_t band_type;
    haddr_t offset; /* in the file, if a band is one run of its bytes */
    int descriptor;
    struct lks_chunks *chunks; /* NULL where HDF5 decodes them */

    lks_part *part;
    int64_t part_count, open_part;
    /* Not NULL if a virtual dataset only strings its sources together: it is then read from them, one at a time. */
    lks_dataset *source;
};

/* Takes over `id`, and learns the shape alone. The caller closes the dataset, after a failure too. */
lks_status lks_dataset_open(hid_t id, const char *name, lks_dataset *dataset, lks_error *err);
/* The same for a dataset of another file. */
lks_status lks_dataset_open_in(const char *path, const char *name, lks_dataset *dataset, lks_error *err);
/* Refuses a missing filter or virtual source. `depth` counts the virtual datasets that led here. */
lks_status lks_dataset_check(lks_dataset *dataset, int depth, lks_error *err);
/* Accepts one that is zeroed. */
void lks_dataset_close(lks_dataset *dataset);

/* Before the first read, widens the part of a record that is read. */
void lks_dataset_need(lks_dataset *dataset, int64_t from, int64_t to);

/* Byte b of record i is at bytes[i * stride + b - skipped]. */
typedef struct {
    const char *bytes;
    int64_t count, stride, skipped;
} lks_records;

/* One or more records from `first` on, good until the next call. */
lks_status lks_dataset_read(lks_dataset *dataset, int64_t first, lks_records *records, lks_error *err);

/* As "gzip" or "LZF"; "unknown" if it is none of the registered ones that we know of. */
const char *lks_filter_name(int filter);

#endif
