/* A lock that one job at a time can hold, on any file system, and that a dead job does not keep. */
#ifndef LKS_IO_RUN_LOCK_H
#define LKS_IO_RUN_LOCK_H
#include "core/status.h"

typedef struct lks_lock lks_lock;

/* The caller owns *out, which is NULL on failure. A lock that is held, or cannot be written, is LKS_ERR_INPUT. It may
 * take a few seconds to tell whether the last holder is dead. */
lks_status lks_lock_take(const char *path, lks_lock **out, lks_error *err);
/* Removes the file. Accepts NULL. */
void lks_lock_release(lks_lock *lock);

#endif
