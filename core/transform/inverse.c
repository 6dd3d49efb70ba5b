/* From transformed values back to their own units. */
#include "core/transform/transform.h"

#include <math.h>
#include <stdlib.h>

static float invert(const lks_transform *step, int i, float y)
{
    if (lks_transform_rescales(step->kind))
        return step->low[i] + (y + 1) / (lks_transform_scale(step, i) * 2);
    return (float)lks_cdf_inverse(&step->cdf[i], step->kind == LKS_TRANSFORM_GAUSS ? (erf(y * M_SQRT1_2) + 1) / 2 : y);
}

/* The rows hold `width` columns, from column `first` on. */
static void invert_columns(const lks_transform *step, int first, int width, float *rows, int64_t count)
{
    for (float *row = rows; row < rows + count * width; row += width) {
        for (int i = 0; i < step->count; i++) {
            int place = step->column[i] - first;
            if (place >= 0 && place < width)
                row[place] = invert(step, i, row[place]);
        }
    }
}

void lks_chain_invert_targets(const lks_chain *chain, float *outputs, int64_t count)
{
    for (int s = chain->step_count - 1; s >= 0; s--)
        invert_columns(&chain->step[s], chain->variables, chain->targets, outputs, count);
}

/* Gauss-Jordan in place. D's matrix is positive definite, so it needs no pivoting. */
static bool invert_definite(double *matrix, int64_t n)
{
    for (int64_t k = 0; k < n; k++) {
        double *lead = matrix + k * n, pivot = lead[k];
        if (!(pivot > 0))
            return false;
        lead[k] = 1;
        for (int64_t i = 0; i < n; i++)
            lead[i] /= pivot;
        for (double *row = matrix; row < matrix + n * n; row += n) {
            if (row == lead)
                continue;
            double factor = row[k];
            row[k] = 0;
            for (int64_t i = 0; i < n; i++)
                row[i] -= factor * lead[i];
        }
    }
    return true;
}

lks_status lks_chain_find_inverses(lks_chain *chain, lks_error *err)
{
    for (lks_transform *step = chain->step; step < chain->step + chain->step_count; step++) {
        int64_t n = step->count;
        if (!lks_transform_mixes(step->kind) || step->inverse)
            continue;
        if (!(step->inverse = calloc((size_t)(n * n), sizeof *step->inverse)))
            return lks_out_of_memory(err);
        /* The transpose undoes P, which only rotates, and is D's symmetric matrix itself. */
        for (int64_t i = 0; i < n * n; i++)
            step->inverse[i] = step->matrix[i % n * n + i / n];
        if (step->kind == LKS_TRANSFORM_DECORRELATE && !invert_definite(step->inverse, n))
            return lks_fail(err, LKS_ERR_INPUT, "the model's Decorrelate matrix has no inverse");
    }
    return LKS_OK;
}

static void unmix(const lks_transform *step, int width, float *rows, int64_t count)
{
    int64_t n = step->count;
    double y[LKS_MAX_MIXED_COLUMNS];
    for (float *row = rows; row < rows + count * width; row += width) {
        for (int64_t j = 0; j < n; j++)
            y[j] = row[step->column[j]];
        for (int64_t i = 0; i < n; i++) {
            double sum = 0;
#pragma omp simd reduction(+ : sum)
            for (int64_t j = 0; j < n; j++)
                sum += step->inverse[i * n + j] * y[j];
            row[step->column[i]] = (float)(step->mean[i] + sum);
        }
    }
}

void lks_chain_invert_variables(const lks_chain *chain, float *values, int64_t count)
{
    for (int s = chain->step_count - 1; s >= 0; s--) {
        if (lks_transform_mixes(chain->step[s].kind))
            unmix(&chain->step[s], chain->variables, values, count);
        else
            invert_columns(&chain->step[s], 0, chain->variables, values, count);
    }
}
