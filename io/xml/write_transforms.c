/* The Transformations section. The Reader uses only the parameters for all classes together, so no others are written.
 */
#include "io/xml/writer.h"

#include <stdlib.h>

static void write_columns(lks_writer *w, const lks_model *model, const lks_transform *step, const char *element,
                          const char *count)
{
    lks_write_open(w, element);
    lks_write_number(w, count, step->count);
    for (int i = 0; i < step->count; i++) {
        const lks_variable *variable = lks_model_column(model, step->column[i]);
        lks_write_open(w, element);
        lks_write_text(w, "Type", step->column[i] < model->variables.count ? "Variable" : "Target");
        lks_write_name(w, "Label", variable->label);
        lks_write_name(w, "Expression", variable->expression);
        lks_write_close(w);
    }
    lks_write_close(w);
}

static void write_ranges(lks_writer *w, const lks_transform *step)
{
    lks_write_open(w, "Class");
    lks_write_number(w, "ClassIndex", 0);
    lks_write_open(w, "Ranges");
    for (int i = 0; i < step->count; i++) {
        lks_write_open(w, "Range");
        lks_write_number(w, "Index", i);
        lks_write_number(w, "Min", step->low[i]);
        lks_write_number(w, "Max", step->high[i]);
        lks_write_close(w);
    }
    lks_write_close(w);
    lks_write_close(w);
}

static void write_decorrelation(lks_writer *w, const lks_transform *step)
{
    lks_write_open(w, "Matrix");
    lks_write_number(w, "Rows", step->count);
    lks_write_number(w, "Columns", step->count);
    lks_write_values(w, step->matrix, (int64_t)step->count * step->count, true);
    lks_write_close(w);
}

static void open_combined(lks_writer *w, const char *element, int rows)
{
    lks_write_open(w, element);
    lks_write_text(w, "Class", "Combined");
    lks_write_number(w, "ClassIndex", 0);
    lks_write_number(w, "NRows", rows);
}

static void write_components(lks_writer *w, const lks_transform *step)
{
    int64_t n = step->count;
    double *vectors = malloc((size_t)(n * n) * sizeof *vectors);
    if (vectors == nullptr) {
        w->status = lks_out_of_memory(w->err);
        return;
    }
    for (int64_t i = 0; i < n * n; i++)
        vectors[i] = step->matrix[i % n * n + i / n];
    open_combined(w, "Statistics", step->count);
    lks_write_values(w, step->mean, n, true);
    lks_write_close(w);
    open_combined(w, "Eigenvectors", step->count);
    lks_write_number(w, "NCols", step->count);
    lks_write_values(w, vectors, n * n, true);
    lks_write_close(w);
    free(vectors);
}

static void write_distribution(lks_writer *w, const lks_cdf *cdf, int index)
{
    static const char *const settings[][2] = {
        {"MinNSmooth", "0"}, {"MaxNSmooth", "0"}, {"InterpolMethod", "1"}, {"KDE_type", "0"},
        {"KDE_iter", "1"},   {"KDE_border", "1"}, {"KDE_finefactor", "0"}, {nullptr}};
    char name[48];
    snprintf(name, sizeof name, "Cumulative_Var%d_cls0", index);
    lks_write_open(w, "Variable");
    lks_write_number(w, "VarIndex", index);
    lks_write_open(w, "CumulativePDF_cls0");
    lks_write_open(w, "PDF");
    lks_write_text(w, "Name", name);
    for (int i = 0; settings[i][0] != nullptr; i++)
        lks_write_text(w, settings[i][0], settings[i][1]);
    lks_write_open(w, "Histogram");
    lks_write_text(w, "Name", name);
    lks_write_number(w, "NBins", cdf->bins);
    lks_write_number(w, "XMin", cdf->edge[0]);
    lks_write_number(w, "XMax", cdf->edge[cdf->bins]);
    lks_write_number(w, "HasEquidistantBins", 0);
    lks_write_values(w, cdf->content, cdf->bins, false);
    lks_write_close(w);
    lks_write_open(w, "HistogramBinning");
    lks_write_number(w, "NBins", cdf->bins);
    lks_write_values(w, cdf->edge, cdf->bins + 1, true);
    for (int open = 4; open > 0; open--)
        lks_write_close(w);
}

static void write_step(lks_writer *w, const lks_model *model, const lks_transform *step)
{
    lks_write_open(w, "Transform");
    lks_write_text(w, "Name", lks_xml_transform_names[step->kind]);
    if (lks_transform_rescales(step->kind))
        lks_write_text(w, "UseOffsetOrNot", "UseOffset");
    if (step->kind == LKS_TRANSFORM_STANDARDISE)
        lks_write_number(w, LKS_XML_STANDARDISE, 1);
    if (step->cdf != nullptr)
        lks_write_text(w, "FlatOrGauss", step->kind == LKS_TRANSFORM_GAUSS ? "Gauss" : "Flat");
    lks_write_open(w, "Selection");
    write_columns(w, model, step, "Input", "NInputs");
    write_columns(w, model, step, "Output", "NOutputs");
    lks_write_close(w);
    if (lks_transform_rescales(step->kind))
        write_ranges(w, step);
    else if (step->kind == LKS_TRANSFORM_DECORRELATE)
        write_decorrelation(w, step);
    else if (step->kind == LKS_TRANSFORM_PCA)
        write_components(w, step);
    for (int i = 0; step->cdf != nullptr && i < step->count; i++)
        write_distribution(w, &step->cdf[i], i);
    lks_write_close(w);
}

void lks_write_xml_transforms(lks_writer *w, const lks_model *model)
{
    lks_write_open(w, "Transformations");
    lks_write_number(w, "NTransformations", model->transforms.step_count);
    for (int s = 0; s < model->transforms.step_count; s++)
        write_step(w, model, &model->transforms.step[s]);
    lks_write_close(w);
}
