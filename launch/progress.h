/* Progress of long work, with the time left, for a command's audience. */
#ifndef LKS_LAUNCH_PROGRESS_H
#define LKS_LAUNCH_PROGRESS_H

typedef struct {
    bool shown, reported;
    double started, last_shown, first_fraction;
} lks_progress;

/* Pass `shown` on one rank only. Work that ends quickly shows nothing. */
lks_progress lks_progress_start(bool shown);
/* Cheap enough to call for every block of work. `fraction` runs from 0 to 1. */
void lks_progress_update(lks_progress *progress, double fraction, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Says that the work has paused or ended. */
void lks_progress_clear(lks_progress *progress);

typedef struct {
    char text[32];
} lks_phrase;

/* As "950", "12.3 k" or "1.25 M". */
lks_phrase lks_quantity_phrase(double quantity);

#endif
