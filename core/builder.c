#include "core/builder.h"

#include "core/util.h"

#include <stdlib.h>

lks_form lks_flat_form(int64_t width)
{
    return (lks_form){1, width, 1};
}

lks_form lks_image_form(lks_shape shape)
{
    lks_shape image = lks_shape_as_image(shape);
    int64_t pixels = image.dim[1] * image.dim[2];
    return (lks_form){pixels, image.dim[0], pixels > 1 ? image.dim[0] : 1};
}

/* Rows that lie a multiple of 1 KiB apart would crowd into a few cache sets. */
static int64_t padded(int64_t width)
{
    int64_t stride = lks_round_up(width, LKS_ALIGN);
    return stride % 256 == 0 ? stride + LKS_ALIGN : stride;
}

/* Arrays grow when their count reaches a power of two. */
static void *with_room(lks_builder *b, void *items, int count, size_t size)
{
    if (b->failed || (count & (count - 1)) != 0)
        return items;
    void *grown = realloc(items, (size_t)lks_max(2 * (int64_t)count, 1) * size);
    b->failed = !grown;
    return grown ? grown : items;
}

static lks_view reserve(lks_builder *b, lks_view view, int64_t count)
{
    view.offset = b->plan->size[view.space];
    b->plan->size[view.space] += lks_round_up(count, LKS_ALIGN);
    if (view.space == LKS_WORK) {
        lks_program *program = b->program;
        program->buffer = with_room(b, program->buffer, program->buffer_count, sizeof *program->buffer);
        if (!b->failed)
            program->buffer[program->buffer_count++] = view.offset;
    }
    return view;
}

lks_view lks_reserve_weights(lks_builder *b, int64_t rows, int64_t columns)
{
    lks_plan *plan = b->plan;
    int64_t stride = padded(columns);
    lks_view view =
        reserve(b, (lks_view){LKS_WEIGHTS, (int32_t)rows, (int32_t)columns, .stride = stride}, rows * stride);
    plan->span = with_room(b, plan->span, plan->span_count, sizeof *plan->span);
    if (!b->failed)
        plan->span[plan->span_count++] = (lks_span){view.offset, rows * stride, b->node};
    return view;
}

lks_view lks_reserve_vector(lks_builder *b, int64_t width)
{
    return lks_position(lks_reserve_weights(b, 1, width), 0);
}

lks_view lks_reserve_statistics(lks_builder *b, int64_t width)
{
    return reserve(b, (lks_view){.space = LKS_STATISTICS, 1, (int32_t)width}, width);
}

void lks_bind_matrix(lks_builder *b, int param, lks_view block, int64_t channels)
{
    b->plan->placement[b->node][param] = (lks_placement){block.space, block.offset, block.stride, channels, 1};
}

void lks_bind_row(lks_builder *b, int param, lks_view block, int64_t channels)
{
    b->plan->placement[b->node][param] = (lks_placement){block.space, block.offset, 1, channels, 1};
}

void lks_bind_mirror(lks_builder *b, int param, lks_view block)
{
    b->plan->placement[b->node][param] = (lks_placement){block.space, block.offset, 1, 1, block.stride};
}

lks_view lks_gradient_of(lks_view weights)
{
    weights.space = LKS_GRADIENT;
    return weights;
}

static lks_view work(lks_builder *b, int64_t positions, int64_t width, int64_t stride)
{
    lks_view view = {LKS_WORK, (int32_t)positions, (int32_t)width, .event_stride = positions * stride,
                     .stride = stride};
    return reserve(b, view, view.event_stride * b->program->capacity);
}

lks_view lks_work(lks_builder *b, int64_t positions, int64_t width)
{
    return work(b, positions, width, positions > 1 ? width : padded(width));
}

lks_view lks_padded_work(lks_builder *b, int64_t positions, int64_t width)
{
    return work(b, positions, width, padded(width));
}

lks_view lks_work_like(lks_builder *b, lks_view other)
{
    return reserve(b, other, other.event_stride * b->program->capacity);
}

lks_view lks_shared_work(lks_builder *b, int64_t width)
{
    return reserve(b, (lks_view){.space = LKS_WORK, 1, (int32_t)width}, width);
}

lks_value lks_new_value(lks_builder *b, lks_form form, bool with_gradient, lks_activation activation)
{
    lks_value value = {.view = lks_work(b, form.positions, form.width), .activation = activation};
    if (with_gradient && b->training)
        value.gradient = lks_work(b, form.positions, form.width);
    return value;
}

lks_view lks_reshaped(lks_view view, lks_form form)
{
    view.positions = (int32_t)form.positions;
    view.width = (int32_t)form.width;
    view.stride = form.positions > 1 ? form.width : view.event_stride;
    return view;
}

lks_view lks_columns(lks_view view, int64_t first, int64_t width)
{
    view.offset += first;
    view.width = (int32_t)width;
    return view;
}

lks_view lks_position(lks_view view, int64_t position)
{
    view.offset += position * view.stride;
    view.positions = 1;
    view.stride = view.event_stride;
    return view;
}

lks_op lks_copy_op(lks_view from, lks_view to)
{
    return (lks_op){.kind = LKS_OP_MAP, .map = LKS_MAP_ACTIVATE, .in = {from}, .out = {to}};
}

void lks_emit(lks_builder *b, lks_op op)
{
    lks_program *program = b->program;
    op.node = b->node;
    if (b->set.slots > 0) {
        op.counts = b->set.counts;
        op.slots = b->set.slots;
    }
    program->op = with_room(b, program->op, program->op_count, sizeof op);
    if (!b->failed)
        program->op[program->op_count++] = op;
}

void lks_emit_gradient(lks_builder *b, lks_op op, const lks_value *value)
{
    if (value->gradient.space == LKS_NOWHERE)
        return;
    bool fuses = op.kind == LKS_OP_PRODUCT || op.kind == LKS_OP_CONV_DATA || op.kind == LKS_OP_DROPOUT;
    op.out[0] = value->gradient;
    if (fuses && value->activation != LKS_LINEAR) {
        op.slope = value->view;
        op.activation = value->activation;
    }
    lks_emit(b, op);
    if (!fuses && value->activation != LKS_LINEAR)
        lks_emit_slope(b, value->gradient, value);
}

void lks_emit_slope(lks_builder *b, lks_view gradient, const lks_value *value)
{
    if (value->gradient.space != LKS_NOWHERE)
        lks_emit(b, (lks_op){.kind = LKS_OP_MAP,
                             .map = LKS_MAP_SLOPE,
                             .activation = value->activation,
                             .in = {gradient, value->view},
                             .out = {value->gradient}});
}
