/* Shares the weight gradients of many layers among the blocks of one launch.
 *
 * A block sums a patch of one matrix. Where the patches are too few to fill the GPU, the rows are cut into parts too:
 * the first part's sums go to the gradient, and the others' to extras, which the update adds in a fixed order. */
#include "kernels/cuda/schedule/scheduler.h"

#include <stdlib.h>

enum { WIDEST_PATCH = 64, FEWEST_ROWS_A_THREAD = 8, BLOCKS_A_PROCESSOR = 4, MOST_PARTS = 1024 };
/* Small patches need fewer parts, but read their inputs more often. */
enum { FEWEST_LANES = 16, FEWEST_LANES_IF_LARGE = 64, LARGE = 1 << 20 };

typedef LKS_LIST(lks_outer_block) block_list;

typedef struct {
    int64_t down, across; /* in groups of four */
    int64_t parts;
} cut;

static int32_t weight_rows(const lks_op *op)
{
    return op->out[0].space != LKS_NOWHERE ? op->out[0].positions : 0;
}

static int64_t summed_rows(const lks_scheduler *s, const lks_op *op)
{
    return (int64_t)s->pass->capacity * op->in[1].positions;
}

static int64_t quads(int64_t values)
{
    return lks_max(lks_div_up(values, 4), 1);
}

/* The rows that all threads together must visit. */
static int64_t visits(const lks_scheduler *s, const lks_op *op)
{
    return summed_rows(s, op) * quads(weight_rows(op)) * quads(op->in[1].width);
}

/* The size of the fewest equal pieces that are no larger than `most`. */
static int64_t piece(int64_t total, int64_t most)
{
    return lks_div_up(total, lks_div_up(total, most));
}

static cut choose_cut(const lks_scheduler *s, const lks_op *op, int64_t rows_a_thread)
{
    int64_t down = quads(weight_rows(op)), across = quads(op->in[1].width);
    int64_t sharers = lks_div_up(summed_rows(s, op), rows_a_thread);
    int64_t fewest = visits(s, op) >= LARGE ? FEWEST_LANES_IF_LARGE : FEWEST_LANES;
    cut c = {piece(down, WIDEST_PATCH / 4), piece(across, WIDEST_PATCH / 4), 1};
    while (c.down * c.across > fewest && LKS_OUTER_THREADS / (c.down * c.across) < sharers) {
        if (c.down >= c.across)
            c.down = piece(down, lks_div_up(c.down, 2));
        else
            c.across = piece(across, lks_div_up(c.across, 2));
    }
    c.parts = lks_min(lks_div_up(sharers, LKS_OUTER_THREADS / (c.down * c.across)), MOST_PARTS);
    return c;
}

static int span_of(const lks_plan *plan, const lks_view *view)
{
    int span = plan->span_count - 1;
    while (plan->span[span].offset > view->offset)
        span--;
    return span;
}

/* Where a part's sums go. */
static lks_matrix target(const lks_scheduler *s, const lks_view *view, int64_t part)
{
    if (part == 0 || view->space == LKS_NOWHERE)
        return lks_matrix_of(s->replica, view);
    const lks_plan *plan = s->replica->plan;
    int index = span_of(plan, view);
    const lks_span *span = &plan->span[index];
    return (lks_matrix){s->extras[index].values + (part - 1) * span->count + view->offset - span->offset, view->stride};
}

static lks_outer_block whole_sum(const lks_scheduler *s, const lks_op *op)
{
    lks_outer_block block = {.x = lks_matrix_of(s->replica, &op->in[0]),
                             .dy = lks_matrix_of(s->replica, &op->in[1]),
                             .positions = lks_divisor_of(op->in[1].positions),
                             .windowed = op->kind == LKS_OP_CONV_FILTER,
                             .image_width = lks_divisor_of(op->window.out_w),
                             .channels = lks_divisor_of(op->in[0].width)};
    lks_window_axes(&op->window, false, &block.down, &block.across);
    block.aligned_dy = lks_is_aligned(block.dy);
    block.aligned_x = lks_is_aligned(block.x) && (!block.windowed || op->in[0].width % 4 == 0);
    return block;
}

static void add_blocks(lks_scheduler *s, block_list *blocks, const lks_op *op, cut c)
{
    lks_outer_block block = whole_sum(s, op);
    int32_t rows = weight_rows(op), columns = op->in[1].width;
    for (int64_t part = 0; part < c.parts && lks_device_ok(s->device); part++) {
        block.first = (int32_t)lks_share_start(summed_rows(s, op), part, c.parts);
        block.last = (int32_t)lks_share_start(summed_rows(s, op), part + 1, c.parts);
        block.weights = target(s, &op->out[0], part);
        for (block.row = 0; block.row < lks_max(rows, 1); block.row += 4 * (int32_t)c.down) {
            block.rows = (int32_t)lks_min(4 * c.down, rows - block.row);
            block.bias = block.row == 0 ? target(s, &op->out[1], part).values : nullptr;
            for (block.column = 0; block.column < columns; block.column += 4 * (int32_t)c.across) {
                block.columns = (int32_t)lks_min(4 * c.across, columns - block.column);
                LKS_PUSH(s->device, *blocks, block);
            }
        }
    }
}

/* Several operations may share a span. Where one has fewer parts, its other extras stay zero. */
static void reserve_extras(lks_scheduler *s, int64_t rows_a_thread)
{
    const lks_plan *plan = s->replica->plan;
    for (const lks_op *op = s->outers.at; op < s->outers.at + s->outers.count; op++) {
        for (const lks_view *view = op->out; view < op->out + 2; view++) {
            if (view->space == LKS_NOWHERE)
                continue;
            lks_extras *extras = &s->extras[span_of(plan, view)];
            extras->count = (int32_t)lks_max(extras->count, choose_cut(s, op, rows_a_thread).parts - 1);
        }
    }
    for (int span = 0; span < plan->span_count; span++) {
        lks_extras *extras = &s->extras[span];
        if (extras->count > 0 && !extras->values)
            extras->values =
                lks_device_allocate(s->device, (size_t)(extras->count * plan->span[span].count) * sizeof(float));
    }
}

void lks_close_outers(lks_scheduler *s, lks_lane lane)
{
    if (s->outers.count == 0)
        return;
    int64_t total = 0, threads = (int64_t)s->processors * BLOCKS_A_PROCESSOR * LKS_OUTER_THREADS;
    for (int i = 0; i < s->outers.count; i++)
        total += visits(s, &s->outers.at[i]);
    int64_t rows_a_thread = lks_max(lks_div_up(total, threads), FEWEST_ROWS_A_THREAD);
    reserve_extras(s, rows_a_thread);
    block_list blocks = {};
    for (const lks_op *op = s->outers.at; op < s->outers.at + s->outers.count; op++)
        add_blocks(s, &blocks, op, choose_cut(s, op, rows_a_thread));
    size_t bytes = (size_t)blocks.count * sizeof(lks_outer_block);
    lks_add_stage(
        s, &(lks_stage){LKS_STAGE_OUTER, lane, blocks.count, .blocks = lks_device_upload(s->device, blocks.at, bytes)});
    free(blocks.at);
    s->outers.count = 0;
}
