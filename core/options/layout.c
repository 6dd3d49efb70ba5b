/* Layout: layers separated by commas, fields by |. A layer's schema says what its fields are. */
#include "core/options/formula.h"
#include "core/options/parts.h"
#include "core/options/text.h"
#include "core/options/words.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_WORDS = 64 };

typedef struct {
    const lks_layer *layer;
    double attr[LKS_MAX_ATTRS];
    bool activation_given;
    const char *width; /* a DENSE's formula; NULL if there is none */
    const char *name, *source[LKS_MAX_INPUTS];
    int source_count;
} entry;

typedef struct {
    char *text; /* the entries point into it */
    entry *entry;
    int count;
} layout;

static const lks_layer *find_layer(const char *keyword)
{
    for (int i = 0; i < lks_layer_count(); i++)
        if (strcasecmp(keyword, lks_layer_at(i)->keyword) == 0)
            return lks_layer_at(i);
    return nullptr;
}

/* A field such as TANHDENSE is the end of one layer and the start of the next. */
static lks_status refuse_run_on(const char *field, lks_error *err)
{
    size_t length = strlen(field);
    for (int i = 0; i < lks_layer_count(); i++) {
        const char *keyword = lks_layer_at(i)->keyword;
        if (length >= strlen(keyword) && strcasecmp(field + length - strlen(keyword), keyword) == 0)
            return lks_fail(err, LKS_ERR_INPUT, "\"%.80s\": missing comma before %s", field, keyword);
    }
    return LKS_OK;
}

static bool is_word(const char *field)
{
    return isalpha((unsigned char)field[0]) && isalpha((unsigned char)field[1]) && strchr(field, '(') == nullptr;
}

static lks_status refuse_first_word(const char *field, lks_error *err)
{
    const char *words[MAX_WORDS] = {};
    int count = 0;
    for (int i = 0; i < lks_layer_count(); i++)
        words[count++] = lks_layer_at(i)->keyword;
    for (int i = 0; i < LKS_ACTIVATION_COUNT; i++)
        words[count++] = lks_activation_names[i];
    return lks_word_choose("layer", field, words, &count, err);
}

static lks_status read_word(const lks_attr *rule, const char *field, double *attr, lks_error *err)
{
    int index = 0;
    LKS_TRY(
        lks_word_choose(rule->words == lks_activation_names ? "activation" : "word", field, rule->words, &index, err));
    *attr = index;
    return LKS_OK;
}

/* @name or <name. */
static lks_status read_link(entry *e, const char *field, lks_error *err)
{
    if (field[0] == '@' && e->name != nullptr)
        return lks_fail(err, LKS_ERR_INPUT, "\"%.80s\" is a second name; is a comma missing?", field);
    if (field[0] == '<' && e->source_count == LKS_MAX_INPUTS)
        return lks_fail(err, LKS_ERR_INPUT, "it may have at most %d inputs", LKS_MAX_INPUTS);
    *(field[0] == '@' ? &e->name : &e->source[e->source_count++]) = field + 1;
    return LKS_OK;
}

/* The width and the activation come in either order. */
static lks_status read_dense_field(entry *e, const char *field, lks_error *err)
{
    bool word = is_word(field);
    if (word ? e->activation_given : e->width != nullptr)
        return lks_fail(err, LKS_ERR_INPUT, "\"%.80s\" is a second %s; is a comma missing?", field,
                        word ? "activation" : "width");
    if (word) {
        e->activation_given = true;
        return read_word(&e->layer->schema[LKS_DENSE_ACTIVATION], field, &e->attr[LKS_DENSE_ACTIVATION], err);
    }
    double width = 0;
    e->width = field;
    return lks_formula_evaluate(field, 1, &width, err);
}

static lks_status refuse_field_count(const lks_layer *layer, const char *fault, lks_error *err)
{
    char form[256] = "";
    for (int i = 0; i < layer->attr_count; i++)
        snprintf(form + strlen(form), sizeof form - strlen(form), "|%s", layer->schema[i].name);
    return lks_fail(err, LKS_ERR_INPUT, "it has too %s fields; the form is %s%s", fault, layer->keyword, form);
}

