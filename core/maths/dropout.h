/* Dropout masks: a function of the step's key, the layer, the event's place in the global batch and the value's index.
 */
#ifndef LKS_CORE_MATHS_DROPOUT_H
#define LKS_CORE_MATHS_DROPOUT_H
#include "core/maths/real.h"
#include "core/optimizer.h"

/* An avalanche of 32 bits, in place. A macro, so that it serves integer vectors too. The step's key comes from Philox,
 * which would cost as much as a narrow layer's products if it ran for every value. */
#define LKS_SCRAMBLE(x) ((x) ^= (x) >> 16, (x) *= 0x85ebca6bU, (x) ^= (x) >> 13, (x) *= 0xc2b2ae35U, (x) ^= (x) >> 16)

typedef struct {
    uint32_t start, stride;
} lks_mask;

LKS_FN lks_mask lks_event_mask(const lks_step *step, int stream, int event)
{
    lks_mask mask = {step->dropout_key[0] + (uint32_t)(step->first + event), step->dropout_key[1] + (uint32_t)stream};
    LKS_SCRAMBLE(mask.start);
    LKS_SCRAMBLE(mask.stride);
    mask.stride += mask.start;
    LKS_SCRAMBLE(mask.stride);
    mask.start ^= mask.stride >> 7;
    mask.stride |= 1U;
    return mask;
}

/* A value is kept if the scramble of start + index * stride reaches this; index = position * width + column. */
LKS_FN uint32_t lks_mask_threshold(double chance)
{
    return (uint32_t)(chance * 4294967296.0);
}

LKS_FN bool lks_mask_keeps(lks_mask mask, uint32_t threshold, uint32_t index)
{
    uint32_t bits = mask.start + index * mask.stride;
    LKS_SCRAMBLE(bits);
    return bits >= threshold;
}

#endif
