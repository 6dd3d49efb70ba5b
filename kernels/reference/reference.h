/* Plain loops that define each operation, compiled for float and for double. Faster tables start from these. */
#ifndef LKS_KERNELS_REFERENCE_REFERENCE_H
#define LKS_KERNELS_REFERENCE_REFERENCE_H
#include "kernels/host/kernels.h"

extern const lks_kernels lks_reference_float, lks_reference_double;

#endif
