/* Turns a program into the stages of a pass. */
#ifndef LKS_CUDA_SCHEDULE_H
#define LKS_CUDA_SCHEDULE_H
#include "kernels/cuda/pass.h"

/* `program` is the replica's plan's `train` or `infer`; an empty one gives an empty pass. */
void lks_schedule_pass(lks_gpu_replica *replica, const lks_program *program, lks_pass *pass);

#endif
