/* The tile kernel's operations that are not products. */
#ifndef LKS_CUDA_ELEMENTS_CUH
#define LKS_CUDA_ELEMENTS_CUH
#include "kernels/cuda/device/common.cuh"

#include "core/maths/dropout.h"
#include "core/maths/loss.h"
#include "core/maths/maps.h"

/* A block's events. */
struct tile {
    int first, count;
};

/* Calls visit(row, column) on every V-th column of the result, spread over the block. */
template <int V, typename Visit> LKS_DEVICE void for_each(const lks_tile_op &op, tile events, Visit visit)
{
    const lks_divisor across = V == 1 ? op.width : op.quads;
    const int positions = (int)op.positions.value, count = events.count * positions * (int)across.value;
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += LKS_TILE_THREADS) {
        division at = divide(i, across);
        visit(events.first * positions + at.whole, at.rest * V);
    }
}

template <int V> LKS_DEVICE void finish(const lks_tile_op &op, int row, int column, pack<V> value)
{
    if (op.bias.values)
        add(value, load<V>(op.bias, 0, column));
    if (op.accumulate)
        add(value, load<V>(op.out[0], row, column));
    const lks_activation activation = op.activation;
    if (op.slope.values) {
        pack<V> at = load<V>(op.slope, row, column);
#pragma unroll
        for (int i = 0; i < V; i++)
            value.v[i] = lks_slope(activation, at.v[i], value.v[i]);
    } else if (activation != LKS_LINEAR) {
#pragma unroll
        for (int i = 0; i < V; i++)
            value.v[i] = lks_activate(activation, value.v[i]);
    }
    store(op.out[0], row, column, value);
}

/* Rows are far apart and seldom cached, so each thread starts several loads before its first store. */
LKS_DEVICE void gather(const lks_tile_op &op, tile events, const lks_queue &queue)
{
    constexpr int AHEAD = 4;
    const int inputs = (int)(op.positions.value * op.width.value), count = events.count * (int)op.items.value;
    const int32_t *picks = queue.picks;
    const float *rows = queue.rows;
    const int64_t row_width = queue.row_width;
    for (int first = threadIdx.x; first < count; first += AHEAD * LKS_TILE_THREADS) {
        float value[AHEAD];
#pragma unroll
        for (int j = 0; j < AHEAD; j++) {
            division at = divide(min(first + j * LKS_TILE_THREADS, count - 1), op.items);
            int event = events.first + at.whole;
            value[j] = *global(rows + (picks ? picks[event] : event) * row_width + at.rest);
        }
#pragma unroll
        for (int j = 0; j < AHEAD; j++) {
            if (first + j * LKS_TILE_THREADS >= count)
                break;
            division at = divide(first + j * LKS_TILE_THREADS, op.items), place = divide(at.rest, op.width);
            int event = events.first + at.whole;
            if (at.rest < inputs)
                *address(op.out[0], event * (int)op.positions.value + place.whole, place.rest) = value[j];
            else
                *address(op.out[1], event, at.rest - inputs) = value[j];
        }
    }
}

/* Calls visit(source row, tap) for each tap of the window of result row `row` that falls inside the image. */
template <typename Visit> LKS_DEVICE void for_each_tap(const lks_tile_op &op, int row, Visit visit)
{
    const division event = divide(row, op.positions), pixel = divide(event.rest, op.image_width);
    for (int i = 0; i < op.down.taps; i++) {
        int y = source_of(op.down, pixel.whole, i);
        for (int j = 0; j < op.across.taps && y >= 0; j++) {
            int x = source_of(op.across, pixel.rest, j);
            if (x >= 0)
                visit(event.whole * op.in_positions + y * op.across.size + x, i * op.across.taps + j);
        }
    }
}

template <int V> LKS_DEVICE void pool(const lks_tile_op &op, int row, int column)
{
    pack<V> best = {}, place = {};
    for_each_tap(op, row, [&](int source, int tap) {
        pack<V> value = load<V>(op.in[0], source, column);
#pragma unroll
        for (int i = 0; i < V; i++) {
            if (tap == 0 || value.v[i] > best.v[i]) {
                best.v[i] = value.v[i];
                place.v[i] = (float)tap;
            }
        }
    });
    store(op.out[0], row, column, best);
    if (op.out[1].values)
        store(op.out[1], row, column, place);
}

template <int V> LKS_DEVICE pack<V> pool_gradient(const lks_tile_op &op, int row, int column)
{
    pack<V> sum = {};
    for_each_tap(op, row, [&](int source, int tap) {
        pack<V> gradient = load<V>(op.in[0], source, column), place = load<V>(op.in[1], source, column);
#pragma unroll
        for (int i = 0; i < V; i++)
            sum.v[i] += place.v[i] == (float)tap ? gradient.v[i] : 0;
    });
    return sum;
}

template <int V> LKS_DEVICE pack<V> transposed(const lks_tile_op &op, int row, int column)
{
    const division at = divide(row, op.positions);
    pack<V> value;
#pragma unroll
    for (int i = 0; i < V; i++)
        value.v[i] = *address(op.in[0], at.whole * op.in_positions + column + i, at.rest);
    return value;
}

template <int V> LKS_DEVICE pack<V> dropped(const lks_tile_op &op, const lks_step &step, int row, int column)
{
    const division at = divide(row, op.positions);
    const lks_mask mask = lks_event_mask(&step, op.stream, at.whole);
    pack<V> value = load<V>(op.in[0], row, column);
#pragma unroll
    for (int i = 0; i < V; i++)
        value.v[i] *= lks_mask_keeps(mask, op.threshold, at.rest * op.width.value + column + i) ? op.gain : 0;
    return value;
}

