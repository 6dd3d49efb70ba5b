/* cuBLASLt's product, by CBLAS, which has the same conventions. */
#include "tests/cuda/doubles/doubles.h"

#include <cblas.h>
#include <cublasLt.h>

struct cublasLtContext {
};

namespace
{
enum { ROWS, COLUMNS, LEADING };

CBLAS_TRANSPOSE transposition(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t operand)
{
    return operation->data[operand] == CUBLAS_OP_T ? CblasTrans : CblasNoTrans;
}
} // namespace

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle)
{
    *handle = new cublasLtContext;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle)
{
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasLtGetStatusString(cublasStatus_t)
{
    return "an error";
}

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t layout, size_t, cudaDataType, uint64_t rows,
                                                 uint64_t columns, int64_t leading)
{
    *layout = {{rows, columns, (uint64_t)leading}};
    return (uint64_t)leading >= rows ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t operation, size_t, cublasComputeType_t,
                                               cudaDataType_t)
{
    *operation = {};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t name,
                                              const void *value, size_t)
{
    operation->data[name] = *(const uint32_t *)value;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t, size_t)
{
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t, cublasLtMatmulPreferenceAttributes_t,
                                                    const void *, size_t)
{
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t, int, cublasLtMatmulHeuristicResult_t best[],
                                              int *found)
{
    bool a_turned = transposition(operation, CUBLASLT_MATMUL_DESC_TRANSA) == CblasTrans;
    bool b_turned = transposition(operation, CUBLASLT_MATMUL_DESC_TRANSB) == CblasTrans;
    best[0] = {};
    *found = a->data[a_turned] == c->data[ROWS] && a->data[!a_turned] == b->data[b_turned] &&
             b->data[!b_turned] == c->data[COLUMNS];
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t operation, const void *alpha, const void *a,
                              cublasLtMatrixLayout_t a_layout, const void *b, cublasLtMatrixLayout_t b_layout,
                              const void *beta, const void *c, cublasLtMatrixLayout_t c_layout, void *d,
                              cublasLtMatrixLayout_t, const cublasLtMatmulAlgo_t *, void *, size_t, cudaStream_t stream)
{
    require(c == d, "the double multiplies in place only");
    CBLAS_TRANSPOSE a_how = transposition(operation, CUBLASLT_MATMUL_DESC_TRANSA);
    CBLAS_TRANSPOSE b_how = transposition(operation, CUBLASLT_MATMUL_DESC_TRANSB);
    defer(stream, [=, in_a = *a_layout, in_b = *b_layout, out = *c_layout, gain = *(const float *)alpha,
                   keep = *(const float *)beta] {
        cblas_sgemm(CblasColMajor, a_how, b_how, (int)out.data[ROWS], (int)out.data[COLUMNS],
                    (int)in_a.data[a_how == CblasTrans ? ROWS : COLUMNS], gain, (const float *)a,
                    (int)in_a.data[LEADING], (const float *)b, (int)in_b.data[LEADING], keep, (float *)d,
                    (int)out.data[LEADING]);
    });
    return CUBLAS_STATUS_SUCCESS;
}
