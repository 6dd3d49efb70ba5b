/* `lockstep train`: turns flags and files into a trainer and its job. */
#include "core/clock.h"
#include "core/options/parts.h"
#include "core/options/text.h"
#include "io/file.h"
#include "io/xml/xml.h"
#include "launch/audience.h"
#include "launch/data_flags.h"
#include "launch/folds.h"
#include "launch/run_flags.h"
#include "launch/train_display.h"
#include "launch/train_job.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SAVE_SECONDS = 60, VALIDATE_ON_RANK0 = 2 };

typedef struct {
    lks_words options, validation;
    const char *out, *init, *fold_by, *fold;
    int64_t folds;
    int task, validate_on;
    double time_limit, checkpoint_every;
    bool dry_run, overwrite;
    lks_data_args data;
    lks_run_args run;
} train_args;

/* What the command holds. */
typedef struct {
    const train_args *args;
    lks_folding folding;
    const char *replaced_folds; /* NULL, or the folder whose other runs go when this one starts */
    lks_options options;
    lks_model init;
    lks_trainer_config config;
    lks_job job;
    bool fell_back, was_finished;
    lks_trainer *trainer;
} training;

static bool leads(const training *t)
{
    return lks_dist_rank(t->job.dist) == 0;
}

/* Collective. Hands round the bytes that rank 0 has read, or its failure. Every rank frees them. */
static lks_status share(lks_dist *dist, lks_status read, char **bytes, size_t *size, lks_error *err)
{
    LKS_TRY(lks_dist_agree(dist, read, err));
    lks_dist_broadcast(dist, 0, size, sizeof *size);
    if (!*bytes)
        *bytes = calloc(*size + 1, 1);
    LKS_TRY(lks_dist_agree(dist, *bytes ? LKS_OK : lks_out_of_memory(err), err));
    lks_dist_broadcast(dist, 0, *bytes, *size);
    return LKS_OK;
}

static lks_status apply_options_file(training *t, const char *path, lks_error *err)
{
    char *bytes = nullptr;
    size_t size = 0;
    lks_status status = leads(t) ? lks_file_read(path, LKS_MAX_OPTIONS_BYTES, &bytes, &size, err) : LKS_OK;
    status = share(t->job.dist, status, &bytes, &size, err);
    if (status == LKS_OK && (status = lks_options_apply_file(&t->options, bytes, size, err)) != LKS_OK)
        lks_error_prefix(err, "%s", path);
    free(bytes);
    return status;
}

static lks_status read_init(training *t, lks_error *err)
{
    t->config.init = &t->init;
    lks_status status = lks_xml_read(t->args->init, &t->init, err);
    if (status == LKS_OK)
        status = lks_trainer_suggest(&t->init, &t->options, err);
    if (status != LKS_OK)
        lks_error_prefix(err, "--init");
    return status;
}

static lks_status read_options(training *t, lks_error *err)
{
    const lks_words *given = &t->args->options;
    lks_dist *dist = t->job.dist;
    LKS_TRY(lks_dist_agree(dist, lks_options_init(&t->options, err), err));
    if (t->args->init)
        LKS_TRY(lks_dist_agree(dist, read_init(t, err), err));
    for (int i = 0; i < given->count; i++) {
        bool is_file = strcmp(given->flag[i], "--options-file") == 0;
        LKS_TRY(lks_dist_agree(dist,
                               is_file ? apply_options_file(t, given->word[i], err)
                                       : lks_options_apply(&t->options, given->word[i], err),
                               err));
    }
    if (t->options.help && leads(t))
        lks_say("%s\n", lks_options_help);
    return LKS_OK;
}

static lks_status claim_folder(training *t, lks_saved *saved, lks_error *err)
{
    const train_args *args = t->args;
    if (!args->out)
        return args->dry_run ? LKS_OK : lks_fail(err, LKS_ERR_INPUT, "give --out DIR, the folder for the results");
    LKS_TRY(lks_folder_claim(args->out, &t->job.folder, err));
    return args->overwrite ? LKS_OK : lks_folder_find_state(t->job.folder, saved, err);
}

