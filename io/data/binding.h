/* The data flags, bound to one open file. Messages leave the file's name to the caller. */
#ifndef LKS_IO_DATA_BINDING_H
#define LKS_IO_DATA_BINDING_H
#include "io/data/inputs.h"

typedef enum { LKS_LABELS, LKS_WEIGHTS_COLUMN, LKS_EVENT_NUMBERS, LKS_PURPOSES } lks_column_use;

typedef struct {
    lks_wanted_inputs inputs;
    lks_selector_list list[LKS_PURPOSES], keep;
    bool optional[LKS_PURPOSES]; /* the file may lack the dataset */
} lks_request;

/* Start from {}. */
typedef struct {
    lks_open_file file;
    lks_selection selection[LKS_PURPOSES], *kept;
    int kept_count;
    int64_t rows;
    lks_bound_inputs inputs;
} lks_binding;

/* Binds the open binding->file. Refuses lengths that differ, and inputs that overlap the labels or the weights. */
lks_status lks_binding_find(lks_binding *binding, const lks_request *request, lks_error *err);
lks_status lks_binding_compare(const lks_binding *binding, const lks_binding *model, const char *model_path,
                               lks_error *err);
void lks_binding_close(lks_binding *binding);

/* Cuts *count to the rows that all of the reads below can give from `first`. */
lks_status lks_binding_reach(const lks_binding *binding, int64_t first, int64_t *count, lks_error *err);
/* Says which stored value, at a place in a selection, is not finite. */
lks_status lks_refuse_value(const lks_selection *selection, int64_t row, int64_t place, float value, lks_error *err);

#endif
