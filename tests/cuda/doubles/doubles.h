/* Stand-ins for NVIDIA's libraries, with which the GPU back end's own sources run on a host.
 *
 * They are as unkind as CUDA's rules allow: work is put off until something waits for it, new memory holds NaN, and a
 * block's threads run one after another, in changing order. LKS_DOUBLE_GPUS, LKS_DOUBLE_PROCESSORS and
 * LKS_DOUBLE_MEMORY (bytes) describe the machine, and LKS_DOUBLE_NCCL=unreachable, stall or fail makes NCCL go wrong.
 */
#ifndef LKS_TESTS_DOUBLES_H
#define LKS_TESTS_DOUBLES_H
#include <cuda_runtime_api.h>
#include <functional>

/* Ends the process: the back end has broken a rule. */
void require(bool holds, const char *rule);
/* Queues work, or captures it. */
void defer(cudaStream_t stream, std::function<void()> work);
bool is_capturing(cudaStream_t stream);
/* From now on no event completes. */
void stall();

/* Runs `thread` for each thread of each block. */
void run_grid(const cudaLaunchConfig_t &config, const std::function<void()> &thread);

#endif
