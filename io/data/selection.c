#include "io/data/selection.h"

#include "core/util.h"

#include <stdlib.h>
#include <string.h>

static bool same_shape(lks_shape a, lks_shape b)
{
    return a.axes == b.axes && memcmp(a.dim, b.dim, (size_t)a.axes * sizeof *a.dim) == 0;
}

static lks_shape_text shape_text(lks_shape shape)
{
    return lks_shape_format(shape.axes ? shape : (lks_shape){1, {1}});
}

/* Different fields of one shape stack on a new last axis. Pieces of one field, and a lone array, do not. */
static bool stacks(const lks_selection *s)
{
    const lks_term *first = &s->item[0].term;
    bool stack = s->count > 1 || !first->is_array_member;
    for (int i = 0; stack && i < s->count; i++) {
        const lks_term *term = &s->item[i].term;
        stack = term->is_field && same_shape(term->shape, first->shape) &&
                (i == 0 || strcmp(term->path, s->item[i - 1].term.path) != 0);
    }
    return stack;
}

static lks_status join(lks_selection *s, lks_error *err)
{
    int axes = stacks(s) ? s->item[0].term.shape.axes + 1 : 1;
    for (int i = 0; i < s->count; i++)
        axes = (int)lks_max(axes, s->item[i].term.shape.axes);
    if (axes > LKS_MAX_AXES)
        return lks_fail(err, LKS_ERR_INPUT, "%s gives an event more than the limit of %d axes", s->flag, LKS_MAX_AXES);
    int64_t width = 0;
    for (int i = 0; i < s->count; i++) {
        lks_joined_term *item = &s->item[i];
        lks_shape leading = item->term.shape;
        item->width = leading.axes == axes ? leading.dim[--leading.axes] : 1;
        item->start = width;
        width += item->width;
        if (i == 0)
            s->shape = leading;
        if (leading.axes != axes - 1 || !same_shape(leading, s->shape)) {
            const lks_term *other = &s->item[i ? 0 : s->count - 1].term;
            return lks_fail(err, LKS_ERR_INPUT, "%s: %s (%s) and %s (%s) cannot be joined along the last axis", s->flag,
                            other->selector->text, shape_text(other->shape).text, item->term.selector->text,
                            shape_text(item->term.shape).text);
        }
    }
    s->shape.dim[s->shape.axes++] = width;
    return LKS_OK;
}

int64_t lks_selection_place(const lks_selection *s, const lks_joined_term *item, int64_t value)
{
    if (s->count == 1)
        return value;
    return value / item->width * s->shape.dim[s->shape.axes - 1] + item->start + value % item->width;
}

const lks_term *lks_selection_origin(const lks_selection *s, int64_t place, int64_t *value)
{
    int64_t width = s->shape.dim[s->shape.axes - 1];
    const lks_joined_term *item = s->item;
    while (place % width >= item->start + item->width)
        item++;
    *value = place / width * item->width + place % width - item->start;
    return &item->term;
}

/* Cuts a term's values into evenly spaced runs, and returns how many. `runs` may be NULL. */
static int64_t find_runs(const lks_selection *s, const lks_joined_term *item, lks_stride *runs)
{
    const lks_term *term = &item->term;
    int64_t count = 0;
    for (int64_t value = 0; value < term->count; count++) {
        lks_stride run = {term->number, .from = term->offset[value], .to = lks_selection_place(s, item, value)};
        if (value + 1 < term->count) {
            run.from_step = term->offset[value + 1] - run.from;
            run.to_step = lks_selection_place(s, item, value + 1) - run.to;
        }
        while (value < term->count && term->offset[value] == run.from + run.count * run.from_step &&
               lks_selection_place(s, item, value) == run.to + run.count * run.to_step) {
            value++;
            run.count++;
        }
        if (runs)
            runs[count] = run;
    }
    return count;
}

lks_status lks_selection_find(lks_open_file *file, const lks_selector_list *list, lks_selection *s, lks_error *err)
{
    *s = (lks_selection){.flag = list->flag, .count = list->count};
    if (list->count == 0)
        return LKS_OK;
    LKS_TAKE(s->item, &file->pool, list->count, err);
    for (int i = 0; i < list->count; i++) {
        lks_status status = lks_term_find(file, &list->item[i], &s->item[i].term, err);
        if (status == LKS_OK && (s->values += s->item[i].term.count) > LKS_MAX_EVENT_VALUES)
            status =
                lks_fail(err, LKS_ERR_INPUT, "an event has more than the limit of %d values", LKS_MAX_EVENT_VALUES);
        if (status != LKS_OK) {
            lks_error_prefix(err, "%s %.200s", list->flag, list->item[i].text);
            return status;
        }
    }
    LKS_TRY(join(s, err));
    for (lks_joined_term *item = s->item; item < s->item + s->count; item++) {
        LKS_TAKE(item->run, &file->pool, find_runs(s, item, nullptr), err);
        item->run_count = find_runs(s, item, item->run);
    }
    return LKS_OK;
}

/* The names that matter: of the chosen columns, or of all the classes. */
static int64_t name_count(const lks_term *term)
{
    return term->names_values    ? term->count
           : term->names_columns ? term->picks[term->axes - 1].count
                                 : term->names.count;
}

static const char *name_at(const lks_term *term, int64_t i)
{
    return i >= name_count(term)                       ? "none"
           : term->names_columns || term->names_values ? lks_term_column_name(term, i)
                                                       : term->names.item[i];
}

