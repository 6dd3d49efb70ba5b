/* Chains of transforms. Each step rounds to float, in TMVA's order of operations. */
#include "core/transform/transform.h"

#include "core/transform/widest.h"
#include "core/util.h"

#include <stdlib.h>

const char *const lks_transform_names[] = {"Normalise", "Standardise", "Decorrelate", "PCA",
                                           "Gauss",     "Uniform",     nullptr};

static lks_status check_step(const lks_chain *chain, lks_transform_kind kind, const int *columns, int count,
                             lks_error *err)
{
    const char *name = lks_transform_names[kind];
    int limit = lks_transform_mixes(kind) ? LKS_MAX_MIXED_COLUMNS : LKS_MAX_CDF_COLUMNS;
    if (chain->step_count == LKS_MAX_TRANSFORMS)
        return lks_fail(err, LKS_ERR_INPUT, "a chain may have at most %d transforms", LKS_MAX_TRANSFORMS);
    if (count < 1)
        return lks_fail(err, LKS_ERR_INPUT, "%s has no variable or target to act on", name);
    if (!lks_transform_rescales(kind) && count > limit)
        return lks_fail(err, LKS_ERR_INPUT, "%s takes at most %d variables, not %d; use N or S", name, limit, count);
    for (int i = 0; i < count; i++)
        if (lks_transform_mixes(kind) && columns[i] >= chain->variables)
            return lks_fail(err, LKS_ERR_INPUT, "%s cannot take targets, which are unknown when scoring", name);
    return LKS_OK;
}

lks_status lks_chain_add(lks_chain *chain, lks_transform_kind kind, const int *columns, int count, lks_error *err)
{
    LKS_TRY(check_step(chain, kind, columns, count, err));
    size_t n = (size_t)count;
    lks_transform *step = &chain->step[chain->step_count++];
    *step = (lks_transform){.kind = kind, .count = count, .column = calloc(n, sizeof(int))};
    if (lks_transform_rescales(kind)) {
        step->low = calloc(n, sizeof *step->low);
        step->high = calloc(n, sizeof *step->high);
    } else if (lks_transform_mixes(kind)) {
        step->mean = calloc(n, sizeof *step->mean);
        step->matrix = calloc(n * n, sizeof *step->matrix);
    } else {
        step->cdf = calloc(n, sizeof *step->cdf);
    }
    if (!step->column || !((step->low && step->high) || (step->mean && step->matrix) || step->cdf))
        return lks_out_of_memory(err);
    for (int i = 0; i < count; i++)
        step->column[i] = columns[i];
    return LKS_OK;
}

static void drop_last_step(lks_chain *chain)
{
    lks_transform *step = &chain->step[--chain->step_count];
    for (int i = 0; step->cdf != nullptr && i < step->count; i++)
        lks_cdf_free(&step->cdf[i]);
    free(step->column);
    free(step->low);
    free(step->high);
    free(step->mean);
    free(step->matrix);
    free(step->inverse);
    free(step->cdf);
}

void lks_chain_free(lks_chain *chain)
{
    while (chain->step_count > 0)
        drop_last_step(chain);
}

int lks_chain_target_steps(const lks_chain *chain, int steps)
{
    int found = 0;
    for (const lks_transform *step = chain->step; step < chain->step + steps; step++) {
        bool takes = false;
        for (int i = 0; i < step->count; i++)
            takes = takes || step->column[i] >= chain->variables;
        found += takes;
    }
    return found;
}

void lks_chain_spare_targets(lks_chain *chain)
{
    lks_transform *step = &chain->step[chain->step_count - 1];
    int kept = 0;
    for (int i = 0; i < step->count; i++) {
        if (step->column[i] >= chain->variables) {
            if (step->cdf != nullptr)
                lks_cdf_free(&step->cdf[i]);
            continue;
        }
        if (step->cdf != nullptr)
            step->cdf[kept] = step->cdf[i];
        if (step->low != nullptr) {
            step->low[kept] = step->low[i];
            step->high[kept] = step->high[i];
        }
        step->column[kept++] = step->column[i];
    }
    step->count = kept;
    if (kept == 0)
        drop_last_step(chain);
}

