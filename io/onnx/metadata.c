/* What a graph records of the model that it came from, and the outline of a model that is made from that. */
#include "core/tensor/tensor.h"
#include "core/util.h"
#include "io/onnx/writer.h"

#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Lists are JSON arrays of names. */
#define PREFIX "lockstep."
#define FORMAT PREFIX "onnx_format"
#define VARIABLES PREFIX "variables"
#define OUTPUTS PREFIX "outputs"
#define NAMED PREFIX "named_inputs"
#define MASKED PREFIX "masked_inputs"
#define FORMAT_VERSION "1"

static void set_text(lks_onnx *onnx, const char *key, const char *text)
{
    for (size_t i = 0; i < onnx->model->n_metadata_props; i++) {
        if (strcmp(onnx->model->metadata_props[i]->key, key) == 0)
            return;
    }
    Onnx__StringStringEntryProto *entry = LKS_MESSAGE(&onnx->scope, string_string_entry_proto);
    entry->key = lks_scope_print(&onnx->scope, "%s", key);
    entry->value = lks_scope_print(&onnx->scope, "%s", text);
    LKS_APPEND(&onnx->scope, onnx->model, metadata_props, entry);
}

static void set_list(lks_onnx *onnx, const char *key, const char *const *names, int count)
{
    enum { LONGEST_ESCAPE = 6, PUNCTUATION = 8 };
    int64_t room = PUNCTUATION;
    for (int i = 0; i < count; i++)
        room += LONGEST_ESCAPE * (int64_t)strlen(names[i]) + PUNCTUATION;
    char *text = lks_scope_new(&onnx->scope, room, 1);
    cJSON *list = cJSON_CreateStringArray(names, count);
    bool printed = list && cJSON_PrintPreallocated(list, text, (int)lks_min(room, INT32_MAX), false);
    cJSON_Delete(list);
    if (!printed)
        lks_scope_check(&onnx->scope, lks_out_of_memory(onnx->scope.err));
    set_text(onnx, key, text);
}

static void set_variables(lks_onnx *onnx, const char *key, const lks_variables *list)
{
    const char **names = lks_scope_new(&onnx->scope, list->count, sizeof *names);
    for (int i = 0; i < list->count; i++)
        names[i] = list->item[i].expression;
    set_list(onnx, key, names, list->count);
}

void lks_onnx_set_metadata(lks_onnx *onnx, const lks_model *model, lks_scorer_output output)
{
    const char **scores = lks_scope_new(&onnx->scope, lks_model_scores(model), sizeof *scores);
    for (int k = 0; k < lks_model_scores(model); k++)
        scores[k] = lks_model_score_name(model, k);
    const char *named[LKS_MAX_INPUTS], *masked[LKS_MAX_INPUTS];
    int masks = 0;
    for (int k = 0; k < model->net.named_count; k++) {
        named[k] = masked[masks] = model->net.named[k].name;
        masks += model->net.named[k].masked;
    }
    set_text(onnx, FORMAT, FORMAT_VERSION);
    set_text(onnx, PREFIX "task", lks_task_names[model->task]);
    set_variables(onnx, VARIABLES, &model->variables);
    if (output == LKS_GIVE_RECONSTRUCTION)
        set_variables(onnx, OUTPUTS, &model->variables);
    else if (output == LKS_GIVE_SCORES)
        set_list(onnx, OUTPUTS, scores, lks_model_scores(model));
    set_list(onnx, NAMED, named, model->net.named_count);
    set_list(onnx, MASKED, masked, masks);
    for (const lks_pair *pair = model->info.item; pair < model->info.item + model->info.count; pair++) {
        if (strncmp(pair->key, PREFIX, strlen(PREFIX)) == 0)
            set_text(onnx, pair->key, pair->value);
    }
}

static lks_status get_list(const lks_onnx *onnx, const char *key, lks_variables *names, lks_error *err)
{
    const char *text = lks_pairs_get(&onnx->facts.metadata, key);
    cJSON *list = cJSON_Parse(text ? text : "[]");
    bool sound = cJSON_IsArray(list);
    lks_status status = LKS_OK;
    for (const cJSON *item = sound ? list->child : nullptr; item && sound && status == LKS_OK; item = item->next) {
        if ((sound = cJSON_IsString(item)))
            status = lks_variables_add(names, item->valuestring, err);
    }
    cJSON_Delete(list);
    return sound ? status : lks_fail(err, LKS_ERR_INPUT, "its metadata %s is not a JSON list of names", key);
}

lks_status lks_onnx_names(const lks_onnx *onnx, lks_model *model, lks_error *err)
{
    const char *format = lks_pairs_get(&onnx->facts.metadata, FORMAT);
    if (format && strcmp(format, FORMAT_VERSION) != 0)
        return lks_fail(err, LKS_ERR_INPUT, "its metadata has format %.20s, so it needs a newer lockstep", format);
    LKS_TRY(get_list(onnx, VARIABLES, &model->variables, err));
    return get_list(onnx, OUTPUTS, &model->targets, err);
}

