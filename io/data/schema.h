/* What the rows of a source mean. */
#ifndef LKS_IO_DATA_SCHEMA_H
#define LKS_IO_DATA_SCHEMA_H
#include "core/net.h"

typedef struct {
    lks_shape shape; /* of one event's inputs, as stored */
    /* One for each input value. Where the file has no names they are made from the selector, as "x[3]". */
    const char *const *input_names;
    bool named; /* the names are the file's own, so they must match */
    lks_task task;
    int class_count;  /* 0 in regression, and for an autoencoder without labels */
    int target_count; /* 0 in classification */
    /* By a row's class index. In a binary task that is 1 for the signal, whatever the file's labels are. */
    const char *const *class_names;
    const char *const *target_names;
    /* If there are any, a row holds them and their masks as core/net.h says, and `shape` is flat. */
    lks_input inputs[LKS_MAX_INPUTS];
    int input_count;
} lks_schema;

/* Refuses inputs whose shapes, masks or names are not the expected ones. Messages call their owner `by`. */
lks_status lks_schema_check(const lks_schema *own, const lks_schema *expected, const char *by, lks_error *err);

#endif
