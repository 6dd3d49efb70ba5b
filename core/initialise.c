/* Initial weights, by TMVA's rules. Each value depends on the seed and its own canonical place alone. */
#include "core/net.h"
#include "core/random.h"

#include <math.h>

static double standard_normal(lks_bits bits)
{
    return sqrt(-2 * log(lks_unit_interval(bits.word[0]))) * cos(2 * M_PI * lks_unit_interval(bits.word[1]));
}

static double draw(const lks_param *param, lks_init init, uint64_t seed, uint32_t stream, int64_t index)
{
    if (init == LKS_INIT_ZERO || init == LKS_INIT_IDENTITY)
        return init == LKS_INIT_IDENTITY && index / param->columns == index % param->columns;
    bool xavier = init == LKS_INIT_XAVIER || init == LKS_INIT_XAVIERUNIFORM;
    double scale = sqrt(xavier ? 6.0 / (double)(param->rows + param->columns) : 2.0 / (double)param->columns);
    for (uint32_t attempt = 0;; attempt++) {
        lks_bits bits = lks_random(seed, LKS_DRAW_WEIGHTS, stream, attempt, (uint64_t)index);
        if (init == LKS_INIT_UNIFORM || init == LKS_INIT_XAVIERUNIFORM)
            return scale * (2 * lks_unit_interval(bits.word[0]) - 1);
        double normal = standard_normal(bits);
        if (!xavier || fabs(normal) <= 2)
            return scale * normal;
    }
}

static void mirror(const lks_param *from, lks_param *to)
{
    for (int64_t i = 0; i < to->rows * to->columns; i++)
        to->values[i] = from->values[i % to->columns * to->rows + i / to->columns];
}

void lks_net_initialise(lks_net *net, lks_init init, uint64_t seed)
{
    for (int n = 0; n < net->node_count; n++) {
        for (int p = 0; p < net->node[n].param_count; p++) {
            lks_param *param = &net->node[n].param[p];
            bool random = param->role == LKS_ROLE_WEIGHT || param->role == LKS_ROLE_RECURRENT;
            double constant = param->role == LKS_ROLE_SCALE || param->role == LKS_ROLE_VARIANCE;
            /* Rounded to float, so that every precision starts from the same net. */
            for (int64_t i = 0; i < param->rows * param->columns; i++)
                param->values[i] =
                    random ? (float)draw(param, init, seed, (uint32_t)(n * LKS_MAX_PARAMS + p), i) : constant;
            if (param->role == LKS_ROLE_MIRROR)
                mirror(&net->node[n + net->node[n].tie].param[p], param);
        }
    }
}
