/* The sections that come from the history alone. */
#include "io/report/sections.h"

#include "core/util.h"

#include <math.h>
#include <stddef.h>

enum { MOST_POINTS = 1000, MOST_DOTS = 40, MOST_LABELLED_PHASES = 6 };

static double value_at(const lks_history_row *row, size_t column)
{
    return *(const double *)((const char *)row + column);
}

static bool starts_phase(const lks_state *state, int64_t i)
{
    return i > 0 && state->history[i].phase != state->history[i - 1].phase;
}

static void widen(const lks_state *state, size_t column, double *low, double *high)
{
    for (int64_t i = 0; i < state->history_count; i++) {
        *low = fmin(*low, value_at(&state->history[i], column));
        *high = fmax(*high, value_at(&state->history[i], column));
    }
}

static lks_plot open_by_epoch(const lks_report *r, const lks_state *state, lks_axis y)
{
    double epochs = lks_state_epochs_until(state, state->history_count - 1), before = 0;
    lks_plot plot = {r->out, {"Epoch", 0, 1.02 * epochs, .whole = true}, y};
    lks_plot_open(&plot);
    for (int64_t i = 0; i < state->history_count; i++) {
        if (!starts_phase(state, i))
            continue;
        char label[32];
        before += state->history[i - 1].epoch;
        snprintf(label, sizeof label, "phase %.0f", state->history[i].phase);
        lks_plot_rule(&plot, before, -INFINITY, before, INFINITY);
        if (state->history[state->history_count - 1].phase <= MOST_LABELLED_PHASES)
            lks_plot_label(&plot, before, label);
    }
    return plot;
}

/* The line breaks between phases, since each starts from the best net and not from the last. */
static void draw_column(lks_plot *plot, const lks_state *state, size_t column, lks_stroke stroke, int colour,
                        double unit)
{
    int64_t stride = lks_div_up(state->history_count, MOST_POINTS);
    double before = 0;
    lks_plot_begin(plot, stroke, colour);
    for (int64_t i = 0; i < state->history_count; i++) {
        if (starts_phase(state, i)) {
            before += state->history[i - 1].epoch;
            lks_plot_end(plot);
            lks_plot_begin(plot, stroke, colour);
        }
        if (i % stride == 0 || i + 1 == state->history_count)
            lks_plot_point(plot, before + state->history[i].epoch, value_at(&state->history[i], column) / unit);
    }
    lks_plot_end(plot);
}

static void draw_series(lks_plot *plot, const lks_state *state, size_t column, int colour, double unit)
{
    draw_column(plot, state, column, LKS_LINE, colour, unit);
    if (state->history_count <= MOST_DOTS)
        draw_column(plot, state, column, LKS_DOTS, colour, unit);
}

/* `state` may be a view of some of the run's history. */
static lks_plot draw_losses(const lks_report *r, const lks_state *state)
{
    static const size_t columns[] = {offsetof(lks_history_row, train_loss), offsetof(lks_history_row, val_loss)};
    double low = INFINITY, high = -INFINITY;
    for (int split = 0; split < LKS_SPLITS; split++) {
        widen(state, columns[split], &low, &high);
        lks_page_key(r->out, LKS_LINE, split, split == LKS_TRAINING ? "training" : "validation", "");
    }
    lks_plot plot = open_by_epoch(r, state, lks_axis_around("Loss", low, high));
    for (int split = 0; split < LKS_SPLITS; split++)
        draw_series(&plot, state, columns[split], split, 1);
    return plot;
}

static void show_pretraining(const lks_report *r, const lks_state *state)
{
    lks_page_section(r->out, "pretraining", "Loss in pre-training");
    lks_plot plot = draw_losses(r, state);
    lks_plot_close(&plot);
    lks_page_section_end(r->out, "Each phase trains one layer to rebuild its own input, so each has its own scale.");
}

static void show_training(const lks_report *r, const lks_state *state)
{
    lks_page_section(r->out, "losses", "Loss");
    lks_page_key(r->out, LKS_MARK, 2, "best.xml", "");
    lks_plot plot = draw_losses(r, state);
    lks_plot_begin(&plot, LKS_MARK, 2);
    lks_plot_point(&plot, lks_state_epochs_until(state, state->at.best_row - 1), lks_state_best(state).val_loss);
    lks_plot_end(&plot);
    lks_plot_close(&plot);
    lks_page_section_end(r->out, "The training loss is the mean during an epoch, with dropout on; the validation loss "
                                 "is taken at its end. Both include any penalty on the weights.");
}

static bool pretrains(const lks_report *r, const lks_history_row *row)
{
    char key[64];
    snprintf(key, sizeof key, "TrainingStrategy.%.0f.Pretrain", row->phase);
    return lks_pairs_get(&r->run->options, key) != nullptr;
}

void lks_report_losses(const lks_report *r)
{
    lks_state early = {.history = r->state->history}, late = *r->state;
    for (; late.history_count > 0 && pretrains(r, late.history); late.history++, late.history_count--)
        early.history_count++;
    late.at.best_row = lks_max(late.at.best_row - early.history_count, 0);
    if (late.history_count > 0)
        show_training(r, &late);
    if (early.history_count > 0)
        show_pretraining(r, &early);
}

void lks_report_throughput(const lks_report *r)
{
    static const char *const uses[] = {"Computing", "Communication", "Waiting for data", "Validation"};
    const lks_state *state = r->state;
    const size_t column = offsetof(lks_history_row, events_per_s);
    double low = 0, high = 0, seconds[LKS_COUNT(uses)] = {}, total = 0;
    widen(state, column, &low, &high);
    double unit = high >= 2e6 ? 1e6 : high >= 2e3 ? 1e3 : 1;
    const char *title = unit == 1e6 ? "Million events/s" : unit == 1e3 ? "Thousand events/s" : "Events/s";
    lks_page_section(r->out, "throughput", "Throughput");
    lks_plot plot = open_by_epoch(r, state, (lks_axis){title, 0, 1.15 * high / unit});
    draw_series(&plot, state, column, 1, unit);
    lks_plot_close(&plot);
    fputs("<table><tr>", r->out);
    for (int use = 0; use < LKS_COUNT(uses); use++) {
        for (int64_t i = 0; i < state->history_count; i++)
            seconds[use] += value_at(&state->history[i], offsetof(lks_history_row, compute_s) + use * sizeof(double));
        total += seconds[use];
        fprintf(r->out, "<th>%s</th>", uses[use]);
    }
    fputs("</tr><tr>", r->out);
    for (int use = 0; use < LKS_COUNT(uses); use++)
        fprintf(r->out, "<td>%.0f%%</td>", 100 * seconds[use] / total);
    fputs("</tr></table>", r->out);
    double epochs = lks_state_epochs_until(state, state->history_count - 1);
    lks_page_section_end(
        r->out, "%.0f epochs in %.*f s, or %.0f events/s with validation. Ranks: %d. Hosts: %d. Each rank: %s.", epochs,
        total < 100 ? 2 : 0, total, epochs * (double)r->run->train_events / total, r->run->ranks, r->run->hosts,
        r->run->engine);
}
