#include "launch/progress.h"

#include "core/clock.h"
#include "launch/audience.h"

#include <math.h>
#include <stdarg.h>

static constexpr double SECONDS_BETWEEN_REPORTS = 0.2;

lks_progress lks_progress_start(bool shown)
{
    double now = lks_now();
    return (lks_progress){.shown = shown, .started = now, .last_shown = now, .first_fraction = -1};
}

static void report(lks_progress *progress, const char *activity, double fraction, double seconds_left)
{
    const lks_listener *listener = &lks_audience_here()->listener;
    if (listener->progress)
        listener->progress(listener->context, activity, fraction, seconds_left);
    progress->reported = activity != nullptr;
}

void lks_progress_update(lks_progress *progress, double fraction, const char *format, ...)
{
    if (!progress->shown)
        return;
    double now = lks_now();
    /* The pace is taken from the first report on, since a resumed job starts part of the way along. */
    if (progress->first_fraction < 0 || fraction < progress->first_fraction) {
        progress->first_fraction = fraction;
        progress->started = now;
    }
    if (now - progress->last_shown < SECONDS_BETWEEN_REPORTS)
        return;
    progress->last_shown = now;

    char activity[200];
    va_list args;
    va_start(args, format);
    vsnprintf(activity, sizeof activity, format, args);
    va_end(args);
    double gained = fraction - progress->first_fraction;
    report(progress, activity, fraction,
           gained > 0 && fraction < 1 ? (now - progress->started) * (1 - fraction) / gained : (double)NAN);
}

void lks_progress_clear(lks_progress *progress)
{
    if (progress->reported)
        report(progress, nullptr, 0, NAN);
}

lks_phrase lks_quantity_phrase(double quantity)
{
    static const char *const prefixes[] = {"", " k", " M", " G", " T"};
    int step = 0;
    for (; step < 4 && fabs(quantity) >= 999.5; step++)
        quantity /= 1000;
    lks_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.3g%s", quantity, prefixes[step]);
    return phrase;
}
