/* The operators that work on each value, and the reductions. */
#include "core/util.h"
#include "io/onnx/importer.h"

#include <inttypes.h>
#include <math.h>

static lks_tensor negate(lks_tape *t, lks_tensor x)
{
    return lks_tensor_with(t, LKS_DO_MULTIPLY, x, -1);
}

static lks_tensor is_zero(lks_tape *t, lks_tensor x)
{
    return lks_tensor_with(t, LKS_DO_EQUAL, x, 0);
}

static lks_tensor line(lks_tape *t, lks_tensor x, float slope, float offset)
{
    return lks_tensor_ternary(t, LKS_DO_AFFINE, x, lks_tensor_scalar(t, slope), lks_tensor_scalar(t, offset));
}

static void unary(lks_importer *im, int function)
{
    lks_give(im, 0, lks_tensor_unary(im->tape, function, lks_operand_tensor(im, 0)));
}

static void activation(lks_importer *im, int kind)
{
    lks_give(im, 0, lks_tensor_activate(im->tape, kind, lks_operand_tensor(im, 0)));
}

enum { SWAPPED = 1 << 8 };

static void binary(lks_importer *im, int variant)
{
    lks_function function = variant & ~SWAPPED;
    bool swapped = variant & SWAPPED;
    lks_tensor a = lks_operand_tensor(im, swapped), b = lks_operand_tensor(im, !swapped);
    lks_tensor y = function == LKS_DO_POWER && b.rank == 0 && lks_tensor_is_constant(im->tape, b) &&
                           *lks_tensor_values(im->tape, b) == 2
                       ? lks_tensor_binary(im->tape, LKS_DO_MULTIPLY, a, a)
                       : lks_tensor_binary(im->tape, function, a, b);
    bool truncates = a.integral && (function == LKS_DO_DIVIDE || function == LKS_DO_POWER);
    lks_give(im, 0, truncates ? lks_tensor_unary(im->tape, LKS_DO_TRUNCATE, y) : y);
}

static void fold(lks_importer *im, int function)
{
    lks_onnx_value all = lks_all_operands(im);
    lks_tensor y = all.item[0];
    for (int i = 1; i < all.count; i++)
        y = lks_tensor_binary(im->tape, function, y, all.item[i]);
    lks_give(im, 0, y);
}

static void where(lks_importer *im, int)
{
    lks_give(im, 0,
             lks_tensor_ternary(im->tape, LKS_DO_WHERE, lks_operand_tensor(im, 0), lks_operand_tensor(im, 1),
                                lks_operand_tensor(im, 2)));
}

static void cast(lks_importer *im, int)
{
    lks_tensor x = lks_operand_tensor(im, 0);
    int64_t to = lks_int_attribute(im, "to", 0);
    lks_int_attribute(im, "saturate", 0); /* it concerns 8-bit floats alone */
    bool real = to == LKS_ONNX_TYPE(FLOAT) || to == LKS_ONNX_TYPE(DOUBLE);
    if (to == LKS_ONNX_TYPE(BOOL))
        x = is_zero(im->tape, is_zero(im->tape, x));
    else if (to == LKS_ONNX_TYPE(INT64) || to == LKS_ONNX_TYPE(INT32))
        x = x.integral ? x : lks_tensor_unary(im->tape, LKS_DO_TRUNCATE, x);
    else if (!real)
        lks_node_refuse(im, "a cast to ONNX type %" PRId64 " is not supported", to);
    x.integral = !real;
    lks_give(im, 0, x);
}

static void clip(lks_importer *im, int)
{
    lks_tensor x = lks_operand_tensor(im, 0);
    for (int side = 0; side < 2; side++) {
        const Onnx__AttributeProto *a = lks_node_attribute(im, side ? "max" : "min", LKS_ONNX_ATTRIBUTE(FLOAT));
        if (a || lks_has_operand(im, 1 + side))
            x = lks_tensor_binary(im->tape, side ? LKS_DO_MIN : LKS_DO_MAX, x,
                                  a ? lks_tensor_scalar(im->tape, a->f) : lks_operand_tensor(im, 1 + side));
    }
    lks_give(im, 0, x);
}

static lks_tensor exponential_unit(lks_tape *t, lks_tensor x, float alpha)
{
    return lks_tensor_ternary(t, LKS_DO_WHERE, x, x, line(t, lks_tensor_unary(t, LKS_DO_EXP, x), alpha, -alpha));
}

static lks_tensor hard_sigmoid(lks_tape *t, lks_tensor x, float alpha, float beta)
{
    return lks_tensor_with(t, LKS_DO_MIN, lks_tensor_activate(t, LKS_RELU, line(t, x, alpha, beta)), 1);
}

