/* The passes over the rows that fit each kind of transform. Events count by the size of their weight, so that negative
 * weights cannot make a variance negative or a distribution fall. */
#include "launch/fit.h"

#include "core/transform/widest.h"
#include "core/util.h"
#include "io/data/pool.h"
#include "launch/fit_axes.h"
#include "launch/fit_cdf.h"

#include <cblas.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_VALUES = 1 << 17, MOST_BLOCK_ROWS = 2048, GATHERED_COLUMNS = 2048, HISTOGRAMS_A_PASS = 1024 };
/* Threads have sums of their own, so there are fewer where those are large. Spare values keep them off one cache line.
 */
enum { VALUES_OF_ALL_THREADS = 1 << 22, SPARE = 16 };

typedef struct fit fit;
/* Takes at most fit->block_rows rows that have been through the earlier steps. */
typedef void (*gatherer)(fit *f, const float *rows, int64_t count);

struct fit {
    lks_model *model;
    lks_fit_replay replay;
    void *source;
    lks_reducer *reducer;
    lks_error *err;
    int threads, width;
    int64_t block_rows;
    float *block;
    float *low, *high; /* of each place in a row; the last is the weight's */
    double events;
    lks_value_role *role; /* of each place in a row */
    bool masked;

    lks_transform *step;
    gatherer gather;
    double *sum; /* what the pass adds up */
    double *centre;
    double *scratch;
    int scratch_width; /* for each of a block's rows */
    int first, last;   /* the step's columns that get a histogram in this pass */
};

static lks_status agree(const fit *f, lks_status status)
{
    lks_status agreed = f->reducer != nullptr ? f->reducer->agree(f->reducer, status, f->err) : status;
    return agreed != LKS_OK ? agreed : status;
}

static void add_up(const fit *f, double *values, int64_t count)
{
    if (f->reducer != nullptr)
        f->reducer->sum(f->reducer, values, count);
}

/* Replaces *values by zeros. */
static lks_status renew(const fit *f, double **values, int64_t count)
{
    free(*values);
    *values = calloc((size_t)count, sizeof **values);
    return agree(f, *values != nullptr ? LKS_OK : lks_out_of_memory(f->err));
}

/* What takes the rows of a set passes over NaN. */
static void hide_padding(const fit *f, int64_t count)
{
    for (float *row = f->block; row < f->block + count * f->width; row += f->width)
        for (int i = 0; i < f->width; i++)
            if (f->role[i].mask >= 0 && row[f->role[i].mask] == 0)
                row[i] = NAN;
}

static void visit(void *hands, int thread, const float *rows, int64_t count)
{
    fit *f = (fit *)hands + thread;
    const lks_chain *chain = &f->model->transforms;
    int earlier = (int)(f->step - chain->step);
    for (int64_t first = 0; first < count; first += f->block_rows) {
        int64_t taken = lks_min(f->block_rows, count - first);
        const float *block = rows + first * f->width;
        if (earlier > 0 || f->masked) {
            block = memcpy(f->block, block, (size_t)(taken * f->width) * sizeof *block);
            lks_chain_apply(chain, earlier, f->block, taken, f->width, true);
        }
        if (f->masked)
            hide_padding(f, taken);
        f->gather(f, block, taken);
    }
}

/* A copy of the fit for one thread, with buffers of its own. */
static lks_status equip(const fit *f, int64_t sums, lks_pool *pool, fit *hand)
{
    *hand = *f;
    LKS_TAKE(hand->sum, pool, sums + SPARE, f->err);
    LKS_TAKE(hand->scratch, pool, f->block_rows * f->scratch_width, f->err);
    LKS_TAKE(hand->block, pool, (f->block_rows + 2) * f->width + SPARE, f->err);
    hand->low = memcpy(hand->block + f->block_rows * f->width, f->low, (size_t)f->width * sizeof *f->low);
    hand->high = memcpy(hand->low + f->width, f->high, (size_t)f->width * sizeof *f->high);
    return LKS_OK;
}

static lks_status gather_on_threads(fit *f, int64_t sums, lks_pool *pool)
{
    int threads = (int)lks_max(lks_min(f->threads, VALUES_OF_ALL_THREADS / (sums + f->block_rows * f->width)), 1);
    fit *hands;
    LKS_TAKE(hands, pool, threads, f->err);
    for (int t = 0; t < threads; t++)
        LKS_TRY(equip(f, t > 0 ? sums : 0, pool, &hands[t]));
    hands[0].sum = f->sum;
    LKS_TRY(f->replay(f->source, threads, visit, hands, f->err));
    for (int t = 0; t < threads; t++) {
        for (int64_t i = 0; t > 0 && i < sums; i++)
            f->sum[i] += hands[t].sum[i];
        /* Adding zero takes the sign off a zero, which would depend on the order. */
        for (int i = 0; i < f->width; i++) {
            f->low[i] = fminf(f->low[i], hands[t].low[i]) + 0.0F;
            f->high[i] = fmaxf(f->high[i], hands[t].high[i]) + 0.0F;
        }
    }
    return LKS_OK;
}

