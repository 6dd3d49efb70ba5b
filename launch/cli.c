#include "launch/cli.h"

#include "core/options/words.h"
#include "launch/help.h"

#include <ctype.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NAMES = 128 };

typedef struct {
    const lks_command *command;
    char *args;
    lks_words operands;
    bool wants_help, wants_version;
    int capacity; /* of any list of words */
} parsed_line;

static lks_status add_word(lks_words *words, const char *word, const char *flag, int capacity, lks_error *err)
{
    if (!words->word) {
        words->word = calloc(2 * (size_t)capacity, sizeof *words->word);
        if (!words->word)
            return lks_out_of_memory(err);
        words->flag = words->word + capacity;
    }
    words->flag[words->count] = flag;
    words->word[words->count++] = word;
    return LKS_OK;
}

/* A number above 0, and what follows it. */
static bool read_amount(const char *text, double *amount, const char **unit)
{
    char *end;
    *amount = strtod(text, &end);
    *unit = end + strspn(end, " ");
    return end != text && *amount > 0 && *amount < 1e15;
}

/* SLURM's form, [D-]H:MM:SS. Two fields could be hours or minutes, so they are not taken. */
static bool read_clock_time(const char *text, double *seconds)
{
    static const double field_seconds[] = {86400, 3600, 60, 1};
    *seconds = 0;
    for (int field = strchr(text, '-') ? 0 : 1; field < 4; field++) {
        char *end;
        *seconds += field_seconds[field] * (double)strtol(text, &end, 10);
        if (!isdigit((unsigned char)*text) || *end != "-::"[field])
            return false;
        text = end + 1;
    }
    return *seconds > 0;
}

static bool read_seconds(const char *text, double *seconds)
{
    static const char *const units[] = {"", "s", "m", "min", "h", "d", NULL};
    static const double unit_seconds[] = {1, 1, 60, 60, 3600, 86400};
    const char *unit;
    if (strchr(text, ':'))
        return read_clock_time(text, seconds);
    if (!read_amount(text, seconds, &unit) || lks_word_find(unit, units) < 0)
        return false;
    *seconds *= unit_seconds[lks_word_find(unit, units)];
    return true;
}

static bool read_bytes(const char *text, int64_t *bytes)
{
    static const char *const units[] = {"",    "B", "",   "K",   "KB", "KiB", "M",   "MB",
                                        "MiB", "G", "GB", "GiB", "T",  "TB",  "TiB", NULL};
    double amount;
    const char *unit;
    if (!read_amount(text, &amount, &unit) || lks_word_find(unit, units) < 0)
        return false;
    amount = ldexp(amount, 10 * (lks_word_find(unit, units) / 3));
    *bytes = (int64_t)fmin(amount, 1e18);
    return *bytes > 0;
}

static lks_status store_count(const lks_flag *flag, const char *text, int64_t *count, lks_error *err)
{
    double amount, max = flag->max ? (double)flag->max : INT32_MAX;
    const char *unit;
    if (!read_amount(text, &amount, &unit) || *unit || amount != floor(amount) || amount > max)
        return lks_fail(err, LKS_ERR_INPUT, "%s takes a whole number from 1 to %.0f, not \"%.80s\"", flag->name, max,
                        text);
    *count = (int64_t)amount;
    return LKS_OK;
}

static lks_status store(const lks_flag *flag, const char *text, void *field, int capacity, lks_error *err)
{
    switch (flag->type) {
    case LKS_FLAG_SWITCH:
        return lks_fail(err, LKS_ERR_INPUT, "%s takes no value", flag->name);
    case LKS_FLAG_TEXT:
        *(const char **)field = text;
        return LKS_OK;
    case LKS_FLAG_COUNT:
        return store_count(flag, text, field, err);
    case LKS_FLAG_SECONDS:
        if (read_seconds(text, field))
            return LKS_OK;
        return lks_fail(err, LKS_ERR_INPUT, "%s takes a time above 0, such as 90, 15m, 2h or 1:30:00, not \"%.80s\"",
                        flag->name, text);
    case LKS_FLAG_BYTES:
        if (read_bytes(text, field))
            return LKS_OK;
        return lks_fail(err, LKS_ERR_INPUT, "%s takes a size above 0, such as 200M or 1.5G, not \"%.80s\"", flag->name,
                        text);
    case LKS_FLAG_CHOICE:
        LKS_TRY(lks_word_choose(flag->name, text, flag->choices, field, err));
        ++*(int *)field;
        return LKS_OK;
    default:
        return add_word(field, text, flag->name, capacity, err);
    }
}

static lks_status find_flag(const parsed_line *line, const char *word, const lks_flag **found, void **field,
                            lks_error *err)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    const char *names[MAX_NAMES + 1] = {"--help"};
    int count = 1;
    const lks_flag_group *groups = line->command->group;
    for (const lks_flag_group *group = groups; group < groups + LKS_MAX_FLAG_GROUPS && group->flags; group++) {
        for (const lks_flag *flag = group->flags; flag->name && count < MAX_NAMES; flag++) {
            names[count++] = flag->name;
            if (strcmp(flag->name, name) == 0) {
                *found = flag;
                *field = line->args + group->offset + flag->offset;
                return LKS_OK;
            }
        }
    }
    return lks_fail(err, LKS_ERR_INPUT, "%s has no flag %s; did you mean %s?", line->command->name, name,
                    lks_word_nearest(name, names));
}

