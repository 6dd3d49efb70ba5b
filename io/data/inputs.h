/* --x and --mask: one input, or several by name, each with its mask. */
#ifndef LKS_IO_DATA_INPUTS_H
#define LKS_IO_DATA_INPUTS_H
#include "io/data/selection.h"
#include "io/data/source.h"

typedef struct {
    const char *name;
    lks_selector_list values, mask;
} lks_wanted_input;

typedef struct {
    lks_wanted_input item[LKS_MAX_INPUTS];
    int count;
    lks_selector_list loose_mask; /* given without a name: it goes to the one input that it fits */
    bool apart;                   /* laid out as core/net.h lays out named inputs */
} lks_wanted_inputs;

/* In the order of config->expected, if that has named inputs. */
lks_status lks_inputs_parse(const lks_source_config *config, lks_pool *pool, lks_wanted_inputs *wanted, lks_error *err);

typedef struct {
    lks_selection values, mask;
    int32_t *mask_place;         /* for each value */
    int64_t offset, mask_offset; /* in a row; the second is 0 if the mask is not kept */
} lks_bound_input;

typedef struct {
    lks_bound_input item[LKS_MAX_INPUTS];
    int count;
    int64_t width, longest_mask;
} lks_bound_inputs;

lks_status lks_inputs_find(lks_open_file *file, const lks_wanted_inputs *wanted, lks_bound_inputs *inputs,
                           lks_error *err);
/* Sets the schema's shape, inputs and names. */
lks_status lks_inputs_describe(const lks_bound_inputs *inputs, const lks_wanted_inputs *wanted, lks_pool *pool,
                               lks_schema *schema, lks_error *err);
/* Fills the inputs of the rows, with 0 where masked. `scratch` holds the longest mask of `count` rows. */
lks_status lks_inputs_read(const lks_bound_inputs *inputs, int64_t first, int64_t count, float *rows, int64_t row_width,
                           float *scratch, lks_error *err);

#endif
