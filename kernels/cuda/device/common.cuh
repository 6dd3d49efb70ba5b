/* What all kernels share: launching, index arithmetic, and access to one or four values. */
#ifndef LKS_CUDA_COMMON_CUH
#define LKS_CUDA_COMMON_CUH
#include "core/maths/scalar.h"
#include "kernels/cuda/device/kernels.h"

#define LKS_DEVICE static __device__ __forceinline__

#ifdef __CUDACC__
#include <cuda_pipeline_primitives.h>

LKS_DEVICE float *dynamic_shared()
{
    extern __shared__ float4 dynamic[];
    return reinterpret_cast<float *>(dynamic);
}
#endif

template <typename... Arguments>
static cudaError_t launch(lks_launch_site site, void (*kernel)(Arguments...), dim3 grid, int threads, int shared_bytes,
                          Arguments... arguments)
{
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {grid, dim3(threads), (size_t)shared_bytes, site.stream, &early, site.early ? 1U : 0U};
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

/* Every kernel calls this before it touches what another kernel writes or reads. */
LKS_DEVICE void await_earlier_kernels()
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/* A pointer that was read from a table could be to any memory, which would cost a slower kind of access. */
template <typename T> LKS_DEVICE T *global(T *pointer)
{
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(pointer));
#endif
    return pointer;
}

/* Keeps the compiler from lifting a table's many entries out of a loop, into registers that it would have to spill. */
LKS_DEVICE void reread_tables()
{
    asm volatile("" ::: "memory");
}

LKS_DEVICE int quotient(int number, const lks_divisor &divisor)
{
    return (int)((__umulhi((unsigned)number, divisor.multiplier) + (unsigned)number) >> divisor.shift);
}

struct division {
    int whole, rest;
};

LKS_DEVICE division divide(int number, const lks_divisor &divisor)
{
    int whole = quotient(number, divisor);
    return {whole, number - whole * (int)divisor.value};
}

/* The place that `tap` reads for the result at `place`, or -1. */
LKS_DEVICE int source_of(const lks_axis &axis, int place, int tap)
{
    int reach = place * axis.scale + axis.shift + tap * axis.sign;
    division source = divide(max(reach, 0), axis.step);
    return reach >= 0 && source.rest == 0 && source.whole < axis.size ? source.whole : -1;
}

template <int V> struct alignas(4 * V) pack {
    float v[V];
};

LKS_DEVICE float *address(const lks_matrix &matrix, int row, int column)
{
    return global(matrix.values + (int64_t)row * (int)matrix.stride + column);
}

template <int V> LKS_DEVICE pack<V> load(const float *from)
{
    return *reinterpret_cast<const pack<V> *>(from);
}

template <int V> LKS_DEVICE pack<V> load(const lks_matrix &matrix, int row, int column)
{
    return load<V>(address(matrix, row, column));
}

template <int V> LKS_DEVICE void store(float *to, const pack<V> &value)
{
    *reinterpret_cast<pack<V> *>(to) = value;
}

template <int V> LKS_DEVICE void store(const lks_matrix &matrix, int row, int column, const pack<V> &value)
{
    store(address(matrix, row, column), value);
}

template <int V> LKS_DEVICE void add(pack<V> &sum, const pack<V> &term, float factor = 1)
{
#pragma unroll
    for (int i = 0; i < V; i++)
        sum.v[i] += term.v[i] * factor;
}

#endif
