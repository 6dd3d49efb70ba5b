/* BNORM: y = gamma * (x - mean) / sqrt(variance + epsilon) + beta, for each channel of an image, or else each place on
 * the last axis. */
#include "core/builder.h"
#include "core/maths/norm.h"
#include "core/util.h"

static const lks_attr schema[] = {{"Momentum", LKS_ATTR_REAL, false, -1, 1, -1, nullptr},
                                  {"Epsilon", LKS_ATTR_REAL, false, 1e-30, 1e30, 1e-4, nullptr}};

static int64_t entries(lks_shape shape)
{
    return shape.dim[shape.axes == 3 ? 0 : shape.axes - 1];
}

static lks_status infer(lks_node *node, lks_error *err)
{
    node->shape = node->input_shape[0];
    node->mask = node->input_mask;
    if (node->mask != LKS_NO_MASK && node->shape.axes != 2)
        return lks_fail(err, LKS_ERR_INPUT, "its input has padded rows and shape %s, but then it needs rows x features",
                        lks_shape_format(node->shape).text);
    int64_t count = entries(node->shape);
    node->param[LKS_PARAM_MEAN] = (lks_param){"mean", "Training-mu", LKS_ROLE_MEAN, 1, count, nullptr};
    node->param[LKS_PARAM_VARIANCE] =
        (lks_param){"variance", "Training-variance", LKS_ROLE_VARIANCE, 1, count, nullptr};
    node->param[LKS_PARAM_GAMMA] = (lks_param){"gamma", "Gamma", LKS_ROLE_SCALE, 1, count, nullptr};
    node->param[LKS_PARAM_BETA] = (lks_param){"beta", "Beta", LKS_ROLE_SHIFT, 1, count, nullptr};
    node->param_count = 4;
    return LKS_OK;
}

static void place(lks_builder *b, const lks_node *node)
{
    lks_site *site = b->site;
    int64_t count = entries(node->shape), order = node->shape.axes == 1 ? site->in_form[0].channels : 1;
    site->in_form[0] = node->shape.axes == 3 ? lks_image_form(node->shape)
                                             : (lks_form){lks_shape_size(node->shape) / count, count, order};
    site->out_form = site->in_form[0];
    site->packed = node->mask != LKS_NO_MASK;
    for (int p = 0; p < node->param_count; p++) {
        site->block[p] =
            lks_role_is_trained(node->param[p].role) ? lks_reserve_vector(b, count) : lks_reserve_statistics(b, count);
        lks_bind_row(b, p, site->block[p], order);
    }
}

static lks_op statistics(const lks_builder *b, const lks_node *node, lks_op_kind kind)
{
    const lks_plan_config *config = &b->plan->config;
    lks_norm norm = {node->attr[LKS_BNORM_MOMENTUM], node->attr[LKS_BNORM_EPSILON], config->batch_size,
                     b->training && !config->local_norm, !b->training};
    /* The caller's gradient is that of the outputs which inference gave it. */
    norm.running = config->loss == LKS_GIVEN_GRADIENT;
    return (lks_op){.kind = kind, .norm = norm, .weights = b->site->block[LKS_PARAM_GAMMA]};
}

static void forward(lks_builder *b, const lks_node *node)
{
    lks_site *site = b->site;
    lks_op op = statistics(b, node, LKS_OP_NORM);
    op.in[0] = site->in[0].view;
    for (int i = LKS_NORM_MEAN; i <= LKS_NORM_SCALE; i++)
        op.out[i] = site->saved[i] = lks_shared_work(b, site->in_form[0].width);
    op.out[LKS_NORM_RUNNING_MEAN] = site->block[LKS_PARAM_MEAN];
    op.out[LKS_NORM_RUNNING_VARIANCE] = site->block[LKS_PARAM_VARIANCE];
    lks_emit(b, op);
    site->out = lks_new_value(b, site->out_form, true, LKS_LINEAR);
    lks_emit(b, (lks_op){.kind = LKS_OP_MAP,
                         .map = LKS_MAP_NORMALISE,
                         .in = {site->in[0].view, op.out[LKS_NORM_MEAN], op.out[LKS_NORM_SCALE],
                                site->block[LKS_PARAM_BETA]},
                         .out = {site->out.view}});
}

static void backward(lks_builder *b, const lks_node *node)
{
    const lks_site *site = b->site;
    lks_op op = statistics(b, node, LKS_OP_NORM_GRAD);
    op.in[LKS_NORM_IN_GRADIENT] = site->out.gradient;
    op.in[LKS_NORM_IN_X] = site->in[0].view;
    op.in[LKS_NORM_IN_MEAN] = site->saved[LKS_NORM_MEAN];
    op.in[LKS_NORM_IN_INVERSE_SPREAD] = site->saved[LKS_NORM_INVERSE_SPREAD];
    op.out[LKS_NORM_MEAN_GRADIENT] = lks_shared_work(b, site->in_form[0].width);
    op.out[LKS_NORM_TILT] = lks_shared_work(b, site->in_form[0].width);
    op.out[LKS_NORM_GAMMA_GRADIENT] = lks_gradient_of(site->block[LKS_PARAM_GAMMA]);
    op.out[LKS_NORM_BETA_GRADIENT] = lks_gradient_of(site->block[LKS_PARAM_BETA]);
    lks_emit(b, op);
    if (site->in[0].gradient.space != LKS_NOWHERE)
        lks_emit(b, (lks_op){.kind = LKS_OP_MAP,
                             .map = LKS_MAP_NORMALISE_GRAD,
                             .activation = site->in[0].activation,
                             .in = {site->out.gradient, site->in[0].view, site->saved[LKS_NORM_MEAN],
                                    site->saved[LKS_NORM_SCALE], op.out[LKS_NORM_MEAN_GRADIENT], op.out[LKS_NORM_TILT]},
                             .out = {site->in[0].gradient}});
}

const lks_layer lks_layer_bnorm = {"BNORM", "BatchNormLayer", schema,  LKS_COUNT(schema), 1, infer,
                                   place,   forward,          backward};
