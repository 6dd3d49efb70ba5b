#include "io/data/term.h"

#include "core/options/words.h"
#include "core/util.h"

#include <stdio.h>
#include <string.h>

struct lks_open_dataset {
    struct lks_open_dataset *next;
    lks_dataset dataset;
    lks_names names;
    lks_h5_identity identity;
    const lks_dataset *storage;
};

void lks_open_file_close(lks_open_file *file)
{
    for (struct lks_open_dataset *open = file->datasets; open; open = open->next)
        lks_dataset_close(&open->dataset);
    file->datasets = nullptr;
    lks_h5_close(&file->id);
    lks_pool_free(&file->pool);
}

double lks_open_file_buffer_bytes(const lks_open_file *file)
{
    double bytes = 0;
    for (const struct lks_open_dataset *open = file->datasets; open; open = open->next)
        bytes += open->dataset.buffer_bytes;
    return bytes;
}

static int64_t find_name(lks_names names, const char *name)
{
    for (int64_t i = 0; i < names.count; i++) {
        if (strcmp(names.item[i], name) == 0)
            return i;
    }
    return -1;
}

static lks_status no_such(const char *owner, const char *what, const char *name, lks_names names, lks_error *err)
{
    enum { SHOWN = 12 };
    if (names.count == 0)
        return lks_fail(err, LKS_ERR_INPUT, "%s has no %s \"%.200s\"", owner, what, name);
    char list[400] = "";
    for (int64_t i = 0; i < lks_min(names.count, SHOWN); i++)
        snprintf(list + strlen(list), sizeof list - strlen(list), "%s%.28s", i ? ", " : "", names.item[i]);
    if (!*name)
        return lks_fail(err, LKS_ERR_INPUT, "%s needs the name of a %s: it has %s%s", owner, what, list,
                        names.count > SHOWN ? ", ..." : "");
    return lks_fail(err, LKS_ERR_INPUT, "%s has no %s \"%.200s\"; did you mean %.100s? It has %s%s", owner, what, name,
                    lks_word_nearest(name, names.item), list, names.count > SHOWN ? ", ..." : "");
}

/* Takes over `id`. */
static lks_status adopt(lks_open_file *file, hid_t id, const char *name, struct lks_open_dataset **out, lks_error *err)
{
    struct lks_open_dataset *open = *out = lks_pool_take(&file->pool, 1, sizeof *open);
    if (!open) {
        lks_h5_close(&id);
        return lks_out_of_memory(err);
    }
    open->identity = lks_h5_identify(id);
    open->storage = &open->dataset;
    for (const struct lks_open_dataset *other = file->datasets; other; other = other->next) {
        if (memcmp(&open->identity, &other->identity, sizeof open->identity) == 0)
            open->storage = other->storage;
    }
    open->next = file->datasets;
    file->datasets = open;
    LKS_TRY(lks_dataset_open(id, name, &open->dataset, err));
    LKS_TRY(lks_dataset_check(&open->dataset, 0, err));
    return lks_h5_read_names(id, nullptr, &file->pool, &open->names, err);
}

static bool has_column(lks_open_file *file, hid_t dataset, const char *name)
{
    lks_error ignored;
    lks_names names;
    hid_t type = H5Dget_type(dataset), space = H5Dget_space(dataset);
    bool has = H5Tget_class(type) == H5T_COMPOUND
                   ? H5Tget_member_index(type, name) >= 0
                   : H5Sget_simple_extent_ndims(space) > 1 &&
                         lks_h5_read_names(dataset, nullptr, &file->pool, &names, &ignored) == LKS_OK &&
                         find_name(names, name) >= 0;
    lks_h5_close(&space);
    lks_h5_close(&type);
    return has;
}

/* A name that is no member of the group may be a field or a column of just one dataset there. */
static lks_status find_owner(lks_open_file *file, const char *group, const char *name, const char **owner,
                             lks_error *err)
{
    lks_names members;
    hid_t id = H5Gopen2(file->id, *group ? group : "/", H5P_DEFAULT);
    lks_status status = lks_h5_members(id, &file->pool, &members, err);
    *owner = nullptr;
    for (int64_t i = 0; status == LKS_OK && *name && i < members.count; i++) {
        hid_t dataset = H5Dopen2(id, members.item[i], H5P_DEFAULT);
        bool has = dataset > 0 && has_column(file, dataset, name);
        lks_h5_close(&dataset);
        if (has && *owner)
            status = lks_fail(err, LKS_ERR_INPUT, "both %s and %s have it; write %s/%s", *owner, members.item[i],
                              *owner, name);
        *owner = has ? members.item[i] : *owner;
    }
    lks_h5_close(&id);
    if (status == LKS_OK && !*owner)
        return no_such(*group ? group : "the file", "dataset", name, members, err);
    return status;
}

