/* The Transformations section. Like TMVA's Reader, it takes the last set of parameters: that of all classes. */
#include "core/options/words.h"
#include "io/xml/reader.h"

#include <float.h>
#include <libxml/hash.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BINS = 1 << 20 };

/* Hands out each column of a model once, by its type and label. Columns that share a label come in
 * turn. */
typedef struct {
    xmlHashTable *first; /* points into `next`, at the first column not yet taken */
    int *next;           /* the following column of the same label, or -1 */
} finder;

static const char *type_of(const lks_model *model, int column)
{
    return column < model->variables.count ? "Variable" : "Target";
}

static lks_status index_columns(const lks_model *model, finder *f, lks_error *err)
{
    int total = model->variables.count + model->targets.count;
    *f = (finder){xmlHashCreate(total), calloc((size_t)total, sizeof *f->next)};
    if (f->first == nullptr || f->next == nullptr)
        return lks_out_of_memory(err);
    for (int c = total - 1; c >= 0; c--) {
        const xmlChar *label = BAD_CAST lks_model_column(model, c)->label, *type = BAD_CAST type_of(model, c);
        const int *later = xmlHashLookup2(f->first, label, type);
        f->next[c] = later != nullptr ? (int)(later - f->next) : -1;
        if (xmlHashUpdateEntry2(f->first, label, type, &f->next[c], nullptr) != 0)
            return lks_out_of_memory(err);
    }
    return LKS_OK;
}

static lks_status take_column(finder *f, const xmlNode *input, int *column, lks_error *err)
{
    const char *label = nullptr, *type = nullptr;
    LKS_TRY(lks_read_text(input, "Label", &label, err));
    LKS_TRY(lks_read_text(input, "Type", &type, err));
    const int *entry = xmlHashLookup2(f->first, BAD_CAST label, BAD_CAST type);
    if (entry == nullptr)
        return lks_refuse(input, err,
                          "the model has no %.20s \"%.80s\" for the transform to take, or it is taken twice", type,
                          label);
    *column = (int)(entry - f->next);
    if (*entry >= 0 && lks_is_for_reader(input))
        return lks_refuse(
            input, err,
            "several variables are labelled \"%.80s\", and TMVA's Reader takes the first for each of them, "
            "so its scores are not the trained net's; train the array without VarTransform",
            label);
    xmlHashUpdateEntry2(f->first, BAD_CAST label, BAD_CAST type, *entry >= 0 ? &f->next[*entry] : nullptr, nullptr);
    return LKS_OK;
}

static lks_status find_columns(const xmlNode *list, const lks_model *model, int *columns, lks_error *err)
{
    finder f;
    lks_status status = index_columns(model, &f, err);
    for (const xmlNode *input = lks_first_child(list, nullptr); input && status == LKS_OK;
         input = lks_next_sibling(input, nullptr))
        status = take_column(&f, input, columns++, err);
    xmlHashFree(f.first, nullptr);
    free(f.next);
    return status;
}

static lks_status add_step(const xmlNode *element, lks_transform_kind kind, lks_model *model, lks_error *err)
{
    const xmlNode *selection = nullptr, *inputs = nullptr, *outputs = nullptr;
    int count = 0, output_count = 0;
    LKS_TRY(lks_read_child(element, "Selection", &selection, err));
    LKS_TRY(lks_read_child(selection, "Input", &inputs, err));
    LKS_TRY(lks_read_child(selection, "Output", &outputs, err));
    LKS_TRY(lks_read_count(inputs, "NInputs", nullptr, &count, err));
    LKS_TRY(lks_read_count(outputs, "NOutputs", nullptr, &output_count, err));
    int *columns = calloc((size_t)count + (size_t)output_count + 1, sizeof *columns);
    lks_status status = columns != nullptr ? find_columns(inputs, model, columns, err) : lks_out_of_memory(err);
    if (status == LKS_OK)
        status = find_columns(outputs, model, columns + count, err);
    if (status == LKS_OK && (count != output_count || memcmp(columns, columns + count, count * sizeof *columns) != 0))
        status = lks_refuse(outputs, err, "the transform's outputs are not its inputs");
    if (status == LKS_OK)
        status = lks_at_line(element, lks_chain_add(&model->transforms, kind, columns, count, err), err);
    free(columns);
    return status;
}

