#include "io/data/schema.h"

#include <string.h>

static lks_shape without_ones(lks_shape shape)
{
    lks_shape kept = {};
    for (int axis = 0; axis < shape.axes; axis++) {
        if (shape.dim[axis] > 1)
            kept.dim[kept.axes++] = shape.dim[axis];
    }
    return kept;
}

/* All entries of a TMVA array have the array's name. */
static bool same_variable(const char *own, const char *expected)
{
    size_t length = strlen(expected);
    return strncmp(own, expected, length) == 0 && (own[length] == '\0' || own[length] == '[');
}

static bool same_values(lks_shape own, lks_shape expected)
{
    lks_shape a = without_ones(own), b = without_ones(expected);
    return lks_shape_size(a) == lks_shape_size(b) && (a.axes != b.axes || memcmp(a.dim, b.dim, sizeof a.dim) == 0);
}

static lks_status check_input(const lks_input *own, const lks_input *expected, const char *by, lks_error *err)
{
    if (!same_values(own->shape, expected->shape) || (own->masked && own->shape.dim[0] != expected->shape.dim[0]))
        return lks_fail(err, LKS_ERR_INPUT, "the input %s has the shape %s, but %s in %s", expected->name,
                        lks_shape_format(own->shape).text, lks_shape_format(expected->shape).text, by);
    if (own->masked != expected->masked)
        return lks_fail(err, LKS_ERR_INPUT, "the input %s has %s --mask, but %s in %s", expected->name,
                        own->masked ? "a" : "no", own->masked ? "none" : "one", by);
    return LKS_OK;
}

lks_status lks_schema_check(const lks_schema *own, const lks_schema *expected, const char *by, lks_error *err)
{
    for (int k = 0; k < expected->input_count; k++)
        LKS_TRY(check_input(&own->inputs[k], &expected->inputs[k], by, err));
    if (!same_values(own->shape, expected->shape))
        return lks_fail(err, LKS_ERR_INPUT, "an event has %s inputs, but %s has %s", lks_shape_format(own->shape).text,
                        by, lks_shape_format(expected->shape).text);
    bool compared = own->named && expected->named && expected->input_names;
    for (int64_t i = 0; compared && i < lks_shape_size(own->shape); i++) {
        if (!same_variable(own->input_names[i], expected->input_names[i]))
            return lks_fail(err, LKS_ERR_INPUT,
                            "the names differ: variable %lld is %.200s, but %.200s in %s; choose the columns with --x",
                            (long long)i, own->input_names[i], expected->input_names[i], by);
    }
    return LKS_OK;
}
