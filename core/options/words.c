#include "core/options/words.h"

#include "core/util.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_COMPARED = 48, LONGEST_LISTED = 10 };

int lks_word_find(const char *word, const char *const *words)
{
    for (int i = 0; words[i] != nullptr; i++)
        if (strcasecmp(word, words[i]) == 0)
            return i;
    return -1;
}

static int same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static int edits(const char *a, const char *b)
{
    int rows = (int)strnlen(a, LONGEST_COMPARED), columns = (int)strnlen(b, LONGEST_COMPARED);
    int cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {};
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            int64_t best = i + j;
            if (i > 0 && j > 0)
                best = lks_min(lks_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                best = lks_min(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (int)best;
        }
    return cost[rows][columns];
}

/* A word that is part of an entry, as Seed is of RandomSeed, counts as nearer than two edits. */
static int distance(const char *word, const char *entry)
{
    int doubled = 2 * edits(word, entry);
    return doubled > 3 && strlen(word) >= 4 && strcasestr(entry, word) != nullptr ? 3 : doubled;
}

const char *lks_word_nearest(const char *word, const char *const *words)
{
    const char *nearest = "";
    int least = INT_MAX;
    for (int i = 0; words[i] != nullptr; i++) {
        int away = distance(word, words[i]);
        if (away < least) {
            least = away;
            nearest = words[i];
        }
    }
    return nearest;
}

lks_status lks_word_choose(const char *what, const char *word, const char *const *words, int *index, lks_error *err)
{
    int found = lks_word_find(word, words);
    if (found >= 0) {
        *index = found;
        return LKS_OK;
    }
    char list[512] = "";
    int count = 0;
    for (; words[count] != nullptr && count <= LONGEST_LISTED; count++) {
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s", count == 0 ? " The choices are " : ", ", words[count]);
    }
    return lks_fail(err, LKS_ERR_INPUT, "unknown %s \"%.80s\"; did you mean %s?%s", what, word,
                    lks_word_nearest(word, words), count <= LONGEST_LISTED ? list : "");
}