static lks_status read_ranges(const xmlNode *element, lks_transform *step, lks_error *err)
{
    const xmlNode *set = nullptr, *ranges = nullptr;
    if (strcmp(lks_attribute(element, "UseOffsetOrNot", "UseOffset"), "UseOffset") != 0)
        return lks_refuse(element, err, "Normalize without its offset is not supported");
    LKS_TRY(lks_read_child(element, "Class", &set, err));
    LKS_TRY(lks_read_child(set, "Ranges", &ranges, err));
    const xmlNode *range = lks_first_child(ranges, "Range");
    for (int i = 0; i < step->count; i++, range = lks_next_sibling(range, "Range")) {
        double low = 0, high = 0;
        if (range == nullptr)
            return lks_refuse(ranges, err, "Ranges holds %d, but needs %d", i, step->count);
        LKS_TRY(lks_read_expected(range, "Index", i, err));
        LKS_TRY(lks_read_number(range, "Min", &low, err));
        LKS_TRY(lks_read_number(range, "Max", &high, err));
        step->low[i] = (float)low;
        step->high[i] = (float)high;
        float width = step->high[i] - step->low[i];
        if (!(width >= FLT_MIN && width <= FLT_MAX))
            return lks_refuse(range, err, "the range from %g to %g cannot be normalised; was the variable constant?",
                              low, high);
    }
    return LKS_OK;
}

static lks_status read_decorrelation(const xmlNode *element, lks_transform *step, lks_error *err)
{
    const xmlNode *matrix = nullptr;
    LKS_TRY(lks_read_child(element, "Matrix", &matrix, err));
    return lks_read_matrix(matrix, step->matrix, step->count, step->count, true, err);
}

static lks_status read_components(const xmlNode *element, lks_transform *step, lks_error *err)
{
    const xmlNode *mean = nullptr, *vectors = nullptr;
    int64_t n = step->count;
    LKS_TRY(lks_read_child(element, "Statistics", &mean, err));
    LKS_TRY(lks_read_child(element, "Eigenvectors", &vectors, err));
    LKS_TRY(lks_read_values(mean, step->mean, n, true, err));
    LKS_TRY(lks_read_values(vectors, step->matrix, n * n, true, err));
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < i; j++) {
            double value = step->matrix[i * n + j];
            step->matrix[i * n + j] = step->matrix[j * n + i];
            step->matrix[j * n + i] = value;
        }
    return LKS_OK;
}

static lks_status read_edges(const xmlNode *pdf, const xmlNode *histogram, lks_cdf *cdf, lks_error *err)
{
    int equal = 0;
    LKS_TRY(lks_read_whole(histogram, "HasEquidistantBins", 0, 1, &equal, err));
    if (!equal) {
        const xmlNode *binning = nullptr;
        LKS_TRY(lks_read_child(pdf, "HistogramBinning", &binning, err));
        return lks_read_values(binning, cdf->edge, cdf->bins + 1, true, err);
    }
    double low = 0, high = 0;
    LKS_TRY(lks_read_number(histogram, "XMin", &low, err));
    LKS_TRY(lks_read_number(histogram, "XMax", &high, err));
    for (int i = 0; i <= cdf->bins; i++)
        cdf->edge[i] = low + (high - low) * i / cdf->bins;
    return LKS_OK;
}

