/* What the readers and writers of data files share of HDF5. One thread at a time may call these. */
#ifndef LKS_IO_DATA_H5_H
#define LKS_IO_DATA_H5_H
#include "io/data/number.h"
#include "io/data/pool.h"

#include <hdf5.h>

enum { LKS_FILTER_LZF = 32000 };

/* Read-only and unlocked. The caller closes *file. */
lks_status lks_h5_open(const char *path, hid_t *file, lks_error *err);
/* Of the file that holds an object, for as long as that is open; -1 if HDF5 has none. */
int lks_h5_descriptor(hid_t object);
/* Replaces any file there. */
lks_status lks_h5_create(const char *path, hid_t *file, lks_error *err);
/* Releases an object of any kind, and sets the id to 0. Accepts ids of 0 and below. False if closing failed. */
bool lks_h5_close(hid_t *id);
/* Why the last call failed. Ask before any other call. */
lks_error lks_h5_cause(void);

/* Objects that are open at the same time are one if these have the same bytes, whatever links led to them. */
typedef struct {
    uint64_t file, place[2];
} lks_h5_identity;

lks_h5_identity lks_h5_identify(hid_t object);

/* False if the type is not a number that we read. Enumerations and booleans are integers. */
bool lks_h5_number(hid_t type, lks_number *number);
/* The caller closes the type. */
hid_t lks_h5_type(lks_number number);

typedef struct {
    const char **item;
    int64_t count;
} lks_names;

/* A dataset's `names` attribute or, for a `field` of a pandas table, the names of its columns. Empty if it has none. */
lks_status lks_h5_read_names(hid_t dataset, const char *field, lks_pool *pool, lks_names *names, lks_error *err);
bool lks_h5_write_names(hid_t dataset, const char *const *names, int64_t count);
/* The names of a compound's fields or of a group's members, ended by NULL. */
lks_status lks_h5_members(hid_t type_or_group, lks_pool *pool, lks_names *names, lks_error *err);

#endif
