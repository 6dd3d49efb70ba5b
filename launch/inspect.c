/* `lockstep inspect`: what a data file or a model holds. */
#include "core/options/parts.h"
#include "core/util.h"
#include "io/shard/import.h"
#include "io/xml/xml.h"
#include "launch/audience.h"
#include "launch/data_flags.h"
#include "launch/inspect_advice.h"
#include "launch/progress.h"
#include "launch/train_display.h"

#include <math.h>

enum { SHOWN = 64 };
static constexpr int64_t BYTES_READ = INT64_C(2) << 30;

typedef struct {
    bool all;
} inspect_args;

static void print_values(const lks_field_profile *field, const lks_column_profile *c)
{
    if (c->min <= c->max)
        lks_say("%12.6g to %-.6g", c->min, c->max);
    if (c->not_finite)
        lks_say(", %lld not finite", (long long)c->not_finite);
    for (int i = 0; c->value_count > 1 && i < c->value_count; i++) {
        lks_say("%s%.0f", i ? ", " : "; counts ", c->value[i]);
        if (c->value[i] >= 0 && c->value[i] < (float)field->class_count)
            lks_say(" (%s)", field->class_names[(int)c->value[i]]);
        lks_say(": %lld", (long long)c->events[i]);
    }
    lks_say("\n");
}

static void print_field(const lks_field_profile *field, bool all)
{
    if (field->problem) {
        lks_say("  %s\n", field->problem);
        return;
    }
    char type[128];
    snprintf(type, sizeof type, "%s%s%s%s", field->shape.axes ? lks_shape_format(field->shape).text : "",
             field->shape.axes ? " " : "", lks_number_name(field->number.kind),
             field->number.swapped ? ", swapped" : "");
    lks_say("  %-30s %-18s", field->selector, type);
    lks_column_profile whole = field->column[0];
    for (int64_t c = 1; c < field->column_count; c++)
        whole = (lks_column_profile){.min = fminf(whole.min, field->column[c].min),
                                     .max = fmaxf(whole.max, field->column[c].max),
                                     .not_finite = whole.not_finite + field->column[c].not_finite};
    print_values(field, &whole);
    bool listed = field->by_column && (field->column_count > 1 || field->column[0].name);
    for (int64_t c = 0; listed && (all || field->column_count <= SHOWN) && c < field->column_count; c++) {
        lks_say("    %4lld  %-41s", (long long)c, field->column[c].name ? field->column[c].name : "");
        print_values(field, &field->column[c]);
    }
}

static void print_fields(const char *path, const lks_field_profile *fields, bool all)
{
    lks_say("%s: HDF5%s\n", path, fields ? "" : ", with no datasets");
    for (const lks_field_profile *field = fields, *last = nullptr; field; last = field, field = field->next) {
        if (!last || last->dataset != field->dataset) {
            lks_say("\n%s: %s\n", field->dataset, field->storage);
            if (!field->problem && field->rows_read < field->rows)
                lks_say("  (of the first %lld rows; --all reads on)\n", (long long)field->rows_read);
        }
        print_field(field, all);
    }
}

static lks_status inspect_data(lks_dist *dist, const char *path, bool all, lks_error *err)
{
    lks_pool pool = {};
    lks_field_profile *fields;
    lks_work_bar bar;
    lks_team team = lks_lone_team(&bar, dist);
    lks_status status = lks_profile_file(path, all ? INT64_MAX : BYTES_READ, &team, &pool, &fields, err);
    lks_progress_clear(&bar.progress);
    if (status == LKS_OK) {
        print_fields(path, fields, all);
        status = lks_print_advice(path, fields, err);
    }
    lks_pool_free(&pool);
    return status;
}

static void print_variables(const char *title, const lks_variables *list, bool all)
{
    if (list->count > 0)
        lks_say("\n%s: %d\n", title, list->count);
    for (int i = 0; i < list->count && (all || i < SHOWN); i++)
        lks_say("  %4d  %-32s %12.6g to %-.6g\n", i, list->item[i].expression, list->item[i].min, list->item[i].max);
    if (!all && list->count > SHOWN)
        lks_say("  ... --all lists the rest\n");
}

static lks_status inspect_model(const char *path, bool all, lks_error *err)
{
    lks_model model;
    LKS_TRY(lks_xml_read(path, &model, err));
    lks_say("%s: a%s %s model, trained on %s\n", path, model.task == LKS_AUTOENCODER ? "n" : "",
            lks_task_names[model.task], lks_loss_names[model.loss]);
    for (int c = 0; c < model.class_count; c++)
        lks_say("%s%s%s", c ? ", " : "Classes: ", model.classes[c], c + 1 == model.class_count ? "\n" : "");
    lks_display_net(&model.net);
    print_variables("Variables", &model.variables, all);
    print_variables("Spectators", &model.spectators, all);
    print_variables("Targets", &model.targets, all);
    fputs("\nVarTransform=", lks_said());
    lks_var_transform_print(&model.transforms, lks_said());
    lks_say("\n");
    for (int i = 0; i < model.transforms.step_count; i++)
        lks_say("  %4d  %s of %d columns\n", i, lks_transform_names[model.transforms.step[i].kind],
                model.transforms.step[i].count);
    for (int i = 0; i < model.info.count; i++)
        lks_say("%s  %s: %s\n", i ? "" : "\nRecorded:\n", model.info.item[i].key, model.info.item[i].value);
    lks_model_free(&model);
    return LKS_OK;
}

static lks_status inspect(lks_dist *dist, const char *path, bool all, lks_error *err)
{
    lks_format format;
    LKS_TRY(lks_format_of(path, &format, err));
    return format == LKS_FORMAT_XML ? inspect_model(path, all, err) : inspect_data(dist, path, all, err);
}

static lks_status run(lks_dist *dist, const lks_words *operands, const void *args, lks_error *err)
{
    lks_status status = LKS_OK;
    for (int i = 0; status == LKS_OK && lks_dist_rank(dist) == 0 && i < operands->count; i++) {
        if (i > 0)
            lks_say("\n");
        status = inspect(dist, operands->word[i], ((const inspect_args *)args)->all, err);
    }
    return lks_dist_agree(dist, status, err);
}

static const lks_flag flags[] = {{"--all", nullptr, LKS_FLAG_SWITCH, offsetof(inspect_args, all),
                                  .help = "Read past the first 2 GiB of a dataset, and list more than 64 columns"},
                                 {0}};

const lks_command lks_command_inspect = {
    .name = "inspect",
    .summary = "Show what an HDF5 file or a model holds, and data flags to start from",
    .usage = "FILE...",
    .examples = "lockstep inspect jets.h5\n"
                "lockstep inspect run/best.xml\n",
    .args_size = sizeof(inspect_args),
    .group = {{"Flags", flags, 0}},
    .min_operands = 1,
    .max_operands = LKS_MAX_FILES,
    .run = run,
};
