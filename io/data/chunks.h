/* Decodes gzip, LZF and shuffled chunks without HDF5's filter pipeline, which takes about three times as long. */
#ifndef LKS_IO_DATA_CHUNKS_H
#define LKS_IO_DATA_CHUNKS_H
#include "io/data/dataset.h"

typedef struct lks_chunks lks_chunks;

/* *out is NULL for a dataset that is stored in another way. It keeps no pointer to the dataset, but uses its id. */
lks_status lks_chunks_create(const lks_dataset *dataset, lks_chunks **out, lks_error *err);
/* Accepts NULL. */
void lks_chunks_destroy(lks_chunks *chunks);
/* Fills `box` with a hyperslab that starts on a chunk's corner. False leaves it to HDF5, which fills in a chunk that
 * was never written and explains a damaged one. */
bool lks_chunks_read(lks_chunks *chunks, const hsize_t *start, const hsize_t *count, char *box);

#endif
