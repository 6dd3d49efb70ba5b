/* What `lockstep train` prints. */
#ifndef LKS_LAUNCH_TRAIN_DISPLAY_H
#define LKS_LAUNCH_TRAIN_DISPLAY_H
#include "launch/progress.h"
#include "launch/trainer/trainer.h"

/* The data, the net, the options and the machine. */
void lks_display_summary(const lks_trainer *trainer);
void lks_display_net(const lks_net *net);
void lks_display_notes(const lks_trainer *trainer);
/* The head of the phase's table, a row of it, and its end. */
void lks_display_phase(const lks_trainer *trainer);
void lks_display_row(const lks_trainer *trainer, const lks_history_row *row, bool is_best);
void lks_display_phase_end(const lks_trainer *trainer);
void lks_display_progress(const lks_trainer *trainer, lks_progress *progress);
/* The best net, and where it is. */
void lks_display_result(const lks_trainer *trainer, const char *folder);

#endif