/* Follows *path down to a dataset, and leaves the rest there. */
static lks_status find_dataset(lks_open_file *file, const char **path, struct lks_open_dataset **out, lks_error *err)
{
    for (const char *group = "";;) {
        const char *slash = *group ? "/" : "", *part, *name;
        *path += strspn(*path, "/");
        LKS_PRINT(part, &file->pool, err, "%.*s", (int)strcspn(*path, "/"), *path);
        LKS_PRINT(name, &file->pool, err, "%s%s%s", group, slash, part);
        if (*part && H5Lexists(file->id, name, H5P_DEFAULT) > 0) {
            *path += strlen(part);
            *path += strspn(*path, "/");
        } else {
            LKS_TRY(find_owner(file, group, *path, &part, err));
            LKS_PRINT(name, &file->pool, err, "%s%s%s", group, slash, part);
        }
        for (*out = file->datasets; *out; *out = (*out)->next) {
            if (strcmp((*out)->dataset.name, name) == 0)
                return LKS_OK;
        }
        hid_t id = H5Oopen(file->id, name, H5P_DEFAULT);
        if (id < 0)
            return lks_fail(err, LKS_ERR_INPUT, "cannot open %s: %s", name, lks_h5_cause().text);
        if (H5Iget_type(id) == H5I_DATASET)
            return adopt(file, id, name, out, err);
        lks_h5_close(&id);
        group = name;
    }
}

/* A pandas table holds its columns in array fields. */
static lks_status find_block(lks_term *term, lks_names fields, const char *name, lks_pool *pool, int64_t *field,
                             lks_error *err)
{
    for (*field = 0; *name && *field < fields.count; ++*field) {
        lks_names columns;
        LKS_TRY(lks_h5_read_names(term->dataset->id, fields.item[*field], pool, &columns, err));
        if (find_name(columns, name) >= 0)
            return LKS_OK;
    }
    return no_such(term->path, "field", name, fields, err);
}

static lks_status enter_field(lks_term *term, hid_t *type, const char **rest, lks_pool *pool, lks_error *err)
{
    const char *part = *rest;
    if (H5Tget_member_index(*type, part) < 0)
        LKS_PRINT(part, pool, err, "%.*s", (int)strcspn(*rest, "/"), *rest);
    int64_t field = H5Tget_member_index(*type, part);
    if (field >= 0) {
        *rest += strlen(part);
        *rest += strspn(*rest, "/");
    } else {
        lks_names fields;
        LKS_TRY(lks_h5_members(*type, pool, &fields, err));
        LKS_TRY(find_block(term, fields, *rest, pool, &field, err));
        part = fields.item[field];
    }
    term->is_field = true;
    term->leaf = part;
    term->field_offset += (int64_t)H5Tget_member_offset(*type, (unsigned)field);
    hid_t member = H5Tget_member_type(*type, (unsigned)field);
    lks_h5_close(type);
    *type = member;
    LKS_PRINT(term->path, pool, err, "%s/%s", term->path, part);
    return lks_h5_read_names(term->dataset->id, part, pool, &term->names, err);
}

static lks_status enter_array(lks_term *term, hid_t *type, int64_t *stride, lks_error *err)
{
    hsize_t size[H5S_MAX_RANK];
    int axes = H5Tget_array_dims2(*type, size);
    int64_t bytes = (int64_t)H5Tget_size(*type);
    if (axes < 1 || term->axes + axes > LKS_MAX_STORED_AXES)
        return lks_fail(err, LKS_ERR_INPUT, "%s has more than %d axes", term->path, LKS_MAX_STORED_AXES);
    for (int axis = 0; axis < axes; axis++) {
        term->size[term->axes] = (int64_t)size[axis];
        stride[term->axes++] = bytes /= lks_max((int64_t)size[axis], 1);
    }
    term->is_array_member = true;
    hid_t base = H5Tget_super(*type);
    lks_h5_close(type);
    *type = base;
    return LKS_OK;
}

static lks_status descend(lks_term *term, hid_t *type, const char **rest, int64_t *stride, lks_pool *pool,
                          lks_error *err)
{
    for (;;) {
        H5T_class_t class = H5Tget_class(*type);
        if (class == H5T_COMPOUND)
            LKS_TRY(enter_field(term, type, rest, pool, err));
        else if (class == H5T_ARRAY)
            LKS_TRY(enter_array(term, type, stride, err));
        else if (lks_h5_number(*type, &term->number))
            return LKS_OK;
        else
            return lks_fail(err, LKS_ERR_INPUT, "%s holds %s", term->path,
                            class == H5T_STRING ? "text, not numbers"
                            : class == H5T_VLEN ? "lists of varying length; pad them to one length"
                                                : "no integers, booleans or floats of 16, 32 or 64 bits");
    }
}

