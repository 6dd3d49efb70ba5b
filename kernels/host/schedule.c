#include "kernels/host/schedule.h"

#include "core/util.h"

#include <stdlib.h>

enum { OPERAND_COUNT = LKS_OP_INPUTS + LKS_OP_OUTPUTS + 1 };

int64_t lks_reserve_private(lks_setup *setup, int64_t count)
{
    int64_t offset = setup->private_size;
    setup->private_size += lks_round_up(count, LKS_ALIGN) + LKS_ALIGN;
    return offset;
}

size_t lks_partial_bytes(const lks_op *op, lks_precision precision)
{
    if (op->kind == LKS_OP_CONV_FILTER)
        return (size_t)((op->out[0].positions + 1) * op->out[0].stride) * lks_real_size(precision);
    return op->kind == LKS_OP_NORM || op->kind == LKS_OP_NORM_GRAD ? (2 * (size_t)op->in[0].width + 1) * sizeof(double)
                                                                   : 0;
}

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

static lks_view *operand(lks_op *op, int index)
{
    if (index < LKS_OP_INPUTS)
        return &op->in[index];
    return index < LKS_OP_INPUTS + LKS_OP_OUTPUTS ? &op->out[index - LKS_OP_INPUTS] : &op->slope;
}

static bool within(const lks_view *view, lks_view buffer)
{
    return view->space == LKS_WORK && view->offset >= buffer.offset &&
           view->offset < buffer.offset + buffer.event_stride;
}

/* A buffer that lives and dies within a run needs room for one event, which then never leaves the cache. */
static void keep_in_cache(lks_schedule *schedule, const lks_program *program, int first, int last, lks_view buffer,
                          lks_setup *setup)
{
    bool whole = buffer.positions == 1 || buffer.width == buffer.stride;
    if (buffer.space != LKS_WORK || buffer.event_stride == 0 || !whole || within(&program->output, buffer))
        return;
    for (int c = 0; c < schedule->call_count; c++) {
        for (int i = 0; i < OPERAND_COUNT; i++) {
            if ((c < first || c >= last) && within(operand(&schedule->call[c].op, i), buffer))
                return;
        }
    }
    int64_t offset = lks_reserve_private(setup, buffer.event_stride);
    for (int c = first; c < last; c++) {
        for (int i = 0; i < OPERAND_COUNT; i++) {
            lks_view *view = operand(&schedule->call[c].op, i);
            if (within(view, buffer))
                *view = (lks_view){LKS_PRIVATE, view->positions, view->width, offset + view->offset - buffer.offset,
                                   0,           view->stride};
        }
    }
}

static void group_images(lks_schedule *schedule, const lks_program *program, lks_setup *setup)
{
    for (int first = 0, last = 0; first<schedule->call_count; first = last> first ? last : first + 1) {
        last = first;
        /* What follows batch norm's sums needs all of them. */
        for (bool open = true; open && last < schedule->call_count && works_on_images(&schedule->call[last].op); last++)
            open = schedule->call[last].op.kind != LKS_OP_NORM && schedule->call[last].op.kind != LKS_OP_NORM_GRAD;
        schedule->call[first].run_length = last - first;
        for (int c = first; c < last; c++)
            keep_in_cache(schedule, program, first, last, schedule->call[c].op.out[0], setup);
    }
}

/* The backward pass finishes the layers from last to first, and the weights lie in the layers' order. */
static void mark_final_gradients(lks_schedule *schedule, const lks_plan *plan)
{
    int node = -1;
    for (int c = schedule->call_count - 1; c >= 0; c--) {
        lks_call *call = &schedule->call[c];
        call->final_from = -1;
        if (lks_op_is_row_local(&call->op) || call->op.kind == LKS_OP_NORM || call->op.node == node)
            continue;
        node = call->op.node;
        for (int s = plan->span_count - 1; s >= 0 && plan->span[s].node >= node; s--)
            call->final_from = plan->span[s].offset;
    }
}

bool lks_schedule_build(lks_schedule *schedule, const lks_plan *plan, const lks_program *program,
                        const lks_kernels *kernels, lks_setup *setup)
{
    schedule->call = calloc((size_t)program->op_count + 1, sizeof *schedule->call);
    if (!schedule->call)
        return false;
    schedule->call_count = program->op_count;
    for (int c = 0; c < program->op_count; c++)
        schedule->call[c] = (lks_call){.op = program->op[c], .kernel = &kernels->kernel[program->op[c].kind]};
    if (kernels->tiles)
        group_images(schedule, program, setup);
    mark_final_gradients(schedule, plan);

    setup->calls = schedule->call;
    setup->call_count = schedule->call_count;
    setup->capacity = program->capacity;
    for (lks_call *call = schedule->call; call < schedule->call + schedule->call_count; call++) {
        size_t bytes = lks_partial_bytes(&call->op, kernels->precision);
        if (bytes > 0)
            call->partial = lks_reserve_private(setup, (int64_t)(bytes / lks_real_size(kernels->precision)));
        if (call->kernel->prepare && !call->kernel->prepare(call, setup))
            return false;
    }
    return true;
}

void lks_schedule_free(lks_schedule *schedule)
{
    for (int c = 0; c < schedule->call_count; c++)
        free(schedule->call[c].details);
    free(schedule->call);
}
