/* How a call of lockstep ends. Part of lockstep.h. */
#ifndef LOCKSTEP_STATUS_H
#define LOCKSTEP_STATUS_H

/* The values are the program's exit statuses. */
typedef enum {
    LKS_OK = 0,
    LKS_ERR_RUN = 1,    /* failed while running */
    LKS_ERR_INPUT = 2,  /* bad options, data or model, or a call out of order */
    LKS_UNFINISHED = 75 /* stopped on request, with nothing lost; run it again */
} lks_status;

#endif
