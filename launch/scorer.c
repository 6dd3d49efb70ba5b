#include "launch/scorer.h"

#include "core/autoencoder.h"
#include "core/util.h"
#include "io/file.h"
#include "io/xml/xml.h"
#include "kernels/backends.h"
#include "kernels/routine_engine.h"
#include "launch/audience.h"
#include "launch/folds.h"
#include "launch/graph_scorer.h"
#include "launch/pipeline.h"
#include "launch/progress.h"

const lks_flag lks_scorer_flags[] = {
    {"--ignore-names", nullptr, LKS_FLAG_SWITCH, offsetof(lks_scorer_args, ignore_names),
     .help = "Take the variables in order, though their names are not the model's"},
    {"--architecture", nullptr, LKS_FLAG_CHOICE, offsetof(lks_scorer_args, architecture), .help = "Default: CPU",
     .choices = lks_architecture_names},
    {"--fold-by", "SEL", LKS_FLAG_TEXT, offsetof(lks_scorer_args, fold_by),
     .help = "With the folder of a k-fold run as MODEL, the event numbers. Default: as in training"},
    {0}};

int64_t lks_kept_bytes(const lks_kept_column *column)
{
    return lks_shape_size(column->shape) * lks_number_size(column->kind);
}

static lks_status load_folds(lks_scorer *s, const char *folder, lks_error *err)
{
    LKS_TRY(lks_fold_read(folder, 0, &s->model, &s->model, err));
    if (s->output == LKS_GIVE_CODE)
        return lks_fail(err, LKS_ERR_INPUT, "--output code: each fold has a code of its own; give one fold's best.xml");
    int count = lks_model_folding(&s->model).count;
    LKS_TAKE(s->other_folds, &s->pool, count - 1, err);
    s->fold_count = count;
    for (int fold = 1; fold < count; fold++)
        LKS_TRY(lks_fold_read(folder, fold, &s->model, &s->other_folds[fold - 1].model, err));
    return LKS_OK;
}

static lks_status load_model(lks_scorer *s, const char *path, const lks_scorer_args *args, lks_error *err)
{
    const lks_model *model = &s->model;
    LKS_TRY(lks_is_folder(path)        ? load_folds(s, path, err)
            : lks_onnx_recognise(path) ? lks_scorer_load_graph(s, path, args, err)
                                       : lks_xml_read(path, &s->model, err));
    LKS_TRY(lks_model_check_output(model, s->output, path, err));
    LKS_TRY(lks_model_schema(model, &s->pool, &s->expected, err));
    s->expected.named &= !args->ignore_names && model->variables.count > 0;
    return LKS_OK;
}

static lks_status settle_output(lks_scorer *s, lks_error *err)
{
    lks_model *model = &s->model;
    const lks_schema *data = &s->facts->schema;
    s->output_shape = s->output == LKS_GIVE_CODE             ? model->net.node[lks_net_code(&model->net)].shape
                      : s->output == LKS_GIVE_RECONSTRUCTION ? data->shape
                                                             : (lks_shape){1, {lks_model_scores(model)}};
    for (int c = 0; model->task == LKS_AUTOENCODER && c < data->class_count; c++)
        LKS_TRY(lks_model_add_class(model, data->class_names[c], err));
    return s->output == LKS_GIVE_RECONSTRUCTION ? lks_chain_find_inverses(&model->transforms, err) : LKS_OK;
}

/* A net that remembers must see all events, in order. */
static int64_t share_start(const lks_scorer *s, int rank)
{
    int ranks = lks_net_remembers(&s->model.net) ? 1 : lks_dist_ranks(s->dist);
    return lks_share_start(s->facts->events, lks_min(rank, ranks), ranks);
}

/* Threads with an engine each never wait for each other within a block, and read while the others score. They share one
 * engine where the net is too large to copy into each core's cache. */
static bool copies_engine(const lks_scorer *s, lks_architecture architecture)
{
    enum { MOST_COPIED_PARAMETERS = 1 << 19 };
    return architecture != LKS_GPU && !lks_net_remembers(&s->model.net) &&
           lks_net_param_count(&s->model.net) <= MOST_COPIED_PARAMETERS;
}

