#include "core/layers/recurrent.h"

enum { GATES, STATES, ZERO };

/* Axes of length 1 do not change the order of the values. */
static lks_shape squeezed(lks_shape shape)
{
    lks_shape out = {};
    for (int axis = 0; axis < shape.axes; axis++) {
        if (shape.dim[axis] != 1)
            out.dim[out.axes++] = shape.dim[axis];
    }
    return out;
}

lks_status lks_recurrent_infer(lks_node *node, const lks_gate_param *params, int gates, lks_error *err)
{
    int64_t size = lks_attr_int(node, LKS_RNN_STATE), steps = lks_attr_int(node, LKS_RNN_STEPS);
    lks_shape needed = {2, {steps, lks_attr_int(node, LKS_RNN_INPUT)}};
    lks_shape have = squeezed(node->input_shape[0]), want = squeezed(needed);
    if (have.axes != want.axes || have.dim[0] != want.dim[0] || have.dim[1] != want.dim[1])
        return lks_fail(err, LKS_ERR_INPUT,
                        "its input has shape %s, but it needs %s (time steps x input size); change those two fields, "
                        "or the shape by InputLayout or RESHAPE",
                        lks_shape_format(node->input_shape[0]).text, lks_shape_format(needed).text);
    if (steps * size > LKS_MAX_EVENT_VALUES)
        return lks_fail(err, LKS_ERR_INPUT, "its states hold %lld values an event, and the limit is %d",
                        (long long)(steps * size), LKS_MAX_EVENT_VALUES);
    node->shape = node->attr[LKS_RNN_SEQUENCE] != 0 ? (lks_shape){2, {steps, size}} : (lks_shape){1, {size}};
    if (node->attr[LKS_RNN_SEQUENCE] != 0 && node->input_shape[0].dim[0] == steps)
        node->mask = node->input_mask;
    node->param_count = 3 * gates;
    for (int p = 0; p < node->param_count; p++) {
        const int64_t columns[] = {[LKS_FROM_INPUT] = needed.dim[1], [LKS_FROM_STATE] = size, [LKS_GATE_BIAS] = 1};
        lks_role role = params[p].block == LKS_GATE_BIAS ? LKS_ROLE_SHIFT : LKS_ROLE_RECURRENT;
        node->param[p] = (lks_param){params[p].name, params[p].tag, role, size, columns[params[p].block], nullptr};
    }
    return LKS_OK;
}

void lks_recurrent_place(lks_builder *b, const lks_node *node, const lks_gate_param *params)
{
    lks_site *site = b->site;
    int64_t size = lks_attr_int(node, LKS_RNN_STATE), width = node->param_count / 3 * size;
    site->in_form[0] = (lks_form){lks_attr_int(node, LKS_RNN_STEPS), lks_attr_int(node, LKS_RNN_INPUT), 1};
    site->out_form = (lks_form){lks_shape_size(node->shape) / size, size, 1};
    site->block[LKS_FROM_INPUT] = lks_reserve_weights(b, site->in_form[0].width, width);
    site->block[LKS_FROM_STATE] = lks_reserve_weights(b, size, width);
    site->block[LKS_GATE_BIAS] = lks_reserve_vector(b, width);
    for (int p = 0; p < node->param_count; p++)
        lks_bind_matrix(b, p, lks_columns(site->block[params[p].block], params[p].gate * size, size), 1);
}

static lks_recurrence recurrence(lks_builder *b, const lks_node *node)
{
    const lks_view *saved = b->site->saved;
    return (lks_recurrence){b,
                            lks_attr_int(node, LKS_RNN_STATE),
                            lks_attr_int(node, LKS_RNN_STEPS),
                            node->attr[LKS_RNN_REMEMBER] != 0,
                            node->attr[LKS_RNN_SEQUENCE] != 0,
                            saved[GATES],
                            saved[STATES],
                            saved[ZERO],
                            {LKS_NOWHERE}};
}

