/* Signals that ask a run to save and stop. */
#ifndef LKS_LAUNCH_PROGRAM_SIGNALS_H
#define LKS_LAUNCH_PROGRAM_SIGNALS_H

/* Makes USR1, TERM and INT such requests. A second INT ends the process. */
void signals_listen(void);
/* A listener's `stop`. With nothing to save, it exits once TERM or INT has waited for two seconds. */
const char *signals_cause(void *context, bool can_save);

#endif
