#include "io/data/binding.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static lks_status check_lengths(lks_binding *b, lks_error *err)
{
    const lks_dataset *first = b->selection[LKS_INPUTS].item[0].term.dataset;
    b->rows = (int64_t)first->size[0];
    for (int i = 0; i < LKS_PURPOSES + b->kept_count; i++) {
        const lks_selection *s = i < LKS_PURPOSES ? &b->selection[i] : &b->kept[i - LKS_PURPOSES];
        for (int t = 0; t < s->count; t++) {
            const lks_dataset *d = s->item[t].term.dataset;
            if (d->size[0] != first->size[0])
                return lks_fail(err, LKS_ERR_INPUT, "the lengths differ: %s has %lld rows, but %s has %lld",
                                first->name, (long long)first->size[0], d->name, (long long)d->size[0]);
        }
    }
    return LKS_OK;
}

/* The mask's axes are the leading ones of each term. */
static lks_status place_mask(lks_binding *b, lks_error *err)
{
    const lks_selection *x = &b->selection[LKS_INPUTS];
    const lks_term *mask = &b->selection[LKS_MASK].item[0].term;
    int axes = mask->shape.axes;
    while (axes > 0 && mask->shape.dim[axes - 1] == 1)
        axes--;
    LKS_TAKE(b->mask_place, &b->file.pool, x->values, err);
    for (const lks_joined_term *item = x->item; item < x->item + x->count; item++) {
        const lks_term *term = &item->term;
        if (term->shape.axes < axes || memcmp(term->shape.dim, mask->shape.dim, (size_t)axes * sizeof(int64_t)) != 0)
            return lks_fail(err, LKS_ERR_INPUT, "--mask %s has the shape %s, which %s (%s) does not start with",
                            mask->selector->text, lks_shape_format(mask->shape).text, term->selector->text,
                            term->shape.axes ? lks_shape_format(term->shape).text : "1");
        for (int64_t i = 0; i < term->count; i++)
            b->mask_place[lks_selection_place(x, item, i)] = (int32_t)(i / (term->count / mask->count));
    }
    return LKS_OK;
}

lks_status lks_binding_find(lks_binding *b, const lks_request *request, lks_error *err)
{
    bool unweighted = request->weights_optional && H5Lexists(b->file.id, "w", H5P_DEFAULT) <= 0;
    for (int use = 0; use < LKS_PURPOSES; use++) {
        if (use != LKS_WEIGHTS_COLUMN || !unweighted)
            LKS_TRY(lks_selection_find(&b->file, &request->list[use], &b->selection[use], err));
    }
    LKS_TAKE(b->kept, &b->file.pool, request->keep.count, err);
    for (; b->kept_count < request->keep.count; b->kept_count++) {
        lks_selector_list one = {request->keep.flag, &request->keep.item[b->kept_count], 1};
        LKS_TRY(lks_selection_find(&b->file, &one, &b->kept[b->kept_count], err));
    }
    const lks_selection *x = &b->selection[LKS_INPUTS], *w = &b->selection[LKS_WEIGHTS_COLUMN];
    if (w->values > 1)
        return lks_fail(err, LKS_ERR_INPUT, "--w %s has %lld values for each event; a weight is one",
                        w->item[0].term.selector->text, (long long)w->values);
    if (b->selection[LKS_MASK].count > 1)
        return lks_fail(err, LKS_ERR_INPUT, "--mask takes one selector");
    LKS_TRY(check_lengths(b, err));
    LKS_TRY(lks_selection_keep_apart(x, &b->selection[LKS_LABELS], &b->file.pool, err));
    LKS_TRY(lks_selection_keep_apart(x, w, &b->file.pool, err));
    return b->selection[LKS_MASK].count ? place_mask(b, err) : LKS_OK;
}

lks_status lks_binding_compare(const lks_binding *b, const lks_binding *model, const char *model_path, lks_error *err)
{
    bool weighted = b->selection[LKS_WEIGHTS_COLUMN].count > 0;
    if (weighted != (model->selection[LKS_WEIGHTS_COLUMN].count > 0))
        return lks_fail(err, LKS_ERR_INPUT, "it has %s weights w, but %s has %s; --w none ignores them",
                        weighted ? "the" : "no", model_path, weighted ? "none" : "them");
    for (int use = 0; use < LKS_PURPOSES; use++)
        LKS_TRY(lks_selection_compare(&b->selection[use], &model->selection[use], model_path, err));
    for (int k = 0; k < b->kept_count; k++)
        LKS_TRY(lks_selection_compare(&b->kept[k], &model->kept[k], model_path, err));
    return LKS_OK;
}

void lks_binding_close(lks_binding *b)
{
    lks_open_file_close(&b->file);
    *b = (lks_binding){0};
}

lks_status lks_binding_reach(const lks_binding *b, int64_t first, int64_t *count, lks_error *err)
{
    for (int use = 0; use < LKS_PURPOSES; use++)
        LKS_TRY(lks_selection_reach(&b->selection[use], first, count, err));
    for (int k = 0; k < b->kept_count; k++)
        LKS_TRY(lks_selection_reach(&b->kept[k], first, count, err));
    return LKS_OK;
}

lks_status lks_binding_read_inputs(const lks_binding *b, int64_t first, int64_t count, float *rows, int64_t row_width,
                                   float *scratch, lks_error *err)
{
    const lks_selection *x = &b->selection[LKS_INPUTS], *mask = &b->selection[LKS_MASK];
    LKS_TRY(lks_selection_read(x, first, count, false, rows, row_width, err));
    if (!mask->count)
        return LKS_OK;
    LKS_TRY(lks_selection_read(mask, first, count, false, scratch, mask->values, err));
    int64_t bad = lks_first_not_finite(scratch, count * mask->values);
    if (bad >= 0)
        return lks_refuse_value(mask, first + bad / mask->values, bad % mask->values, scratch[bad], err);
    for (int64_t row = 0; row < count; row++) {
        const float *valid = scratch + row * mask->values;
        float *values = rows + row * row_width;
        for (int64_t i = 0; i < x->values; i++) {
            /* By bits, since a branch here could not be predicted. */
            uint32_t bits;
            memcpy(&bits, &values[i], sizeof bits);
            bits &= -(uint32_t)(valid[b->mask_place[i]] != 0);
            memcpy(&values[i], &bits, sizeof bits);
        }
    }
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
