/* The words of a command line. */
#ifndef LKS_LAUNCH_PROGRAM_LINE_H
#define LKS_LAUNCH_PROGRAM_LINE_H
#include "core/lockstep.h"

typedef enum { WISH_RUN, WISH_HELP, WISH_OVERVIEW, WISH_VERSION, WISH_MANUAL, WISH_COMPLETION } line_wish;

/* Start from {}. */
typedef struct {
    line_wish wish;
    lks_tool_spec command;
    lks_tool *tool; /* the caller destroys it */
} command_line;

/* Takes the words after the program's name, ended by NULL. Returns NULL, or what is wrong with them. */
const char *line_parse(command_line *line, char **words);

#endif
