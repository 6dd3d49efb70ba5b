/* What `lockstep evaluate` prints. */
#ifndef LKS_IO_REPORT_MEASURES_H
#define LKS_IO_REPORT_MEASURES_H
#include "core/metrics.h"

#include <stdio.h>

enum { LKS_MAX_EFFICIENCIES = 100 };

typedef struct {
    const lks_model *model;
    lks_metrics metrics; /* settled */
    int64_t events;
    double loss;
    double efficiency[LKS_MAX_EFFICIENCIES];
    int efficiency_count;
} lks_measures;

void lks_measures_print(const lks_measures *measures, FILE *out);
/* One line. What is undefined or infinite is null. */
lks_status lks_measures_print_json(const lks_measures *measures, FILE *out, lks_error *err);

#endif
