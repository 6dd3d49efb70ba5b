/* lks_tool: the commands, their tables of flags, and the arguments that a caller has set. */
#include "core/clock.h"
#include "core/options/words.h"
#include "core/plain_locale.h"
#include "core/util.h"
#include "io/data/pool.h"
#include "launch/api/call.h"
#include "launch/api/flag_value.h"
#include "launch/audience.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_NAMES = 128 };

static const lks_command *const commands[] = {
    &lks_command_train, &lks_command_predict, &lks_command_evaluate, &lks_command_export,
    &lks_command_shard, &lks_command_inspect, &lks_command_doctor,
};

struct lks_tool {
    const lks_command *command;
    lks_pool pool; /* holds the arguments and all that they point to */
    char *args;
    lks_words operands;
    double created;
};

const char *lks_tool_name(int index)
{
    return index >= 0 && index < LKS_COUNT(commands) ? commands[index]->name : nullptr;
}

static lks_status find_command(const char *name, const lks_command **command)
{
    const char *names[LKS_COUNT(commands) + 1];
    int index;
    for (index = 0; index < LKS_COUNT(names); index++)
        names[index] = lks_tool_name(index);
    LKS_TRY(lks_word_choose("command", name, names, &index, lks_api_error()));
    *command = commands[index];
    return LKS_OK;
}

typedef struct {
    const lks_flag_group *group;
    const lks_flag *flag; /* NULL past the last */
} flag_place;

static flag_place flag_at(const lks_command *command, int index)
{
    for (const lks_flag_group *group = command->group; group < command->group + LKS_MAX_FLAG_GROUPS; group++)
        for (const lks_flag *flag = group->flags; flag && flag->name; flag++)
            if (index-- == 0)
                return (flag_place){group, flag};
    return (flag_place){};
}

static lks_status find_flag(const lks_command *command, const char *name, flag_place *place)
{
    const char *names[MAX_NAMES + 2] = {"--help"};
    for (int i = 0; i < MAX_NAMES && (*place = flag_at(command, i)).flag; i++) {
        if (strcmp(place->flag->name, name) == 0)
            return LKS_OK;
        names[i + 1] = place->flag->name;
    }
    return lks_fail(lks_api_error(), LKS_ERR_INPUT, "%s has no flag %.63s; did you mean %s?", command->name, name,
                    lks_word_nearest(name, names));
}

static lks_flag_spec spec_of(flag_place place)
{
    const lks_flag *flag = place.flag;
    lks_flag_arity arity = flag->type == LKS_FLAG_SWITCH ? LKS_TAKES_NOTHING
                           : flag->type == LKS_FLAG_LIST ? LKS_TAKES_MANY
                                                         : LKS_TAKES_ONE;
    return (lks_flag_spec){
        flag->name, place.group->title, flag->help, flag->choices ? nullptr : flag->value, flag->choices, arity};
}

lks_status lks_tool_describe(const char *name, lks_tool_spec *spec)
{
    LKS_NEED(name);
    LKS_NEED(spec);
    const lks_command *command;
    LKS_TRY(find_command(name, &command));
    *spec = (lks_tool_spec){command->name, command->summary, command->usage, command->examples, 0, command->stoppable};
    while (flag_at(command, spec->flag_count).flag)
        spec->flag_count++;
    return LKS_OK;
}

lks_status lks_tool_describe_flag(const char *name, int index, lks_flag_spec *spec)
{
    LKS_NEED(name);
    LKS_NEED(spec);
    const lks_command *command;
    LKS_TRY(find_command(name, &command));
    flag_place place = flag_at(command, index);
    if (!place.flag)
        return lks_fail(lks_api_error(), LKS_ERR_INPUT, "%s has no flag number %d", command->name, index);
    *spec = spec_of(place);
    return LKS_OK;
}

lks_status lks_tool_find_flag(const char *name, const char *flag, lks_flag_spec *spec)
{
    LKS_NEED(name);
    LKS_NEED(flag);
    LKS_NEED(spec);
    const lks_command *command;
    flag_place place;
    LKS_TRY(find_command(name, &command));
    LKS_TRY(find_flag(command, flag, &place));
    *spec = spec_of(place);
    return LKS_OK;
}

lks_status lks_tool_create(const char *name, lks_tool **out)
{
    LKS_NEED(out);
    *out = nullptr;
    LKS_NEED(name);
    const lks_command *command;
    LKS_TRY(find_command(name, &command));
    lks_tool *tool = malloc(sizeof *tool);
    if (tool) {
        *tool = (lks_tool){.command = command, .created = lks_now()};
        tool->args = lks_pool_take(&tool->pool, 1, command->args_size);
    }
    if (!tool || !tool->args) {
        lks_tool_destroy(tool);
        return lks_out_of_memory(lks_api_error());
    }
    *out = tool;
    return LKS_OK;
}

static lks_status add_operand(lks_tool *tool, const char *value, lks_error *err)
{
    const lks_command *command = tool->command;
    if (tool->operands.count < command->max_operands)
        return lks_words_add(&tool->operands, value, nullptr, &tool->pool, err);
    return lks_fail(err, LKS_ERR_INPUT,
                    "unexpected \"%.200s\" (a value with blanks needs quotes); usage: lockstep %s %s", value,
                    command->name, command->usage);
}

lks_status lks_tool_set(lks_tool *tool, const char *flag, const char *value)
{
    LKS_NEED(tool);
    if (!flag) {
        LKS_NEED(value);
        return add_operand(tool, value, lks_api_error());
    }
    flag_place place;
    LKS_TRY(find_flag(tool->command, flag, &place));
    locale_t locale = lks_plain_locale_begin();
    lks_status status = lks_flag_store(place.flag, value, tool->args + place.group->offset + place.flag->offset,
                                       &tool->pool, lks_api_error());
    lks_plain_locale_end(locale);
    return status;
}

static lks_status run_on(const lks_tool *tool, lks_dist *dist, const lks_listener *listener, lks_error *err)
{
    const lks_command *command = tool->command;
    lks_audience audience;
    lks_status status = lks_audience_enter(&audience, listener, tool->created, err);
    if (status == LKS_OK && tool->operands.count < command->min_operands)
        status = lks_fail(err, LKS_ERR_INPUT, "an argument is missing; usage: lockstep %s %s", command->name,
                          command->usage);
    status = lks_dist_agree(dist, status, err);
    if (status == LKS_OK)
        status = command->run(dist, &tool->operands, tool->args, err);
    lks_audience_leave(&audience);
    return status;
}

lks_status lks_tool_run(lks_tool *tool, lks_ranks *ranks, const lks_listener *listener)
{
    LKS_NEED(tool);
    lks_dist *dist;
    LKS_TRY(lks_ranks_lend(ranks, &dist, lks_api_error()));
    /* A listener may make calls of its own. */
    lks_error err = {""};
    locale_t locale = lks_plain_locale_begin();
    lks_api_lock_files();
    lks_status status = run_on(tool, dist, listener, &err);
    lks_api_unlock_files();
    lks_plain_locale_end(locale);
    lks_ranks_take_back(ranks, dist);
    if (status != LKS_OK)
        *lks_api_error() = err;
    return status;
}

void lks_tool_destroy(lks_tool *tool)
{
    if (tool)
        lks_pool_free(&tool->pool);
    free(tool);
}
