/* A source: HDF5 files and selectors, opened and checked, seen as one table of rows.
 *
 * A row is laid out as in core/plan.h: the inputs and, if labelled, the class index or the targets, then the weight. */
#ifndef LKS_IO_DATA_SOURCE_H
#define LKS_IO_DATA_SOURCE_H
#include "io/data/folds.h"
#include "io/data/schema.h"

enum { LKS_MAX_FILES = 1 << 20, LKS_MAX_CLASSES = 1 << 16 };
#define LKS_MAX_EVENTS (INT64_C(1) << 44)

/* The text of --x, --y, --labels, --w and --mask; NULL where not given. A model remembers these. */
typedef struct {
    const char *x[LKS_MAX_INPUTS], *mask[LKS_MAX_INPUTS]; /* each may start with NAME= */
    const char *y, *labels, *w;
} lks_selectors;

/* Of the NAME in NAME=SEL; 0 if there is none. */
size_t lks_input_name_length(const char *text);

typedef struct {
    const char *const *files; /* paths or globs; with `per_class`, each is NAME=GLOB */
    int file_count;
    bool per_class;
    lks_selectors selectors;
    bool unlabelled; /* read the inputs alone */
    /* An autoencoder's rows have class 0 and a weight. With this, any labels give anomalies the class 1. */
    bool marks_anomalies;
    bool keep_mask; /* put a mask in the rows, though its input has no name */
    bool task_given;
    lks_task task;
    /* May be NULL. The data must fit this: a model's variables, task and classes, or the training files'. */
    const lks_schema *expected;
    const char *expected_by; /* for messages: "the model" */
    const char *keep;        /* selectors of columns to copy as they are; may be NULL */
    lks_folding folding;     /* a fold that is left out is neither counted nor read, and goes with no `keep` */
    /* For files that were converted from another format. */
    const char *const *shown_as; /* what messages call each file; may be NULL */
    bool untyped_labels;         /* whole numbers are classes, though stored as floats */
} lks_source_config;

typedef struct {
    const char *name;
    lks_number_kind kind;
    lks_shape shape; /* no axes for one value */
} lks_kept_column;

typedef struct {
    lks_schema schema;
    lks_selectors selectors; /* as given */
    lks_folding folding;
    int64_t events;
    int file_count;
    int32_t input_width, row_width;
    bool weighted;
    const char *task_reason;           /* such as "y holds integers from 0 to 3" */
    bool classes_named, targets_named; /* by the files or the flags */
    const lks_kept_column *kept;
    int kept_count;
    float reader_bytes; /* about the most that a thread needs to read any file; infinite if only one may */
} lks_source_facts;

typedef struct lks_source lks_source;

/* Collective: fails on all ranks or on none. The caller owns *out, and keeps the config's strings and the team's
 * reducer for as long. */
lks_status lks_source_open(const lks_source_config *config, const lks_team *team, lks_source **out, lks_error *err);
/* Does what lks_source_read promises. */
typedef lks_status (*lks_row_reader)(void *context, int64_t first, int64_t count, float *rows, lks_error *err);
/* Not collective. A source of rows that are in no file. The caller keeps all that the facts point to. */
lks_status lks_source_wrap(const lks_source_facts *facts, lks_row_reader reader, void *context, lks_source **out,
                           lks_error *err);
/* The same rows, for another thread to read. The caller closes *out before the source, after a failure too. */
lks_status lks_source_branch(const lks_source *source, lks_source **out, lks_error *err);
/* Accepts NULL. */
void lks_source_close(lks_source *source);
const lks_source_facts *lks_source_describe(const lks_source *source);
/* Not collective. Fills `rows` with events from `first` on; fastest when each call goes on where the last one ended.
 * A value that is not finite, or a label that is no class, is refused with its file, row and column. */
lks_status lks_source_read(lks_source *source, int64_t first, int64_t count, float *rows, lks_error *err);
/* The same, and fills one array for each kept column and, unless it is NULL, each event's fold. */
lks_status lks_source_read_keeping(lks_source *source, int64_t first, int64_t count, float *rows, char *const *kept,
                                   uint8_t *folds, lks_error *err);
/* Ask on every rank: each knows some of the files. */
bool lks_source_reads(const lks_source *source, const char *path);
/* Not collective, but to be called on every rank. Some rank refuses a file that is in both. */
lks_status lks_source_keep_apart(const lks_source *source, const lks_source *other, lks_error *err);

#endif
