#include "io/data/pool.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>

struct lks_pool_piece {
    struct lks_pool_piece *earlier;
    max_align_t bytes[];
};

void *lks_pool_take(lks_pool *pool, int64_t count, size_t size)
{
    ptrdiff_t bytes;
    if (count < 0 || ckd_mul(&bytes, count, size))
        return nullptr;
    struct lks_pool_piece *piece = calloc(1, sizeof *piece + (size_t)bytes);
    if (!piece)
        return nullptr;
    piece->earlier = pool->last;
    pool->last = piece;
    return piece->bytes;
}

char *lks_pool_print(lks_pool *pool, const char *format, ...)
{
    va_list measured, printed;
    va_start(measured, format);
    va_copy(printed, measured);
    int length = vsnprintf(nullptr, 0, format, measured);
    char *text = length < 0 ? nullptr : lks_pool_take(pool, length + 1, 1);
    if (text)
        vsnprintf(text, (size_t)length + 1, format, printed);
    va_end(printed);
    va_end(measured);
    return text;
}

void lks_pool_free(lks_pool *pool)
{
    while (pool->last) {
        struct lks_pool_piece *piece = pool->last;
        pool->last = piece->earlier;
        free(piece);
    }
}
