/* cuBLASLt stores matrices by columns, so it is asked for c^T = b^T * a^T. */
#include "kernels/cuda/blas.h"

enum { WORKSPACE_BYTES = 32 << 20, BEST_ALIGNMENT = 256 };

#define BLAS(blas, call) check((blas), lks_device_ok((blas)->device) ? (call) : CUBLAS_STATUS_SUCCESS)

static bool check(lks_blas *blas, cublasStatus_t result)
{
    if (result != CUBLAS_STATUS_SUCCESS)
        lks_device_fail(blas->device, LKS_ERR_RUN, "cuBLASLt failed: %s", cublasLtGetStatusString(result));
    return lks_device_ok(blas->device);
}

static cublasComputeType_t arithmetic(lks_precision precision)
{
    if (precision == LKS_FP32)
        return CUBLAS_COMPUTE_32F;
    return precision == LKS_TF32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F_FAST_16BF;
}

static void describe(lks_blas *blas, cublasLtMatrixLayout_t layout, lks_matrix matrix, int64_t rows, int64_t columns,
                     bool transposed)
{
    BLAS(blas, cublasLtMatrixLayoutInit(layout, CUDA_R_32F, (uint64_t)(transposed ? rows : columns),
                                        (uint64_t)(transposed ? columns : rows), matrix.stride));
}

static void transpose(lks_blas *blas, cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t operand, bool yes)
{
    int32_t how = yes ? CUBLAS_OP_T : CUBLAS_OP_N;
    BLAS(blas, cublasLtMatmulDescSetAttribute(operation, operand, &how, sizeof how));
}

static void declare_alignment(lks_blas *blas, cublasLtMatmulPreference_t preference,
                              cublasLtMatmulPreferenceAttributes_t operand, lks_matrix matrix)
{
    uint32_t bits = (uint32_t)(uintptr_t)matrix.values | (uint32_t)matrix.stride * sizeof(float) | BEST_ALIGNMENT;
    uint32_t alignment = bits & -bits;
    BLAS(blas, cublasLtMatmulPreferenceSetAttribute(preference, operand, &alignment, sizeof alignment));
}

/* By heuristic and never by timing, so that every run and rank gets the same one. */
static void choose_algorithm(lks_blas *blas, lks_planned_product *plan)
{
    cublasLtMatmulPreferenceOpaque_t preference;
    uint64_t workspace = WORKSPACE_BYTES;
    BLAS(blas, cublasLtMatmulPreferenceInit(&preference));
    BLAS(blas, cublasLtMatmulPreferenceSetAttribute(&preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace,
                                                    sizeof workspace));
    declare_alignment(blas, &preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, plan->product.b);
    declare_alignment(blas, &preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, plan->product.a);
    declare_alignment(blas, &preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, plan->product.c);
    declare_alignment(blas, &preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, plan->product.c);
    cublasLtMatmulHeuristicResult_t best;
    int found = 0;
    if (BLAS(blas, cublasLtMatmulAlgoGetHeuristic(blas->handle, &plan->operation, &plan->b, &plan->a, &plan->c,
                                                  &plan->c, &preference, 1, &best, &found)) &&
        check(blas, found > 0 ? best.state : CUBLAS_STATUS_NOT_SUPPORTED))
        plan->algorithm = best.algo;
}

lks_planned_product lks_blas_plan(lks_blas *blas, lks_product product, lks_lane lane)
{
    if (!blas->handle)
        BLAS(blas, cublasLtCreate(&blas->handle));
    if (!blas->workspace[lane])
        blas->workspace[lane] = lks_device_allocate(blas->device, WORKSPACE_BYTES);
    lks_planned_product plan = {.product = product};
    BLAS(blas, cublasLtMatmulDescInit(&plan.operation, arithmetic(blas->precision), CUDA_R_32F));
    transpose(blas, &plan.operation, CUBLASLT_MATMUL_DESC_TRANSA, product.b_transposed);
    transpose(blas, &plan.operation, CUBLASLT_MATMUL_DESC_TRANSB, product.a_transposed);
    describe(blas, &plan.a, product.a, product.rows, product.depth, product.a_transposed);
    describe(blas, &plan.b, product.b, product.depth, product.columns, product.b_transposed);
    describe(blas, &plan.c, product.c, product.rows, product.columns, false);
    choose_algorithm(blas, &plan);
    return plan;
}

void lks_blas_run(lks_blas *blas, lks_planned_product *plan, lks_lane lane)
{
    const lks_product *product = &plan->product;
    const float one = 1, keep = product->accumulate ? 1 : 0;
    BLAS(blas, cublasLtMatmul(blas->handle, &plan->operation, &one, product->b.values, &plan->b, product->a.values,
                              &plan->a, &keep, product->c.values, &plan->c, product->c.values, &plan->c,
                              &plan->algorithm, blas->workspace[lane], WORKSPACE_BYTES, blas->device->stream[lane]));
}

void lks_blas_close(lks_blas *blas)
{
    if (blas->handle)
        cublasLtDestroy(blas->handle);
}
