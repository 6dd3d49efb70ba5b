/* Makes a graph ready for any number of events. A tape has fixed shapes, so the graph is recorded for one event and for
 * a group of them; trial runs then show whether it keeps the events of a group apart. */
#include "core/tensor/tensor.h"
#include "core/util.h"
#include "io/onnx/message.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static lks_status check_declared(const lks_onnx_facts *facts, lks_error *err)
{
    if (facts->input_count == 0)
        return lks_fail(err, LKS_ERR_INPUT, "%s has no input", facts->name);
    for (const lks_onnx_input *input = facts->input; input < facts->input + facts->input_count; input++) {
        bool known = input->rank != LKS_ANY_RANK;
        for (int axis = 1; axis < input->rank; axis++)
            known &= input->dim[axis] != LKS_FREE_SIZE;
        if (!known)
            return lks_fail(err, LKS_ERR_INPUT,
                            "%s: input %s has a free size beyond its first axis; export it with the first alone "
                            "dynamic, or use predict --whole",
                            facts->name, input->name);
    }
    return LKS_OK;
}

/* The size that all first axes have, which may be LKS_FREE_SIZE; 0 if they differ. */
static int64_t declared_events(const lks_onnx_facts *facts)
{
    for (int i = 0; i < facts->input_count; i++) {
        if (facts->input[i].rank == 0 || facts->input[i].dim[0] != facts->input->dim[0])
            return 0;
    }
    return facts->input->dim[0];
}

/* With 0 events, the shapes are as declared. */
static lks_status record_for(const lks_onnx *onnx, int64_t events, lks_tape *tape, lks_error *err)
{
    lks_onnx_input *inputs = calloc((size_t)onnx->facts.input_count, sizeof *inputs);
    if (!inputs)
        return lks_out_of_memory(err);
    lks_status status = LKS_OK;
    for (int i = 0; i < onnx->facts.input_count; i++) {
        inputs[i] = onnx->facts.input[i];
        inputs[i].dim[0] = events ? events : inputs[i].dim[0];
        if (inputs[i].dim[0] == LKS_FREE_SIZE)
            status =
                lks_fail(err, LKS_ERR_INPUT,
                         "%s: the first axis of input %s is free, but not that of every input; use predict --whole",
                         onnx->facts.name, inputs[i].name);
    }
    status = status == LKS_OK ? lks_onnx_record(onnx, inputs, tape, err) : status;
    free(inputs);
    return status;
}

/* Enough to fill the product's tiles and to repay reading the weights, and few enough to stay in the second cache. */
static int64_t group_size(const lks_tape *single)
{
    enum { CACHED_VALUES = 96 << 10, FEWEST = 6, WHOLE_TILES = 24, MOST = 96, LARGE = 1 << 24 };
    int64_t fit = CACHED_VALUES / lks_max(single->arena, 1), weights = 0;
    for (const lks_tape_call *call = single->call; call < single->call + single->call_count; call++)
        weights += call->kernel == LKS_KERNEL_ROW_PRODUCT && !call->loop ? call->loops.depth * call->loops.count[3] : 0;
    if ((double)weights > single->operations / 2)
        return single->arena > LARGE / MOST ? FEWEST : MOST;
    if (single->arena > LARGE)
        return 2;
    return fit < WHOLE_TILES ? lks_max(fit / FEWEST, 1) * FEWEST : lks_min(fit / WHOLE_TILES * WHOLE_TILES, MOST);
}

typedef struct {
    lks_scope scope;
    const lks_routine *routine;
    lks_tape_runner *runner;
    bool apart;
} trial;

