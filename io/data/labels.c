#include "io/data/labels.h"

#include "core/options/words.h"
#include "core/util.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* Up to here a float tells all whole numbers apart. */
static constexpr float LARGEST_LABEL = 16777215;
static const char *const binary_names[] = {"Background", "Signal", nullptr};
static const char NUMBERED[] = "Class";

struct lks_label_value {
    float value;
    int own;
};

static lks_status trimmed_copy(const char *from, const char *to, lks_pool *pool, const char **copy, lks_error *err)
{
    while (from < to && *from == ' ')
        from++;
    while (to > from && to[-1] == ' ')
        to--;
    LKS_PRINT(*copy, pool, err, "%.*s", (int)(to - from), from);
    return LKS_OK;
}

lks_status lks_label_map_parse(const char *text, lks_pool *pool, lks_label_map *map, lks_error *err)
{
    enum { MOST_ENTRIES = 4096 };
    *map = (lks_label_map){};
    LKS_TAKE(map->value, pool, MOST_ENTRIES + 1, err);
    LKS_TAKE(map->name, pool, MOST_ENTRIES + 1, err);
    LKS_TAKE(map->class_of, pool, MOST_ENTRIES, err);
    for (const char *entry = text, *end;; entry = end + 1) {
        end = strchrnul(entry, ',');
        const char *equals = memchr(entry, '=', (size_t)(end - entry)), *value, *name;
        LKS_TRY(trimmed_copy(entry, equals ? equals : end, pool, &value, err));
        LKS_TRY(trimmed_copy(equals ? equals + 1 : end, end, pool, &name, err));
        if (!*value || !*name)
            return lks_fail(err, LKS_ERR_INPUT, "--labels takes V=NAME,..., as in 0=light,5=b, not \"%.*s\"",
                            (int)lks_min(end - entry, 80), entry);
        if (map->value_count == MOST_ENTRIES)
            return lks_fail(err, LKS_ERR_INPUT, "--labels has more than the limit of %d entries", MOST_ENTRIES);
        int own = lks_word_find(name, map->name);
        if (own < 0)
            map->name[own = map->class_count++] = name;
        map->class_of[map->value_count] = own;
        map->value[map->value_count++] = value;
        if (!*end)
            return LKS_OK;
    }
}

lks_label_survey lks_label_survey_start(void)
{
    return (lks_label_survey){.high = -INFINITY, .minus_low = -INFINITY};
}

/* The place of the one 1 among zeros, or -1. */
static int hot_place(const float *labels, int64_t width)
{
    int64_t ones = 0, zeros = 0, place = 0;
    for (int64_t k = 0; k < width; k++) {
        ones += labels[k] == 1;
        zeros += labels[k] == 0;
        place += (labels[k] == 1) * k;
    }
    return ones == 1 && zeros == width - 1 ? (int)place : -1;
}

LKS_WIDEST void lks_label_survey_add(lks_label_survey *survey, const float *labels, int64_t count, int64_t width)
{
    lks_label_survey s = *survey;
    float high = s.high, minus_low = s.minus_low;
    int fractional = 0;
#pragma omp simd reduction(max : high, minus_low) reduction(| : fractional)
    for (int64_t i = 0; i < count * width; i++) {
        float value = labels[i], size = fabsf(value) < LARGEST_LABEL ? fabsf(value) : LARGEST_LABEL;
        high = value > high ? value : high;
        minus_low = -value > minus_low ? -value : minus_low;
        fractional |= size != (float)(int32_t)size;
    }
    s = (lks_label_survey){high, minus_low, fractional ? 1 : s.fractional, s.not_one_hot};
    for (int64_t row = 0; width > 1 && row < count; row++)
        s.not_one_hot = hot_place(labels + row * width, width) < 0 ? 1 : s.not_one_hot;
    *survey = s;
}

static lks_names stored_class_names(const lks_selection *y)
{
    const lks_term *term = &y->item[0].term;
    return y->values == 1 && !term->names_columns && term->names.count > 1 ? term->names : (lks_names){};
}

