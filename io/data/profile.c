#include "io/data/profile.h"

#include "core/options/text.h"
#include "core/util.h"
#include "io/data/selection.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_COLUMNS = 4096, STEP_VALUES = 1 << 13, FEWEST_RANGES = 256 };

typedef struct {
    const char *path;
    int64_t most_bytes;
    const lks_team *team;
    lks_pool *pool;
    lks_field_profile **end;
    lks_open_file file; /* the one dataset that is being read */
    lks_status status;
    lks_error *err;
} profiler;

static void print_sizes(FILE *out, const char *before, const hsize_t *size, int axes)
{
    for (int axis = 0; axis < axes; axis++)
        fprintf(out, "%s%llu", axis ? "x" : before, (unsigned long long)size[axis]);
}

static lks_status describe_storage(const lks_dataset *d, lks_pool *pool, const char **storage, lks_error *err)
{
    lks_text out;
    char *text = nullptr;
    LKS_TRY(lks_text_open(&out, err));
    print_sizes(out.stream, "", d->size, d->axes);
    if (d->chunk[0])
        print_sizes(out.stream, ", chunks of ", d->chunk, d->axes);
    else
        fputs(d->is_virtual ? ", virtual" : ", contiguous", out.stream);
    for (int i = 0; i < d->filter_count; i++)
        fprintf(out.stream, ", %s", lks_filter_name(d->filter[i]));
    LKS_TRY(lks_text_close(&out, &text, err));
    *storage = lks_pool_print(pool, "%s", text);
    free(text);
    return *storage ? LKS_OK : lks_out_of_memory(err);
}

static lks_status list_fields(profiler *p, const lks_field_profile *common, hid_t type, const char *path,
                              lks_error *err)
{
    if (H5Tget_class(type) != H5T_COMPOUND) {
        lks_field_profile *field;
        LKS_TAKE(field, p->pool, 1, err);
        *field = *common;
        *p->end = field;
        p->end = &field->next;
        field->selector = field->path = path;
        if (strpbrk(path, ",[]"))
            LKS_PRINT(field->selector, p->pool, err, "\"%s\"", path);
        return LKS_OK;
    }
    lks_names names;
    LKS_TRY(lks_h5_members(type, p->pool, &names, err));
    for (int64_t m = 0; m < names.count; m++) {
        const char *inner;
        LKS_PRINT(inner, p->pool, err, "%s/%s", path, names.item[m]);
        hid_t member = H5Tget_member_type(type, (unsigned)m);
        lks_status status = list_fields(p, common, member, inner, err);
        lks_h5_close(&member);
        LKS_TRY(status);
    }
    return LKS_OK;
}

static void count_value(lks_column_profile *c, float value)
{
    int i = 0;
    while (i < c->value_count && c->value[i] < value)
        i++;
    if (i == c->value_count || c->value[i] != value) {
        if (c->value_count == LKS_COUNTED_VALUES || value != floorf(value)) {
            c->value_count = -1;
            return;
        }
        for (int later = c->value_count++; later > i; later--) {
            c->value[later] = c->value[later - 1];
            c->events[later] = c->events[later - 1];
        }
        c->value[i] = value;
        c->events[i] = 0;
    }
    c->events[i]++;
}

/* Running extremes, for a whole number of events' values side by side: enough of them to fill vectors. */
typedef struct {
    int64_t width;
    float *min, *max;
    int64_t *not_finite;
} ranges;

static lks_status start_ranges(ranges *r, int64_t columns, lks_pool *pool, lks_error *err)
{
    r->width = lks_round_up(FEWEST_RANGES, columns);
    LKS_TAKE(r->min, pool, r->width, err);
    LKS_TAKE(r->max, pool, r->width, err);
    LKS_TAKE(r->not_finite, pool, r->width, err);
    for (int64_t i = 0; i < r->width; i++) {
        r->min[i] = INFINITY;
        r->max[i] = -INFINITY;
    }
    return LKS_OK;
}

LKS_WIDEST static void widen_ranges(const ranges *r, const float *values, int64_t count)
{
    float *restrict min = r->min, *restrict max = r->max;
    int64_t *restrict not_finite = r->not_finite;
    for (int64_t first = 0, width = r->width; first < count; first += width) {
        for (int64_t i = 0, end = lks_min(width, count - first); i < end; i++) {
            float value = values[first + i] + 0 * values[first + i]; /* NaN, if it was infinite */
            min[i] = value < min[i] ? value : min[i];
            max[i] = value > max[i] ? value : max[i];
            not_finite[i] += isnan(value) != 0;
        }
    }
}

static void add_values(lks_field_profile *field, const ranges *r, const float *values, int64_t count)
{
    widen_ranges(r, values, count);
    for (int64_t c = 0; c < field->column_count; c++) {
        for (int64_t i = c; field->column[c].value_count >= 0 && i < count; i += field->column_count) {
            if (isfinite(values[i]))
                count_value(&field->column[c], values[i]);
        }
    }
}

static void finish_ranges(lks_field_profile *field, const ranges *r)
{
    for (int64_t i = 0; i < r->width; i++) {
        lks_column_profile *c = &field->column[i % field->column_count];
        c->min = fminf(c->min, r->min[i]);
        c->max = fmaxf(c->max, r->max[i]);
        c->not_finite += r->not_finite[i];
    }
}

typedef struct {
    lks_selection selection;
    ranges ranges;
} field_reader;