static bool is_flag(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

/* Takes the flag at *cursor and its values. */
static lks_status take_flag(parsed_line *line, char ***cursor, lks_error *err)
{
    const char *word = *(*cursor)++, *joined = strchr(word, '=');
    const lks_flag *flag;
    void *field;
    LKS_TRY(find_flag(line, word, &flag, &field, err));
    if (flag->type == LKS_FLAG_SWITCH && !joined) {
        *(bool *)field = true;
        return LKS_OK;
    }
    if (!joined && (!**cursor || is_flag(**cursor)))
        return lks_fail(err, LKS_ERR_INPUT, "%s needs a value", flag->name);
    LKS_TRY(store(flag, joined ? joined + 1 : *(*cursor)++, field, line->capacity, err));
    while (flag->type == LKS_FLAG_LIST && **cursor && !is_flag(**cursor))
        LKS_TRY(store(flag, *(*cursor)++, field, line->capacity, err));
    return LKS_OK;
}

static lks_status parse_arguments(parsed_line *line, char **cursor, lks_error *err)
{
    const lks_command *command = line->command;
    line->args = calloc(1, command->args_size + 1);
    if (!line->args)
        return lks_out_of_memory(err);
    for (bool flags_ended = false; *cursor;) {
        if (!flags_ended && strcmp(*cursor, "--") == 0) {
            flags_ended = true;
            cursor++;
        } else if (!flags_ended && is_flag(*cursor)) {
            LKS_TRY(take_flag(line, &cursor, err));
        } else if (line->operands.count < command->max_operands) {
            LKS_TRY(add_word(&line->operands, *cursor++, NULL, line->capacity, err));
        } else {
            return lks_fail(err, LKS_ERR_INPUT,
                            "unexpected \"%.200s\" (a value with blanks needs quotes); usage: lockstep %s %s", *cursor,
                            command->name, command->usage);
        }
    }
    if (line->operands.count < command->min_operands)
        return lks_fail(err, LKS_ERR_INPUT, "an argument is missing; usage: lockstep %s %s", command->name,
                        command->usage);
    return LKS_OK;
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static lks_status parse(const lks_command *const *commands, char **words, parsed_line *line, lks_error *err)
{
    if (!*words)
        return lks_fail(err, LKS_ERR_INPUT, "give a command; `lockstep --help` lists them");
    line->wants_version = strcmp(*words, "--version") == 0;
    line->wants_help = asks_for_help(*words) || strcmp(*words, "help") == 0;
    if (line->wants_version || (line->wants_help && !*++words))
        return LKS_OK;
    const char *names[MAX_NAMES + 1] = {0};
    int index;
    for (index = 0; commands[index]; index++)
        names[index] = commands[index]->name;
    LKS_TRY(lks_word_choose("command", *words, names, &index, err));
    line->command = commands[index];
    for (char **word = words; *word; word++)
        line->wants_help |= asks_for_help(*word);
    return line->wants_help ? LKS_OK : parse_arguments(line, words + 1, err);
}

static void free_line(parsed_line *line)
{
    for (int g = 0; line->args && g < LKS_MAX_FLAG_GROUPS && line->command->group[g].flags; g++) {
        const lks_flag_group *group = &line->command->group[g];
        for (const lks_flag *flag = group->flags; flag->name; flag++) {
            if (flag->type != LKS_FLAG_LIST && flag->type != LKS_FLAG_REPEATED)
                continue;
            lks_words *words = (lks_words *)(line->args + group->offset + flag->offset);
            free(words->word);
            words->word = NULL;
        }
    }
    free(line->args);
    free(line->operands.word);
}

static lks_status act(const lks_command *const *commands, const parsed_line *line, lks_dist *dist, lks_error *err)
{
    if (line->command && !line->wants_help)
        return line->command->run(dist, &line->operands, line->args, err);
    if (lks_dist_rank(dist) != 0)
        return LKS_OK;
    if (line->wants_version)
        puts("lockstep " LKS_VERSION);
    else if (line->command)
        lks_help_command(line->command);
    else
        lks_help_overview(commands);
    return LKS_OK;
}

int lks_cli_main(const lks_command *const *commands, int argc, char **argv)
{
    /* A batch log is read while the job runs, and must be whole when the job is killed. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* A quota then fails the write, with a message, instead of killing the process. */
    signal(SIGXFSZ, SIG_IGN);

    lks_error err = {""};
    lks_dist *dist;
    parsed_line line = {.capacity = argc};
    lks_status parsed = parse(commands, argv + 1, &line, &err);
    if (line.command && line.command->begin)
        line.command->begin();
    lks_status status = lks_dist_create(&dist, &err);
    if (status == LKS_OK)
        status = lks_dist_agree(dist, parsed, &err);
    if (status == LKS_OK)
        status = act(commands, &line, dist, &err);
    fflush(stdout);
    if (status != LKS_OK && (!dist || lks_dist_rank(dist) == 0))
        fprintf(stderr, "lockstep: %s\n", err.text);
    free_line(&line);
    lks_dist_destroy(dist);
    return (int)status;
}