static lks_status read_field(entry *e, int position, const char *field, lks_error *err)
{
    LKS_TRY(refuse_run_on(field, err));
    if (e->layer == &lks_layer_dense)
        return read_dense_field(e, field, err);
    if (e->layer == &lks_layer_reshape && is_word(field)) {
        e->attr[LKS_RESHAPE_FLAT] = 1;
        return lks_word_choose("word", field, (const char *const[]){"FLAT", nullptr}, &position, err);
    }
    if (position >= e->layer->attr_count)
        return refuse_field_count(e->layer, "many", err);
    const lks_attr *rule = &e->layer->schema[position];
    if (rule->type == LKS_ATTR_WORD)
        return read_word(rule, field, &e->attr[position], err);
    if (lks_word_find(field, lks_activation_names) >= 0 && rule->required)
        return refuse_field_count(e->layer, "few", err);
    lks_status status = (rule->type == LKS_ATTR_REAL ? lks_text_real : lks_text_whole)(field, rule->min, rule->max,
                                                                                       &e->attr[position], err);
    if (status != LKS_OK)
        lks_error_prefix(err, "%s", rule->name);
    return status;
}

static lks_status read_entry(entry *e, char *text, lks_error *err)
{
    char *field = lks_text_next(&text, "|");
    if (field == nullptr)
        return lks_fail(err, LKS_ERR_INPUT, "it is empty");
    e->layer = find_layer(field);
    if (e->layer != nullptr) {
        field = lks_text_next(&text, "|");
    } else if (is_word(field) && lks_word_find(field, lks_activation_names) < 0) {
        LKS_TRY(refuse_run_on(field, err));
        return refuse_first_word(field, err);
    } else {
        e->layer = &lks_layer_dense;
    }
    for (int i = 0; i < e->layer->attr_count; i++)
        e->attr[i] = e->layer->schema[i].fallback;
    int given = 0;
    for (; field != nullptr; field = lks_text_next(&text, "|"))
        LKS_TRY(field[0] == '@' || field[0] == '<' ? read_link(e, field, err) : read_field(e, given++, field, err));
    if (e->layer != &lks_layer_dense && given < e->layer->attr_count && e->layer->schema[given].required)
        return refuse_field_count(e->layer, "few", err);
    return LKS_OK;
}

static void free_layout(layout *l)
{
    free(l->text);
    free(l->entry);
}

/* Call free_layout afterwards, whatever fails. */
static lks_status read_layout(const char *text, layout *l, lks_error *err)
{
    *l = (layout){strdup(text), calloc(LKS_MAX_LAYERS, sizeof *l->entry), 0};
    if (l->text == nullptr || l->entry == nullptr)
        return lks_out_of_memory(err);
    char *rest = l->text;
    for (char *part; (part = lks_text_next(&rest, ",")) != nullptr; l->count++) {
        if (l->count == LKS_MAX_LAYERS)
            return lks_fail(err, LKS_ERR_INPUT, "a net may have at most %d layers", LKS_MAX_LAYERS);
        entry *e = &l->entry[l->count];
        lks_status status = read_entry(e, part, err);
        if (status != LKS_OK) {
            lks_error_prefix(err, e->layer != nullptr ? "layer %d (%s)" : "layer %d", l->count,
                             e->layer != nullptr ? e->layer->keyword : "");
            return status;
        }
    }
    return l->count > 0 ? LKS_OK : lks_fail(err, LKS_ERR_INPUT, "a value is missing");
}

lks_status lks_layout_check(const char *text, lks_error *err)
{
    layout l;
    lks_status status = read_layout(text, &l, err);
    free_layout(&l);
    return status;
}

static bool describes_graph(const layout *l)
{
    bool graph = false;
    for (const entry *e = l->entry; e < l->entry + l->count; e++)
        graph = graph || e->source_count > 0 || e->layer == &lks_layer_slice || e->layer == &lks_layer_reduce;
    return graph;
}

