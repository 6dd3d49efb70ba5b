/* How a call of lockstep ends. Part of lockstep.h. */
#ifndef LOCKSTEP_STATUS_H
#define LOCKSTEP_STATUS_H

#if defined(LKS_CHECK_STATUSES) && !defined(__cplusplus)
#define LKS_NODISCARD [[nodiscard]]
#else
#define LKS_NODISCARD
#endif

/* The values are the program's exit statuses. */
typedef enum LKS_NODISCARD {
    LKS_OK = 0,
    LKS_ERR_RUN = 1,    /* failed while running */
    LKS_ERR_INPUT = 2,  /* bad options, data or model, or a call out of order */
    LKS_UNFINISHED = 75 /* stopped on request, with nothing lost; run it again */
} lks_status;

#endif
