#include "launch/program/line.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static bool is_flag(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

static bool is_value(const char *word)
{
    return word && !is_flag(word);
}

/* Takes the flag at *cursor and its values. */
static lks_status take_flag(command_line *line, char ***cursor)
{
    const char *word = *(*cursor)++, *value = strchr(word, '=');
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    lks_flag_spec flag;
    lks_status status = lks_tool_find_flag(line->command.name, name, &flag);
    if (status != LKS_OK)
        return status;
    if (value)
        value++;
    else if (flag.arity != LKS_TAKES_NOTHING && is_value(**cursor))
        value = *(*cursor)++;
    status = lks_tool_set(line->tool, name, value);
    while (status == LKS_OK && flag.arity == LKS_TAKES_MANY && is_value(**cursor))
        status = lks_tool_set(line->tool, name, *(*cursor)++);
    return status;
}

static lks_status take_arguments(command_line *line, char **cursor)
{
    lks_status status = lks_tool_create(line->command.name, &line->tool);
    for (bool flags_ended = false; status == LKS_OK && *cursor;) {
        if (!flags_ended && strcmp(*cursor, "--") == 0) {
            flags_ended = true;
            cursor++;
        } else {
            status = !flags_ended && is_flag(*cursor) ? take_flag(line, &cursor)
                                                      : lks_tool_set(line->tool, nullptr, *cursor++);
        }
    }
    return status;
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static line_wish first_wish(char **words)
{
    if (asks_for_help(*words) || strcmp(*words, "help") == 0)
        return words[1] ? WISH_HELP : WISH_OVERVIEW;
    return strcmp(*words, "--version") == 0           ? WISH_VERSION
           : strcmp(*words, "--man-page") == 0        ? WISH_MANUAL
           : strcmp(*words, "--bash-completion") == 0 ? WISH_COMPLETION
                                                      : WISH_RUN;
}

const char *line_parse(command_line *line, char **words)
{
    if (!*words)
        return "give a command; `lockstep --help` lists them";
    line->wish = first_wish(words);
    if (line->wish != WISH_RUN && line->wish != WISH_HELP)
        return nullptr;
    words += line->wish == WISH_HELP;
    if (lks_tool_describe(*words, &line->command) != LKS_OK)
        return lks_last_error();
    for (char **word = words; *word; word++)
        line->wish = asks_for_help(*word) ? WISH_HELP : line->wish;
    return line->wish == WISH_HELP || take_arguments(line, words + 1) == LKS_OK ? nullptr : lks_last_error();
}
