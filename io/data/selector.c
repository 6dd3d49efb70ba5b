#include "io/data/selector.h"

#include "core/net.h"
#include "core/util.h"

#include <stdlib.h>
#include <string.h>

static const char BLANKS[] = " \t\r\n";

typedef struct {
    const char *at;
    lks_pool *pool;
    lks_error *err;
} parser;

static bool take(parser *p, const char *token)
{
    p->at += strspn(p->at, BLANKS);
    bool there = strncmp(p->at, token, strlen(token)) == 0;
    p->at += there ? strlen(token) : 0;
    return there;
}

static lks_status expected(const parser *p, const char *what)
{
    if (!*p->at)
        return lks_fail(p->err, LKS_ERR_INPUT, "expected %s at the end", what);
    return lks_fail(p->err, LKS_ERR_INPUT, "expected %s at \"%.40s\"", what, p->at);
}

/* A huge number is cut to one that is still past every axis, but cannot overflow a sum. */
static bool take_integer(parser *p, int64_t *value)
{
    const int64_t huge = INT64_C(1) << 60;
    char *end;
    int64_t read = strtoll(p->at, &end, 10);
    if (end == p->at)
        return false;
    *value = lks_max(-huge, lks_min(read, huge));
    p->at = end;
    return true;
}

static int64_t items_before(const char *text, const char *ends)
{
    int64_t count = 1;
    for (size_t i = 0, length = strcspn(text, ends); i < length; i++)
        count += text[i] == ',';
    return count;
}

static lks_status parse_list(parser *p, lks_index *index)
{
    index->kind = LKS_INDEX_LIST;
    LKS_TAKE(index->list, p->pool, items_before(p->at, "]"), p->err);
    do {
        if (!take_integer(p, &index->list[index->list_count++]))
            return expected(p, "a whole number");
    } while (take(p, ","));
    return take(p, "]") ? LKS_OK : expected(p, "]");
}

static lks_status parse_index(parser *p, lks_index *index)
{
    *index = (lks_index){.step = 1};
    if (take(p, "...")) {
        index->kind = LKS_INDEX_ELLIPSIS;
        return LKS_OK;
    }
    if (take(p, "["))
        return parse_list(p, index);
    index->has_start = take_integer(p, &index->start);
    if (take(p, ":")) {
        index->has_stop = take_integer(p, &index->stop);
        if (take(p, ":") && take_integer(p, &index->step) && index->step == 0)
            return lks_fail(p->err, LKS_ERR_INPUT, "a slice's step cannot be 0");
        return LKS_OK;
    }
    if (!index->has_start)
        return expected(p, "an index or a range such as 0:12 (a name with brackets needs double quotes)");
    *index = (lks_index){.kind = LKS_INDEX_ONE, .start = index->start, .list = &index->start, .list_count = 1};
    return LKS_OK;
}

static lks_status parse_slice(parser *p, lks_selector *selector)
{
    LKS_TAKE(selector->index, p->pool, LKS_MAX_STORED_AXES + 1, p->err);
    lks_index *first = selector->index;
    LKS_TRY(parse_index(p, first));
    if (first->kind == LKS_INDEX_ELLIPSIS)
        selector->index_count = 1;
    else if (first->kind != LKS_INDEX_RANGE || first->start != 0 || first->has_stop || first->step != 1)
        return lks_fail(p->err, LKS_ERR_INPUT, "the first axis counts events, so a slice starts with \":\", as in %s",
                        "x[:,0:12]");
    while (take(p, ",")) {
        if (selector->index_count > LKS_MAX_STORED_AXES)
            return lks_fail(p->err, LKS_ERR_INPUT, "a slice has more than %d axes", LKS_MAX_STORED_AXES);
        LKS_TRY(parse_index(p, &selector->index[selector->index_count++]));
    }
    int seen[LKS_INDEX_ELLIPSIS + 1] = {};
    for (int i = 0; i < selector->index_count; i++)
        seen[selector->index[i].kind]++;
    if (seen[LKS_INDEX_ELLIPSIS] > 1 || seen[LKS_INDEX_LIST] > 1)
        return lks_fail(p->err, LKS_ERR_INPUT, "a slice can have only one \"...\" and one list");
    return take(p, "]") ? LKS_OK : expected(p, "]");
}

static int trimmed_length(const char *text, const char *end)
{
    while (end > text && strchr(BLANKS, end[-1]))
        end--;
    return (int)(end - text);
}