bool lks_layout_is_graph(const char *text)
{
    layout l;
    lks_error err;
    bool graph = read_layout(text, &l, &err) == LKS_OK && describes_graph(&l);
    free_layout(&l);
    return graph;
}

/* The data's shape as the first layer that cares about shapes would take it. */
static lks_shape shape_for(const layout *l, lks_shape data)
{
    const entry *first = l->entry;
    while (first->layer == &lks_layer_bnorm && first < l->entry + l->count - 1)
        first++;
    int64_t size = lks_shape_size(data);
    if (first->layer == &lks_layer_dense)
        return (lks_shape){1, {size}};
    if (lks_layer_is_recurrent(first->layer) && data.axes == 1 &&
        first->attr[LKS_RNN_STEPS] * first->attr[LKS_RNN_INPUT] == (double)size)
        return lks_shape_from_image((int64_t)first->attr[LKS_RNN_STEPS], 1, (int64_t)first->attr[LKS_RNN_INPUT]);
    bool grey = data.axes == 2 || (data.axes == 3 && data.dim[2] == 1);
    if ((first->layer == &lks_layer_conv || first->layer == &lks_layer_maxpool) && grey)
        return lks_shape_from_image(1, data.dim[0], data.dim[1]);
    data = lks_shape_as_image(data);
    return lks_shape_from_image(data.dim[0], data.dim[1], data.dim[2]);
}

static bool picks_its_input_shape(const layout *l)
{
    return l->entry->layer == &lks_layer_conv || l->entry->layer == &lks_layer_maxpool ||
           lks_layer_is_recurrent(l->entry->layer);
}

static lks_status settle_input(lks_options *options, const layout *l, lks_shape data, lks_model *model, lks_error *err)
{
    if (model->net.named_count > 0 && options->input.axes > 0)
        return lks_fail(
            err, LKS_ERR_INPUT,
            "InputLayout: named and masked inputs take their shapes from the data; leave it out, or use RESHAPE");
    if (model->net.named_count > 0)
        return LKS_OK;
    if (describes_graph(l) && options->input.axes == 0 && !picks_its_input_shape(l))
        return lks_net_add_input(&model->net, "x", data, false, err);
    lks_shape input = model->net.input = options->input.axes > 0 ? options->input : shape_for(l, data);
    if (lks_shape_size(input) != model->variables.count)
        return lks_fail(err, LKS_ERR_INPUT,
                        "InputLayout: %s holds %lld values, but the data has %d an event, of shape %s; correct it, or "
                        "leave it out",
                        lks_shape_format(input).text, (long long)lks_shape_size(input), model->variables.count,
                        lks_shape_format(data).text);
    if (options->input.axes == 0 && input.axes == 3 && input.dim[0] == input.dim[1] && input.dim[2] < input.dim[0])
        return lks_options_note(options, "input", err,
                                "the shape %s is taken as channels x rows x columns; if the channels are stored last, "
                                "move them first",
                                lks_shape_format(input).text);
    return LKS_OK;
}

static lks_status settle_width(entry *e, const lks_model *model, lks_error *err)
{
    double width = 0;
    if (e->width != nullptr)
        LKS_TRY(lks_formula_evaluate(e->width, model->variables.count, &width, err));
    if (width != 0 && !(width >= 1 && width <= LKS_MAX_EVENT_VALUES))
        return lks_fail(err, LKS_ERR_INPUT, "the width \"%.80s\" comes to %.12g, but must be from 1 to %d", e->width,
                        width, LKS_MAX_EVENT_VALUES);
    e->attr[LKS_DENSE_WIDTH] = width == 0 ? lks_model_outputs(model) : trunc(width);
    return LKS_OK;
}

