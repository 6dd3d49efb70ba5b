#include "kernels/routine_engine.h"

#include "core/tensor/tensor.h"
#include "core/util.h"
#include "kernels/cpu/cpu.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    lks_engine engine;
    lks_scope scope;
    const lks_tape *tape;
    lks_tape_runner *runner;
    int64_t events, row_width, output_width;
    float *arena;
    /* For each input, then each output: its values for an event, room for a group's, and where the tape finds them. */
    int64_t *size;
    float **staged, **at;
} routine_engine;

lks_status lks_choose_tape_runner(lks_tape_runner **runner, lks_error *err)
{
    lks_kernels kernels;
    LKS_TRY(lks_cpu_kernels(LKS_FP32, &kernels, err));
    *runner = kernels.tape_runner;
    return LKS_OK;
}

static void copy_rows(float *to, int64_t to_stride, const float *from, int64_t from_stride, int64_t count, int64_t size)
{
    for (int64_t row = 0; row < count; row++)
        memcpy(to + row * to_stride, from + row * from_stride, (size_t)size * sizeof *to);
}

/* A short group runs as a whole one, so that an event's scores do not depend on its place. */
static void run_group(const routine_engine *e, const float *rows, float *outputs, int64_t count)
{
    int inputs = e->tape->input_count, ports = inputs + e->tape->output_count;
    for (int i = 0; i < ports; i++) {
        bool in_place = count == e->events && e->size[i] == (i < inputs ? e->row_width : e->output_width);
        e->at[i] = !in_place ? e->staged[i] : i < inputs ? (float *)rows : outputs;
    }
    for (int i = 0; i < inputs; rows += e->size[i++]) {
        if (e->at[i] == e->staged[i])
            copy_rows(e->at[i], e->size[i], rows, e->row_width, count, e->size[i]);
    }
    lks_tape_run(e->tape, e->runner, (const float *const *)e->at, e->at + inputs, e->arena);
    for (int i = inputs; i < ports; outputs += e->size[i++]) {
        if (e->at[i] == e->staged[i])
            copy_rows(outputs, e->output_width, e->at[i], e->size[i], count, e->size[i]);
    }
}

static lks_status infer(lks_engine *self, lks_rows rows, float *outputs, lks_error *)
{
    const routine_engine *e = (routine_engine *)self;
    for (int64_t first = 0; first < rows.count; first += e->events)
        run_group(e, rows.values + first * e->row_width, outputs + first * e->output_width,
                  lks_min(e->events, rows.count - first));
    return LKS_OK;
}

static void destroy(lks_engine *self)
{
    lks_scope_free(&((routine_engine *)self)->scope);
    free(self);
}

static void equip(void *context)
{
    routine_engine *e = context;
    const lks_tape *tape = e->tape;
    int inputs = tape->input_count, ports = inputs + tape->output_count;
    e->arena = lks_scope_floats(&e->scope, tape->arena);
    e->size = lks_scope_new(&e->scope, ports, sizeof *e->size);
    e->staged = lks_scope_new(&e->scope, ports, sizeof *e->staged);
    e->at = lks_scope_new(&e->scope, ports, sizeof *e->at);
    for (int i = 0; i < ports; i++) {
        e->size[i] = lks_tensor_size((i < inputs ? tape->input[i] : tape->output[i - inputs]).tensor) / e->events;
        e->staged[i] = lks_scope_floats(&e->scope, e->events * e->size[i]);
        e->output_width += i < inputs ? 0 : e->size[i];
    }
}

lks_status lks_routine_engine_create(const lks_routine *routine, int64_t row_width, lks_engine **out, lks_error *err)
{
    lks_tape_runner *runner;
    LKS_TRY(lks_choose_tape_runner(&runner, err));
    routine_engine *e = calloc(1, sizeof *e);
    if (!e)
        return lks_out_of_memory(err);
    *e = (routine_engine){{.infer = infer, .destroy = destroy}, .runner = runner, .row_width = row_width};
    e->tape = lks_routine_widest(routine, &e->events);
    lks_status status = lks_scope_try(&e->scope, equip, e, err);
    *out = status == LKS_OK ? &e->engine : nullptr;
    if (status != LKS_OK)
        destroy(&e->engine);
    return status;
}
