/* Wide products, by cuBLASLt. */
#ifndef LKS_CUDA_BLAS_H
#define LKS_CUDA_BLAS_H
#include "kernels/cuda/device.h"
#include "kernels/cuda/device/kernels.h"

#include <cublasLt.h>

typedef struct {
    lks_device *device;
    lks_precision precision;
    cublasLtHandle_t handle; /* made on first use, as that takes a while */
    void *workspace[LKS_LANE_COUNT];
} lks_blas;

/* c[rows, columns] = a[rows, depth] * b[depth, columns], all row by row. A transposed operand is stored the other way.
 */
typedef struct {
    lks_matrix a, b, c;
    int64_t rows, columns, depth;
    bool a_transposed, b_transposed, accumulate;
} lks_product;

typedef struct {
    lks_product product;
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t a, b, c;
    cublasLtMatmulAlgo_t algorithm;
} lks_planned_product;

lks_planned_product lks_blas_plan(lks_blas *blas, lks_product product, lks_lane lane);
void lks_blas_run(lks_blas *blas, lks_planned_product *plan, lks_lane lane);
void lks_blas_close(lks_blas *blas);

#endif
