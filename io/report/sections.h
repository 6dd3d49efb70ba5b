/* The sections of the report, and the figures that they share. */
#ifndef LKS_IO_REPORT_SECTIONS_H
#define LKS_IO_REPORT_SECTIONS_H
#include "core/metrics.h"
#include "io/report/plot.h"
#include "io/report/report.h"

enum { LKS_BINS = 40, LKS_MAX_COMPARED = 100 };

/* One quantity in both splits: a class's own score, a target's residual or the reconstruction error. */
typedef struct {
    const char *name;
    int64_t events[LKS_SPLITS];
    double distance, chance; /* Kolmogorov-Smirnov */
    lks_axis axis;
    double share[LKS_SPLITS][LKS_BINS];
} lks_comparison;

typedef struct {
    FILE *out;
    const lks_run *run;
    const lks_state *state;
    const lks_model *model;
    const lks_findings *findings; /* may be NULL, and then the rest is zero */
    lks_metrics metrics[LKS_SPLITS];
    lks_comparison comparison[LKS_MAX_COMPARED];
    int comparison_count;
} lks_report;

/* An event's class index or targets, then its weight. */
static inline const float *lks_report_labels(const lks_report *r, lks_split_kind split, int64_t event)
{
    const lks_scored_sample *sample = &r->findings->sample[split];
    return sample->rows + event * sample->row_width + r->model->variables.count;
}

/* history.c */
void lks_report_losses(const lks_report *r);
void lks_report_throughput(const lks_report *r);

/* overtraining.c */
lks_status lks_report_compare(lks_report *r, lks_error *err);
void lks_report_overtraining_headline(const lks_report *r);
void lks_report_overtraining(const lks_report *r);

/* quality.c: what suits the task, of ROC curves, confusion and residuals. */
void lks_report_quality(const lks_report *r);

/* variables.c */
void lks_report_reconstruction(const lks_report *r);
void lks_report_variables(const lks_report *r);

#endif