static lks_status create_engines(lks_scorer *s, const lks_scorer_args *args, lks_error *err)
{
    enum { BLOCK_BYTES = 1 << 19, ROWS_FOR_A_THREAD = 288, ROWS_FOR_A_GPU = 4096 };
    lks_engine_config config = {.architecture = args->architecture ? args->architecture - 1 : LKS_CPU,
                                .precision = LKS_FP32,
                                .threads = lks_run_args_threads(&args->run, s->dist)};
    int rank = lks_dist_rank(s->dist), engines = 1;
    int64_t events = lks_max(share_start(s, rank + 1) - share_start(s, rank), 1);
    if (copies_engine(s, config.architecture)) {
        engines = (int)lks_min(config.threads, lks_div_up(events, ROWS_FOR_A_THREAD));
        config.threads = 1;
    }
    int64_t pass = config.architecture == LKS_GPU ? ROWS_FOR_A_GPU : ROWS_FOR_A_THREAD * config.threads;
    bool from_onnx = s->model.net.node_count == 0;
    if (from_onnx)
        lks_routine_widest(&s->routine, &pass);
    int64_t outputs = lks_max(lks_model_outputs(&s->model), lks_shape_size(s->output_shape));
    int64_t row_bytes = (s->facts->row_width + outputs) * (int64_t)sizeof(float);
    for (int k = 0; k < s->facts->kept_count; k++)
        row_bytes += lks_kept_bytes(&s->facts->kept[k]);
    int64_t most_rows = lks_div_up(events, engines);
    if (args->data.memory)
        most_rows = lks_max(1, lks_min(most_rows, args->data.memory / engines / row_bytes));
    pass = lks_min(pass, most_rows);
    s->block_rows = lks_max(lks_min(BLOCK_BYTES / row_bytes, most_rows) / pass, 1) * pass;
    if (!(s->engine = lks_pool_take(&s->pool, engines, sizeof(lks_engine *))))
        return lks_out_of_memory(err);
    for (; from_onnx && s->engine_count < engines; s->engine_count++)
        LKS_TRY(lks_routine_engine_create(&s->routine, s->facts->row_width, &s->engine[s->engine_count], err));
    if (from_onnx)
        return LKS_OK;
    lks_plan_config plan = {.infer_rows = (int32_t)pass,
                            .batch_size = 1,
                            .task = s->model.task,
                            .loss = s->model.loss,
                            .labelled = s->labelled,
                            .layers = s->output == LKS_GIVE_CODE ? lks_net_code(&s->model.net) + 1 : 0};
    LKS_TRY(lks_plan_create(&s->model.net, &plan, &s->plan, err));
    while (s->engine_count < engines) {
        LKS_TRY(lks_engine_create(s->plan, &config, &s->engine[s->engine_count], err));
        LKS_TRY(lks_engine_load(s->engine[s->engine_count++], &s->model.net, err));
    }
    return LKS_OK;
}

static lks_status prepare_models(lks_scorer *s, const lks_scorer_args *args, lks_error *err)
{
    LKS_TRY(settle_output(s, err));
    LKS_TRY(create_engines(s, args, err));
    for (lks_scorer *f = s->other_folds; f && f < s->other_folds + s->fold_count - 1; f++) {
        *f = (lks_scorer){
            .dist = s->dist, .model = f->model, .facts = s->facts, .labelled = s->labelled, .output = s->output};
        LKS_TRY(prepare_models(f, args, err));
        if (f->engine_count != s->engine_count)
            return lks_fail(err, LKS_ERR_INPUT,
                            "the nets of the folds are too unlike in size to share threads; give --threads 1");
    }
    return LKS_OK;
}

