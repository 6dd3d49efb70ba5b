#include "io/data/binding.h"

#include "io/data/writer.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *meaning;
} defaults[LKS_PURPOSES] = {[LKS_LABELS] = {"y", "labels"}, [LKS_WEIGHTS_COLUMN] = {"w", "weights"}};

static int selection_count(const lks_binding *b)
{
    return 2 * b->inputs.count + LKS_PURPOSES + b->kept_count;
}

static const lks_selection *selection_at(const lks_binding *b, int index)
{
    if (index < 2 * b->inputs.count)
        return index % 2 ? &b->inputs.item[index / 2].mask : &b->inputs.item[index / 2].values;
    index -= 2 * b->inputs.count;
    return index < LKS_PURPOSES ? &b->selection[index] : &b->kept[index - LKS_PURPOSES];
}

static lks_status check_lengths(lks_binding *b, lks_error *err)
{
    const lks_dataset *first = selection_at(b, 0)->item[0].term.dataset;
    b->rows = (int64_t)first->size[0];
    for (int i = 0; i < selection_count(b); i++) {
        const lks_selection *s = selection_at(b, i);
        for (int t = 0; t < s->count; t++) {
            const lks_dataset *d = s->item[t].term.dataset;
            if (d->size[0] != first->size[0])
                return lks_fail(err, LKS_ERR_INPUT, "the lengths differ: %s has %lld rows, but %s has %lld",
                                first->name, (long long)first->size[0], d->name, (long long)d->size[0]);
        }
    }
    return LKS_OK;
}

lks_status lks_binding_find(lks_binding *b, const lks_request *request, lks_error *err)
{
    LKS_TRY(lks_check_format_version(b->file.id, err));
    LKS_TRY(lks_inputs_find(&b->file, &request->inputs, &b->inputs, err));
    for (int use = 0; use < LKS_PURPOSES; use++) {
        if (!request->optional[use] || H5Lexists(b->file.id, defaults[use].name, H5P_DEFAULT) > 0)
            LKS_TRY(lks_selection_find(&b->file, &request->list[use], &b->selection[use], err));
    }
    LKS_TAKE(b->kept, &b->file.pool, request->keep.count, err);
    for (; b->kept_count < request->keep.count; b->kept_count++) {
        lks_selector_list one = {request->keep.flag, &request->keep.item[b->kept_count], 1};
        LKS_TRY(lks_selection_find(&b->file, &one, &b->kept[b->kept_count], err));
    }
    const lks_selection *w = &b->selection[LKS_WEIGHTS_COLUMN];
    if (w->values > 1)
        return lks_fail(err, LKS_ERR_INPUT, "--w %s has %lld values for each event; a weight is one",
                        w->item[0].term.selector->text, (long long)w->values);
    const lks_selection *numbers = &b->selection[LKS_EVENT_NUMBERS];
    if (numbers->values > 1)
        return lks_fail(err, LKS_ERR_INPUT, "--fold-by %s has %lld values for each event; an event number is one",
                        numbers->item[0].term.selector->text, (long long)numbers->values);
    LKS_TRY(check_lengths(b, err));
    for (int k = 0; k < b->inputs.count; k++) {
        for (int use = 0; use < LKS_PURPOSES; use++)
            LKS_TRY(lks_selection_keep_apart(&b->inputs.item[k].values, &b->selection[use], &b->file.pool, err));
    }
    return LKS_OK;
}

lks_status lks_binding_compare(const lks_binding *b, const lks_binding *model, const char *model_path, lks_error *err)
{
    for (int use = 0; use < LKS_PURPOSES; use++) {
        bool has = b->selection[use].count > 0;
        if (has != (model->selection[use].count > 0))
            return lks_fail(err, LKS_ERR_INPUT, "it has %s %s %s, but %s has %s; --%s none ignores them",
                            has ? "the" : "no", defaults[use].meaning, defaults[use].name, model_path,
                            has ? "none" : "them", defaults[use].name);
    }
    for (int i = 0; i < selection_count(b); i++)
        LKS_TRY(lks_selection_compare(selection_at(b, i), selection_at(model, i), model_path, err));
    return LKS_OK;
}

void lks_binding_close(lks_binding *b)
{
    lks_open_file_close(&b->file);
    *b = (lks_binding){};
}

lks_status lks_binding_reach(const lks_binding *b, int64_t first, int64_t *count, lks_error *err)
{
    for (int i = 0; i < selection_count(b); i++)
        LKS_TRY(lks_selection_reach(selection_at(b, i), first, count, err));
    return LKS_OK;
}

lks_status lks_refuse_value(const lks_selection *s, int64_t row, int64_t place, float value, lks_error *err)
{
    int64_t own;
    const lks_term *term = lks_selection_origin(s, place, &own);
    char column[16 * LKS_MAX_STORED_AXES + 128] = "";
    int used = 0;
    for (int axis = 0; axis < term->axes; axis++)
        used += sprintf(column + used, axis ? ",%lld" : ", column %lld", (long long)lks_term_place(term, own, axis));
    if (term->names_columns)
        sprintf(column + used, " (%.100s)", lks_term_column_name(term, own));
    const char *what = isnan(value)                       ? "NaN"
                       : term->number.kind == LKS_FLOAT64 ? "infinite, or too large for float32"
                                                          : "infinite";
    return lks_fail(err, LKS_ERR_INPUT, "row %lld%s of %s is %s%s", (long long)row, column, term->path, what,
                    term->axes > 0 && term->is_field && isnan(value) ? "; if it is padding, give --mask" : "");
}