static bool lists(const lks_variables *names, const char *name)
{
    for (int i = 0; i < names->count; i++) {
        if (strcmp(names->item[i].expression, name) == 0)
            return true;
    }
    return false;
}

/* Axes past the limit join the last. */
static lks_shape event_shape(const lks_onnx_input *input)
{
    lks_shape shape = {(int)lks_max(lks_min(input->rank - 1, LKS_MAX_AXES), 1), {1}};
    for (int axis = 1; axis < input->rank; axis++)
        shape.dim[lks_min(axis, LKS_MAX_AXES) - 1] = input->dim[axis] * (axis > LKS_MAX_AXES ? shape.dim[2] : 1);
    return shape;
}

/* Masks follow the other inputs, in the graph and in an event's values alike. */
static lks_status name_inputs(const lks_onnx *onnx, const lks_variables *masked, lks_model *model, lks_error *err)
{
    for (int k = 0; k < onnx->facts.input_count - masked->count; k++) {
        const lks_onnx_input *input = &onnx->facts.input[k];
        char name[LKS_NAME_SIZE];
        snprintf(name, sizeof name, "%s", input->name);
        for (char *c = name; *c; c++)
            *c = strchr(LKS_NAME_LETTERS, *c) ? *c : '_';
        LKS_TRY(lks_net_add_input(&model->net, name, event_shape(input), lists(masked, name), err));
    }
    return LKS_OK;
}

static lks_status outline_inputs(const lks_onnx *onnx, lks_model *model, lks_error *err)
{
    lks_model lists_only = {};
    lks_variables *named = &lists_only.variables, *masked = &lists_only.targets;
    lks_status status = get_list(onnx, NAMED, named, err);
    status = status == LKS_OK ? get_list(onnx, MASKED, masked, err) : status;
    model->net.input = event_shape(onnx->facts.input);
    if (status == LKS_OK && (named->count > 0 || onnx->facts.input_count > 1))
        status = name_inputs(onnx, masked, model, err);
    lks_model_free(&lists_only);
    return status;
}

static int64_t event_values(const lks_tape_port *ports, int count, int64_t events)
{
    int64_t values = 0;
    for (int i = 0; i < count; i++)
        values += lks_tensor_size(ports[i].tensor) / events;
    return values;
}

static lks_status name_outputs(const lks_tape *tape, int64_t events, lks_variables *names, lks_error *err)
{
    for (const lks_tape_port *port = tape->output; port < tape->output + tape->output_count; port++) {
        for (int64_t i = 0, count = event_values(port, 1, events); i < count; i++) {
            char name[256];
            snprintf(name, sizeof name, count > 1 ? "%.200s[%lld]" : "%.200s", port->name, (long long)i);
            LKS_TRY(lks_variables_add(names, name, err));
        }
    }
    return LKS_OK;
}

static lks_status outline(const lks_onnx *onnx, const lks_routine *routine, lks_model *model, lks_error *err)
{
    int64_t events;
    const lks_tape *tape = lks_routine_widest(routine, &events);
    int64_t inputs = event_values(tape->input, tape->input_count, events);
    int64_t outputs = event_values(tape->output, tape->output_count, events);
    if (routine->whole)
        return lks_fail(err, LKS_ERR_INPUT, "its first axis is not the event; use predict --whole");
    if (lks_min(inputs, outputs) < 1 || lks_max(inputs, outputs) > LKS_MAX_EVENT_VALUES)
        return lks_fail(err, LKS_ERR_INPUT, "an event has %lld inputs and %lld outputs, but needs 1 to %d of each",
                        (long long)inputs, (long long)outputs, LKS_MAX_EVENT_VALUES);
    model->task = LKS_REGRESSION;
    LKS_TRY(lks_onnx_names(onnx, model, err));
    LKS_TRY(outline_inputs(onnx, model, err));
    if (model->targets.count == 0)
        LKS_TRY(name_outputs(tape, events, &model->targets, err));
    if (model->targets.count != outputs || lks_shape_size(model->net.input) != inputs ||
        (model->variables.count > 0 && model->variables.count != inputs))
        return lks_fail(err, LKS_ERR_INPUT,
                        "its metadata does not fit its graph; if you changed the graph, remove "
                        "the entries that start with " PREFIX);
    for (int i = 0; i < onnx->facts.metadata.count; i++)
        LKS_TRY(lks_pairs_set(&model->info, onnx->facts.metadata.item[i].key, onnx->facts.metadata.item[i].value, err));
    return LKS_OK;
}

lks_status lks_onnx_outline(const lks_onnx *onnx, const lks_routine *routine, lks_model *model, lks_error *err)
{
    lks_status status = outline(onnx, routine, model, err);
    if (status != LKS_OK)
        lks_error_prefix(err, "%s", onnx->facts.name);
    return status;
}
