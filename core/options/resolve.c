/* Settles the options that depend on the task and the data, and records the result. */
#include "core/options/keys.h"
#include "core/options/parts.h"
#include "core/options/text.h"

#include <stdarg.h>
#include <stdlib.h>

lks_status lks_options_note(lks_options *options, const char *topic, lks_error *err, const char *format, ...)
{
    char text[512];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return lks_pairs_set(&options->notes, topic, text, err);
}

static lks_status settle_loss(lks_options *options, lks_task task, lks_error *err)
{
    static const lks_loss natural[] = {[LKS_BINARY] = LKS_CROSSENTROPY,
                                       [LKS_MULTICLASS] = LKS_MUTUALEXCLUSIVE,
                                       [LKS_REGRESSION] = LKS_SUMOFSQUARES,
                                       [LKS_AUTOENCODER] = LKS_SUMOFSQUARES};
    lks_loss given = options->loss_given ? options->loss : natural[task];
    options->loss = task == LKS_REGRESSION ? LKS_SUMOFSQUARES : given;
    if (given == natural[task] || (task == LKS_AUTOENCODER && given == LKS_CROSSENTROPY))
        return LKS_OK;
    if (task == LKS_AUTOENCODER)
        return lks_fail(
            err, LKS_ERR_INPUT,
            "ErrorStrategy: MUTUALEXCLUSIVE needs classes; an autoencoder takes SUMOFSQUARES or CROSSENTROPY");
    if (task == LKS_REGRESSION)
        return lks_options_note(options, "loss", err,
                                "regression trains with SUMOFSQUARES, as in TMVA, and not with %s",
                                lks_loss_names[given]);
    if (given == LKS_MUTUALEXCLUSIVE)
        return lks_fail(err, LKS_ERR_INPUT,
                        "ErrorStrategy: MUTUALEXCLUSIVE would train nothing on a binary task's one output; use "
                        "CROSSENTROPY, or --task multiclass");
    return lks_options_note(options, "loss", err,
                            "%s on a %s task trains as in TMVA, so the scores are not probabilities; with %s they are",
                            lks_loss_names[given], lks_task_names[task], lks_loss_names[natural[task]]);
}

static lks_status settle_phase(lks_options *options, lks_phase *phase, int layers, lks_error *err)
{
    if (phase->dropout_count > layers) {
        LKS_TRY(lks_options_note(options, "dropout", err,
                                 "DropConfig has %d entries for %d layers; the extra ones do nothing, as in TMVA",
                                 phase->dropout_count, layers));
        phase->dropout_count = layers;
        while (phase->dropout_count > 0 && phase->dropout[phase->dropout_count - 1] == 0)
            phase->dropout_count--;
    }
    if (phase->optimizer.penalty == LKS_NO_PENALTY && phase->optimizer.weight_decay > 0) {
        phase->optimizer.weight_decay = 0;
        return lks_options_note(options, "decay", err, "WeightDecay does nothing without Regularization=L1 or L2");
    }
    return LKS_OK;
}

/* Keeps the layout and the transforms in their one resolved spelling. */
static lks_status respell(lks_options *options, const lks_model *model, lks_error *err)
{
    lks_text text;
    options->input = model->net.named_count > 0 ? (lks_shape){} : model->net.input;
    LKS_TRY(lks_text_open(&text, err));
    lks_layout_print(&model->net, text.stream);
    LKS_TRY(lks_text_close(&text, &options->layout, err));
    LKS_TRY(lks_text_open(&text, err));
    lks_var_transform_print(&model->transforms, text.stream);
    return lks_text_close(&text, &options->transforms, err);
}

/* Sets each option that has a value to show: TMVA's in `known`, and ours in `extra` after a prefix. */
static lks_status list_options(const lks_options *options, lks_pairs *known, const char *prefix, lks_pairs *extra,
                               lks_error *err)
{
    char *text = nullptr;
    lks_status status = LKS_OK;
    for (const lks_key *key = lks_option_keys; key->name != nullptr && status == LKS_OK; key++) {
        char name[80];
        snprintf(name, sizeof name, "%s%s", key->ours ? prefix : "", key->name);
        status = lks_key_text(key, options, &text, err);
        if (status == LKS_OK && *text != '\0')
            status = lks_pairs_set(key->ours ? extra : known, name, text, err);
    }
    free(text);
    return status;
}

static lks_status record_strategy(const lks_options *options, lks_model *model, lks_error *err)
{
    lks_text text;
    LKS_TRY(lks_text_open(&text, err));
    lks_status status = LKS_OK;
    for (int p = 0; p < options->phase_count && status == LKS_OK; p++) {
        lks_pairs keys = {};
        status = lks_phase_describe(&options->phase[p], "", &keys, err);
        fputs(p > 0 ? "|" : "", text.stream);
        for (int i = 0; i < keys.count; i++)
            fprintf(text.stream, "%s%s=%s", i > 0 ? "," : "", keys.item[i].key, keys.item[i].value);
        lks_pairs_free(&keys);
    }
    char *strategy = nullptr;
    LKS_TRY(lks_text_close(&text, &strategy, err));
    if (status == LKS_OK)
        status = lks_pairs_set(&model->options, "TrainingStrategy", strategy, err);
    free(strategy);
    return status;
}

static lks_status record(const lks_options *options, lks_model *model, lks_error *err)
{
    model->loss = options->loss;
    model->init = options->init;
    model->penalty = options->phase[0].optimizer.penalty;
    model->weight_decay = options->phase[0].optimizer.weight_decay;
    model->batch_size = options->phase[0].batch_size;
    LKS_TRY(list_options(options, &model->options, "lockstep.", &model->info, err));
    /* A value outside TMVA's list is fatal to its Reader. */
    if (options->architecture == LKS_REFERENCE) {
        LKS_TRY(lks_pairs_set(&model->options, "Architecture", lks_architecture_names[LKS_CPU], err));
        LKS_TRY(lks_pairs_set(&model->info, "lockstep.Architecture", lks_architecture_names[LKS_REFERENCE], err));
    }
    return record_strategy(options, model, err);
}

lks_status lks_options_build(lks_options *options, lks_shape data_shape, lks_model *model, lks_error *err)
{
    if (options->wants_pdfs)
        return lks_fail(
            err, LKS_ERR_INPUT,
            "CreateMVAPdfs is not supported; remove it. With CROSSENTROPY the score is itself a probability");
    LKS_TRY(settle_loss(options, model->task, err));
    LKS_TRY(lks_layout_build(options, data_shape, model, err));
    lks_status status = lks_var_transform_read(options->transforms, model, err);
    if (status != LKS_OK) {
        lks_error_prefix(err, "VarTransform");
        return status;
    }
    LKS_TRY(lks_options_settle_autoencoding(options, model, err));
    for (int p = 0; p < options->phase_count; p++)
        LKS_TRY(settle_phase(options, &options->phase[p], model->net.node_count, err));
    LKS_TRY(respell(options, model, err));
    return record(options, model, err);
}

lks_status lks_options_describe(const lks_options *options, lks_pairs *pairs, lks_error *err)
{
    LKS_TRY(list_options(options, pairs, "", pairs, err));
    for (int p = 0; p < options->phase_count; p++) {
        char prefix[40];
        snprintf(prefix, sizeof prefix, "TrainingStrategy.%d.", p + 1);
        LKS_TRY(lks_phase_describe(&options->phase[p], prefix, pairs, err));
    }
    return LKS_OK;
}