static lks_status open_folder(training *t, lks_error *err)
{
    lks_dist *dist = t->job.dist;
    lks_saved saved = {};
    lks_dist_doing(dist, "opening the output folder");
    lks_status status = leads(t) ? claim_folder(t, &saved, err) : LKS_OK;
    status = share(dist, status, &saved.bytes, &saved.size, err);
    if (status == LKS_OK && saved.size > 0)
        status = lks_dist_agree(dist, lks_archive_open(saved.bytes, saved.size, &t->config.saved, err), err);
    t->fell_back = saved.fell_back;
    free(saved.bytes);
    return status;
}

static lks_status open_data(training *t, lks_error *err)
{
    const train_args *args = t->args;
    lks_source_config files;
    LKS_TRY(lks_data_args_config(&args->data, nullptr, &files, err));
    files.keep_mask = lks_layout_is_graph(t->config.options->layout);
    files.folding = t->folding;
    files.task_given = args->task > 0;
    files.task = args->task > 0 ? (lks_task)(args->task - 1) : LKS_BINARY;
    return lks_open_training_data(t->job.dist, files, &args->validation, &t->config.train, &t->config.validation, err);
}

static void announce_resume(const training *t)
{
    const lks_position *at = &t->trainer->state.at;
    if (t->fell_back)
        lks_say("Warning: %s/state.h5 is damaged or missing, so the state before it is used.\n", t->args->out);
    if (lks_trainer_is_finished(t->trainer))
        lks_say("The run in %s is already finished.%s\n", t->args->out,
                at->epoch < t->trainer->phase->max_epochs ? "" : " A larger MaxEpochs would continue it.");
    else
        lks_say("Resuming %s in phase %" PRId64 ", after %" PRId64 " epoch%s and %" PRId64 " step%s.\n", t->args->out,
                at->phase + 1, at->epoch, at->epoch == 1 ? "" : "s", at->step, at->step == 1 ? "" : "s");
}

/* On rank 0. An earlier run's files go only now that nothing else can be refused. */
static lks_status announce(training *t, bool *has_work, lks_error *err)
{
    bool finished = lks_trainer_is_finished(t->trainer), dry = t->args->dry_run;
    if (dry || (t->job.progress.shown && !finished))
        lks_display_summary(t->trainer);
    lks_display_notes(t->trainer);
    if (!finished)
        lks_warn_of_placement(t->job.dist, &t->args->run, false);
    if (t->config.saved)
        announce_resume(t);
    *has_work = !dry && !(finished && lks_folder_has_results(t->job.folder));
    if (finished && !*has_work)
        lks_display_result(t->trainer, t->args->out);
    t->job.progress.shown &= !finished;
    if (*has_work && t->replaced_folds)
        LKS_TRY(lks_folds_clear(t->replaced_folds, t->folding.left_out, err));
    return *has_work && !t->config.saved ? lks_folder_start_afresh(t->job.folder, err) : LKS_OK;
}

static lks_status train(training *t, lks_error *err)
{
    lks_dist *dist = t->job.dist;
    LKS_TRY(read_options(t, err));
    t->job.progress = lks_progress_start(leads(t) && t->options.verbosity != LKS_QUIET);
    LKS_TRY(open_data(t, err));
    LKS_TRY(open_folder(t, err));
    lks_status status = lks_trainer_create(dist, &t->config, &t->trainer, err);
    lks_progress_clear(&t->job.progress);
    LKS_TRY(status);
    lks_archive_close(t->config.saved);
    t->was_finished = lks_trainer_is_finished(t->trainer);
    bool has_work = false;
    status = lks_dist_agree(dist, leads(t) ? announce(t, &has_work, err) : LKS_OK, err);
    t->config.saved = nullptr;
    lks_dist_broadcast(dist, 0, &has_work, sizeof has_work);
    return status == LKS_OK && has_work ? lks_job_run(&t->job, t->trainer, err) : status;
}

