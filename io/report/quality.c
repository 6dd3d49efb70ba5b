/* How well the best net does its task. */
#include "io/report/sections.h"

#include "core/util.h"

#include <math.h>

enum { CURVE_STEPS = 400, MOST_CONFUSED = 20, MOST_TARGETS_DRAWN = 6, MOST_DOTS = 2000 };

/* With `inverse`, the rejection is 1 over the background's efficiency, and otherwise 1 less it. */
static void draw_curve(lks_plot *plot, const lks_roc *roc, bool inverse, lks_stroke stroke, int colour)
{
    double all[2] = {}, passed[2] = {}, drawn = -1;
    for (int64_t i = 0; i < 2 * roc->count; i++)
        all[i % 2] += roc->point[i / 2].weight[i % 2];
    if (!(all[0] > 0 && all[1] > 0))
        return;
    lks_plot_begin(plot, stroke, colour);
    lks_plot_point(plot, 0, inverse ? NAN : 1);
    for (int64_t i = roc->count - 1; i >= 0; i--) {
        for (int side = 0; side < 2; side++)
            passed[side] += roc->point[i].weight[side] / all[side];
        if (i > 0 && fabs(passed[0] + passed[1] - drawn) < 1.0 / CURVE_STEPS)
            continue;
        drawn = passed[0] + passed[1];
        lks_plot_point(plot, passed[1], !inverse ? 1 - passed[0] : passed[0] > 0 ? 1 / passed[0] : NAN);
    }
    lks_plot_end(plot);
}

static void show_roc(const lks_report *r)
{
    const lks_metrics *m = &r->metrics[LKS_VALIDATION];
    bool binary = m->task == LKS_BINARY;
    int count = binary ? LKS_SPLITS : (int)lks_min(m->curve_count, LKS_COLOURS);
    const lks_roc *curves[LKS_COLOURS];
    lks_page_section(r->out, "roc", "ROC curve");
    for (int k = 0; k < count; k++) {
        char area[48] = "";
        curves[k] = binary ? r->metrics[k].curve : &m->curve[k];
        if (!isnan(lks_roc_area(curves[k])))
            snprintf(area, sizeof area, ", AUC %.4f", lks_roc_area(curves[k]));
        lks_page_key(r->out, binary && k == LKS_TRAINING ? LKS_DASHED : LKS_LINE, k,
                     !binary             ? r->model->classes[k]
                     : k == LKS_TRAINING ? "training"
                                         : "validation",
                     area);
    }
    lks_plot plot = {r->out, {"Signal efficiency", 0, 1}, {"1 - background efficiency", 0, 1.01}};
    lks_plot_open(&plot);
    lks_plot_rule(&plot, 0, 1, 1, 0);
    for (int k = 0; k < count; k++)
        draw_curve(&plot, curves[k], false, binary && k == LKS_TRAINING ? LKS_DASHED : LKS_LINE, k);
    lks_plot_close(&plot);
    lks_page_section_end(r->out, "%s%s The diagonal is a random choice.",
                         binary ? "" : "Each class against all others, on validation events.",
                         !binary && count < m->curve_count ? " <code>lockstep evaluate</code> has the other classes."
                                                           : "");
}

static void show_rejection(const lks_report *r)
{
    static const double efficiencies[] = {0.3, 0.5, 0.7, 0.9};
    const lks_roc *curve = r->metrics[LKS_VALIDATION].curve;
    double least = lks_roc_working_point(curve, 0.05).background_efficiency;
    double most = least > 0 ? 1.5 / least : (double)r->findings->sample[LKS_VALIDATION].count;
    lks_page_section(r->out, "rejection", "Background rejection");
    lks_plot plot = {
        r->out, {"Signal efficiency", 0, 1}, {"1 / background efficiency", 1, fmax(most, 10), .log = true}};
    lks_plot_open(&plot);
    draw_curve(&plot, curve, true, LKS_LINE, LKS_VALIDATION);
    lks_plot_close(&plot);
    fputs("<table><tr><th>Signal efficiency</th><th>Cut</th><th>Background efficiency</th><th>Rejection</th></tr>\n",
          r->out);
    for (int e = 0; e < LKS_COUNT(efficiencies); e++) {
        lks_working_point point = lks_roc_working_point(curve, efficiencies[e]);
        fputs("<tr>", r->out);
        lks_page_number_cell(r->out, point.signal_efficiency);
        lks_page_number_cell(r->out, point.cut);
        lks_page_number_cell(r->out, point.background_efficiency);
        lks_page_number_cell(r->out, lks_rejection(point));
        fputs("</tr>\n", r->out);
    }
    fputs("</table>", r->out);
    lks_page_section_end(r->out, "On validation events. Those with a score at or above the cut pass.");
}

