/* Standard output: a tool's text, and its progress as a bar on a terminal or a plain line now and then in a log. */
#ifndef LKS_LAUNCH_PROGRAM_CONSOLE_H
#define LKS_LAUNCH_PROGRAM_CONSOLE_H
#include <stddef.h>

typedef struct {
    int columns; /* of the terminal; 0 in a log */
    bool drawn;
    double last_line;
} console;

console console_open(void);
/* Takes the bar off the screen. */
void console_clear(console *screen);
/* A listener's functions, whose context is a console. */
void console_text(void *context, const char *text, size_t size);
void console_progress(void *context, const char *activity, double fraction, double seconds_left);

#endif
