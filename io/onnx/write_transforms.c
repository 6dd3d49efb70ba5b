/* The transforms, and their inverses, as ONNX's operators on float32. */
#include "core/util.h"
#include "io/onnx/writer.h"

#include <math.h>

/* Places in a joint table of distributions must be exact as floats. */
enum { COLUMNS_FOR_A_TABLE = (1 << 24) / LKS_CDF_CELLS - 1 };

/* Some of a step's columns. */
typedef struct {
    lks_graph_writer *w;
    const lks_transform *step;
    int64_t count, *entry, *place; /* each one's number in the step, and in the row */
} columns;

static const char *row_of(const columns *c, double (*value)(const lks_transform *step, int64_t entry))
{
    float *values;
    const char *row = lks_add_floats(c->w, 1, &c->count, &values);
    for (int64_t i = 0; i < c->count; i++)
        values[i] = (float)value(c->step, c->entry[i]);
    return row;
}

static double low(const lks_transform *step, int64_t entry)
{
    return step->low[entry];
}

static double scale(const lks_transform *step, int64_t entry)
{
    return 2.0 / (step->high[entry] - step->low[entry]);
}

static double mean(const lks_transform *step, int64_t entry)
{
    return step->mean[entry];
}

static double cell_width(const lks_transform *step, int64_t entry)
{
    const lks_cdf *cdf = &step->cdf[entry];
    return (cdf->edge[cdf->bins] - cdf->edge[0]) / LKS_CDF_CELLS;
}

static double first_centre(const lks_transform *step, int64_t entry)
{
    return step->cdf[entry].edge[0] + cell_width(step, entry) / 2;
}

static const char *with_row(const columns *c, const char *op, const char *x,
                            double (*value)(const lks_transform *step, int64_t entry))
{
    return LKS_NODE(c->w, op, x, row_of(c, value));
}

static const char *rescale(const columns *c, const char *x)
{
    return lks_write_with(c->w, "Add", with_row(c, "Mul", with_row(c, "Sub", x, low), scale), -1);
}

static const char *scale_back(const columns *c, const char *y)
{
    return with_row(c, "Add", with_row(c, "Div", lks_write_with(c->w, "Add", y, 1), scale), low);
}

static const char *times(const columns *c, const char *x, const double *matrix)
{
    const char *weights = lks_add_rounded(c->w, 2, (int64_t[]){c->count, c->count}, matrix);
    return LKS_NODE(c->w, "MatMul", x, LKS_NODE(c->w, "Transpose", weights));
}

static const char *mix(const columns *c, const char *x)
{
    return times(c, with_row(c, "Sub", x, mean), c->step->matrix);
}

static const char *unmix(const columns *c, const char *y)
{
    return with_row(c, "Add", times(c, y, c->step->inverse), mean);
}

/* All columns' samples, with a 0 before each column's. */
typedef struct {
    const char *samples, *starts;
} table;

static table new_table(const columns *c)
{
    float *samples, *starts;
    table t = {lks_add_floats(c->w, 1, &(int64_t){c->count * (LKS_CDF_CELLS + 1)}, &samples), nullptr};
    t.starts = lks_add_floats(c->w, 1, &c->count, &starts);
    for (int64_t i = 0; i < c->count; i++) {
        starts[i] = (float)(i * (LKS_CDF_CELLS + 1));
        for (int cell = 0; cell < LKS_CDF_CELLS; cell++)
            samples[i * (LKS_CDF_CELLS + 1) + 1 + cell] = c->step->cdf[c->entry[i]].sample[cell];
    }
    return t;
}

static const char *sample_at(lks_graph_writer *w, table t, const char *cell, int later)
{
    const char *index = LKS_NODE(w, "Add", later ? lks_write_with(w, "Add", cell, later) : cell, t.starts);
    return LKS_NODE(w, "Gather", t.samples, lks_write_cast(w, index, LKS_ONNX_TYPE(INT32)));
}

static const char *where_less(lks_graph_writer *w, const char *a, const char *b, const char *yes, const char *no)
{
    return LKS_NODE(w, "Where", LKS_NODE(w, "Less", a, b), yes, no);
}

/* From the shares below and above, since a float near 1 has too few digits for the upper tail. */
static const char *normal_quantile(lks_graph_writer *w, const char *under, const char *over)
{
    /* A least-squares fit in log(-log p) - 1.25 at Chebyshev points, for p from 5e-9 to 1/2; its error is 2e-7. */
    static const double fit[] = {4.43273752e-06, 5.4063329e-05, 0.000688751232, 0.00714853725,
                                 0.0543715033,   0.309427534,   1.54318503,     1.87363428};
    const char *p = lks_write_with(w, "Max", LKS_NODE(w, "Min", under, over), 5e-9);
    const char *s = lks_write_with(w, "Sub", LKS_NODE(w, "Log", LKS_NODE(w, "Neg", LKS_NODE(w, "Log", p))), 1.25);
    const char *z = lks_add_scalar(w, fit[0]);
    for (int i = 1; i < LKS_COUNT(fit); i++)
        z = lks_write_with(w, "Add", LKS_NODE(w, "Mul", s, z), fit[i]);
    return where_less(w, under, over, LKS_NODE(w, "Neg", z), z);
}

