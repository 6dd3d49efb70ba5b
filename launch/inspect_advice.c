#include "launch/inspect_advice.h"

#include "core/options/text.h"
#include "launch/audience.h"

#include <fnmatch.h>
#include <stdlib.h>

static const char LABEL_NAMES[] = "@(y|*label*|*flavo*r*|*class*|*target*|*signal*)";
static const char WEIGHT_NAMES[] = "@(w|*weight*)";
static const char BOOKKEEPING_NAMES[] = "@(index|*event*number*|*event*id|*run*number*|*truth*)";

/* A column of a field that has at most one axis. */
typedef struct {
    const lks_field_profile *field;
    int64_t index;
    const lks_column_profile *values;
    const char *name;
    char role; /* the letter of its flag, or 0 */
} column;

typedef struct {
    column *item;
    int64_t count, rows;
} columns;

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static lks_status list_columns(const lks_field_profile *fields, columns *all, lks_error *err)
{
    int64_t room = 0;
    for (const lks_field_profile *f = fields; f; f = f->next) {
        room += f->column_count;
        all->rows = !f->problem && f->rows > all->rows ? f->rows : all->rows;
    }
    if (!(all->item = calloc((size_t)room + 1, sizeof *all->item)))
        return lks_out_of_memory(err);
    for (const lks_field_profile *f = fields; f; f = f->next) {
        const char *slash = strrchr(f->path, '/'), *leaf = slash ? slash + 1 : f->path;
        bool listed = !f->problem && f->rows == all->rows && (f->by_column || f->shape.axes == 0);
        for (int64_t c = 0; listed && c < f->column_count; c++)
            all->item[all->count++] = (column){f, c, &f->column[c], f->column[c].name ? f->column[c].name : leaf, 0};
    }
    return LKS_OK;
}

static int64_t ones(const column *c)
{
    const lks_column_profile *v = c->values;
    return v->value_count == 2 && v->value[0] == 0 && v->value[1] == 1 ? v->events[1] : 0;
}

/* Neighbouring columns of 0 and 1 whose ones add up to the events. */
static bool mark_one_hot(columns *all)
{
    for (column *first = all->item, *end = first + all->count; first < end; first++) {
        int64_t total = 0;
        column *last = first;
        while (last < end && ones(last) && total < first->field->rows_read)
            total += ones(last++);
        if (last - first < 2 || total != first->field->rows_read)
            continue;
        while (last > first)
            (--last)->role = 'y';
        return true;
    }
    return false;
}

static bool mark_named(columns *all, const char *pattern, char role, bool few_values)
{
    for (column *c = all->item; c < all->item + all->count; c++) {
        bool own_name = c->values->name || c->field->column_count == 1;
        if (!c->role && own_name && matches(pattern, c->name) && (!few_values || c->values->value_count > 1)) {
            c->role = role;
            return true;
        }
    }
    return false;
}

static void print_word(const char *flag, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:";
    const char *quote = text[strspn(text, plain)] ? "'" : "";
    lks_say(" %s %s", flag, quote);
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\'", lks_said());
        lks_say("%c", *text);
    }
    fputs(quote, lks_said());
}

static void write_selectors(const columns *all, char role, FILE *out)
{
    for (const column *c = all->item, *end = c + all->count, *next; c < end; c = next) {
        for (next = c; next < end && next->role == c->role && next->field == c->field;)
            next++;
        if (c->role != role)
            continue;
        fprintf(out, "%s%s", ftell(out) > 0 ? "," : "", c->field->selector);
        if (next - c < c->field->column_count)
            fprintf(out, "[:,%lld:%lld]", (long long)c->index, (long long)c->index + (next - c));
    }
}

/* A map for class labels that are not 0, 1, 2 and so on. */
static void write_label_map(const columns *all, FILE *out)
{
    for (const column *c = all->item; c < all->item + all->count; c++) {
        const lks_column_profile *v = c->values;
        if (c->role != 'y' || v->value_count < 2 || c->field->class_count > 0)
            continue;
        bool floats = lks_number_is_float(c->field->number.kind);
        bool plain = v->min == 0 && v->max == (float)(v->value_count - 1) && (!floats || v->value_count == 2);
        for (int i = 0; !plain && i < v->value_count; i++)
            fprintf(out, "%s%.0f=class%.0f", i ? "," : "", v->value[i], v->value[i]);
    }
}

/* Leaves out a flag that is empty, or says what its default says. A role of 0 means the map of labels. */
static lks_status print_flag(const columns *all, const char *flag, char role, lks_error *err)
{
    lks_text out;
    char *text = nullptr;
    LKS_TRY(lks_text_open(&out, err));
    if (role)
        write_selectors(all, role, out.stream);
    else
        write_label_map(all, out.stream);
    LKS_TRY(lks_text_close(&out, &text, err));
    if (*text && strcmp(text, flag + 2) != 0)
        print_word(flag, text);
    free(text);
    return LKS_OK;
}

static bool mark_whole(columns *all, const char *path)
{
    bool found = false;
    for (column *c = all->item; c < all->item + all->count; c++) {
        if (strcmp(c->field->path, path) == 0) {
            c->role = *path;
            found = true;
        }
    }
    return found;
}

static lks_status advise(const char *path, const lks_field_profile *fields, columns *all, lks_error *err)
{
    bool labelled = mark_whole(all, "y") || mark_named(all, LABEL_NAMES, 'y', true) || mark_one_hot(all) ||
                    mark_named(all, LABEL_NAMES, 'y', false);
    bool has_x = false, has_inputs = false;
    const lks_field_profile *widest = nullptr;
    mark_named(all, WEIGHT_NAMES, 'w', false);
    for (const lks_field_profile *f = fields; f; f = f->next) {
        has_x |= strcmp(f->path, "x") == 0;
        if (!f->problem && f->rows == all->rows &&
            (!widest || lks_shape_size(f->shape) > lks_shape_size(widest->shape)))
            widest = f;
    }
    for (column *c = all->item; c < all->item + all->count; c++) {
        bool useful = !c->role && !c->values->not_finite && c->values->min < c->values->max &&
                      !matches(BOOKKEEPING_NAMES, c->name) && !matches(LABEL_NAMES, c->name) &&
                      !matches(WEIGHT_NAMES, c->name);
        if (useful && (!has_x || strcmp(c->field->path, "x") == 0))
            c->role = 'x';
        has_inputs |= c->role == 'x';
    }
    if (!widest)
        return LKS_OK;
    fputs(labelled ? "\nFlags to start from:\n " : "\nNo labels were found. If the file is one class, start from:\n ",
          lks_said());
    char *word;
    if (asprintf(&word, "%s%s", labelled ? "" : "NAME=", path) < 0)
        return lks_out_of_memory(err);
    print_word(labelled ? "--data" : "--class", word);
    free(word);
    if (!has_inputs && !has_x)
        print_word("--x", widest->selector);
    LKS_TRY(print_flag(all, "--x", 'x', err));
    LKS_TRY(print_flag(all, "--y", 'y', err));
    LKS_TRY(print_flag(all, "--labels", 0, err));
    LKS_TRY(print_flag(all, "--w", 'w', err));
    lks_say("%s\n", has_x ? "" : "\nThe roles are guessed: take truth information out of --x.");
    return LKS_OK;
}

lks_status lks_print_advice(const char *path, const lks_field_profile *fields, lks_error *err)
{
    columns all = {};
    lks_status status = list_columns(fields, &all, err);
    if (status == LKS_OK)
        status = advise(path, fields, &all, err);
    free(all.item);
    return status;
}