static lks_status read_distribution(const xmlNode *variable, lks_cdf *cdf, lks_error *err)
{
    const xmlNode *set = nullptr, *pdf = nullptr, *histogram = nullptr;
    int bins = 0;
    LKS_TRY(lks_read_child(variable, nullptr, &set, err));
    LKS_TRY(lks_read_child(set, "PDF", &pdf, err));
    LKS_TRY(lks_read_child(pdf, "Histogram", &histogram, err));
    LKS_TRY(lks_read_expected(pdf, "InterpolMethod", 1, err));
    LKS_TRY(lks_read_whole(histogram, "NBins", 2, MAX_BINS, &bins, err));
    LKS_TRY(lks_cdf_allocate(cdf, bins, err));
    LKS_TRY(lks_read_values(histogram, cdf->content, bins, false, err));
    LKS_TRY(read_edges(pdf, histogram, cdf, err));
    bool rises = cdf->edge[bins] > cdf->edge[0] && isfinite(cdf->edge[bins] - cdf->edge[0]);
    for (int i = 0; i < bins; i++)
        rises = rises && cdf->edge[i + 1] >= cdf->edge[i];
    if (!rises)
        return lks_refuse(histogram, err, "the edges of the histogram's bins do not rise");
    lks_cdf_sample(cdf);
    return LKS_OK;
}

static lks_status read_distributions(const xmlNode *element, lks_transform *step, lks_error *err)
{
    const xmlNode *variable = lks_first_child(element, "Variable");
    for (int i = 0; i < step->count; i++, variable = lks_next_sibling(variable, "Variable")) {
        if (variable == nullptr)
            return lks_refuse(element, err, "the transform holds %d distributions, but needs %d", i, step->count);
        LKS_TRY(lks_read_expected(variable, "VarIndex", i, err));
        LKS_TRY(read_distribution(variable, &step->cdf[i], err));
    }
    return LKS_OK;
}

static lks_status read_kind(const xmlNode *element, int *kind, lks_error *err)
{
    const char *name = nullptr;
    LKS_TRY(lks_read_text(element, "Name", &name, err));
    if ((*kind = lks_word_find(name, lks_xml_transform_names)) < 0)
        return lks_refuse(element, err, "unknown transform \"%.80s\"", name);
    if (*kind == LKS_TRANSFORM_NORMALISE && lks_attribute(element, LKS_XML_STANDARDISE, nullptr) != nullptr)
        *kind = LKS_TRANSFORM_STANDARDISE;
    if (*kind != LKS_TRANSFORM_GAUSS)
        return LKS_OK;
    int flat = 0;
    LKS_TRY(lks_read_text(element, "FlatOrGauss", &name, err));
    lks_status status =
        lks_word_choose("FlatOrGauss", name, (const char *const[]){"Gauss", "Flat", nullptr}, &flat, err);
    *kind = flat ? LKS_TRANSFORM_UNIFORM : LKS_TRANSFORM_GAUSS;
    return lks_at_line(element, status, err);
}

static lks_status read_step(const xmlNode *element, lks_model *model, lks_error *err)
{
    int kind = 0;
    LKS_TRY(read_kind(element, &kind, err));
    LKS_TRY(add_step(element, (lks_transform_kind)kind, model, err));
    lks_transform *step = &model->transforms.step[model->transforms.step_count - 1];
    if (lks_transform_rescales(step->kind))
        return read_ranges(element, step, err);
    if (lks_transform_mixes(step->kind))
        return (step->kind == LKS_TRANSFORM_PCA ? read_components : read_decorrelation)(element, step, err);
    return read_distributions(element, step, err);
}

/* TMVA counts identities among the transforms, but writes nothing for them. */
static bool may_hold_identity(const lks_model *model)
{
    const char *option = lks_pairs_get(&model->options, "VarTransform");
    return option != nullptr && strchr(option, 'I') != nullptr;
}

lks_status lks_read_transforms(const xmlNode *section, lks_model *model, lks_error *err)
{
    int count = 0;
    model->transforms = (lks_chain){.variables = model->variables.count, .targets = model->targets.count};
    if (section != nullptr && !may_hold_identity(model))
        LKS_TRY(lks_read_count(section, "NTransformations", nullptr, &count, err));
    for (const xmlNode *element = lks_first_child(section, nullptr); element;
         element = lks_next_sibling(element, nullptr)) {
        LKS_TRY(read_step(element, model, err));
        if (lks_is_for_reader(element) && lks_chain_target_steps(&model->transforms, model->transforms.step_count) > 1)
            lks_chain_spare_targets(&model->transforms);
    }
    return LKS_OK;
}
