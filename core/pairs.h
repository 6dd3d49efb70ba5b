/* An ordered list of named texts. */
#ifndef LKS_CORE_PAIRS_H
#define LKS_CORE_PAIRS_H
#include "core/status.h"

typedef struct {
    char *key, *value;
} lks_pair;

/* Start from {}. The list owns its strings. */
typedef struct {
    lks_pair *item;
    int count;
} lks_pairs;

/* Copies both, and replaces the value of a key that is there. */
lks_status lks_pairs_set(lks_pairs *pairs, const char *key, const char *value, lks_error *err);
/* NULL if the key is not there. */
const char *lks_pairs_get(const lks_pairs *pairs, const char *key);
void lks_pairs_free(lks_pairs *pairs);

#endif
