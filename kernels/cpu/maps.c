/* Element-wise operations. */
#include "kernels/cpu/simd.h"

#include "core/maths/dropout.h"
#include "core/maths/maps.h"

typedef struct {
    const lks_matrix *in, *out;
    int64_t rows, width;
} operands;

enum { SIDE_BY_SIDE = 4 };

/* An activation is one long chain of operations, so several are interleaved. Returns how many values are done. */
LKS_FN int64_t activate_side_by_side(lks_activation activation, const float *from, float *to, int64_t width)
{
    int64_t done = 0;
    for (; done + (int64_t)SIDE_BY_SIDE * LKS_LANES <= width; done += (int64_t)SIDE_BY_SIDE * LKS_LANES) {
        lks_num values[SIDE_BY_SIDE];
        LKS_UNROLLED
        for (int64_t i = 0; i < SIDE_BY_SIDE; i++)
            values[i] = lks_activate(activation, lks_load(from + done + i * LKS_LANES));
        LKS_UNROLLED
        for (int64_t i = 0; i < SIDE_BY_SIDE; i++)
            lks_store(to + done + i * LKS_LANES, values[i]);
    }
    return done;
}

LKS_FN void map_rows(lks_map map, int inputs, int outputs, lks_activation activation, operands o)
{
    const float *from[LKS_OP_INPUTS] = {};
    float *to[LKS_OP_OUTPUTS] = {};
    bool tight = true;
    LKS_UNROLLED
    for (int i = 0; i < inputs; i++) {
        from[i] = o.in[i].values;
        tight = tight && o.in[i].stride == o.width;
    }
    LKS_UNROLLED
    for (int i = 0; i < outputs; i++) {
        to[i] = o.out[i].values;
        tight = tight && o.out[i].stride == o.width;
    }
    int64_t rows = tight ? 1 : o.rows, width = tight ? o.rows * o.width : o.width;
    for (int64_t row = 0; row < rows; row++) {
        int64_t c = map == LKS_MAP_ACTIVATE ? activate_side_by_side(activation, from[0], to[0], width) : 0;
        for (; c < width; c += LKS_LANES) {
            lks_num in[LKS_OP_INPUTS], out[LKS_OP_OUTPUTS];
            LKS_UNROLLED
            for (int i = 0; i < inputs; i++)
                in[i] = lks_load(from[i] + c);
            lks_apply_map(map, activation, in, out);
            LKS_UNROLLED
            for (int i = 0; i < outputs; i++)
                lks_store_some(to[i] + c, out[i], width - c);
        }
        LKS_UNROLLED
        for (int i = 0; i < inputs; i++)
            from[i] += o.in[i].stride;
        LKS_UNROLLED
        for (int i = 0; i < outputs; i++)
            to[i] += o.out[i].stride;
    }
}

/* The usual activations get loops of their own. */
LKS_FN void map_by_activation(lks_map map, int inputs, int outputs, lks_activation activation, operands o)
{
    bool activates = map == LKS_MAP_ACTIVATE || map == LKS_MAP_SLOPE || map == LKS_MAP_NORMALISE_GRAD;
    if (!activates || activation == LKS_LINEAR)
        map_rows(map, inputs, outputs, LKS_LINEAR, o);
    else if (activation == LKS_RELU)
        map_rows(map, inputs, outputs, LKS_RELU, o);
    else if (activation == LKS_TANH)
        map_rows(map, inputs, outputs, LKS_TANH, o);
    else if (activation == LKS_SIGMOID && map == LKS_MAP_ACTIVATE)
        map_rows(map, inputs, outputs, LKS_SIGMOID, o);
    else
        map_rows(map, inputs, outputs, activation, o);
}