static lks_tensor softplus(lks_tape *t, lks_tensor x)
{
    lks_tensor small = lks_tensor_unary(t, LKS_DO_EXP, negate(t, lks_tensor_activate(t, LKS_SYMMRELU, x)));
    return lks_tensor_binary(t, LKS_DO_ADD, lks_tensor_activate(t, LKS_RELU, x),
                             lks_tensor_unary(t, LKS_DO_LOG, lks_tensor_with(t, LKS_DO_ADD, small, 1)));
}

static lks_tensor gelu(lks_tape *t, lks_tensor x, bool approximate)
{
    const float factor = (float)(M_2_SQRTPI * M_SQRT1_2);
    lks_tensor step;
    if (approximate) {
        lks_tensor slope = line(t, lks_tensor_binary(t, LKS_DO_MULTIPLY, x, x), 0.044715F * factor, factor);
        step = lks_tensor_activate(t, LKS_TANH, lks_tensor_binary(t, LKS_DO_MULTIPLY, x, slope));
    } else {
        step = lks_tensor_unary(t, LKS_DO_ERF, lks_tensor_with(t, LKS_DO_MULTIPLY, x, (float)M_SQRT1_2));
    }
    return lks_tensor_binary(t, LKS_DO_MULTIPLY, x, line(t, step, 0.5F, 0.5F));
}

enum { NEG, NOT, IS_NAN, RECIPROCAL, LEAKY_RELU, ELU, SELU, HARD_SIGMOID, HARD_SWISH, SOFTPLUS, GELU };

static lks_tensor formula_of(lks_importer *im, int formula, lks_tensor x)
{
    lks_tape *t = im->tape;
    switch (formula) {
    case NEG:
        return negate(t, x);
    case NOT:
        return is_zero(t, x);
    case IS_NAN:
        return is_zero(t, lks_tensor_binary(t, LKS_DO_EQUAL, x, x));
    case RECIPROCAL:
        return lks_tensor_binary(t, LKS_DO_DIVIDE, lks_tensor_scalar(t, 1), x);
    case LEAKY_RELU:
        return lks_tensor_with(t, LKS_DO_LEAK, x, lks_float_attribute(im, "alpha", 0.01F));
    case ELU:
        return exponential_unit(t, x, lks_float_attribute(im, "alpha", 1));
    case SELU:
        return lks_tensor_with(t, LKS_DO_MULTIPLY, exponential_unit(t, x, lks_float_attribute(im, "alpha", 1.6732632F)),
                               lks_float_attribute(im, "gamma", 1.050701F));
    case HARD_SIGMOID:
        return hard_sigmoid(t, x, lks_float_attribute(im, "alpha", 0.2F), lks_float_attribute(im, "beta", 0.5F));
    case HARD_SWISH:
        return lks_tensor_binary(t, LKS_DO_MULTIPLY, x, hard_sigmoid(t, x, 1.0F / 6, 0.5F));
    case SOFTPLUS:
        return softplus(t, x);
    default:
        return gelu(t, x, lks_choice_attribute(im, "approximate", (const char *const[]){"none", "tanh", nullptr}));
    }
}

static void formula(lks_importer *im, int which)
{
    lks_give(im, 0, formula_of(im, which, lks_operand_tensor(im, 0)));
}

static void softmax(lks_importer *im, int logarithm)
{
    lks_tape *t = im->tape;
    lks_tensor x = lks_operand_tensor(im, 0);
    /* Before opset 13 it took in all the later axes too. */
    int axis = lks_axis_in(im, lks_int_attribute(im, "axis", im->opset < 13 ? 1 : -1), x.rank);
    unsigned axes = im->opset < 13 ? (1U << x.rank) - (1U << axis) : 1U << axis;
    x = lks_tensor_binary(t, LKS_DO_SUBTRACT, x, lks_tensor_reduce(t, LKS_DO_MAX, x, axes, true));
    lks_tensor shares = lks_tensor_unary(t, LKS_DO_EXP, x), sum = lks_tensor_reduce(t, LKS_DO_ADD, shares, axes, true);
    lks_give(im, 0,
             logarithm ? lks_tensor_binary(t, LKS_DO_SUBTRACT, x, lks_tensor_unary(t, LKS_DO_LOG, sum))
                       : lks_tensor_binary(t, LKS_DO_DIVIDE, shares, sum));
}

enum { MEAN = LKS_FUNCTION_COUNT, SUM_SQUARE, LENGTH };