static bool reconstructs(const lks_source_config *config)
{
    return config->expected ? config->expected->task == LKS_AUTOENCODER
                            : config->task_given && config->task == LKS_AUTOENCODER;
}

bool lks_labels_are_read(const lks_source_config *config)
{
    const char *y = config->selectors.y;
    return !config->unlabelled && !config->per_class &&
           (!reconstructs(config) || (config->marks_anomalies && !(y && strcasecmp(y, "none") == 0)));
}

bool lks_labels_are_optional(const lks_source_config *config)
{
    return reconstructs(config) && !config->selectors.y && !config->selectors.labels;
}

lks_survey_need lks_labels_need(const lks_source_config *config, const lks_selection *y)
{
    if (y->count && lks_labels_are_optional(config))
        return LKS_SURVEY_ALL;
    if (!y->count || config->expected || config->selectors.labels || stored_class_names(y).count ||
        (config->task_given && (config->task != LKS_MULTICLASS || y->values > 1)))
        return LKS_SURVEY_NONE;
    return y->values > 1 ? LKS_SURVEY_SAMPLE : LKS_SURVEY_ALL;
}

typedef struct {
    lks_labels *labels;
    const lks_source_config *config;
    const lks_selection *y;
    const char *text; /* of --y */
    bool task_known;
    lks_task task;
    const char *const *own_names; /* NULL if the data has none */
    lks_pool *pool;
    lks_source_facts *facts;
} settling;

static int by_value(const void *a, const void *b)
{
    const struct lks_label_value *p = a, *q = b;
    return (p->value > q->value) - (p->value < q->value);
}

static lks_status settle_by_value(settling *s, lks_error *err)
{
    lks_labels *l = s->labels;
    lks_label_map map;
    if (l->width > 1)
        return lks_fail(err, LKS_ERR_INPUT, "--labels maps one value for each event, but %s has %lld", s->text,
                        (long long)l->width);
    LKS_TRY(lks_label_map_parse(s->config->selectors.labels, s->pool, &map, err));
    LKS_TAKE(l->value, s->pool, l->value_count = map.value_count, err);
    for (int i = 0; i < map.value_count; i++) {
        char *end;
        l->value[i] = (struct lks_label_value){(float)strtod(map.value[i], &end), map.class_of[i]};
        if (*end || !(fabsf(l->value[i].value) <= LARGEST_LABEL))
            return lks_fail(err, LKS_ERR_INPUT, "--labels: \"%.80s\" is not a number between -2^24 and 2^24",
                            map.value[i]);
    }
    qsort(l->value, (size_t)l->value_count, sizeof *l->value, by_value);
    for (int i = 1; i < l->value_count; i++) {
        if (l->value[i].value == l->value[i - 1].value)
            return lks_fail(err, LKS_ERR_INPUT, "--labels maps %.9g twice", l->value[i].value);
    }
    l->form = LKS_BY_VALUE;
    l->own_count = map.class_count;
    s->own_names = map.name;
    LKS_PRINT(s->facts->task_reason, s->pool, err, "--labels names %d classes", l->own_count);
    return LKS_OK;
}

static lks_status settle_targets(settling *s, const char *reason, lks_error *err)
{
    const char **names;
    s->labels->form = LKS_AS_TARGETS;
    s->task = LKS_REGRESSION;
    s->facts->schema.target_count = (int)s->labels->width;
    s->facts->targets_named = lks_selection_is_named(s->y);
    LKS_TRY(lks_selection_names(s->y, s->pool, &names, err));
    s->facts->schema.target_names = names;
    LKS_PRINT(s->facts->task_reason, s->pool, err, "%.60s holds %s", s->text, reason);
    return LKS_OK;
}

