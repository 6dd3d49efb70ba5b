/* Training against validation: the same quantity should have the same distribution in both. */
#include "io/report/sections.h"

#include "core/util.h"

#include <math.h>

enum { MOST_PLOTS = 10 };
static constexpr double SIGNIFICANCE = 0.01;
static constexpr double TAIL = 0.002;

/* NaN for an event of another class. */
static float quantity(const lks_report *r, int part, lks_split_kind split, int64_t event)
{
    const lks_metrics *m = &r->metrics[split];
    const float *labels = lks_report_labels(r, split, event);
    const float *scores = r->findings->sample[split].scores + event * m->outputs;
    if (m->classes)
        return (int)labels[0] == part ? scores[m->outputs > 1 ? part : 0] : NAN;
    return m->targets ? scores[part] - labels[part] : scores[0];
}

/* The validation events are the curve's signal. `size` gets each split's effective number of events. */
static lks_status collect(const lks_report *r, int part, lks_comparison *c, lks_roc *both, double *size, lks_error *err)
{
    for (int split = 0; split < LKS_SPLITS; split++) {
        const lks_scored_sample *sample = &r->findings->sample[split];
        double sum = 0, squares = 0;
        for (int64_t i = 0; i < sample->count; i++) {
            float value = quantity(r, part, split, i);
            if (!isfinite(value))
                continue;
            double weight = sample->rows[(i + 1) * sample->row_width - 1];
            LKS_TRY(lks_roc_add(both, value, split == LKS_VALIDATION, weight, err));
            c->events[split]++;
            sum += weight;
            squares += weight * weight;
        }
        size[split] = sum * sum / squares;
    }
    lks_roc_settle(both);
    return LKS_OK;
}

static lks_axis axis_for(const lks_report *r, const lks_roc *both)
{
    if (r->metrics->classes || both->count == 0)
        return (lks_axis){"Score", 0, 1};
    int64_t outliers = (int64_t)(TAIL * (double)both->count);
    double low = lks_roc_score(both, outliers), high = lks_roc_score(both, both->count - 1 - outliers);
    if (r->model->task == LKS_AUTOENCODER)
        return lks_axis_around("Anomaly score", low, fmax(high, 1.001 * low + 1e-30));
    double reach = fmax(fmax(-low, high), 1e-30);
    return (lks_axis){"Prediction less truth", -reach, reach};
}

static void fill_bins(const lks_roc *both, lks_comparison *c)
{
    for (int split = 0; split < LKS_SPLITS; split++) {
        double sum = 0;
        for (int64_t i = 0; i < both->count; i++) {
            int bin = (int)(LKS_BINS * lks_axis_share(&c->axis, lks_roc_score(both, i)));
            c->share[split][lks_min(bin, LKS_BINS - 1)] += both->point[i].weight[split];
            sum += both->point[i].weight[split];
        }
        for (int bin = 0; bin < LKS_BINS; bin++)
            c->share[split][bin] *= sum > 0 ? 100 / sum : NAN;
    }
}

lks_status lks_report_compare(lks_report *r, lks_error *err)
{
    const lks_metrics *m = r->metrics;
    r->comparison_count = (int)lks_min(lks_max(m->classes + m->targets, 1), LKS_MAX_COMPARED);
    for (int part = 0; part < r->comparison_count; part++) {
        lks_comparison *c = &r->comparison[part];
        lks_roc both = {.limit = LKS_ROC_POINTS};
        double size[LKS_SPLITS];
        c->name = m->task == LKS_AUTOENCODER ? "All events" : lks_model_part_name(r->model, part);
        lks_status status = collect(r, part, c, &both, size, err);
        if (status == LKS_OK) {
            c->distance = lks_roc_distance(&both);
            c->chance = lks_kolmogorov_chance(c->distance, size[LKS_TRAINING], size[LKS_VALIDATION]);
            c->axis = axis_for(r, &both);
            fill_bins(&both, c);
        }
        lks_roc_free(&both);
        LKS_TRY(status);
    }
    return LKS_OK;
}

/* The threshold falls with the number of tests, as Bonferroni's does. */
static bool differs(const lks_report *r, const lks_comparison *c)
{
    return c->chance < SIGNIFICANCE / r->comparison_count;
}

void lks_report_overtraining_headline(const lks_report *r)
{
    bool tested = false, found = false;
    for (const lks_comparison *c = r->comparison; c < r->comparison + r->comparison_count; c++) {
        tested |= !isnan(c->chance);
        found |= differs(r, c);
    }
    if (tested)
        fprintf(r->out, "<li>Overtraining, by the KS test<b class=\"%s\">%s</b></li>\n", found ? "bad" : "good",
                found ? "Significant" : "Not significant");
}

