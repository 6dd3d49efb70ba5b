/* Turns CSV, NPY and IDX files into temporary HDF5 files, so that one reader selects from all formats. */
#ifndef LKS_IO_SHARD_IMPORT_H
#define LKS_IO_SHARD_IMPORT_H
#include "io/shard/table.h"

/* Start from {}. */
typedef struct {
    lks_pool pool;
    const char **path; /* the temporary files */
    int count;
} lks_import;

typedef enum { LKS_FORMAT_HDF5, LKS_FORMAT_ARRAY, LKS_FORMAT_TEXT, LKS_FORMAT_XML } lks_format;

/* By the file's content. Refuses formats that we know and do not read. */
lks_status lks_format_of(const char *path, lks_format *format, lks_error *err);

/* Changes `config` to read the temporary files, which it makes in `folder`; HDF5 input is left alone. Of `table`, only
 * the header and decimal rules are used. The caller frees the import, after a failure too. */
lks_status lks_import_files(lks_import *import, lks_source_config *config, const lks_table_config *table,
                            const char *folder, const lks_team *team, lks_error *err);
/* Removes the temporary files. */
void lks_import_free(lks_import *import);

#endif
