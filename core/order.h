/* Which rows validate, and the order in which the others train. Neither depends on ranks, files or memory. */
#ifndef LKS_CORE_ORDER_H
#define LKS_CORE_ORDER_H
#include "core/random.h"

/* A keyed permutation of 0 to count - 1 that needs no table. */
typedef struct {
    int64_t count;
    int low_bits, high_bits;
    uint32_t key[4];
} lks_permutation;

lks_permutation lks_permutation_make(int64_t count, lks_bits key);
int64_t lks_permute(const lks_permutation *permutation, int64_t index);

/* The events are cut into as many runs as there are validation events, and one of each run is drawn. */
typedef struct {
    uint64_t seed;
    int64_t events, validation_events;
} lks_split;

/* The event that is validation row `index`; they rise. Past the last one it is `events`. */
int64_t lks_split_validation_event(const lks_split *split, int64_t index);
/* How many validation events lie before training row `index`. */
int64_t lks_split_held_before(const lks_split *split, int64_t index);

enum { LKS_WINDOW_SLOTS = 64 };

/* A batch has one row from each lane. A lane is a run of the training rows, and a slot is a place in a lane. Every lane
 * has `slots` rows, and the long ones have one more, for the short last batch. */
typedef struct {
    uint64_t seed;
    int64_t rows, slots;
    int32_t lanes;
    int window_slots, block_slots;
    bool unshuffled; /* step s of every epoch takes slot s of each lane */
} lks_order;

lks_order lks_order_make(uint64_t seed, int64_t rows, int32_t batch_size);
int64_t lks_order_steps(const lks_order *order);
/* The lane's first row; `lane` may be order->lanes. */
int64_t lks_lane_start(const lks_order *order, int32_t lane);

/* An epoch takes the slots in shuffled blocks, a window of them at a time. Each lane goes round the window from a place
 * of its own, so batches are made of other rows in each epoch. */
typedef struct {
    int phase;
    int64_t epoch, number, first_step;
    int slot_count;                     /* that every lane has */
    int step_count;                     /* one more where the window ends in the short batch */
    int64_t slot[LKS_WINDOW_SLOTS + 1]; /* step_count of them */
} lks_slot_window;

/* The window that holds a step. */
lks_slot_window lks_order_window(const lks_order *order, int phase, int64_t epoch, int64_t step);
/* For each of `count` lanes, the entry of window->slot that it starts from. It takes the next entry in each step, and
 * wraps at slot_count, or at step_count if it is long. */
void lks_window_starts(const lks_order *order, const lks_slot_window *window, int32_t first_lane, int32_t count,
                       int32_t *starts);

#endif
