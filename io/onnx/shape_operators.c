/* The operators that make constants, or move values without changing them. */
#include "core/util.h"
#include "io/onnx/importer.h"

#include <math.h>

static lks_tensor integers(lks_importer *im, const int64_t *values, int64_t count)
{
    lks_tensor x = lks_tensor_new(im->tape, LKS_BUFFER_CONSTANT, 1, &count);
    for (int64_t i = 0; i < count; i++)
        lks_tensor_values(im->tape, x)[i] = (float)values[i];
    x.integral = true;
    return x;
}

static void constant(lks_importer *im, int)
{
    const Onnx__AttributeProto *a;
    if ((a = lks_node_attribute(im, "value", LKS_ONNX_ATTRIBUTE(TENSOR)))) {
        lks_give(im, 0, lks_decode_tensor(im->tape, a->t));
    } else if ((a = lks_node_attribute(im, "value_float", LKS_ONNX_ATTRIBUTE(FLOAT)))) {
        lks_give(im, 0, lks_tensor_scalar(im->tape, a->f));
    } else if ((a = lks_node_attribute(im, "value_int", LKS_ONNX_ATTRIBUTE(INT)))) {
        lks_give(im, 0, lks_tensor_pick(integers(im, &a->i, 1), 0, 0));
    } else if ((a = lks_node_attribute(im, "value_ints", LKS_ONNX_ATTRIBUTE(INTS)))) {
        lks_give(im, 0, integers(im, a->ints, (int64_t)a->n_ints));
    } else if ((a = lks_node_attribute(im, "value_floats", LKS_ONNX_ATTRIBUTE(FLOATS)))) {
        lks_tensor x = lks_tensor_new(im->tape, LKS_BUFFER_CONSTANT, 1, &(int64_t){(int64_t)a->n_floats});
        for (size_t i = 0; i < a->n_floats; i++)
            lks_tensor_values(im->tape, x)[i] = a->floats[i];
        lks_give(im, 0, x);
    }
}

static lks_integers needed_list(lks_importer *im, const char *attribute, int operand)
{
    lks_integers list = lks_integer_list(im, attribute, operand);
    if (!list.given)
        lks_node_refuse(im, "it lacks its input %d", operand);
    return list;
}

static int64_t one_integer(lks_importer *im, int operand)
{
    lks_integers list = needed_list(im, nullptr, operand);
    if (list.count != 1)
        lks_node_refuse(im, "its input %d must be one integer", operand);
    return list.item[0];
}

static void constant_of_shape(lks_importer *im, int)
{
    const Onnx__AttributeProto *a = lks_node_attribute(im, "value", LKS_ONNX_ATTRIBUTE(TENSOR));
    lks_tensor value = a ? lks_decode_tensor(im->tape, a->t) : lks_tensor_scalar(im->tape, 0);
    lks_integers dim = needed_list(im, nullptr, 0);
    lks_give(im, 0, lks_tensor_expand(im->tape, lks_tensor_reshape(im->tape, value, 0, nullptr), dim.count, dim.item));
}

static void range(lks_importer *im, int)
{
    double given[3];
    for (int i = 0; i < 3; i++) {
        lks_tensor x = lks_operand_of_rank(im, i, 0);
        if (!lks_tensor_is_constant(im->tape, x))
            lks_node_refuse(im, "its input %d decides a shape, so it must be a constant", i);
        given[i] = *lks_tensor_values(im->tape, x);
    }
    int64_t count = (int64_t)fmin(fmax(ceil((given[1] - given[0]) / given[2]), 0), 0x1p32);
    lks_tensor y = lks_tensor_new(im->tape, LKS_BUFFER_CONSTANT, 1, &count);
    float *values = lks_tensor_values(im->tape, y);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(given[0] + (double)i * given[2]);
    y.integral = lks_operand_tensor(im, 0).integral;
    lks_give(im, 0, y);
}

/* A place from the end if negative, held between `low` and `high`. */
static int64_t place_in(int64_t place, int64_t size, int64_t low, int64_t high)
{
    return lks_min(lks_max(place < 0 ? place + size : place, low), high);
}