/* The operations that make one value and finish it. */
template <int V> LKS_DEVICE pack<V> produce(const lks_tile_op &op, const lks_step &step, int row, int column)
{
    switch (op.kind) {
    case LKS_TILE_POOL_GRAD:
        return pool_gradient<V>(op, row, column);
    case LKS_TILE_TRANSPOSE:
        return transposed<V>(op, row, column);
    case LKS_TILE_DROPOUT:
        return dropped<V>(op, step, row, column);
    default:
        return load<V>(op.out[0], row, column);
    }
}

template <int V, lks_map MAP, int INPUTS, int OUTPUTS> LKS_DEVICE void map(const lks_tile_op &op, tile events)
{
    for_each<V>(op, events, [&](int row, int column) {
        reread_tables();
        pack<V> in[INPUTS], out[OUTPUTS];
        /* The one map that would make something of a padded row's zero gradient. */
        if (MAP == LKS_MAP_NORMALISE_GRAD && op.counts.values) {
            const division at = divide(row, op.positions);
            if (at.rest >= (int)*address(op.counts, at.whole, 0))
                return store(op.out[0], row, column, pack<V>{});
        }
#pragma unroll
        for (int k = 0; k < INPUTS; k++)
            in[k] = load<V>(op.in[k], row, column);
#pragma unroll
        for (int i = 0; i < V; i++) {
            float argument[LKS_OP_INPUTS] = {}, result[LKS_OP_OUTPUTS];
#pragma unroll
            for (int k = 0; k < INPUTS; k++)
                argument[k] = in[k].v[i];
            lks_apply_map(MAP, op.activation, argument, result);
#pragma unroll
            for (int k = 0; k < OUTPUTS; k++)
                out[k].v[i] = result[k];
        }
#pragma unroll
        for (int k = 0; k < OUTPUTS; k++) {
            if (op.out[k].values)
                store(op.out[k], row, column, out[k]);
        }
    });
}

/* Maps with more operands have enough loads in flight without taking four values of each, and lack the registers. */
enum { MOST_QUAD_OPERANDS = 7 };

template <int V> LKS_DEVICE void run_map(const lks_tile_op &op, tile events)
{
#define MAP_CASE(name, inputs, outputs)                                                                                \
    case LKS_MAP_##name:                                                                                               \
        return map<(inputs) + (outputs) <= MOST_QUAD_OPERANDS ? V : 1, LKS_MAP_##name, inputs, outputs>(op, events);
    switch (op.map) {
        LKS_MAPS(MAP_CASE)
    default:
        return;
    }
#undef MAP_CASE
}

template <int V> LKS_DEVICE void run_elements(const lks_tile_op &op, tile events, const lks_step &step)
{
    if (op.kind == LKS_TILE_MAP)
        run_map<V>(op, events);
    else if (op.kind == LKS_TILE_POOL)
        for_each<V>(op, events, [&](int row, int column) { pool<V>(op, row, column); });
    else
        for_each<V>(op, events,
                    [&](int row, int column) { finish(op, row, column, produce<V>(op, step, row, column)); });
}

/* Gives each of the block's threads some of the outputs, and returns this one's sum. */
template <int V> LKS_DEVICE float share_of_losses(const lks_tile_op &op, tile events)
{
    float sum = 0;
    for_each<V>(op, events, [&](int event, int column) {
        const pack<V> z = load<V>(op.in[0], event, column), target = load<V>(op.in[1], event, column);
        const float weight = *address(op.in[2], event, 0) / (float)op.depth;
        pack<V> slope;
#pragma unroll
        for (int i = 0; i < V; i++) {
            sum += weight * lks_output_loss(op.loss, z.v[i], target.v[i], &slope.v[i]);
            slope.v[i] *= weight;
        }
        if (op.out[0].values)
            store(op.out[0], event, column, slope);
    });
    return sum;
}

/* The tile's whole loss goes to the place of its first event, summed in a fixed order. */
LKS_DEVICE void add_wide_losses(const lks_tile_op &op, tile events, double *losses)
{
    enum { GROUPS = 32 };
    __shared__ float shares[LKS_TILE_THREADS];
    __shared__ double groups[GROUPS];
    shares[threadIdx.x] = op.aligned ? share_of_losses<4>(op, events) : share_of_losses<1>(op, events);
    __syncthreads();
    double sum = 0;
    if (threadIdx.x < GROUPS) {
#pragma unroll 4
        for (int i = threadIdx.x; i < LKS_TILE_THREADS; i += GROUPS)
            sum += (double)shares[i];
        groups[threadIdx.x] = sum;
    }
    __syncthreads();
    if (threadIdx.x == 0 && events.count > 0) {
#pragma unroll 4
        for (int i = 1; i < GROUPS; i++)
            sum += groups[i];
        losses[events.first] += sum;
    }
}

LKS_DEVICE void add_losses(const lks_tile_op &op, tile events, double *losses)
{
    enum { FEWEST_SHARED_TARGETS = 4 };
    if (op.task == LKS_REGRESSION && op.depth >= FEWEST_SHARED_TARGETS)
        return add_wide_losses(op, events, losses);
    for (int event = events.first + threadIdx.x; event < events.first + events.count; event += LKS_TILE_THREADS) {
        double before = losses[event];
        float *gradient = op.out[0].values ? address(op.out[0], event, 0) : nullptr;
        losses[event] =
            before + (double)lks_event_loss(op.loss, op.task, address(op.in[0], event, 0), op.depth,
                                            address(op.in[1], event, 0), *address(op.in[2], event, 0), gradient);
    }
}

#endif