static lks_status start_field(profiler *p, lks_field_profile *field, field_reader *reader, lks_error *err)
{
    lks_selection *s = &reader->selection;
    lks_selector *selector;
    LKS_TAKE(selector, &p->file.pool, 1, err);
    *selector = (lks_selector){.text = field->selector, .path = field->path};
    LKS_TRY(lks_selection_find(&p->file, &(lks_selector_list){"cannot read", selector, 1}, s, err));
    const lks_term *term = &s->item[0].term;
    field->number = term->number;
    field->shape = term->shape;
    field->by_column = term->shape.axes == 1 && term->count <= MOST_COLUMNS && term->is_field == term->is_array_member;
    LKS_TAKE(field->column, p->pool, field->by_column ? term->count : 1, err);
    field->column_count = field->by_column ? term->count : 1;
    for (int64_t c = 0; c < field->column_count; c++) {
        field->column[c] = (lks_column_profile){.min = INFINITY, .max = -INFINITY};
        if (field->by_column && term->names_columns)
            LKS_PRINT(field->column[c].name, p->pool, err, "%s", lks_term_column_name(term, c));
    }
    const char **names;
    field->class_count = term->count == 1 && !term->names_columns ? term->names.count : 0;
    LKS_TAKE(names, p->pool, field->class_count, err);
    for (int64_t c = 0; c < field->class_count; c++)
        LKS_PRINT(names[c], p->pool, err, "%s", term->names.item[c]);
    field->class_names = names;
    return start_ranges(&reader->ranges, field->column_count, &p->file.pool, err);
}

/* All fields go on together, so that each chunk is decoded once. */
static lks_status read_fields(profiler *p, lks_field_profile *first, const field_reader *readers, int64_t rows,
                              int64_t widest, lks_error *err)
{
    float *values;
    int64_t step_rows = lks_max(STEP_VALUES / widest, 1);
    LKS_TAKE(values, &p->file.pool, step_rows * widest, err);
    for (int64_t row = 0, count; row < rows; row += count) {
        const field_reader *reader = readers;
        count = lks_min(step_rows, rows - row);
        lks_team_report(p->team, first->dataset, row, rows);
        for (lks_field_profile *field = first; field; field = field->next, reader++) {
            const lks_selection *s = &reader->selection;
            if (field->problem)
                continue;
            LKS_TRY(lks_selection_reach(s, row, &count, err));
            LKS_TRY(lks_selection_read(s, row, count, false, values, s->values, err));
            add_values(field, &reader->ranges, values, count * s->values);
            field->rows_read += count;
        }
    }
    return LKS_OK;
}

/* A fault of the file is noted on the field, and the walk goes on. */
static lks_status note(profiler *p, lks_field_profile *field, lks_status status, lks_error *err)
{
    if (status != LKS_ERR_INPUT)
        return status;
    LKS_PRINT(field->problem, p->pool, err, "%s", err->text);
    return LKS_OK;
}

static lks_status profile_dataset(profiler *p, const lks_dataset *d, lks_error *err)
{
    lks_field_profile common = {.dataset = d->name, .rows = (int64_t)d->size[0]}, **start = p->end;
    LKS_TRY(describe_storage(d, p->pool, &common.storage, err));
    LKS_TRY(list_fields(p, &common, d->type, d->name, err));
    int64_t count = 0, widest = 0;
    for (const lks_field_profile *field = *start; field; field = field->next)
        count++;
    field_reader *readers;
    LKS_TAKE(readers, &p->file.pool, count, err);
    LKS_TRY(lks_h5_open(p->path, &p->file.id, err));
    field_reader *reader = readers;
    for (lks_field_profile *field = *start; field; field = field->next, reader++) {
        LKS_TRY(note(p, field, start_field(p, field, reader, err), err));
        widest = field->problem ? widest : lks_max(widest, reader->selection.values);
    }
    if (widest == 0)
        return LKS_OK;
    int64_t rows = lks_min(common.rows, lks_max(p->most_bytes / d->record_bytes, 1));
    lks_status status = read_fields(p, *start, readers, rows, widest, err);
    for (lks_field_profile *field = *start; field; field = field->next, readers++)
        finish_ranges(field, &readers->ranges);
    return note(p, *start, status, err);
}

static lks_status profile_object(profiler *p, hid_t id, const char *link, lks_error *err)
{
    lks_dataset dataset;
    const char *name = lks_pool_print(p->pool, "%s", link);
    lks_status status = lks_dataset_open(id, name ? name : link, &dataset, err);
    if (!name) {
        status = lks_out_of_memory(err);
    } else if (status == LKS_OK) {
        status = profile_dataset(p, &dataset, err);
    } else {
        lks_field_profile unread = {.dataset = name, .storage = "not events"};
        if ((status = note(p, &unread, status, err)) == LKS_OK)
            status = list_fields(p, &unread, H5T_NATIVE_INT, name, err);
    }
    lks_open_file_close(&p->file);
    lks_dataset_close(&dataset);
    return status;
}

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *, void *context)
{
    profiler *p = context;
    /* PyTables keeps a table's index in a hidden group. */
    hid_t id = strncmp(name, "_i_", 3) == 0 || strstr(name, "/_i_") ? 0 : H5Dopen2(group, name, H5P_DEFAULT);
    if (id > 0)
        p->status = profile_object(p, id, name, p->err);
    return p->status != LKS_OK;
}

lks_status lks_profile_file(const char *path, int64_t most_bytes, const lks_team *team, lks_pool *pool,
                            lks_field_profile **first, lks_error *err)
{
    profiler p = {path, most_bytes, team, pool, first, .err = err};
    hid_t file;
    *first = nullptr;
    LKS_TRY(lks_h5_open(path, &file, err));
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit_link, &p) < 0)
        p.status = lks_fail(err, LKS_ERR_INPUT, "cannot list %s: %s", path, lks_h5_cause().text);
    lks_h5_close(&file);
    return p.status;
}
