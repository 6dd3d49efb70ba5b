/* Threads work on whole blocks side by side, and take turns to read and write them, in the blocks' order. */
#ifndef LKS_LAUNCH_PIPELINE_H
#define LKS_LAUNCH_PIPELINE_H
#include "core/status.h"

#include <stdint.h>

/* A thread holds one block at a time. Thread 0 is the caller's. */
typedef lks_status (*lks_stage)(void *context, int thread, int64_t block, lks_error *err);

typedef struct {
    lks_stage read, work, write; /* no two reads or writes run at once */
    void *context;
} lks_pipeline;

/* On any number of threads, a failure is that of the first block that fails, and all blocks before it are written. */
lks_status lks_pipeline_run(const lks_pipeline *pipeline, int64_t blocks, int threads, lks_error *err);

#endif
