/* Bash completion. Where it offers no words, bash offers files. */
#include "launch/program/help.h"

#include <stdio.h>

static void print_cases(const lks_tool_spec *command)
{
    lks_flag_spec flag;
    printf("    %s,*,-*) words='--help", command->name);
    for (int i = 0; help_flag_at(command, i, &flag); i++)
        printf(" %s", flag.name);
    puts("' ;;");
    for (int i = 0; help_flag_at(command, i, &flag); i++) {
        if (!flag.choices)
            continue;
        printf("    %s,%s,*) words='", command->name, flag.name);
        for (int c = 0; flag.choices[c]; c++)
            printf("%s%s", c ? " " : "", flag.choices[c]);
        puts("' ;;");
    }
}

void help_completion(void)
{
    puts("# Bash completion for lockstep, from `lockstep --bash-completion`.\n"
         "_lockstep() {\n"
         "    local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} words=\n"
         "    ((COMP_CWORD > 1)) || command=\n"
         "    case $command,${COMP_WORDS[COMP_CWORD - 1]},$word in");
    lks_tool_spec command;
    fputs("    ,* | help,*) words='--help --version", stdout);
    for (int i = 0; help_command_at(i, &command); i++)
        printf(" %s", command.name);
    puts("' ;;");
    for (int i = 0; help_command_at(i, &command); i++)
        print_cases(&command);
    puts("    esac\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
         "}\n"
         "complete -o default -F _lockstep lockstep");
}
