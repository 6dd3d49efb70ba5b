#include "launch/cli.h"

int main(int argc, char **argv)
{
    static const lks_command *const commands[] = {
        &lks_command_train,
        &lks_command_predict,
        &lks_command_evaluate,
        &lks_command_shard,
        &lks_command_inspect,
        &lks_command_doctor,
        NULL,
    };
    return lks_cli_main(commands, argc, argv);
}