static lks_status parse_selector(parser *p, lks_selector *selector)
{
    bool quoted = take(p, "\"");
    const char *start = p->at - quoted, *path = p->at;
    p->at += strcspn(path, quoted ? "\"" : ",[]");
    LKS_PRINT(selector->path, p->pool, p->err, "%.*s", quoted ? (int)(p->at - path) : trimmed_length(path, p->at),
              path);
    if (quoted && !take(p, "\""))
        return expected(p, "a closing quote");
    if (take(p, "["))
        LKS_TRY(parse_slice(p, selector));
    else if (!*selector->path)
        return expected(p, "a name");
    LKS_PRINT(selector->text, p->pool, p->err, "%.*s", trimmed_length(start, p->at), start);
    return LKS_OK;
}

static lks_status parse_all(parser *p, lks_selector_list *list)
{
    LKS_TAKE(list->item, p->pool, lks_min(items_before(p->at, ""), LKS_MAX_SELECTORS), p->err);
    do {
        if (list->count == LKS_MAX_SELECTORS)
            return lks_fail(p->err, LKS_ERR_INPUT, "more than the limit of %d selectors", LKS_MAX_SELECTORS);
        LKS_TRY(parse_selector(p, &list->item[list->count++]));
    } while (take(p, ","));
    return *p->at ? expected(p, "a comma") : LKS_OK;
}

lks_status lks_selectors_parse(const char *flag, const char *text, lks_pool *pool, lks_selector_list *list,
                               lks_error *err)
{
    *list = (lks_selector_list){.flag = flag};
    lks_status status = text ? parse_all(&(parser){text, pool, err}, list) : LKS_OK;
    if (status != LKS_OK)
        lks_error_prefix(err, "%s %.200s", flag, text);
    return status;
}

static int64_t clamp_end(int64_t end, int64_t size, int64_t step)
{
    end += end < 0 ? size : 0;
    return step > 0 ? lks_max(0, lks_min(end, size)) : lks_max(-1, lks_min(end, size - 1));
}

static lks_status pick_axis(const lks_index *index, int64_t size, lks_pool *pool, lks_picks *picks, lks_error *err)
{
    int64_t step = index->step, start = 0;
    *picks = (lks_picks){.count = index->list_count, .dropped = index->kind == LKS_INDEX_ONE};
    if (index->kind == LKS_INDEX_RANGE) {
        start = index->has_start ? clamp_end(index->start, size, step) : step > 0 ? 0 : size - 1;
        int64_t stop = index->has_stop ? clamp_end(index->stop, size, step) : step > 0 ? size : -1;
        picks->count = step > 0 ? lks_div_up(stop - start, step) : lks_div_up(start - stop, -step);
    }
    if (picks->count <= 0)
        return lks_fail(err, LKS_ERR_INPUT, "it takes nothing from an axis of %lld", (long long)size);
    if (picks->count > LKS_MAX_EVENT_VALUES)
        return lks_fail(err, LKS_ERR_INPUT, "an event has more than the limit of %d values", LKS_MAX_EVENT_VALUES);
    LKS_TAKE(picks->place, pool, picks->count, err);
    for (int64_t i = 0; i < picks->count; i++) {
        int64_t place = index->list ? index->list[i] : start + i * step;
        if (place < -size || place >= size)
            return lks_fail(err, LKS_ERR_INPUT, "index %lld is outside an axis of %lld", (long long)place,
                            (long long)size);
        picks->place[i] = place < 0 ? place + size : place;
    }
    return LKS_OK;
}

lks_status lks_selector_pick(const lks_selector *selector, int axes, const int64_t *size, lks_pool *pool,
                             lks_picks *picks, lks_error *err)
{
    static const lks_index whole = {.step = 1};
    int before = 0;
    while (before < selector->index_count && selector->index[before].kind != LKS_INDEX_ELLIPSIS)
        before++;
    int after = before < selector->index_count ? selector->index_count - before - 1 : 0;
    if (before + after > axes)
        return lks_fail(err, LKS_ERR_INPUT, "the slice has %d axes, but the data has %d", before + after + 1, axes + 1);
    for (int axis = 0; axis < axes; axis++) {
        const lks_index *index = axis < before          ? &selector->index[axis]
                                 : axis >= axes - after ? &selector->index[selector->index_count - (axes - axis)]
                                                        : &whole;
        LKS_TRY(pick_axis(index, size[axis], pool, &picks[axis], err));
    }
    return LKS_OK;
}
