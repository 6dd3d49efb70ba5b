/* What the files that record calls share. */
#ifndef LKS_CORE_TENSOR_RECORD_H
#define LKS_CORE_TENSOR_RECORD_H
#include "core/tensor/tensor.h"

/* Refuses a shape beyond the limits. */
void lks_tensor_check_shape(lks_tape *tape, int rank, const int64_t *dim);
/* The axes from `first` to before `end`, widest stride first; the others stay in place. */
void lks_tensor_storage_order(lks_tensor x, int first, int end, int *order);
/* Drops axes of size 1, and merges neighbours that all `count` tensors, of one shape, step through evenly. */
void lks_tensor_merge_axes(lks_tensor *x, int count);
bool lks_tensor_is_canonical(lks_tensor x);
/* Broadcasts `from` into a view. */
void lks_tensor_assign(lks_tape *tape, lks_tensor to, lks_tensor from);
/* to = function(a, b), all of one shape; `a` may be `to`. */
void lks_tensor_combine(lks_tape *tape, lks_function function, lks_tensor to, lks_tensor a, lks_tensor b);
/* A copy in canonical order. */
lks_tensor lks_tensor_copy(lks_tape *tape, lks_tensor x);

/* CONSTANT if all are, else WORK. */
lks_buffer_kind lks_tape_kind_for(const lks_tape *tape, const lks_tensor *inputs, int count);
/* Makes the axes of x from `first` on the depth of `loops`. */
void lks_tape_set_depth(lks_tape *tape, lks_loops *loops, lks_tensor x, int first);
/* Records a call or, if its output is a constant, runs it. */
void lks_tape_emit(lks_tape *tape, lks_tape_call call);

/* A product into `out` [rows, columns], not yet emitted. `bias` broadcasts to the columns. */
lks_tape_call lks_tape_product_call(lks_tape *tape, lks_tensor out, lks_tensor x, lks_tensor weights, lks_tensor bias);

#endif
