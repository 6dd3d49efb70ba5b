/* The stored real type of a translation unit, and how formulas shared by C and CUDA are declared. */
#ifndef LKS_CORE_MATHS_REAL_H
#define LKS_CORE_MATHS_REAL_H
#include <math.h>

#ifdef LKS_DOUBLE
typedef double lks_real;
#define LKS_LIBM(name) name
#else
typedef float lks_real;
#define LKS_LIBM(name) name##f
#endif

#ifdef __CUDACC__
#define LKS_FN static __host__ __device__ __forceinline__
#elif defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(LKS_COMPACT) /* which compiles faster */
#define LKS_FN static inline __attribute__((always_inline, unused))
#else
#define LKS_FN static inline
#endif

#endif
