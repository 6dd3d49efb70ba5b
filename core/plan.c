/* The planner: walks the net, and has each layer lower itself to operations. */
#include "core/plan.h"

#include "core/layers/tied.h"
#include "core/ports.h"

#include <stdlib.h>
#include <string.h>

/* The loss reads the last node, as if it were one more. */
typedef struct {
    lks_builder b;
    const lks_net *net;
    lks_net head; /* the first layers, where the plan stops early, and the decoder of one that is pre-trained */
    lks_node loss;
    lks_site *sites; /* the inputs', each node's, then the loss's */
    lks_port *ports; /* one for each input of each node, in order */
    int port_count;
    lks_set set[LKS_MAX_INPUTS];
    lks_view clean; /* what an autoencoder is to give back */
} planner;

static lks_site *site_of(const planner *p, int index)
{
    return &p->sites[LKS_MAX_INPUTS + index];
}

static const lks_node *visit(planner *p, int index)
{
    p->b.node = index < p->net->node_count ? index : -1;
    p->b.site = site_of(p, index);
    return index < p->net->node_count ? &p->net->node[index] : &p->loss;
}

static lks_set set_of(const planner *p, int mask)
{
    return mask == LKS_NO_MASK ? (lks_set){} : p->set[LKS_NET_INPUT - mask];
}

static void run_hook(planner *p, const lks_node *node, void (*hook)(lks_builder *, const lks_node *))
{
    p->b.set = set_of(p, p->b.site->packed ? node->input_mask : LKS_NO_MASK);
    hook(&p->b, node);
    p->b.set = (lks_set){};
}

static void set_paces(lks_plan *plan, const lks_net *net)
{
    for (lks_span *span = plan->span; span < plan->span + plan->span_count; span++) {
        for (int i = 0; i < net->node[span->node].param_count; i++) {
            lks_placement at = plan->placement[span->node][i];
            if (at.space == LKS_WEIGHTS && at.offset >= span->offset && at.offset < span->offset + span->count)
                span->pace = net->node[span->node].param[i].pace;
        }
    }
}

static void place(planner *p)
{
    const lks_net *net = p->net;
    for (int k = 0; k < lks_net_input_count(net); k++) {
        int64_t size = lks_shape_size(lks_net_input(net, k).shape);
        site_of(p, LKS_NET_INPUT - k)->out_form = net->input.axes > 1 ? (lks_form){size, 1, 1} : lks_flat_form(size);
    }
    for (int n = 0; n < net->node_count; n++) {
        const lks_node *node = visit(p, n);
        for (int i = 0; i < node->input_count; i++)
            p->b.site->in_form[i] = site_of(p, node->input[i])->out_form;
        node->layer->place(&p->b, node);
    }
}

/* The other layers keep their places among the weights, where nothing moves them. */
static void cut_net(planner *p)
{
    lks_plan *plan = p->b.plan;
    int layers = plan->config.layers;
    p->head = *p->net;
    p->head.node = malloc(((size_t)layers + 1) * sizeof(lks_node));
    p->b.failed = !p->head.node;
    if (p->b.failed)
        return;
    memcpy(p->head.node, p->net->node, (size_t)layers * sizeof(lks_node));
    p->head.node_count = layers + plan->config.pretrains;
    p->net = &p->head;
    if (!plan->config.pretrains)
        return;
    lks_tied_append_decoder(site_of(p, layers - 1), &p->head.node[layers - 1]);
    for (lks_span *span = plan->span; span < plan->span + plan->span_count; span++)
        span->pace.decay = span->node == layers - 1 ? span->pace.decay : 0;
}

static void place_loss(planner *p)
{
    const lks_net *net = p->net;
    p->b.plan->output_width = (int32_t)lks_shape_size(lks_net_output(net));
    p->loss = (lks_node){.input = {net->node_count - 1}, .input_count = 1};
    *site_of(p, net->node_count) = (lks_site){.in_form = {lks_flat_form(p->b.plan->output_width)}};
    p->port_count = 1;
    for (int n = 0; n < net->node_count; n++)
        p->port_count += net->node[n].input_count;
    p->ports = calloc((size_t)p->port_count, sizeof *p->ports);
    p->b.failed = p->b.failed || !p->ports;
}

