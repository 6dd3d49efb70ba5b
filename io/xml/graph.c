#include "io/xml/graph.h"

static const char *const size_names[LKS_MAX_AXES] = {"Size0", "Size1", "Size2"};
static const char *const source_names[LKS_MAX_INPUTS] = {"Reads0", "Reads1", "Reads2", "Reads3",
                                                         "Reads4", "Reads5", "Reads6", "Reads7"};

void lks_write_inputs(lks_writer *w, const lks_net *net)
{
    if (net->named_count == 0)
        return;
    lks_write_open(w, LKS_XML_INPUTS);
    for (const lks_input *input = net->named; input < net->named + net->named_count; input++) {
        lks_write_open(w, "Input");
        lks_write_text(w, "Name", input->name);
        lks_write_number(w, "Masked", input->masked);
        for (int axis = 0; axis < input->shape.axes; axis++)
            lks_write_number(w, size_names[axis], (double)input->shape.dim[axis]);
        lks_write_close(w);
    }
    lks_write_close(w);
}

lks_status lks_read_inputs(const xmlNode *section, lks_net *net, lks_error *err)
{
    for (const xmlNode *element = lks_first_child(section, "Input"); element;
         element = lks_next_sibling(element, "Input")) {
        lks_shape shape = {};
        const char *name = nullptr;
        int masked = 0, size = 0;
        LKS_TRY(lks_read_text(element, "Name", &name, err));
        LKS_TRY(lks_read_whole(element, "Masked", 0, 1, &masked, err));
        while (shape.axes < LKS_MAX_AXES && lks_attribute(element, size_names[shape.axes], nullptr)) {
            LKS_TRY(lks_read_whole(element, size_names[shape.axes], 1, LKS_MAX_EVENT_VALUES, &size, err));
            shape.dim[shape.axes++] = size;
        }
        LKS_TRY(lks_at_line(element, lks_net_add_input(net, name, shape, masked, err), err));
    }
    return LKS_OK;
}

void lks_write_links(lks_writer *w, const lks_node *node)
{
    if (*node->name)
        lks_write_text(w, "Name", node->name);
    for (int i = 0; i < node->input_count; i++)
        lks_write_number(w, source_names[i], node->input[i]);
}

lks_status lks_read_linked_layer(const xmlNode *element, lks_net *net, const lks_layer *layer, const double *attr,
                                 lks_error *err)
{
    lks_sources sources = {};
    for (; sources.count < LKS_MAX_INPUTS && lks_attribute(element, source_names[sources.count], nullptr);
         sources.count++)
        LKS_TRY(lks_read_whole(element, source_names[sources.count], -LKS_MAX_INPUTS, LKS_MAX_LAYERS,
                               &sources.index[sources.count], err));
    LKS_TRY(lks_at_line(element, lks_net_add(net, layer, attr, &sources, err), err));
    const char *name = lks_attribute(element, "Name", nullptr);
    return name ? lks_at_line(element, lks_net_name_last(net, name, err), err) : LKS_OK;
}
