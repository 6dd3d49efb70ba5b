/* The planner: walks the net, and puts dropout and changes of form between the layers' own operations. */
#include "core/plan.h"

#include "core/builder.h"

#include <stdlib.h>

typedef struct {
    lks_builder b;
    const lks_net *net;
    lks_site *sites; /* the input's, each node's, then the loss's */
} planner;

static lks_site *visit(planner *p, int node)
{
    p->b.node = node < p->net->node_count ? node : -1;
    return p->b.site = &p->sites[node + 1];
}

/* The loss reads the last node, as if it were one more. */
static int source_of(const planner *p, int node)
{
    return node < p->net->node_count ? p->net->node[node].input[0] : node - 1;
}

static lks_view reshaped(lks_view view, lks_form form)
{
    view.positions = (int32_t)form.positions;
    view.width = (int32_t)form.width;
    view.stride = form.positions > 1 ? form.width : view.event_stride;
    return view;
}

static lks_value reshaped_value(lks_value value, lks_form form)
{
    value.view = reshaped(value.view, form);
    value.gradient = reshaped(value.gradient, form);
    return value;
}

/* Takes the site's input, seen as `from`, through `op` into new storage laid out as `to`. */
static void move(lks_builder *b, lks_op op, lks_form from, lks_form to)
{
    lks_site *site = b->site;
    lks_value source = reshaped_value(site->in, from);
    /* Values that are only rearranged still show their activation's slope. */
    site->in = lks_new_value(b, to, source.gradient.space != LKS_NOWHERE,
                             op.kind == LKS_OP_DROPOUT ? LKS_LINEAR : source.activation);
    lks_value target = op.kind == LKS_OP_TRANSPOSE ? site->in : reshaped_value(site->in, from);
    site->move[site->move_count++] = (lks_move){op, source, target};
    op.in[0] = source.view;
    op.out[0] = target.view;
    lks_emit(b, op);
}

static void transpose(lks_builder *b, int64_t rows, int64_t columns)
{
    move(b, (lks_op){.kind = LKS_OP_TRANSPOSE}, (lks_form){rows, columns, 1}, (lks_form){columns, rows, 1});
}

static void prepare_input(planner *p, int node)
{
    lks_builder *b = &p->b;
    const lks_plan_config *config = &b->plan->config;
    const lks_site *source = &p->sites[source_of(p, node) + 1];
    lks_site *site = b->site;
    lks_form have = source->out_form, want = site->in_form;
    int64_t size = want.positions * want.width;
    lks_form flat = lks_flat_form(size), tight = {size, 1, 1};
    bool needs_tight = want.positions > 1 || have.channels != want.channels;
    site->in = source->out;
    site->move_count = 0;

    if (b->training && node < config->dropout_count && node < p->net->node_count && config->dropout[node] > 0)
        move(b, (lks_op){.kind = LKS_OP_DROPOUT, .chance = config->dropout[node]}, flat, needs_tight ? tight : flat);
    if (needs_tight && site->in.view.event_stride != size)
        move(b, (lks_op){.kind = LKS_OP_MAP, .map = LKS_MAP_ACTIVATE}, flat, tight);
    if (have.channels != want.channels && have.channels > 1)
        transpose(b, size / have.channels, have.channels);
    if (have.channels != want.channels && want.channels > 1)
        transpose(b, want.channels, size / want.channels);
    site->in = reshaped_value(site->in, want);
}

static void unwind_input(lks_builder *b)
{
    for (int i = b->site->move_count - 1; i >= 0; i--) {
        lks_move undo = b->site->move[i];
        undo.op.in[0] = undo.to.gradient;
        if (undo.op.kind != LKS_OP_DROPOUT)
            undo.from.activation = LKS_LINEAR;
        lks_emit_gradient(b, undo.op, &undo.from);
    }
}

static void place(planner *p)
{
    const lks_net *net = p->net;
    int64_t inputs = lks_shape_size(net->input);
    p->sites[0].out_form = net->input.axes > 1 ? (lks_form){inputs, 1, 1} : lks_flat_form(inputs);
    for (int n = 0; n < net->node_count; n++) {
        visit(p, n)->in_form = p->sites[source_of(p, n) + 1].out_form;
        net->node[n].layer->place(&p->b, &net->node[n]);
    }
    visit(p, net->node_count)->in_form = lks_flat_form(p->b.plan->output_width);
}

