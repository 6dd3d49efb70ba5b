/* Fits each kind of transform. Events count by the size of their weight, so that negative
 * weights cannot make a variance negative or a distribution fall. */
#include "launch/fit/fit.h"

#include "core/util.h"
#include "launch/fit/axes.h"
#include "launch/fit/cdf.h"
#include "launch/fit/pass.h"

#include <cblas.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_VALUES = 1 << 17, MOST_BLOCK_ROWS = 2048, HISTOGRAMS_A_PASS = 1024 };

/* `sums` has one for each of the step's columns. */
static lks_status pool_sums(const lks_fit *f, double *sums)
{
    double *pooled = nullptr;
    lks_status status = lks_fit_renew(f, &pooled, f->width);
    for (int i = 0; status == LKS_OK && i < f->step->count; i++)
        pooled[f->role[f->step->column[i]].like] += sums[i];
    for (int i = 0; status == LKS_OK && i < f->step->count; i++)
        sums[i] = pooled[f->role[f->step->column[i]].like];
    free(pooled);
    return status;
}

static double heaviest(const lks_fit *f)
{
    return fmaxf(-f->low[f->width - 1], f->high[f->width - 1]);
}

/* TMVA's PCA ignores the weights. */
static double weight_of(const lks_fit *f, const float *row)
{
    return f->step->kind == LKS_TRANSFORM_PCA || heaviest(f) == 0 ? 1 : fabsf(row[f->width - 1]);
}

static void gather_means(lks_fit *f, const float *rows, int64_t count)
{
    const lks_transform *step = f->step;
    for (const float *row = rows; row < rows + count * f->width; row += f->width) {
        double weight = weight_of(f, row), *restrict sum = f->sum;
        for (int i = 0; i < step->count; i++) {
            float value = row[step->column[i]];
            sum[i] += isnan(value) ? 0 : weight * value;
            sum[step->count + i] += isnan(value) ? 0 : weight;
        }
    }
}

static void gather_variances(lks_fit *f, const float *rows, int64_t count)
{
    const lks_transform *step = f->step;
    for (const float *row = rows; row < rows + count * f->width; row += f->width) {
        double weight = weight_of(f, row), *restrict sum = f->sum;
        for (int i = 0; i < step->count; i++) {
            double away = row[step->column[i]] - f->centre[i];
            sum[i] += isnan(away) ? 0 : weight * away * away;
        }
    }
}

static void gather_covariance(lks_fit *f, const float *rows, int64_t count)
{
    int n = f->step->count;
    for (int64_t r = 0; r < count; r++) {
        const float *row = rows + r * f->width;
        double root = sqrt(weight_of(f, row));
        for (int i = 0; i < n; i++)
            f->scratch[r * n + i] = root * (row[f->step->column[i]] - f->centre[i]);
    }
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, n, (int)count, 1, f->scratch, n, 1, f->sum, n);
}

/* Leaves the means in f->centre, and the mean of each of `sums` products in f->sum. Means are rounded to float, which
 * gives a constant column a variance of exactly 0. */
static lks_status find_moments(lks_fit *f, lks_gatherer gather_products, int64_t sums)
{
    int n = f->step->count;
    LKS_TRY(lks_fit_pass(f, gather_means, 2 * (int64_t)n));
    LKS_TRY(pool_sums(f, f->sum));
    LKS_TRY(pool_sums(f, f->sum + n));
    LKS_TRY(lks_fit_renew(f, &f->centre, 2 * (int64_t)n));
    double *total = f->centre + n;
    for (int i = 0; i < n; i++) {
        total[i] = fmax(f->sum[n + i], DBL_MIN);
        f->centre[i] = (float)(f->sum[i] / total[i]);
    }
    LKS_TRY(lks_fit_pass(f, gather_products, sums));
    if (gather_products == gather_variances)
        LKS_TRY(pool_sums(f, f->sum));
    for (int64_t i = 0; i < sums; i++)
        f->sum[i] /= total[i % n];
    return LKS_OK;
}

/* A constant column goes to 0. */
static lks_status set_range(const lks_fit *f, int i, double low, double high)
{
    lks_transform *step = f->step;
    if (low > high) /* no row of its set is real */
        low = high = 0;
    double margin = (float)high - (float)low >= FLT_MIN ? 0 : fmax(1, fabs(low) / 1024);
    step->low[i] = (float)(low - margin);
    step->high[i] = (float)(high + margin);
    if (!isfinite(step->high[i] - step->low[i]))
        return lks_fail(f->err, LKS_ERR_INPUT, "VarTransform: \"%.80s\" spans %g to %g, which is too wide to rescale",
                        lks_model_column(f->model, step->column[i])->expression, low, high);
    return LKS_OK;
}

static lks_status fit_rescaling(lks_fit *f)
{
    const lks_transform *step = f->step;
    bool standard = step->kind == LKS_TRANSFORM_STANDARDISE;
    if (standard)
        LKS_TRY(find_moments(f, gather_variances, step->count));
    for (int i = 0; i < step->count; i++)
        LKS_TRY(standard ? set_range(f, i, f->centre[i] - sqrt(f->sum[i]), f->centre[i] + sqrt(f->sum[i]))
                         : set_range(f, i, f->low[step->column[i]], f->high[step->column[i]]));
    return LKS_OK;
}