#define DEFINE(name, inputs, outputs)                                                                                  \
    static void map_##name(lks_activation activation, operands o)                                                      \
    {                                                                                                                  \
        map_by_activation(LKS_MAP_##name, inputs, outputs, activation, o);                                             \
    }
#define NAME(name, inputs, outputs) map_##name,
LKS_MAPS(DEFINE)

void lks_map_rows(lks_map map, lks_activation activation, const lks_matrix *in, const lks_matrix *out, int64_t rows,
                  int64_t width)
{
    static void (*const loops[])(lks_activation, operands) = {LKS_MAPS(NAME)};
    loops[map](activation, (operands){in, out, rows, width});
}

void lks_finish_into(lks_activation activation, lks_matrix slope, lks_matrix from, lks_matrix to, int64_t rows,
                     int64_t width)
{
    lks_map_rows(slope.values ? LKS_MAP_SLOPE : LKS_MAP_ACTIVATE, activation, (lks_matrix[]){from, slope}, &to, rows,
                 width);
}

/* Narrow rows are joined, and a vector that they share is repeated to match. Returns how many rows are done. */
static int64_t map_joined(const lks_op *op, const lks_matrix *in, lks_matrix out, int64_t rows, int64_t width)
{
    int64_t together = lks_rows_together(rows, width);
    float repeated[LKS_OP_INPUTS][2 * LKS_LANES * LKS_LANES];
    lks_matrix joined[LKS_OP_INPUTS] = {};
    if (together == 1 || out.stride != width || op->out[1].space != LKS_NOWHERE)
        return 0;
    for (int i = 0; i < LKS_OP_INPUTS && in[i].values; i++) {
        if (in[i].stride == 0)
            lks_copy_rows(in[i], (lks_matrix){repeated[i], width}, together, width);
        else if (in[i].stride != width)
            return 0;
        joined[i] = (lks_matrix){in[i].stride == 0 ? repeated[i] : in[i].values, in[i].stride * together};
    }
    out.stride *= together;
    lks_map_rows(op->map, op->activation, joined, &out, rows / together, width * together);
    return rows / together * together;
}

static void map(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    lks_matrix in[LKS_OP_INPUTS], out[LKS_OP_OUTPUTS];
    for (int i = 0; i < LKS_OP_INPUTS; i++)
        in[i] = lks_matrix_of(worker, &op->in[i], first);
    for (int i = 0; i < LKS_OP_OUTPUTS; i++)
        out[i] = lks_matrix_of(worker, &op->out[i], first);
    int64_t rows = lks_row_count(worker, op, &op->out[0], first, last), width = op->out[0].width;
    int64_t done = map_joined(op, in, out[0], rows, width);
    for (int i = 0; done > 0 && i < LKS_OP_INPUTS; i++)
        in[i] = lks_from(in[i], done, 0);
    out[0] = lks_from(out[0], done, 0);
    if (done < rows)
        lks_map_rows(op->map, op->activation, in, out, rows - done, width);
}

static void dropout(const lks_call *call, lks_worker *worker, int64_t first, int64_t last)
{
    const lks_op *op = &call->op;
    uint32_t threshold = lks_mask_threshold(op->chance);
    float gain = (float)op->gain;
    for (int64_t e = first, row = 0, rows; e < last; e++, row += rows) {
        lks_mask mask = lks_event_mask(worker->step, op->stream, (int)e);
        const float *in = lks_at(worker, &op->in[0], first, row), *slope = lks_at(worker, &op->slope, first, row);
        float *out = lks_at(worker, &op->out[0], first, row);
        rows = lks_row_count(worker, op, &op->out[0], e, e + 1);
        int64_t width = rows * op->out[0].width;
        lks_bits counters = mask.start + (lks_bits)lks_lane_numbers() * mask.stride;
        for (int64_t c = 0; c < width; c += LKS_LANES, counters += LKS_LANES * mask.stride) {
            lks_bits bits = counters;
            LKS_SCRAMBLE(bits);
            lks_num value = lks_select(bits >= threshold, lks_load(in + c) * gain, lks_splat(0));
            lks_store_some(out + c, slope ? lks_slope(op->activation, lks_load(slope + c), value) : value, width - c);
        }
    }
}

void lks_install_maps(lks_kernels *kernels)
{
    kernels->kernel[LKS_OP_MAP] = (lks_kernel){.events = map};
    kernels->kernel[LKS_OP_DROPOUT] = (lks_kernel){.events = dropout};
}