static void reduce(lks_importer *im, int kind)
{
    lks_tape *t = im->tape;
    lks_tensor x = lks_operand_tensor(im, 0);
    unsigned axes = lks_axes_in(im, lks_integer_list(im, "axes", 1), x.rank);
    bool keep = lks_int_attribute(im, "keepdims", 1) != 0;
    if (lks_int_attribute(im, "noop_with_empty_axes", 0) == 0 && axes == 0)
        axes = (1U << x.rank) - 1;
    if (kind == SUM_SQUARE || kind == LENGTH)
        x = lks_tensor_binary(t, LKS_DO_MULTIPLY, x, x);
    x = kind == MEAN ? lks_tensor_mean(t, x, axes, keep)
                     : lks_tensor_reduce(t, kind < MEAN ? kind : LKS_DO_ADD, x, axes, keep);
    if (kind == LENGTH)
        x = lks_tensor_unary(t, LKS_DO_SQRT, x);
    lks_give(im, 0, x.integral && kind >= MEAN ? lks_tensor_unary(t, LKS_DO_TRUNCATE, x) : x);
}

const lks_operator lks_maths_operators[] = {{"Abs", activation, 1, LKS_SYMMRELU},
                                            {"Add", binary, 2, LKS_DO_ADD},
                                            {"And", binary, 2, LKS_DO_MULTIPLY},
                                            {"Cast", cast, 1, 0},
                                            {"Ceil", unary, 1, LKS_DO_CEIL},
                                            {"Clip", clip, 3, 0},
                                            {"Div", binary, 2, LKS_DO_DIVIDE},
                                            {"Elu", formula, 1, ELU},
                                            {"Equal", binary, 2, LKS_DO_EQUAL},
                                            {"Erf", unary, 1, LKS_DO_ERF},
                                            {"Exp", unary, 1, LKS_DO_EXP},
                                            {"Floor", unary, 1, LKS_DO_FLOOR},
                                            {"Gelu", formula, 1, GELU},
                                            {"Greater", binary, 2, LKS_DO_GREATER},
                                            {"GreaterOrEqual", binary, 2, LKS_DO_NOT_LESS},
                                            {"HardSigmoid", formula, 1, HARD_SIGMOID},
                                            {"HardSwish", formula, 1, HARD_SWISH},
                                            {"IsNaN", formula, 1, IS_NAN},
                                            {"LeakyRelu", formula, 1, LEAKY_RELU},
                                            {"Less", binary, 2, LKS_DO_GREATER | SWAPPED},
                                            {"LessOrEqual", binary, 2, LKS_DO_NOT_LESS | SWAPPED},
                                            {"Log", unary, 1, LKS_DO_LOG},
                                            {"LogSoftmax", softmax, 1, true},
                                            {"Max", fold, 0, LKS_DO_MAX},
                                            {"Min", fold, 0, LKS_DO_MIN},
                                            {"Mul", binary, 2, LKS_DO_MULTIPLY},
                                            {"Neg", formula, 1, NEG},
                                            {"Not", formula, 1, NOT},
                                            {"Or", binary, 2, LKS_DO_MAX},
                                            {"PRelu", binary, 2, LKS_DO_LEAK},
                                            {"Pow", binary, 2, LKS_DO_POWER},
                                            {"Reciprocal", formula, 1, RECIPROCAL},
                                            {"ReduceL2", reduce, 2, LENGTH},
                                            {"ReduceMax", reduce, 2, LKS_DO_MAX},
                                            {"ReduceMean", reduce, 2, MEAN},
                                            {"ReduceMin", reduce, 2, LKS_DO_MIN},
                                            {"ReduceProd", reduce, 2, LKS_DO_MULTIPLY},
                                            {"ReduceSum", reduce, 2, LKS_DO_ADD},
                                            {"ReduceSumSquare", reduce, 2, SUM_SQUARE},
                                            {"Relu", activation, 1, LKS_RELU},
                                            {"Selu", formula, 1, SELU},
                                            {"Sigmoid", activation, 1, LKS_SIGMOID},
                                            {"Softmax", softmax, 1, false},
                                            {"Softplus", formula, 1, SOFTPLUS},
                                            {"Softsign", activation, 1, LKS_SOFTSIGN},
                                            {"Sqrt", unary, 1, LKS_DO_SQRT},
                                            {"Sub", binary, 2, LKS_DO_SUBTRACT},
                                            {"Sum", fold, 0, LKS_DO_ADD},
                                            {"Tanh", activation, 1, LKS_TANH},
                                            {"Where", where, 3, 0},
                                            {0}};
