/* The passes that make a recorded tape ready to run. */
#include "core/tensor/tape.h"
#include "core/util.h"

#include <string.h>

static void drop_unneeded(lks_tape *tape)
{
    bool *needed = lks_scope_new(&tape->scope, tape->buffer_count, sizeof *needed);
    int kept = tape->call_count;
    for (int c = tape->call_count - 1; c >= 0; c--) {
        const lks_tape_call *call = &tape->call[c];
        int out = call->operand[0].buffer;
        if (call->turns == 0 || (!needed[out] && tape->buffer[out].kind != LKS_BUFFER_OUTPUT))
            continue;
        for (int i = 1; i < LKS_OPERANDS; i++)
            needed[call->operand[i].buffer] = true;
        tape->call[--kept] = *call;
    }
    tape->call_count -= kept;
    tape->call = kept > 0 ? tape->call + kept : tape->call;
}

/* How many calls touch a buffer, and the first and last of them. */
typedef struct {
    int count, first, last;
} usage;

static usage *find_usage(lks_tape *tape)
{
    usage *use = lks_scope_new(&tape->scope, tape->buffer_count, sizeof *use);
    for (int c = 0; c < tape->call_count; c++) {
        for (int i = 0; i < LKS_OPERANDS; i++) {
            usage *u = &use[tape->call[c].operand[i].buffer];
            if (u->count == 0 || u->last != c)
                *u = (usage){u->count + 1, u->count ? u->first : c, c};
        }
    }
    return use;
}

/* Whether a map fills a buffer of its own with all of its first input, in the same order. */
static bool keeps_order(const lks_tape *tape, const lks_tape_call *map)
{
    const lks_loops *l = &map->loops;
    const lks_buffer *out = &tape->buffer[map->operand[0].buffer];
    int64_t size = 1;
    for (int level = LKS_NEST - 1; level >= 0; size *= l->count[level--]) {
        if (l->count[level] > 1 && (l->stride[0][level] != size || l->stride[1][level] != size))
            return false;
    }
    return out->size == size && tape->buffer[map->operand[1].buffer].size == size;
}

static bool is_constant_by_column(const lks_tape *tape, const lks_tape_call *map, int operand, int64_t columns)
{
    const ptrdiff_t *stride = map->loops.stride[operand];
    return tape->buffer[map->operand[operand].buffer].kind == LKS_BUFFER_CONSTANT && stride[0] == 0 && stride[1] == 0 &&
           stride[2] == 0 && (stride[3] == 0 || map->loops.count[3] == columns);
}

static float constant_at(const lks_tape *tape, const lks_tape_call *map, int operand, int64_t column)
{
    const lks_operand *o = &map->operand[operand];
    return tape->buffer[o->buffer].values[o->offset + column * map->loops.stride[operand][3]];
}

/* Before the activation a scale and a shift go into the weights and the bias; after it, into the product's own. */
static void fold_column(lks_tape *tape, lks_tape_call *product, int64_t column, float scale, float shift)
{
    lks_loops *l = &product->loops;
    int64_t padded = lks_round_up(l->count[3], LKS_BLOCK), panel = column / LKS_PANEL_WIDTH * LKS_PANEL_WIDTH;
    float *weights = tape->buffer[product->operand[2].buffer].values + panel * l->depth + (column - panel);
    float *extras = tape->buffer[product->operand[3].buffer].values + column;
    if (l->activation == LKS_LINEAR) {
        for (int64_t step = 0; step < l->depth && scale != 1; step++)
            weights[step * lks_panel_stride(l->depth, l->count[3], panel)] *= scale;
        extras[0] = extras[0] * scale + shift;
    } else {
        l->function = LKS_DO_AFFINE;
        extras[padded] *= scale;
        extras[2 * padded] = extras[2 * padded] * scale + shift;
    }
}

