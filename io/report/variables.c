/* Figures for each group of input values: bars for variables, and a map for each image. */
#include "io/report/sections.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const lks_group *group;
    double value, error; /* the error may be NaN */
} entry;

static int by_value(const void *a, const void *b)
{
    const entry *x = a, *y = b;
    int order = (x->value < y->value) - (x->value > y->value);
    return order ? order : (x->group > y->group) - (x->group < y->group);
}

static void show_bar(const lks_report *r, const entry *e, double longest)
{
    const lks_variable *variables = r->model->variables.item;
    fputs("<tr><td class=\"name\">", r->out);
    lks_page_text(r->out, variables[lks_group_first(e->group)].expression);
    if (lks_group_last(e->group) > lks_group_first(e->group)) {
        fputs(" &hellip; ", r->out);
        lks_page_text(r->out, variables[lks_group_last(e->group)].expression);
    }
    fprintf(r->out,
            "</td><td class=\"bar\"><svg class=\"c1\"><rect width=\"%.1f%%\" height=\"14\" rx=\"2\" "
            "fill=\"currentColor\"/></svg></td>",
            e->value > 0 ? 100 * e->value / longest : 0);
    lks_page_number_cell(r->out, e->value);
    if (!isnan(e->error))
        fprintf(r->out, "<td>&plusmn;&nbsp;%.2g</td>", e->error);
    fputs("</tr>\n", r->out);
}

static void show_bars(const lks_report *r, const char *title, entry *bars, int count)
{
    qsort(bars, (size_t)count, sizeof *bars, by_value);
    fprintf(r->out, "<div class=\"scroll\"><table><tr><th></th><th colspan=\"3\">%s</th></tr>\n", title);
    for (int i = 0; i < count; i++)
        show_bar(r, &bars[i], bars[0].value);
    fputs("</table></div>", r->out);
}

static void show_range(FILE *out, const lks_group *g, int axis)
{
    fprintf(out, "<th>%lld", (long long)g->from[axis]);
    if (g->to[axis] - g->from[axis] > 1)
        fprintf(out, "&ndash;%lld", (long long)g->to[axis] - 1);
    fputs("</th>", out);
}

/* Its tiles come row by row. */
static void show_map(const lks_report *r, const entry *tiles, int count)
{
    double highest = 0;
    for (const entry *e = tiles; e < tiles + count; e++)
        highest = fmax(highest, e->value);
    fputs("<h3>Tiles of ", r->out);
    lks_page_text(r->out, lks_net_input(&r->model->net, tiles->group->input).name);
    fprintf(r->out, ", in percent of the largest, %.3g</h3><table class=\"grid\"><tr><th>Pixels</th>", highest);
    for (const entry *e = tiles; e < tiles + count && e->group->from[1] == 0; e++)
        show_range(r->out, e->group, 2);
    for (const entry *e = tiles; e < tiles + count; e++) {
        double share = highest > 0 ? e->value / highest : 0;
        if (e->group->from[2] == 0) {
            fputs("</tr>\n<tr style=\"height:40px\">", r->out);
            show_range(r->out, e->group, 1);
        }
        lks_page_shaded_cell(r->out, share);
        fprintf(r->out, "%.0f</td>", round(100 * share) + 0.0);
    }
    fputs("</tr></table>", r->out);
}

/* The tiles of one input or, if that is -1, the groups that are no tiles. */
static int list_entries(const lks_ranking *ranking, int input, bool residuals, entry *entries)
{
    int count = 0;
    for (const lks_group *g = ranking->group; g < ranking->group + ranking->count; g++) {
        if ((g->is_tile ? g->input : -1) == input)
            entries[count++] = residuals ? (entry){g, g->residual, NAN} : (entry){g, g->rise, g->error};
    }
    return count;
}

static void show_groups(const lks_report *r, bool residuals)
{
    entry entries[LKS_MAX_GROUPS];
    for (int input = -1; input < lks_net_input_count(&r->model->net); input++) {
        int count = list_entries(&r->findings->ranking, input, residuals, entries);
        if (count > 0 && input < 0)
            show_bars(r, residuals ? "Mean squared residual" : "Rise of the loss", entries, count);
        else if (count > 0)
            show_map(r, entries, count);
    }
}

void lks_report_reconstruction(const lks_report *r)
{
    lks_page_section(r->out, "residuals", "Residuals");
    show_groups(r, true);
    lks_page_section_end(r->out, "The mean square of the reconstruction less the input, after the transforms, on "
                                 "validation events. An event's anomaly score is its mean over all values.");
}

void lks_report_variables(const lks_report *r)
{
    const lks_ranking *ranking = &r->findings->ranking;
    lks_page_section(r->out, "variables", "Variables");
    show_groups(r, false);
    lks_page_section_end(r->out,
                         "How far the loss, %.4g on %lld validation events, rises when these values are shuffled among "
                         "the events. It shows what this net leans on: one trained without them may lose less.",
                         ranking->loss, (long long)ranking->events);
}
