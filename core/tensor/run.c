/* Runs a tape. */
#define LKS_COMPACT
#include "core/maths/scalar.h"

#include "core/tensor/dispatch.h"

void lks_call_plainly(const lks_tape_call *call, float *const *operands)
{
    lks_dispatch(call, operands);
}

void lks_tape_free(lks_tape *tape)
{
    lks_scope_free(&tape->scope);
    *tape = (lks_tape){};
}

int lks_tape_loop_end(const lks_tape *tape, int first)
{
    int end = first + 1, loop = tape->call[first].loop;
    while (loop != 0 && end < tape->call_count && tape->call[end].loop == loop)
        end++;
    return end;
}

static float *start_of(const lks_buffer *buffer, const float *const *inputs, float *const *outputs, float *arena)
{
    switch (buffer->kind) {
    case LKS_BUFFER_CONSTANT:
        return buffer->values;
    case LKS_BUFFER_INPUT:
        return (float *)inputs[buffer->place];
    case LKS_BUFFER_OUTPUT:
        return outputs[buffer->place];
    default:
        return arena + buffer->place;
    }
}

void lks_tape_run(const lks_tape *tape, lks_tape_runner *runner, const float *const *inputs, float *const *outputs,
                  float *arena)
{
    for (int first = 0, end; first < tape->call_count; first = end) {
        end = lks_tape_loop_end(tape, first);
        for (int64_t turn = 0; turn < tape->call[first].turns; turn++) {
            for (const lks_tape_call *call = tape->call + first; call < tape->call + end; call++) {
                float *at[LKS_OPERANDS];
                for (int i = 0; i < LKS_OPERANDS; i++) {
                    const lks_operand *operand = &call->operand[i];
                    at[i] = start_of(&tape->buffer[operand->buffer], inputs, outputs, arena) + operand->offset +
                            turn * operand->advance;
                }
                runner(call, at);
            }
        }
    }
}