static void shape(lks_importer *im, int total)
{
    lks_tensor x = lks_operand_tensor(im, 0);
    if (total) {
        lks_give(im, 0, lks_tensor_pick(integers(im, &(int64_t){lks_tensor_size(x)}, 1), 0, 0));
        return;
    }
    int64_t start = place_in(lks_int_attribute(im, "start", 0), x.rank, 0, x.rank);
    int64_t end = place_in(lks_int_attribute(im, "end", x.rank), x.rank, start, x.rank);
    lks_give(im, 0, integers(im, x.dim + start, end - start));
}

static void identity(lks_importer *im, int is_dropout)
{
    if (is_dropout) {
        lks_float_attribute(im, "ratio", 0);
        lks_int_attribute(im, "seed", 0);
        if (lks_has_operand(im, 2) && one_integer(im, 2) != 0)
            lks_node_refuse(im, "it is in training mode; export the model in evaluation mode");
    }
    lks_give(im, 0, lks_operand_tensor(im, 0));
}

static void reshape(lks_importer *im, int)
{
    lks_tensor x = lks_operand_tensor(im, 0);
    lks_integers wanted = needed_list(im, nullptr, 1);
    bool allows_zero = lks_int_attribute(im, "allowzero", 0) != 0;
    int64_t *dim = lks_tape_take(im->tape, wanted.count, sizeof *dim), *inferred = nullptr;
    double known = 1;
    for (int axis = 0; axis < wanted.count; axis++) {
        dim[axis] = wanted.item[axis] == 0 && !allows_zero && axis < x.rank ? x.dim[axis] : wanted.item[axis];
        if (dim[axis] == -1 && !inferred)
            inferred = &dim[axis];
        else
            known *= (double)dim[axis];
    }
    if (inferred && known >= 1)
        *inferred = (int64_t)((double)lks_tensor_size(x) / known);
    lks_give(im, 0, lks_tensor_reshape(im->tape, x, wanted.count, dim));
}

static void flatten(lks_importer *im, int)
{
    lks_tensor x = lks_operand_tensor(im, 0);
    int64_t axis = lks_int_attribute(im, "axis", 1);
    lks_give(im, 0, lks_tensor_as_matrix(im->tape, x, axis == x.rank ? x.rank : lks_axis_in(im, axis, x.rank)));
}

static void transpose(lks_importer *im, int)
{
    lks_tensor x = lks_operand_tensor(im, 0);
    lks_integers given = lks_integer_list(im, "perm", -1);
    if (given.given && lks_axes_in(im, given, x.rank) != (1U << x.rank) - 1)
        lks_node_refuse(im, "perm does not name each axis of shape %s", lks_tensor_describe(im->tape, x));
    int order[LKS_MAX_RANK] = {};
    for (int axis = 0; axis < x.rank; axis++)
        order[axis] = given.given ? lks_axis_in(im, given.item[axis], x.rank) : x.rank - 1 - axis;
    lks_give(im, 0, lks_tensor_permute(x, order));
}

static void squeeze(lks_importer *im, int)
{
    lks_tensor x = lks_operand_tensor(im, 0), y = x;
    lks_integers given = lks_integer_list(im, "axes", 1);
    unsigned axes = lks_axes_in(im, given, x.rank);
    for (int axis = x.rank - 1; axis >= 0; axis--) {
        if (axes >> axis & 1 && x.dim[axis] != 1)
            lks_node_refuse(im, "axis %d of shape %s does not have size 1", axis, lks_tensor_describe(im->tape, x));
        if (axes ? axes >> axis & 1 : x.dim[axis] == 1)
            y = lks_tensor_pick(y, axis, 0);
    }
    lks_give(im, 0, y);
}

static void unsqueeze(lks_importer *im, int)
{
    lks_tensor x = lks_operand_tensor(im, 0);
    lks_integers given = needed_list(im, "axes", 1);
    int rank = x.rank + (int)lks_min(given.count, LKS_MAX_RANK + 1);
    unsigned axes = lks_axes_in(im, given, rank);
    for (int axis = 0; axis < rank; axis++) {
        if (axes >> axis & 1)
            x = lks_tensor_insert_axis(im->tape, x, axis, 1);
    }
    lks_give(im, 0, x);
}