static lks_status run_one(lks_dist *dist, const train_args *args, lks_folding folding, const char *replaced_folds,
                          lks_stop *stop, lks_error *err)
{
    training t = {.args = args,
                  .folding = folding,
                  .replaced_folds = replaced_folds,
                  .job = {.dist = dist,
                          .out = args->out,
                          .save_interval = args->checkpoint_every > 0 ? args->checkpoint_every : DEFAULT_SAVE_SECONDS,
                          .stop = *stop}};
    t.config = (lks_trainer_config){.options = &t.options,
                                    .dist = lks_run_args_config(&args->run),
                                    .threads = (int)args->run.threads,
                                    .validate_on_rank0 = args->validate_on == VALIDATE_ON_RANK0,
                                    .reviewed = true,
                                    .memory = args->data.memory,
                                    .scratch = args->data.scratch,
                                    .hooks = lks_job_hooks(&t.job)};
    /* The waits before the trainer configures the ranks have this deadline too. */
    if (args->run.deadline > 0)
        lks_dist_reducer(dist)->deadline_seconds = args->run.deadline;
    lks_status status = train(&t, err);
    lks_trainer_destroy(t.trainer);
    lks_archive_close(t.config.saved);
    lks_folder_release(t.job.folder);
    lks_source_close(t.config.validation);
    lks_source_close(t.config.train);
    lks_model_free(&t.init);
    lks_options_free(&t.options);
    *stop = t.was_finished ? *stop : t.job.stop;
    return status;
}

/* Sets the folds to train: `first` to `last`. */
static lks_status choose_folds(const train_args *args, double *first, double *last, lks_error *err)
{
    char single[PATH_MAX];
    if (args->folds < 2 || !args->fold_by)
        return lks_fail(err, LKS_ERR_INPUT,
                        "k-fold training needs --folds K, from 2 to %d, and --fold-by SEL, the event numbers",
                        LKS_MAX_FOLDS);
    *first = 0;
    *last = (double)args->folds - 1;
    if (args->fold && lks_text_whole(args->fold, 0, *last, first, err) != LKS_OK)
        return lks_fail(err, LKS_ERR_INPUT, "--fold %.80s: the folds are 0 to %.0f", args->fold, *last);
    *last = args->fold ? *first : *last;
    snprintf(single, sizeof single, "%s/best.xml", args->out ? args->out : "");
    if (args->out && lks_file_exists(single) && (!args->overwrite || args->fold))
        return lks_fail(err, LKS_ERR_INPUT, "%s holds a run without folds; choose another --out%s", args->out,
                        args->fold ? "" : ", or replace it with --overwrite");
    return LKS_OK;
}

/* A job that has trained goes on to another fold only if there is time to read the data again. */
static lks_status begin_fold(lks_dist *dist, const train_args *args, int fold, lks_stop *stop, lks_error *err)
{
    if (lks_dist_agree(dist, stop->last_check > 0 ? lks_stop_check(stop, stop->start_up, err) : LKS_OK, err) !=
        LKS_OK) {
        lks_error why = *err;
        return lks_fail(err, LKS_UNFINISHED, "%s before fold %d; the same command goes on from there", why.text, fold);
    }
    stop->last_check = 0;
    stop->began = lks_now();
    if (lks_dist_rank(dist) == 0)
        lks_say("%sFold %d: without the events whose %s is %d modulo %" PRId64 "\n", fold && !args->fold ? "\n" : "",
                fold, args->fold_by, fold, args->folds);
    if (lks_dist_rank(dist) == 0 && args->init)
        lks_say("Note: what --init %s was trained on is not left out of this fold.\n", args->init);
    return LKS_OK;
}

static lks_status run_folds(lks_dist *dist, const train_args *args, lks_stop *stop, lks_error *err)
{
    double first = 0, last = 0;
    LKS_TRY(lks_dist_agree(dist, choose_folds(args, &first, &last, err), err));
    for (int fold = (int)first; fold <= (int)last; fold++) {
        train_args own = *args;
        lks_path out;
        if (args->out)
            LKS_TRY(lks_fold_path(args->out, fold, "", &out, err));
        own.out = args->out ? out.text : nullptr;
        LKS_TRY(begin_fold(dist, args, fold, stop, err));
        LKS_TRY(run_one(dist, &own, (lks_folding){args->fold_by, (int)args->folds, fold},
                        args->overwrite && !args->fold && fold == 0 ? args->out : nullptr, stop, err));
    }
    if (lks_dist_rank(dist) == 0 && !args->fold && !args->dry_run)
        lks_say("\nAll folds are trained. Give predict and evaluate the folder, %s, as the model.\n", args->out);
    return LKS_OK;
}

