#include "launch/data_flags.h"

#include "core/util.h"

#include <stdio.h>
#include <strings.h>

#define FLAG(flag, shown, kind, field, text)                                                                           \
    {.name = (flag), .value = (shown), .type = (kind), .offset = offsetof(lks_data_args, field), .help = (text)}

const lks_flag lks_data_flags[] = {
    FLAG("--data", "FILE...", LKS_FLAG_LIST, data, "HDF5 files or globs, in the order given"),
    FLAG("--class", "NAME=GLOB", LKS_FLAG_REPEATED, classes,
         "In place of --data and --y, when each file is one class. A class named signal is the signal"),
    FLAG("--x", "[NAME=]SEL[,SEL...]", LKS_FLAG_REPEATED, inputs,
         "Inputs, such as jets/pt,jets/eta or 'jets[:,0:53]'; once for each name in a graph. Default: x"),
    FLAG("--y", "SEL[,SEL...]", LKS_FLAG_TEXT, selectors.y,
         "A class index (binary: 1 is signal), one-hot columns or targets. Default: y"),
    FLAG("--labels", "V=NAME,...", LKS_FLAG_TEXT, selectors.labels,
         "Maps label values to classes, such as 0=light,4=c,5=b"),
    FLAG("--w", "SEL", LKS_FLAG_TEXT, selectors.w, "Event weights, or none. Default: w, where it exists"),
    FLAG("--mask", "[NAME=]SEL", LKS_FLAG_REPEATED, masks,
         "Marks the valid rows of a padded input; the others read as 0"),
    FLAG("--memory", "SIZE", LKS_FLAG_BYTES, memory,
         "For each rank's data; more is streamed. Default: half of what the job has free"),
    FLAG("--scratch", "DIR", LKS_FLAG_TEXT, scratch, "A local disk for streamed rows. Default: $TMPDIR, or /var/tmp"),
    {0}};

static const char *either(const char *given, const char *remembered)
{
    return given ? given : remembered;
}

static bool is_replaced(const char *remembered, const lks_words *given)
{
    size_t length = lks_input_name_length(remembered);
    for (int i = 0; i < given->count; i++) {
        if (lks_input_name_length(given->word[i]) == length && strncasecmp(given->word[i], remembered, length) == 0)
            return true;
    }
    return false;
}

/* Of several remembered ones, those that are not given anew stay. */
static lks_status choose_by_name(const char *flag, const lks_words *given, const char *const *remembered,
                                 const char **chosen, lks_error *err)
{
    int count = 0;
    if (given->count > LKS_MAX_INPUTS)
        return lks_fail(err, LKS_ERR_INPUT, "%s is given %d times, but a net may have at most %d inputs", flag,
                        given->count, LKS_MAX_INPUTS);
    for (; count < given->count; count++)
        chosen[count] = given->word[count];
    for (int k = 0; remembered && k < LKS_MAX_INPUTS && remembered[k] && count < LKS_MAX_INPUTS; k++) {
        if (given->count == 0 || (remembered[1] && !is_replaced(remembered[k], given)))
            chosen[count++] = remembered[k];
    }
    return LKS_OK;
}

lks_status lks_data_args_config(const lks_data_args *args, const lks_selectors *remembered, lks_source_config *config,
                                lks_error *err)
{
    bool per_class = args->classes.count > 0;
    const lks_words *files = per_class ? &args->classes : &args->data;
    const lks_selectors *given = &args->selectors;
    *config = (lks_source_config){
        .files = files->word, .file_count = files->count, .per_class = per_class, .selectors = *given};
    if (files->count == 0)
        return lks_fail(err, LKS_ERR_INPUT, "no data: give --data FILE..., or --class NAME=GLOB for each class");
    if (per_class && (args->data.count > 0 || given->y || given->labels))
        return lks_fail(err, LKS_ERR_INPUT,
                        "--class takes the place of --data, --y and --labels: give one or the other");
    lks_selectors *chosen = &config->selectors;
    LKS_TRY(choose_by_name("--x", &args->inputs, remembered ? remembered->x : nullptr, chosen->x, err));
    LKS_TRY(choose_by_name("--mask", &args->masks, remembered ? remembered->mask : nullptr, chosen->mask, err));
    if (!remembered)
        return LKS_OK;
    chosen->w = either(given->w, remembered->w);
    if (!per_class) {
        chosen->y = either(given->y, remembered->y);
        chosen->labels = either(given->labels, remembered->labels);
    }
    return LKS_OK;
}

