/* The model that a run trains, and the description of its settings. */
#include "launch/trainer/internal.h"

#include "core/autoencoder.h"
#include "core/options/parts.h"
#include "core/options/text.h"
#include "core/util.h"
#include "launch/data_flags.h"
#include "launch/folds.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

lks_status lks_trainer_suggest(const lks_model *init, lks_options *options, lks_error *err)
{
    lks_text out;
    LKS_TRY(lks_text_open(&out, err));
    lks_shape image = lks_shape_as_image(init->net.input);
    if (init->net.named_count == 0)
        fprintf(out.stream, "InputLayout=%" PRId64 "|%" PRId64 "|%" PRId64 ":", image.dim[0], image.dim[1],
                image.dim[2]);
    fputs("Layout=", out.stream);
    lks_layout_print(&init->net, out.stream);
    fputs(":VarTransform=", out.stream);
    lks_var_transform_print(&init->transforms, out.stream);
    /* An autoencoder's loss decides what its outputs mean. */
    if (init->task == LKS_AUTOENCODER)
        fprintf(out.stream, ":ErrorStrategy=%s", lks_loss_names[init->loss]);
    if (lks_pairs_get(&init->info, "lockstep.TiedWeights"))
        fputs(":TiedWeights", out.stream);
    char *text = nullptr;
    LKS_TRY(lks_text_close(&out, &text, err));
    lks_status status = lks_options_apply(options, text, err);
    free(text);
    return status;
}

static lks_status name_columns(lks_model *model, const lks_source_facts *facts, lks_error *err)
{
    const lks_schema *schema = &facts->schema;
    model->task = schema->task;
    for (const lks_input *in = schema->inputs; in < schema->inputs + schema->input_count; in++)
        LKS_TRY(lks_net_add_input(&model->net, in->name, in->shape, in->masked, err));
    for (int i = 0; i < facts->input_width; i++)
        LKS_TRY(lks_variables_add(&model->variables, schema->input_names[i], err));
    for (int i = 0; i < schema->target_count; i++)
        LKS_TRY(lks_variables_add(&model->targets, schema->target_names[i], err));
    for (int i = 0; i < schema->class_count; i++)
        LKS_TRY(lks_model_add_class(model, schema->class_names[i], err));
    return LKS_OK;
}

static lks_status describe_number(lks_run *run, const char *name, int64_t number, lks_error *err)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    return lks_pairs_set(&run->data, name, text, err);
}

static lks_status check_init(const lks_model *init, const lks_model *model, lks_options *options, lks_error *err)
{
    if (init->variables.count != model->variables.count)
        return lks_fail(err, LKS_ERR_INPUT, "--init: it takes %d input variables, but the data has %d",
                        init->variables.count, model->variables.count);
    if (lks_model_outputs(init) != lks_model_outputs(model))
        return lks_fail(err, LKS_ERR_INPUT, "--init: it has %d outputs, but this %s task needs %d",
                        lks_model_outputs(init), lks_task_names[model->task], lks_model_outputs(model));
    for (int i = 0; i < model->variables.count; i++) {
        const char *theirs = init->variables.item[i].expression, *ours = model->variables.item[i].expression;
        if (strcmp(theirs, ours) != 0)
            return lks_options_note(options, "variables", err,
                                    "inputs go to the --init model by position, so its %.80s gets the data's %.80s",
                                    theirs, ours);
    }
    return LKS_OK;
}

static lks_status copy_layer(const lks_node *from, lks_node *to, uint32_t *checksum, lks_error *err)
{
    bool alike = from->layer == to->layer;
    for (int p = 0; alike && p < to->param_count && to->param[p].tag; p++)
        alike = from->param[p].rows == to->param[p].rows && from->param[p].columns == to->param[p].columns;
    if (!alike)
        return lks_fail(err, LKS_ERR_INPUT,
                        "--init: its layer %d is %s from %s to %s, but this run's is %s from %s to %s; leave Layout "
                        "out to take the file's",
                        to->index, from->layer->keyword, lks_shape_format(from->input_shape[0]).text,
                        lks_shape_format(from->shape).text, to->layer->keyword,
                        lks_shape_format(to->input_shape[0]).text, lks_shape_format(to->shape).text);
    lks_node_copy_params(from, to);
    for (int p = 0; p < to->param_count && to->param[p].tag; p++) {
        size_t bytes = (size_t)(to->param[p].rows * to->param[p].columns) * sizeof(double);
        *checksum = libdeflate_crc32(*checksum, to->param[p].values, bytes);
    }
    return LKS_OK;
}

