#include "launch/progress.h"

#include "core/clock.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_CELLS = 20, USUAL_COLUMNS = 80 };
static const double REDRAW_SECONDS = 0.2, LOG_SECONDS = 30;

/* mpirun gives each rank a terminal of its own even when it writes to a file, so ask where its output goes. */
static int terminal_columns(void)
{
    const char *kind = getenv("TERM");
    struct winsize size = {0};
    if (!isatty(STDOUT_FILENO) || (kind && strcmp(kind, "dumb") == 0))
        return 0;
    if (getenv("OMPI_COMM_WORLD_SIZE")) {
        char link[64], target[64] = "";
        snprintf(link, sizeof link, "/proc/%d/fd/1", getppid());
        if (readlink(link, target, sizeof target - 1) < 0 ||
            (strncmp(target, "/dev/pts/", 9) != 0 && strncmp(target, "/dev/tty", 8) != 0))
            return 0;
    }
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : USUAL_COLUMNS;
}

lks_progress lks_progress_start(bool shown)
{
    double now = lks_now();
    return (lks_progress){.shown = shown,
                          .columns = shown ? terminal_columns() : 0,
                          .started = now,
                          .last_shown = now,
                          .first_fraction = -1};
}

static void draw(lks_progress *progress, double fraction, const char *text)
{
    char bar[BAR_CELLS + 1] = "", line[400];
    for (int cell = 0; cell < BAR_CELLS; cell++)
        bar[cell] = cell < (int)(fraction * BAR_CELLS) ? '#' : '-';
    snprintf(line, sizeof line, "[%s] %s", bar, text);
    printf("\r%.*s\033[K", progress->columns - 1, line);
    fflush(stdout);
    progress->drawn = true;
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
    if (now - progress->last_shown < (progress->columns ? REDRAW_SECONDS : LOG_SECONDS))
        return;
    progress->last_shown = now;

    char label[200], left[48] = "", text[300];
    va_list args;
    va_start(args, format);
    vsnprintf(label, sizeof label, format, args);
    va_end(args);
    if (fraction > progress->first_fraction && fraction < 1) {
        double seconds = (now - progress->started) * (1 - fraction) / (fraction - progress->first_fraction);
        snprintf(left, sizeof left, ", %s left", lks_duration_phrase(ceil(seconds)).text);
    }
    snprintf(text, sizeof text, "%3.0f%% %s%s", floor(100 * fraction), label, left);
    if (progress->columns)
        draw(progress, fraction, text);
    else
        puts(text);
}

void lks_progress_clear(lks_progress *progress)
{
    if (progress->drawn) {
        fputs("\r\033[K", stdout);
        fflush(stdout);
    }
    progress->drawn = false;
    /* A log that has just had a line needs no other sign of life. */
    if (!progress->columns)
        progress->last_shown = lks_now();
}

lks_phrase lks_duration_phrase(double seconds)
{
    lks_phrase phrase;
    long whole = lround(fmin(seconds, 1e15));
    if (whole < 60)
        snprintf(phrase.text, sizeof phrase.text, "%.2g s", seconds);
    else if (whole < 3600)
        snprintf(phrase.text, sizeof phrase.text, "%ld min %02ld s", whole / 60, whole % 60);
    else
        snprintf(phrase.text, sizeof phrase.text, "%ld h %02ld min", whole / 3600, whole / 60 % 60);
    return phrase;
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
