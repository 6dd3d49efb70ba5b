#include "core/autoencoder.h"

#include "core/transform/widest.h"

#include <stdlib.h>
#include <strings.h>

static bool has_weights(const lks_node *node)
{
    return node->param_count > 0 && node->layer != &lks_layer_bnorm;
}

int lks_net_code(const lks_net *net)
{
    int narrowest[LKS_MAX_LAYERS], count = 0;
    int64_t least = INT64_MAX;
    for (int n = 0; n < net->node_count; n++) {
        const lks_node *node = &net->node[n];
        if (strcasecmp(node->name, "code") == 0)
            return n;
        int64_t size = lks_shape_size(node->shape);
        if (n == net->node_count - 1 || size > least || (count == 0 && !has_weights(node)))
            continue;
        count = size < least ? 0 : count;
        least = size;
        narrowest[count++] = n;
    }
    return count > 0 ? narrowest[(count - 1) / 2] : net->node_count - 1;
}

static bool is_flat_dense(const lks_node *node)
{
    return node->layer == &lks_layer_dense && node->shape.axes == 1;
}

static lks_status tie_pair(lks_node *encoder, lks_node *decoder, lks_error *err)
{
    const lks_param *down = &encoder->param[LKS_PARAM_WEIGHTS];
    lks_param *up = &decoder->param[LKS_PARAM_WEIGHTS];
    if (up->rows != down->columns || up->columns != down->rows)
        return lks_fail(err, LKS_ERR_INPUT,
                        "layer %d takes %lld values to %lld, so layer %d must take them back, but it takes %lld to "
                        "%lld; mirror the widths, as in DENSE|64,DENSE|8,DENSE|64,DENSE|0",
                        encoder->index, (long long)down->columns, (long long)down->rows, decoder->index,
                        (long long)up->columns, (long long)up->rows);
    encoder->tie = decoder->index - encoder->index;
    decoder->tie = -encoder->tie;
    up->role = LKS_ROLE_MIRROR;
    return LKS_OK;
}

lks_status lks_net_tie(lks_net *net, lks_error *err)
{
    int dense[LKS_MAX_LAYERS], count = 0;
    for (int n = 0; n < net->node_count; n++) {
        if (is_flat_dense(&net->node[n]))
            dense[count++] = n;
    }
    if (count == 0 || count % 2 != 0)
        return lks_fail(err, LKS_ERR_INPUT, "it pairs the DENSE layers that have flat input, but there are %d", count);
    for (int i = 0; i < count / 2; i++)
        LKS_TRY(tie_pair(&net->node[dense[i]], &net->node[dense[count - 1 - i]], err));
    return LKS_OK;
}

bool lks_net_is_mirrored(const lks_net *net)
{
    for (const lks_node *node = net->node; node < net->node + net->node_count; node++) {
        const lks_param *up = &node->param[LKS_PARAM_WEIGHTS], *down = &node[node->tie].param[LKS_PARAM_WEIGHTS];
        for (int64_t i = 0; node->tie < 0 && i < up->rows * up->columns; i++)
            if (up->values[i] != down->values[i % up->columns * up->rows + i / up->columns])
                return false;
    }
    return true;
}

bool lks_net_can_pretrain(const lks_net *net, int index)
{
    return index >= 0 && index < net->node_count - 1 && is_flat_dense(&net->node[index]) && net->node[index].tie >= 0;
}

lks_status lks_net_add_decoder(lks_net *net, int index, lks_error *err)
{
    lks_node *node = &net->node[index];
    if (node->param_count > LKS_PARAM_DECODER_BIASES)
        return LKS_OK;
    int64_t inputs = node->param[LKS_PARAM_WEIGHTS].columns;
    double *values = calloc((size_t)inputs, sizeof *values);
    if (!values)
        return lks_out_of_memory(err);
    node->param[node->param_count++] =
        (lks_param){"decoder_biases", nullptr, LKS_ROLE_SHIFT, inputs, 1, values, {.rate = 1}};
    return LKS_OK;
}

LKS_WIDEST static float mean_squared_difference(const float *a, const float *b, int64_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++)
        sum += (double)(a[i] - b[i]) * (double)(a[i] - b[i]);
    return (float)(sum / (double)count);
}

void lks_score_anomalies(const lks_model *model, const float *rows, int64_t stride, float *outputs, int64_t count)
{
    int64_t width = model->variables.count;
    for (int64_t i = 0; i < count; i++)
        outputs[i] = mean_squared_difference(outputs + i * width, rows + i * stride, width);
}

const char *const lks_scorer_output_names[] = {"scores", "reconstruction", "code", nullptr};

lks_status lks_model_check_output(const lks_model *model, lks_scorer_output output, const char *name, lks_error *err)
{
    if (output != LKS_GIVE_SCORES && model->task != LKS_AUTOENCODER)
        return lks_fail(err, LKS_ERR_INPUT, "--output %s needs an autoencoder, but %s is a %s model",
                        lks_scorer_output_names[output], name, lks_task_names[model->task]);
    return LKS_OK;
}
