#include "launch/fit_cdf.h"

#include <math.h>

/* As in TMVA, a bin holds 1/2000 of the weight, and at least that of ten events. */
enum { FINEST_SHARE = 2000, FEWEST_EVENTS = 10 };

lks_grid lks_grid_over(double low, double high)
{
    /* A constant falls on the centre of a middle cell. */
    double width = high > low ? (high - low) / (LKS_CDF_CELLS - 1) : fmax(1, fabs(low)) / 1024;
    return (lks_grid){low - width * (high > low ? 0.5 : 0.5 * (LKS_CDF_CELLS + 1)), 1 / width};
}

/* Sets the first cell of each bin, and returns their number. The outer cells and each cell that fills a bin alone get
 * their own, so that a value which many events share lands in the middle of its share. */
static int cut_bins(const double *cells, double full, int *start)
{
    int bins = 0;
    double held = 0;
    for (int cell = 0; cell < LKS_CDF_CELLS; cell++) {
        if (cell <= 1 || cell == LKS_CDF_CELLS - 1 || held >= full || cells[cell] >= full) {
            start[bins++] = cell;
            held = 0;
        }
        held += cells[cell];
    }
    start[bins] = LKS_CDF_CELLS;
    return bins;
}

lks_status lks_fit_cdf(lks_cdf *cdf, lks_grid grid, const double *cells, double events, bool inverted, lks_error *err)
{
    double below[LKS_CDF_CELLS + 1] = {0};
    int start[LKS_CDF_CELLS + 1];
    for (int cell = 0; cell < LKS_CDF_CELLS; cell++)
        below[cell + 1] = below[cell] + cells[cell];
    double total = below[LKS_CDF_CELLS];
    int bins = cut_bins(cells, total * fmax(1.0 / FINEST_SHARE, FEWEST_EVENTS / events), start);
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
