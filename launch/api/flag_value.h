/* From the text of a flag's value to the field that it fills. */
#ifndef LKS_LAUNCH_API_FLAG_VALUE_H
#define LKS_LAUNCH_API_FLAG_VALUE_H
#include "io/data/pool.h"
#include "launch/command.h"

/* Both copy the text into the pool. A switch's text is NULL. */
lks_status lks_flag_store(const lks_flag *flag, const char *text, void *field, lks_pool *pool, lks_error *err);
lks_status lks_words_add(lks_words *words, const char *text, const char *flag, lks_pool *pool, lks_error *err);

#endif
