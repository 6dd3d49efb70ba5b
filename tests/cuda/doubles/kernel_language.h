/* What nvcc gives a kernel, for a host compiler. It is included before each .cu file. */
#ifndef LKS_TESTS_KERNEL_LANGUAGE_H
#define LKS_TESTS_KERNEL_LANGUAGE_H
#include "tests/cuda/doubles/doubles.h"

#include <algorithm>
#include <cstring>

#undef __shared__
#undef __launch_bounds__
#undef __grid_constant__
/* Blocks run one at a time. */
#define __shared__ static
#define __launch_bounds__(...)
#define __grid_constant__
#define __syncthreads() meet_at_barrier(__LINE__)

using std::max;
using std::min;

extern uint3 threadIdx, blockIdx;
extern dim3 gridDim;
void meet_at_barrier(int line);
float *dynamic_shared();

inline void __threadfence()
{
}

/* At once, which is the earliest that a real copy could overwrite what others still read. */
inline void __pipeline_memcpy_async(void *to, const void *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

inline void __pipeline_commit()
{
}

inline void __pipeline_wait_prior(size_t)
{
}

inline unsigned __umulhi(unsigned a, unsigned b)
{
    return (unsigned)((unsigned long long)a * b >> 32);
}

template <typename T> T __ldcg(const T *from)
{
    return *from;
}

inline unsigned atomicInc(unsigned *counter, unsigned top)
{
    unsigned before = *counter;
    *counter = before >= top ? 0 : before + 1;
    return before;
}

template <typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Arguments...), Arguments... arguments)
{
    defer(config->stream, [=, launch = *config] { run_grid(launch, [&] { kernel(arguments...); }); });
    return cudaSuccess;
}

#endif
