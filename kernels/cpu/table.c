#include "kernels/cpu/cpu.h"
#include "kernels/cpu/simd.h"

void LKS_VARIANT(lks_install)(lks_kernels *kernels)
{
    kernels->cache_size = 1 << 17; /* half a megabyte */
    lks_install_products(kernels);
    lks_install_outer(kernels);
    lks_install_convolutions(kernels);
    lks_install_pooling(kernels);
    lks_install_maps(kernels);
    lks_install_loss(kernels);
    lks_install_moves(kernels);
    lks_install_sums(kernels);
    lks_install_tapes(kernels);
    lks_install_update(kernels);
}
