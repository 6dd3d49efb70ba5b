#include "core/status.h"

#include <stdarg.h>
#include <stdio.h>

void lks_error_set(lks_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
}

void lks_error_prefix(lks_error *err, const char *format, ...)
{
    lks_error cause = *err, context;
    va_list args;
    va_start(args, format);
    vsnprintf(context.text, sizeof context.text, format, args);
    va_end(args);
    lks_error_set(err, "%s: %s", context.text, cause.text);
}