static lks_status run(lks_dist *dist, const lks_words *, const void *untyped, lks_error *err)
{
    const train_args *args = untyped;
    lks_stop stop = lks_stop_plan(args->time_limit);
    if (args->folds || args->fold_by || args->fold)
        return run_folds(dist, args, &stop, err);
    return run_one(dist, args, (lks_folding){}, nullptr, &stop, err);
}

#define FIELD(name) offsetof(train_args, name)

static const char *const validators[] = {"all", "rank0", nullptr};

static const lks_flag training_flags[] = {
    {"--options", "STRING", LKS_FLAG_REPEATED, FIELD(options),
     .help = "A TMVA booking string. Repeatable; a later option replaces an earlier one. H lists the options"},
    {"--options-file", "FILE", LKS_FLAG_REPEATED, FIELD(options), .help = "The same, with line breaks and # comments"},
    {"--out", "DIR", LKS_FLAG_TEXT, FIELD(out),
     .help = "Gets best.xml, history.csv, summary.json, report.html and state.h5. A run saved there is resumed"},
    {"--task", nullptr, LKS_FLAG_CHOICE, FIELD(task), .help = "Default: from the labels' type and count",
     .choices = lks_task_names},
    {"--validation", "FILE...", LKS_FLAG_LIST, FIELD(validation),
     .help = "Validation files, in place of ValidationSize; with --class, as NAME=GLOB"},
    {"--validate-on", nullptr, LKS_FLAG_CHOICE, FIELD(validate_on),
     .help = "Which ranks run the validation events. Default: all", .choices = validators},
    {"--init", "MODEL", LKS_FLAG_TEXT, FIELD(init),
     .help = "Start from this XML's weights; its layout and transforms become the defaults"},
    {"--folds", "K", LKS_FLAG_COUNT, FIELD(folds),
     .help = "Train K nets, into DIR/fold-0 and on. Each leaves one fold out", .max = LKS_MAX_FOLDS},
    {"--fold-by", "SEL", LKS_FLAG_TEXT, FIELD(fold_by),
     .help = "The event numbers; an event's fold is its number modulo K"},
    {"--fold", "I", LKS_FLAG_TEXT, FIELD(fold), .help = "Train only this fold, from 0, as one job of an array does"},
    {"--dry-run", nullptr, LKS_FLAG_SWITCH, FIELD(dry_run), .help = "Check everything, print the summary, and stop"},
    {"--overwrite", nullptr, LKS_FLAG_SWITCH, FIELD(overwrite),
     .help = "Replace the run in --out instead of resuming it"},
    {"--time-limit", "SECONDS", LKS_FLAG_SECONDS, FIELD(time_limit),
     .help = "Save and exit 75 before this, such as 90, 15m or 1:30:00. Default: SLURM's limit"},
    {"--checkpoint-every", "SECONDS", LKS_FLAG_SECONDS, FIELD(checkpoint_every),
     .help = "How often the results and the state are written. Default: 60"},
    {0}};

const lks_command lks_command_train = {
    .name = "train",
    .summary = "Train a net, or resume its training",
    .usage = "--data FILE... --out DIR [--options STRING] [FLAG...]",
    .examples = "mpirun -n 4 lockstep train --data 'shards/*.h5' --out run --options \\\n"
                "  'Layout=DENSE|64|TANH,DENSE|64|TANH,LINEAR:VarTransform=N:TrainingStrategy=LearningRate=1e-3,"
                "BatchSize=128'\n"
                "lockstep train --class signal=sig.h5 --class background='bkg-*.h5' --options-file net.txt --dry-run\n"
                "srun --mpi=pmix lockstep train --data jets.h5 --x jets/pt,jets/eta --y jets/label --out run "
                "--time-limit 2h\n"
                "lockstep train --data new.h5 --init run/best.xml --out tuned --options "
                "TrainingStrategy=LearningRate=1e-4\n",
    .args_size = sizeof(train_args),
    .group = {{"Training", training_flags, 0},
              {"Data", lks_data_flags, FIELD(data)},
              {"Ranks", lks_run_flags, FIELD(run)}},
    .stoppable = true,
    .run = run,
};
