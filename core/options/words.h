/* Finds a typed word in a list, or the entry that was probably meant. Lists end with NULL, and case is ignored. */
#ifndef LKS_CORE_OPTIONS_WORDS_H
#define LKS_CORE_OPTIONS_WORDS_H
#include "core/status.h"

/* The word's place, or -1. */
int lks_word_find(const char *word, const char *const *words);
/* The entry that the fewest edits lead to. */
const char *lks_word_nearest(const char *word, const char *const *words);
/* Sets *index, or fails with `unknown WHAT "word"; did you mean NEAREST?`. A short list is given in full too. */
lks_status lks_word_choose(const char *what, const char *word, const char *const *words, int *index, lks_error *err);

#endif
