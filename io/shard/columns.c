#include "io/shard/columns.h"

#include "core/options/words.h"
#include "core/util.h"

#include <strings.h>

static const char *const flags[LKS_TABLE_PARTS] = {"--x", "--y", "--w"};
static const char *const usual_names[LKS_TABLE_PARTS][5] = {{nullptr}, {"y", "label", "target", "class"}, {"w"}};

static bool is_none(const char *text)
{
    return text && strcasecmp(text, "none") == 0;
}

lks_status lks_columns_parse(const lks_table_config *config, lks_pool *pool, lks_table_columns *c, lks_error *err)
{
    const lks_selectors *given = &config->selectors;
    const char *text[] = {given->x[0], config->unlabelled ? nullptr : given->y, is_none(given->w) ? nullptr : given->w};
    *c = (lks_table_columns){};
    if (given->mask[0])
        return lks_fail(err, LKS_ERR_INPUT, "--mask is for padded arrays, not for a table");
    for (int part = 0; part < LKS_TABLE_PARTS; part++)
        LKS_TRY(lks_selectors_parse(flags[part], text[part], pool, &c->selectors[part], err));
    return LKS_OK;
}

bool lks_columns_want(const lks_table_columns *c, const char *name)
{
    bool wanted = lks_word_find(name, usual_names[LKS_TABLE_Y]) >= 0;
    for (int part = 0; part < LKS_TABLE_PARTS; part++) {
        for (int i = 0; i < c->selectors[part].count; i++)
            wanted |= strcmp(c->selectors[part].item[i].path, name) == 0;
    }
    return wanted;
}

typedef struct {
    const char *const *names;
    int64_t count;
    lks_pool *pool;
    char *owner; /* of each column: 1 + its part, or 0 */
} header;

/* An exact match comes before one in another case. *place is -1 if there is none. */
static lks_status find_named(const header *h, const char *name, int64_t *place, lks_error *err)
{
    *place = -1;
    for (int exact = 1; h->names && *name && exact >= 0 && *place < 0; exact--) {
        for (int64_t i = 0; i < h->count; i++) {
            if ((exact ? strcmp : strcasecmp)(h->names[i], name) != 0)
                continue;
            if (*place >= 0)
                return lks_fail(err, LKS_ERR_INPUT,
                                "columns %lld and %lld are both named %.100s; take one by its number",
                                (long long)*place, (long long)i, name);
            *place = i;
        }
    }
    return LKS_OK;
}

static lks_status pick(const header *h, const lks_selector *selector, lks_picks *picks, lks_error *err)
{
    const char *path = selector->path, *slice;
    if (selector->index_count > 0)
        return lks_selector_pick(selector, 1, &h->count, h->pool, picks, err);
    *picks = (lks_picks){.count = 1};
    LKS_TAKE(picks->place, h->pool, 1, err);
    LKS_TRY(find_named(h, path, picks->place, err));
    if (*picks->place >= 0)
        return LKS_OK;
    if (!*path || path[strspn(path, "0123456789:-")]) {
        if (!h->names)
            return lks_fail(err, LKS_ERR_INPUT, "the table has no header, so give columns by number, as in 0 or 1:22");
        return lks_fail(err, LKS_ERR_INPUT, "no column has that name; did you mean %.100s?",
                        lks_word_nearest(path, h->names));
    }
    lks_selector_list numbers;
    LKS_PRINT(slice, h->pool, err, "[:,%s]", path);
    LKS_TRY(lks_selectors_parse("as", slice, h->pool, &numbers, err));
    return lks_selector_pick(numbers.item, 1, &h->count, h->pool, picks, err);
}

static lks_status claim(const header *h, int part, int64_t column, lks_picks *picks, lks_error *err)
{
    if (h->owner[column])
        return lks_fail(err, LKS_ERR_INPUT, "it overlaps %s in column %lld", flags[h->owner[column] - 1],
                        (long long)column);
    h->owner[column] = (char)(1 + part);
    picks->place[picks->count++] = column;
    return LKS_OK;
}

static lks_status choose_given(const header *h, int part, const lks_selector_list *list, lks_picks *all, lks_error *err)
{
    for (int i = 0; i < list->count; i++) {
        lks_picks picks;
        lks_status status = pick(h, &list->item[i], &picks, err);
        for (int64_t k = 0; status == LKS_OK && k < picks.count; k++)
            status = claim(h, part, picks.place[k], all, err);
        if (status != LKS_OK) {
            lks_error_prefix(err, "%s %.200s", flags[part], list->item[i].text);
            return status;
        }
    }
    return LKS_OK;
}

/* pandas and R write the row numbers first, under no name. */
static bool is_unnamed(const char *name)
{
    return !*name || strncmp(name, "Unnamed: ", strlen("Unnamed: ")) == 0;
}

static lks_status choose_usual(const header *h, int part, lks_picks *picks, lks_error *err)
{
    for (int64_t i = 0; i < h->count; i++) {
        const char *name = h->names ? h->names[i] : "?";
        if (!h->owner[i] && (part == LKS_TABLE_X ? !is_unnamed(name) : lks_word_find(name, usual_names[part]) >= 0))
            LKS_TRY(claim(h, part, i, picks, err));
        if (part == LKS_TABLE_X && h->owner[i] == 1 + part && strcasecmp(name, "weight") == 0)
            return lks_fail(
                err, LKS_ERR_INPUT,
                "column %lld is named %s: give --w %s if it holds event weights, or list the inputs with --x",
                (long long)i, name, name);
    }
    if (part == LKS_TABLE_Y && picks->count != 1)
        return lks_fail(err, LKS_ERR_INPUT, "say which column holds the labels: --y %s, or --y none",
                        h->names ? "NAME" : "0 for the first, --y=-1 for the last");
    return LKS_OK;
}

lks_status lks_columns_choose(const lks_table_config *config, const char *const *names, int64_t count, lks_pool *pool,
                              lks_table_columns *c, lks_error *err)
{
    header h = {names, count, pool, nullptr};
    const bool absent[LKS_TABLE_PARTS] = {false, config->unlabelled, is_none(config->selectors.w)};
    LKS_TAKE(h.owner, pool, count, err);
    for (int part = LKS_TABLE_PARTS - 1; part >= 0; part--) {
        LKS_TAKE(c->part[part].place, pool, count, err);
        if (c->selectors[part].count)
            LKS_TRY(choose_given(&h, part, &c->selectors[part], &c->part[part], err));
        else if (!absent[part])
            LKS_TRY(choose_usual(&h, part, &c->part[part], err));
    }
    if (c->part[LKS_TABLE_X].count == 0)
        return lks_fail(err, LKS_ERR_INPUT, "no column is left for the inputs");
    if (c->part[LKS_TABLE_W].count > 1 || (config->selectors.labels && c->part[LKS_TABLE_Y].count != 1))
        return lks_fail(err, LKS_ERR_INPUT, "%s needs one column", c->part[LKS_TABLE_W].count > 1 ? "--w" : "--labels");
    return LKS_OK;
}
