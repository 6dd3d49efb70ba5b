#include "io/data/inputs.h"

#include "core/util.h"
#include "io/data/binding.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

size_t lks_input_name_length(const char *text)
{
    size_t length = strspn(text, LKS_NAME_LETTERS);
    return text[length] == '=' ? length : 0;
}

/* Leaves *name NULL if there is none. */
static lks_status parse_named(const char *flag, const char *text, lks_pool *pool, const char **name,
                              lks_selector_list *list, lks_error *err)
{
    size_t length = lks_input_name_length(text);
    *name = nullptr;
    if (length >= LKS_NAME_SIZE)
        return lks_fail(err, LKS_ERR_INPUT, "%s: the name %.80s is longer than %d letters", flag, text,
                        LKS_NAME_SIZE - 1);
    if (length > 0)
        LKS_PRINT(*name, pool, err, "%.*s", (int)length, text);
    text += length + (length > 0);
    return lks_selectors_parse(flag, strcmp(flag, "--mask") == 0 && strcasecmp(text, "none") == 0 ? nullptr : text,
                               pool, list, err);
}

static lks_wanted_input *by_name(lks_wanted_inputs *wanted, const char *name)
{
    for (int k = 0; k < wanted->count; k++) {
        if (strcasecmp(wanted->item[k].name, name) == 0)
            return &wanted->item[k];
    }
    return nullptr;
}

static lks_status parse_values(const char *text, lks_pool *pool, lks_wanted_inputs *wanted, lks_error *err)
{
    lks_wanted_input input = {};
    LKS_TRY(parse_named("--x", text, pool, &input.name, &input.values, err));
    wanted->apart = wanted->apart || input.name;
    if (by_name(wanted, input.name ? input.name : "x"))
        return lks_fail(
            err, LKS_ERR_INPUT,
            "--x %.200s is a second input named %s; join selectors with commas, or name each input, as in --x jets=...",
            text, input.name ? input.name : "x");
    input.name = input.name ? input.name : "x";
    wanted->item[wanted->count++] = input;
    return LKS_OK;
}

static lks_status parse_mask(const char *text, lks_pool *pool, lks_wanted_inputs *wanted, lks_error *err)
{
    const char *name;
    lks_selector_list mask;
    LKS_TRY(parse_named("--mask", text, pool, &name, &mask, err));
    lks_wanted_input *input = name ? by_name(wanted, name) : nullptr;
    if (name && !input)
        return lks_fail(err, LKS_ERR_INPUT, "--mask %.200s: no --x is named %s", text, name);
    lks_selector_list *to = input ? &input->mask : &wanted->loose_mask;
    if (mask.count > 1 || to->count > 0)
        return lks_fail(err, LKS_ERR_INPUT, "--mask takes one selector for each input");
    *to = mask;
    return LKS_OK;
}

static lks_status follow_order(const lks_source_config *config, lks_wanted_inputs *wanted, lks_error *err)
{
    const lks_schema *expected = config->expected;
    lks_wanted_inputs given = *wanted;
    if (expected->input_count == 1 && given.count == 1)
        return LKS_OK;
    for (int k = 0; k < expected->input_count; k++) {
        const char *name = expected->inputs[k].name;
        if (!by_name(&given, name))
            return lks_fail(err, LKS_ERR_INPUT, "%s has an input %s; select it with --x %s=...", config->expected_by,
                            name, name);
        wanted->item[k] = *by_name(&given, name);
    }
    if (given.count > lks_max(expected->input_count, 1))
        return lks_fail(err, LKS_ERR_INPUT, "--x gives %d inputs, but %s has %d", given.count, config->expected_by,
                        (int)lks_max(expected->input_count, 1));
    return LKS_OK;
}

