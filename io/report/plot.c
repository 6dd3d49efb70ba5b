#include "io/report/plot.h"

#include <math.h>

enum { LEFT = 62, RIGHT = 14, TOP = 8, BOTTOM = 38 };

lks_axis lks_axis_around(const char *title, double low, double high)
{
    if (low > 0 && high > 20 * low)
        return (lks_axis){title, low / 1.2, high * 1.2, .log = true};
    return (lks_axis){title, low - (high - low) / 20, high + (high - low) / 20};
}

static void give_room(lks_axis *axis)
{
    if (!isfinite(axis->high - axis->low))
        *axis = (lks_axis){axis->title, 0, 1};
    if (axis->high - axis->low > 1e-9 * fabs(axis->high))
        return;
    double margin = axis->high != 0 ? fabs(axis->high) / 10 : 1;
    *axis = (lks_axis){axis->title, axis->high - margin, axis->high + margin};
}

double lks_axis_share(const lks_axis *axis, double value)
{
    value = fmin(fmax(value, axis->low), axis->high);
    return axis->log ? log(value / axis->low) / log(axis->high / axis->low)
                     : (value - axis->low) / (axis->high - axis->low);
}

double lks_axis_at(const lks_axis *axis, double share)
{
    return axis->log ? axis->low * pow(axis->high / axis->low, share) : axis->low + share * (axis->high - axis->low);
}

static double across(const lks_plot *p, double x)
{
    return LEFT + lks_axis_share(&p->x, x) * (p->width - LEFT - RIGHT);
}

static double down(const lks_plot *p, double y)
{
    return p->height - BOTTOM - lks_axis_share(&p->y, y) * (p->height - TOP - BOTTOM);
}

static void draw_tick(const lks_plot *p, const lks_axis *axis, double value, int digits)
{
    if (value < axis->low || value > axis->high + 1e-9 * (axis->high - axis->low))
        return;
    if (axis == &p->x)
        fprintf(p->out, "<path class=\"mesh\" d=\"M%.1f %dV%.0f\"/><text x=\"%.1f\" y=\"%.0f\">", across(p, value), TOP,
                p->height - BOTTOM, across(p, value), p->height - BOTTOM + 15);
    else
        fprintf(p->out, "<path class=\"mesh\" d=\"M%d %.1fH%.0f\"/><text class=\"end\" x=\"%d\" y=\"%.1f\">", LEFT,
                down(p, value), p->width - RIGHT, LEFT - 5, down(p, value) + 4);
    fprintf(p->out, "%.*g</text>\n", digits, value + 0.0);
}

static void draw_decades(const lks_plot *p, const lks_axis *axis, int wanted)
{
    int first = (int)floor(log10(axis->low)), last = (int)ceil(log10(axis->high)), step = (last - first - 1) / wanted;
    for (int power = first; power <= last; power += step + 1) {
        draw_tick(p, axis, pow(10, power), 5);
        if (2 * (last - first) <= wanted + 2)
            draw_tick(p, axis, 3 * pow(10, power), 5);
    }
}

static void draw_ticks(const lks_plot *p, const lks_axis *axis)
{
    int wanted = p->small ? 3 : 6;
    if (axis->log) {
        draw_decades(p, axis, wanted);
        return;
    }
    double rough = (axis->high - axis->low) / wanted, power = pow(10, floor(log10(rough)));
    double step = power * (rough > 7 * power ? 10 : rough > 3 * power ? 5 : rough > 1.4 * power ? 2 : 1);
    step = axis->whole ? fmax(step, 1) : step;
    int digits = (int)fmax(5, 2 + log10(fmax(fabs(axis->low), fabs(axis->high)) / step));
    for (int i = 0; i <= 2 * wanted; i++)
        draw_tick(p, axis, (ceil(axis->low / step) + i) * step, digits);
}

void lks_plot_open(lks_plot *p)
{
    p->width = p->small ? 240 : 460;
    p->height = p->small ? 140 : 290;
    give_room(&p->x);
    give_room(&p->y);
    fprintf(p->out, "<svg class=\"plot\" viewBox=\"0 0 %.0f %.0f\" role=\"img\" aria-label=\"%s against %s\">\n",
            p->width, p->height, p->y.title, p->x.title);
    draw_ticks(p, &p->x);
    draw_ticks(p, &p->y);
    fprintf(p->out, "<text x=\"%.0f\" y=\"%.0f\">%s</text>", (LEFT + p->width - RIGHT) / 2, p->height - 5, p->x.title);
    fprintf(p->out, "<text transform=\"translate(11 %.0f) rotate(-90)\">%s</text>\n", (TOP + p->height - BOTTOM) / 2,
            p->y.title);
}

void lks_plot_close(lks_plot *p)
{
    fputs("</svg>\n", p->out);
}

void lks_plot_begin(lks_plot *p, lks_stroke stroke, int colour)
{
    p->stroke = stroke;
    p->points = 0;
    lks_page_path(p->out, stroke, colour);
}

void lks_plot_point(lks_plot *p, double x, double y)
{
    if (isnan(x) || isnan(y))
        return;
    long tenths_x = lround(10 * across(p, x)), tenths_y = lround(10 * down(p, y));
    if (p->points > 0 && tenths_x == p->last_x && tenths_y == p->last_y)
        return;
    bool apart = p->stroke >= LKS_DOTS;
    fprintf(p->out, "%c%ld.%ld %ld.%ld%s", apart || p->points == 0 ? 'M' : 'L', tenths_x / 10, tenths_x % 10,
            tenths_y / 10, tenths_y % 10, apart ? "h0" : "");
    p->points++;
    p->last_x = tenths_x;
    p->last_y = tenths_y;
}

void lks_plot_end(lks_plot *p)
{
    fputs("\"/>\n", p->out);
}

void lks_plot_rule(lks_plot *p, double x, double y, double to_x, double to_y)
{
    lks_plot_begin(p, LKS_RULE, 0);
    lks_plot_point(p, x, y);
    lks_plot_point(p, to_x, to_y);
    lks_plot_end(p);
}

void lks_plot_label(lks_plot *p, double x, const char *markup)
{
    fprintf(p->out, "<text class=\"start\" x=\"%.1f\" y=\"%d\">%s</text>", across(p, x) + 4, TOP + 12, markup);
}
