/* The `lockstep` program: a command line for the library's tools. */
#include "launch/program/console.h"
#include "launch/program/help.h"
#include "launch/program/line.h"
#include "launch/program/signals.h"

#include <signal.h>
#include <stdio.h>

static lks_status act(const command_line *line, lks_ranks *ranks)
{
    if (line->wish == WISH_RUN) {
        console screen = console_open();
        lks_status status =
            lks_tool_run(line->tool, ranks, &(lks_listener){&screen, console_text, console_progress, signals_cause});
        console_clear(&screen);
        return status;
    }
    static void (*const print[])(void) = {[WISH_OVERVIEW] = help_overview,
                                          [WISH_VERSION] = help_version,
                                          [WISH_MANUAL] = help_manual,
                                          [WISH_COMPLETION] = help_completion};
    if (lks_ranks_rank(ranks) == 0 && line->wish == WISH_HELP)
        help_command(&line->command);
    else if (lks_ranks_rank(ranks) == 0)
        print[line->wish]();
    return LKS_OK;
}

int main(int argc, char **argv)
{
    /* A batch log is read while the job runs, and must be whole when the job is killed. */
    setvbuf(stdout, nullptr, _IOLBF, 0);
    /* A quota then fails the write, with a message, instead of killing the process. */
    signal(SIGXFSZ, SIG_IGN);

    command_line line = {};
    const char *problem = line_parse(&line, argv + (argc > 0));
    /* Before the ranks meet, which can take seconds. */
    if (line.command.stoppable)
        signals_listen();
    lks_ranks *ranks;
    lks_status status = lks_ranks_from_launcher(&ranks);
    if (status == LKS_OK)
        status = lks_ranks_agree(ranks, problem ? LKS_ERR_INPUT : LKS_OK, problem);
    if (status == LKS_OK)
        status = act(&line, ranks);
    fflush(stdout);
    if (status != LKS_OK && lks_ranks_rank(ranks) == 0)
        fprintf(stderr, "lockstep: %s\n", lks_last_error());
    lks_tool_destroy(line.tool);
    lks_ranks_destroy(ranks);
    return (int)status;
}
