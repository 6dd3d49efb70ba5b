/* Walks a program. Row-local operations gather in a run, which becomes one kernel when something must see all rows: a
 * batch norm's sums, or a library's product. Narrow layers' weight gradients gather too, until the end. */
#include "kernels/cuda/schedule/schedule.h"

#include "kernels/cuda/schedule/scheduler.h"

#include <stdlib.h>
#include <string.h>

enum { NORM_LANES = 16, NORM_ROWS_A_THREAD = 8 };

static void add_norm(lks_scheduler *s, const lks_op *op)
{
    lks_gpu_replica *replica = s->replica;
    int64_t width = op->in[0].width, rows = (int64_t)s->pass->capacity * op->in[0].positions;
    lks_stage stage = {LKS_STAGE_NORM, .phases = LKS_NORM_APPLY, .norm = {.op = *op}};
    lks_norm_job *job = &stage.norm;
    memcpy(job->space, replica->space, sizeof job->space);
    job->a = lks_matrix_of(replica, &op->in[0]);
    job->b = lks_matrix_of(replica, &op->in[op->kind == LKS_OP_NORM_GRAD]);
    job->counts = lks_matrix_of(replica, &op->counts);
    job->lanes = (int32_t)lks_min(width, NORM_LANES);
    int64_t groups = lks_div_up(width, job->lanes);
    job->parts = (int32_t)lks_min(lks_div_up(rows, LKS_NORM_THREADS / job->lanes * NORM_ROWS_A_THREAD),
                                  lks_div_up(2 * (int64_t)s->processors, groups));
    job->partial = lks_device_allocate(s->device, (size_t)((job->parts + 1) * 2 * width + 1) * sizeof(double));
    job->sums = job->partial ? job->partial + 2 * width * job->parts : nullptr;
    job->arrivals = lks_device_allocate(s->device, (size_t)groups * sizeof(unsigned));

    lks_close_run(s);
    if (op->norm.global && replica->peers.reducer) {
        lks_add_stage(s, &(lks_stage){LKS_STAGE_NORM, .phases = LKS_NORM_SUM, .norm = *job});
        if (!replica->peers.nccl) /* the graph ends here */
            lks_add_link(s, LKS_MAIN_LANE, LKS_SIDE_LANE);
        lks_add_stage(s, &(lks_stage){LKS_STAGE_SUM, .sum = {job->sums, 2 * width + 1, true}});
    } else if (!op->norm.frozen) {
        stage.phases |= LKS_NORM_SUM;
    }
    lks_add_stage(s, &stage);
}

static bool makes_weight_gradient(const lks_op *op)
{
    return op->kind == LKS_OP_OUTER || op->kind == LKS_OP_CONV_FILTER;
}

static bool ends_its_layers_gradients(const lks_op *op, const lks_op *end)
{
    for (const lks_op *later = op + 1; later < end && later->node == op->node; later++) {
        if (!lks_op_is_row_local(later))
            return false;
    }
    return true;
}

static void add_weight_gradient(lks_scheduler *s, const lks_op *op, const lks_op *end)
{
    lks_op rest = *op;
    bool wide = lks_try_library(s, op);
    if (wide)
        rest.out[0].space = LKS_NOWHERE;
    if (!wide || op->out[1].space != LKS_NOWHERE)
        LKS_PUSH(s->device, s->outers, rest);
    /* The run is broken here in any case, and a wide layer's gradient is worth a message of its own. */
    if (wide && s->replica->peers.nccl && ends_its_layers_gradients(op, end))
        lks_add_bucket(s, op->node);
}

/* Kernels count rows in an int. */
static void check_rows(lks_scheduler *s, const lks_op *op)
{
    int64_t positions = lks_max(op->in[0].positions, makes_weight_gradient(op) ? 0 : op->out[0].positions);
    if (positions * s->pass->capacity > INT32_MAX / 2)
        lks_device_fail(s->device, LKS_ERR_INPUT,
                        "%d events of %lld pixels or time steps are too many for one GPU; use a smaller BatchSize",
                        s->pass->capacity, (long long)positions);
}

static void add_ops(lks_scheduler *s, const lks_op *first, const lks_op *end)
{
    /* A frozen norm needs no rows, so it goes first and breaks no run. */
    for (const lks_op *op = first; op < end; op++) {
        check_rows(s, op);
        if (op->norm.frozen)
            add_norm(s, op);
    }
    for (const lks_op *op = first; op < end && lks_device_ok(s->device); op++) {
        if (makes_weight_gradient(op))
            add_weight_gradient(s, op, end);
        else if (!lks_op_is_row_local(op) && !op->norm.frozen)
            add_norm(s, op);
        else if (lks_op_is_row_local(op) && !lks_try_library(s, op))
            lks_run_op(s, op);
    }
}

void lks_schedule_pass(lks_gpu_replica *replica, const lks_program *program, lks_pass *pass)
{
    lks_device *device = &replica->device;
    if (program->op_count == 0 || !lks_device_ok(device))
        return;
    const lks_plan *plan = replica->plan;
    lks_scheduler s = {replica, device, pass, device->properties.multiProcessorCount, .open_spans = plan->span_count};
    s.extras = lks_device_calloc(device, (size_t)plan->span_count, sizeof *s.extras);
    pass->capacity = program->capacity;

    /* The first stage is filled in last, when it is known which copies of the weights are needed. */
    lks_add_stage(&s, &(lks_stage){.kind = LKS_STAGE_REPACK});
    add_ops(&s, program->op, program->op + program->op_count);
    if (program == &plan->infer)
        lks_run_on_view(&s, LKS_TILE_DELIVER, &program->output);
    lks_close_run(&s);
    if (program == &plan->train && lks_device_ok(device))
        lks_add_update(&s);
    lks_stage first = lks_repack_stage(&s, &s.patches, LKS_MAIN_LANE);
    first.advance = true;
    if (lks_device_ok(device))
        pass->stages.at[0] = first;
    free(s.run.at);
    free(s.layouts.at);
    free(s.outers.at);
    free(s.extras);
}