static lks_status settle_columns(settling *s, const lks_label_survey *survey, lks_error *err)
{
    lks_labels *l = s->labels;
    bool floats = lks_number_is_float(s->y->item[0].term.number.kind);
    if (!s->task_known && survey->not_one_hot) {
        bool flags = survey->high <= 1 && survey->minus_low <= 0;
        if (survey->fractional || (floats && !flags))
            return settle_targets(s, "floats", err);
        if (!flags)
            return lks_fail(err, LKS_ERR_INPUT,
                            "%s holds %lld integers for each event, which are not one-hot; select the label's column "
                            "with --y, or give --task regression",
                            s->text, (long long)l->width);
    }
    const char **names = nullptr;
    if (lks_selection_is_named(s->y))
        LKS_TRY(lks_selection_names(s->y, s->pool, &names, err));
    s->own_names = names;
    l->form = LKS_BY_ONE_HOT;
    l->own_count = (int)l->width;
    LKS_PRINT(s->facts->task_reason, s->pool, err, "%.60s holds %d one-hot columns", s->text, l->own_count);
    return LKS_OK;
}

static lks_status settle_index(settling *s, const lks_label_survey *survey, lks_error *err)
{
    lks_labels *l = s->labels;
    lks_names names = stored_class_names(s->y);
    l->form = LKS_BY_INDEX;
    s->own_names = names.item;
    if (lks_labels_need(s->config, s->y) == LKS_SURVEY_NONE) {
        l->own_count = (int)(names.count ? names.count : s->config->expected ? s->config->expected->class_count : 2);
        LKS_PRINT(s->facts->task_reason, s->pool, err, "%.60s holds indices of %d classes", s->text, l->own_count);
        return LKS_OK;
    }
    bool floats = lks_number_is_float(s->y->item[0].term.number.kind) && !s->config->untyped_labels;
    float low = 0 - survey->minus_low, high = survey->high;
    if (!s->task_known && survey->fractional)
        return settle_targets(s, "floats", err);
    if (!s->task_known && floats && (low < 0 || high > 1))
        return lks_fail(err, LKS_ERR_INPUT,
                        "%s holds floats that are all whole, from %.9g to %.9g, so the task is ambiguous; give --task "
                        "multiclass, --task regression or --labels",
                        s->text, low, high);
    if (high >= LKS_MAX_CLASSES)
        return lks_fail(err, LKS_ERR_INPUT,
                        "%s holds numbers up to %.9g, past the limit of %d classes; give --labels or --task regression",
                        s->text, high, LKS_MAX_CLASSES);
    l->own_count = (int)fmaxf(high + 1, 2);
    LKS_PRINT(s->facts->task_reason, s->pool, err, "%.60s holds integers from %.0f to %.0f", s->text, low, high);
    return LKS_OK;
}

static int find_class(const char *name, const char *const *names, int count)
{
    for (int i = 0; i < count; i++) {
        if (strcasecmp(name, names[i]) == 0)
            return i;
    }
    return -1;
}

static lks_status name_classes(settling *s, lks_error *err)
{
    lks_labels *l = s->labels;
    bool swapped = s->task == LKS_BINARY && s->own_names && find_class("signal", s->own_names, 2) == 0;
    const char **names;
    LKS_TAKE(names, s->pool, l->own_count + 1, err);
    for (int own = 0; own < l->own_count; own++) {
        int class = swapped ? 1 - own : own;
        l->row_class[own] = (float)class;
        if (s->own_names || s->task == LKS_BINARY)
            names[class] = (s->own_names ? s->own_names : binary_names)[own];
        else
            LKS_PRINT(names[class], s->pool, err, "%s%d", NUMBERED, own);
    }
    s->facts->schema.class_names = names;
    s->facts->schema.class_count = l->own_count;
    return LKS_OK;
}

