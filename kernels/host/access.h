/* Finding an operand's values, in the real type of the file that includes this. */
#ifndef LKS_KERNELS_HOST_ACCESS_H
#define LKS_KERNELS_HOST_ACCESS_H
#include "core/maths/real.h"
#include "core/util.h"
#include "kernels/host/kernels.h"

#ifdef LKS_DOUBLE
#define LKS_PRECISION LKS_FP64
#define LKS_TYPED(name) name##_double
#else
#define LKS_PRECISION LKS_FP32
#define LKS_TYPED(name) name##_float
#endif

/* NULL for an absent operand. */
LKS_FN lks_real *lks_at(const lks_worker *worker, const lks_view *view, int64_t event, int64_t position)
{
    if (view->space == LKS_NOWHERE)
        return nullptr;
    event -= view->space == LKS_PRIVATE ? worker->tile_start : 0;
    return (lks_real *)worker->space[view->space] + view->offset + event * view->event_stride + position * view->stride;
}

/* The rows that a view has in some events. A thread keeps the real rows of a packed operand together, from where its
 * first event starts, so that padding costs no time. */
LKS_FN int64_t lks_row_count(const lks_worker *worker, const lks_op *op, const lks_view *view, int64_t first,
                             int64_t last)
{
    if (op->counts.space == LKS_NOWHERE)
        return (last - first) * view->positions;
    int64_t slots = 0;
    for (int64_t e = first; e < last; e++)
        slots += (int64_t)*lks_at(worker, &op->counts, e, 0);
    return slots * (view->positions / op->slots);
}

/* All rows of a step lie in this many runs. */
LKS_FN int lks_run_count(const lks_worker *worker, const lks_op *op)
{
    return op->counts.space == LKS_NOWHERE ? 1 : worker->count;
}

/* Returns the rows of in[0] in a run, which start with the event *first. */
LKS_FN int64_t lks_run_rows(const lks_worker *worker, const lks_op *op, int run, int64_t *first)
{
    *first = lks_share_start(worker->step->rows, run, lks_run_count(worker, op));
    return lks_row_count(worker, op, &op->in[0], *first,
                         lks_share_start(worker->step->rows, run + 1, lks_run_count(worker, op)));
}

LKS_FN lks_real *lks_private(const lks_worker *worker, int64_t offset)
{
    return (lks_real *)worker->space[LKS_PRIVATE] + offset;
}

#endif
