/* How a call reports failure. The library returns statuses; it never prints or exits. */
#ifndef LKS_CORE_STATUS_H
#define LKS_CORE_STATUS_H
#include "core/lockstep_status.h"

typedef struct {
    char text[1024];
} lks_error;

/* Sets the message: one sentence, no final full stop or newline. */
void lks_error_set(lks_error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Puts "CONTEXT: " before the message. */
void lks_error_prefix(lks_error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Macros, so that static analysis sees which status comes back. */
#define lks_fail(err, status, ...) (lks_error_set((err), __VA_ARGS__), (status))
#define lks_out_of_memory(err) lks_fail((err), LKS_ERR_RUN, "out of memory")

/* Returns a failure to the caller. Only where nothing needs releasing and no other rank is left waiting. */
#define LKS_TRY(call)                                                                                                  \
    do {                                                                                                               \
        lks_status tried_ = (call);                                                                                    \
        if (tried_ != LKS_OK)                                                                                          \
            return tried_;                                                                                             \
    } while (0)

#endif