/* Classes are matched by name. Their order decides only where one side has no names of its own. */
static lks_status match_classes(settling *s, lks_error *err)
{
    lks_labels *l = s->labels;
    const lks_schema *expected = s->config->expected;
    const char *stranger = nullptr;
    for (int own = 0; s->own_names && own < l->own_count; own++) {
        l->row_class[own] = (float)find_class(s->own_names[own], expected->class_names, expected->class_count);
        stranger = l->row_class[own] < 0 && !stranger ? s->own_names[own] : stranger;
    }
    bool stock_names = s->task == LKS_BINARY ? strcasecmp(expected->class_names[1], "signal") == 0
                                             : strncmp(expected->class_names[0], NUMBERED, strlen(NUMBERED)) == 0;
    if (stranger && !stock_names)
        return lks_fail(err, LKS_ERR_INPUT, "%s has no class %.100s; its classes start with %.100s, %.100s",
                        s->config->expected_by, stranger, expected->class_names[0], expected->class_names[1]);
    if (stranger || !s->own_names) {
        if (l->own_count != expected->class_count)
            return lks_fail(err, LKS_ERR_INPUT, "the data has %d classes, but %s has %d", l->own_count,
                            s->config->expected_by, expected->class_count);
        bool swapped = s->task == LKS_BINARY && s->own_names && (l->row_class[0] == 1 || l->row_class[1] == 0);
        for (int own = 0; own < l->own_count; own++)
            l->row_class[own] = (float)(swapped ? 1 - own : own);
    }
    s->facts->schema.class_names = expected->class_names;
    s->facts->schema.class_count = expected->class_count;
    return LKS_OK;
}

static lks_status settle_classes(settling *s, lks_error *err)
{
    int count = s->labels->own_count;
    if (!s->task_known)
        s->task = count > 2 ? LKS_MULTICLASS : LKS_BINARY;
    s->facts->classes_named = s->own_names != nullptr;
    if (count > LKS_MAX_CLASSES)
        return lks_fail(err, LKS_ERR_INPUT, "more than the limit of %d classes", LKS_MAX_CLASSES);
    LKS_TAKE(s->labels->row_class, s->pool, lks_max(count, 2), err);
    if (s->config->expected)
        return match_classes(s, err);
    if (count < 2)
        return lks_fail(err, LKS_ERR_INPUT, "there is a single class; a classifier needs two or more");
    if (s->task == LKS_BINARY && count > 2)
        return lks_fail(err, LKS_ERR_INPUT, "--task binary needs two classes, but %s", s->facts->task_reason);
    return name_classes(s, err);
}

/* Those of a class with such a name are the anomalies; where there is none, those of the second of two. */
static lks_status settle_anomalies(settling *s, lks_error *err)
{
    static const char *const names[] = {"Normal", "Anomaly", nullptr}, *const marks[] = {"anomaly", "signal", nullptr};
    lks_labels *l = s->labels;
    int marked = 0;
    LKS_TAKE(l->row_class, s->pool, l->own_count, err);
    for (int own = 0; s->own_names && own < l->own_count; own++) {
        bool is_anomaly = lks_word_find(s->own_names[own], marks) >= 0;
        l->row_class[own] = is_anomaly;
        marked += is_anomaly;
    }
    if (!marked && l->own_count > 2)
        return lks_fail(err, LKS_ERR_INPUT, "there are %d classes, and none is named anomaly or signal", l->own_count);
    if (!marked && l->own_count == 2)
        l->row_class[1] = 1;
    s->facts->schema.class_names = names;
    s->facts->schema.class_count = 2;
    return LKS_OK;
}

static lks_status settle_autoencoder(settling *s, const lks_file_list *files, const lks_label_survey *survey,
                                     lks_error *err)
{
    lks_labels *l = s->labels;
    bool flags = l->width == 1 && !survey->fractional && survey->high <= 1 && survey->minus_low <= 0;
    s->facts->schema.task = LKS_AUTOENCODER;
    s->facts->task_reason = "the inputs are their own targets";
    if (s->config->per_class && s->config->marks_anomalies) {
        s->own_names = files->group_name;
    } else if (!s->y->count || (lks_labels_are_optional(s->config) && !flags)) {
        LKS_TAKE(l->row_class, s->pool, lks_max(l->own_count, 1), err);
        return LKS_OK;
    } else if (s->config->selectors.labels) {
        LKS_TRY(settle_by_value(s, err));
    } else if (l->width > 1) {
        LKS_TRY(settle_columns(s, survey, err));
    } else {
        lks_names names = stored_class_names(s->y);
        *l = (lks_labels){LKS_BY_INDEX, 1, .own_count = names.count ? (int)names.count : 2};
        s->own_names = names.item;
    }
    return settle_anomalies(s, err);
}

