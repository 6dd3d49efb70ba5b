/* Reads a rank's share of a source into its stores, on its threads, and surveys and samples the rows on the way. */
#ifndef LKS_IO_DATA_LOAD_H
#define LKS_IO_DATA_LOAD_H
#include "io/data/survey.h"

/* A run of a source's events: some training rows, and the validation rows among them. */
typedef struct {
    int64_t first, last, held_first, held_last;
} lks_share;

lks_share lks_share_of(const lks_split *split, int64_t first_row, int64_t rows);

typedef struct {
    lks_store *store;
    lks_sample *sample;
    int64_t first; /* the place of the store's first row among all ranks' */
} lks_destination;

typedef struct {
    const lks_team *team;
    int64_t memory; /* the threads' buffers take a small part of it */
    lks_survey *survey;
    lks_destination training, validation;
    bool again; /* the survey is finished, so training rows get their final weights, and the others are passed over */
} lks_load;

/* Fills the training store, and adds the validation rows that lie among its rows to the other. */
lks_status lks_load_share(const lks_load *load, lks_source *source, const lks_split *split, lks_error *err);
/* Fills the validation store from files of its own. In the checksum they follow `events_before` others. */
lks_status lks_load_validation(const lks_load *load, lks_source *source, int64_t events_before, lks_error *err);

#endif
