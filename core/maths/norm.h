/* Batch norm's arithmetic for one column, once its sums are known. */
#ifndef LKS_CORE_MATHS_NORM_H
#define LKS_CORE_MATHS_NORM_H
#include "core/maths/real.h"
#include "core/op.h"
#include "core/optimizer.h"

/* Both operations have gamma as their `weights`. These are the outputs of LKS_OP_NORM. */
enum { LKS_NORM_MEAN, LKS_NORM_INVERSE_SPREAD, LKS_NORM_SCALE, LKS_NORM_RUNNING_MEAN, LKS_NORM_RUNNING_VARIANCE };
/* The inputs and outputs of LKS_OP_NORM_GRAD. */
enum { LKS_NORM_IN_GRADIENT, LKS_NORM_IN_X, LKS_NORM_IN_MEAN, LKS_NORM_IN_INVERSE_SPREAD };
enum { LKS_NORM_MEAN_GRADIENT, LKS_NORM_TILT, LKS_NORM_GAMMA_GRADIENT, LKS_NORM_BETA_GRADIENT };

LKS_FN lks_real *lks_column(lks_real *const *space, const lks_view *view, int column)
{
    return space[view->space] + view->offset + column;
}

/* How many values each sum holds, unless the operands are packed: then they are counted along with the sums. */
LKS_FN double lks_norm_count(const lks_op *op, const lks_step *step)
{
    return op->norm.frozen ? 0 : (double)op->in[0].positions * (op->norm.global ? step->global_rows : step->rows);
}

/* `space` holds the start of each lks_space. A frozen operation reads neither the step nor the sums. */
LKS_FN void lks_norm_forward(const lks_op *op, const lks_step *step, lks_real *const *space, int column, double count,
                             double sum, double sum_of_squares)
{
    lks_real *running_mean = lks_column(space, &op->out[LKS_NORM_RUNNING_MEAN], column);
    lks_real *running_variance = lks_column(space, &op->out[LKS_NORM_RUNNING_VARIANCE], column);
    double mean = (double)*running_mean, variance = (double)*running_variance;
    if (count > 1 && !op->norm.running) {
        /* A short batch counts for its share of a full one. */
        double gain = op->norm.momentum < 0 || step->events_seen == 0
                          ? step->global_rows / (step->events_seen + step->global_rows)
                          : (1 - op->norm.momentum) * step->global_rows / op->norm.batch_size;
        double old_mean = mean, old_variance = variance;
        double per_value = 1 / count;
        mean = sum * per_value;
        variance = sum_of_squares * per_value - mean * mean;
        variance = variance < 0 ? 0 : variance;
        *running_mean = (lks_real)((1 - gain) * old_mean + gain * mean);
        *running_variance =
            (lks_real)((1 - gain) * old_variance + gain * variance * (count / (count - 1 + op->norm.epsilon)));
    }
    double inverse_spread = 1 / sqrt(variance + op->norm.epsilon);
    *lks_column(space, &op->out[LKS_NORM_MEAN], column) = (lks_real)mean;
    *lks_column(space, &op->out[LKS_NORM_INVERSE_SPREAD], column) = (lks_real)inverse_spread;
    *lks_column(space, &op->out[LKS_NORM_SCALE], column) =
        (lks_real)(inverse_spread * (double)*lks_column(space, &op->weights, column));
}

LKS_FN void lks_norm_backward(const lks_op *op, const lks_step *step, lks_real *const *space, int column, double count,
                              double sum, double sum_with_x)
{
    double mean = (double)*lks_column(space, &op->in[LKS_NORM_IN_MEAN], column);
    double inverse_spread = (double)*lks_column(space, &op->in[LKS_NORM_IN_INVERSE_SPREAD], column);
    double gamma_gradient = (sum_with_x - mean * sum) * inverse_spread;
    /* Running statistics, which stand in for a lone value's, do not depend on it. */
    double per_value = count > 1 && !op->norm.running ? 1 / count : 0;
    /* Global sums are summed over ranks again with the gradient, so only the first rows' rank reports them. */
    double reported = !op->norm.global || (step->first == 0 && step->rows > 0) ? 1 : 0;
    *lks_column(space, &op->out[LKS_NORM_MEAN_GRADIENT], column) = (lks_real)(sum * per_value);
    *lks_column(space, &op->out[LKS_NORM_TILT], column) = (lks_real)(gamma_gradient * inverse_spread * per_value);
    *lks_column(space, &op->out[LKS_NORM_GAMMA_GRADIENT], column) = (lks_real)(gamma_gradient * reported);
    *lks_column(space, &op->out[LKS_NORM_BETA_GRADIENT], column) = (lks_real)(sum * reported);
}

#endif