lks_status lks_scorer_open(lks_scorer *s, lks_dist *dist, const char *model_path, const lks_scorer_args *args,
                           bool labelled, const char *keep, lks_error *err)
{
    *s = (lks_scorer){.dist = dist, .team = lks_data_team(dist), .labelled = labelled};
    s->output = args->output ? (lks_scorer_output)(args->output - 1) : LKS_GIVE_SCORES;
    lks_dist_config ranks = lks_run_args_config(&args->run);
    LKS_TRY(lks_dist_configure(dist, &ranks, err));
    LKS_TRY(lks_dist_agree(dist, load_model(s, model_path, args, err), err));
    lks_selectors remembered = lks_model_selectors(&s->model);
    lks_source_config config;
    LKS_TRY(lks_data_args_config(&args->data, &remembered, &config, err));
    config.unlabelled = !labelled;
    config.marks_anomalies = true;
    config.expected = &s->expected;
    config.expected_by = "the model";
    config.keep = keep;
    if (s->fold_count)
        config.folding =
            (lks_folding){args->fold_by ? args->fold_by : lks_model_folding(&s->model).by, s->fold_count, LKS_NO_FOLD};
    else if (args->fold_by)
        return lks_fail(err, LKS_ERR_INPUT, "--fold-by needs the folder of a k-fold run as the model");
    LKS_TRY(lks_source_open(&config, &s->team, &s->source, err));
    s->facts = lks_source_describe(s->source);
    return lks_dist_agree(dist, prepare_models(s, args, err), err);
}

typedef struct {
    float *rows, *scores, *labels;
    char **kept;
    uint8_t *folds;
    float *fold_rows, *fold_scores;
    lks_scored block;
    double loss;
} buffers;

typedef struct {
    lks_scorer *scorer;
    int64_t first, last;
    buffers *buffers; /* for each engine */
    lks_progress progress;
    lks_score_visitor visit;
    void *context;
} scoring;

static void finish_outputs(const lks_scorer *s, const buffers *b, int64_t count)
{
    if (s->output == LKS_GIVE_CODE)
        return;
    lks_model_finish(&s->model, b->scores, count);
    if (s->output == LKS_GIVE_RECONSTRUCTION)
        lks_chain_invert_variables(&s->model.transforms, b->scores, count);
    else if (s->model.task == LKS_AUTOENCODER)
        lks_score_anomalies(&s->model, b->rows, s->facts->row_width, b->scores, count);
}

static lks_status read_block(void *context, int thread, int64_t number, lks_error *err)
{
    scoring *run = context;
    lks_scorer *s = run->scorer;
    buffers *b = &run->buffers[thread];
    int64_t done = number * s->block_rows;
    if (thread == 0) {
        lks_dist_doing(s->dist, "scoring");
        lks_progress_update(&run->progress, (double)done / (double)(run->last - run->first), "scoring");
    }
    b->block.first = run->first + done;
    b->block.count = lks_min(s->block_rows, run->last - b->block.first);
    return lks_source_read_keeping(s->source, b->block.first, b->block.count, b->rows, b->kept, b->folds, err);
}

/* Adds to b->loss. */
static lks_status run_model(const lks_scorer *s, int thread, buffers *b, int64_t count, lks_error *err)
{
    lks_engine *engine = s->engine[thread];
    double loss = 0;
    lks_model_prepare(&s->model, b->rows, count, s->labelled);
    LKS_TRY(engine->infer(engine, (lks_rows){.values = b->rows, .count = count}, b->scores, err));
    finish_outputs(s, b, count);
    LKS_TRY(s->labelled ? engine->take_loss(engine, &loss, err) : LKS_OK);
    b->loss += loss;
    return LKS_OK;
}

static lks_status run_fold(const lks_scorer *s, int fold, int thread, buffers *b, lks_error *err)
{
    int64_t width = s->facts->row_width, outputs = lks_shape_size(s->output_shape), count = 0;
    buffers own = {b->fold_rows, b->fold_scores};
    for (int64_t i = 0; i < b->block.count; i++) {
        if (b->folds[i] == fold)
            memcpy(own.rows + count++ * width, b->rows + i * width, (size_t)width * sizeof(float));
    }
    if (count > 0)
        LKS_TRY(run_model(fold ? &s->other_folds[fold - 1] : s, thread, &own, count, err));
    for (int64_t i = 0, done = 0; done < count; i++) {
        if (b->folds[i] == fold)
            memcpy(b->scores + i * outputs, own.scores + done++ * outputs, (size_t)outputs * sizeof(float));
    }
    b->loss += own.loss;
    return LKS_OK;
}

