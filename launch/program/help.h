/* What the program says about itself, on standard output. All of it comes from the library's tables of flags. */
#ifndef LKS_LAUNCH_PROGRAM_HELP_H
#define LKS_LAUNCH_PROGRAM_HELP_H
#include "core/lockstep.h"

#define HELP_PURPOSE "trains neural nets on any number of MPI ranks, with the same result"
#define HELP_STATUSES "0 done; 1 failed while running; 2 bad options, data or model; 75 saved, run it again."

void help_version(void);
void help_overview(void);
void help_command(const lks_tool_spec *command);
/* In roff. */
void help_manual(void);
/* A script for bash. */
void help_completion(void);

/* False past the last. */
bool help_command_at(int index, lks_tool_spec *command);
bool help_flag_at(const lks_tool_spec *command, int index, lks_flag_spec *flag);

typedef struct {
    char text[200];
} help_phrase;

/* As "--out DIR" or "--reducer auto|mpi". */
help_phrase help_flag_synopsis(const lks_flag_spec *flag);

#endif