static void slice(lks_importer *im, int)
{
    lks_tensor x = lks_operand_tensor(im, 0);
    lks_integers starts = needed_list(im, "starts", 1), ends = needed_list(im, "ends", 2);
    lks_integers axes = lks_integer_list(im, "axes", 3), steps = lks_integer_list(im, nullptr, 4);
    if (ends.count != starts.count || (axes.given && axes.count != starts.count) ||
        (steps.given && steps.count != starts.count))
        lks_node_refuse(im, "its starts, ends, axes and steps differ in length");
    lks_axes_in(im, axes, x.rank);
    for (int i = 0; i < starts.count; i++) {
        int axis = lks_axis_in(im, axes.given ? axes.item[i] : i, x.rank);
        int64_t step = steps.given ? steps.item[i] : 1, size = x.dim[axis], back = step < 0;
        if (step == 0)
            lks_node_refuse(im, "it has a step of 0");
        int64_t first = place_in(starts.item[i], size, 0, size - back);
        int64_t end = place_in(ends.item[i], size, -back, size - back);
        int64_t count = back ? lks_div_up(first - end, -step) : lks_div_up(end - first, step);
        x = lks_tensor_slice(x, axis, first, lks_max(count, 0), step);
    }
    lks_give(im, 0, x);
}

static void gather(lks_importer *im, int)
{
    lks_tensor x = lks_operand_tensor(im, 0);
    int axis = lks_axis_in(im, lks_int_attribute(im, "axis", 0), x.rank);
    if (x.dim[axis] > 1 << 24)
        lks_node_refuse(im, "it picks from more than 2^24 places, which is past the limit");
    lks_give(im, 0, lks_tensor_gather(im->tape, x, axis, lks_operand_tensor(im, 1)));
}

static void concat(lks_importer *im, int from_sequence)
{
    lks_onnx_value given = from_sequence ? lks_operand_sequence(im, 0) : lks_all_operands(im);
    bool stacks = from_sequence && lks_int_attribute(im, "new_axis", 0) != 0;
    if (given.count == 0 || !lks_node_attribute(im, "axis", LKS_ONNX_ATTRIBUTE(INT)))
        lks_node_refuse(im, "it needs an axis, and a tensor to join");
    lks_tensor *parts = lks_tape_take(im->tape, given.count, sizeof *parts);
    int axis = 0;
    for (int i = given.count - 1; i >= 0; i--) {
        axis = lks_axis_in(im, lks_int_attribute(im, "axis", 0), given.item[i].rank + stacks);
        parts[i] = stacks ? lks_tensor_insert_axis(im->tape, given.item[i], axis, 1) : given.item[i];
    }
    lks_give(im, 0, lks_tensor_concatenate(im->tape, parts, given.count, axis));
}

static void split(lks_importer *im, int to_sequence)
{
    lks_tensor x = lks_operand_tensor(im, 0);
    int axis = lks_axis_in(im, lks_int_attribute(im, "axis", 0), x.rank);
    lks_integers sizes = lks_integer_list(im, to_sequence ? nullptr : "split", 1);
    bool listed = sizes.given && !(to_sequence && lks_operand_tensor(im, 1).rank == 0);
    bool drops = to_sequence && lks_int_attribute(im, "keepdims", 1) == 0 && !sizes.given;
    int64_t total = x.dim[axis], count = listed ? sizes.count : lks_max((int64_t)im->node->n_output, 1);
    int64_t each = !to_sequence ? lks_div_up(total, lks_max(count, 1)) : sizes.count ? lks_max(sizes.item[0], 1) : 1;
    if (!to_sequence)
        lks_require_attribute(im, "num_outputs", count);
    else if (!listed)
        count = lks_div_up(total, each);
    lks_tensor *parts = lks_tape_take(im->tape, count, sizeof *parts);
    int64_t at = 0;
    for (int i = 0; i < count; i++) {
        int64_t size = listed ? sizes.item[i] : lks_min(each, total - at);
        if (size < 0 || size > total - at || (i == count - 1 && size != total - at))
            lks_node_refuse(im, "its parts do not add up to axis %d of shape %s", axis,
                            lks_tensor_describe(im->tape, x));
        parts[i] = drops ? lks_tensor_pick(x, axis, at) : lks_tensor_slice(x, axis, at, size, 1);
        at += size;
        if (!to_sequence)
            lks_give(im, i, parts[i]);
    }
    if (to_sequence)
        lks_give_sequence(im, parts, (int)count);
}

