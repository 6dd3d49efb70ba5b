#include "kernels/cpu/cpu.h"

#include "core/util.h"
#include "kernels/reference/reference.h"

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
    const char *key, *name;
    bool usable, has_bf16;
    void (*install)(lks_kernels *kernels);
} instruction_set;

/* The engine's threads each call OpenBLAS on their own share. */
static void prepare_blas(void)
{
    int callers_threads = omp_get_max_threads();
    openblas_set_num_threads(1);
    omp_set_num_threads(callers_threads);
}

lks_status lks_cpu_kernels(lks_precision precision, lks_kernels *kernels, lks_error *err)
{
    if (precision == LKS_FP64) {
        *kernels = lks_reference_double;
        prepare_blas();
        lks_install_blas(kernels);
        return LKS_OK;
    }
    const instruction_set sets[] = {
#ifdef __x86_64__
        {"avx512", "CPU (AVX-512)",
         __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"),
         __builtin_cpu_supports("avx512bf16"), lks_install_avx512},
        {"avx2", "CPU (AVX2)", __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"), false,
         lks_install_avx2},
#endif
        {"baseline", "CPU (baseline SIMD)", true, false, lks_install_baseline}};
    const char *forced = getenv("LOCKSTEP_SIMD");
    for (const instruction_set *set = sets; set < sets + LKS_COUNT(sets); set++) {
        if (forced && *forced ? strcasecmp(forced, set->key) != 0 : !set->usable)
            continue;
        if (!set->usable)
            return lks_fail(err, LKS_ERR_INPUT, "LOCKSTEP_SIMD=%s: this processor lacks those instructions", forced);
        *kernels = lks_reference_float;
        kernels->name = set->name;
        kernels->precision = precision == LKS_BF16 && set->has_bf16 ? LKS_BF16 : LKS_FP32;
        if (set->install == lks_install_baseline)
            prepare_blas();
        set->install(kernels);
        return LKS_OK;
    }
    return lks_fail(err, LKS_ERR_INPUT, "LOCKSTEP_SIMD=%s: use baseline or, on x86, avx2 or avx512", forced);
}
