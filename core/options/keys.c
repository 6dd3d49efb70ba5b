#include "core/options/keys.h"

#include "core/options/text.h"
#include "core/options/words.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

const lks_key *lks_key_find(const lks_key *keys, const char *name)
{
    for (; keys->name != nullptr; keys++)
        if (strcasecmp(keys->name, name) == 0)
            return keys;
    return nullptr;
}

static lks_status refuse_name(const lks_key *keys, const char *name, lks_error *err)
{
    bool in_strategy = keys == lks_strategy_keys;
    const lks_key *misplaced = lks_key_find(in_strategy ? lks_option_keys : lks_strategy_keys, name);
    if (misplaced != nullptr && in_strategy)
        return lks_fail(err, LKS_ERR_INPUT, "%s is an option of its own; put a colon before it", misplaced->name);
    if (misplaced != nullptr)
        return lks_fail(err, LKS_ERR_INPUT, "%s belongs inside TrainingStrategy, whose keys are separated by commas",
                        misplaced->name);
    const char *names[LKS_MAX_KEYS + 1] = {};
    for (int i = 0; keys[i].name != nullptr; i++)
        names[i] = keys[i].name;
    return lks_fail(err, LKS_ERR_INPUT, "unknown %s \"%.80s\"; did you mean %s?", in_strategy ? "key" : "option", name,
                    lks_word_nearest(name, names));
}

/* The longest key that the first `length` characters end with. */
static const char *key_at_end(const lks_key *keys, const char *text, size_t length)
{
    const char *longest = "";
    for (; keys->name != nullptr; keys++) {
        size_t size = strlen(keys->name);
        if (size <= length && size > strlen(longest) && strncasecmp(text + length - size, keys->name, size) == 0)
            longest = keys->name;
    }
    return longest;
}

static lks_status refuse_run_on(const char *name, const char *value, lks_error *err)
{
    size_t length = strcspn(value, "=");
    const char *option = key_at_end(lks_option_keys, value, length);
    const char *key = key_at_end(lks_strategy_keys, value, length);
    bool is_key = strlen(key) > strlen(option);
    if (!is_key && strlen(option) <= 1)
        return lks_fail(err, LKS_ERR_INPUT, "%s=%.120s has a second \"=\"; is a comma or a colon missing?", name,
                        value);
    return lks_fail(err, LKS_ERR_INPUT, "%s=%.120s: missing %s before %s", name, value, is_key ? "comma" : "colon",
                    is_key ? key : option);
}

lks_status lks_key_split(const lks_key *keys, char *item, const lks_key **key, char **value, lks_error *err)
{
    *value = item;
    const char *name = strsep(value, "=");
    *key = lks_key_find(keys, name);
    if (*key == nullptr)
        return refuse_name(keys, name, err);
    if (*value != nullptr && strchr(*value, '=') != nullptr && strcmp((*key)->name, "TrainingStrategy") != 0)
        return refuse_run_on((*key)->name, *value, err);
    return LKS_OK;
}

static lks_status read_switch(const lks_key *key, const char *value, bool *field, lks_error *err)
{
    static const char *const truths[] = {"False", "True", "F", "T", "0", "1", "kFALSE", "kTRUE", nullptr};
    int index = 0;
    LKS_TRY(lks_word_choose("value", value, key->words != nullptr ? key->words : truths, &index, err));
    *field = index % 2 == 1;
    return LKS_OK;
}

static lks_status read_value(const lks_key *key, void *settings, char *value, lks_error *err)
{
    void *field = (char *)settings + key->offset;
    double number = 0;
    if (key->type == LKS_KEY_DEAD)
        return LKS_OK;
    if (value == nullptr || (*value == '\0' && key->type != LKS_KEY_CUSTOM))
        return lks_fail(err, LKS_ERR_INPUT, "a value is missing");
    switch (key->type) {
    case LKS_KEY_REAL:
        return lks_text_real(value, key->min, key->max, field, err);
    case LKS_KEY_FRACTION:
        LKS_TRY(lks_text_real(value, 0, 1, field, err));
        return *(double *)field < 1 ? LKS_OK : lks_fail(err, LKS_ERR_INPUT, "it must be below 1");
    case LKS_KEY_WHOLE:
        LKS_TRY(lks_text_whole(value, key->min, key->max, &number, err));
        *(int32_t *)field = (int32_t)number;
        return LKS_OK;
    case LKS_KEY_WORD:
        return lks_word_choose("value", value, key->words, field, err);
    case LKS_KEY_SWITCH:
        return read_switch(key, value, field, err);
    default:
        return key->read(settings, value, err);
    }
}

lks_status lks_key_read(const lks_key *key, void *settings, char *value, lks_error *err)
{
    lks_status status = read_value(key, settings, value, err);
    if (status != LKS_OK)
        lks_error_prefix(err, "%s", key->name);
    return status;
}

lks_status lks_keys_reset(const lks_key *keys, void *settings, lks_error *err)
{
    for (; keys->name != nullptr; keys++) {
        char value[256];
        if (keys->fallback == nullptr)
            continue;
        snprintf(value, sizeof value, "%s", keys->fallback);
        LKS_TRY(lks_key_read(keys, settings, value, err));
    }
    return LKS_OK;
}

static void print_value(const lks_key *key, const void *settings, FILE *out)
{
    static const char *const truths[] = {"False", "True"};
    const void *field = (const char *)settings + key->offset;
    if (key->print != nullptr)
        key->print(settings, out);
    else if (key->type == LKS_KEY_REAL || key->type == LKS_KEY_FRACTION)
        fputs(lks_number_format(*(const double *)field).text, out);
    else if (key->type == LKS_KEY_WHOLE)
        fprintf(out, "%d", *(const int32_t *)field);
    else if (key->type == LKS_KEY_WORD)
        fputs(key->words[*(const int *)field], out);
    else if (key->type == LKS_KEY_SWITCH)
        fputs((key->words != nullptr ? key->words : truths)[*(const bool *)field], out);
}

lks_status lks_key_text(const lks_key *key, const void *settings, char **text, lks_error *err)
{
    lks_text out;
    LKS_TRY(lks_text_open(&out, err));
    print_value(key, settings, out.stream);
    return lks_text_close(&out, text, err);
}