static lks_status link_entry(const entry *e, lks_net *net, lks_error *err)
{
    lks_sources sources = {e->source_count, {0}};
    int index = net->node_count;
    lks_status status = LKS_OK;
    for (int i = 0; i < sources.count && status == LKS_OK; i++)
        status = lks_net_find(net, e->source[i], &sources.index[i], err);
    if (status == LKS_OK) {
        LKS_TRY(lks_net_add(net, e->layer, e->attr, sources.count > 0 ? &sources : nullptr, err));
        status = e->name ? lks_net_name_last(net, e->name, err) : LKS_OK;
    }
    if (status != LKS_OK)
        lks_error_prefix(err, "layer %d (%s)", index, e->layer->keyword);
    return status;
}

static lks_status add_entry(lks_options *options, entry *e, bool last, lks_model *model, lks_error *err)
{
    if (e->layer == &lks_layer_dense && settle_width(e, model, err) != LKS_OK) {
        lks_error_prefix(err, "layer %d (DENSE)", model->net.node_count);
        return LKS_ERR_INPUT;
    }
    if (e->layer == &lks_layer_dense && last && !e->activation_given) {
        e->attr[LKS_DENSE_ACTIVATION] = LKS_LINEAR;
        LKS_TRY(lks_options_note(options, "output", err,
                                 "the last layer names no activation, and is LINEAR; TMVA would take TANH, which "
                                 "confines the scores"));
    }
    if (lks_layer_is_recurrent(e->layer) && e->attr[LKS_RNN_REMEMBER] != 0) {
        e->attr[LKS_RNN_REMEMBER] = 0;
        LKS_TRY(lks_options_note(options, "remember", err,
                                 "rememberState=1 is trained and written as 0: each event starts from a zero state, "
                                 "since shuffled events have no predecessor"));
    }
    return link_entry(e, &model->net, err);
}

static lks_status add_entries(lks_options *options, layout *l, lks_model *model, lks_error *err)
{
    for (int i = 0; i < l->count; i++)
        LKS_TRY(add_entry(options, &l->entry[i], i == l->count - 1, model, err));
    if (options->layout_unfinished)
        return LKS_OK;
    LKS_TRY(lks_net_check_used(&model->net, err));
    lks_shape output = lks_net_output(&model->net);
    const lks_node *last = &model->net.node[l->count - 1];
    if (lks_shape_size(output) != lks_model_outputs(model) && last->layer == &lks_layer_dense && output.axes > 1)
        return lks_fail(err, LKS_ERR_INPUT,
                        "layer %d (DENSE): its input has shape %s and its output %s, but this %s task needs %d; put "
                        "RESHAPE|FLAT, or a REDUCE, before the DENSE layers",
                        last->index, lks_shape_format(last->input_shape[0]).text, lks_shape_format(output).text,
                        lks_task_names[model->task], lks_model_outputs(model));
    if (lks_shape_size(output) != lks_model_outputs(model))
        return lks_fail(err, LKS_ERR_INPUT,
                        "layer %d (%s): its output has shape %s, but this %s task needs %d; end the layout with "
                        "%sDENSE|%d|LINEAR",
                        l->count - 1, l->entry[l->count - 1].layer->keyword, lks_shape_format(output).text,
                        lks_task_names[model->task], lks_model_outputs(model), output.axes > 1 ? "RESHAPE|FLAT," : "",
                        lks_model_outputs(model));
    if (lks_net_param_count(&model->net) == 0)
        return lks_fail(err, LKS_ERR_INPUT, "no layer has anything to train; end the layout with DENSE|0|LINEAR");
    return LKS_OK;
}

lks_status lks_layout_build(lks_options *options, lks_shape data_shape, lks_model *model, lks_error *err)
{
    layout l;
    lks_net_free(&model->net);
    lks_status status = read_layout(options->layout, &l, err);
    if (status == LKS_OK)
        status = settle_input(options, &l, data_shape, model, err);
    if (status == LKS_OK && (status = add_entries(options, &l, model, err)) != LKS_OK)
        lks_error_prefix(err, "Layout");
    free_layout(&l);
    return status;
}
