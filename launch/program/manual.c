/* The man page. */
#include "launch/program/help.h"

#include <stdio.h>
#include <string.h>

/* Then ends the line. Commands must survive being copied from the page, so nothing is left for roff to prettify. */
static void print_escaped(const char *text)
{
    static const char special[] = "\\-'`~^\"";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ti", "\\(ha", "\\(dq"};
    bool line_begins = true;
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (line_begins && *text == '.')
            fputs("\\&", stdout);
        if (found)
            fputs(escapes[found - special], stdout);
        else
            putchar(*text);
        line_begins = *text == '\n';
    }
    if (!line_begins)
        putchar('\n');
}

static void print_command(const lks_tool_spec *command)
{
    printf(".SH \"LOCKSTEP %s\"\n.B lockstep %s\n", command->name, command->name);
    print_escaped(command->usage);
    puts(".PP");
    print_escaped(command->summary);
    const char *group = "";
    lks_flag_spec flag;
    for (int i = 0; help_flag_at(command, i, &flag); i++) {
        if (strcmp(flag.group, group) != 0)
            printf(".SS \"%s\"\n", group = flag.group);
        fputs(".TP\n.B ", stdout);
        print_escaped(help_flag_synopsis(&flag).text);
        print_escaped(flag.help);
    }
    puts(".SS Examples\n.EX");
    print_escaped(command->examples);
    puts(".EE");
}

void help_manual(void)
{
    printf(".TH LOCKSTEP 1 \"\" \"lockstep %s\"\n.nh\n.ad l\n", lks_version());
    puts(".SH NAME\nlockstep \\- " HELP_PURPOSE "\n"
         ".SH SYNOPSIS\n[mpirun \\-n RANKS]\n.B lockstep\nCOMMAND [FLAG...]\n.SH COMMANDS");
    lks_tool_spec command;
    for (int i = 0; help_command_at(i, &command); i++) {
        printf(".TP 10\n.B %s\n", command.name);
        print_escaped(command.summary);
    }
    for (int i = 0; help_command_at(i, &command); i++)
        print_command(&command);
    puts(".SH \"EXIT STATUS\"\n" HELP_STATUSES "\n"
         ".SH \"SEE ALSO\"\n.BR mpirun (1),\n.BR srun (1),\n"
         "and the pages on options, layers and the C API in share/doc/lockstep.");
}
