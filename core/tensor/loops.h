/* What a kernel is told of its work. Generated C holds this file's text, so it is C99 and C++ alike. */
#ifndef LKS_CORE_TENSOR_LOOPS_H
#define LKS_CORE_TENSOR_LOOPS_H
#include "core/kinds.h"

#include <stddef.h>
#include <stdint.h>

/* Functions of one value, of two from ADD on, and of three from WHERE on; then the recurrent cells. Truth is 1 or 0. */
/* clang-format off */
#define LKS_FUNCTIONS(X) \
    X(COPY) X(ACTIVATE) X(EXP) X(SQRT) X(LOG) X(ERF) X(FLOOR) X(CEIL) X(TRUNCATE) \
    X(ADD) X(SUBTRACT) X(MULTIPLY) X(DIVIDE) X(MAX) X(MIN) X(LEAK) X(GREATER) X(NOT_LESS) X(EQUAL) X(POWER) \
    X(WHERE) X(AFFINE) \
    X(RNN) X(LSTM) X(GRU) X(GRU_RESET) X(GRU_BLEND)
/* clang-format on */

#define LKS_FUNCTION_ENUMERATOR(name) LKS_DO_##name,
typedef enum { LKS_FUNCTIONS(LKS_FUNCTION_ENUMERATOR) LKS_FUNCTION_COUNT } lks_function;

/* Weights are stored in panels of columns, [panel][depth][column], and the last panel is padded to whole blocks. */
enum { LKS_NEST = 4, LKS_OPERANDS = 4, LKS_BLOCK = 16, LKS_PANEL_WIDTH = 64 };

/* Four nested loops over an output and the inputs a, b and c, and a run through `a` from each place that they reach. */
typedef struct {
    lks_function function;
    lks_activation activation;
    ptrdiff_t count[LKS_NEST];
    ptrdiff_t stride[LKS_OPERANDS][LKS_NEST];
    ptrdiff_t depth, depth_stride;
    const int32_t *depth_offsets; /* in place of depth_stride, unless NULL */
    int sparse;                   /* many of a's values are likely to be 0 */
} lks_loops;

/* How far apart the rows of the panel from column `first` lie. Long ones overlap their padding, to spare the cache. */
static inline ptrdiff_t lks_panel_stride(ptrdiff_t depth, ptrdiff_t columns, ptrdiff_t first)
{
    const ptrdiff_t unit = depth < 1024 ? LKS_BLOCK + 0 : 4, rest = (columns - first + unit - 1) / unit * unit;
    return rest < LKS_PANEL_WIDTH ? rest : LKS_PANEL_WIDTH + 0;
}

#endif
