/* Winograd's F(2x2, 3x3): a patch of 4x4 pixels gives 2x2 outputs for 16 multiplications in place of 36. */
#ifndef LKS_CORE_MATHS_WINOGRAD_H
#define LKS_CORE_MATHS_WINOGRAD_H
#include <stdint.h>

enum { LKS_PATCH_SIDE = 4 };

/* Takes a square of `from` values a side to one of `to`, as matrix * square * transposed matrix. */
typedef struct {
    int from, to;
    float matrix[LKS_PATCH_SIDE][LKS_PATCH_SIDE];
} lks_change;

static constexpr lks_change lks_of_patch = {4, 4, {{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}}};
static constexpr lks_change lks_of_filter = {3, 4, {{1, 0, 0}, {0.5F, 0.5F, 0.5F}, {0.5F, -0.5F, 0.5F}, {0, 0, 1}}};
static constexpr lks_change lks_to_outputs = {4, 2, {{1, 1, 1, 0}, {0, 1, -1, -1}}};

/* With fewer, the changes cost more than they save. */
static inline bool lks_is_worth_winograd(int64_t channels, int64_t filters, int64_t patches)
{
    return channels >= 16 && filters >= 16 && patches >= 12;
}

#endif