static void find_last_readers(planner *p)
{
    bool read[LKS_MAX_INPUTS + LKS_MAX_LAYERS] = {};
    lks_port *port = p->ports + p->port_count;
    for (int n = p->net->node_count; n >= 0; n--) {
        const lks_node *node = visit(p, n);
        for (int i = node->input_count - 1; i >= 0; i--) {
            (--port)->last_reader = !read[LKS_MAX_INPUTS + node->input[i]];
            read[LKS_MAX_INPUTS + node->input[i]] = true;
        }
    }
}

/* Notes an autoencoder's input, and returns what its encoder gets to see. */
static lks_view corrupt(planner *p, lks_view clean)
{
    double chance = p->b.training ? p->b.plan->config.corruption : 0;
    p->clean = clean;
    if (chance == 0)
        return clean;
    lks_view seen = lks_work_like(&p->b, clean);
    lks_emit(&p->b,
             (lks_op){.kind = LKS_OP_DROPOUT, .in = {clean}, .out = {seen}, .chance = chance, .gain = 1, .stream = -1});
    return seen;
}

/* Returns the labels. */
static lks_view gather(planner *p)
{
    lks_builder *b = &p->b;
    const lks_net *net = p->net;
    int64_t width = b->plan->input_width;
    lks_view labels = {LKS_NOWHERE};
    if (b->plan->config.labelled)
        labels = lks_work(b, 1, b->plan->row_width - width);
    lks_view row =
        lks_reshaped(net->input.axes > 1 ? lks_work(b, width, 1) : lks_work(b, 1, width), lks_flat_form(width));
    b->node = LKS_NET_INPUT;
    lks_emit(b, (lks_op){.kind = LKS_OP_GATHER, .out = {row, labels}});
    if (b->plan->config.task == LKS_AUTOENCODER && !b->plan->config.pretrains)
        row = corrupt(p, row);
    for (int k = 0; k < lks_net_input_count(net); k++) {
        lks_input input = lks_net_input(net, k);
        site_of(p, LKS_NET_INPUT - k)->out =
            (lks_value){.view = lks_columns(row, lks_net_input_offset(net, k), lks_shape_size(input.shape))};
        if (input.masked)
            p->set[k] = (lks_set){(int32_t)input.shape.dim[0],
                                  lks_columns(row, lks_net_mask_offset(net, k), input.shape.dim[0]), lks_work(b, 1, 1)};
    }
    return labels;
}

static void open_ports(planner *p, const lks_node *node, lks_port *port)
{
    const lks_plan_config *config = &p->b.plan->config;
    lks_site *site = p->b.site;
    bool drops = p->b.training && !config->pretrains && node != &p->loss && node->index < config->dropout_count;
    for (int i = 0; i < node->input_count; i++, port++) {
        port->source = site_of(p, node->input[i]);
        port->size = lks_shape_size(lks_net_shape(p->net, node->input[i]));
        port->source_set = set_of(p, lks_net_mask(p->net, node->input[i]));
        port->source_packed = port->source->packed && port->source_set.slots > 0;
        port->set = set_of(p, site->packed ? node->input_mask : LKS_NO_MASK);
        port->dropout = drops ? config->dropout[node->index] : 0;
        port->dropout_stream = node->index + i * LKS_MAX_LAYERS;
        site->in[i] = lks_port_forward(&p->b, port, site->in_form[i]);
    }
}

static void run_forward(planner *p, const lks_node *node)
{
    const lks_plan_config *config = &p->b.plan->config;
    lks_site *site = p->b.site;
    if (config->pretrains && node->index == config->layers - 1)
        site->in[0].view = corrupt(p, site->in[0].view);
    run_hook(p, node, node->layer->forward);
    if (config->pretrains && node->index < config->layers - 1)
        site->out.gradient = (lks_view){LKS_NOWHERE};
}