static lks_status copy_weights(const lks_net *from, lks_run *run, lks_error *err)
{
    lks_net *to = &run->model.net;
    if (from->node_count != to->node_count)
        return lks_fail(err, LKS_ERR_INPUT,
                        "--init: it has %d layers, but Layout has %d; leave Layout out to take the file's",
                        from->node_count, to->node_count);
    uint32_t checksum = 0;
    for (int n = 0; n < to->node_count; n++)
        LKS_TRY(copy_layer(&from->node[n], &to->node[n], &checksum, err));
    if (!lks_net_is_mirrored(to))
        return lks_fail(err, LKS_ERR_INPUT,
                        "--init: its decoder has weights of its own, which TiedWeights would discard");
    return describe_number(run, "checksum of the --init weights", checksum, err);
}

static lks_status count_validation_events(lks_trainer *trainer, int64_t events, lks_error *err)
{
    const lks_options *options = trainer->config.options;
    int64_t count = options->validation_count;
    if (trainer->config.validation)
        return LKS_OK;
    /* 29% of 100 is 29, though the product rounds to just below. */
    if (count == 0)
        count = (int64_t)floor(options->validation_fraction * (double)events * (1 + 1e-15));
    trainer->run.validation_events = count;
    if (count > 0 && count < events)
        return LKS_OK;
    return lks_fail(err, LKS_ERR_INPUT, "ValidationSize=%s leaves the %s split empty: the data has %" PRId64 " events",
                    lks_pairs_get(&trainer->run.options, "ValidationSize"), count ? "training" : "validation", events);
}

static lks_status describe_fold(lks_run *run, const lks_folding *folding, lks_error *err)
{
    if (folding->count == 0)
        return LKS_OK;
    LKS_TRY(lks_pairs_set(&run->data, "--fold-by", folding->by, err));
    LKS_TRY(describe_number(run, "--folds", folding->count, err));
    LKS_TRY(describe_number(run, "fold left out", folding->left_out, err));
    return lks_model_remember_folding(&run->model, folding, err);
}

lks_status lks_trainer_build_model(lks_trainer *trainer, lks_error *err)
{
    lks_run *run = &trainer->run;
    lks_options *options = trainer->config.options;
    const lks_source_facts *facts = lks_source_describe(trainer->config.train);
    LKS_TRY(name_columns(&run->model, facts, err));
    LKS_TRY(lks_model_remember_data(&run->model, facts, err));
    if (trainer->config.init)
        LKS_TRY(check_init(trainer->config.init, &run->model, options, err));
    LKS_TRY(lks_options_build(options, facts->schema.shape, &run->model, err));
    LKS_TRY(lks_options_describe(options, &run->options, err));
    LKS_TRY(count_validation_events(trainer, facts->events, err));
    LKS_TRY(lks_trainer_check_footprint(trainer, facts->events - run->validation_events, err));
    LKS_TRY(lks_pairs_set(&run->data, "task", lks_task_names[run->model.task], err));
    LKS_TRY(describe_fold(run, &facts->folding, err));
    LKS_TRY(describe_number(run, "events", facts->events, err));
    LKS_TRY(describe_number(run, "input variables", facts->input_width, err));
    if (trainer->config.init)
        LKS_TRY(copy_weights(&trainer->config.init->net, run, err));
    else if (!trainer->config.saved)
        lks_net_initialise(&run->model.net, options->init, run->seed);
    return lks_trainer_plan(trainer, nullptr, &run->layout, err);
}

lks_status lks_trainer_describe_rows(lks_trainer *trainer, lks_error *err)
{
    lks_run *run = &trainer->run;
    run->train_events = trainer->facts->train_events;
    run->validation_events = trainer->facts->validation_events;
    LKS_TRY(describe_number(run, "validation events", run->validation_events, err));
    return describe_number(run, "checksum of the values", trainer->facts->checksum, err);
}
