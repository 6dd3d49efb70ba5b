#include "core/scope.h"

#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

lks_status lks_scope_try(lks_scope *scope, void (*work)(void *context), void *context, lks_error *err)
{
    jmp_buf escape;
    scope->escape = &escape;
    scope->err = err;
    scope->status = LKS_OK;
    if (setjmp(escape) == 0)
        work(context);
    scope->escape = nullptr;
    return scope->status;
}

void lks_scope_free(lks_scope *scope)
{
    for (void *block = scope->newest, *older; block; block = older) {
        older = *(void **)block;
        free(block);
    }
    scope->newest = nullptr;
}

[[noreturn]] static void abandon(lks_scope *scope, lks_status status)
{
    scope->status = status;
    longjmp(*scope->escape, 1);
}

void lks_scope_refuse(lks_scope *scope, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(scope->err->text, sizeof scope->err->text, format, arguments);
    va_end(arguments);
    abandon(scope, LKS_ERR_INPUT);
}

void lks_scope_check(lks_scope *scope, lks_status status)
{
    if (status != LKS_OK)
        abandon(scope, status);
}

void *lks_scope_new(lks_scope *scope, int64_t count, size_t size)
{
    size_t bytes = 0;
    max_align_t *block = nullptr;
    if (!ckd_mul(&bytes, count, size) && bytes < SIZE_MAX / 2)
        block = calloc(1, sizeof *block + bytes);
    if (!block)
        abandon(scope, lks_out_of_memory(scope->err));
    *(void **)block = scope->newest;
    scope->newest = block;
    return block + 1;
}

float *lks_scope_floats(lks_scope *scope, int64_t count)
{
    enum { LINE = 64 / sizeof(float) };
    float *room = lks_scope_new(scope, count + LINE, sizeof *room);
    return room + -(uintptr_t)room / sizeof *room % LINE;
}

void lks_scope_leave(void *)
{
}

void *lks_scope_grow(lks_scope *scope, void *items, int64_t count, size_t size)
{
    if (count == 0)
        return lks_scope_new(scope, 1, size);
    return count & (count - 1) ? items : memcpy(lks_scope_new(scope, 2 * count, size), items, (size_t)count * size);
}

char *lks_scope_print(lks_scope *scope, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(nullptr, 0, format, arguments);
    va_end(arguments);
    char *text = lks_scope_new(scope, (int64_t)length + 2, 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}