/* A `column` that is not empty fixes the last axis, and the slice is for the others. */
static lks_status pick(lks_term *term, const char *column, lks_pool *pool, lks_error *err)
{
    int last = term->axes - 1;
    int64_t values = term->dataset->record_bytes / term->dataset->item_bytes;
    term->names_columns = last >= 0 && term->names.count == term->size[last];
    term->names_values = last > 0 && !term->is_field && !term->names_columns && term->names.count == values;
    if (*column) {
        lks_names names = term->names_columns ? term->names : (lks_names){};
        int64_t place = find_name(names, column);
        if (!names.item || place < 0)
            return no_such(term->path, "column", column, names, err);
        if (find_name((lks_names){names.item + place + 1, names.count - place - 1}, column) >= 0)
            return lks_fail(err, LKS_ERR_INPUT, "%s has two columns named %s; take one by a slice", term->path, column);
        term->picks[last] = (lks_picks){.count = 1, .dropped = true};
        LKS_TAKE(term->picks[last].place, pool, 1, err);
        term->picks[last].place[0] = place;
    }
    return lks_selector_pick(term->selector, term->axes - (*column != 0), term->size, pool, term->picks, err);
}

static lks_status lay_out(lks_term *term, const int64_t *stride, lks_pool *pool, lks_error *err)
{
    term->count = 1;
    for (int axis = 0; axis < term->axes; axis++) {
        if ((term->count *= term->picks[axis].count) > LKS_MAX_EVENT_VALUES)
            return lks_fail(err, LKS_ERR_INPUT, "an event has more than the limit of %d values", LKS_MAX_EVENT_VALUES);
        if (term->picks[axis].dropped)
            continue;
        if (term->shape.axes == LKS_MAX_AXES)
            return lks_fail(err, LKS_ERR_INPUT, "an event has more than the limit of %d axes", LKS_MAX_AXES);
        term->shape.dim[term->shape.axes++] = term->picks[axis].count;
    }
    LKS_TAKE(term->offset, pool, term->count, err);
    term->offset[0] = term->field_offset;
    /* Each axis multiplies the list so far, from its end, so that nothing is overwritten before it is used. */
    for (int64_t axis = 0, done = 1; axis < term->axes; done *= term->picks[axis++].count) {
        const lks_picks *picks = &term->picks[axis];
        for (int64_t i = done - 1; i >= 0; i--) {
            for (int64_t k = picks->count - 1; k >= 0; k--)
                term->offset[i * picks->count + k] = term->offset[i] + picks->place[k] * stride[axis];
        }
    }
    int64_t from = INT64_MAX, to = 0;
    for (int64_t i = 0; i < term->count; i++) {
        from = lks_min(from, term->offset[i]);
        to = lks_max(to, term->offset[i] + lks_number_size(term->number.kind));
    }
    if (from < 0 || to > term->dataset->record_bytes)
        return lks_fail(err, LKS_ERR_INPUT, "the type of %s is damaged", term->path);
    lks_dataset_need(term->dataset, from, to);
    return LKS_OK;
}

lks_status lks_term_find(lks_open_file *file, const lks_selector *selector, lks_term *term, lks_error *err)
{
    const char *rest = *selector->path ? selector->path : "x";
    struct lks_open_dataset *open;
    LKS_TRY(find_dataset(file, &rest, &open, err));
    lks_dataset *dataset = &open->dataset;
    const char *slash = strrchr(dataset->name, '/');
    *term = (lks_term){.selector = selector, .dataset = dataset, .path = dataset->name, .names = open->names};
    term->storage = open->storage;
    term->leaf = slash ? slash + 1 : dataset->name;
    int64_t stride[LKS_MAX_STORED_AXES] = {};
    for (int64_t bytes = dataset->record_bytes; term->axes < dataset->axes - 1; term->axes++) {
        term->size[term->axes] = (int64_t)dataset->size[term->axes + 1];
        stride[term->axes] = bytes /= lks_max(term->size[term->axes], 1);
    }
    hid_t type = dataset->type;
    H5Iinc_ref(type);
    lks_status status = descend(term, &type, &rest, stride, &file->pool, err);
    lks_h5_close(&type);
    LKS_TRY(status);
    LKS_TRY(pick(term, rest, &file->pool, err));
    return lay_out(term, stride, &file->pool, err);
}

int64_t lks_term_place(const lks_term *term, int64_t value, int axis)
{
    for (int later = term->axes - 1; later > axis; later--)
        value /= term->picks[later].count;
    return term->picks[axis].place[value % term->picks[axis].count];
}

const char *lks_term_column_name(const lks_term *term, int64_t value)
{
    if (term->names_values)
        return term->names.item[term->offset[value] / term->dataset->item_bytes];
    return term->names_columns ? term->names.item[lks_term_place(term, value, term->axes - 1)] : nullptr;
}

const char *lks_term_value_name(const lks_term *term, int64_t value, bool in_full, lks_pool *pool)
{
    char places[24 * LKS_MAX_STORED_AXES] = "";
    const char *column = lks_term_column_name(term, value);
    for (int axis = 0, used = 0; !term->names_values && axis < term->axes - (column != nullptr); axis++) {
        if (term->size[axis] > 1)
            used += sprintf(places + used, "[%lld]", (long long)lks_term_place(term, value, axis));
    }
    if (column)
        return lks_pool_print(pool, "%s%s%s%s", in_full ? term->path : "", in_full ? "/" : "", column, places);
    return lks_pool_print(pool, "%s%s", in_full ? term->path : term->leaf, places);
}
