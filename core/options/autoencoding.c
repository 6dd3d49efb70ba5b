/* CorruptionLevel, TiedWeights and Pretrain, and the layouts that suit an autoencoder. */
#include "core/autoencoder.h"
#include "core/options/parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static lks_activation last_activation(const lks_net *net)
{
    const lks_node *last = &net->node[net->node_count - 1];
    while (last->layer == &lks_layer_reshape && last->input[0] >= 0)
        last = &net->node[last->input[0]];
    for (int i = 0; i < last->layer->attr_count; i++)
        if (last->layer->schema[i].words == lks_activation_names)
            return (lks_activation)last->attr[i];
    return LKS_LINEAR;
}

static lks_status check_autoencoder(lks_options *options, const lks_net *net, lks_error *err)
{
    for (const lks_input *input = net->named; input < net->named + net->named_count; input++)
        if (input->masked)
            return lks_fail(err, LKS_ERR_INPUT,
                            "an autoencoder cannot reconstruct the mask of %s; give one unnamed --x and a chain of "
                            "layers, where masked rows read as 0",
                            input->name);
    if (options->loss == LKS_CROSSENTROPY && last_activation(net) != LKS_LINEAR)
        return lks_fail(err, LKS_ERR_INPUT,
                        "Layout: CROSSENTROPY applies the sigmoid itself, so the last layer must be LINEAR, not %s",
                        lks_activation_names[last_activation(net)]);
    if (options->corruption == 0 && lks_shape_size(net->node[lks_net_code(net)].shape) >= lks_shape_size(net->input))
        return lks_options_note(options, "code", err,
                                "the code is as wide as the input and CorruptionLevel is 0, so the net can learn to "
                                "copy anomalies too");
    return LKS_OK;
}

/* An autoencoder's stack is its encoder. */
static lks_status expand_phase(lks_options *options, int place, const lks_model *model, lks_error *err)
{
    const lks_net *net = &model->net;
    int last = model->task == LKS_AUTOENCODER ? lks_net_code(net) : net->node_count - 1, layers[LKS_MAX_LAYERS];
    int count = 0;
    for (int n = 0; n <= last; n++)
        if (lks_net_can_pretrain(net, n))
            layers[count++] = n;
    if (count == 0)
        return lks_fail(err, LKS_ERR_INPUT, "Pretrain=All: the layout has no hidden DENSE layer with flat input");
    if (options->phase_count + count - 1 > LKS_MAX_PHASES)
        return lks_fail(err, LKS_ERR_INPUT, "Pretrain=All makes more than %d phases", LKS_MAX_PHASES);
    lks_phase *phase = &options->phase[place];
    free(phase->dropout);
    phase->dropout = nullptr;
    memmove(phase + count, phase + 1, (size_t)(options->phase_count - place - 1) * sizeof *phase);
    options->phase_count += count - 1;
    for (int i = 0; i < count; i++) {
        phase[i] = phase[0];
        phase[i].pretrained = layers[i] + 1;
    }
    return LKS_OK;
}

static lks_status settle_pretraining(lks_options *options, lks_model *model, lks_error *err)
{
    if (options->phase[options->phase_count - 1].pretrained != 0)
        return lks_fail(err, LKS_ERR_INPUT,
                        "Pretrain leaves the last layer untrained; add a phase without it, after |");
    for (int p = 0; p < options->phase_count; p++) {
        if (options->phase[p].pretrained == LKS_EACH_LAYER)
            LKS_TRY(expand_phase(options, p, model, err));
        int layer = options->phase[p].pretrained - 1;
        if (layer < 0)
            continue;
        if (p > 0 && options->phase[p - 1].pretrained == 0)
            return lks_fail(err, LKS_ERR_INPUT, "phases with Pretrain must come before those that train the whole net");
        if (!lks_net_can_pretrain(&model->net, layer))
            return lks_fail(err, LKS_ERR_INPUT,
                            "Pretrain=%d: that is no hidden DENSE layer with flat input and weights of its own; layers "
                            "count from 0",
                            layer);
        LKS_TRY(lks_net_add_decoder(&model->net, layer, err));
    }
    return LKS_OK;
}

