/* A bounded sample of the rows of a split, as they were read. Which rows depends on the seed and the sizes alone. */
#ifndef LKS_IO_DATA_SAMPLE_H
#define LKS_IO_DATA_SAMPLE_H
#include "core/order.h"
#include "io/data/team.h"

/* A zeroed sample takes no rows. */
typedef struct {
    int64_t count;
    int32_t width;
    lks_split picks;
    lks_permutation order;
    int64_t first, last; /* the picks that this rank has */
    float *rows;
} lks_sample;

/* `stream` keeps the samples of one seed apart. The caller frees the sample, after a failure too. */
lks_status lks_sample_start(lks_sample *sample, uint64_t seed, uint32_t stream, int64_t total, int32_t width,
                            lks_error *err);
void lks_sample_free(lks_sample *sample);
/* A rank offers one run of the split's rows, in order; `first` is the place of rows[0] among them all. */
void lks_sample_offer(lks_sample *sample, const float *rows, int64_t first, int64_t count);
/* Takes on the picks of a copy that was made before any offer, and was offered the next run. */
void lks_sample_merge(lks_sample *sample, const lks_sample *copy);
/* Collective. Gives `count` of the sample's rows, in random order, to each rank whose `rows` is not NULL. */
void lks_sample_gather(const lks_sample *sample, const lks_team *team, int64_t count, float *rows);

#endif