static void show_confusion(const lks_report *r)
{
    const lks_metrics *m = &r->metrics[LKS_VALIDATION];
    int shown = (int)lks_min(m->classes, MOST_CONFUSED);
    bool numbered = shown > 5;
    lks_page_section(r->out, "confusion", "Confusion");
    fputs("<table class=\"grid\"><tr><th style=\"width:24%\">Truth \\ choice</th>", r->out);
    for (int choice = 0; choice < shown; choice++) {
        if (numbered)
            fprintf(r->out, "<th>%d</th>", choice);
        else
            lks_page_name_cell(r->out, r->model->classes[choice]);
    }
    for (int truth = 0; truth < shown; truth++) {
        double weight = m->sums->part[truth].weight;
        fputs("</tr>\n<tr><td class=\"name\">", r->out);
        if (numbered)
            fprintf(r->out, "<b>%d</b> ", truth);
        lks_page_text(r->out, r->model->classes[truth]);
        fputs("</td>", r->out);
        for (int choice = 0; choice < shown; choice++) {
            double share = weight > 0 ? m->confusion[truth * m->classes + choice] / weight : NAN;
            lks_page_shaded_cell(r->out, share);
            fprintf(r->out, isnan(share) ? "&ndash;</td>" : "%.*f</td>", shown <= 10, 100 * share);
        }
    }
    fputs("</tr></table>", r->out);
    lks_page_section_end(r->out, "In percent of each true class's weight, on validation events.%s",
                         shown < m->classes ? " <code>lockstep evaluate --json</code> has the other classes." : "");
}

static void draw_scatter(const lks_report *r, int target, bool small)
{
    const lks_scored_sample *sample = &r->findings->sample[LKS_VALIDATION];
    int64_t count = lks_min(sample->count, small ? MOST_DOTS / 4 : MOST_DOTS), targets = r->metrics->targets;
    double low = INFINITY, high = -INFINITY, reach = r->comparison[target].axis.high;
    for (int64_t i = 0; i < count; i++) {
        low = fmin(low, lks_report_labels(r, LKS_VALIDATION, i)[target]);
        high = fmax(high, lks_report_labels(r, LKS_VALIDATION, i)[target]);
    }
    lks_plot plot = {
        r->out, {"Truth", low, high}, {small ? "Residual" : "Prediction less truth", -reach, reach}, small};
    fputs("<div><h3 class=\"name\">", r->out);
    lks_page_text(r->out, r->comparison[target].name);
    fputs("</h3>", r->out);
    lks_plot_open(&plot);
    lks_plot_begin(&plot, LKS_CLOUD, small ? target : 1);
    for (int64_t i = 0; i < count; i++) {
        double truth = lks_report_labels(r, LKS_VALIDATION, i)[target];
        lks_plot_point(&plot, truth, sample->scores[i * targets + target] - truth);
    }
    lks_plot_end(&plot);
    lks_plot_rule(&plot, -INFINITY, 0, INFINITY, 0);
    lks_plot_close(&plot);
    fputs("</div>", r->out);
}

static void show_residuals(const lks_report *r)
{
    const lks_metrics *m = &r->metrics[LKS_VALIDATION];
    lks_page_section(r->out, "residuals", "Residuals");
    fputs(m->targets > 1 ? "<div class=\"many\">" : "<div>", r->out);
    for (int target = 0; target < lks_min(m->targets, MOST_TARGETS_DRAWN); target++)
        draw_scatter(r, target, m->targets > 1);
    fputs("</div><div class=\"scroll\"><table><tr><th></th><th>RMSE</th><th>Bias</th><th>RMSE in training</th></tr>\n",
          r->out);
    for (int target = 0; target < r->comparison_count; target++) {
        fputs("<tr>", r->out);
        lks_page_name_cell(r->out, r->comparison[target].name);
        lks_page_number_cell(r->out, lks_metrics_rmse(m, target));
        lks_page_number_cell(r->out, lks_metrics_bias(m, target));
        lks_page_number_cell(r->out, lks_metrics_rmse(&r->metrics[LKS_TRAINING], target));
        fputs("</tr>\n", r->out);
    }
    fputs("</table></div>", r->out);
    lks_page_section_end(r->out, "On validation events, in each target's own units. Outliers are drawn at the edge.");
}

void lks_report_quality(const lks_report *r)
{
    if (r->metrics->classes)
        show_roc(r);
    if (r->model->task == LKS_BINARY)
        show_rejection(r);
    if (r->metrics->confusion)
        show_confusion(r);
    if (r->metrics->targets)
        show_residuals(r);
}