/* As lks_cdf_apply. A NaN takes the first cell, and comes out as NaN. */
static const char *flatten(const columns *c, const char *x)
{
    lks_graph_writer *w = c->w;
    table t = new_table(c);
    const char *place = with_row(c, "Div", with_row(c, "Sub", x, first_centre), cell_width);
    const char *zero = lks_add_scalar(w, 0);
    const char *cell = lks_write_with(w, "Min", where_less(w, zero, place, place, zero), LKS_CDF_CELLS - 2);
    cell = LKS_NODE(w, "Floor", cell);
    const char *below = sample_at(w, t, cell, 1), *rise = LKS_NODE(w, "Sub", sample_at(w, t, cell, 2), below);
    const char *more = LKS_NODE(w, "Mul", LKS_NODE(w, "Sub", place, cell), rise);
    const char *under = LKS_NODE(w, "Add", below, more);
    if (c->step->kind == LKS_TRANSFORM_UNIFORM)
        return lks_write_with(w, "Min", lks_write_with(w, "Max", under, 1e-9), 1);
    return normal_quantile(w, under, LKS_NODE(w, "Sub", LKS_NODE(w, "Sub", lks_add_scalar(w, 1), below), more));
}

/* As lks_cdf_inverse, whose bisection is unrolled. */
static const char *unflatten(const columns *c, const char *u)
{
    lks_graph_writer *w = c->w;
    table t = new_table(c);
    if (c->step->kind == LKS_TRANSFORM_GAUSS) {
        u = LKS_NODE(w, "Erf", lks_write_with(w, "Mul", u, M_SQRT1_2));
        u = lks_write_with(w, "Mul", lks_write_with(w, "Add", u, 1), 0.5);
    }
    const char *low_cell = lks_add_scalar(w, 0), *high_cell = lks_add_scalar(w, LKS_CDF_CELLS), *above = low_cell;
    for (int span = LKS_CDF_CELLS; span > 1; span = (span + 1) / 2) {
        const char *middle = lks_write_with(w, "Mul", LKS_NODE(w, "Add", low_cell, high_cell), 0.5);
        middle = lks_write_with(w, "Max", LKS_NODE(w, "Floor", middle), 1);
        const char *value = sample_at(w, t, middle, 0), *less = LKS_NODE(w, "Less", u, value);
        low_cell = LKS_NODE(w, "Where", less, low_cell, middle);
        high_cell = LKS_NODE(w, "Where", less, middle, high_cell);
        above = LKS_NODE(w, "Where", less, value, above);
    }
    const char *below = sample_at(w, t, low_cell, 0), *rise = LKS_NODE(w, "Sub", above, below);
    const char *past = LKS_NODE(w, "Sub", u, below), *share = LKS_NODE(w, "Div", past, rise);
    const char *flat = LKS_NODE(w, "Add", below, lks_write_with(w, "Mul", past, 0)); /* which keeps a NaN */
    const char *fraction = where_less(w, lks_add_scalar(w, 1e-10), rise, share, flat);
    const char *place = LKS_NODE(w, "Add", lks_write_with(w, "Sub", low_cell, 1), fraction);
    return with_row(c, "Add", with_row(c, "Mul", place, cell_width), first_centre);
}

typedef const char *formula(const columns *c, const char *x);

static const char *pick(lks_graph_writer *w, const char *x, const int64_t *places, int64_t count)
{
    LKS_NODE(w, "Gather", x, lks_add_integers(w, places, count));
    return lks_with_int(w, "axis", 1);
}

static const char *replace_columns(const columns *c, formula *apply, const char *x, int width)
{
    lks_graph_writer *w = c->w;
    int64_t first = c->place[0], end = first + c->count;
    bool one_run = true;
    for (int64_t i = 0; i < c->count; i++)
        one_run &= c->place[i] == first + i;
    if (one_run) {
        const char *parts[4] = {first > 0 ? lks_write_slice(w, x, 1, 0, first) : nullptr}, **next = parts + (first > 0);
        *next++ = apply(c, c->count < width ? lks_write_slice(w, x, 1, first, end) : x);
        *next = end < width ? lks_write_slice(w, x, 1, end, width) : nullptr;
        return lks_write_concat(w, parts, 1);
    }
    int64_t *from = lks_scope_new(w->scope, width, sizeof *from);
    for (int i = 0; i < width; i++)
        from[i] = i;
    for (int64_t i = 0; i < c->count; i++)
        from[c->place[i]] = width + i;
    const char *both[] = {x, apply(c, pick(w, x, c->place, c->count)), nullptr};
    return pick(w, lks_write_concat(w, both, 1), from, width);
}

static const char *write_step(lks_graph_writer *w, const lks_transform *step, formula *apply, const char *x, int first,
                              int width)
{
    columns c = {w, step, 0, lks_scope_new(w->scope, step->count, sizeof(int64_t)),
                 lks_scope_new(w->scope, step->count, sizeof(int64_t))};
    for (int i = 0; i < step->count; i++) {
        if (step->column[i] >= first && step->column[i] < first + width) {
            c.entry[c.count] = i;
            c.place[c.count++] = step->column[i] - first;
        }
        if (c.count > 0 && (i == step->count - 1 || (step->cdf && c.count == COLUMNS_FOR_A_TABLE))) {
            x = replace_columns(&c, apply, x, width);
            c.count = 0;
        }
    }
    return x;
}

const char *lks_write_transforms(lks_graph_writer *w, const lks_chain *chain, const char *x, int width)
{
    for (int s = 0; s < chain->step_count; s++) {
        const lks_transform *step = &chain->step[s];
        w->part = lks_scope_print(w->scope, "transform%d", s);
        x = write_step(w, step, step->cdf ? flatten : step->matrix ? mix : rescale, x, 0, width);
    }
    return x;
}

const char *lks_write_inverses(lks_graph_writer *w, const lks_chain *chain, const char *x, int first, int width)
{
    for (int s = chain->step_count - 1; s >= 0; s--) {
        const lks_transform *step = &chain->step[s];
        w->part = lks_scope_print(w->scope, "inverse%d", s);
        x = write_step(w, step, step->cdf ? unflatten : step->matrix ? unmix : scale_back, x, first, width);
    }
    return x;
}
