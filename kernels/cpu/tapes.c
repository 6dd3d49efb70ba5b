/* The kernels of tapes, over vectors. */
#ifdef __SANITIZE_ADDRESS__
#define LKS_COMPACT
#endif
#include "kernels/cpu/sparse.h"

#include "core/tensor/dispatch.h"

enum { MOST_ROWS = 96, MOST_DEPTH = 4096, VECTORS = LKS_PANEL_WIDTH / LKS_LANES };

/* The terms come in the order of lks_kernel_product, so the result is the same. */
static void multiply_marked(const lks_loops *l, const uint64_t *masks, int64_t first, float *const *at)
{
    const int64_t rows = l->count[2];
    const int vectors = VECTORS;
    lks_num sums[MOST_ROWS][VECTORS], sum[VECTORS];
    for (int64_t step = 0; step < l->depth; step += LKS_SPARSE_STEPS) {
        const float *b = at[2] + first * l->depth + step * LKS_PANEL_WIDTH;
        for (int64_t row = 0; row < rows; row++) {
            for (int64_t line = 4 * row; line < 4 * row + 4; line++)
                __builtin_prefetch(b + LKS_SPARSE_STEPS * LKS_PANEL_WIDTH + line * LKS_LINE, 0, 2);
            LKS_EACH_VECTOR
            sum[v] = step > 0 ? sums[row][v] : lks_load(at[3] + first + v * LKS_LANES);
            lks_add_marked_terms(vectors, *masks++, at[1] + row * l->stride[1][2] + step, b, nullptr, sum);
            LKS_EACH_VECTOR
            sums[row][v] = sum[v];
        }
    }
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t v = 0; v < VECTORS; v++)
            lks_put_sum(l, l->activation, at[0] + row * l->stride[0][2], at[3], first + v * LKS_LANES, sums[row][v]);
    }
}

/* Does a product of plain rows by whole panels, if it has enough zeros. */
static bool skip_zeros(const lks_loops *l, float *const *at)
{
    int64_t rows = l->count[2], terms = 0;
    if (LKS_LANES < 8 || l->count[0] * l->count[1] > 1 || rows > MOST_ROWS || l->depth_offsets ||
        l->depth_stride != 1 || l->depth > MOST_DEPTH || l->depth % LKS_LANES != 0 ||
        l->count[3] % LKS_PANEL_WIDTH != 0)
        return false;
    uint64_t masks[MOST_ROWS * MOST_DEPTH / LKS_SPARSE_STEPS];
    lks_mark_terms((lks_matrix){at[1], l->stride[1][2]}, rows, l->depth, masks);
    for (int64_t n = 0; n < rows * lks_div_up(l->depth, LKS_SPARSE_STEPS); n++)
        terms += __builtin_popcountll(masks[n]);
    if (lks_sparse_slots((double)terms / (double)(rows * l->depth), l->depth, LKS_PANEL_WIDTH) > VECTORS)
        return false;
    for (int64_t first = 0; first < l->count[3]; first += LKS_PANEL_WIDTH)
        multiply_marked(l, masks, first, at);
    return true;
}

static void run_call(const lks_tape_call *call, float *const *operands)
{
    if (call->kernel != LKS_KERNEL_PRODUCT || !call->loops.sparse || !skip_zeros(&call->loops, operands))
        lks_dispatch(call, operands);
}

void lks_install_tapes(lks_kernels *kernels)
{
    kernels->tape_runner = run_call;
}