lks_status lks_inputs_parse(const lks_source_config *config, lks_pool *pool, lks_wanted_inputs *wanted, lks_error *err)
{
    const lks_selectors *given = &config->selectors;
    *wanted = (lks_wanted_inputs){};
    for (int k = 0; k < LKS_MAX_INPUTS && (k == 0 || given->x[k]); k++)
        LKS_TRY(parse_values(given->x[k] ? given->x[k] : "x", pool, wanted, err));
    for (int k = 0; k < LKS_MAX_INPUTS && given->mask[k]; k++)
        LKS_TRY(parse_mask(given->mask[k], pool, wanted, err));
    wanted->apart = wanted->apart || (config->keep_mask && wanted->item[0].mask.count + wanted->loose_mask.count > 0);
    if (!config->expected)
        return LKS_OK;
    wanted->apart = config->expected->input_count > 0;
    return follow_order(config, wanted, err);
}

/* The mask's axes are the leading ones of each term. */
static lks_status place_mask(lks_bound_input *in, lks_pool *pool, lks_error *err)
{
    const lks_selection *x = &in->values;
    const lks_term *mask = &in->mask.item[0].term;
    int axes = mask->shape.axes;
    while (axes > 0 && mask->shape.dim[axes - 1] == 1)
        axes--;
    LKS_TAKE(in->mask_place, pool, x->values, err);
    for (const lks_joined_term *item = x->item; item < x->item + x->count; item++) {
        const lks_term *term = &item->term;
        if (term->shape.axes < axes || memcmp(term->shape.dim, mask->shape.dim, (size_t)axes * sizeof(int64_t)) != 0)
            return lks_fail(err, LKS_ERR_INPUT, "--mask %s has the shape %s, which %s (%s) does not start with",
                            mask->selector->text, lks_shape_format(mask->shape).text, term->selector->text,
                            term->shape.axes ? lks_shape_format(term->shape).text : "1");
        for (int64_t i = 0; i < term->count; i++)
            in->mask_place[lks_selection_place(x, item, i)] = (int32_t)(i / (term->count / mask->count));
    }
    return LKS_OK;
}

static lks_status give_loose_mask(lks_open_file *file, const lks_selector_list *list, lks_bound_inputs *inputs,
                                  lks_error *err)
{
    lks_selection mask;
    LKS_TRY(lks_selection_find(file, list, &mask, err));
    lks_bound_input *owner = nullptr;
    int fitting = 0;
    for (lks_bound_input *in = inputs->item; in < inputs->item + inputs->count; in++) {
        if (inputs->count == 1 || in->values.shape.dim[0] == mask.shape.dim[0]) {
            owner = in;
            fitting++;
        }
    }
    if (fitting != 1)
        return lks_fail(err, LKS_ERR_INPUT,
                        "--mask %.200s fits %d of the inputs; say which it is for, as in --mask NAME=%.200s",
                        list->item[0].text, fitting, list->item[0].text);
    /* A model remembers its masks, and one that is given by name replaces this. */
    if (owner->mask.count == 0)
        owner->mask = mask;
    return LKS_OK;
}

lks_status lks_inputs_find(lks_open_file *file, const lks_wanted_inputs *wanted, lks_bound_inputs *inputs,
                           lks_error *err)
{
    for (; inputs->count < wanted->count; inputs->count++) {
        lks_bound_input *in = &inputs->item[inputs->count];
        LKS_TRY(lks_selection_find(file, &wanted->item[inputs->count].values, &in->values, err));
        LKS_TRY(lks_selection_find(file, &wanted->item[inputs->count].mask, &in->mask, err));
        in->offset = inputs->width;
        inputs->width += in->values.values;
    }
    if (wanted->loose_mask.count > 0)
        LKS_TRY(give_loose_mask(file, &wanted->loose_mask, inputs, err));
    for (lks_bound_input *in = inputs->item; in < inputs->item + inputs->count; in++) {
        if (in->mask.count == 0)
            continue;
        LKS_TRY(place_mask(in, &file->pool, err));
        if (wanted->apart && in->mask.values != in->values.shape.dim[0])
            return lks_fail(err, LKS_ERR_INPUT,
                            "--mask %s has the shape %s, but a graph needs one value for each of the %lld rows",
                            in->mask.item[0].term.selector->text, lks_shape_format(in->mask.shape).text,
                            (long long)in->values.shape.dim[0]);
        inputs->longest_mask = lks_max(inputs->longest_mask, in->mask.values);
        in->mask_offset = wanted->apart ? inputs->width : 0;
        inputs->width += wanted->apart ? in->mask.values : 0;
    }
    if (inputs->width > LKS_MAX_EVENT_VALUES)
        return lks_fail(err, LKS_ERR_INPUT, "an event has more than the limit of %d values", LKS_MAX_EVENT_VALUES);
    return LKS_OK;
}

