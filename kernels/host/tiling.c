#include "kernels/host/tiling.h"

#include "core/util.h"

#include <stdlib.h>

enum {
    OPERAND_COUNT = LKS_OP_INPUTS + LKS_OP_OUTPUTS + 1,
    TILE_UNIT = 24,  /* events: whole tiles of the micro-kernel, whatever their height */
    LONG_TILE = 120, /* the least, where the weights do not stay in cache */
    AMORTISED = 4,   /* a tile's activations outweigh by this much the weights that it reads and sums gradients for */
};

/* The calls that use a work buffer, from first to last. */
typedef struct {
    int first, last;
    int64_t event_stride;
    bool moved, per_event;
    int64_t private_offset;
} lifetime;

static bool works_on_images(const lks_op *op)
{
    switch (op->kind) {
    case LKS_OP_CONV:
    case LKS_OP_CONV_DATA:
    case LKS_OP_CONV_FILTER:
    case LKS_OP_POOL:
    case LKS_OP_POOL_GRAD:
    case LKS_OP_TRANSPOSE:
        return true;
    case LKS_OP_MAP:
    case LKS_OP_NORM:
    case LKS_OP_NORM_GRAD:
        return op->in[0].positions > 1 && op->counts.space == LKS_NOWHERE;
    default:
        return false;
    }
}

static void group_images(lks_schedule *schedule)
{
    for (lks_call *run = schedule->call, *stop = run + schedule->call_count, *end; run < stop; run = end) {
        bool gathers_images = run->op.kind == LKS_OP_GATHER && run + 1 < stop && works_on_images(&run[1].op);
        bool open = gathers_images || works_on_images(&run->op);
        for (end = run + 1; open && end < stop && !lks_ends_stage(&end[-1].op) && works_on_images(&end->op);)
            end++;
        run->run_length = open ? (int)(end - run) : 0;
    }
}

static lks_view *operand(lks_op *op, int index)
{
    if (index < LKS_OP_INPUTS)
        return &op->in[index];
    return index < LKS_OP_INPUTS + LKS_OP_OUTPUTS ? &op->out[index - LKS_OP_INPUTS] : &op->slope;
}

/* -1 unless the view is of events' values. */
static int buffer_of(const lks_program *program, const lks_view *view)
{
    if (view->space != LKS_WORK || view->event_stride == 0)
        return -1;
    int low = 0;
    for (int high = program->buffer_count; high - low > 1;) {
        int middle = (low + high) / 2;
        *(program->buffer[middle] <= view->offset ? &low : &high) = middle;
    }
    return low;
}

static void find_lifetimes(lks_schedule *schedule, const lks_program *program, lifetime *lives)
{
    for (int c = 0; c < schedule->call_count; c++) {
        for (int i = 0; i < OPERAND_COUNT; i++) {
            const lks_view *view = operand(&schedule->call[c].op, i);
            int b = buffer_of(program, view);
            if (b >= 0)
                lives[b] = (lifetime){lives[b].event_stride > 0 ? lives[b].first : c, c, view->event_stride};
        }
    }
    int output = buffer_of(program, &program->output);
    if (output >= 0)
        lives[output].last = schedule->call_count;
}

static bool within_run(const lks_schedule *schedule, const lifetime *life)
{
    int start = life->first;
    while (start > 0 && schedule->call[start].run_length == 0)
        start--;
    return life->last < start + schedule->call[start].run_length;
}

static bool within_stage(const lks_schedule *schedule, const lifetime *life)
{
    for (int c = life->first; c < life->last; c++) {
        if (lks_ends_stage(&schedule->call[c].op))
            return false;
    }
    return life->last < schedule->call_count;
}

/* Values that each tile goes through again. Time steps share theirs, so each layer counts once. */
static int64_t product_weights(const lks_schedule *schedule)
{
    int64_t total = 0, reached = 0;
    for (const lks_call *call = schedule->call; call < schedule->call + schedule->call_count; call++) {
        const lks_view *weights = &call->op.weights;
        if (call->op.kind == LKS_OP_PRODUCT && weights->offset >= reached) {
            total += weights->positions * weights->stride;
            reached = weights->offset + weights->positions * weights->stride;
        }
    }
    return total;
}

/* 0 where a thread's whole share is hardly more. */
static int64_t choose_tile(int64_t event_size, int64_t weights, int64_t cache_size, int64_t share)
{
    int64_t events = lks_max(cache_size, AMORTISED * weights) / lks_max(event_size, 1);
    events = lks_max(events / TILE_UNIT * TILE_UNIT, weights > 2 * cache_size ? LONG_TILE : TILE_UNIT);
    return share >= 2 * events ? events : 0;
}

static void move_buffers(lks_schedule *schedule, const lks_program *program, const lifetime *lives)
{
    for (lks_call *call = schedule->call; call < schedule->call + schedule->call_count; call++) {
        for (int i = 0; i < OPERAND_COUNT; i++) {
            lks_view *view = operand(&call->op, i);
            int b = buffer_of(program, view);
            if (b < 0 || !lives[b].moved)
                continue;
            view->space = LKS_PRIVATE;
            view->offset += lives[b].private_offset - program->buffer[b];
            view->event_stride = lives[b].per_event ? 0 : view->event_stride;
        }
    }
}

bool lks_tile_schedule(lks_schedule *schedule, const lks_program *program, int64_t cache_size, lks_setup *setup)
{
    lifetime *lives = calloc((size_t)program->buffer_count + 1, sizeof *lives), *end = lives + program->buffer_count;
    if (!lives)
        return false;
    group_images(schedule);
    find_lifetimes(schedule, program, lives);
    int64_t event_size = 0;
    for (lifetime *life = lives; life < end; life++) {
        life->per_event = life->event_stride > 0 && within_run(schedule, life);
        event_size += life->per_event ? 0 : life->event_stride;
    }
    schedule->tile =
        choose_tile(event_size, product_weights(schedule), cache_size, lks_div_up(program->capacity, setup->threads));
    for (lifetime *life = lives; life < end; life++) {
        life->moved = life->per_event || (life->event_stride > 0 && schedule->tile > 0 && within_stage(schedule, life));
        if (life->moved)
            life->private_offset =
                lks_reserve_private(setup, life->event_stride * (life->per_event ? 1 : schedule->tile));
    }
    move_buffers(schedule, program, lives);
    free(lives);
    return true;
}
