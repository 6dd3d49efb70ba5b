/* Progress on standard output: a bar with the time left on a terminal, and a plain line now and then in a log. */
#ifndef LKS_LAUNCH_PROGRESS_H
#define LKS_LAUNCH_PROGRESS_H
#include <stdbool.h>

typedef struct {
    bool shown, drawn;
    int columns; /* of the terminal; 0 in a log */
    double started, last_shown, first_fraction;
} lks_progress;

/* Pass `shown` on one rank only. Work that ends quickly shows nothing. */
lks_progress lks_progress_start(bool shown);
/* Cheap enough to call for every block of work. `fraction` runs from 0 to 1. */
void lks_progress_update(lks_progress *progress, double fraction, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Takes the bar off the screen. Call it before printing anything else, and at the end. */
void lks_progress_clear(lks_progress *progress);

typedef struct {
    char text[32];
} lks_phrase;

/* As "0.25 s", "3 min 20 s" or "2 h 05 min". */
lks_phrase lks_duration_phrase(double seconds);
/* As "950", "12.3 k" or "1.25 M". */
lks_phrase lks_quantity_phrase(double quantity);

#endif
