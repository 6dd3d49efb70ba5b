/* Prints the float32 multiply-adds that one core can do, as GFLOP/s: the best of several tries at independent chains.
 */
#include "core/clock.h"
#include "kernels/cpu/vector.h"

#include <stdio.h>

enum { CHAINS = 12, LENGTH = 1 << 24, TRIES = 9 };

int main(int argc, char **)
{
    double quickest = INFINITY;
    lks_num chain[CHAINS], half = lks_splat(0.5F * (float)argc), total = {};
    for (int i = 0; i < CHAINS; i++)
        chain[i] = lks_splat((float)i);
    for (int attempt = 0; attempt < TRIES; attempt++) {
        double began = lks_now();
        for (int link = 0; link < LENGTH; link++) {
            LKS_UNROLLED
            for (int i = 0; i < CHAINS; i++)
                chain[i] = chain[i] * half + half;
        }
        quickest = fmin(quickest, lks_now() - began);
    }
    for (int i = 0; i < CHAINS; i++)
        total += chain[i];
    printf("%.0f\n", 2e-9 * LKS_LANES * CHAINS * LENGTH / quickest);
    return total[0] > 0 ? 0 : 1;
}
