/* `lockstep export`. */
#include "launch/audience.h"
#include "launch/command.h"
#include "launch/export.h"

typedef struct {
    const char *out;
    int format, output;
    bool overwrite;
} export_args;

enum { ONNX = 1, C };

static lks_status export(const char *model, const export_args *args, lks_error *err)
{
    if (!args->format || !args->out)
        return lks_fail(err, LKS_ERR_INPUT, "give --to onnx or --to c, and --out FILE");
    lks_scorer_output output = args->output ? (lks_scorer_output)(args->output - 1) : LKS_GIVE_SCORES;
    LKS_TRY((args->format == ONNX ? lks_export_onnx : lks_export_c)(model, output, args->out, args->overwrite, err));
    lks_say("Wrote %s%s\n", args->out, args->format == C ? " and its header" : "");
    return LKS_OK;
}

static lks_status run(lks_dist *dist, const lks_words *operands, const void *args, lks_error *err)
{
    return lks_dist_agree(dist, lks_dist_rank(dist) == 0 ? export(operands->word[0], args, err) : LKS_OK, err);
}

static const lks_flag flags[] = {
    {"--to", nullptr, LKS_FLAG_CHOICE, offsetof(export_args, format), .help = "The format",
     .choices = (const char *const[]){"onnx", "c", nullptr}},
    {"--out", "FILE", LKS_FLAG_TEXT, offsetof(export_args, out),
     .help = "For C, NAME.c comes with NAME.h, and defines NAME_infer"},
    {"--output", nullptr, LKS_FLAG_CHOICE, offsetof(export_args, output),
     .help = "What an autoencoder gives. Default: scores, its reconstruction errors",
     .choices = lks_scorer_output_names},
    {"--overwrite", nullptr, LKS_FLAG_SWITCH, offsetof(export_args, overwrite), .help = "Replace existing files"},
    {0}};

const lks_command lks_command_export = {
    .name = "export",
    .summary = "Write a model as ONNX, or as C that needs only libm",
    .usage = "MODEL --to onnx|c --out FILE",
    .examples = "lockstep export run/best.xml --to onnx --out net.onnx\n"
                "lockstep export tagger.onnx --to c --out tagger.c\n",
    .args_size = sizeof(export_args),
    .group = {{"Output", flags, 0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
