/* The text of --help, on standard output. */
#ifndef LKS_LAUNCH_HELP_H
#define LKS_LAUNCH_HELP_H
#include "launch/cli.h"

void lks_help_overview(const lks_command *const *commands);
void lks_help_command(const lks_command *command);
/* Prints the words from `column` on, breaking lines and indenting them to there, and ends the line. */
void lks_print_wrapped(const char *text, int column);

#endif
