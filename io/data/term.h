/* A selector, looked up in one open file. */
#ifndef LKS_IO_DATA_TERM_H
#define LKS_IO_DATA_TERM_H
#include "core/net.h"
#include "io/data/dataset.h"

/* A file, and those of its datasets that selectors have named. Start from {}. */
typedef struct {
    hid_t id;
    lks_pool pool;
    struct lks_open_dataset *datasets;
} lks_open_file;

void lks_open_file_close(lks_open_file *file);
/* About the most that a thread needs to read those datasets. */
double lks_open_file_buffer_bytes(const lks_open_file *file);

typedef struct {
    const lks_selector *selector;
    lks_dataset *dataset;
    const lks_dataset *storage; /* the same for all terms whose paths lead to one dataset, through any links */
    lks_number number;
    const char *path, *leaf; /* of the dataset or field, and its last part */
    bool is_field, is_array_member;
    int64_t field_offset;
    lks_names names;                  /* as stored: of the last axis, or of the classes that the values stand for */
    bool names_columns, names_values; /* the second: one name for each value of an event with several axes */

    int axes; /* of one event, as stored */
    int64_t size[LKS_MAX_STORED_AXES];
    lks_picks picks[LKS_MAX_STORED_AXES];
    lks_shape shape; /* what is left of them; no axes for one value */
    int64_t count;
    int64_t *offset; /* in a record, of each value */
} lks_term;

/* All of the term lives as long as the file is open. Messages name neither the file nor the selector. */
lks_status lks_term_find(lks_open_file *file, const lks_selector *selector, lks_term *term, lks_error *err);
/* The file's name for the column of a value, or NULL. */
const char *lks_term_column_name(const lks_term *term, int64_t value);
/* The place of a value along a stored axis. */
int64_t lks_term_place(const lks_term *term, int64_t value, int axis);
/* As "pt", "d0[3]" or "x[2][0]"; `in_full` starts from the path. NULL when out of memory. */
const char *lks_term_value_name(const lks_term *term, int64_t value, bool in_full, lks_pool *pool);

#endif
