/* The kernels of tapes, over vectors. */
#ifdef __SANITIZE_ADDRESS__
#define LKS_COMPACT
#endif
#include "kernels/cpu/simd.h"

#include "core/tensor/dispatch.h"

void lks_install_tapes(lks_kernels *kernels)
{
    kernels->tape_runner = lks_dispatch;
}
