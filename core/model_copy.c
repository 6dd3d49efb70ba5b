#include "core/model.h"

#include <string.h>

static void copy_array(void *to, const void *from, size_t count, size_t size)
{
    if (to && from)
        memcpy(to, from, count * size);
}

static lks_status copy_cdf(const lks_cdf *cdf, lks_cdf *copy, lks_error *err)
{
    if (cdf->bins == 0)
        return LKS_OK;
    LKS_TRY(lks_cdf_allocate(copy, cdf->bins, err));
    copy_array(copy->edge, cdf->edge, (size_t)cdf->bins + 1, sizeof *cdf->edge);
    copy_array(copy->content, cdf->content, (size_t)cdf->bins, sizeof *cdf->content);
    copy_array(copy->sample, cdf->sample, LKS_CDF_CELLS, sizeof *cdf->sample);
    return LKS_OK;
}

static lks_status copy_chain(const lks_chain *chain, lks_chain *copy, lks_error *err)
{
    *copy = *chain;
    copy->step_count = 0;
    for (const lks_transform *from = chain->step; from < chain->step + chain->step_count; from++) {
        lks_transform *to = &copy->step[copy->step_count];
        size_t count = (size_t)from->count;
        LKS_TRY(lks_chain_add(copy, from->kind, from->column, from->count, err));
        copy_array(to->low, from->low, count, sizeof *to->low);
        copy_array(to->high, from->high, count, sizeof *to->high);
        copy_array(to->mean, from->mean, count, sizeof *to->mean);
        copy_array(to->matrix, from->matrix, count * count, sizeof *to->matrix);
        for (size_t i = 0; from->cdf && i < count; i++)
            LKS_TRY(copy_cdf(&from->cdf[i], &to->cdf[i], err));
    }
    return LKS_OK;
}

static lks_status copy_variables(const lks_variables *list, lks_variables *copy, lks_error *err)
{
    for (int i = 0; i < list->count; i++)
        LKS_TRY(lks_variables_add_copy(copy, &list->item[i], err));
    return LKS_OK;
}

static lks_status copy_pairs(const lks_pairs *pairs, lks_pairs *copy, lks_error *err)
{
    for (int i = 0; i < pairs->count; i++)
        LKS_TRY(lks_pairs_set(copy, pairs->item[i].key, pairs->item[i].value, err));
    return LKS_OK;
}

lks_status lks_model_copy(const lks_model *model, lks_model *copy, lks_error *err)
{
    *copy = (lks_model){.task = model->task,
                        .loss = model->loss,
                        .init = model->init,
                        .penalty = model->penalty,
                        .weight_decay = model->weight_decay,
                        .batch_size = model->batch_size};
    LKS_TRY(lks_net_copy(&model->net, &copy->net, err));
    LKS_TRY(copy_variables(&model->variables, &copy->variables, err));
    LKS_TRY(copy_variables(&model->spectators, &copy->spectators, err));
    LKS_TRY(copy_variables(&model->targets, &copy->targets, err));
    for (int c = 0; c < model->class_count; c++)
        LKS_TRY(lks_model_add_class(copy, model->classes[c], err));
    LKS_TRY(copy_chain(&model->transforms, &copy->transforms, err));
    LKS_TRY(copy_pairs(&model->info, &copy->info, err));
    return copy_pairs(&model->options, &copy->options, err);
}
