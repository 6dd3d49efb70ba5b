/* From the caller's arrays to rows. */
#include "launch/api/network.h"

#include "io/data/number.h"
#include "io/data/source.h"

#include <math.h>
#include <string.h>

int64_t lks_label_width(const lks_model *model)
{
    return model->task == LKS_AUTOENCODER ? 0 : model->task == LKS_REGRESSION ? model->targets.count : 1;
}

lks_status lks_events_check(const lks_events *events, const lks_model *model, bool labelled, const char *what,
                            lks_error *err)
{
    int64_t labels = labelled ? lks_label_width(model) : 0;
    if (!events)
        return lks_fail(err, LKS_ERR_INPUT, "`%s` is NULL", what);
    if (events->count < 0 || events->count > LKS_MAX_EVENTS / model->variables.count)
        return lks_fail(err, LKS_ERR_INPUT, "%s->count is %lld, but must be from 0 to %lld", what,
                        (long long)events->count, (long long)(LKS_MAX_EVENTS / model->variables.count));
    if (events->count == 0)
        return LKS_OK;
    if (!events->inputs || (labels > 0 && !events->labels))
        return lks_fail(err, LKS_ERR_INPUT, "%s->%s is NULL", what, events->inputs ? "labels" : "inputs");
    if (events->input_width != model->variables.count)
        return lks_fail(err, LKS_ERR_INPUT, "%s->input_width is %lld, but the network takes %d values an event", what,
                        (long long)events->input_width, model->variables.count);
    if (labels > 0 && events->label_width != labels)
        return lks_fail(err, LKS_ERR_INPUT, "%s->label_width is %lld, but must be %lld: %s", what,
                        (long long)events->label_width, (long long)labels,
                        model->task == LKS_REGRESSION ? "the number of targets" : "a label is the index of a class");
    return LKS_OK;
}

lks_status lks_size_check(const char *what, int64_t size, int64_t count, int64_t width, lks_error *err)
{
    if (size % width == 0 && size / width == count)
        return LKS_OK;
    return lks_fail(err, LKS_ERR_INPUT, "`size` is %lld, but the shape of %s is %lldx%lld", (long long)size, what,
                    (long long)count, (long long)width);
}

lks_status lks_network_check_fitted(const lks_network *network, lks_error *err)
{
    if (network->fitted)
        return LKS_OK;
    return lks_fail(err, LKS_ERR_INPUT,
                    "VarTransform is not fitted yet; lks_network_train or lks_network_fit_transforms must come first");
}

lks_status lks_same_on_all(lks_dist *dist, uint32_t checksum, const char *problem, lks_error *err)
{
    uint32_t first = checksum;
    lks_dist_broadcast(dist, 0, &first, sizeof first);
    return lks_dist_agree(dist, first == checksum ? LKS_OK : lks_fail(err, LKS_ERR_INPUT, "%s", problem), err);
}

/* Padding reads as 0, even where it holds NaN. */
static void apply_masks(const lks_net *net, float *row)
{
    for (int k = 0; k < net->named_count; k++) {
        const lks_input *input = &net->named[k];
        if (!input->masked)
            continue;
        int64_t width = lks_shape_size(input->shape) / input->shape.dim[0];
        float *values = row + lks_net_input_offset(net, k), *mask = row + lks_net_mask_offset(net, k);
        for (int64_t r = 0; r < input->shape.dim[0]; r++) {
            if (mask[r] == 0)
                memset(values + r * width, 0, (size_t)width * sizeof *values);
            else if (isfinite(mask[r]))
                mask[r] = 1;
        }
    }
}

static lks_status read_labels(const lks_events *events, const lks_model *model, int64_t event, float *to,
                              lks_error *err)
{
    int64_t given = lks_label_width(model);
    to[0] = 0;
    for (int64_t k = 0; k < given; k++)
        to[k] = events->labels[event * given + k];
    to[given ? given : 1] = events->weights ? events->weights[event] : 1;
    int classes = model->task == LKS_BINARY ? 2 : model->task == LKS_MULTICLASS ? model->class_count : 0;
    if (classes == 0 || (to[0] >= 0 && to[0] < (float)classes && to[0] == (float)(int)to[0]))
        return LKS_OK;
    return lks_fail(err, LKS_ERR_INPUT, "event %lld has the label %g, but the classes are 0 to %d", (long long)event,
                    (double)to[0], classes - 1);
}

lks_status lks_events_read(const lks_events *events, const lks_model *model, bool labelled, int64_t first,
                           int64_t count, float *rows, lks_error *err)
{
    int64_t inputs = model->variables.count, width = lks_model_row_width(model, labelled);
    for (int64_t i = 0; i < count; i++) {
        float *row = memcpy(rows + i * width, events->inputs + (first + i) * inputs, (size_t)inputs * sizeof *rows);
        apply_masks(&model->net, row);
        if (labelled)
            LKS_TRY(read_labels(events, model, first + i, row + inputs, err));
    }
    int64_t bad = lks_first_not_finite(rows, count * width), column = bad % width;
    if (bad < 0)
        return LKS_OK;
    if (column >= inputs && column == width - 1)
        return lks_fail(err, LKS_ERR_INPUT, "event %lld has the weight %g", (long long)(first + bad / width),
                        (double)rows[bad]);
    return lks_fail(err, LKS_ERR_INPUT, "event %lld has %g as its %s %lld", (long long)(first + bad / width),
                    (double)rows[bad], column < inputs ? "input" : "target",
                    (long long)(column < inputs ? column : column - inputs));
}

void lks_copy_labels(const lks_plan *plan, const float *rows, int64_t count, float *labels)
{
    int64_t stride = plan->row_width - plan->input_width;
    for (int64_t i = 0; i < count; i++)
        for (int64_t k = 0; k < stride; k++)
            labels[i * stride + k] = rows[i * plan->row_width + plan->input_width + k];
}
