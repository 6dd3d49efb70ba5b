#include "launch/api/session.h"

#include "core/options/parts.h"
#include "launch/data_flags.h"

#include <libdeflate.h>

static lks_status read_arrays(void *context, int64_t first, int64_t count, float *rows, lks_error *err)
{
    const lks_array_source *arrays = context;
    lks_status status = lks_events_read(&arrays->events, arrays->model, true, first, count, rows, err);
    if (status != LKS_OK)
        lks_error_prefix(err, "%s", arrays->name);
    return status;
}

static uint32_t checksum_of(const lks_events *events, const lks_model *model)
{
    size_t column = (size_t)events->count * sizeof(float);
    uint32_t checksum = libdeflate_crc32(0, events->inputs, column * (size_t)events->input_width);
    if (lks_label_width(model) > 0)
        checksum = libdeflate_crc32(checksum, events->labels, column * (size_t)events->label_width);
    return events->weights ? libdeflate_crc32(checksum, events->weights, column) : checksum;
}

static lks_status wrap_arrays(lks_session *s, lks_array_source *arrays, lks_source **out, lks_error *err)
{
    const lks_model *model = arrays->model = &s->network->model;
    lks_source_facts facts = {.selectors = lks_model_selectors(model),
                              .events = arrays->events.count,
                              .input_width = model->variables.count,
                              .row_width = lks_model_row_width(model, true),
                              .weighted = arrays->events.weights != nullptr,
                              .task_reason = "as the network was made"};
    LKS_TRY(lks_model_schema(model, &s->pool, &facts.schema, err));
    return lks_source_wrap(&facts, read_arrays, arrays, out, err);
}

/* Each rank reads only its part of the arrays, so different ones would lose most events in silence. */
static lks_status open_arrays(lks_session *s, lks_error *err)
{
    s->train.name = "events";
    s->validation.name = "validation";
    if (lks_dist_ranks(s->dist) > 1) {
        uint32_t sums[] = {checksum_of(&s->train.events, &s->network->model),
                           s->has_validation ? checksum_of(&s->validation.events, &s->network->model) : 0};
        LKS_TRY(lks_same_on_all(s->dist, libdeflate_crc32(0, sums, sizeof sums),
                                "its events differ from rank 0's; gather them on every rank, or give each rank's own "
                                "to lks_network_train_batch",
                                err));
    }
    lks_status status = wrap_arrays(s, &s->train, &s->config.train, err);
    if (status == LKS_OK && s->has_validation)
        status = wrap_arrays(s, &s->validation, &s->config.validation, err);
    return lks_dist_agree(s->dist, status, err);
}

static lks_words words_of(const char *const *list)
{
    lks_words words = {.word = (const char **)list};
    while (list && list[words.count])
        words.count++;
    return words;
}

static lks_status check_fit(const lks_model *model, const lks_source_facts *facts, lks_error *err)
{
    const lks_schema *data = &facts->schema;
    if (facts->input_width != model->variables.count)
        return lks_fail(err, LKS_ERR_INPUT, "the files have %d input values an event, but the network takes %d",
                        facts->input_width, model->variables.count);
    if (data->class_count != model->class_count || data->target_count != model->targets.count)
        return lks_fail(err, LKS_ERR_INPUT, "the files have %d classes and %d targets, but the network %d and %d",
                        data->class_count, data->target_count, model->class_count, model->targets.count);
    return LKS_OK;
}

static lks_status open_files(lks_session *s, lks_error *err)
{
    const lks_model *model = &s->network->model;
    const lks_file_set *files = &s->files;
    lks_data_args args = {.data = words_of(files->data),
                          .inputs = words_of(files->x),
                          .masks = words_of(files->mask),
                          .selectors = {.y = files->y, .labels = files->labels, .w = files->w}};
    lks_selectors remembered = lks_model_selectors(model);
    lks_words validation = words_of(files->validation);
    lks_source_config config;
    LKS_TRY(lks_dist_agree(s->dist, lks_data_args_config(&args, &remembered, &config, err), err));
    config.keep_mask = lks_layout_is_graph(s->options.layout);
    config.task_given = true;
    config.task = model->task;
    LKS_TRY(lks_open_training_data(s->dist, config, &validation, &s->config.train, &s->config.validation, err));
    return check_fit(model, lks_source_describe(s->config.train), err);
}

static lks_status copy_network(lks_session *s, lks_error *err)
{
    const lks_network *network = s->network;
    LKS_TRY(lks_options_copy(&network->options, &s->options, err));
    LKS_TRY(lks_model_copy(&network->model, &s->model, err));
    if (!network->fitted)
        lks_chain_free(&s->model.transforms);
    return LKS_OK;
}

/* Collective. */
static lks_status keep_best(lks_session *s, lks_error *err)
{
    lks_network *network = s->network;
    const lks_run *run = &s->trainer->run;
    const lks_state *state = &s->trainer->state;
    for (lks_block b = LKS_BLOCK_BEST_WEIGHTS; b < LKS_BLOCK_COUNT; b++)
        lks_dist_broadcast(s->dist, 0, state->block[b], lks_block_bytes(run, b));
    lks_model_free(&s->model);
    LKS_TRY(lks_dist_agree(s->dist, lks_model_copy(&run->model, &s->model, err), err));
    lks_state_unpack_best(state, run, &s->model.net);
    lks_network_adopt(network, &s->model);
    lks_options before = network->options;
    network->options = s->options;
    s->options = before;
    network->fitted = true;
    return LKS_OK;
}

static lks_status train(lks_session *s, lks_error *err)
{
    lks_network *network = s->network;
    LKS_TRY(lks_network_align(network, err));
    LKS_TRY(lks_dist_copy(network->dist, &s->dist, err));
    LKS_TRY(lks_dist_agree(s->dist, copy_network(s, err), err));
    s->config = (lks_trainer_config){.options = &s->options,
                                     .init = &s->model,
                                     .threads = network->threads,
                                     .unshuffled = network->unshuffled,
                                     .hooks = lks_session_hooks(s)};
    LKS_TRY(s->files.data ? open_files(s, err) : open_arrays(s, err));
    LKS_TRY(lks_trainer_create(s->dist, &s->config, &s->trainer, err));
    lks_status status = lks_trainer_run(s->trainer, err);
    if (status == LKS_OK && s->hook_status != LKS_OK)
        return lks_fail(err, s->hook_status, "%s", s->hook_error.text);
    bool has_best = s->trainer->diverged && s->trainer->state.history_count > 0;
    if (status == LKS_OK || status == LKS_UNFINISHED || has_best)
        LKS_TRY(keep_best(s, err));
    return status;
}

lks_status lks_session_run(lks_session *s, lks_error *err)
{
    if (s->files.data)
        lks_api_lock_files();
    lks_status status = train(s, err);
    lks_trainer_destroy(s->trainer);
    lks_source_close(s->config.validation);
    lks_source_close(s->config.train);
    if (s->files.data)
        lks_api_unlock_files();
    lks_metrics_free(&s->metrics);
    lks_model_free(&s->model);
    lks_options_free(&s->options);
    lks_pool_free(&s->pool);
    lks_dist_destroy(s->dist);
    /* So that the next prediction finds its engine built. If this fails, so will that. */
    lks_error later;
    (void)lks_network_ready(s->network, LKS_SCORING, &later);
    return status;
}
