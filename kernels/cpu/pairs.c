#include "kernels/cpu/pairs.h"

void lks_pair_columns(lks_matrix from, lks_matrix to, int64_t rows, int64_t width)
{
    for (int64_t row = 0; row < rows; row++) {
        const float *values = lks_next_row(&from);
        float *pairs = lks_next_row(&to);
        for (int64_t left = width; left > 0; left -= LKS_LANES + LKS_LANES, pairs += LKS_LANES) {
            lks_num low = lks_load_some(values + width - left, left);
            lks_num high =
                left > LKS_LANES ? lks_load_some(values + width - left + LKS_LANES, left - LKS_LANES) : lks_splat(0);
            lks_store(pairs, lks_round_to_pairs(low, high));
        }
    }
}

void lks_pair_rows(lks_matrix from, lks_matrix to, int64_t rows, int64_t width)
{
    for (int64_t row = 0; row < rows; row += 2) {
        const float *even = lks_next_row(&from), *odd = lks_next_row(&from);
        float *pairs = lks_next_row(&to);
        for (int64_t c = 0; c < width; c += LKS_LANES) {
            lks_num zipped[2];
            lks_zip(lks_load(even + c), row + 1 < rows ? lks_load(odd + c) : lks_splat(0), zipped);
            lks_store(pairs + c, lks_round_to_pairs(zipped[0], zipped[1]));
        }
    }
}