lks_status lks_options_settle_autoencoding(lks_options *options, lks_model *model, lks_error *err)
{
    bool reconstructs = model->task == LKS_AUTOENCODER;
    if (options->tied && !reconstructs)
        return lks_fail(err, LKS_ERR_INPUT, "TiedWeights needs --task autoencoder; pre-training is tied without it");
    if (options->tied && lks_net_tie(&model->net, err) != LKS_OK) {
        lks_error_prefix(err, "TiedWeights");
        return LKS_ERR_INPUT;
    }
    if (settle_pretraining(options, model, err) != LKS_OK) {
        lks_error_prefix(err, "TrainingStrategy");
        return LKS_ERR_INPUT;
    }
    if (options->corruption > 0 && !reconstructs && options->phase[0].pretrained == 0)
        return lks_fail(err, LKS_ERR_INPUT,
                        "CorruptionLevel needs --task autoencoder or a phase with Pretrain; DropConfig masks the "
                        "inputs of other nets");
    return reconstructs ? check_autoencoder(options, &model->net, err) : LKS_OK;
}

typedef struct {
    double low, high;
} range;

static range range_of_outputs(const lks_model *model)
{
    lks_activation last = last_activation(&model->net);
    if (model->loss == LKS_CROSSENTROPY || last == LKS_SIGMOID || last == LKS_GAUSS)
        return (range){0, 1};
    if (last == LKS_RELU || last == LKS_SYMMRELU)
        return (range){0, INFINITY};
    return last == LKS_LINEAR ? (range){-INFINITY, INFINITY} : (range){-1, 1};
}

static range range_after(lks_transform_kind kind)
{
    if (kind == LKS_TRANSFORM_UNIFORM)
        return (range){0, 1};
    return kind == LKS_TRANSFORM_NORMALISE ? (range){-1, 1} : (range){-INFINITY, INFINITY};
}

/* The first variable that leaves `allowed` once it is transformed, or the count of variables. */
static int first_outside(const lks_model *model, range allowed, range *ranges)
{
    const lks_chain *chain = &model->transforms;
    for (int i = 0; i < model->variables.count; i++)
        ranges[i] = (range){model->variables.item[i].min, model->variables.item[i].max};
    for (const lks_transform *step = chain->step; step < chain->step + chain->step_count; step++)
        for (int i = 0; i < step->count; i++)
            ranges[step->column[i]] = range_after(step->kind);
    int i = 0;
    while (i < model->variables.count && ranges[i].low >= allowed.low && ranges[i].high <= allowed.high)
        i++;
    return i;
}

lks_status lks_options_check_reach(lks_options *options, const lks_model *model, lks_error *err)
{
    if (model->task != LKS_AUTOENCODER)
        return LKS_OK;
    range *ranges = calloc((size_t)model->variables.count + 1, sizeof *ranges), outputs = range_of_outputs(model);
    if (!ranges)
        return lks_out_of_memory(err);
    int outside = first_outside(model, outputs, ranges);
    range input = ranges[outside];
    free(ranges);
    if (outside == model->variables.count)
        return LKS_OK;
    const char *name = model->variables.item[outside].expression;
    if (model->loss == LKS_CROSSENTROPY)
        return lks_fail(err, LKS_ERR_INPUT,
                        "CROSSENTROPY needs inputs from 0 to 1, but %.80s reaches the net from %g to %g; use "
                        "SUMOFSQUARES, or VarTransform=U",
                        name, input.low, input.high);
    return lks_options_note(options, "reach", err,
                            "the last layer gives %g to %g, but %.80s reaches the net from %g to %g; a LINEAR one can "
                            "reconstruct any value",
                            outputs.low, outputs.high, name, input.low, input.high);
}
