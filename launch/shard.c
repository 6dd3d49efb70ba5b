/* `lockstep shard`: CSV, NPY, IDX or HDF5 into shuffled shards. Rank 0 does the work. */
#include "core/util.h"
#include "io/file.h"
#include "io/shard/import.h"
#include "io/shard/shuffle.h"
#include "launch/audience.h"
#include "launch/data_flags.h"

#include <stdio.h>
#include <strings.h>
#include <unistd.h>

typedef struct {
    lks_data_args data;
    const char *out;
    int64_t shards, seed;
    int task, header, decimal;
    bool overwrite;
} shard_args;

typedef struct {
    const shard_args *args;
    lks_dist *dist;
    lks_work_bar bar;
    lks_import import;
    lks_source *source;
} sharding;

static void print_result(const shard_args *args, const lks_source_facts *facts, const lks_shuffle_result *result)
{
    enum { SHOWN = 12 };
    const lks_schema *schema = &facts->schema;
    lks_say("Wrote %lld events to %lld shard%s: --data '%s/shard-*.h5'\n  x  %s", (long long)facts->events,
            (long long)result->shard_count, result->shard_count > 1 ? "s" : "", args->out,
            lks_shape_format(schema->shape).text);
    for (int i = 0; schema->named && i < lks_min(facts->input_width, SHOWN); i++)
        lks_say("%s%s", i ? ", " : ": ", schema->input_names[i]);
    lks_say("%s\n", schema->named && facts->input_width > SHOWN ? ", ..." : "");
    if (facts->row_width > facts->input_width)
        lks_say("  y  %s (%s)\n", lks_task_names[schema->task], facts->task_reason);
    for (int c = 0; c < lks_min(schema->class_count, SHOWN); c++)
        lks_say("     %2d  %-16s %lld events\n", c, schema->class_names[c], (long long)result->class_events[c]);
    if (facts->weighted)
        lks_say("  w  event weights\n");
}

static lks_status configure(const shard_args *args, const lks_words *operands, lks_source_config *config,
                            lks_error *err)
{
    lks_data_args data = args->data;
    if (operands->count > 0 && data.data.count > 0)
        return lks_fail(err, LKS_ERR_INPUT, "give the input files either before the flags or after --data");
    if (operands->count > 0)
        data.data = *operands;
    LKS_TRY(lks_data_args_config(&data, nullptr, config, err));
    if (data.inputs.count > 1 || (data.inputs.count == 1 && lks_input_name_length(data.inputs.word[0]) > 0))
        return lks_fail(err, LKS_ERR_INPUT,
                        "shards hold one input, x; train a net with named inputs from the files as they are");
    config->unlabelled = data.selectors.y && strcasecmp(data.selectors.y, "none") == 0;
    if (args->task - 1 == LKS_AUTOENCODER)
        return lks_fail(err, LKS_ERR_INPUT, "shards for an autoencoder need no --task; --y none leaves the labels out");
    config->task_given = args->task > 0;
    config->task = args->task > 0 ? (lks_task)(args->task - 1) : LKS_BINARY;
    if (!args->out)
        return lks_fail(err, LKS_ERR_INPUT, "give --out DIR for the shards");
    if (lks_has_shards(args->out) && !args->overwrite)
        return lks_fail(err, LKS_ERR_INPUT, "%s has shards; give another --out, or --overwrite", args->out);
    return LKS_OK;
}

static lks_status shard(sharding *s, const lks_words *operands, lks_error *err)
{
    const shard_args *args = s->args;
    lks_team team = lks_lone_team(&s->bar, s->dist);
    lks_source_config config;
    lks_table_config table = {.header = args->header, .decimal = args->decimal};
    lks_shuffle_config shuffle = {args->out, args->data.scratch ? args->data.scratch : args->out,
                                  (uint64_t)lks_max(args->seed, 1), args->shards, args->data.memory};
    LKS_TRY(configure(args, operands, &config, err));
    LKS_TRY(lks_folder_create(args->out, err));
    if (access(args->out, W_OK) != 0 || access(shuffle.scratch, W_OK) != 0)
        return lks_fail(err, LKS_ERR_INPUT, "cannot write in %s",
                        access(args->out, W_OK) ? args->out : shuffle.scratch);
    LKS_TRY(lks_import_files(&s->import, &config, &table, shuffle.scratch, &team, err));
    LKS_TRY(lks_source_open(&config, &team, &s->source, err));
    const lks_source_facts *facts = lks_source_describe(s->source);
    lks_shuffle_result result;
    LKS_TAKE(result.class_events, &s->import.pool, facts->schema.class_count, err);
    LKS_TRY(lks_shuffle(s->source, &shuffle, &team, &result, err));
    lks_progress_clear(&s->bar.progress);
    print_result(args, facts, &result);
    return LKS_OK;
}

static lks_status run(lks_dist *dist, const lks_words *operands, const void *args, lks_error *err)
{
    sharding s = {.args = args, .dist = dist};
    lks_status status = lks_dist_rank(dist) == 0 ? shard(&s, operands, err) : LKS_OK;
    lks_progress_clear(&s.bar.progress);
    lks_source_close(s.source);
    lks_import_free(&s.import);
    return lks_dist_agree(dist, status, err);
}

static const char *const header_rules[] = {"yes", "no", nullptr}, *const decimal_rules[] = {"point", "comma", nullptr};

static const lks_flag flags[] = {
    {"--out", "DIR", LKS_FLAG_TEXT, offsetof(shard_args, out), .help = "Gets shard-00000.h5 and on"},
    {"--shards", "N", LKS_FLAG_COUNT, offsetof(shard_args, shards), .help = "Default: as many as make 256 MiB each"},
    {"--seed", "N", LKS_FLAG_COUNT, offsetof(shard_args, seed), .help = "Of the shuffle. Default: 1"},
    {"--task", nullptr, LKS_FLAG_CHOICE, offsetof(shard_args, task), .help = "Default: from the labels",
     .choices = lks_task_names},
    {"--header", nullptr, LKS_FLAG_CHOICE, offsetof(shard_args, header),
     .help = "Whether a table's first row names its columns. Default: if it has no numbers", .choices = header_rules},
    {"--decimal", nullptr, LKS_FLAG_CHOICE, offsetof(shard_args, decimal),
     .help = "A table's decimal mark. Default: the one that it uses", .choices = decimal_rules},
    {"--overwrite", nullptr, LKS_FLAG_SWITCH, offsetof(shard_args, overwrite), .help = "Replace the shards in --out"},
    {0}};

const lks_command lks_command_shard = {
    .name = "shard",
    .summary = "Turn CSV, NPY, IDX or HDF5 files into shuffled shards of x, y and w",
    .usage = "INPUT... --out DIR",
    .examples = "lockstep shard events.csv --y label --w weight --out shards\n"
                "lockstep shard HIGGS.csv.gz --y 0 --x 1:22 --out shards\n"
                "lockstep shard x.npy y.npy --out shards\n"
                "lockstep shard train-images-idx3-ubyte.gz train-labels-idx1-ubyte.gz --out shards\n"
                "lockstep shard --class signal='sig*.h5' --class qcd='qcd*.h5' --x jets/pt,jets/eta --out shards\n",
    .args_size = sizeof(shard_args),
    .group = {{"Shards", flags, 0}, {"Data", lks_data_flags, offsetof(shard_args, data)}},
    .max_operands = LKS_MAX_FILES,
    .run = run,
};
