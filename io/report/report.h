/* report.html: one page on a run, which needs no other file and runs no script. */
#ifndef LKS_IO_REPORT_REPORT_H
#define LKS_IO_REPORT_REPORT_H
#include "core/ranking.h"
#include "io/run/records.h"

typedef enum { LKS_TRAINING, LKS_VALIDATION, LKS_SPLITS } lks_split_kind;

/* Events of one split, with the best net's finite scores. */
typedef struct {
    int64_t count, row_width;
    float *scores; /* [count, lks_model_scores] */
    float *rows;   /* as read */
} lks_scored_sample;

/* Start from {}. */
typedef struct {
    lks_scored_sample sample[LKS_SPLITS];
    lks_ranking ranking;
} lks_findings;

void lks_findings_free(lks_findings *findings);

/* Replaces the file atomically. With no `findings`, the page has the losses, the throughput and the settings. */
lks_status lks_report_write(const lks_run *run, const lks_state *state, lks_outcome outcome,
                            const lks_findings *findings, const char *path, lks_error *err);

#endif
