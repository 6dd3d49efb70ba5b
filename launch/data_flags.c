#include "launch/data_flags.h"

#include "core/util.h"

#define FLAG(flag, shown, kind, field, text)                                                                           \
    {                                                                                                                  \
        .name = (flag), .value = (shown), .type = (kind), .offset = offsetof(lks_data_args, field), .help = (text)     \
    }

const lks_flag lks_data_flags[] = {
    FLAG("--data", "FILE...", LKS_FLAG_LIST, data, "HDF5 files or globs, in the order given"),
    FLAG("--class", "NAME=GLOB", LKS_FLAG_REPEATED, classes,
         "In place of --data and --y, when each file is one class. A class named signal is the signal"),
    FLAG("--x", "SEL[,SEL...]", LKS_FLAG_TEXT, selectors.x,
         "Inputs, such as jets/pt,jets/eta or 'jets[:,0:53]'. Default: x"),
    FLAG("--y", "SEL[,SEL...]", LKS_FLAG_TEXT, selectors.y,
         "A class index (binary: 1 is signal), one-hot columns or targets. Default: y"),
    FLAG("--labels", "V=NAME,...", LKS_FLAG_TEXT, selectors.labels,
         "Maps label values to classes, such as 0=light,4=c,5=b"),
    FLAG("--w", "SEL", LKS_FLAG_TEXT, selectors.w, "Event weights, or none. Default: w, where it exists"),
    FLAG("--mask", "SEL", LKS_FLAG_TEXT, selectors.mask,
         "Marks the valid rows of a padded input; the others read as 0"),
    FLAG("--memory", "SIZE", LKS_FLAG_BYTES, memory,
         "For each rank's data; more is streamed. Default: half of what the job has free"),
    FLAG("--scratch", "DIR", LKS_FLAG_TEXT, scratch, "A local disk for streamed rows. Default: $TMPDIR, or /var/tmp"),
    {0}};

static const char *either(const char *given, const char *remembered)
{
    return given ? given : remembered;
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
    if (!remembered)
        return LKS_OK;
    lks_selectors *chosen = &config->selectors;
    chosen->x = either(given->x, remembered->x);
    chosen->mask = either(given->mask, remembered->mask);
    chosen->w = either(given->w, remembered->w);
    if (!per_class) {
        chosen->y = either(given->y, remembered->y);
        chosen->labels = either(given->labels, remembered->labels);
    }
    return LKS_OK;
}

static const char *const selector_keys[] = {"lockstep.x", "lockstep.y", "lockstep.labels", "lockstep.w",
                                            "lockstep.mask"};
static const char NAMES_KEY[] = "lockstep.names", MADE_UP[] = "made up";

lks_status lks_model_remember_data(lks_model *model, const lks_source_facts *facts, lks_error *err)
{
    const lks_selectors *given = &facts->selectors;
    const char *const text[] = {given->x, given->y, given->labels, given->w, given->mask};
    for (int i = 0; i < LKS_COUNT(text); i++) {
        if (text[i])
            LKS_TRY(lks_pairs_set(&model->info, selector_keys[i], text[i], err));
    }
    return lks_pairs_set(&model->info, NAMES_KEY, facts->schema.named ? "stored" : MADE_UP, err);
}

lks_selectors lks_model_selectors(const lks_model *model)
{
    const char *text[LKS_COUNT(selector_keys)];
    for (int i = 0; i < LKS_COUNT(text); i++)
        text[i] = lks_pairs_get(&model->info, selector_keys[i]);
    return (lks_selectors){text[0], text[1], text[2], text[3], text[4]};
}

bool lks_model_names_are_stored(const lks_model *model)
{
    return strcmp(either(lks_pairs_get(&model->info, NAMES_KEY), ""), MADE_UP) != 0;
}

static void report(void *dist, const char *activity, int64_t done, int64_t total)
{
    (void)done;
    (void)total;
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
