/* Reading and writing the small values of booking strings. */
#ifndef LKS_CORE_OPTIONS_TEXT_H
#define LKS_CORE_OPTIONS_TEXT_H
#include "core/status.h"

#include <stdio.h>

/* Cuts the next non-empty piece off *rest, in place. NULL at the end. */
char *lks_text_next(char **rest, const char *separators);

/* The whole text as a finite decimal number. Errors quote it. */
lks_status lks_text_real(const char *text, double min, double max, double *value, lks_error *err);
/* The same for a whole number, which may be typed as 1e3. */
lks_status lks_text_whole(const char *text, double min, double max, double *value, lks_error *err);

typedef struct {
    char text[32];
} lks_number_text;

/* A short form that reads back as the same double. */
lks_number_text lks_number_format(double value);

/* A string that grows as one prints to `stream`. It must not move while it is open. */
typedef struct {
    FILE *stream;
    char *text;
    size_t size;
} lks_text;

lks_status lks_text_open(lks_text *text, lks_error *err);
/* Frees *out, which may be NULL, and stores the string there. On failure *out is unchanged. */
lks_status lks_text_close(lks_text *text, char **out, lks_error *err);

#endif
