/* Whoever runs a command: it gets the command's text and progress, and may ask it to stop. Commands never print. */
#ifndef LKS_LAUNCH_AUDIENCE_H
#define LKS_LAUNCH_AUDIENCE_H
#include "core/lockstep.h"
#include "core/status.h"

#include <stdio.h>

typedef struct lks_audience {
    lks_listener listener;
    double began; /* on the clock of lks_now; a time limit counts from here */
    FILE *text;
    struct lks_audience *outer;
} lks_audience;

/* Makes it this thread's audience until lks_audience_leave, which follows a failure too. `listener` may be NULL. */
lks_status lks_audience_enter(lks_audience *audience, const lks_listener *listener, double began, lks_error *err);
void lks_audience_leave(lks_audience *audience);

/* These are for the thread that runs a command. */
const lks_audience *lks_audience_here(void);
/* In place of stdout and printf. */
FILE *lks_said(void);
int lks_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
