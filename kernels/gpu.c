#include "kernels/gpu.h"

#include "kernels/cuda/cuda_engine.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* It lies beside the library, or once installed in a folder of ours there. */
static void find_module(char *path, size_t size)
{
    Dl_info own;
    const char *library = dladdr((void *)find_module, &own) && own.dli_fname ? own.dli_fname : "";
    const char *slash = strrchr(library, '/');
    int folder = slash ? (int)(slash - library) + 1 : 0;
    snprintf(path, size, "%.*slockstep/lockstep-cuda.so", folder, library);
    if (access(path, F_OK) != 0)
        snprintf(path, size, "%.*slockstep-cuda.so", folder, library);
}

/* The module stays loaded: NVIDIA's libraries start threads that outlive their handles. */
static lks_status load(const char *name, void **function, lks_error *err)
{
    char beside[PATH_MAX + 32];
    const char *path = getenv("LOCKSTEP_CUDA_MODULE");
    if (!path || !*path) {
        find_module(beside, sizeof beside);
        path = beside;
    }
    if (access(path, F_OK) != 0)
        return lks_fail(err, LKS_ERR_INPUT, "there is no %s; build with the CUDA toolkit's nvcc on PATH", path);
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    *function = module ? dlsym(module, name) : nullptr;
    return *function ? LKS_OK : lks_fail(err, LKS_ERR_INPUT, "the CUDA back end cannot be loaded: %s", dlerror());
}

lks_status lks_gpu_engine_create(const lks_plan *plan, const lks_engine_config *config, lks_engine **out,
                                 lks_error *err)
{
    typeof(&lks_cuda_engine_create) create = nullptr;
    lks_status status = config->precision == LKS_FP64
                            ? lks_fail(err, LKS_ERR_INPUT, "Precision=FP64 needs Architecture=CPU")
                            : load("lks_cuda_engine_create", (void **)&create, err);
    if (config->reducer)
        status = config->reducer->agree(config->reducer, status, err);
    if (status == LKS_OK && create)
        status = create(plan, config, out, err);
    if (status != LKS_OK)
        lks_error_prefix(err, "Architecture=GPU");
    return status;
}

void lks_gpu_describe(int local_rank, char *text, size_t size)
{
    typeof(&lks_cuda_describe) describe = nullptr;
    lks_error err;
    if (load("lks_cuda_describe", (void **)&describe, &err) != LKS_OK ||
        describe(local_rank, text, size, &err) != LKS_OK)
        snprintf(text, size, "none: %s", err.text);
}