static lks_status score_block(void *context, int thread, int64_t number, lks_error *err)
{
    (void)number;
    const scoring *run = context;
    const lks_scorer *s = run->scorer;
    buffers *b = &run->buffers[thread];
    const lks_scored *block = &b->block;
    int64_t width = s->facts->row_width, outputs = lks_shape_size(s->output_shape), count = block->count;
    for (int64_t k = 0; k < block->label_stride; k++) {
        for (int64_t i = 0; i < count; i++)
            b->labels[i * block->label_stride + k] = b->rows[i * width + s->facts->input_width + k];
    }
    b->loss = 0;
    if (s->fold_count == 0)
        LKS_TRY(run_model(s, thread, b, count, err));
    for (int fold = 0; fold < s->fold_count; fold++)
        LKS_TRY(run_fold(s, fold, thread, b, err));
    int64_t bad = lks_first_not_finite(b->scores, count * outputs);
    if (bad >= 0)
        return lks_fail(err, LKS_ERR_RUN, "the score of event %lld is not finite: its inputs overflow the net",
                        (long long)(block->first + bad / outputs));
    return LKS_OK;
}

static lks_status visit_block(void *context, int thread, int64_t, lks_error *err)
{
    const scoring *run = context;
    run->scorer->loss += run->buffers[thread].loss;
    return run->visit(run->context, &run->buffers[thread].block, err);
}

static lks_status take_buffers(lks_scorer *s, buffers *b, lks_error *err)
{
    int64_t label_stride = s->facts->row_width - s->facts->input_width;
    LKS_TAKE(b->rows, &s->pool, s->block_rows * s->facts->row_width + LKS_ALIGN, err);
    LKS_TAKE(b->scores, &s->pool, s->block_rows * (s->plan ? s->plan->output_width : lks_model_outputs(&s->model)),
             err);
    LKS_TAKE(b->labels, &s->pool, s->block_rows * label_stride, err);
    LKS_TAKE(b->kept, &s->pool, s->facts->kept_count, err);
    for (int k = 0; k < s->facts->kept_count; k++)
        LKS_TAKE(b->kept[k], &s->pool, s->block_rows * lks_kept_bytes(&s->facts->kept[k]), err);
    if (s->fold_count) {
        LKS_TAKE(b->folds, &s->pool, s->block_rows, err);
        LKS_TAKE(b->fold_rows, &s->pool, s->block_rows * s->facts->row_width + LKS_ALIGN, err);
        LKS_TAKE(b->fold_scores, &s->pool, s->block_rows * lks_model_outputs(&s->model), err);
    }
    b->block = (lks_scored){0, 0, b->scores, s->labelled ? b->labels : nullptr, label_stride, b->kept};
    return LKS_OK;
}

static lks_status score_share(scoring *run, lks_error *err)
{
    lks_scorer *s = run->scorer;
    LKS_TAKE(run->buffers, &s->pool, s->engine_count, err);
    for (int e = 0; e < s->engine_count; e++)
        LKS_TRY(take_buffers(s, &run->buffers[e], err));
    return lks_pipeline_run(&(lks_pipeline){read_block, score_block, visit_block, run},
                            lks_div_up(run->last - run->first, s->block_rows), s->engine_count, err);
}

lks_status lks_scorer_run(lks_scorer *s, bool show_progress, lks_score_visitor visit, void *context, lks_error *err)
{
    int rank = lks_dist_rank(s->dist);
    scoring run = {s, share_start(s, rank), share_start(s, rank + 1), .visit = visit, .context = context};
    run.progress = lks_progress_start(show_progress && rank == 0);
    lks_status status = score_share(&run, err);
    lks_progress_clear(&run.progress);
    return lks_dist_agree(s->dist, status, err);
}

void lks_scorer_warn_of_fold(const lks_scorer *s)
{
    lks_folding folding = lks_model_folding(&s->model);
    if (folding.count && !s->fold_count)
        lks_say(
            "Note: this is fold %d of %d alone, which was trained on the other folds' events. Give the run's folder "
            "to score each event with the net that never saw it.\n",
            folding.left_out, folding.count);
}

void lks_scorer_close(lks_scorer *s)
{
    for (int fold = 1; fold < s->fold_count; fold++)
        lks_scorer_close(&s->other_folds[fold - 1]);
    for (int e = 0; e < s->engine_count; e++)
        s->engine[e]->destroy(s->engine[e]);
    if (s->plan)
        lks_plan_destroy(s->plan);
    lks_source_close(s->source);
    lks_routine_free(&s->routine);
    lks_model_free(&s->model);
    lks_pool_free(&s->pool);
}