/* Leaves `sums` totals over all ranks in f->sum. */
static lks_status pass(fit *f, gatherer gather, int64_t sums)
{
    LKS_TRY(renew(f, &f->sum, sums));
    f->gather = gather;
    lks_pool pool = {};
    lks_status status = gather_on_threads(f, sums, &pool);
    lks_pool_free(&pool);
    LKS_TRY(agree(f, status));
    add_up(f, f->sum, sums);
    return LKS_OK;
}

LKS_WIDEST static void widen(float *restrict low, float *restrict high, const float *rows, int64_t count, int64_t width)
{
    for (const float *row = rows; row < rows + count * width; row += width)
        for (int64_t i = 0; i < width; i++) {
            low[i] = row[i] < low[i] ? row[i] : low[i];
            high[i] = row[i] > high[i] ? row[i] : high[i];
        }
}

/* Short rows are taken several as one, so that they fill whole vectors. */
static void gather_ranges(fit *f, const float *rows, int64_t count)
{
    enum { JOINED = 16, LONGEST_JOINED = 128 };
    float low[JOINED * LONGEST_JOINED], high[JOINED * LONGEST_JOINED];
    int64_t width = f->width, joined = width <= LONGEST_JOINED ? JOINED : 0, groups = joined ? count / joined : 0;
    for (int64_t k = 0; k < joined; k++) {
        memcpy(low + k * width, f->low, (size_t)width * sizeof *low);
        memcpy(high + k * width, f->high, (size_t)width * sizeof *high);
    }
    widen(low, high, rows, groups, joined * width);
    for (int64_t k = 0; k < joined; k++)
        for (int64_t i = 0; i < width; i++) {
            f->low[i] = low[k * width + i] < f->low[i] ? low[k * width + i] : f->low[i];
            f->high[i] = high[k * width + i] > f->high[i] ? high[k * width + i] : f->high[i];
        }
    widen(f->low, f->high, rows + groups * joined * width, count - groups * joined, width);
    f->sum[0] += (double)count;
}

static void merge_extremes(const fit *f, float *values, float *all, float (*pick)(float, float))
{
    for (int first = 0; first < f->width; first += GATHERED_COLUMNS) {
        int64_t count = lks_min(GATHERED_COLUMNS, f->width - first);
        f->reducer->all_gather(f->reducer, values + first, (size_t)count * sizeof *all, all);
        for (int64_t i = 0; i < count * f->reducer->ranks; i++)
            values[first + i % count] = pick(values[first + i % count], all[i]);
    }
}

/* A feature has one range and one set of moments in all rows of a set, so that their order cannot matter. */
static void pool_ranges(const fit *f)
{
    for (int i = 0; i < f->width; i++) {
        f->low[f->role[i].like] = fminf(f->low[f->role[i].like], f->low[i]);
        f->high[f->role[i].like] = fmaxf(f->high[f->role[i].like], f->high[i]);
    }
    for (int i = 0; i < f->width; i++) {
        f->low[i] = f->low[f->role[i].like];
        f->high[i] = f->high[f->role[i].like];
    }
}

/* `sums` has one for each of the step's columns. */
static lks_status pool_sums(const fit *f, double *sums)
{
    double *pooled = nullptr;
    lks_status status = renew(f, &pooled, f->width);
    for (int i = 0; status == LKS_OK && i < f->step->count; i++)
        pooled[f->role[f->step->column[i]].like] += sums[i];
    for (int i = 0; status == LKS_OK && i < f->step->count; i++)
        sums[i] = pooled[f->role[f->step->column[i]].like];
    free(pooled);
    return status;
}

static lks_status find_ranges(fit *f)
{
    for (int i = 0; i < f->width; i++) {
        f->low[i] = FLT_MAX;
        f->high[i] = -FLT_MAX;
    }
    LKS_TRY(pass(f, gather_ranges, 1));
    f->events = f->sum[0];
    if (f->events == 0)
        return lks_fail(f->err, LKS_ERR_INPUT, "there are no training events");
    pool_ranges(f);
    if (f->reducer == nullptr)
        return LKS_OK;
    LKS_TRY(renew(f, &f->scratch, (int64_t)GATHERED_COLUMNS * f->reducer->ranks));
    merge_extremes(f, f->low, (float *)f->scratch, fminf);
    merge_extremes(f, f->high, (float *)f->scratch, fmaxf);
    return LKS_OK;
}

static double heaviest(const fit *f)
{
    return fmaxf(-f->low[f->width - 1], f->high[f->width - 1]);
}

