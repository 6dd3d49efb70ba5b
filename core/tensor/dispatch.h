/* Runs a call whose loops are known only at run time. Include a vector header first. */
#ifndef LKS_CORE_TENSOR_DISPATCH_H
#define LKS_CORE_TENSOR_DISPATCH_H
#include "core/tensor/product.h"
#include "core/tensor/tape.h"

/* A copy of the loops that no store can reach stays in registers, and what is set in it becomes a constant. */
#define LKS_SPECIALISE(name, kernel, settings)                                                                         \
    __attribute__((noinline)) static void name(const lks_tape_call *call, float *const *at)                            \
    {                                                                                                                  \
        lks_loops l = call->loops;                                                                                     \
        settings;                                                                                                      \
        lks_kernel_##kernel(&l, at[0], at[1], at[2], at[3]);                                                           \
    }

#define LKS_ANY(upper, lower) LKS_SPECIALISE(run_##lower, lower, (void)0)
LKS_TAPE_KERNELS(LKS_ANY)
LKS_SPECIALISE(run_copy, map, l.function = LKS_DO_COPY)
#define LKS_UNBROKEN(l) ((l).stride[0][3] = (l).stride[1][3] = (l).stride[2][3] = 1)
LKS_SPECIALISE(run_add, map, (l.function = LKS_DO_ADD, LKS_UNBROKEN(l)))
LKS_SPECIALISE(run_subtract, map, (l.function = LKS_DO_SUBTRACT, LKS_UNBROKEN(l)))
LKS_SPECIALISE(run_rectify, map, (l.function = LKS_DO_ACTIVATE, l.activation = LKS_RELU, LKS_UNBROKEN(l)))
LKS_SPECIALISE(run_maximum, reduce, (l.function = LKS_DO_MAX, l.stride[0][3] = l.stride[1][3] = 1))
LKS_SPECIALISE(run_linear_product, product, l.activation = LKS_LINEAR)
LKS_SPECIALISE(run_tanh_product, product, l.activation = LKS_TANH)

#define LKS_RUNNER(upper, lower) run_##lower,

static inline void lks_dispatch(const lks_tape_call *call, float *const *operands)
{
    static lks_tape_runner *const any[] = {LKS_TAPE_KERNELS(LKS_RUNNER)};
    const lks_loops *l = &call->loops;
    bool maps = call->kernel == LKS_KERNEL_MAP, unbroken = l->stride[0][3] == 1 && l->stride[1][3] == 1;
    if (maps && l->function == LKS_DO_COPY)
        run_copy(call, operands);
    else if (maps && unbroken && l->stride[2][3] == 1 && (l->function == LKS_DO_ADD || l->function == LKS_DO_SUBTRACT))
        (l->function == LKS_DO_ADD ? run_add : run_subtract)(call, operands);
    else if (maps && unbroken && l->function == LKS_DO_ACTIVATE && l->activation == LKS_RELU)
        run_rectify(call, operands);
    else if (call->kernel == LKS_KERNEL_REDUCE && l->function == LKS_DO_MAX && unbroken)
        run_maximum(call, operands);
    else if (call->kernel == LKS_KERNEL_PRODUCT && l->activation == LKS_LINEAR)
        run_linear_product(call, operands);
    else if (call->kernel == LKS_KERNEL_PRODUCT && l->activation == LKS_TANH)
        run_tanh_product(call, operands);
    else
        any[call->kernel](call, operands);
}

#endif