/* Gives each value a fraction of `scale` by its place, and the values of event `odd_one` such a fraction of `odd`. */
static float **run_on(trial *t, const lks_tape *tape, int64_t events, int64_t odd_one, float odd)
{
    float **inputs = lks_tape_arrays(&t->scope, tape->input, tape->input_count);
    float **outputs = lks_tape_arrays(&t->scope, tape->output, tape->output_count);
    for (int i = 0; i < tape->input_count; i++) {
        for (int64_t n = 0, size = lks_tensor_size(tape->input[i].tensor); n < size; n++)
            inputs[i][n] = (float)((n * 37 + i * 11) % 101 + 1) / 101 * (n / (size / events) == odd_one ? odd : 1);
    }
    lks_tape_run(tape, t->runner, (const float *const *)inputs, outputs, lks_scope_floats(&t->scope, tape->arena));
    return outputs;
}

static bool differ(float a, float b, float tolerance)
{
    return isnan(a) != isnan(b) || fabsf(a - b) > tolerance * (1 + fabsf(a));
}

static void try_group(void *context)
{
    trial *t = context;
    const lks_tape *group = &t->routine->group, *single = &t->routine->single;
    int64_t events = t->routine->group_events;
    for (int i = 0; i < group->output_count; i++) {
        lks_tensor y = group->output[i].tensor;
        if (single->output_count ? lks_tensor_size(y) != events * lks_tensor_size(single->output[i].tensor)
                                 : y.rank == 0 || y.dim[0] != events)
            return;
    }
    float **usual = run_on(t, group, events, -1, 1),
          **alone = single->output_count ? run_on(t, single, 1, -1, 1) : usual;
    const float odd[] = {NAN, -3};
    for (int attempt = 0; attempt < LKS_COUNT(odd); attempt++) {
        int64_t odd_one = attempt * (events - 1);
        float **changed = run_on(t, group, events, odd_one, odd[attempt]);
        for (int i = 0; i < group->output_count; i++) {
            for (int64_t n = 0, size = lks_tensor_size(group->output[i].tensor); n < size; n++) {
                int64_t event = n / (size / events);
                if ((event != odd_one && differ(usual[i][n], changed[i][n], 0)) ||
                    (event == 0 && differ(usual[i][n], alone[i][n], 0.01F)))
                    return;
            }
        }
    }
    t->apart = true;
}

static lks_status keeps_events_apart(const lks_routine *routine, lks_tape_runner *runner, bool *apart, lks_error *err)
{
    trial t = {.routine = routine, .runner = runner};
    lks_status status = lks_scope_try(&t.scope, try_group, &t, err);
    lks_scope_free(&t.scope);
    *apart = t.apart;
    return status;
}

static lks_status prepare_fixed(const lks_onnx *onnx, lks_tape_runner *runner, lks_routine *routine, lks_error *err)
{
    bool apart = false;
    routine->group_events = declared_events(&onnx->facts);
    LKS_TRY(record_for(onnx, 0, &routine->group, err));
    if (routine->group_events > 0)
        LKS_TRY(keeps_events_apart(routine, runner, &apart, err));
    if (!apart)
        *routine = (lks_routine){.single = routine->group, .whole = true};
    return LKS_OK;
}

lks_status lks_onnx_prepare(const lks_onnx *onnx, lks_tape_runner *runner, lks_routine *routine, lks_error *err)
{
    LKS_TRY(check_declared(&onnx->facts, err));
    int64_t declared = declared_events(&onnx->facts);
    if (declared != 1 && declared != LKS_FREE_SIZE)
        return prepare_fixed(onnx, runner, routine, err);
    LKS_TRY(record_for(onnx, 1, &routine->single, err));
    routine->group_events = group_size(&routine->single);
    /* A graph may have its one event built into its constants. It then runs an event at a time. */
    lks_status status = record_for(onnx, routine->group_events, &routine->group, err);
    bool apart = false, recorded = status == LKS_OK;
    if (status == LKS_ERR_RUN)
        return status;
    if (recorded)
        LKS_TRY(keeps_events_apart(routine, runner, &apart, err));
    if (recorded && !apart && declared == LKS_FREE_SIZE)
        return lks_fail(err, LKS_ERR_INPUT,
                        "%s mixes the entries of its first axis, or gives them on another, so they are not events; "
                        "use predict --whole",
                        onnx->facts.name);
    if (!apart)
        lks_tape_free(&routine->group);
    return LKS_OK;
}
