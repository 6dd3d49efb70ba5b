/* Commands are tables of flags and a function. The C API offers them as tools. */
#ifndef LKS_LAUNCH_COMMAND_H
#define LKS_LAUNCH_COMMAND_H
#include "dist/dist.h"

/* Words in the order given. */
typedef struct {
    const char **word;
    const char **flag; /* the name of the flag that gave each, for flags that share a field */
    int count;
} lks_words;

/* Each type names the field that it fills. Fields start as zero; a later value replaces an earlier one. */
typedef enum {
    LKS_FLAG_SWITCH,   /* bool */
    LKS_FLAG_TEXT,     /* const char * */
    LKS_FLAG_REPEATED, /* lks_words: one value each time the flag is given */
    LKS_FLAG_LIST,     /* lks_words: every word up to the next flag, each time it is given */
    LKS_FLAG_COUNT,    /* int64_t, from 1 to `max`, or to INT32_MAX if that is 0 */
    LKS_FLAG_SECONDS,  /* double, above 0: 90, 15m, 2h or 1:30:00 */
    LKS_FLAG_BYTES,    /* int64_t, above 0: 200M, 1.5G; powers of 1024 */
    LKS_FLAG_CHOICE    /* int: 1 + the place in `choices`, so 0 means not given */
} lks_flag_type;

typedef struct {
    const char *name;  /* with its dashes; NULL ends a table */
    const char *value; /* for help, such as "FILE..."; a choice lists its own */
    lks_flag_type type;
    size_t offset; /* of the field in the group's struct */
    const char *help;
    const char *const *choices; /* ended by NULL */
    int64_t max;
} lks_flag;

/* A table whose struct is a member of the command's arguments, so that commands can share it. */
typedef struct {
    const char *title;
    const lks_flag *flags;
    size_t offset;
} lks_flag_group;

enum { LKS_MAX_FLAG_GROUPS = 4 };

typedef struct {
    const char *name, *summary;
    const char *usage;    /* what follows the name, such as "MODEL --data FILE... --out FILE" */
    const char *examples; /* lines, each ended by a newline */
    size_t args_size;
    lks_flag_group group[LKS_MAX_FLAG_GROUPS];
    int min_operands, max_operands; /* words that belong to no flag */
    bool stoppable;                 /* it asks its audience whether to stop */
    /* Runs on every rank, and calls lks_say on rank 0 alone. The status and the message must be the same on all ranks
     * (see lks_dist_agree). */
    lks_status (*run)(lks_dist *dist, const lks_words *operands, const void *args, lks_error *err);
} lks_command;

/* launch/api/tool.c lists these. */
extern const lks_command lks_command_train, lks_command_predict, lks_command_evaluate, lks_command_export,
    lks_command_shard, lks_command_inspect, lks_command_doctor;

#endif
