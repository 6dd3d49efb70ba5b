/* `lockstep predict`. Rank 0 lays the file out, and each rank then writes the bytes of its own events. */
#include "io/data/writer.h"
#include "io/file.h"
#include "launch/audience.h"
#include "launch/export.h"
#include "launch/scorer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    lks_scorer_args scorer;
    const char *out, *keep;
    bool overwrite, whole;
} predict_args;

typedef struct {
    const predict_args *args;
    lks_scorer scorer;
    lks_draft draft;
    int64_t *offset; /* of the scores, then of each kept column */
    int descriptor;
} prediction;

static lks_status describe_output(lks_scorer *s, lks_column_spec *spec, lks_error *err)
{
    *spec = (lks_column_spec){lks_scorer_output_names[s->output], {LKS_FLOAT32, false}, 0, s->output_shape};
    if (s->output == LKS_GIVE_RECONSTRUCTION && s->facts->schema.named) {
        spec->names = s->facts->schema.input_names;
        spec->name_count = s->facts->input_width;
    } else if (s->output == LKS_GIVE_SCORES) {
        const char **names;
        LKS_TAKE(names, &s->pool, spec->name_count = lks_model_scores(&s->model), err);
        for (int k = 0; k < spec->name_count; k++)
            names[k] = lks_model_score_name(&s->model, k);
        spec->names = names;
    }
    return LKS_OK;
}

static lks_status add_columns(prediction *p, lks_writer *writer, lks_error *err)
{
    const lks_source_facts *facts = p->scorer.facts;
    lks_column_spec spec;
    LKS_TRY(describe_output(&p->scorer, &spec, err));
    for (int k = -1; k < facts->kept_count; k++) {
        lks_written_column *column;
        if (k >= 0)
            spec = (lks_column_spec){facts->kept[k].name, {facts->kept[k].kind, false}, .shape = facts->kept[k].shape};
        if (strchr(spec.name, '/') || H5Lexists(writer->file, spec.name, H5P_DEFAULT) != 0)
            return lks_fail(err, LKS_ERR_INPUT, "--keep: the name %s is taken, or cannot be a dataset's", spec.name);
        LKS_TRY(lks_writer_add(writer, &spec, facts->events, &column, err));
        p->offset[k + 1] = lks_written_column_offset(column);
    }
    return LKS_OK;
}

static lks_status lay_out(prediction *p, const char *model_path, lks_error *err)
{
    const char *out = p->args->out;
    LKS_TAKE(p->offset, &p->scorer.pool, p->scorer.facts->kept_count + 1, err);
    bool leads = lks_dist_rank(p->scorer.dist) == 0;
    bool is_input = lks_same_file(out, model_path) || lks_source_reads(p->scorer.source, out);
    LKS_TRY(lks_check_out(out, is_input, p->args->overwrite || !leads, err));
    if (!leads)
        return LKS_OK;
    LKS_TRY(lks_draft_begin(&p->draft, out, err));
    lks_writer writer;
    lks_status status = lks_writer_open(&writer, p->draft.temporary, out, err);
    return lks_writer_close(&writer, status == LKS_OK ? add_columns(p, &writer, err) : status, err);
}

static lks_status cannot_write(const prediction *p, lks_error *err)
{
    return lks_fail(err, LKS_ERR_RUN, "rank %d cannot write %s: %s", lks_dist_rank(p->scorer.dist), p->args->out,
                    strerror(errno));
}

static lks_status write_block(void *context, const lks_scored *block, lks_error *err)
{
    const prediction *p = context;
    const lks_source_facts *facts = p->scorer.facts;
    for (int k = -1; k < facts->kept_count; k++) {
        int64_t bytes =
            k < 0 ? lks_shape_size(p->scorer.output_shape) * (int64_t)sizeof(float) : lks_kept_bytes(&facts->kept[k]);
        const void *values = k < 0 ? (const void *)block->scores : block->kept[k];
        if (!lks_write_at(p->descriptor, values, (size_t)(block->count * bytes),
                          p->offset[k + 1] + block->first * bytes))
            return cannot_write(p, err);
    }
    return LKS_OK;
}