/* TMVA's PCA ignores the weights. */
static double weight_of(const fit *f, const float *row)
{
    return f->step->kind == LKS_TRANSFORM_PCA || heaviest(f) == 0 ? 1 : fabsf(row[f->width - 1]);
}

static void gather_means(fit *f, const float *rows, int64_t count)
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

static void gather_variances(fit *f, const float *rows, int64_t count)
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

static void gather_covariance(fit *f, const float *rows, int64_t count)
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
static lks_status find_moments(fit *f, gatherer gather_products, int64_t sums)
{
    int n = f->step->count;
    LKS_TRY(pass(f, gather_means, 2 * (int64_t)n));
    LKS_TRY(pool_sums(f, f->sum));
    LKS_TRY(pool_sums(f, f->sum + n));
    LKS_TRY(renew(f, &f->centre, 2 * (int64_t)n));
    double *total = f->centre + n;
    for (int i = 0; i < n; i++) {
        total[i] = fmax(f->sum[n + i], DBL_MIN);
        f->centre[i] = (float)(f->sum[i] / total[i]);
    }
    LKS_TRY(pass(f, gather_products, sums));
    if (gather_products == gather_variances)
        LKS_TRY(pool_sums(f, f->sum));
    for (int64_t i = 0; i < sums; i++)
        f->sum[i] /= total[i % n];
    return LKS_OK;
}

/* A constant column goes to 0. */
static lks_status set_range(const fit *f, int i, double low, double high)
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

static lks_status fit_rescaling(fit *f)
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
static lks_status fit_axes(fit *f)
{
    int64_t n = f->step->count;
    f->scratch_width = (int)n;
    LKS_TRY(find_moments(f, gather_covariance, n * n));
    memset(f->step->matrix, 0, (size_t)(n * n) * sizeof(double));
    bool leads = f->reducer == nullptr || f->reducer->rank == 0;
    LKS_TRY(agree(f, leads ? lks_fit_axes(f->step, f->centre, f->sum, f->err) : LKS_OK));
    add_up(f, f->step->matrix, n * n);
    if (f->step->kind == LKS_TRANSFORM_PCA)
        memcpy(f->step->mean, f->centre, (size_t)n * sizeof(double));
    return LKS_OK;
}

static lks_grid grid_of(const fit *f, int i)
{
    return lks_grid_over(f->low[f->step->column[i]], f->high[f->step->column[i]]);
}

/* Weights become whole numbers whose total a double holds exactly, so the order of the sums changes nothing. */
static void gather_histograms(fit *f, const float *rows, int64_t count)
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

static lks_status fit_distributions(fit *f)
{
    f->scratch_width = 1;
    for (f->first = 0; f->first < f->step->count; f->first = f->last) {
        f->last = (int)lks_min(f->first + HISTOGRAMS_A_PASS, f->step->count);
        LKS_TRY(pass(f, gather_histograms, (int64_t)(f->last - f->first) * LKS_CDF_CELLS));
        lks_status status = LKS_OK;
        for (int i = f->first; i < f->last && status == LKS_OK; i++) {
            const double *cells = f->sum + (int64_t)(i - f->first) * LKS_CDF_CELLS;
            bool inverted = f->step->kind == LKS_TRANSFORM_UNIFORM && f->step->column[i] >= f->model->variables.count;
            status = lks_fit_cdf(&f->step->cdf[i], grid_of(f, i), cells, f->events, inverted, f->err);
        }
        LKS_TRY(agree(f, status));
    }
    return LKS_OK;
}

static lks_status fit_all(fit *f)
{
    lks_chain *chain = &f->model->transforms;
    LKS_TRY(find_ranges(f));
    for (int i = 0; i < f->model->variables.count + f->model->targets.count; i++) {
        lks_variable *variable = (lks_variable *)lks_model_column(f->model, i);
        variable->min = f->low[i];
        variable->max = f->high[i];
    }
    for (; f->step < chain->step + chain->step_count; f->step++) {
        lks_transform_kind kind = f->step->kind;
        if (f->step > chain->step && (kind == LKS_TRANSFORM_NORMALISE || f->step->cdf != nullptr))
            LKS_TRY(find_ranges(f));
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
    fit f = {
        model, replay, source, reducer, err, threads, lks_model_row_width(model, true), .step = model->transforms.step};
    f.block_rows = lks_min(lks_div_up(BLOCK_VALUES, f.width), MOST_BLOCK_ROWS);
    f.low = malloc(2 * (size_t)f.width * sizeof *f.low);
    f.role = malloc((size_t)f.width * sizeof *f.role);
    lks_status status = agree(&f, f.low != nullptr && f.role != nullptr ? LKS_OK : lks_out_of_memory(err));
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
    free(f.scratch);
    return status;
}
