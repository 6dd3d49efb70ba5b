/* What an engine holds on its GPU, and all its passes share. */
#ifndef LKS_CUDA_REPLICA_H
#define LKS_CUDA_REPLICA_H
#include "core/plan.h"
#include "kernels/cuda/blas.h"
#include "kernels/cuda/dnn.h"
#include "kernels/cuda/peers.h"

/* Who makes products and convolutions. */
typedef enum { LKS_KERNELS_BY_SHAPE, LKS_KERNELS_OWN, LKS_KERNELS_LIBRARY } lks_kernel_choice;

typedef struct {
    const lks_plan *plan;
    lks_optimizer optimizer;
    lks_kernel_choice choice;
    lks_device device;
    lks_peers peers;
    lks_blas blas;
    lks_dnn dnn;
    float *space[LKS_SPACE_COUNT];
    lks_cursor *cursor;
    double *losses; /* a running sum for each place in a batch */
} lks_gpu_replica;

static inline lks_matrix lks_matrix_of(const lks_gpu_replica *replica, const lks_view *view)
{
    if (view->space == LKS_NOWHERE)
        return (lks_matrix){nullptr, 0};
    return (lks_matrix){replica->space[view->space] + view->offset, view->stride};
}

/* Whether it may be accessed four values at a time. */
static inline bool lks_is_aligned(lks_matrix matrix)
{
    return (uintptr_t)matrix.values % (4 * sizeof(float)) == 0 && matrix.stride % 4 == 0;
}

#endif
