/* How much memory the job may still take. */
#ifndef LKS_IO_DATA_MEMORY_H
#define LKS_IO_DATA_MEMORY_H
#include <stdint.h>

/* Bytes: the least of what the host has available and what the limits of our cgroups and address space leave. `root`
 * comes before /proc and /sys, and is "" but in tests. */
int64_t lks_memory_free(const char *root);

#endif
