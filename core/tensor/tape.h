/* A tape: inference on tensors of fixed shapes, as a list of kernel calls over numbered buffers of floats.
 * core/tensor/tensor.h records one. */
#ifndef LKS_CORE_TENSOR_TAPE_H
#define LKS_CORE_TENSOR_TAPE_H
#include "core/scope.h"
#include "core/tensor/loops.h"

enum { LKS_MAX_RANK = 8, LKS_MAX_CALLS = 1 << 16, LKS_MAX_TENSOR_VALUES = INT32_MAX };

/* A view of a buffer. Integers and truth values are held as floats too. */
typedef struct {
    int buffer, rank;
    int64_t offset, dim[LKS_MAX_RANK], stride[LKS_MAX_RANK];
    bool integral;
} lks_tensor;

typedef enum { LKS_BUFFER_WORK, LKS_BUFFER_CONSTANT, LKS_BUFFER_INPUT, LKS_BUFFER_OUTPUT } lks_buffer_kind;

typedef struct {
    lks_buffer_kind kind;
    int64_t size;
    int64_t place;              /* the number of an input or output, or where work starts in the arena */
    float *values;              /* a constant's */
    const lks_tensor *original; /* what it holds in canonical order, if it is only such a copy */
} lks_buffer;

#define LKS_TAPE_KERNELS(X)                                                                                            \
    X(MAP, map) X(REDUCE, reduce) X(LOOK_UP, look_up) X(CELL, cell) X(PRODUCT, product) X(ROW_PRODUCT, row_product)
#define LKS_KERNEL_ENUMERATOR(upper, lower) LKS_KERNEL_##upper,
typedef enum { LKS_TAPE_KERNELS(LKS_KERNEL_ENUMERATOR) LKS_KERNEL_COUNT } lks_tape_kernel;

typedef struct {
    int buffer;
    int64_t offset, advance; /* the second for each turn of a loop */
} lks_operand;

/* Neighbours with the same `loop`, unless that is 0, run in turn `turns` times. */
typedef struct {
    lks_tape_kernel kernel;
    int loop;
    lks_loops loops;
    lks_operand operand[LKS_OPERANDS]; /* the output, then the inputs; unused ones repeat the first input */
    int64_t turns;
    const char *origin; /* the operator that it came from */
} lks_tape_call;

/* An input or output, in canonical order. */
typedef struct {
    const char *name;
    lks_tensor tensor;
} lks_tape_port;

/* Start from {}, and set `budget`. The scope owns all of it. */
typedef struct {
    lks_scope scope;
    int64_t budget; /* values that constants may yet take up */
    const char *origin;
    lks_buffer *buffer;
    lks_tape_call *call;
    lks_tape_port *input, *output;
    int buffer_count, call_count, input_count, output_count, loop_count;
    double operations;      /* about how many, in all calls so far */
    double most_operations; /* 0 for no limit */
    int64_t arena;          /* floats of work space, once finished */
} lks_tape;

typedef void lks_tape_runner(const lks_tape_call *call, float *const *operands);
/* In plain C, a value at a time. */
lks_tape_runner lks_call_plainly;

/* In the scope. Drops what no output needs, folds what follows a product into it, and lays the work space out. */
void lks_tape_finish(lks_tape *tape);
/* Leaves it as {}. */
void lks_tape_free(lks_tape *tape);
/* Where the loop that starts at call `first` ends; a call in no loop is a loop of one turn. */
int lks_tape_loop_end(const lks_tape *tape, int first);
/* Zeroed values for each of some inputs or outputs. */
float **lks_tape_arrays(lks_scope *scope, const lks_tape_port *ports, int count);
/* Threads may share a tape, each with an arena of its own. */
void lks_tape_run(const lks_tape *tape, lks_tape_runner *runner, const float *const *inputs, float *const *outputs,
                  float *arena);

#endif
