#include "io/report/sections.h"

#include "core/options/text.h"
#include "io/file.h"

#include <stdlib.h>
#include <string.h>

void lks_findings_free(lks_findings *findings)
{
    for (int split = 0; split < LKS_SPLITS; split++) {
        free(findings->sample[split].scores);
        free(findings->sample[split].rows);
    }
}

static lks_status measure(lks_report *r, lks_error *err)
{
    for (int split = 0; split < LKS_SPLITS; split++) {
        const lks_scored_sample *sample = &r->findings->sample[split];
        LKS_TRY(lks_metrics_start(&r->metrics[split], r->model, err));
        LKS_TRY(lks_metrics_add(&r->metrics[split], sample->scores, lks_report_labels(r, split, 0), sample->row_width,
                                sample->count, err));
        lks_metrics_settle(&r->metrics[split]);
    }
    return lks_report_compare(r, err);
}

static void show_scope(const lks_report *r, lks_outcome outcome)
{
    static const char *const verdicts[] = {[LKS_RUN_UNFINISHED] = "The run is unfinished: scores follow when it ends.",
                                           [LKS_RUN_FINISHED] = "",
                                           [LKS_RUN_DIVERGED] = "The run diverged.",
                                           [LKS_RUN_FAILED] = "The run failed."};
    const lks_run *run = r->run;
    fprintf(r->out, "<p>%lld parameters, %lld training and %lld validation events. <span class=\"bad\">%s</span>",
            (long long)lks_net_param_count(&r->model->net), (long long)run->train_events,
            (long long)run->validation_events, verdicts[outcome]);
    if (r->findings) {
        fprintf(r->out,
                "Scores are those of best.xml on %lld and %lld of them, with the files' weights%s. The validation "
                "events chose that net, so quote <code>lockstep evaluate</code> on other events.",
                (long long)r->findings->sample[LKS_TRAINING].count,
                (long long)r->findings->sample[LKS_VALIDATION].count,
                r->metrics[LKS_VALIDATION].sums->negative_weights > 0 ? "; negative ones count with their sign" : "");
    }
    fputs("</p>\n", r->out);
}

static void show_headlines(const lks_report *r)
{
    const lks_metrics *m = &r->metrics[LKS_VALIDATION];
    lks_history_row best = lks_state_best(r->state);
    char epoch[48] = "Best epoch";
    if (r->state->at.phase > 0)
        snprintf(epoch, sizeof epoch, "Best epoch, in phase %.0f", best.phase);
    fputs("<ul>", r->out);
    lks_page_headline(r->out, "Best validation loss", best.val_loss);
    lks_page_headline(r->out, epoch, best.epoch);
    if (m->classes) {
        lks_page_headline(r->out, m->curve_count > 1 ? "Mean validation AUC" : "Validation AUC", lks_metrics_auc(m));
        lks_page_headline(r->out, "Validation accuracy", lks_metrics_accuracy(m, LKS_OVERALL));
    } else if (m->targets) {
        lks_page_headline(r->out, "Validation RMSE", lks_metrics_rmse(m, LKS_OVERALL));
        lks_page_headline(r->out, "Validation bias", lks_metrics_bias(m, LKS_OVERALL));
    }
    lks_report_overtraining_headline(r);
    fputs("</ul>", r->out);
}

static void show_pairs(FILE *out, const char *title, const lks_pairs *pairs)
{
    fprintf(out, "<h3>%s</h3><dl>\n", title);
    for (const lks_pair *pair = pairs->item; pair < pairs->item + pairs->count; pair++) {
        fputs("<div><dt>", out);
        lks_page_text(out, pair->key);
        fputs("</dt> <dd>", out);
        lks_page_text(out, pair->value);
        fputs("</dd></div>\n", out);
    }
    fputs("</dl>", out);
}

static void show(const lks_report *r, lks_outcome outcome)
{
    char title[64];
    snprintf(title, sizeof title, "lockstep report: %s", lks_task_names[r->model->task]);
    lks_page_open(r->out, title);
    show_scope(r, outcome);
    show_headlines(r);
    fputs("</header>\n<main>\n", r->out);
    if (r->state->history_count > 0)
        lks_report_losses(r);
    if (r->findings) {
        lks_report_overtraining(r);
        lks_report_quality(r);
        if (r->model->task == LKS_AUTOENCODER)
            lks_report_reconstruction(r);
        lks_report_variables(r);
    }
    if (r->state->history_count > 0)
        lks_report_throughput(r);
    lks_page_section(r->out, "settings", "Settings");
    show_pairs(r->out, "Options", &r->run->options);
    show_pairs(r->out, "Data", &r->run->data);
    fputs("</section>\n</main></body></html>\n", r->out);
}

static lks_status compose(lks_report *r, lks_outcome outcome, char **text, lks_error *err)
{
    lks_text page;
    if (r->findings)
        LKS_TRY(measure(r, err));
    LKS_TRY(lks_text_open(&page, err));
    r->out = page.stream;
    show(r, outcome);
    return lks_text_close(&page, text, err);
}

lks_status lks_report_write(const lks_run *run, const lks_state *state, lks_outcome outcome,
                            const lks_findings *findings, const char *path, lks_error *err)
{
    lks_report *r = calloc(1, sizeof *r);
    if (!r)
        return lks_out_of_memory(err);
    r->run = run;
    r->state = state;
    r->model = &run->model;
    r->findings = findings;
    char *text = nullptr;
    lks_status status = compose(r, outcome, &text, err);
    if (status == LKS_OK)
        status = lks_file_replace(path, text, strlen(text), err);
    for (int split = 0; split < LKS_SPLITS; split++)
        lks_metrics_free(&r->metrics[split]);
    free(text);
    free(r);
    return status;
}
