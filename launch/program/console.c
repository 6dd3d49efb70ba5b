#include "launch/program/console.h"

#include "core/clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_CELLS = 20, USUAL_COLUMNS = 80, LOG_SECONDS = 30 };

/* mpirun gives each rank a terminal of its own even when it writes to a file, so ask where its output goes. */
static int terminal_columns(void)
{
    const char *kind = getenv("TERM");
    struct winsize size = {};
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

console console_open(void)
{
    return (console){.columns = terminal_columns(), .last_line = lks_now()};
}

void console_clear(console *screen)
{
    if (screen->drawn) {
        fputs("\r\033[K", stdout);
        fflush(stdout);
    }
    screen->drawn = false;
}

void console_text(void *context, const char *text, size_t size)
{
    console *screen = context;
    console_clear(screen);
    fwrite(text, 1, size, stdout);
    /* A log that has just had a line needs no other sign of life. */
    screen->last_line = lks_now();
}

static void draw(console *screen, double fraction, const char *text)
{
    char bar[BAR_CELLS + 1] = "", line[400];
    for (int cell = 0; cell < BAR_CELLS; cell++)
        bar[cell] = cell < (int)(fraction * BAR_CELLS) ? '#' : '-';
    snprintf(line, sizeof line, "[%s] %s", bar, text);
    printf("\r%.*s\033[K", screen->columns - 1, line);
    fflush(stdout);
    screen->drawn = true;
}

static void phrase_time_left(double seconds, char *text, size_t size)
{
    long whole = lround(fmin(ceil(seconds), 1e15));
    if (whole < 60)
        snprintf(text, size, ", %ld s left", whole);
    else if (whole < 3600)
        snprintf(text, size, ", %ld min %02ld s left", whole / 60, whole % 60);
    else
        snprintf(text, size, ", %ld h %02ld min left", whole / 3600, whole / 60 % 60);
}

void console_progress(void *context, const char *activity, double fraction, double seconds_left)
{
    console *screen = context;
    if (!activity) {
        console_clear(screen);
        return;
    }
    char left[64] = "", text[300];
    if (!isnan(seconds_left))
        phrase_time_left(seconds_left, left, sizeof left);
    snprintf(text, sizeof text, "%3.0f%% %.200s%s", floor(100 * fraction), activity, left);
    if (screen->columns) {
        draw(screen, fraction, text);
    } else if (lks_now() - screen->last_line >= LOG_SECONDS) {
        puts(text);
        screen->last_line = lks_now();
    }
}
