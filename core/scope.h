/* A scope owns all that is allocated in it, so work in it can be abandoned at any depth with nothing left behind. */
#ifndef LKS_CORE_SCOPE_H
#define LKS_CORE_SCOPE_H
#include "core/status.h"

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

/* Start from {}. */
typedef struct {
    void *newest;
    jmp_buf *escape;
    lks_error *err;
    lks_status status;
} lks_scope;

/* Calls `work`, which alone may call the functions below. Returns the status that it was abandoned with, or LKS_OK. */
lks_status lks_scope_try(lks_scope *scope, void (*work)(void *context), void *context, lks_error *err);
void lks_scope_free(lks_scope *scope);

/* Abandons the work with LKS_ERR_INPUT. */
[[noreturn]] void lks_scope_refuse(lks_scope *scope, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Abandons the work unless `status` is LKS_OK. The call that gave it has set scope->err. */
void lks_scope_check(lks_scope *scope, lks_status status);
/* Zeroed; never NULL. */
void *lks_scope_new(lks_scope *scope, int64_t count, size_t size) __attribute__((returns_nonnull));
/* The same, aligned so that no vector straddles two cache lines. */
float *lks_scope_floats(lks_scope *scope, int64_t count) __attribute__((returns_nonnull));
/* In place of `free`, for a library that is to leave a scope's memory alone. */
void lks_scope_leave(void *block);
/* For an array of `count` items that has only ever grown by this call: returns one with room for another. */
void *lks_scope_grow(lks_scope *scope, void *items, int64_t count, size_t size) __attribute__((returns_nonnull));
char *lks_scope_print(lks_scope *scope, const char *format, ...) __attribute__((format(printf, 2, 3), returns_nonnull));

#endif
