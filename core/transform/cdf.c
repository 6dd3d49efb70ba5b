/* A cumulative distribution as TMVA evaluates it: a table of bins, sampled once on a grid of equal cells. */
#include "core/transform/transform.h"

#include "core/transform/widest.h"
#include "core/util.h"

#include <math.h>
#include <stdlib.h>

lks_status lks_cdf_allocate(lks_cdf *cdf, int bins, lks_error *err)
{
    lks_cdf_free(cdf);
    *cdf = (lks_cdf){bins, calloc((size_t)bins + 1, sizeof *cdf->edge), calloc((size_t)bins, sizeof *cdf->content),
                     calloc(LKS_CDF_CELLS, sizeof *cdf->sample)};
    return cdf->edge && cdf->content && cdf->sample ? LKS_OK : lks_out_of_memory(err);
}

void lks_cdf_free(lks_cdf *cdf)
{
    free(cdf->edge);
    free(cdf->content);
    free(cdf->sample);
    *cdf = (lks_cdf){};
}

static double cell_width(const lks_cdf *cdf)
{
    return (cdf->edge[cdf->bins] - cdf->edge[0]) / LKS_CDF_CELLS;
}

static double centre(const lks_cdf *cdf, int bin)
{
    return cdf->edge[bin] + 0.5 * (cdf->edge[bin + 1] - cdf->edge[bin]);
}

void lks_cdf_sample(lks_cdf *cdf)
{
    int left = 0, bin = 0;
    for (int cell = 0; cell < LKS_CDF_CELLS; cell++) {
        double x = cdf->edge[0] + (cell + 0.5) * cell_width(cdf);
        while (left + 2 < cdf->bins && centre(cdf, left + 1) <= x)
            left++;
        while (bin + 1 < cdf->bins && cdf->edge[bin + 1] <= x)
            bin++;
        double run = centre(cdf, left + 1) - centre(cdf, left), start = cdf->content[left];
        double y = run > 0 ? start + (x - centre(cdf, left)) * (cdf->content[left + 1] - start) / run : start;
        cdf->sample[cell] = (float)(y <= 1e-12 ? cdf->content[bin] : y);
    }
}

/* Lets NaN through. */
static double limited(double x, double low, double high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

static double polynomial(const double *coefficient, int count, double x)
{
    double sum = coefficient[0];
    for (int i = 1; i < count; i++)
        sum = sum * x + coefficient[i];
    return sum;
}

/* Acklam's rational approximations to the standard normal quantile, whose relative error is below 1.2e-9. */
static const double middle[2][6] = {{-3.969683028665376e+01, 2.209460984245205e+02, -2.759285104469687e+02,
                                     1.383577518672690e+02, -3.066479806614716e+01, 2.506628277459239e+00},
                                    {-5.447609879822406e+01, 1.615858368580409e+02, -1.556989798598866e+02,
                                     6.680131188771972e+01, -1.328068155288572e+01, 1}};
static const double tail[2][6] = {
    {-7.784894002430293e-03, -3.223964580411365e-01, -2.400758277161838e+00, -2.549732539343734e+00,
     4.374664141464968e+00, 2.938163982698783e+00},
    {0, 7.784695709041462e-03, 3.224671290700398e-01, 2.445134137142996e+00, 3.754408661907416e+00, 1}};
static constexpr double TAIL_SHARE = 0.02425;

static double tail_quantile(double u)
{
    double t = sqrt(-2 * log(u < 0.5 ? u : 1 - u));
    return copysign(polynomial(tail[0], 6, t) / polynomial(tail[1], 6, t), u - 0.5);
}

enum { RUN = 256 };

/* The rare tails are put right afterwards, so that the other loops vectorise. */
LKS_WIDEST static void apply_run(const lks_cdf *cdf, bool gauss, float *restrict x, int count)
{
    double start = cdf->edge[0], per_cell = 1 / cell_width(cdf), margin = gauss ? 5e-9 : 1e-9, u[RUN];
    const float *restrict sample = cdf->sample;
    for (int i = 0; i < count; i++) {
        double place = (x[i] - start) * per_cell - 0.5, inside = place > 0 ? place : 0;
        int cell = (int)(inside < LKS_CDF_CELLS - 2 ? inside : LKS_CDF_CELLS - 2);
        double below = sample[cell];
        u[i] = limited(below + (place - cell) * (sample[cell + 1] - below), margin, 1 - margin);
        x[i] = (float)u[i];
    }
    if (!gauss)
        return;
    for (int i = 0; i < count; i++) {
        double q = u[i] - 0.5;
        x[i] = (float)(q * polynomial(middle[0], 6, q * q) / polynomial(middle[1], 6, q * q));
    }
    for (int i = 0; i < count; i++)
        if (fabs(u[i] - 0.5) > 0.5 - TAIL_SHARE)
            x[i] = (float)tail_quantile(u[i]);
}

void lks_cdf_apply(const lks_cdf *cdf, bool gauss, float *values, int64_t count, int64_t stride)
{
    float x[RUN];
    for (int64_t first = 0; first < count; first += RUN) {
        int run = (int)lks_min(count - first, RUN);
        for (int i = 0; i < run; i++)
            x[i] = values[(first + i) * stride];
        apply_run(cdf, gauss, x, run);
        for (int i = 0; i < run; i++)
            values[(first + i) * stride] = x[i];
    }
}

/* Cells count from 1 here. As in TMVA, a cell 0 holding 0 lies before them, and the last is never looked at. */
double lks_cdf_inverse(const lks_cdf *cdf, double u)
{
    int low = 0, high = LKS_CDF_CELLS;
    double below = 0, above = 0;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        double value = cdf->sample[middle - 1];
        *(u < value ? &high : &low) = middle;
        *(u < value ? &above : &below) = value;
    }
    double fraction = above - below > 1e-10 ? (u - below) / (above - below) : below;
    return isnan(u) ? u : cdf->edge[0] + (low - 0.5 + fraction) * cell_width(cdf);
}
