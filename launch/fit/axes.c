#include "launch/fit/axes.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>

/* LAPACK's, which OpenBLAS holds but has no header for. */
void dgesdd_(const char *job, const int *rows, const int *columns, double *a, const int *a_stride, double *values,
             double *u, const int *u_stride, double *vt, const int *vt_stride, double *work, const int *work_size,
             int *int_work, int *info, size_t job_length);

/* A correlation's eigenvalue below this is the rounding of columns that depend on each other. */
static constexpr double NOISE = 1e-10;

/* Replaces a[n, n] by its right singular vectors, one a row, by falling singular value. */
static lks_status decompose(double *a, int n, double *values, lks_error *err)
{
    int size = 5 * n * n + 7 * n + 1024, info = 0;
    double *work = malloc(((size_t)size + (size_t)n * n) * sizeof *work);
    int *int_work = malloc(8 * (size_t)n * sizeof *int_work);
    bool allocated = work != nullptr && int_work != nullptr;
    if (allocated)
        dgesdd_("O", &n, &n, a, &n, values, nullptr, &n, work + size, &n, work, &size, int_work, &info, 1);
    free(work);
    free(int_work);
    if (info != 0)
        return lks_fail(err, LKS_ERR_INPUT, "VarTransform: the covariance cannot be decomposed; put N first");
    return allocated ? LKS_OK : lks_out_of_memory(err);
}

/* Each vector's largest entry is made positive, so that rounding cannot flip it. */
static lks_status find_components(double *matrix, double *covariance, int n, double *values, lks_error *err)
{
    LKS_TRY(decompose(covariance, n, values, err));
    for (int64_t j = 0; j < n; j++) {
        const double *vector = covariance + j * n, *lead = vector;
        for (int i = 1; i < n; i++)
            if (fabs(vector[i]) > fabs(*lead) * (1 + 1e-6))
                lead = &vector[i];
        for (int i = 0; i < n; i++)
            matrix[j * n + i] = *lead < 0 ? -vector[i] : vector[i];
    }
    return LKS_OK;
}

/* C^(-1/2), through a factor B with C = B^T B that is made from the correlation. That way columns may differ in scale
 * by many orders, and a direction in which the data does not vary is left as it is instead of being blown up. */
static lks_status find_inverse_root(double *matrix, double *a, const double *mean, int n, double *values,
                                    lks_error *err)
{
    double *scale = values + n;
    for (int64_t i = 0; i < n; i++)
        scale[i] = a[i * n + i] > 0 ? sqrt(a[i * n + i]) : fmax(fabs(mean[i]), 1);
    for (int64_t i = 0; i < (int64_t)n * n; i++)
        a[i] /= scale[i / n] * scale[i % n];
    LKS_TRY(decompose(a, n, values, err));
    for (int64_t i = 0; i < (int64_t)n * n; i++)
        a[i] *= (values[i / n] > NOISE ? sqrt(values[i / n]) : 1) * scale[i % n];
    LKS_TRY(decompose(a, n, values, err));
    for (int64_t i = 0; i < (int64_t)n * n; i++)
        a[i] /= sqrt(fmax(values[i / n], values[0] * 1e-18));
    cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, n, n, n, 1, a, n, a, n, 0, matrix, n);
    return LKS_OK;
}

lks_status lks_fit_axes(lks_transform *step, const double *mean, double *covariance, lks_error *err)
{
    int n = step->count;
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < i; j++)
            covariance[j * n + i] = covariance[i * n + j];
    double *values = calloc(2 * (size_t)n, sizeof *values);
    if (values == nullptr)
        return lks_out_of_memory(err);
    lks_status status = step->kind == LKS_TRANSFORM_PCA
                            ? find_components(step->matrix, covariance, n, values, err)
                            : find_inverse_root(step->matrix, covariance, mean, n, values, err);
    free(values);
    return status;
}
