/* Counter-based random numbers: a draw depends on its coordinates alone, never on who asks or when. */
#ifndef LKS_CORE_RANDOM_H
#define LKS_CORE_RANDOM_H
#include <stdint.h>

/* Keeps the uses of one seed apart. The values are part of every seeded result. */
typedef enum {
    LKS_DRAW_WEIGHTS = 1,
    LKS_DRAW_DROPOUT = 2,
    LKS_DRAW_SPLIT = 3,
    LKS_DRAW_SLOTS = 4,
    LKS_DRAW_LANES = 5,
    LKS_DRAW_SHARDS = 6,
    LKS_DRAW_SAMPLE = 7,
    LKS_DRAW_REPORT = 16
} lks_purpose;

typedef struct {
    uint32_t word[4];
} lks_bits;

/* 128 bits of Philox 4x32-10. `stream` is below 2^24. */
lks_bits lks_random(uint64_t seed, lks_purpose purpose, uint32_t stream, uint32_t major, uint64_t minor);

/* In (0, 1). */
static inline double lks_unit_interval(uint32_t bits)
{
    return (bits + 0.5) / 4294967296.0;
}

#endif