static bool fold(lks_tape *tape, lks_tape_call *product, const lks_tape_call *map)
{
    lks_function function = map->loops.function;
    int64_t columns = product->loops.count[3];
    if (function == LKS_DO_ACTIVATE && product->loops.activation == LKS_LINEAR) {
        product->loops.activation = map->loops.activation;
        return true;
    }
    if (function == LKS_DO_COPY)
        return true;
    bool scales = function == LKS_DO_MULTIPLY || function == LKS_DO_AFFINE;
    int shift = function == LKS_DO_ADD ? 2 : function == LKS_DO_AFFINE ? 3 : 0;
    if ((!scales && !shift) || !is_constant_by_column(tape, map, 2, columns) ||
        (shift && !is_constant_by_column(tape, map, shift, columns)) ||
        tape->buffer[product->operand[2].buffer].kind != LKS_BUFFER_CONSTANT ||
        tape->buffer[product->operand[3].buffer].kind != LKS_BUFFER_CONSTANT)
        return false;
    for (int64_t column = 0; column < columns; column++)
        fold_column(tape, product, column, scales ? constant_at(tape, map, 2, column) : 1,
                    shift ? constant_at(tape, map, shift, column) : 0);
    return true;
}

static void fuse(lks_tape *tape)
{
    const usage *use = find_usage(tape);
    for (lks_tape_call *product = tape->call; product < tape->call + tape->call_count; product++) {
        while (product->kernel >= LKS_KERNEL_PRODUCT && product->loop == 0) {
            int sums = product->operand[0].buffer;
            lks_tape_call *map = &tape->call[use[sums].last];
            if (use[sums].count != 2 || map == product || map->kernel != LKS_KERNEL_MAP ||
                map->operand[1].buffer != sums || !keeps_order(tape, map) ||
                use[map->operand[0].buffer].first != use[sums].last || !fold(tape, product, map))
                break;
            product->operand[0].buffer = map->operand[0].buffer;
            map->turns = 0;
        }
    }
}

/* Skipping the weights that meet a zero pays once they pass the first cache. */
static void mark_sparse(lks_tape *tape)
{
    enum { UNCACHED_WEIGHTS = 1 << 15 };
    bool *rectified = lks_scope_new(&tape->scope, tape->buffer_count, sizeof *rectified);
    for (lks_tape_call *call = tape->call; call < tape->call + tape->call_count; call++) {
        lks_loops *l = &call->loops;
        bool takes_zeros = rectified[call->operand[1].buffer];
        l->sparse = takes_zeros && call->kernel >= LKS_KERNEL_PRODUCT && l->depth * l->count[3] >= UNCACHED_WEIGHTS;
        rectified[call->operand[0].buffer] |=
            (l->activation == LKS_RELU && l->function != LKS_DO_AFFINE) || (takes_zeros && l->function == LKS_DO_MAX);
    }
}

/* Takes the first gap among the buffers in use, which `live` lists by place. */
static void place_buffer(lks_tape *tape, int index, int *live, int live_count)
{
    lks_buffer *buffer = &tape->buffer[index];
    int at = 0;
    buffer->place = 0;
    for (; at < live_count && tape->buffer[live[at]].place < buffer->place + buffer->size; at++)
        buffer->place = lks_round_up(tape->buffer[live[at]].place + tape->buffer[live[at]].size, LKS_BLOCK);
    memmove(live + at + 1, live + at, (size_t)(live_count - at) * sizeof *live);
    live[at] = index;
    tape->arena = lks_max(tape->arena, lks_round_up(buffer->place + buffer->size, LKS_BLOCK));
}

static void lay_out(lks_tape *tape)
{
    const usage *use = find_usage(tape);
    int *live = lks_scope_new(&tape->scope, tape->buffer_count, sizeof *live), live_count = 0;
    bool *placed = lks_scope_new(&tape->scope, tape->buffer_count, sizeof *placed);
    for (int first = 0, end; first < tape->call_count; first = end) {
        end = lks_tape_loop_end(tape, first);
        for (int o = first * LKS_OPERANDS; o < end * LKS_OPERANDS; o++) {
            int buffer = tape->call[o / LKS_OPERANDS].operand[o % LKS_OPERANDS].buffer;
            if (tape->buffer[buffer].kind == LKS_BUFFER_WORK && !placed[buffer])
                place_buffer(tape, buffer, live, live_count++);
            placed[buffer] = true;
        }
        int staying = 0;
        for (int i = 0; i < live_count; i++) {
            if (use[live[i]].last >= end)
                live[staying++] = live[i];
        }
        live_count = staying;
    }
}

void lks_tape_finish(lks_tape *tape)
{
    drop_unneeded(tape);
    fuse(tape);
    drop_unneeded(tape);
    mark_sparse(tape);
    lay_out(tape);
    if (tape->arena > LKS_MAX_TENSOR_VALUES)
        lks_scope_refuse(&tape->scope, "it needs more than %d values of work space", LKS_MAX_TENSOR_VALUES);
}
