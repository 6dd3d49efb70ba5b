/* What a layer's hooks use to lower it to operations.
 *
 * `place` runs once: it says how the layer wants its input stored and reserves its parameters. `forward` runs for each
 * program, and `backward` for the training one. Running out of memory is remembered, so hooks need not check. */
#ifndef LKS_CORE_BUILDER_H
#define LKS_CORE_BUILDER_H
#include "core/plan.h"

/* How an event's values are stored: as a matrix, in an order that puts the first `channels` of the canonical one last.
 */
typedef struct {
    int64_t positions, width;
    int64_t channels; /* 1 for the canonical order */
} lks_form;

typedef struct {
    lks_view view;
    lks_view gradient; /* absent if nothing before it is trained */
    /* The activation that made the values. The gradient is the one before it: whoever writes that applies the slope. */
    lks_activation activation;
} lks_value;

/* Rows of which a mask says that some are padding. Without slots there is no such set. */
typedef struct {
    int32_t slots;
    lks_view mask, counts;
} lks_set;

enum { LKS_BLOCKS = 4, LKS_SAVED = 4 };

/* The planner's notes on one node. */
typedef struct {
    lks_form in_form[LKS_MAX_INPUTS], out_form; /* `place` finds in_form as the inputs come, and may change it */
    bool packed; /* set by `place` to work on the real rows of masked inputs alone; else padded rows read as 0 */
    lks_view block[LKS_BLOCKS];        /* the layer's own, from `place` */
    lks_value in[LKS_MAX_INPUTS], out; /* `forward` sets out */
    lks_view saved[LKS_SAVED];         /* the layer's own, from `forward` */
} lks_site;

struct lks_builder {
    lks_plan *plan;
    lks_program *program;
    lks_site *site; /* of the node in hand; the others' lie around it, in order */
    int node;
    lks_set set; /* that the operations now being emitted work on */
    bool training, failed;
};

static inline int64_t lks_attr_int(const lks_node *node, int attr)
{
    return (int64_t)node->attr[attr];
}

lks_form lks_flat_form(int64_t width);
lks_form lks_image_form(lks_shape shape);

/* Reserve trained matrices and vectors, and running statistics. */
lks_view lks_reserve_weights(lks_builder *b, int64_t rows, int64_t columns);
lks_view lks_reserve_vector(lks_builder *b, int64_t width);
lks_view lks_reserve_statistics(lks_builder *b, int64_t width);
/* Stores a parameter's transpose in `block`, with its columns reordered like values in a form with `channels`. */
void lks_bind_matrix(lks_builder *b, int param, lks_view block, int64_t channels);
/* Stores a parameter of one row, reordered likewise. */
void lks_bind_row(lks_builder *b, int param, lks_view block, int64_t channels);
/* Reads a parameter as it stands in a block that another layer has bound. */
void lks_bind_mirror(lks_builder *b, int param, lks_view block);
lks_view lks_gradient_of(lks_view weights);

/* Work buffers start as zeros. `lks_work` packs several positions tightly, as images and layers' outputs need. */
lks_view lks_work(lks_builder *b, int64_t positions, int64_t width);
lks_view lks_padded_work(lks_builder *b, int64_t positions, int64_t width);
lks_view lks_work_like(lks_builder *b, lks_view other);
/* One vector for all events. */
lks_view lks_shared_work(lks_builder *b, int64_t width);
/* A new value, with a gradient if that is wanted while training. */
lks_value lks_new_value(lks_builder *b, lks_form form, bool with_gradient, lks_activation activation);

/* The same values in another form. One of several positions needs them tightly packed. */
lks_view lks_reshaped(lks_view view, lks_form form);
lks_view lks_columns(lks_view view, int64_t first, int64_t width);
lks_view lks_position(lks_view view, int64_t position);

lks_op lks_copy_op(lks_view from, lks_view to);
void lks_emit(lks_builder *b, lks_op op);
/* Emits an operation that gives the gradient of `value` after its activation, and takes that through the activation. */
void lks_emit_gradient(lks_builder *b, lks_op op, const lks_value *value);
/* The same, for a gradient that is already there. */
void lks_emit_slope(lks_builder *b, lks_view gradient, const lks_value *value);

#endif
