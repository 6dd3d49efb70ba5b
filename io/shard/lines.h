/* Cuts delimited text into rows of cells, and finds the delimiter itself. */
#ifndef LKS_IO_SHARD_LINES_H
#define LKS_IO_SHARD_LINES_H
#include "io/shard/input.h"

enum { LKS_MAX_CELLS = 1 << 20, LKS_MAX_CELL_BYTES = 1 << 20, LKS_MAX_LINE_BYTES = 1 << 26 };

typedef struct {
    char **cell;    /* the visitor may change their text */
    int64_t count;  /* of all cells */
    int64_t filled; /* up to the last that is not empty; at least 1 */
    int64_t number; /* as an editor counts lines, from 1 */
} lks_line;

typedef lks_status (*lks_line_visitor)(void *context, const lks_line *line, lks_error *err);

/* Visits each row that is not empty. */
lks_status lks_lines_read(lks_shard_input *input, lks_line_visitor visit, void *context, lks_error *err);

#endif
