#include "launch/api/flag_value.h"

#include "core/options/words.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

lks_status lks_words_add(lks_words *words, const char *text, const char *flag, lks_pool *pool, lks_error *err)
{
    int count = words->count;
    /* The arrays double whenever the count is a power of two. */
    if ((count & (count - 1)) == 0) {
        int64_t room = count ? 2 * (int64_t)count : 1;
        const char **grown;
        LKS_TAKE(grown, pool, 2 * room, err);
        for (int i = 0; i < count; i++) {
            grown[i] = words->word[i];
            grown[room + i] = words->flag[i];
        }
        *words = (lks_words){grown, grown + room, count};
    }
    LKS_PRINT(words->word[count], pool, err, "%s", text);
    words->flag[words->count++] = flag;
    return LKS_OK;
}

/* A number above 0, and what follows it. */
static bool read_amount(const char *text, double *amount, const char **unit)
{
    char *end;
    *amount = strtod(text, &end);
    *unit = end + strspn(end, " ");
    return end != text && *amount > 0 && *amount < 1e15;
}

/* SLURM's form, [D-]H:MM:SS. Two fields could be hours or minutes, so they are not taken. */
static bool read_clock_time(const char *text, double *seconds)
{
    static const double field_seconds[] = {86400, 3600, 60, 1};
    *seconds = 0;
    for (int field = strchr(text, '-') ? 0 : 1; field < 4; field++) {
        char *end;
        *seconds += field_seconds[field] * (double)strtol(text, &end, 10);
        if (!isdigit((unsigned char)*text) || *end != "-::"[field])
            return false;
        text = end + 1;
    }
    return *seconds > 0;
}

static bool read_seconds(const char *text, double *seconds)
{
    static const char *const units[] = {"", "s", "m", "min", "h", "d", nullptr};
    static const double unit_seconds[] = {1, 1, 60, 60, 3600, 86400};
    const char *unit;
    if (strchr(text, ':'))
        return read_clock_time(text, seconds);
    if (!read_amount(text, seconds, &unit) || lks_word_find(unit, units) < 0)
        return false;
    *seconds *= unit_seconds[lks_word_find(unit, units)];
    return true;
}

static bool read_bytes(const char *text, int64_t *bytes)
{
    static const char *const units[] = {"",    "B", "",   "K",   "KB", "KiB", "M",   "MB",
                                        "MiB", "G", "GB", "GiB", "T",  "TB",  "TiB", nullptr};
    double amount;
    const char *unit;
    if (!read_amount(text, &amount, &unit) || lks_word_find(unit, units) < 0)
        return false;
    amount = ldexp(amount, 10 * (lks_word_find(unit, units) / 3));
    *bytes = (int64_t)fmin(amount, 1e18);
    return *bytes > 0;
}

static lks_status store_count(const lks_flag *flag, const char *text, int64_t *count, lks_error *err)
{
    double amount, max = flag->max ? (double)flag->max : INT32_MAX;
    const char *unit;
    if (!read_amount(text, &amount, &unit) || *unit || amount != floor(amount) || amount > max)
        return lks_fail(err, LKS_ERR_INPUT, "%s takes a whole number from 1 to %.0f, not \"%.80s\"", flag->name, max,
                        text);
    *count = (int64_t)amount;
    return LKS_OK;
}

lks_status lks_flag_store(const lks_flag *flag, const char *text, void *field, lks_pool *pool, lks_error *err)
{
    if ((flag->type == LKS_FLAG_SWITCH) != !text)
        return lks_fail(err, LKS_ERR_INPUT, "%s %s", flag->name, text ? "takes no value" : "needs a value");
    switch (flag->type) {
    case LKS_FLAG_SWITCH:
        *(bool *)field = true;
        return LKS_OK;
    case LKS_FLAG_TEXT:
        LKS_PRINT(*(const char **)field, pool, err, "%s", text);
        return LKS_OK;
    case LKS_FLAG_COUNT:
        return store_count(flag, text, field, err);
    case LKS_FLAG_SECONDS:
        if (read_seconds(text, field))
            return LKS_OK;
        return lks_fail(err, LKS_ERR_INPUT, "%s takes a time above 0, such as 90, 15m, 2h or 1:30:00, not \"%.80s\"",
                        flag->name, text);
    case LKS_FLAG_BYTES:
        if (read_bytes(text, field))
            return LKS_OK;
        return lks_fail(err, LKS_ERR_INPUT, "%s takes a size above 0, such as 200M or 1.5G, not \"%.80s\"", flag->name,
                        text);
    case LKS_FLAG_CHOICE:
        LKS_TRY(lks_word_choose(flag->name, text, flag->choices, field, err));
        ++*(int *)field;
        return LKS_OK;
    default:
        return lks_words_add(field, text, flag->name, pool, err);
    }
}