static void build_program(planner *p, lks_program *program, int32_t capacity, bool training)
{
    lks_builder *b = &p->b;
    const lks_plan *plan = b->plan;
    const lks_net *net = p->net;
    b->program = program;
    b->training = training;
    program->capacity = capacity;

    lks_site *input = visit(p, LKS_NET_INPUT);
    lks_view labels = {LKS_NOWHERE};
    if (plan->config.labelled)
        labels = lks_work(b, 1, plan->row_width - plan->input_width);
    input->out = lks_new_value(b, input->out_form, false, LKS_LINEAR);
    lks_emit(b, (lks_op){.kind = LKS_OP_GATHER,
                         .out = {reshaped(input->out.view, lks_flat_form(plan->input_width)), labels}});
    for (int n = 0; n < net->node_count; n++) {
        visit(p, n);
        prepare_input(p, n);
        net->node[n].layer->forward(b, &net->node[n]);
    }

    const lks_site *end = visit(p, net->node_count);
    prepare_input(p, net->node_count);
    program->output = end->in.view;
    lks_op loss = {
        .kind = LKS_OP_LOSS, .in = {end->in.view, labels}, .loss = plan->config.loss, .task = plan->config.task};
    if (end->in.gradient.space == LKS_NOWHERE) {
        if (plan->config.labelled)
            lks_emit(b, loss);
        return;
    }
    lks_emit_gradient(b, loss, &end->in);
    unwind_input(b);
    for (int n = net->node_count - 1; n != LKS_NET_INPUT; n = source_of(p, n)) {
        if (visit(p, n)->out.gradient.space == LKS_NOWHERE)
            break;
        net->node[n].layer->backward(b, &net->node[n]);
        unwind_input(b);
    }
}

static lks_status check_config(const lks_net *net, const lks_plan_config *config, lks_error *err)
{
    if (net->node_count == 0)
        return lks_fail(err, LKS_ERR_INPUT, "the net has no layers");
    if (config->train_rows > 0 && (!config->labelled || lks_net_param_count(net) == 0))
        return lks_fail(err, LKS_ERR_INPUT, "training needs labels, and a layer with weights");
    if (config->train_rows > 0 && lks_net_remembers(net))
        return lks_fail(err, LKS_ERR_INPUT,
                        "a net that carries its state from one event to the next cannot be trained");
    return LKS_OK;
}

lks_status lks_plan_create(const lks_net *net, const lks_plan_config *config, lks_plan **out, lks_error *err)
{
    *out = NULL;
    LKS_TRY(check_config(net, config, err));
    lks_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return lks_out_of_memory(err);
    plan->config = *config;
    plan->input_width = plan->row_width = (int32_t)lks_shape_size(net->input);
    plan->output_width = (int32_t)lks_shape_size(lks_net_output(net));
    if (config->labelled)
        plan->row_width += (config->task == LKS_REGRESSION ? plan->output_width : 1) + 1;
    plan->placement = calloc((size_t)net->node_count, sizeof *plan->placement);

    planner p = {{.plan = plan}, net, calloc((size_t)net->node_count + 2, sizeof(lks_site))};
    p.b.failed = !plan->placement || !p.sites;
    if (!p.b.failed) {
        place(&p);
        if (config->train_rows > 0)
            build_program(&p, &plan->train, config->train_rows, true);
        build_program(&p, &plan->infer, lks_net_remembers(net) || config->infer_rows < 1 ? 1 : config->infer_rows,
                      false);
    }
    free(p.sites);
    if (p.b.failed) {
        lks_plan_destroy(plan);
        return lks_out_of_memory(err);
    }
    plan->config.dropout = NULL;
    plan->config.dropout_count = 0;
    plan->size[LKS_FIRST_MOMENT] = plan->size[LKS_SECOND_MOMENT] = plan->size[LKS_GRADIENT] = plan->size[LKS_WEIGHTS];
    for (int space = LKS_WEIGHTS; space < LKS_SPACE_COUNT; space++)
        plan->size[space] += LKS_ALIGN;
    *out = plan;
    return LKS_OK;
}

void lks_plan_destroy(lks_plan *plan)
{
    if (!plan)
        return;
    free(plan->train.op);
    free(plan->infer.op);
    free(plan->span);
    free(plan->placement);
    free(plan);
}