static void expand(lks_importer *im, int)
{
    lks_integers dim = needed_list(im, nullptr, 1);
    lks_give(im, 0, lks_tensor_expand(im->tape, lks_operand_tensor(im, 0), dim.count, dim.item));
}

static void tile(lks_importer *im, int)
{
    lks_integers repeats = needed_list(im, nullptr, 1);
    lks_tensor x = lks_operand_of_rank(im, 0, repeats.count);
    for (int axis = 0; axis < x.rank; axis++) {
        lks_tensor repeated = lks_tensor_insert_axis(im->tape, x, axis, repeats.item[axis]);
        x.dim[axis] *= repeats.item[axis];
        x = lks_tensor_reshape(im->tape, repeated, x.rank, x.dim);
    }
    lks_give(im, 0, x);
}

static void pad(lks_importer *im, int)
{
    lks_tensor x = lks_operand_tensor(im, 0);
    lks_choice_attribute(im, "mode", (const char *const[]){"constant", nullptr});
    lks_integers pads = needed_list(im, "pads", 1);
    lks_tensor value = lks_has_operand(im, 2) ? lks_tensor_reshape(im->tape, lks_operand_tensor(im, 2), 0, nullptr)
                                              : lks_tensor_scalar(im->tape, lks_float_attribute(im, "value", 0));
    bool fits = pads.count == 2 * x.rank;
    for (int i = 0; i < pads.count; i++)
        fits &= pads.item[i] >= 0;
    if (!fits)
        lks_node_refuse(im, "it needs two pads, neither negative, for each axis of shape %s",
                        lks_tensor_describe(im->tape, x));
    lks_give(im, 0, lks_tensor_pad(im->tape, x, pads.item, pads.item + x.rank, value));
}

static void sequence_construct(lks_importer *im, int empty)
{
    lks_onnx_value all = empty ? (lks_onnx_value){} : lks_all_operands(im);
    if (empty)
        lks_int_attribute(im, "dtype", 0);
    lks_give_sequence(im, all.item, all.count);
}

static void sequence_insert(lks_importer *im, int)
{
    lks_onnx_value old = lks_operand_sequence(im, 0);
    int64_t given = lks_has_operand(im, 2) ? one_integer(im, 2) : old.count;
    int at = given == old.count ? old.count : lks_axis_in(im, given, old.count);
    lks_tensor *items = lks_tape_take(im->tape, old.count + 1, sizeof *items);
    for (int i = 0; i <= old.count; i++)
        items[i] = i == at ? lks_operand_tensor(im, 1) : old.item[i - (i > at)];
    lks_give_sequence(im, items, old.count + 1);
}

static void sequence_at(lks_importer *im, int)
{
    lks_onnx_value all = lks_operand_sequence(im, 0);
    lks_give(im, 0, all.item[lks_axis_in(im, one_integer(im, 1), all.count)]);
}

const lks_operator lks_shape_operators[] = {{"Concat", concat, 0, false},
                                            {"ConcatFromSequence", concat, 1, true},
                                            {"Constant", constant, 0, 0},
                                            {"ConstantOfShape", constant_of_shape, 1, 0},
                                            {"Dropout", identity, 3, true},
                                            {"Expand", expand, 2, 0},
                                            {"Flatten", flatten, 1, 0},
                                            {"Gather", gather, 2, 0},
                                            {"Identity", identity, 1, false},
                                            {"Pad", pad, 3, 0},
                                            {"Range", range, 3, 0},
                                            {"Reshape", reshape, 2, 0},
                                            {"SequenceAt", sequence_at, 2, 0},
                                            {"SequenceConstruct", sequence_construct, 0, false},
                                            {"SequenceEmpty", sequence_construct, 0, true},
                                            {"SequenceInsert", sequence_insert, 3, 0},
                                            {"Shape", shape, 1, false},
                                            {"Size", shape, 1, true},
                                            {"Slice", slice, 5, 0},
                                            {"Split", split, 2, false},
                                            {"SplitToSequence", split, 2, true},
                                            {"Squeeze", squeeze, 2, 0},
                                            {"Tile", tile, 2, 0},
                                            {"Transpose", transpose, 1, 0},
                                            {"Unsqueeze", unsqueeze, 2, 0},
                                            {0}};
