#include "kernels/backends.h"

#include "kernels/cpu/cpu.h"
#include "kernels/gpu.h"
#include "kernels/host/host_engine.h"
#include "kernels/reference/reference.h"

static lks_status choose_kernels(const lks_engine_config *config, lks_kernels *kernels, lks_error *err)
{
    if (config->precision == LKS_TF32 || (config->precision == LKS_BF16 && config->architecture != LKS_CPU))
        return lks_fail(err, LKS_ERR_INPUT, "Precision=%s needs Architecture=%sGPU",
                        lks_precision_names[config->precision], config->precision == LKS_BF16 ? "CPU or " : "");
    if (config->architecture == LKS_CPU)
        return lks_cpu_kernels(config->precision, kernels, err);
    *kernels = config->precision == LKS_FP64 ? lks_reference_double : lks_reference_float;
    return LKS_OK;
}

lks_status lks_engine_create(const lks_plan *plan, const lks_engine_config *config, lks_engine **out, lks_error *err)
{
    *out = nullptr;
    if (config->architecture == LKS_GPU)
        return lks_gpu_engine_create(plan, config, out, err);
    lks_kernels kernels;
    lks_status status = choose_kernels(config, &kernels, err);
    if (config->reducer)
        status = config->reducer->agree(config->reducer, status, err);
    return status == LKS_OK ? lks_host_engine_create(plan, config, &kernels, out, err) : status;
}
