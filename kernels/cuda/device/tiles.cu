/* The fused kernel: each block takes a tile of events through a run of row-local operations. For a narrow net that is
 * the whole of the forward and backward passes, recurrences included. */
#include "kernels/cuda/device/products.cuh"
#include "kernels/cuda/device/sets.cuh"

enum { MOST_SHARED_BYTES = LKS_TILE_THREADS * LKS_WIDEST_BAND * sizeof(pack<4>) };

/* Starts a copy that holds no register. One held across an operation is spilled, which waits for the load. */
LKS_DEVICE void fetch(lks_tile_op *to, const lks_tile_op *from)
{
    constexpr int PIECE = alignof(lks_tile_op);
    static_assert(sizeof *to <= PIECE * LKS_TILE_THREADS, "a block reads an operation in one go");
    const unsigned at = threadIdx.x * PIECE;
    if (at < sizeof *to)
        __pipeline_memcpy_async((char *)to + at, (const char *)from + at, PIECE);
    __pipeline_commit();
}

template <bool MULTIPLIES>
LKS_DEVICE void run_op(const lks_tile_op &op, const tile &events, const tile &absent, const lks_tile_run &run,
                       const lks_cursor &cursor)
{
    switch (op.kind) {
    case LKS_TILE_GATHER:
        return gather(op, events, cursor.now);
    case LKS_TILE_PRODUCT:
    case LKS_TILE_WINDOW:
        if constexpr (MULTIPLIES)
            run_product(op, events, run.zeros);
        return;
    case LKS_TILE_REDUCE:
    case LKS_TILE_REDUCE_GRAD:
        return for_each<1>(op, events, [&](int row, int column) { reduce(op, row, column); });
    case LKS_TILE_PACK:
    case LKS_TILE_UNPACK:
        return for_each<1>(op, events, [&](int row, int column) { move_slot(op, row, column); });
    case LKS_TILE_LOSS:
        return add_losses(op, events, run.losses);
    case LKS_TILE_CLEAR:
        return for_each<1>(op, absent, [&](int row, int column) { *address(op.out[0], row, column) = 0; });
    case LKS_TILE_DELIVER:
        if (float *outputs = cursor.now.outputs) {
            for_each<1>(op, events, [&](int row, int column) {
                outputs[(int64_t)row * op.width.value + column] = *address(op.in[0], row, column);
            });
        }
        return;
    default:
        return op.aligned ? run_elements<4>(op, events, cursor.step) : run_elements<1>(op, events, cursor.step);
    }
}

template <bool MULTIPLIES>
static __global__ void __launch_bounds__(LKS_TILE_THREADS, MULTIPLIES ? 1 : LKS_LIGHT_BLOCKS)
    tile_kernel(const lks_cursor *cursor, lks_tile_run run)
{
    /* The next operation is fetched while this one runs. */
    alignas(16) __shared__ lks_tile_op held[2];
    fetch(&held[0], run.ops);
    await_earlier_kernels();

    /* In registers, these would have all that any operation derives from them hoisted out of the loop, and spilled. */
    __shared__ tile events, absent;
    if (threadIdx.x == 0) {
        const int first = blockIdx.x * run.tile, places = min(run.tile, run.capacity - first);
        events = {first, max(0, min(places, cursor->step.rows - first))};
        absent = {first + events.count, places - events.count};
    }
    for (int i = 0; i < run.op_count; i++) {
        __pipeline_wait_prior(0);
        __syncthreads();
        if (i + 1 < run.op_count)
            fetch(&held[(i + 1) % 2], &run.ops[i + 1]);
        run_op<MULTIPLIES>(held[i % 2], events, absent, run, *cursor);
    }
}

cudaError_t lks_prepare_tiles(void)
{
    return cudaFuncSetAttribute((const void *)tile_kernel<true>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                MOST_SHARED_BYTES);
}

cudaError_t lks_launch_tiles(lks_launch_site site, lks_tile_run run)
{
    return launch(site, run.multiplies ? tile_kernel<true> : tile_kernel<false>,
                  (run.capacity + run.tile - 1) / run.tile, LKS_TILE_THREADS, run.shared_bytes,
                  (const lks_cursor *)site.cursor, run);
}
