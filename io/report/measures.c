#include "io/report/measures.h"

#include "core/util.h"

#include <cJSON.h>
#include <math.h>
#include <string.h>

enum { JSON_VERSION = 1, MOST_FIGURES = 7 };

/* Ended by a NULL key. Text and JSON are made from the same ones. */
typedef struct {
    struct figure {
        const char *key;
        double value;
        int digits; /* if not 6 */
    } item[MOST_FIGURES + 1];
} figures;

static figures overall(const lks_measures *measures)
{
    const lks_metrics *m = &measures->metrics;
    figures f = {{{"events", (double)measures->events, 15}, {"weight_sum", m->sums->weight}, {"loss", measures->loss}}};
    struct figure *next = &f.item[3];
    if (m->classes) {
        *next++ = (struct figure){"auc", lks_metrics_auc(m)};
        if (lks_metrics_choose(m))
            *next++ = (struct figure){"accuracy", lks_metrics_accuracy(m, LKS_OVERALL)};
    } else if (m->targets) {
        *next++ = (struct figure){"rmse", lks_metrics_rmse(m, LKS_OVERALL)};
        *next++ = (struct figure){"bias", lks_metrics_bias(m, LKS_OVERALL)};
    }
    *next = (struct figure){"negative_weights", m->sums->negative_weights, 15};
    return f;
}

/* Of a class or a target. */
static figures of_part(const lks_metrics *m, int k)
{
    if (m->targets)
        return (figures){{{"rmse", lks_metrics_rmse(m, k)}, {"bias", lks_metrics_bias(m, k)}}};
    return (figures){{{"weight_sum", m->sums->part[k].weight},
                      {"auc", lks_roc_area(&m->curve[m->curve_count > 1 ? k : 0])},
                      {lks_metrics_choose(m) ? "accuracy" : nullptr, lks_metrics_accuracy(m, k)}}};
}

static figures working_point(const lks_roc *curve, double efficiency)
{
    lks_working_point point = lks_roc_working_point(curve, efficiency);
    return (figures){{{"efficiency", efficiency},
                      {"cut", point.cut, 9},
                      {"signal_efficiency", point.signal_efficiency},
                      {"background_efficiency", point.background_efficiency},
                      {"rejection", lks_rejection(point)}}};
}

static void print_value(const struct figure *f, int width, FILE *out)
{
    if (isnan(f->value))
        fprintf(out, " %*s", width, "undefined");
    else
        fprintf(out, " %*.*g", width, f->digits ? f->digits : 6, f->value);
}

static int column_width(const struct figure *f)
{
    return (int)lks_max((int64_t)strlen(f->key) + 1, 12);
}

/* With the table's head before it, if there is a `heading`. */
static void print_row(const char *heading, const char *name, const figures *row, FILE *out)
{
    if (heading) {
        fprintf(out, "\n%-16s", heading);
        for (const struct figure *f = row->item; f->key; f++)
            fprintf(out, " %*s", column_width(f), f->key);
        fputc('\n', out);
    }
    fprintf(out, "%-16s", name);
    for (const struct figure *f = row->item; f->key; f++)
        print_value(f, column_width(f), out);
    fputc('\n', out);
}

void lks_measures_print(const lks_measures *measures, FILE *out)
{
    const lks_metrics *m = &measures->metrics;
    figures all = overall(measures);
    for (const struct figure *f = all.item; f[1].key; f++) {
        fprintf(out, "%-11s", f->key);
        print_value(f, 0, out);
        fputs(isnan(f->value) && m->classes ? ": it needs both classes\n" : "\n", out);
    }
    if (m->sums->negative_weights > 0)
        fprintf(out, "Note: negative weights count with their sign; the data has %.0f.\n", m->sums->negative_weights);
    for (int k = 0; k < m->classes + m->targets && m->targets != 1; k++) {
        figures row = of_part(m, k);
        print_row(k ? nullptr : m->targets ? "target" : "class", lks_model_part_name(measures->model, k), &row, out);
    }
    for (int k = 0; k < m->curve_count; k++) {
        for (int e = 0; e < measures->efficiency_count; e++) {
            figures row = working_point(&m->curve[k], measures->efficiency[e]);
            print_row(k || e ? nullptr : "as the signal",
                      lks_model_part_name(measures->model, lks_metrics_class_of(m, k)), &row, out);
        }
    }
}

/* These take NULL for the object or the list, and then fail. */
static bool add_figures(cJSON *object, figures row)
{
    bool added = true;
    for (const struct figure *f = row.item; f->key; f++)
        added &= cJSON_AddNumberToObject(object, f->key, f->value) != nullptr;
    return added;
}

static cJSON *append(cJSON *list, cJSON *item)
{
    if (cJSON_AddItemToArray(list, item))
        return item;
    cJSON_Delete(item);
    return nullptr;
}

static bool add_working_points(cJSON *object, const lks_measures *measures, const lks_roc *curve)
{
    cJSON *list = cJSON_AddArrayToObject(object, "working_points");
    bool added = true;
    for (int e = 0; e < measures->efficiency_count; e++)
        added &= add_figures(append(list, cJSON_CreateObject()), working_point(curve, measures->efficiency[e]));
    return added;
}

static bool add_parts(cJSON *json, const lks_measures *measures)
{
    const lks_metrics *m = &measures->metrics;
    cJSON *list = cJSON_AddArrayToObject(json, m->targets ? "targets" : "classes");
    bool added = true;
    for (int k = 0; k < m->classes + m->targets; k++) {
        cJSON *part = append(list, cJSON_CreateObject());
        added &= cJSON_AddStringToObject(part, "name", lks_model_part_name(measures->model, k)) &&
                 add_figures(part, of_part(m, k));
        if (m->curve_count > 1)
            added &= add_working_points(part, measures, &m->curve[k]);
    }
    return added;
}

static bool add_confusion(cJSON *json, const lks_metrics *m)
{
    cJSON *list = cJSON_AddArrayToObject(json, "confusion");
    bool added = true;
    for (int64_t k = 0; k < m->classes; k++)
        added &= append(list, cJSON_CreateDoubleArray(m->confusion + k * m->classes, m->classes)) != nullptr;
    return added;
}

lks_status lks_measures_print_json(const lks_measures *measures, FILE *out, lks_error *err)
{
    const lks_metrics *m = &measures->metrics;
    cJSON *json = cJSON_CreateObject();
    bool whole = add_figures(json, overall(measures)) &&
                 (m->curve_count != 1 || add_working_points(json, measures, m->curve)) &&
                 (m->classes + m->targets == 0 || add_parts(json, measures)) &&
                 (!m->confusion || add_confusion(json, m)) && cJSON_AddNumberToObject(json, "version", JSON_VERSION);
    char *text = whole ? cJSON_PrintUnformatted(json) : nullptr;
    cJSON_Delete(json);
    if (!text)
        return lks_out_of_memory(err);
    fprintf(out, "%s\n", text);
    cJSON_free(text);
    return LKS_OK;
}
