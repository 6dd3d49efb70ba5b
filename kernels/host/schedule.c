#include "kernels/host/schedule.h"

#include "core/util.h"
#include "kernels/host/tiling.h"

#include <stdlib.h>

int64_t lks_reserve_private(lks_setup *setup, int64_t count)
{
    int64_t offset = setup->private_size;
    setup->private_size += lks_round_up(count, LKS_ALIGN) + LKS_ALIGN;
    return offset;
}

static size_t partial_bytes(const lks_call *call, lks_precision precision)
{
    const lks_op *op = &call->op;
    if (lks_op_is_row_local(op) || !call->kernel->events)
        return 0;
    if (op->kind == LKS_OP_NORM || op->kind == LKS_OP_NORM_GRAD)
        return (2 * (size_t)op->in[0].width + 1) * sizeof(double);
    return (size_t)(op->out[0].positions * op->out[0].stride + op->in[1].width) * lks_real_size(precision);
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
    if (kernels->cache_size > 0 && !lks_tile_schedule(schedule, program, kernels->cache_size, setup))
        return false;
    mark_final_gradients(schedule, plan);

    setup->calls = schedule->call;
    setup->call_count = schedule->call_count;
    setup->events = schedule->tile > 0 ? schedule->tile : program->capacity;
    setup->rounds = kernels->precision == LKS_BF16 && program == &plan->train;
    setup->scores = program == &plan->infer;
    setup->tiled = schedule->tile > 0;
    for (lks_call *call = schedule->call; call < schedule->call + schedule->call_count; call++) {
        if (schedule->tile > 0 && call->op.kind == LKS_OP_OUTER)
            call->kernel = &kernels->outer_by_tiles;
        if (kernels->choose)
            call->kernel = kernels->choose(call, setup);
        call->partial_bytes = partial_bytes(call, kernels->precision);
        if (call->kernel->prepare && !call->kernel->prepare(call, setup))
            return false;
        if (call->partial_bytes > 0)
            call->partial =
                lks_reserve_private(setup, (int64_t)(call->partial_bytes / lks_real_size(kernels->precision)));
    }
    return true;
}

void lks_schedule_free(lks_schedule *schedule)
{
    for (int c = 0; c < schedule->call_count; c++)
        free(schedule->call[c].details);
    free(schedule->call);
}
