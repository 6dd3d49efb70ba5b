#include "core/ranking.h"

#include "core/util.h"

#include <math.h>
#include <string.h>

enum { FEWEST_RUNS = 64, FEWEST_TILES_A_SIDE = 4, MOST_TILES_A_SIDE = 8 };

static lks_group cut(lks_group box, int axis, int64_t part, int64_t parts)
{
    box.from[axis] = lks_share_start(box.size[axis], part, parts);
    box.to[axis] = lks_share_start(box.size[axis], part + 1, parts);
    return box;
}

static void add_runs(lks_ranking *ranking, lks_group whole, int axis, int64_t most)
{
    for (int64_t part = 0, parts = lks_min(whole.size[axis], most); part < parts; part++)
        ranking->group[ranking->count++] = cut(whole, axis, part, parts);
}

static void add_tiles(lks_ranking *ranking, lks_group whole, int64_t wanted)
{
    int64_t side = lks_max(FEWEST_TILES_A_SIDE, lks_min((int64_t)sqrt((double)wanted), MOST_TILES_A_SIDE));
    whole.is_tile = true;
    for (int64_t row = 0, rows = lks_min(whole.size[1], side); row < rows; row++)
        add_runs(ranking, cut(whole, 1, row, rows), 2, side);
}

/* Two axes are a set or a sequence where a layer may read them so. */
static bool is_image(const lks_net *net, lks_input input)
{
    if (input.masked || input.shape.axes != 2)
        return !input.masked && input.shape.axes == 3;
    bool image = !lks_net_is_graph(net) && lks_min(input.shape.dim[0], input.shape.dim[1]) >= MOST_TILES_A_SIDE;
    for (int n = 0; n < net->node_count; n++)
        image &= !lks_layer_is_recurrent(net->node[n].layer);
    return image;
}

void lks_ranking_divide(lks_ranking *ranking, const lks_net *net, int64_t wanted)
{
    int inputs = lks_net_input_count(net);
    int64_t room = LKS_MAX_GROUPS / inputs, runs = lks_max(FEWEST_RUNS, lks_min(wanted / inputs, room));
    ranking->count = 0;
    for (int k = 0; k < inputs; k++) {
        lks_input input = lks_net_input(net, k);
        const int64_t *dim = input.shape.dim;
        bool image = is_image(net, input);
        int64_t planes = input.shape.axes > 1 + image || input.masked ? dim[0] : 1;
        int64_t lines = image ? dim[input.shape.axes - 2] : 1;
        int64_t columns = lks_shape_size(input.shape) / planes / lines;
        lks_group whole = {.offset = lks_net_input_offset(net, k),
                           .mask_offset = input.masked ? lks_net_mask_offset(net, k) : -1,
                           .size = {planes, lines, columns},
                           .to = {planes, lines, columns},
                           .input = k};
        if (!image || planes > 1)
            add_runs(ranking, whole, image ? 0 : 2, image ? FEWEST_RUNS : runs);
        if (image)
            add_tiles(ranking, whole, wanted / inputs);
    }
}

static int64_t place(const lks_group *g, int64_t plane, int64_t line, int64_t column)
{
    return g->offset + (plane * g->size[1] + line) * g->size[2] + column;
}

int64_t lks_group_first(const lks_group *g)
{
    return place(g, g->from[0], g->from[1], g->from[2]);
}

int64_t lks_group_last(const lks_group *g)
{
    return place(g, g->to[0] - 1, g->to[1] - 1, g->to[2] - 1);
}

double lks_group_mean(const lks_group *g, const double *row)
{
    double sum = 0;
    int64_t count = 0;
    for (int64_t plane = g->from[0]; plane < g->to[0]; plane++) {
        for (int64_t line = g->from[1]; line < g->to[1]; line++) {
            for (int64_t column = g->from[2]; column < g->to[2]; column++, count++)
                sum += row[place(g, plane, line, column)];
        }
    }
    return sum / (double)count;
}

static bool is_real(const lks_group *g, const float *row, int64_t plane)
{
    return g->mask_offset < 0 || row[g->mask_offset + plane] != 0;
}

void lks_group_borrow(const lks_group *g, const float *donor, float *row)
{
    size_t bytes = (size_t)(g->to[2] - g->from[2]) * sizeof *row;
    for (int64_t plane = g->from[0], lent = plane; plane < g->to[0]; plane++) {
        if (!is_real(g, row, plane))
            continue;
        for (int64_t tries = 0; !is_real(g, donor, lent); lent = (lent + 1) % g->size[0]) {
            if (++tries == g->size[0])
                return;
        }
        for (int64_t line = g->from[1]; line < g->to[1]; line++)
            memcpy(row + place(g, plane, line, g->from[2]), donor + place(g, lent, line, g->from[2]), bytes);
        lent = lent + 1 < g->size[0] ? lent + 1 : 0;
    }
}
