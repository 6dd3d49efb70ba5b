/* Which columns of a CSV table are the inputs, the labels and the weight. */
#ifndef LKS_IO_SHARD_COLUMNS_H
#define LKS_IO_SHARD_COLUMNS_H
#include "io/data/selector.h"
#include "io/shard/table.h"

enum { LKS_TABLE_X, LKS_TABLE_Y, LKS_TABLE_W, LKS_TABLE_PARTS };

typedef struct {
    lks_selector_list selectors[LKS_TABLE_PARTS];
    lks_picks part[LKS_TABLE_PARTS]; /* a count of 0 where the table has none */
} lks_table_columns;

lks_status lks_columns_parse(const lks_table_config *config, lks_pool *pool, lks_table_columns *columns,
                             lks_error *err);
/* Whether a flag, or its default, asks for a column by this name. */
bool lks_columns_want(const lks_table_columns *columns, const char *name);
/* `names` is ended by NULL, or is NULL where there is no header. */
lks_status lks_columns_choose(const lks_table_config *config, const char *const *names, int64_t count, lks_pool *pool,
                              lks_table_columns *columns, lks_error *err);

#endif
