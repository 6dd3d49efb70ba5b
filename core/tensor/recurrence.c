/* Records a recurrent layer: one product for the inputs at all times, then a loop of the state's product and a cell. */
#include "core/tensor/record.h"
#include "core/util.h"

typedef struct {
    lks_tape *tape;
    const lks_tensor_recurrence *r;
    int64_t steps, events, size, padded;
    /* Each is [time, event, width]; those that are the same at all times have a stride of 0 there. */
    lks_tensor from_input, from_state, old, new;
} layer;

/* Gates `first` to before `end` of [gate, state, ...] as the columns [..., gate * padded state]. */
static lks_tensor as_columns(const layer *l, lks_tensor x, int64_t first, int64_t end)
{
    int64_t before[LKS_MAX_RANK] = {}, after[LKS_MAX_RANK] = {0, l->padded - l->size};
    x = lks_tensor_pad(l->tape, lks_tensor_slice(x, 0, first, end - first, 1), before, after,
                       lks_tensor_scalar(l->tape, 0));
    x = lks_tensor_reshape(l->tape, x, x.rank - 1, (int64_t[]){(end - first) * l->padded, x.dim[2]});
    return lks_tensor_move_axis(x, 0, x.rank - 1);
}

static lks_tensor same_at_all_times(const layer *l, int64_t width)
{
    lks_tensor x = lks_tensor_new(l->tape, LKS_BUFFER_WORK, 2, (int64_t[]){l->events, width});
    return lks_tensor_insert_axis(l->tape, x, 0, l->steps);
}

static lks_tape_call state_product(const layer *l, lks_tensor state, int64_t first, int64_t end)
{
    lks_tensor out = lks_tensor_slice(l->from_state, 2, first * l->padded, (end - first) * l->padded, 1);
    lks_tensor x = lks_tensor_slice(lks_tensor_pick(state, 0, 0), 1, 0, l->size, 1);
    lks_tape_call call =
        lks_tape_product_call(l->tape, lks_tensor_pick(out, 0, 0), x, as_columns(l, l->r->state_weights, first, end),
                              as_columns(l, l->r->state_bias, first, end));
    call.operand[1].advance = state.stride[0];
    return call;
}

static lks_tape_call cell(const layer *l, lks_function function, lks_tensor out)
{
    const lks_tensor operand[] = {out, l->from_input, l->from_state, l->old};
    lks_tape_call call = {
        .kernel = LKS_KERNEL_CELL,
        .loops = {.function = function, .activation = l->r->activation, .count = {1, 1, l->events, l->padded}}};
    for (int i = 0; i < LKS_OPERANDS; i++) {
        call.operand[i] = (lks_operand){operand[i].buffer, operand[i].offset, operand[i].stride[0]};
        call.loops.stride[i][2] = operand[i].stride[1];
    }
    return call;
}

static void emit_loop(const layer *l, int64_t gates)
{
    bool reset_before = l->r->cell == LKS_DO_GRU_BLEND;
    lks_tape_call body[4] = {state_product(l, l->old, 0, gates - reset_before)};
    int count = 1;
    if (reset_before) {
        lks_tensor reset = same_at_all_times(l, l->padded);
        body[count++] = cell(l, LKS_DO_GRU_RESET, reset);
        body[count++] = state_product(l, reset, gates - 1, gates);
    }
    body[count++] = cell(l, l->r->cell, l->new);
    l->tape->loop_count++;
    for (int i = 0; i < count; i++) {
        body[i].loop = l->tape->loop_count;
        body[i].turns = l->steps;
        lks_tape_emit(l->tape, body[i]);
    }
}

static lks_tensor in_order(const layer *l, lks_tensor x)
{
    return l->r->reverse ? lks_tensor_slice(x, 0, x.dim[0] - 1, x.dim[0], -1) : x;
}

lks_tensor lks_tensor_recur(lks_tape *tape, lks_tensor_recurrence *r)
{
    int64_t gates = r->state_weights.dim[0], size = r->state_weights.dim[1], padded = lks_round_up(size, LKS_BLOCK);
    bool has_memory = r->cell == LKS_DO_LSTM;
    layer l = {.tape = tape, .r = r, .steps = r->x.dim[0], .events = r->x.dim[1], .size = size, .padded = padded};
    lks_tensor product = lks_tensor_product(tape, r->x, as_columns(&l, r->input_weights, 0, gates));
    l.from_input = in_order(&l, lks_tensor_binary(tape, LKS_DO_ADD, product, as_columns(&l, r->input_bias, 0, gates)));
    l.from_state = same_at_all_times(&l, gates * padded);

    lks_tensor all = lks_tensor_new(tape, LKS_BUFFER_WORK, 3, (int64_t[]){l.steps + 1, l.events, padded << has_memory});
    lks_tensor states = lks_tensor_slice(all, 2, 0, size, 1), memories = lks_tensor_slice(all, 2, padded, size, 1);
    lks_tensor_assign(tape, lks_tensor_pick(all, 0, 0), lks_tensor_scalar(tape, 0));
    lks_tensor_assign(tape, lks_tensor_pick(states, 0, 0), r->state);
    if (has_memory)
        lks_tensor_assign(tape, lks_tensor_pick(memories, 0, 0), r->memory);
    l.old = lks_tensor_slice(all, 0, 0, l.steps, 1);
    l.new = lks_tensor_slice(all, 0, 1, l.steps, 1);
    emit_loop(&l, gates);

    r->state = lks_tensor_pick(states, 0, l.steps);
    r->memory = has_memory ? lks_tensor_pick(memories, 0, l.steps) : r->state;
    return in_order(&l, lks_tensor_slice(states, 0, 1, l.steps, 1));
}
