/* Allocations that are freed together. */
#ifndef LKS_IO_DATA_POOL_H
#define LKS_IO_DATA_POOL_H
#include "core/status.h"

#include <stddef.h>
#include <stdint.h>

/* Start from {}. */
typedef struct {
    struct lks_pool_piece *last;
} lks_pool;

/* Zeroed, or NULL. */
void *lks_pool_take(lks_pool *pool, int64_t count, size_t size);
char *lks_pool_print(lks_pool *pool, const char *format, ...) __attribute__((format(printf, 2, 3)));
void lks_pool_free(lks_pool *pool);

/* Each sets `target`, or returns the failure from the calling function. */
#define LKS_TAKE(target, pool, count, err)                                                                             \
    LKS_TRY(((target) = lks_pool_take((pool), (count), sizeof *(target))) ? LKS_OK : lks_out_of_memory(err))
#define LKS_PRINT(target, pool, err, ...)                                                                              \
    LKS_TRY(((target) = lks_pool_print((pool), __VA_ARGS__)) ? LKS_OK : lks_out_of_memory(err))

#endif