lks_status lks_selection_compare(const lks_selection *s, const lks_selection *model, const char *model_path,
                                 lks_error *err)
{
    for (int t = 0; t < s->count; t++) {
        const lks_term *term = &s->item[t].term, *wanted = &model->item[t].term;
        const char *text = term->selector->text;
        if (!same_shape(term->shape, wanted->shape))
            return lks_fail(err, LKS_ERR_INPUT, "%s has the shape %s for each event, but %s in %s", text,
                            shape_text(term->shape).text, shape_text(wanted->shape).text, model_path);
        if (term->number.kind != wanted->number.kind)
            return lks_fail(err, LKS_ERR_INPUT, "%s has the type %s, but %s in %s", text,
                            lks_number_name(term->number.kind), lks_number_name(wanted->number.kind), model_path);
        for (int64_t i = 0; i < lks_max(name_count(term), name_count(wanted)); i++) {
            if (strcmp(name_at(term, i), name_at(wanted, i)) != 0)
                return lks_fail(err, LKS_ERR_INPUT, "the names of %s differ: name %lld is %.100s, but %.100s in %s",
                                text, (long long)i, name_at(term, i), name_at(wanted, i), model_path);
        }
    }
    if (!same_shape(s->shape, model->shape))
        return lks_fail(err, LKS_ERR_INPUT, "%s gives the shape %s, but %s in %s", s->flag, shape_text(s->shape).text,
                        shape_text(model->shape).text, model_path);
    return LKS_OK;
}

typedef struct {
    uintptr_t dataset;
    int64_t offset;
} stored_value;

static int by_storage(const void *a, const void *b)
{
    const stored_value *p = a, *q = b;
    if (p->dataset != q->dataset)
        return p->dataset < q->dataset ? -1 : 1;
    return (p->offset > q->offset) - (p->offset < q->offset);
}

lks_status lks_selection_keep_apart(const lks_selection *inputs, const lks_selection *other, lks_pool *pool,
                                    lks_error *err)
{
    stored_value *taken;
    size_t count = 0;
    LKS_TAKE(taken, pool, other->values, err);
    for (int t = 0; t < other->count; t++) {
        const lks_term *term = &other->item[t].term;
        for (int64_t i = 0; i < term->count; i++)
            taken[count++] = (stored_value){(uintptr_t)term->storage, term->offset[i]};
    }
    qsort(taken, count, sizeof *taken, by_storage);
    for (int t = 0; t < inputs->count; t++) {
        const lks_term *term = &inputs->item[t].term;
        for (int64_t i = 0; i < term->count; i++) {
            if (!bsearch(&(stored_value){(uintptr_t)term->storage, term->offset[i]}, taken, count, sizeof *taken,
                         by_storage))
                continue;
            const char *name = lks_term_value_name(term, i, true, pool);
            return lks_fail(err, LKS_ERR_INPUT, "%s %s overlaps %s in %s, so the net would be told the answer",
                            inputs->flag, term->selector->text, other->flag, name ? name : term->path);
        }
    }
    return LKS_OK;
}

bool lks_selection_is_named(const lks_selection *s)
{
    bool named = true;
    for (int t = 0; t < s->count; t++) {
        const lks_term *term = &s->item[t].term;
        bool one_variable = term->axes == 0 || (term->axes == 1 && term->size[0] == 1);
        named &= term->names_columns || term->names_values || (term->is_field && !term->is_array_member) ||
                 (s->count > 1 && one_variable);
    }
    return named;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static lks_status name_all(const lks_selection *s, bool in_full, lks_pool *pool, const char **names, lks_error *err)
{
    for (const lks_joined_term *item = s->item; item < s->item + s->count; item++) {
        for (int64_t i = 0; i < item->term.count; i++) {
            if (!(names[lks_selection_place(s, item, i)] = lks_term_value_name(&item->term, i, in_full, pool)))
                return lks_out_of_memory(err);
        }
    }
    return LKS_OK;
}

lks_status lks_selection_names(const lks_selection *s, lks_pool *pool, const char ***names, lks_error *err)
{
    const char **sorted;
    LKS_TAKE(*names, pool, s->values, err);
    LKS_TRY(name_all(s, false, pool, *names, err));
    if (s->count == 1)
        return LKS_OK;
    /* electron/pt and muon/pt keep their paths. */
    LKS_TAKE(sorted, pool, s->values, err);
    qsort(memcpy(sorted, *names, (size_t)s->values * sizeof *sorted), (size_t)s->values, sizeof *sorted, by_text);
    for (int64_t i = 1; i < s->values; i++) {
        if (strcmp(sorted[i - 1], sorted[i]) == 0)
            return name_all(s, true, pool, *names, err);
    }
    return LKS_OK;
}

lks_status lks_selection_reach(const lks_selection *s, int64_t first, int64_t *count, lks_error *err)
{
    for (int t = 0; t < s->count; t++) {
        lks_records records;
        LKS_TRY(lks_dataset_read(s->item[t].term.dataset, first, &records, err));
        *count = lks_min(*count, records.count);
    }
    return LKS_OK;
}

lks_status lks_selection_read(const lks_selection *s, int64_t first, int64_t count, bool as_stored, void *rows,
                              int64_t row_width, lks_error *err)
{
    for (int t = 0; t < s->count; t++) {
        lks_records records;
        LKS_TRY(lks_dataset_read(s->item[t].term.dataset, first, &records, err));
        for (int64_t r = 0; r < s->item[t].run_count; r++) {
            lks_stride run = s->item[t].run[r];
            run.from -= records.skipped;
            if (as_stored)
                lks_stride_copy(&run, records.bytes, records.stride, rows, row_width, count);
            else
                lks_stride_to_floats(&run, records.bytes, records.stride, rows, row_width, count);
        }
    }
    return LKS_OK;
}
