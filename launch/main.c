#include "launch/cli.h"

int main(int argc, char **argv)
{
    static const lks_command *const commands[] = {
        &lks_command_train,
        &lks_command_doctor,
        NULL,
    };
    return lks_cli_main(commands, argc, argv);
}
