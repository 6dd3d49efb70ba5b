/* All that one flag selects from one open file: its terms, joined into one array for each event. */
#ifndef LKS_IO_DATA_SELECTION_H
#define LKS_IO_DATA_SELECTION_H
#include "io/data/term.h"

/* A term, and its place along the last axis of the whole. */
typedef struct {
    lks_term term;
    int64_t start, width;
    lks_stride *run;
    int64_t run_count;
} lks_joined_term;

typedef struct {
    const char *flag;
    lks_joined_term *item;
    int count; /* 0 if the flag selects nothing */
    lks_shape shape;
    int64_t values;
} lks_selection;

/* The selection lives as long as the file is open. Messages name the selector, but not the file. */
lks_status lks_selection_find(lks_open_file *file, const lks_selector_list *list, lks_selection *selection,
                              lks_error *err);
/* Refuses other shapes, types or names than those of `model`, which is from the file `model_path`. */
lks_status lks_selection_compare(const lks_selection *selection, const lks_selection *model, const char *model_path,
                                 lks_error *err);
/* Refuses a stored value that is in both. */
lks_status lks_selection_keep_apart(const lks_selection *inputs, const lks_selection *other, lks_pool *pool,
                                    lks_error *err);

/* Where a term's value goes in the whole. */
int64_t lks_selection_place(const lks_selection *selection, const lks_joined_term *item, int64_t value);
/* The inverse: the term that fills a place, and which of its values does. */
const lks_term *lks_selection_origin(const lks_selection *selection, int64_t place, int64_t *value);
/* Whether the file itself names what is selected. */
bool lks_selection_is_named(const lks_selection *selection);
/* One name for each place. */
lks_status lks_selection_names(const lks_selection *selection, lks_pool *pool, const char ***names, lks_error *err);

/* Cuts *count to the rows that the bands at `first` hold. Selections that go on together decode each chunk once. */
lks_status lks_selection_reach(const lks_selection *selection, int64_t first, int64_t *count, lks_error *err);
/* Fills the start of `count` rows within reach, which are `row_width` values apart: with floats or, if `as_stored`,
 * with the kind of number that the file has. */
lks_status lks_selection_read(const lks_selection *selection, int64_t first, int64_t count, bool as_stored, void *rows,
                              int64_t row_width, lks_error *err);

#endif
