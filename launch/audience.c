#include "launch/audience.h"

#include <stdarg.h>

static thread_local lks_audience *here;

static ssize_t pass_on(void *cookie, const char *text, size_t size)
{
    const lks_listener *listener = cookie;
    if (listener->text)
        listener->text(listener->context, text, size);
    return (ssize_t)size;
}

lks_status lks_audience_enter(lks_audience *audience, const lks_listener *listener, double began, lks_error *err)
{
    *audience = (lks_audience){listener ? *listener : (lks_listener){}, began, nullptr, here};
    here = audience;
    audience->text = fopencookie(&audience->listener, "w", (cookie_io_functions_t){.write = pass_on});
    return audience->text && setvbuf(audience->text, nullptr, _IOLBF, 0) == 0 ? LKS_OK : lks_out_of_memory(err);
}

void lks_audience_leave(lks_audience *audience)
{
    if (audience->text)
        fclose(audience->text);
    here = audience->outer;
}

const lks_audience *lks_audience_here(void)
{
    return here;
}

FILE *lks_said(void)
{
    return here->text;
}

int lks_say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vfprintf(here->text, format, args);
    va_end(args);
    return length;
}