/* A mask's values are named after its input, so that a file may call the mask what it likes. */
static lks_status name_values(const lks_bound_input *in, const char *input, lks_pool *pool, const char **names,
                              lks_error *err)
{
    const char **own;
    LKS_TRY(lks_selection_names(&in->values, pool, &own, err));
    memcpy((void *)(names + in->offset), (const void *)own, (size_t)in->values.values * sizeof *own);
    for (int64_t i = 0; in->mask_offset > 0 && i < in->mask.values; i++)
        LKS_PRINT(names[in->mask_offset + i], pool, err, "%s_mask[%lld]", input, (long long)i);
    return LKS_OK;
}

lks_status lks_inputs_describe(const lks_bound_inputs *inputs, const lks_wanted_inputs *wanted, lks_pool *pool,
                               lks_schema *schema, lks_error *err)
{
    const char **names;
    LKS_TAKE(names, pool, inputs->width, err);
    schema->shape = wanted->apart ? (lks_shape){1, {inputs->width}} : inputs->item[0].values.shape;
    schema->input_count = wanted->apart ? inputs->count : 0;
    schema->input_names = names;
    schema->named = true;
    for (int k = 0; k < inputs->count; k++) {
        const lks_bound_input *in = &inputs->item[k];
        schema->inputs[k] = (lks_input){"", in->values.shape, in->mask.count > 0};
        snprintf(schema->inputs[k].name, LKS_NAME_SIZE, "%s", wanted->item[k].name);
        schema->named = schema->named && lks_selection_is_named(&in->values);
        LKS_TRY(name_values(in, wanted->item[k].name, pool, names, err));
    }
    return LKS_OK;
}

static lks_status read_input(const lks_bound_input *in, int64_t first, int64_t count, float *rows, int64_t row_width,
                             float *scratch, lks_error *err)
{
    const lks_selection *x = &in->values, *mask = &in->mask;
    LKS_TRY(lks_selection_read(x, first, count, false, rows + in->offset, row_width, err));
    if (!mask->count)
        return LKS_OK;
    LKS_TRY(lks_selection_read(mask, first, count, false, scratch, mask->values, err));
    int64_t bad = lks_first_not_finite(scratch, count * mask->values);
    if (bad >= 0)
        return lks_refuse_value(mask, first + bad / mask->values, bad % mask->values, scratch[bad], err);
    for (int64_t row = 0; row < count; row++) {
        const float *valid = scratch + row * mask->values;
        float *values = rows + row * row_width + in->offset;
        for (int64_t i = 0; in->mask_offset > 0 && i < mask->values; i++)
            rows[row * row_width + in->mask_offset + i] = valid[i] != 0;
        for (int64_t i = 0; i < x->values; i++) {
            /* By bits, since a branch here could not be predicted. */
            uint32_t bits;
            memcpy(&bits, &values[i], sizeof bits);
            bits &= -(uint32_t)(valid[in->mask_place[i]] != 0);
            memcpy(&values[i], &bits, sizeof bits);
        }
    }
    return LKS_OK;
}

lks_status lks_inputs_read(const lks_bound_inputs *inputs, int64_t first, int64_t count, float *rows, int64_t row_width,
                           float *scratch, lks_error *err)
{
    for (int k = 0; k < inputs->count; k++)
        LKS_TRY(read_input(&inputs->item[k], first, count, rows, row_width, scratch, err));
    return LKS_OK;
}