/* Rank 0 alone decomposes, since another processor might round differently. The others add zeros to its result. */
static lks_status fit_axes(lks_fit *f)
{
    int64_t n = f->step->count;
    f->scratch_width = (int)n;
    LKS_TRY(find_moments(f, gather_covariance, n * n));
    memset(f->step->matrix, 0, (size_t)(n * n) * sizeof(double));
    bool leads = lks_team_rank(&f->team) == 0;
    LKS_TRY(lks_team_agree(&f->team, leads ? lks_fit_axes(f->step, f->centre, f->sum, f->err) : LKS_OK, f->err));
    lks_team_sum(&f->team, f->step->matrix, n * n);
    if (f->step->kind == LKS_TRANSFORM_PCA)
        memcpy(f->step->mean, f->centre, (size_t)n * sizeof(double));
    return LKS_OK;
}

static lks_grid grid_of(const lks_fit *f, int i)
{
    return lks_grid_over(f->low[f->step->column[i]], f->high[f->step->column[i]]);
}

/* Weights become whole numbers whose total a double holds exactly, so the order of the sums changes nothing. */
static void gather_histograms(lks_fit *f, const float *rows, int64_t count)
{
    double *weight = f->scratch, unit = floor(0x1p52 / f->events) / (heaviest(f) > 0 ? heaviest(f) : 1);
    for (int64_t r = 0; r < count; r++)
        weight[r] = ceil(weight_of(f, rows + r * f->width) * unit);
    for (int i = f->first; i < f->last; i++) {
        lks_grid grid = grid_of(f, i);
        const float *values = rows + f->step->column[i];
        double *cells = f->sum + (int64_t)(i - f->first) * LKS_CDF_CELLS;
        for (int64_t r = 0; r < count; r++)
            cells[lks_grid_cell(grid, values[r * f->width])] += weight[r];
    }
}

static lks_status fit_distributions(lks_fit *f)
{
    f->scratch_width = 1;
    for (f->first = 0; f->first < f->step->count; f->first = f->last) {
        f->last = (int)lks_min(f->first + HISTOGRAMS_A_PASS, f->step->count);
        LKS_TRY(lks_fit_pass(f, gather_histograms, (int64_t)(f->last - f->first) * LKS_CDF_CELLS));
        lks_status status = LKS_OK;
        for (int i = f->first; i < f->last && status == LKS_OK; i++) {
            const double *cells = f->sum + (int64_t)(i - f->first) * LKS_CDF_CELLS;
            bool inverted = f->step->kind == LKS_TRANSFORM_UNIFORM && f->step->column[i] >= f->model->variables.count;
            status = lks_fit_cdf(&f->step->cdf[i], grid_of(f, i), cells, f->events, inverted, f->err);
        }
        LKS_TRY(lks_team_agree(&f->team, status, f->err));
    }
    return LKS_OK;
}

static lks_status fit_all(lks_fit *f)
{
    lks_chain *chain = &f->model->transforms;
    LKS_TRY(lks_fit_find_ranges(f));
    for (int i = 0; i < f->model->variables.count + f->model->targets.count; i++) {
        lks_variable *variable = (lks_variable *)lks_model_column(f->model, i);
        variable->min = f->low[i];
        variable->max = f->high[i];
    }
    for (; f->step < chain->step + chain->step_count; f->step++) {
        lks_transform_kind kind = f->step->kind;
        if (f->step > chain->step && (kind == LKS_TRANSFORM_NORMALISE || f->step->cdf != nullptr))
            LKS_TRY(lks_fit_find_ranges(f));
        if (lks_transform_rescales(kind))
            LKS_TRY(fit_rescaling(f));
        else
            LKS_TRY(lks_transform_mixes(kind) ? fit_axes(f) : fit_distributions(f));
    }
    return LKS_OK;
}

lks_status lks_fit_transforms(lks_model *model, lks_fit_replay replay, void *source, int threads, lks_reducer *reducer,
                              lks_error *err)
{
    lks_fit f = {model,
                 replay,
                 source,
                 {reducer, .threads = threads},
                 err,
                 lks_model_row_width(model, true),
                 .step = model->transforms.step};
    f.block_rows = lks_min(lks_div_up(BLOCK_VALUES, f.width), MOST_BLOCK_ROWS);
    f.low = malloc(2 * (size_t)f.width * sizeof *f.low);
    f.role = malloc((size_t)f.width * sizeof *f.role);
    lks_status status =
        lks_team_agree(&f.team, f.low != nullptr && f.role != nullptr ? LKS_OK : lks_out_of_memory(err), err);
    if (status == LKS_OK) {
        f.high = f.low + f.width;
        lks_net_value_roles(&model->net, f.role);
        for (int i = (int)lks_shape_size(model->net.input); i < f.width; i++)
            f.role[i] = (lks_value_role){.like = i, .mask = -1};
        for (int k = 0; k < model->net.named_count; k++)
            f.masked = f.masked || model->net.named[k].masked;
        status = fit_all(&f);
    }
    free(f.low);
    free(f.role);
    free(f.sum);
    free(f.centre);
    return status;
}
