#include "core/optimizer.h"

#include "core/random.h"

#include <math.h>

void lks_step_schedule(lks_step *step, const lks_optimizer *optimizer, double learning_rate, uint64_t seed, int phase,
                       int64_t number)
{
    lks_bits bits = lks_random(seed, LKS_DRAW_DROPOUT, (uint32_t)phase, 0, (uint64_t)number);
    step->dropout_key[0] = bits.word[0];
    step->dropout_key[1] = bits.word[1];
    step->shrink = learning_rate * optimizer->decoupled_decay;
    step->rate = learning_rate;
    if (optimizer->method == LKS_ADAM)
        step->rate *=
            sqrt(1 - pow(optimizer->second_decay, (double)number)) / (1 - pow(optimizer->first_decay, (double)number));
}
