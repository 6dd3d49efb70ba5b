#include "launch/help.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 28, PAGE_WIDTH = 100 };

void lks_print_wrapped(const char *text, int column)
{
    for (int at = column; *text;) {
        int length = (int)strcspn(text, " ");
        if (at > column && at + 1 + length > PAGE_WIDTH)
            at = printf("\n%*s", column, "") - 1;
        at += printf("%s%.*s", at > column ? " " : "", length, text);
        text += length + strspn(text + length, " ");
    }
    putchar('\n');
}

static void print_flag(const lks_flag *flag)
{
    int width = printf("  %s", flag->name);
    for (int i = 0; flag->choices && flag->choices[i]; i++)
        width += printf("%c%s", i ? '|' : ' ', flag->choices[i]);
    if (flag->value && !flag->choices)
        width += printf(" %s", flag->value);
    if (width > HELP_COLUMN - 2) {
        putchar('\n');
        width = 0;
    }
    printf("%*s", HELP_COLUMN - width, "");
    lks_print_wrapped(flag->help, HELP_COLUMN);
}

void lks_help_command(const lks_command *command)
{
    printf("%s\n\nUsage: lockstep %s %s\n", command->summary, command->name, command->usage);
    for (int g = 0; g < LKS_MAX_FLAG_GROUPS && command->group[g].flags; g++) {
        printf("\n%s:\n", command->group[g].title);
        for (const lks_flag *flag = command->group[g].flags; flag->name; flag++)
            print_flag(flag);
    }
    puts("\nExamples:");
    for (const char *line = command->examples; *line;) {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length + (line[length] != '\0');
    }
}

void lks_help_overview(const lks_command *const *commands)
{
    puts("lockstep trains neural nets on any number of MPI ranks, with the same result.\n\n"
         "Usage: [mpirun -n RANKS] lockstep COMMAND ...\n\nCommands:");
    for (; *commands; commands++)
        printf("  %-10s%s\n", (*commands)->name, (*commands)->summary);
    puts("\nExamples:\n"
         "  mpirun -n 4 lockstep train --data 'shards/*.h5' --out run --options 'Layout=DENSE|64|TANH,LINEAR'\n"
         "  lockstep evaluate run/best.xml --data test.h5\n\n"
         "`lockstep COMMAND --help` lists a command's flags.\n"
         "Exit status: 0 done; 1 failed while running; 2 bad options, data or model; 75 saved, run it again.");
}
