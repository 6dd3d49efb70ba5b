#include "core/pairs.h"

#include <stdlib.h>
#include <string.h>

static lks_pair *find(const lks_pairs *pairs, const char *key)
{
    for (int i = 0; i < pairs->count; i++)
        if (strcmp(pairs->item[i].key, key) == 0)
            return &pairs->item[i];
    return nullptr;
}

static lks_pair *append(lks_pairs *pairs, const char *key)
{
    lks_pair *items = realloc(pairs->item, ((size_t)pairs->count + 1) * sizeof *items);
    if (items == nullptr)
        return nullptr;
    pairs->item = items;
    items[pairs->count] = (lks_pair){.key = strdup(key)};
    return items[pairs->count].key == nullptr ? nullptr : &items[pairs->count++];
}

lks_status lks_pairs_set(lks_pairs *pairs, const char *key, const char *value, lks_error *err)
{
    char *copy = strdup(value);
    lks_pair *pair = find(pairs, key);
    if (copy != nullptr && pair == nullptr)
        pair = append(pairs, key);
    if (copy == nullptr || pair == nullptr) {
        free(copy);
        return lks_out_of_memory(err);
    }
    free(pair->value);
    pair->value = copy;
    return LKS_OK;
}

const char *lks_pairs_get(const lks_pairs *pairs, const char *key)
{
    const lks_pair *pair = find(pairs, key);
    return pair == nullptr ? nullptr : pair->value;
}

void lks_pairs_free(lks_pairs *pairs)
{
    for (int i = 0; i < pairs->count; i++) {
        free(pairs->item[i].key);
        free(pairs->item[i].value);
    }
    free(pairs->item);
    *pairs = (lks_pairs){};
}