static lks_view input_gates(const lks_site *site)
{
    return lks_columns(site->saved[GATES], 0, site->block[LKS_FROM_INPUT].width);
}

lks_recurrence lks_recurrent_forward(lks_builder *b, const lks_node *node, int slots)
{
    lks_site *site = b->site;
    int64_t size = site->out_form.width, steps = site->in_form[0].positions;
    site->saved[GATES] = lks_padded_work(b, steps, slots * size);
    site->saved[STATES] = lks_padded_work(b, steps, size);
    site->saved[ZERO] = lks_shared_work(b, size);
    site->out = lks_new_value(b, site->out_form, true, LKS_LINEAR);
    lks_emit(b, (lks_op){.kind = LKS_OP_PRODUCT,
                         .in = {site->in[0].view},
                         .weights = site->block[LKS_FROM_INPUT],
                         .bias = site->block[LKS_GATE_BIAS],
                         .out = {input_gates(site)}});
    return recurrence(b, node);
}

lks_recurrence lks_recurrent_backward(lks_builder *b, const lks_node *node)
{
    lks_recurrence r = recurrence(b, node);
    r.carried = lks_work(b, 1, r.size);
    return r;
}

lks_moment lks_recurrent_at(const lks_recurrence *r, int64_t step)
{
    const lks_value *out = &r->b->site->out;
    bool last = step == r->steps - 1;
    lks_moment m = {lks_position(r->gates, step), lks_position(r->states, step), .has_state = step > 0 || r->remembers};
    m.output = lks_position(out->view, r->sequence ? step : 0);
    /* The first state is never written, and so stays zero, unless it is to start the next event. */
    m.next = last && !r->remembers ? m.output : lks_position(r->states, (step + 1) % r->steps);
    m.carried = last ? r->zero : r->carried;
    m.direct = last || r->sequence ? lks_position(out->gradient, r->sequence ? step : 0) : r->zero;
    return m;
}

lks_view lks_gates(const lks_recurrence *r, lks_view view, int first, int count)
{
    return lks_columns(view, first * r->size, count * r->size);
}

static lks_view state_weights(const lks_recurrence *r, int first, int64_t width)
{
    return lks_columns(r->b->site->block[LKS_FROM_STATE], first * r->size, width);
}

void lks_emit_from_state(const lks_recurrence *r, lks_view from, int first, lks_view to, bool accumulate)
{
    lks_emit(r->b, (lks_op){.kind = LKS_OP_PRODUCT,
                            .in = {from},
                            .weights = state_weights(r, first, to.width),
                            .out = {to},
                            .accumulate = accumulate});
}

void lks_emit_to_state(const lks_recurrence *r, lks_view from, int first, lks_view to, bool accumulate)
{
    lks_emit(r->b, (lks_op){.kind = LKS_OP_PRODUCT,
                            .in = {from},
                            .weights = state_weights(r, first, from.width),
                            .transposed = true,
                            .out = {to},
                            .accumulate = accumulate});
}

void lks_emit_state_gradient(const lks_recurrence *r, lks_view inputs, int first, lks_view gradients)
{
    lks_emit(r->b, (lks_op){.kind = LKS_OP_OUTER,
                            .in = {inputs, gradients},
                            .out = {lks_gradient_of(state_weights(r, first, gradients.width))}});
}

void lks_emit_input_gradients(const lks_recurrence *r)
{
    const lks_site *site = r->b->site;
    lks_view weights = site->block[LKS_FROM_INPUT];
    lks_emit(r->b, (lks_op){.kind = LKS_OP_OUTER,
                            .in = {site->in[0].view, input_gates(site)},
                            .out = {lks_gradient_of(weights), lks_gradient_of(site->block[LKS_GATE_BIAS])}});
    lks_emit_gradient(
        r->b, (lks_op){.kind = LKS_OP_PRODUCT, .in = {input_gates(site)}, .weights = weights, .transposed = true},
        &site->in[0]);
}