lks_status lks_labels_settle(lks_labels *l, const lks_source_config *config, const lks_file_list *files,
                             const lks_selection *y, const lks_label_survey *survey, lks_pool *pool,
                             lks_source_facts *facts, lks_error *err)
{
    const lks_schema *expected = config->expected;
    settling s = {.labels = l, .config = config, .y = y, .pool = pool, .facts = facts};
    s.text = config->selectors.y ? config->selectors.y : "y";
    s.task_known = expected || config->task_given;
    s.task = expected ? expected->task : config->task_given ? config->task : LKS_BINARY;
    *l = (lks_labels){.form = LKS_BY_FILE, .width = y->values, .own_count = files->group_count};
    if (s.task == LKS_AUTOENCODER)
        return settle_autoencoder(&s, files, survey, err);
    if (s.task == LKS_REGRESSION && (config->per_class || config->selectors.labels))
        return lks_fail(err, LKS_ERR_INPUT, "--class and --labels name classes, but the task is regression");
    if (config->per_class) {
        s.own_names = files->group_name;
        LKS_PRINT(facts->task_reason, pool, err, "--class names %d classes", l->own_count);
    } else if (config->selectors.labels) {
        LKS_TRY(settle_by_value(&s, err));
    } else if (s.task == LKS_REGRESSION) {
        LKS_TRY(settle_targets(&s, "the targets", err));
    } else {
        LKS_TRY(l->width > 1 ? settle_columns(&s, survey, err) : settle_index(&s, survey, err));
    }
    if (l->form != LKS_AS_TARGETS)
        LKS_TRY(settle_classes(&s, err));
    else if (expected && expected->target_count != l->width)
        return lks_fail(err, LKS_ERR_INPUT, "%s gives %lld targets, but %s has %d", s.text, (long long)l->width,
                        config->expected_by, expected->target_count);
    facts->schema.task = s.task;
    return LKS_OK;
}

static lks_status refuse_label(const lks_labels *l, const lks_selection *y, int64_t row, float value, lks_error *err)
{
    const char *path = y->item[0].term.path;
    if (l->form == LKS_BY_ONE_HOT)
        return lks_fail(err, LKS_ERR_INPUT,
                        "row %lld of the labels in %s is not one-hot: it needs one 1, and zeros beside it (for "
                        "targets, give --task regression)",
                        (long long)row, path);
    if (l->form == LKS_BY_VALUE)
        return lks_fail(err, LKS_ERR_INPUT, "row %lld of %s has the label %.9g, which --labels does not map",
                        (long long)row, path, value);
    return lks_fail(err, LKS_ERR_INPUT,
                    "row %lld of %s has the label %.9g, which is no class from 0 to %d; --labels maps other values, "
                    "and --task regression fits them",
                    (long long)row, path, value, l->own_count - 1);
}

static int mapped_class(const lks_labels *l, float value)
{
    const struct lks_label_value *entry = l->value;
    for (int left = l->value_count; left > 1; left -= left / 2)
        entry += entry[left / 2].value <= value ? left / 2 : 0;
    return entry->value == value ? entry->own : -1;
}

static int indexed_class(const lks_labels *l, float value)
{
    return value >= 0 && value < (float)l->own_count && value == (float)(int)value ? (int)value : -1;
}

lks_status lks_labels_convert(const lks_labels *labels, const lks_selection *y, int group, const float *stored,
                              int64_t first, int64_t count, float *out, int64_t row_width, lks_error *err)
{
    const lks_labels l = *labels;
    for (int64_t row = 0; row < count; row++, stored += l.width, out += row_width) {
        if (l.form == LKS_AS_TARGETS) {
            for (int64_t k = 0; k < l.width; k++)
                out[k] = stored[k];
            continue;
        }
        int own = l.form == LKS_BY_INDEX     ? indexed_class(&l, *stored)
                  : l.form == LKS_BY_VALUE   ? mapped_class(&l, *stored)
                  : l.form == LKS_BY_ONE_HOT ? hot_place(stored, l.width)
                                             : group;
        if (own < 0)
            return refuse_label(labels, y, first + row, l.width ? *stored : 0, err);
        *out = l.row_class[own];
    }
    return LKS_OK;
}
