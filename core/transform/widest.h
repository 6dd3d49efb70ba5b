/* Compiles a loop for each vector width, to be chosen when the program loads. With -ffp-contract=off all give the same
 * bits, so ranks on different processors agree. */
#ifndef LKS_CORE_TRANSFORM_WIDEST_H
#define LKS_CORE_TRANSFORM_WIDEST_H

/* The choice would run before a sanitizer has started, and Clang cannot make it for calls from other files. */
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define LKS_WIDEST __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define LKS_WIDEST
#endif

#endif
