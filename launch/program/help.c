#include "launch/program/help.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 28, PAGE_WIDTH = 100 };

bool help_command_at(int index, lks_tool_spec *command)
{
    return lks_tool_name(index) && lks_tool_describe(lks_tool_name(index), command) == LKS_OK;
}

bool help_flag_at(const lks_tool_spec *command, int index, lks_flag_spec *flag)
{
    return index < command->flag_count && lks_tool_describe_flag(command->name, index, flag) == LKS_OK;
}

static void extend(help_phrase *phrase, const char *separator, const char *word)
{
    size_t used = strlen(phrase->text);
    snprintf(phrase->text + used, sizeof phrase->text - used, "%s%s", separator, word);
}

help_phrase help_flag_synopsis(const lks_flag_spec *flag)
{
    help_phrase phrase = {""};
    extend(&phrase, "", flag->name);
    for (int i = 0; flag->choices && flag->choices[i]; i++)
        extend(&phrase, i ? "|" : " ", flag->choices[i]);
    if (flag->value)
        extend(&phrase, " ", flag->value);
    return phrase;
}

static void print_wrapped(const char *text, int column)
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

static void print_flag(const lks_flag_spec *flag)
{
    int width = printf("  %s", help_flag_synopsis(flag).text);
    if (width > HELP_COLUMN - 2) {
        putchar('\n');
        width = 0;
    }
    printf("%*s", HELP_COLUMN - width, "");
    print_wrapped(flag->help, HELP_COLUMN);
}

void help_command(const lks_tool_spec *command)
{
    printf("%s\n\nUsage: lockstep %s %s\n", command->summary, command->name, command->usage);
    const char *group = "";
    lks_flag_spec flag;
    for (int i = 0; help_flag_at(command, i, &flag); i++) {
        if (strcmp(flag.group, group) != 0)
            printf("\n%s:\n", group = flag.group);
        print_flag(&flag);
    }
    puts("\nExamples:");
    for (const char *line = command->examples; *line;) {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length + (line[length] != '\0');
    }
}

void help_overview(void)
{
    puts("lockstep " HELP_PURPOSE ".\n\nUsage: [mpirun -n RANKS] lockstep COMMAND ...\n\nCommands:");
    lks_tool_spec command;
    for (int i = 0; help_command_at(i, &command); i++)
        printf("  %-10s%s\n", command.name, command.summary);
    puts("\nExamples:\n"
         "  mpirun -n 4 lockstep train --data 'shards/*.h5' --out run --options 'Layout=DENSE|64|TANH,LINEAR'\n"
         "  lockstep evaluate run/best.xml --data test.h5\n\n"
         "`lockstep COMMAND --help` lists a command's flags. Also: --version, --man-page, --bash-completion.\n"
         "Exit status: " HELP_STATUSES);
}

void help_version(void)
{
    printf("lockstep %s\n", lks_version());
}
