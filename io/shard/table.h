/* Reads a CSV table as people save it, into the datasets x, y and w. */
#ifndef LKS_IO_SHARD_TABLE_H
#define LKS_IO_SHARD_TABLE_H
#include "io/data/source.h"
#include "io/data/writer.h"
#include "io/shard/input.h"

typedef enum { LKS_HEADER_FOUND, LKS_HEADER_YES, LKS_HEADER_NO } lks_header_rule;
typedef enum { LKS_DECIMAL_FOUND, LKS_DECIMAL_POINT, LKS_DECIMAL_COMMA } lks_decimal_rule;

typedef struct {
    lks_selectors selectors; /* of columns: names, numbers from 0, ranges such as 1:22, or slices such as [:,1:22] */
    bool unlabelled;
    lks_header_rule header;
    lks_decimal_rule decimal;
} lks_table_config;

/* Applies --labels too. Messages leave the file's name to the caller. */
lks_status lks_table_copy(lks_shard_input *input, const lks_table_config *config, lks_writer *writer, lks_error *err);

#endif
