/* The tuned CPU kernels. */
#ifndef LKS_KERNELS_CPU_CPU_H
#define LKS_KERNELS_CPU_CPU_H
#include "kernels/host/kernels.h"

/* For FP32, those of the widest instruction set that the processor has, or of the one that the environment variable
 * LOCKSTEP_SIMD names. For FP64, OpenBLAS's products and the reference's other kernels. */
lks_status lks_cpu_kernels(lks_precision precision, lks_kernels *kernels, lks_error *err);

/* Each replaces what it does faster in a copy of the reference's table. */
void lks_install_avx512(lks_kernels *kernels);
void lks_install_avx2(lks_kernels *kernels);
void lks_install_baseline(lks_kernels *kernels);
void lks_install_blas(lks_kernels *kernels);

#endif
