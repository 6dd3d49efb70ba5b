/* A distribution's table from a histogram. TMVA's Reader resolves no more than its LKS_CDF_CELLS equal cells, so a
 * histogram on those very cells loses nothing against sorting the events. */
#ifndef LKS_LAUNCH_FIT_CDF_H
#define LKS_LAUNCH_FIT_CDF_H
#include "core/transform/transform.h"

typedef struct {
    double start, per_unit; /* the first cell's lower edge, and cells in a unit of the variable */
} lks_grid;

/* The extremes fall on the centres of the outer cells. */
lks_grid lks_grid_over(double low, double high);

static inline int lks_grid_cell(lks_grid grid, double x)
{
    double place = (x - grid.start) * grid.per_unit;
    return place > 0 ? (int)(place < LKS_CDF_CELLS - 1 ? place : LKS_CDF_CELLS - 1) : 0;
}

/* `cells` holds the weight in each cell, of `events` events in all. `inverted` says that a net's outputs, which may
 * fall below 0, will be read back through the table. */
lks_status lks_fit_cdf(lks_cdf *cdf, lks_grid grid, const double *cells, double events, bool inverted, lks_error *err);

#endif
