/* Tables of keys. One table drives the reading, the defaults and the printing of a set of settings. */
#ifndef LKS_CORE_OPTIONS_KEYS_H
#define LKS_CORE_OPTIONS_KEYS_H
#include "core/status.h"

#include <stddef.h>
#include <stdio.h>

/* What the field is. */
typedef enum {
    LKS_KEY_REAL,     /* double from min to max */
    LKS_KEY_FRACTION, /* double from 0 to below 1 */
    LKS_KEY_WHOLE,    /* int32_t from min to max */
    LKS_KEY_WORD,     /* an enum: the place in `words` */
    LKS_KEY_SWITCH,   /* bool: True or False, or the second of `words` if there are some */
    LKS_KEY_CUSTOM,   /* see `read` and `print` */
    LKS_KEY_DEAD      /* accepted and ignored */
} lks_key_type;

typedef struct {
    const char *name;
    const char *fallback; /* as a user would type it; NULL for zero */
    lks_key_type type;
    bool ours; /* TMVA does not know it */
    size_t offset;
    double min, max;
    const char *const *words;
    lks_status (*read)(void *settings, char *value, lks_error *err);
    void (*print)(const void *settings, FILE *out);
} lks_key;

enum { LKS_MAX_KEYS = 40 };

/* Each is ended by a NULL name. */
extern const lks_key lks_option_keys[], lks_strategy_keys[];

/* NULL if there is none; case is ignored. */
const lks_key *lks_key_find(const lks_key *keys, const char *name);
/* Cuts "name=value" in place, and finds its key. *value is NULL if there is no "=". Errors tell a typo from a missing
 * separator and from a key of the other table. */
lks_status lks_key_split(const lks_key *keys, char *item, const lks_key **key, char **value, lks_error *err);
/* May cut up `value`. Errors name the key. */
lks_status lks_key_read(const lks_key *key, void *settings, char *value, lks_error *err);
lks_status lks_keys_reset(const lks_key *keys, void *settings, lks_error *err);
/* Replaces *text, which the caller frees. It is empty for a key that has nothing to show. */
lks_status lks_key_text(const lks_key *key, const void *settings, char **text, lks_error *err);

#endif