static void draw_bins(lks_plot *plot, const lks_comparison *c, int colour)
{
    lks_plot_begin(plot, LKS_FILLED, colour);
    lks_plot_point(plot, c->axis.low, 0);
    for (int bin = 0; bin < LKS_BINS; bin++) {
        for (int edge = bin; edge <= bin + 1; edge++)
            lks_plot_point(plot, lks_axis_at(&c->axis, (double)edge / LKS_BINS), c->share[LKS_VALIDATION][bin]);
    }
    lks_plot_point(plot, c->axis.high, 0);
    lks_plot_end(plot);
    lks_plot_begin(plot, LKS_DOTS, colour);
    for (int bin = 0; bin < LKS_BINS; bin++) {
        if (c->share[LKS_TRAINING][bin] != 0)
            lks_plot_point(plot, lks_axis_at(&c->axis, (bin + 0.5) / LKS_BINS), c->share[LKS_TRAINING][bin]);
    }
    lks_plot_end(plot);
}

static void draw_together(const lks_report *r, int first, int count, bool small)
{
    lks_plot plot = {r->out, r->comparison[first].axis, {"% of weight"}, small};
    for (const lks_comparison *c = r->comparison + first; c < r->comparison + first + count; c++) {
        for (int i = 0; i < LKS_SPLITS * LKS_BINS; i++) {
            plot.y.low = fmin(plot.y.low, c->share[i / LKS_BINS][i % LKS_BINS]);
            plot.y.high = fmax(plot.y.high, 1.08 * c->share[i / LKS_BINS][i % LKS_BINS]);
        }
    }
    lks_plot_open(&plot);
    for (int part = first; part < first + count; part++)
        draw_bins(&plot, &r->comparison[part], part + (r->comparison_count == 1));
    lks_plot_close(&plot);
}

static void draw_distributions(const lks_report *r)
{
    if (r->model->task == LKS_BINARY || r->comparison_count == 1) {
        for (int part = 0; part < r->comparison_count; part++) {
            int colour = part + (r->comparison_count == 1);
            lks_page_key(r->out, LKS_FILLED, colour, r->comparison[part].name, ", validation");
            lks_page_key(r->out, LKS_DOTS, colour, "training", "");
            fputs("<br>", r->out);
        }
        draw_together(r, 0, r->comparison_count, false);
        return;
    }
    lks_page_key(r->out, LKS_FILLED, 8, "validation", "");
    lks_page_key(r->out, LKS_DOTS, 8, "training", "");
    fputs("<div class=\"many\">", r->out);
    for (int part = 0; part < lks_min(r->comparison_count, MOST_PLOTS); part++) {
        fputs("<div><h3 class=\"name\">", r->out);
        lks_page_text(r->out, r->comparison[part].name);
        fputs("</h3>", r->out);
        draw_together(r, part, 1, true);
        fputs("</div>", r->out);
    }
    fputs("</div>", r->out);
}

void lks_report_overtraining(const lks_report *r)
{
    lks_page_section(r->out, "overtraining", "Training against validation");
    draw_distributions(r);
    fputs("<div class=\"scroll\"><table><tr><th></th><th>Training events</th><th>Validation events</th>"
          "<th>KS distance</th><th>p</th></tr>\n",
          r->out);
    for (const lks_comparison *c = r->comparison; c < r->comparison + r->comparison_count; c++) {
        fputs(differs(r, c) ? "<tr class=\"bad\">" : "<tr>", r->out);
        lks_page_name_cell(r->out, c->name);
        for (int split = 0; split < LKS_SPLITS; split++)
            lks_page_number_cell(r->out, (double)c->events[split]);
        lks_page_number_cell(r->out, c->distance);
        lks_page_number_cell(r->out, c->chance);
        fputs("</tr>\n", r->out);
    }
    fputs("</table></div>", r->out);
    lks_page_section_end(r->out,
                         "p is the chance of so large a Kolmogorov-Smirnov distance if the net treated both splits "
                         "alike. Below %.2g it counts as overtraining. %s",
                         SIGNIFICANCE / r->comparison_count,
                         r->model->task == LKS_MULTICLASS ? "Each class shows its own score, on its own events."
                         : r->metrics->classes            ? ""
                                                          : "The outer bins hold the tails.");
}
