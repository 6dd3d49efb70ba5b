#include "core/order.h"

#include "core/util.h"

lks_permutation lks_permutation_make(int64_t count, lks_bits key)
{
    /* Halves of very few bits would favour some of the permutations. */
    int bits = 8;
    while (INT64_C(1) << bits < count)
        bits++;
    return (lks_permutation){count, bits / 2, bits - bits / 2, {key.word[0], key.word[1], key.word[2], key.word[3]}};
}

static uint64_t scramble(uint64_t half, uint32_t key, int bits)
{
    uint64_t mixed = (half + key) * UINT64_C(0x9e3779b97f4a7c15);
    return (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93) >> (64 - bits);
}

/* A Feistel network over the next power of two, repeated until it lands below the count. */
int64_t lks_permute(const lks_permutation *p, int64_t index)
{
    uint64_t low = (uint64_t)index & ((UINT64_C(1) << p->low_bits) - 1), high = (uint64_t)index >> p->low_bits;
    do {
        for (int round = 0; round < 4; round += 2) {
            low ^= scramble(high, p->key[round], p->low_bits);
            high ^= scramble(low, p->key[round + 1], p->high_bits);
        }
        index = (int64_t)(high << p->low_bits | low);
    } while (index >= p->count);
    return index;
}

static int64_t run_start(const lks_split *split, int64_t run)
{
    return (int64_t)((unsigned __int128)run * (uint64_t)split->events / (uint64_t)split->validation_events);
}

int64_t lks_split_validation_event(const lks_split *split, int64_t index)
{
    if (index >= split->validation_events)
        return split->events;
    lks_bits bits = lks_random(split->seed, LKS_DRAW_SPLIT, 0, 0, (uint64_t)index);
    uint64_t draw = (uint64_t)bits.word[0] << 32 | bits.word[1];
    int64_t start = run_start(split, index), length = run_start(split, index + 1) - start;
    return start + (int64_t)((unsigned __int128)draw * (uint64_t)length >> 64);
}

int64_t lks_split_held_before(const lks_split *split, int64_t index)
{
    int64_t low = 0, high = split->validation_events;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (lks_split_validation_event(split, middle) - middle <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

lks_order lks_order_make(uint64_t seed, int64_t rows, int32_t batch_size)
{
    enum { WINDOW_ROWS = 1 << 17, BLOCKS_IN_WINDOW = 8, MANY_WINDOWS = 64 };
    lks_order order = {.seed = seed, .rows = rows, .slots = rows / batch_size, .lanes = batch_size};
    order.window_slots = LKS_WINDOW_SLOTS;
    while (order.window_slots > BLOCKS_IN_WINDOW && (int64_t)order.window_slots * batch_size > WINDOW_ROWS)
        order.window_slots /= 2;
    /* Blocks make longer reads, which matters only on large data. */
    order.block_slots = order.slots >= MANY_WINDOWS * order.window_slots ? order.window_slots / BLOCKS_IN_WINDOW : 1;
    return order;
}

int64_t lks_order_steps(const lks_order *order)
{
    return lks_div_up(order->rows, order->lanes);
}

int64_t lks_lane_start(const lks_order *order, int32_t lane)
{
    return lks_share_start(order->rows, lane, order->lanes);
}

lks_slot_window lks_order_window(const lks_order *order, int phase, int64_t epoch, int64_t step)
{
    int64_t last = lks_max(order->slots - 1, 0) / order->window_slots, block = order->block_slots;
    lks_slot_window window = {.phase = phase, .epoch = epoch, .number = lks_min(step / order->window_slots, last)};
    window.first_step = window.number * order->window_slots;
    window.slot_count = (int)lks_min(order->window_slots, order->slots - window.first_step);
    window.step_count = window.number == last ? (int)(lks_order_steps(order) - window.first_step) : window.slot_count;
    lks_permutation blocks = lks_permutation_make(
        order->slots / block, lks_random(order->seed, LKS_DRAW_SLOTS, (uint32_t)phase, (uint32_t)epoch, 0));
    for (int i = 0; i < window.step_count; i++) {
        int64_t place = window.first_step + i;
        if (order->unshuffled || place / block >= blocks.count)
            window.slot[i] = place;
        else
            window.slot[i] = i % block ? window.slot[i - 1] + 1 : lks_permute(&blocks, place / block) * block;
    }
    return window;
}

void lks_window_starts(const lks_order *order, const lks_slot_window *window, int32_t first_lane, int32_t count,
                       int32_t *starts)
{
    enum { LANES_IN_DRAW = 8 };
    lks_bits bits = {};
    for (int32_t lane = first_lane; lane < first_lane + count; lane++) {
        if (lane == first_lane || lane % LANES_IN_DRAW == 0) {
            int64_t draw = window->number * lks_div_up(order->lanes, LANES_IN_DRAW) + lane / LANES_IN_DRAW;
            bits = lks_random(order->seed, LKS_DRAW_LANES, (uint32_t)window->phase, (uint32_t)window->epoch,
                              (uint64_t)draw);
        }
        int length = window->slot_count;
        if (window->step_count > length)
            length += (int)(lks_lane_start(order, lane + 1) - lks_lane_start(order, lane) - order->slots);
        uint32_t fraction = bits.word[lane % LANES_IN_DRAW / 2] >> (lane % 2 * 16) & 0xffff;
        starts[lane - first_lane] = order->unshuffled ? 0 : (int32_t)(fraction * (uint32_t)length >> 16);
    }
}
