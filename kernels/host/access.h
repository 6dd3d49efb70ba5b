/* Finding an operand's values, in the real type of the file that includes this. */
#ifndef LKS_KERNELS_HOST_ACCESS_H
#define LKS_KERNELS_HOST_ACCESS_H
#include "core/maths/real.h"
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
        return NULL;
    return (lks_real *)worker->space[view->space] + view->offset + event * view->event_stride + position * view->stride;
}

LKS_FN lks_real *lks_private(const lks_worker *worker, int64_t offset)
{
    return (lks_real *)worker->space[LKS_PRIVATE] + offset;
}

#endif
