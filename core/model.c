#include "core/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void free_variable(lks_variable *variable)
{
    free(variable->expression);
    free(variable->label);
    free(variable->title);
    free(variable->unit);
    free(variable->internal);
    free(variable->type);
}

/* Room for one more item, in an array that doubles whenever its count is a power of two. */
static void *grow(void *items, int count, size_t size)
{
    if ((count & (count - 1)) != 0)
        return items;
    return realloc(items, (count == 0 ? 1 : 2 * (size_t)count) * size);
}

lks_status lks_variables_add_copy(lks_variables *list, const lks_variable *variable, lks_error *err)
{
    if (list->count == LKS_MAX_EVENT_VALUES)
        return lks_fail(err, LKS_ERR_INPUT, "there are more than %d variables", LKS_MAX_EVENT_VALUES);
    lks_variable *items = grow(list->item, list->count, sizeof *items);
    if (items == nullptr)
        return lks_out_of_memory(err);
    list->item = items;
    lks_variable copy = {
        strdup(variable->expression), strdup(variable->label), strdup(variable->title), strdup(variable->unit),
        strdup(variable->internal),   strdup(variable->type),  variable->min,           variable->max};
    if (!copy.expression || !copy.label || !copy.title || !copy.unit || !copy.internal || !copy.type) {
        free_variable(&copy);
        return lks_out_of_memory(err);
    }
    items[list->count++] = copy;
    return LKS_OK;
}

lks_status lks_variables_add(lks_variables *list, const char *name, lks_error *err)
{
    char *text = (char *)name;
    return lks_variables_add_copy(list, &(lks_variable){text, text, text, "", text, "F", 0, 0}, err);
}

static void free_variables(lks_variables *list)
{
    for (int i = 0; i < list->count; i++)
        free_variable(&list->item[i]);
    free(list->item);
}

lks_status lks_model_add_class(lks_model *model, const char *name, lks_error *err)
{
    char **classes = grow((void *)model->classes, model->class_count, sizeof *classes);
    if (classes == nullptr)
        return lks_out_of_memory(err);
    model->classes = classes;
    classes[model->class_count] = strdup(name);
    if (classes[model->class_count] == nullptr)
        return lks_out_of_memory(err);
    model->class_count++;
    return LKS_OK;
}

void lks_model_free(lks_model *model)
{
    lks_net_free(&model->net);
    free_variables(&model->variables);
    free_variables(&model->spectators);
    free_variables(&model->targets);
    for (int i = 0; i < model->class_count; i++)
        free(model->classes[i]);
    free((void *)model->classes);
    lks_chain_free(&model->transforms);
    lks_pairs_free(&model->info);
    lks_pairs_free(&model->options);
    *model = (lks_model){};
}

const lks_variable *lks_model_column(const lks_model *model, int column)
{
    int variables = model->variables.count;
    return column < variables ? &model->variables.item[column] : &model->targets.item[column - variables];
}

int lks_model_outputs(const lks_model *model)
{
    if (model->task == LKS_BINARY)
        return 1;
    if (model->task == LKS_AUTOENCODER)
        return model->variables.count;
    return model->task == LKS_MULTICLASS ? model->class_count : model->targets.count;
}

int lks_model_scores(const lks_model *model)
{
    return model->task == LKS_AUTOENCODER ? 1 : lks_model_outputs(model);
}

const char *lks_model_score_name(const lks_model *model, int k)
{
    if (model->task == LKS_AUTOENCODER)
        return "Anomaly";
    return model->task == LKS_REGRESSION ? model->targets.item[k].expression
                                         : model->classes[k + (model->task == LKS_BINARY)];
}

int lks_model_row_width(const lks_model *model, bool labelled)
{
    int labels = model->task == LKS_REGRESSION ? model->targets.count : 1;
    return model->variables.count + (labelled ? labels + 1 : 0);
}

void lks_model_prepare(const lks_model *model, float *rows, int64_t count, bool labelled)
{
    lks_chain_apply(&model->transforms, model->transforms.step_count, rows, count, lks_model_row_width(model, labelled),
                    labelled);
}

static void softmax(float *z, int width)
{
    float top = z[0];
    for (int k = 1; k < width; k++)
        top = z[k] > top ? z[k] : top;
    double sum = 0;
    for (int k = 0; k < width; k++) {
        z[k] = expf(z[k] - top);
        sum += z[k];
    }
    for (int k = 0; k < width; k++)
        z[k] = (float)(z[k] / sum);
}

void lks_model_finish(const lks_model *model, float *outputs, int64_t count)
{
    int width = lks_model_outputs(model);
    if (model->task == LKS_REGRESSION)
        lks_chain_invert_targets(&model->transforms, outputs, count);
    else if (model->task == LKS_MULTICLASS)
        for (int64_t i = 0; i < count; i++)
            softmax(outputs + i * width, width);
    else if (model->task == LKS_BINARY || model->loss == LKS_CROSSENTROPY)
        for (int64_t i = 0; i < count * width; i++)
            outputs[i] = 1 / (1 + expf(-outputs[i]));
}
