#include "io/xml/format.h"

#include <math.h>

const char *const lks_xml_analysis_types[] = {"Classification", "Multiclass", "Regression", "Autoencoder", nullptr};
const char *const lks_xml_transform_names[] = {"Normalize", "Normalize", "Decorrelation", "PCA",
                                               "Gauss",     "Gauss",     nullptr};

const lks_xml_list lks_xml_lists[] = {
    {"Variables", "NVar", "Variable", "VarIndex", offsetof(lks_model, variables)},
    {"Spectators", "NSpec", "Spectator", "SpecIndex", offsetof(lks_model, spectators)},
    {"Targets", "NTrgt", "Target", "TargetIndex", offsetof(lks_model, targets)}};

static double stored(const lks_node *node, int param, int64_t index)
{
    return (float)node->param[param].values[index];
}

static lks_status as_convolution(const lks_node *norm, lks_net *net, lks_error *err)
{
    int64_t channels = norm->shape.dim[0];
    const double attr[LKS_MAX_ATTRS] = {(double)channels, 1, 1, 1, 1, 0, 0, LKS_LINEAR};
    *net = (lks_net){.input = norm->shape};
    LKS_TRY(lks_net_add(net, &lks_layer_conv, attr, nullptr, err));
    const lks_param *param = net->node[0].param;
    for (int64_t c = 0; c < channels; c++) {
        double spread = sqrt(stored(norm, LKS_PARAM_VARIANCE, c) + norm->attr[LKS_BNORM_EPSILON]);
        double weight = (float)(stored(norm, LKS_PARAM_GAMMA, c) / spread);
        param[LKS_PARAM_WEIGHTS].values[c * channels + c] = weight;
        param[LKS_PARAM_BIASES].values[c] = stored(norm, LKS_PARAM_BETA, c) - stored(norm, LKS_PARAM_MEAN, c) * weight;
    }
    return LKS_OK;
}

lks_status lks_xml_stand_in(const lks_node *norm, lks_net *net, lks_error *err)
{
    if (norm->shape.axes == 3)
        return as_convolution(norm, net, err);
    int64_t size = lks_shape_size(norm->shape);
    *net = (lks_net){.input = {1, {size}}};
    LKS_TRY(lks_net_add(net, &lks_layer_bnorm, norm->attr, nullptr, err));
    for (int p = 0; p < norm->param_count; p++)
        for (int64_t i = 0; i < size; i++)
            net->node[0].param[p].values[i] = stored(norm, p, i % norm->param[p].columns);
    return LKS_OK;
}