static lks_op loss_op(const planner *p, lks_view outputs, lks_view labels)
{
    const lks_plan_config *config = &p->b.plan->config;
    bool reconstructs = config->pretrains || config->task == LKS_AUTOENCODER;
    return (lks_op){.kind = LKS_OP_LOSS,
                    .in = {outputs, reconstructs ? p->clean : labels, lks_columns(labels, labels.width - 1, 1)},
                    .loss = config->pretrains ? LKS_SUMOFSQUARES : config->loss,
                    .task = reconstructs ? LKS_REGRESSION : config->task};
}

static void build_program(planner *p, lks_program *program, int32_t capacity, bool training)
{
    lks_builder *b = &p->b;
    const lks_plan_config *config = &b->plan->config;
    b->program = program;
    b->training = training;
    program->capacity = capacity;

    lks_view labels = gather(p);
    lks_port *port = p->ports;
    for (int n = 0; n <= p->net->node_count; n++) {
        const lks_node *node = visit(p, n);
        open_ports(p, node, port);
        port += node->input_count;
        if (node->layer)
            run_forward(p, node);
    }

    const lks_value *output = &b->site->in[0];
    program->output = output->view;
    lks_op loss = loss_op(p, output->view, labels);
    if (output->gradient.space == LKS_NOWHERE) {
        if (config->labelled)
            lks_emit(b, loss);
        return;
    }
    lks_emit_gradient(b, loss, output);
    for (int n = p->net->node_count; n >= 0; n--) {
        const lks_node *node = visit(p, n);
        if (node->layer && b->site->out.gradient.space != LKS_NOWHERE)
            run_hook(p, node, node->layer->backward);
        for (int i = 0; i < node->input_count; i++)
            lks_port_backward(b, --port);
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
    if (config->layers < 0 || config->layers > net->node_count ||
        (config->layers > 0 && config->labelled) != config->pretrains)
        return lks_fail(err, LKS_ERR_INPUT, "a part of a net has a loss only when it is pre-trained");
    if (config->pretrains && (net->node[config->layers - 1].layer != &lks_layer_dense ||
                              net->node[config->layers - 1].param_count <= LKS_PARAM_DECODER_BIASES))
        return lks_fail(err, LKS_ERR_INPUT, "layer %d has no decoder to be pre-trained with", config->layers - 1);
    if (config->task == LKS_AUTOENCODER && lks_shape_size(lks_net_output(net)) != lks_shape_size(net->input))
        return lks_fail(err, LKS_ERR_INPUT, "an autoencoder needs as many outputs as inputs");
    return lks_net_check_used(net, err);
}

lks_status lks_plan_create(const lks_net *net, const lks_plan_config *config, lks_plan **out, lks_error *err)
{
    *out = nullptr;
    LKS_TRY(check_config(net, config, err));
    lks_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return lks_out_of_memory(err);
    plan->config = *config;
    plan->input_width = plan->row_width = (int32_t)lks_shape_size(net->input);
    if (config->labelled)
        plan->row_width += (config->task == LKS_REGRESSION ? (int32_t)lks_shape_size(lks_net_output(net)) : 1) + 1;
    plan->placement = calloc((size_t)net->node_count, sizeof *plan->placement);

    planner p = {{.plan = plan}, .net = net};
    p.sites = calloc(LKS_MAX_INPUTS + (size_t)net->node_count + 1, sizeof *p.sites);
    p.b.failed = !plan->placement || !p.sites;
    if (!p.b.failed)
        place(&p);
    if (!p.b.failed)
        set_paces(plan, net);
    if (!p.b.failed && config->layers > 0)
        cut_net(&p);
    if (!p.b.failed)
        place_loss(&p);
    if (!p.b.failed) {
        find_last_readers(&p);
        if (config->train_rows > 0)
            build_program(&p, &plan->train, config->train_rows, true);
        build_program(&p, &plan->infer, lks_net_remembers(net) || config->infer_rows < 1 ? 1 : config->infer_rows,
                      false);
    }
    free(p.sites);
    free(p.ports);
    free(p.head.node);
    if (p.b.failed) {
        lks_plan_destroy(plan);
        return lks_out_of_memory(err);
    }
    plan->config.dropout = nullptr;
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
    free(plan->train.buffer);
    free(plan->infer.op);
    free(plan->infer.buffer);
    free(plan->span);
    free(plan->placement);
    free(plan);
}
