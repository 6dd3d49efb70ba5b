/* What the labels mean: the task, the classes, and each event's class. */
#ifndef LKS_IO_DATA_LABELS_H
#define LKS_IO_DATA_LABELS_H
#include "io/data/files.h"
#include "io/data/selection.h"
#include "io/data/source.h"

/* The entries of --labels: V=NAME,... */
typedef struct {
    const char **value, **name; /* the names are distinct, and ended by NULL */
    int *class_of, value_count, class_count;
} lks_label_map;

lks_status lks_label_map_parse(const char *text, lks_pool *pool, lks_label_map *map, lks_error *err);

/* What a look at the stored labels found; each is the largest over the rows. */
typedef struct {
    float high, minus_low, fractional, not_one_hot;
} lks_label_survey;

lks_label_survey lks_label_survey_start(void);
void lks_label_survey_add(lks_label_survey *survey, const float *labels, int64_t count, int64_t width);

typedef enum { LKS_BY_FILE, LKS_BY_INDEX, LKS_BY_VALUE, LKS_BY_ONE_HOT, LKS_AS_TARGETS } lks_label_form;

typedef struct {
    lks_label_form form;
    int64_t width;
    int own_count;    /* of the classes as the data numbers them */
    float *row_class; /* for each of those */
    struct lks_label_value *value;
    int value_count;
} lks_labels;

/* From --y, and not from the files' groups. */
bool lks_labels_are_read(const lks_source_config *config);
/* An autoencoder takes a dataset y unasked only if it is there, and holds zeros and ones. */
bool lks_labels_are_optional(const lks_source_config *config);

typedef enum { LKS_SURVEY_NONE, LKS_SURVEY_SAMPLE, LKS_SURVEY_ALL } lks_survey_need;

/* How much must be surveyed before the labels can be settled. */
lks_survey_need lks_labels_need(const lks_source_config *config, const lks_selection *y);
/* Sets the task, the classes and the targets of `facts`. */
lks_status lks_labels_settle(lks_labels *labels, const lks_source_config *config, const lks_file_list *files,
                             const lks_selection *y, const lks_label_survey *survey, lks_pool *pool,
                             lks_source_facts *facts, lks_error *err);
/* Turns `count` stored labels, of a file's rows from `first` on, into the entries of rows `row_width` apart. */
lks_status lks_labels_convert(const lks_labels *labels, const lks_selection *y, int group, const float *stored,
                              int64_t first, int64_t count, float *out, int64_t row_width, lks_error *err);

#endif