typedef struct {
    float *values;
    int64_t count, stride;
    int width; /* columns from here on are absent */
} table;

/* Works on runs of neighbouring columns, so that the inner loop vectorises. */
static void rescale(const lks_transform *step, table t)
{
    enum { LONGEST_RUN = 1024 };
    float scale[LONGEST_RUN];
    for (int first = 0, run = 0; first < step->count; first += run > 0 ? run : 1) {
        int column = step->column[first];
        for (run = 0; run < LONGEST_RUN && first + run < step->count && column + run < t.width &&
                      step->column[first + run] == column + run;
             run++)
            scale[run] = lks_transform_scale(step, first + run);
        const float *restrict low = step->low + first;
        for (int64_t r = 0; r < t.count && run > 0; r++) {
            float *restrict x = t.values + r * t.stride + column;
            for (int i = 0; i < run; i++)
                x[i] = (x[i] - low[i]) * scale[i] * 2 - 1;
        }
    }
}

enum { TILE_ROWS = 8, TILE_COLUMNS = 4 };

/* x is [n, TILE_ROWS]. Past the matrix's last row the tile repeats that row. */
LKS_WIDEST static void multiply_tile(const double *x, const double *matrix, int n, int first, float *out)
{
    double y[TILE_COLUMNS][TILE_ROWS] = {};
    const double *weights[TILE_COLUMNS];
    for (int j = 0; j < TILE_COLUMNS; j++)
        weights[j] = matrix + lks_min(first + j, n - 1) * n;
    for (int64_t i = 0; i < n; i++)
        for (int j = 0; j < TILE_COLUMNS; j++) {
#pragma omp simd
            for (int r = 0; r < TILE_ROWS; r++)
                y[j][r] += x[i * TILE_ROWS + r] * weights[j][i];
        }
    for (int j = 0; j < TILE_COLUMNS; j++)
        for (int r = 0; r < TILE_ROWS; r++)
            out[j * TILE_ROWS + r] = (float)y[j][r];
}

static void mix(const lks_transform *step, table t)
{
    int n = step->count;
    double x[n][TILE_ROWS];
    float y[n + TILE_COLUMNS][TILE_ROWS];
    for (int64_t first = 0; first < t.count; first += TILE_ROWS) {
        float *rows = t.values + first * t.stride;
        int64_t height = lks_min(TILE_ROWS, t.count - first);
        for (int i = 0; i < n; i++)
            for (int r = 0; r < TILE_ROWS; r++)
                x[i][r] = rows[lks_min(r, height - 1) * t.stride + step->column[i]] - step->mean[i];
        for (int j = 0; j < n; j += TILE_COLUMNS)
            multiply_tile(&x[0][0], step->matrix, n, j, y[j]);
        for (int r = 0; r < height; r++)
            for (int j = 0; j < n; j++)
                rows[r * t.stride + step->column[j]] = y[j][r];
    }
}

static void flatten(const lks_transform *step, table t)
{
    bool gauss = step->kind == LKS_TRANSFORM_GAUSS;
    for (int i = 0; i < step->count; i++)
        if (step->column[i] < t.width)
            lks_cdf_apply(&step->cdf[i], gauss, t.values + step->column[i], t.count, t.stride);
}

void lks_chain_apply(const lks_chain *chain, int steps, float *rows, int64_t count, int64_t stride, bool with_targets)
{
    enum { CACHED_VALUES = 1 << 17, FEWEST_ROWS = 1024 };
    int64_t block = lks_max(CACHED_VALUES / lks_max(stride, 1), FEWEST_ROWS);
    for (int64_t first = 0; first < count; first += block) {
        table t = {rows + first * stride, lks_min(block, count - first), stride,
                   chain->variables + (with_targets ? chain->targets : 0)};
        for (const lks_transform *step = chain->step; step < chain->step + steps; step++) {
            if (lks_transform_rescales(step->kind))
                rescale(step, t);
            else if (lks_transform_mixes(step->kind))
                mix(step, t);
            else
                flatten(step, t);
        }
    }
}