static lks_status write_scores(prediction *p, lks_error *err)
{
    lks_dist *dist = p->scorer.dist;
    char path[PATH_MAX];
    lks_dist_broadcast(dist, 0, memcpy(path, p->draft.temporary, sizeof path), sizeof path);
    lks_dist_broadcast(dist, 0, p->offset, (size_t)(p->scorer.facts->kept_count + 1) * sizeof *p->offset);
    p->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    lks_status status = lks_dist_agree(dist, p->descriptor < 0 ? cannot_write(p, err) : LKS_OK, err);
    if (status == LKS_OK)
        status = lks_scorer_run(&p->scorer, true, write_block, p, err);
    if (status == LKS_OK && fdatasync(p->descriptor) != 0)
        status = cannot_write(p, err);
    if (p->descriptor >= 0)
        close(p->descriptor);
    return lks_dist_agree(dist, status, err);
}

static lks_status predict_whole(const predict_args *args, const char *model_path, lks_error *err)
{
    const lks_data_args *data = &args->scorer.data;
    if (data->data.count != 1 || data->classes.count + data->inputs.count + data->masks.count > 0 || args->keep ||
        args->scorer.architecture > 1 + LKS_CPU)
        return lks_fail(err, LKS_ERR_INPUT,
                        "--whole takes one --data file, finds its datasets by the model's input names, and runs on the "
                        "CPU; leave out --class, --x, --mask, --keep and --architecture");
    lks_scorer_output output = args->scorer.output ? (lks_scorer_output)(args->scorer.output - 1) : LKS_GIVE_SCORES;
    LKS_TRY(lks_predict_whole(model_path, output, data->data.word[0], args->out, args->overwrite, err));
    lks_say("Wrote the model's outputs to %s\n", args->out);
    return LKS_OK;
}

static lks_status predict(prediction *p, lks_dist *dist, const char *model_path, lks_error *err)
{
    const predict_args *args = p->args;
    bool leads = lks_dist_rank(dist) == 0;
    if (!args->out)
        return lks_fail(err, LKS_ERR_INPUT, "give --out FILE for the scores");
    if (args->whole)
        return lks_dist_agree(dist, leads ? predict_whole(args, model_path, err) : LKS_OK, err);
    LKS_TRY(lks_scorer_open(&p->scorer, dist, model_path, &args->scorer, false, args->keep, err));
    LKS_TRY(lks_team_agree(&p->scorer.team, lay_out(p, model_path, err), err));
    LKS_TRY(write_scores(p, err));
    LKS_TRY(lks_dist_agree(dist, leads ? lks_draft_commit(&p->draft, err) : LKS_OK, err));
    if (leads)
        lks_scorer_warn_of_fold(&p->scorer);
    if (leads)
        lks_say("Wrote the %s of %lld events to %s\n", lks_scorer_output_names[p->scorer.output],
                (long long)p->scorer.facts->events, args->out);
    return LKS_OK;
}

static lks_status run(lks_dist *dist, const lks_words *operands, const void *args, lks_error *err)
{
    prediction p = {.args = args};
    lks_status status = predict(&p, dist, operands->word[0], err);
    lks_draft_discard(&p.draft);
    lks_scorer_close(&p.scorer);
    return status;
}

static const lks_flag flags[] = {
    {"--out", "FILE", LKS_FLAG_TEXT, offsetof(predict_args, out),
     .help = "Gets the dataset scores [events, outputs], in the order of the input"},
    {"--output", nullptr, LKS_FLAG_CHOICE, offsetof(predict_args, scorer.output),
     .help = "What an autoencoder gives, in a dataset of that name. Default: scores, its reconstruction errors",
     .choices = lks_scorer_output_names},
    {"--keep", "SEL[,SEL...]", LKS_FLAG_TEXT, offsetof(predict_args, keep),
     .help = "Columns to copy beside the scores, with their own types"},
    {"--whole", nullptr, LKS_FLAG_SWITCH, offsetof(predict_args, whole),
     .help = "Feed each ONNX input from the dataset of its name in one piece, and write each output under its name"},
    {"--overwrite", nullptr, LKS_FLAG_SWITCH, offsetof(predict_args, overwrite), .help = "Replace an existing --out"},
    {0}};

const lks_command lks_command_predict = {
    .name = "predict",
    .summary = "Write a model's scores for each event",
    .usage = "MODEL --data FILE... --out FILE",
    .examples =
        "lockstep predict run/best.xml --data test.h5 --out scores.h5\n"
        "mpirun -n 8 lockstep predict run/best.xml --data 'data/*.h5' --keep jets/eventNumber --out scores.h5\n",
    .args_size = sizeof(predict_args),
    .group = {{"Output", flags, 0},
              {"Data (the model remembers its selectors)", lks_data_flags, offsetof(predict_args, scorer.data)},
              {"Model", lks_scorer_flags, offsetof(predict_args, scorer)},
              {"Ranks", lks_run_flags, offsetof(predict_args, scorer.run)}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
