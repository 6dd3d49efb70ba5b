/* Plots in SVG, for a page of page.h. */
#ifndef LKS_IO_REPORT_PLOT_H
#define LKS_IO_REPORT_PLOT_H
#include "io/report/page.h"

typedef struct {
    const char *title; /* markup */
    double low, high;
    bool log, whole; /* `whole` keeps the ticks to integers */
} lks_axis;

/* Set the first group, and zero the rest. */
typedef struct {
    FILE *out;
    lks_axis x, y;
    bool small;

    double width, height;
    lks_stroke stroke;
    long points, last_x, last_y;
} lks_plot;

/* An axis with a margin around a range; logarithmic if that is positive and wide. */
lks_axis lks_axis_around(const char *title, double low, double high);
/* How far along the axis a value lies, from 0 to 1, and the inverse. */
double lks_axis_share(const lks_axis *axis, double value);
double lks_axis_at(const lks_axis *axis, double share);

void lks_plot_open(lks_plot *plot);
void lks_plot_close(lks_plot *plot);

void lks_plot_begin(lks_plot *plot, lks_stroke stroke, int colour);
/* A point past an axis is drawn at its end, and one that is NaN not at all. */
void lks_plot_point(lks_plot *plot, double x, double y);
void lks_plot_end(lks_plot *plot);

void lks_plot_rule(lks_plot *plot, double x, double y, double to_x, double to_y);
/* At the top, to the right of `x`. */
void lks_plot_label(lks_plot *plot, double x, const char *markup);

#endif
