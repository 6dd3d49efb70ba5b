/* Virtual datasets. Where HDF5 cannot open a source, even for lack of file descriptors, it gives zeros and no error. */
#ifndef LKS_IO_DATA_VIRTUAL_H
#define LKS_IO_DATA_VIRTUAL_H
#include "io/data/dataset.h"

/* Refuses a source that is missing or too short, and rows that have no source. Sets dataset->part where it can. */
lks_status lks_virtual_check(lks_dataset *dataset, int depth, lks_error *err);
/* lks_dataset_read for a dataset with parts. */
lks_status lks_virtual_read(lks_dataset *dataset, int64_t first, lks_records *records, lks_error *err);

#endif
