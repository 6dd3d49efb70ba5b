#include "launch/fit/cdf.h"

#include <math.h>

/* A cell is heavy with 1/2000 of the weight. No bin holds less than the weight of ten events, unless it must. */
enum { FINEST_SHARE = 2000, FEWEST_EVENTS = 10 };

lks_grid lks_grid_over(double low, double high)
{
    /* A constant falls on the centre of a middle cell. */
    double width = high > low ? (high - low) / (LKS_CDF_CELLS - 1) : fmax(1, fabs(low)) / 1024;
    return (lks_grid){low - width * (high > low ? 0.5 : 0.5 * (LKS_CDF_CELLS + 1)), 1 / width};
}

/* The share of the weight for a bin that starts at the share `below`. Finer bins would pass the sample's noise on to
 * the net as wiggles, which it cannot learn. Bins narrow towards the tails, which the normal quantile stretches. */
static double bin_share(double below, double events)
{
    return fmax(fmin(1 / cbrt(events), fmin(below, 1 - below) / 2), FEWEST_EVENTS / events);
}

/* Sets the first cell of each bin, and returns their number. The outer cells and each heavy cell get their own, so that
 * a value which many events share lands in the middle of its share. */
static int cut_bins(const double *below, double events, int *start)
{
    int bins = 0;
    double total = below[LKS_CDF_CELLS], heavy = total * fmax(1.0 / FINEST_SHARE, FEWEST_EVENTS / events), full = 0;
    for (int cell = 0; cell < LKS_CDF_CELLS; cell++) {
        bool alone = cell == 0 || cell == LKS_CDF_CELLS - 1 || below[cell + 1] - below[cell] >= heavy;
        if (alone || below[cell] >= full) {
            start[bins++] = cell;
            full = below[cell] + (alone ? 0 : total * bin_share(below[cell] / total, events));
        }
    }
    start[bins] = LKS_CDF_CELLS;
    return bins;
}

lks_status lks_fit_cdf(lks_cdf *cdf, lks_grid grid, const double *cells, double events, bool inverted, lks_error *err)
{
    double below[LKS_CDF_CELLS + 1] = {};
    int start[LKS_CDF_CELLS + 1];
    for (int cell = 0; cell < LKS_CDF_CELLS; cell++)
        below[cell + 1] = below[cell] + cells[cell];
    double total = below[LKS_CDF_CELLS];
    int bins = cut_bins(below, events, start);
    LKS_TRY(lks_cdf_allocate(cdf, bins, err));
    for (int bin = 0; bin <= bins; bin++)
        cdf->edge[bin] = grid.start + start[bin] / grid.per_unit;
    /* The way back goes one cell further down for each multiple of the first content that an output lies below 0. */
    double least = inverted ? 1.0 / FINEST_SHARE : 0;
    for (int bin = 0; bin < bins; bin++) {
        int twice_centre = start[bin] + start[bin + 1];
        double share = (below[twice_centre / 2] + below[(twice_centre + 1) / 2]) / (2 * total);
        cdf->content[bin] = (float)(least + (1 - least) * share);
    }
    lks_cdf_sample(cdf);
    return LKS_OK;
}