enum { SELECTOR_COUNT = 3 + 2 * LKS_MAX_INPUTS, KEY_SIZE = 32 };

/* One of the selectors, and the key under which a model keeps it. */
static const char **selector_at(lks_selectors *selectors, int index, char *key)
{
    static const char *const names[] = {"y", "labels", "w", "x", "mask"};
    int kind = index < 3 ? index : 3 + (index - 3) % 2, k = index < 3 ? 0 : (index - 3) / 2;
    snprintf(key, KEY_SIZE, k > 0 ? "lockstep.%s.%d" : "lockstep.%s", names[kind], k);
    return (const char **[]){&selectors->y, &selectors->labels, &selectors->w, &selectors->x[k],
                             &selectors->mask[k]}[kind];
}

static const char NAMES_KEY[] = "lockstep.names", MADE_UP[] = "made up";

lks_status lks_model_remember_data(lks_model *model, const lks_source_facts *facts, lks_error *err)
{
    lks_selectors given = facts->selectors;
    for (int i = 0; i < SELECTOR_COUNT; i++) {
        char key[KEY_SIZE];
        const char *text = *selector_at(&given, i, key);
        if (text)
            LKS_TRY(lks_pairs_set(&model->info, key, text, err));
    }
    return lks_pairs_set(&model->info, NAMES_KEY, facts->schema.named ? "stored" : MADE_UP, err);
}

lks_selectors lks_model_selectors(const lks_model *model)
{
    lks_selectors selectors;
    for (int i = 0; i < SELECTOR_COUNT; i++) {
        char key[KEY_SIZE];
        const char **text = selector_at(&selectors, i, key);
        *text = lks_pairs_get(&model->info, key);
    }
    return selectors;
}

bool lks_model_names_are_stored(const lks_model *model)
{
    return strcmp(either(lks_pairs_get(&model->info, NAMES_KEY), ""), MADE_UP) != 0;
}

static lks_status list_names(const lks_variables *list, lks_pool *pool, const char *const **out, lks_error *err)
{
    const char **names;
    LKS_TAKE(names, pool, list->count, err);
    for (int i = 0; i < list->count; i++)
        names[i] = list->item[i].expression;
    *out = names;
    return LKS_OK;
}

lks_status lks_model_schema(const lks_model *model, lks_pool *pool, lks_schema *schema, lks_error *err)
{
    *schema = (lks_schema){.shape = model->net.input,
                           .named = lks_model_names_are_stored(model),
                           .task = model->task,
                           .class_count = model->class_count,
                           .target_count = model->targets.count,
                           .class_names = (const char *const *)model->classes,
                           .input_count = model->net.named_count};
    memcpy(schema->inputs, model->net.named, sizeof model->net.named);
    LKS_TRY(list_names(&model->variables, pool, &schema->input_names, err));
    return list_names(&model->targets, pool, &schema->target_names, err);
}

lks_status lks_open_training_data(lks_dist *dist, lks_source_config config, const lks_words *validation_files,
                                  lks_source **train, lks_source **validation, lks_error *err)
{
    lks_team team = lks_data_team(dist);
    lks_dist_doing(dist, "opening the data");
    LKS_TRY(lks_source_open(&config, &team, train, err));
    if (validation_files->count == 0)
        return LKS_OK;
    config.files = validation_files->word;
    config.file_count = validation_files->count;
    config.expected = &lks_source_describe(*train)->schema;
    config.expected_by = "the training data";
    return lks_source_open(&config, &team, validation, err);
}

static void report(void *dist, const char *activity, int64_t, int64_t)
{
    lks_dist_doing(dist, activity);
}

lks_team lks_data_team(lks_dist *dist)
{
    return (lks_team){.reducer = lks_dist_reducer(dist), .progress = report, .context = dist};
}

static void show(void *context, const char *activity, int64_t done, int64_t total)
{
    lks_work_bar *bar = context;
    lks_dist_doing(bar->dist, "reading and writing files");
    if (done < bar->last_done) {
        lks_progress_clear(&bar->progress);
        bar->progress = lks_progress_start(true);
    }
    bar->last_done = done;
    lks_progress_update(&bar->progress, (double)done / (double)lks_max(total, 1), "%s", activity);
}

lks_team lks_lone_team(lks_work_bar *bar, lks_dist *dist)
{
    *bar = (lks_work_bar){.dist = dist, .progress = lks_progress_start(true)};
    return (lks_team){.progress = show, .context = bar};
}
