/* A net as a layout string that reads back as the same net. */
#include "core/options/parts.h"
#include "core/options/text.h"

static bool reads_previous(const lks_node *node)
{
    return node->input_count == 1 && node->input[0] == node->index - 1;
}

static bool read_by_name(const lks_net *net, int index)
{
    for (const lks_node *node = net->node + index + 1; node < net->node + net->node_count; node++) {
        for (int i = 0; i < node->input_count && !reads_previous(node); i++) {
            if (node->input[i] == index)
                return true;
        }
    }
    return false;
}

static void print_link(const lks_net *net, char mark, int index, FILE *out)
{
    if (index < 0)
        fprintf(out, "|%c%s", mark, lks_net_input(net, LKS_NET_INPUT - index).name);
    else if (*net->node[index].name)
        fprintf(out, "|%c%s", mark, net->node[index].name);
    else
        fprintf(out, "|%c_%d", mark, index);
}

void lks_layout_print_node(const lks_net *net, int index, FILE *out)
{
    const lks_node *node = &net->node[index];
    int fields = node->layer->attr_count;
    fputs(node->layer->keyword, out);
    if (node->layer == &lks_layer_reshape)
        fields = node->attr[LKS_RESHAPE_FLAT] != 0 ? 0 : LKS_RESHAPE_FLAT;
    if (node->layer == &lks_layer_reshape && fields == 0)
        fputs("|FLAT", out);
    if (node->layer == &lks_layer_reduce && node->attr[LKS_REDUCE_KEEP] == 0)
        fields = LKS_REDUCE_KEEP;
    for (int i = 0; i < fields; i++) {
        const char *const *words = node->layer->schema[i].words;
        fprintf(out, "|%s", words ? words[(int)node->attr[i]] : lks_number_format(node->attr[i]).text);
    }
    for (int i = 0; i < node->input_count && !reads_previous(node); i++)
        print_link(net, '<', node->input[i], out);
    if (*node->name || read_by_name(net, index))
        print_link(net, '@', index, out);
}

void lks_layout_print(const lks_net *net, FILE *out)
{
    for (int n = 0; n < net->node_count; n++) {
        fputs(n > 0 ? "," : "", out);
        lks_layout_print_node(net, n, out);
    }
}
