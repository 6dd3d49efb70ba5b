#include "launch/graph_scorer.h"

#include "kernels/routine_engine.h"
#include "launch/export.h"

#include <strings.h>

/* Another program's inputs come from the datasets of their names. A mask only zeroes one's padding. */
static lks_status select_by_name(lks_scorer *s, const lks_words *masks, lks_error *err)
{
    lks_net *net = &s->model.net;
    lks_source_facts assumed = {.schema.named = true};
    for (int k = 0; k < net->named_count; k++) {
        lks_input *input = &net->named[k];
        LKS_PRINT(assumed.selectors.x[k], &s->pool, err, "%s=%s", input->name, input->name);
        for (int m = 0; m < masks->count && s->model.variables.count == 0; m++)
            input->masked |= strncasecmp(masks->word[m], assumed.selectors.x[k], strlen(input->name) + 1) == 0;
    }
    net->input.dim[0] = lks_net_mask_offset(net, net->named_count);
    return lks_model_remember_data(&s->model, &assumed, err);
}

lks_status lks_scorer_load_graph(lks_scorer *s, const char *path, const lks_scorer_args *args, lks_error *err)
{
    if (s->labelled)
        return lks_fail(err, LKS_ERR_INPUT, "%s is ONNX, which has no loss; evaluate the XML, or use predict", path);
    if (args->architecture > 1 + LKS_CPU)
        return lks_fail(err, LKS_ERR_INPUT, "%s is ONNX, which runs only with --architecture CPU", path);
    lks_tape_runner *runner;
    lks_onnx *onnx;
    LKS_TRY(lks_choose_tape_runner(&runner, err));
    lks_status status = lks_load_graph(path, s->output, &onnx, err);
    status = status == LKS_OK ? lks_onnx_prepare(onnx, runner, &s->routine, err) : status;
    status = status == LKS_OK ? lks_onnx_outline(onnx, &s->routine, &s->model, err) : status;
    lks_onnx_free(onnx);
    bool unselected = s->model.net.named_count > 0 && !lks_model_selectors(&s->model).x[0];
    return status == LKS_OK && unselected ? select_by_name(s, &args->data.masks, err) : status;
}
