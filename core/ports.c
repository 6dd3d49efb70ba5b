#include "core/ports.h"

/* A value on its way. */
typedef struct {
    lks_builder *b;
    lks_port *port;
    lks_value value;
    lks_set packed_by;
} journey;

static lks_value reshaped(lks_value value, lks_form form)
{
    value.view = lks_reshaped(value.view, form);
    value.gradient = lks_reshaped(value.gradient, form);
    return value;
}

/* The fewest positions that the value can be seen as. */
static lks_form coarse_form(const lks_port *port, lks_set packed_by)
{
    int64_t positions = packed_by.slots > 0 ? packed_by.slots : 1;
    return (lks_form){positions, port->size / positions, 1};
}

static lks_set packing_at_source(const lks_port *port)
{
    return port->source_packed ? port->source_set : (lks_set){};
}

/* Takes the value, seen as `from`, through `op` into new storage, seen as `to`. */
static void move(journey *j, lks_op op, lks_op_kind back, lks_form from, lks_form to, bool tight)
{
    lks_value source = reshaped(j->value, from);
    /* Values that are only rearranged still show their activation's slope, so it is applied further on. */
    bool rearranges = op.kind != LKS_OP_DROPOUT;
    lks_form storage = tight ? (lks_form){j->port->size, 1, 1} : to;
    j->value = reshaped(
        lks_new_value(j->b, storage, source.gradient.space != LKS_NOWHERE, rearranges ? source.activation : LKS_LINEAR),
        to);
    op.counts = j->packed_by.counts;
    op.slots = j->packed_by.slots;

    lks_move *noted = &j->port->move[j->port->move_count++];
    *noted = (lks_move){op, source};
    noted->back.kind = back;
    noted->back.in[0] = j->value.gradient;
    noted->from.activation = rearranges ? LKS_LINEAR : source.activation;
    op.in[0] = source.view;
    op.out[0] = j->value.view;
    lks_emit(j->b, op);
}

static void transpose(journey *j, int64_t rows, int64_t columns)
{
    move(j, (lks_op){.kind = LKS_OP_TRANSPOSE}, LKS_OP_TRANSPOSE, (lks_form){rows, columns, 1},
         (lks_form){columns, rows, 1}, true);
}

static void pack(journey *j, lks_set set)
{
    j->packed_by = set;
    move(j, (lks_op){.kind = LKS_OP_PACK, .in[1] = set.mask}, LKS_OP_UNPACK, lks_flat_form(j->port->size),
         coarse_form(j->port, j->packed_by), true);
}

static void unpack(journey *j)
{
    move(j, (lks_op){.kind = LKS_OP_UNPACK, .in[1] = j->packed_by.mask}, LKS_OP_PACK,
         coarse_form(j->port, j->packed_by), lks_flat_form(j->port->size), true);
    j->packed_by = (lks_set){};
}

lks_value lks_port_forward(lks_builder *b, lks_port *port, lks_form want)
{
    lks_form have = port->source->out_form;
    bool needs_tight = want.positions > 1 || have.channels != want.channels, wants_packed = port->set.slots > 0;
    port->start = port->source->out;
    if (!port->last_reader && port->start.gradient.space != LKS_NOWHERE)
        port->start.gradient = lks_work_like(b, port->start.gradient);
    port->move_count = 0;
    journey j = {b, port, port->start, packing_at_source(port)};

    /* Whatever padded rows hold, packing drops them and unpacking leaves zeros. */
    if (port->source_set.slots > 0 && !port->source_packed)
        pack(&j, port->source_set);
    if (j.packed_by.slots > 0 && !wants_packed)
        unpack(&j);
    lks_form coarse = coarse_form(port, j.packed_by);
    if (port->dropout > 0)
        move(&j,
             (lks_op){.kind = LKS_OP_DROPOUT,
                      .chance = port->dropout,
                      .gain = 1 / (1 - port->dropout),
                      .stream = port->dropout_stream},
             LKS_OP_DROPOUT, coarse, coarse, needs_tight);
    if (needs_tight && j.value.view.event_stride != port->size)
        move(&j, (lks_op){.kind = LKS_OP_MAP, .map = LKS_MAP_ACTIVATE}, LKS_OP_MAP, coarse, coarse, true);
    if (have.channels != want.channels && have.channels > 1)
        transpose(&j, port->size / have.channels, have.channels);
    if (have.channels != want.channels && want.channels > 1)
        transpose(&j, want.channels, port->size / want.channels);
    if (wants_packed && j.packed_by.slots == 0)
        pack(&j, port->set);
    return reshaped(j.value, want);
}

void lks_port_backward(lks_builder *b, const lks_port *port)
{
    if (port->start.gradient.space == LKS_NOWHERE)
        return;
    for (int i = port->move_count - 1; i >= 0; i--)
        lks_emit_gradient(b, port->move[i].back, &port->move[i].from);
    if (port->last_reader)
        return;
    lks_set set = packing_at_source(port);
    lks_view total = lks_reshaped(port->source->out.gradient, coarse_form(port, set));
    lks_view part = lks_reshaped(port->start.gradient, coarse_form(port, set));
    lks_emit(b, (lks_op){.kind = LKS_OP_MAP,
                         .map = LKS_MAP_ADD,
                         .in = {total, part},
                         .out = {total},
                         .counts = set.counts,
                         .slots = set.slots});
}
