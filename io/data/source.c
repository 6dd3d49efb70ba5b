#include "io/data/source.h"

#include "core/util.h"
#include "io/data/binding.h"
#include "io/data/labels.h"
#include "io/file.h"

#include <math.h>
#include <stdalign.h>
#include <stdlib.h>
#include <strings.h>
#include <zlib.h>

enum { STEP_VALUES = 1 << 12, SAMPLED_LABELS = 4096 };

struct lks_source {
    lks_source_config config;
    lks_team team;
    lks_pool pool;
    lks_source_facts facts;
    lks_request request;
    lks_file_list files;
    lks_file_list virtual_sources; /* of the files that this rank has checked */
    int64_t *start;                /* each file's first event, then the total */
    lks_labels labels;
    /* The first file stays open, as the pattern for the others. At most one other is open. */
    lks_binding pattern, other;
    int other_file;
    int64_t step_rows, scratch_size;
    bool is_branch;
    float *scratch;
    lks_fold_view view;
    lks_row_reader reader; /* in place of files */
    void *reader_context;
};

static const char *shown(const lks_source *s, int file)
{
    return s->config.shown_as ? s->config.shown_as[file] : s->files.file[file].path;
}

static lks_status in_file(const lks_source *s, int file, lks_status status, lks_error *err)
{
    if (status != LKS_OK)
        lks_error_prefix(err, "%s", shown(s, file));
    return status;
}

static lks_status bind(lks_source *s, int file, lks_binding **out, lks_error *err)
{
    lks_binding *b = *out = file == 0 ? &s->pattern : &s->other;
    if (b->file.id > 0 && (file == 0 || file == s->other_file))
        return LKS_OK;
    lks_binding_close(b);
    s->other_file = 0;
    LKS_TRY(lks_h5_open(s->files.file[file].path, &b->file.id, err));
    LKS_TRY(in_file(s, file, lks_binding_find(b, &s->request, err), err));
    if (file > 0)
        LKS_TRY(in_file(s, file, lks_binding_compare(b, &s->pattern, shown(s, 0), err), err));
    s->other_file = file;
    return LKS_OK;
}

/* Binds the file that holds an event, and cuts *count to a step within it. */
static lks_status locate(lks_source *s, int64_t event, int *file, lks_binding **binding, int64_t *count, lks_error *err)
{
    *file = 0;
    for (int left = s->files.count; left > 1; left -= left / 2)
        *file += s->start[*file + left / 2] <= event ? left / 2 : 0;
    LKS_TRY(bind(s, *file, binding, err));
    if ((*binding)->rows != s->start[*file + 1] - s->start[*file])
        return lks_fail(err, LKS_ERR_INPUT, "%s changed while it was read", shown(s, *file));
    *count = lks_min(lks_min(*count, s->step_rows), s->start[*file + 1] - event);
    return LKS_OK;
}

static lks_status parse_request(lks_source *s, lks_error *err)
{
    const lks_selectors *given = &s->config.selectors;
    lks_selector_list *list = s->request.list;
    bool labelled = !s->config.unlabelled, unweighted = given->w && strcasecmp(given->w, "none") == 0;
    const char *y = given->y ? given->y : "y", *w = given->w ? given->w : "w";
    s->request.optional[LKS_WEIGHTS_COLUMN] = !given->w;
    s->request.optional[LKS_LABELS] = lks_labels_are_optional(&s->config);
    LKS_TRY(lks_inputs_parse(&s->config, &s->pool, &s->request.inputs, err));
    LKS_TRY(
        lks_selectors_parse("--y", lks_labels_are_read(&s->config) ? y : nullptr, &s->pool, &list[LKS_LABELS], err));
    LKS_TRY(
        lks_selectors_parse("--w", labelled && !unweighted ? w : nullptr, &s->pool, &list[LKS_WEIGHTS_COLUMN], err));
    LKS_TRY(lks_selectors_parse("--fold-by", s->config.folding.by, &s->pool, &list[LKS_EVENT_NUMBERS], err));
    return lks_selectors_parse("--keep", s->config.keep, &s->pool, &s->request.keep, err);
}

static lks_status begin(lks_source *s, lks_error *err)
{
    lks_binding *first;
    LKS_TRY(parse_request(s, err));
    LKS_TRY(lks_files_list(s->config.files, s->config.file_count, s->config.per_class, &s->pool, &s->files, err));
    if (lks_team_rank(&s->team) == 0)
        LKS_TRY(lks_files_check_distinct(&s->files, nullptr, err));
    LKS_TRY(bind(s, 0, &first, err));
    const lks_selection *selection = first->selection;
    int64_t extras = lks_max(lks_max(selection[LKS_LABELS].values, first->inputs.longest_mask), 1);
    s->step_rows = lks_max(STEP_VALUES / (first->inputs.width + extras), 16);
    s->scratch_size = s->step_rows * extras;
    LKS_TAKE(s->scratch, &s->pool, s->scratch_size, err);
    LKS_TAKE(s->start, &s->pool, s->files.count + 1, err);
    return LKS_OK;
}

/* Collective. */
static lks_status check_same_files(const lks_source *s, lks_error *err)
{
    uLong sum = 0;
    for (int f = 0; f < s->files.count; f++)
        sum = crc32_z(sum, (const Bytef *)s->files.file[f].path, strlen(s->files.file[f].path) + 1);
    double of_rank0 = lks_team_rank(&s->team) == 0 ? (double)sum : 0;
    lks_team_sum(&s->team, &of_rank0, 1);
    lks_status status = LKS_OK;
    if (of_rank0 != (double)sum)
        status = lks_fail(err, LKS_ERR_INPUT, "rank %d finds other files (%d) than rank 0; all ranks need the same",
                          lks_team_rank(&s->team), s->files.count);
    return lks_team_agree(&s->team, status, err);
}

static lks_status note_virtual_sources(lks_source *s, const lks_binding *b, int file, lks_error *err)
{
    const lks_dataset *d = b->inputs.item[0].values.item[0].term.dataset;
    for (int64_t i = 0; i < d->part_count; i++) {
        if (!lks_same_file(d->part[i].file, s->files.file[file].path))
            LKS_TRY(lks_files_add(&s->virtual_sources, d->part[i].file, file, &s->pool, err));
    }
    return LKS_OK;
}

/* Collective. Each rank checks a run of the files, so the first bad one is reported on any rank count. */
static lks_status count_rows(lks_source *s, lks_error *err)
{
    int rank = lks_team_rank(&s->team), ranks = lks_team_ranks(&s->team), count = s->files.count;
    int first = (int)lks_share_start(count, rank, ranks), last = (int)lks_share_start(count, rank + 1, ranks);
    double *rows = calloc((size_t)count, sizeof *rows);
    lks_status status = rows ? LKS_OK : lks_out_of_memory(err);
    for (int f = first; status == LKS_OK && f < last; f++) {
        lks_binding *binding;
        lks_team_report(&s->team, "checking the files", f - first, last - first);
        if ((status = bind(s, f, &binding, err)) == LKS_OK)
            status = note_virtual_sources(s, binding, f, err);
        rows[f] = (double)binding->rows;
        s->facts.reader_bytes = fmaxf(s->facts.reader_bytes, (float)lks_open_file_buffer_bytes(&binding->file));
    }
    if (status == LKS_OK)
        status = lks_files_check_sources(&s->files, &s->virtual_sources, &s->files, err);
    status = lks_team_agree(&s->team, status, err);
    if (status == LKS_OK)
        lks_team_sum(&s->team, rows, count);
    for (int f = 0; status == LKS_OK && f < count; f++) {
        s->facts.events = s->start[f + 1] = s->start[f] + (int64_t)rows[f];
        if (s->facts.events > LKS_MAX_EVENTS)
            status = lks_fail(err, LKS_ERR_INPUT, "the files have more than the limit of 2^44 events");
    }
    free(rows);
    if (status == LKS_OK && s->facts.events == 0)
        return lks_fail(err, LKS_ERR_INPUT, "%s has no events%s", shown(s, 0),
                        count > 1 ? ", nor have the others" : "");
    return status;
}

/* Fills the scratch. */
static lks_status read_labels(lks_source *s, const lks_selection *y, int64_t row, int64_t count, lks_error *err)
{
    LKS_TRY(lks_selection_read(y, row, count, false, s->scratch, y->values, err));
    int64_t bad = lks_first_not_finite(s->scratch, count * y->values);
    return bad < 0 ? LKS_OK : lks_refuse_value(y, row + bad / y->values, bad % y->values, s->scratch[bad], err);
}

static lks_status survey_labels(lks_source *s, int64_t first, int64_t last, lks_label_survey *survey, lks_error *err)
{
    for (int64_t event = first, count; event < last && !survey->fractional; event += count) {
        lks_binding *binding;
        int file;
        count = last - event;
        LKS_TRY(locate(s, event, &file, &binding, &count, err));
        const lks_selection *y = &binding->selection[LKS_LABELS];
        LKS_TRY(in_file(s, file, lks_selection_reach(y, event - s->start[file], &count, err), err));
        LKS_TRY(in_file(s, file, read_labels(s, y, event - s->start[file], count, err), err));
        lks_label_survey_add(survey, s->scratch, count, y->values);
        lks_team_report(&s->team, "reading the labels", event - first, last - first);
    }
    return LKS_OK;
}

/* Collective. */
static lks_status settle_labels(lks_source *s, lks_error *err)
{
    const lks_selection *y = &s->pattern.selection[LKS_LABELS];
    lks_survey_need need = lks_labels_need(&s->config, y);
    lks_label_survey survey = lks_label_survey_start();
    if (need != LKS_SURVEY_NONE) {
        int rank = lks_team_rank(&s->team), ranks = lks_team_ranks(&s->team);
        int64_t events = need == LKS_SURVEY_ALL ? s->facts.events : lks_min(s->facts.events, SAMPLED_LABELS);
        lks_status status = survey_labels(s, lks_share_start(events, rank, ranks),
                                          lks_share_start(events, rank + 1, ranks), &survey, err);
        float found[] = {survey.high, survey.minus_low, survey.fractional, survey.not_one_hot};
        LKS_TRY(lks_team_agree(&s->team, status, err));
        LKS_TRY(lks_team_max(&s->team, found, LKS_COUNT(found), err));
        survey = (lks_label_survey){found[0], found[1], found[2], found[3]};
    }
    lks_status status = lks_labels_settle(&s->labels, &s->config, &s->files, y, &survey, &s->pool, &s->facts, err);
    return lks_team_agree(&s->team, s->config.per_class ? status : in_file(s, 0, status, err), err);
}

static lks_status describe(lks_source *s, lks_error *err)
{
    lks_source_facts *facts = &s->facts;
    LKS_TRY(lks_inputs_describe(&s->pattern.inputs, &s->request.inputs, &s->pool, &facts->schema, err));
    facts->selectors = s->config.selectors;
    facts->folding = s->config.folding;
    facts->file_count = s->files.count;
    facts->weighted = s->pattern.selection[LKS_WEIGHTS_COLUMN].count > 0;
    facts->row_width = facts->input_width = (int32_t)s->pattern.inputs.width;
    lks_kept_column *kept;
    LKS_TAKE(kept, &s->pool, s->pattern.kept_count, err);
    for (facts->kept = kept; facts->kept_count < s->pattern.kept_count; facts->kept_count++) {
        const lks_term *term = &s->pattern.kept[facts->kept_count].item[0].term;
        const char *name = term->count == 1 ? lks_term_value_name(term, 0, false, &s->pool) : term->leaf;
        *kept++ = (lks_kept_column){name ? name : term->leaf, term->number.kind, term->shape};
    }
    const lks_schema *expected = s->config.expected;
    return expected ? in_file(s, 0, lks_schema_check(&facts->schema, expected, s->config.expected_by, err), err)
                    : LKS_OK;
}

static lks_status read_folded(void *source, int64_t first, int64_t count, float *rows, uint8_t *folds, lks_error *err)
{
    return lks_source_read_keeping(source, first, count, rows, nullptr, folds, err);
}

/* Collective. It comes after the labels, so that all folds have the same classes. */
static lks_status leave_fold_out(lks_source *s, lks_error *err)
{
    const lks_folding *folding = &s->config.folding;
    s->view = (lks_fold_view){*folding, read_folded, s, s->facts.events, s->facts.row_width};
    LKS_TRY(lks_fold_view_count(&s->view, &s->team, err));
    s->facts.events = s->view.events;
    if (s->config.expected && s->facts.events == 0)
        return lks_fail(err, LKS_ERR_INPUT, "%s: all validation events are in fold %d, whose net may not see them",
                        shown(s, 0), folding->left_out);
    for (int fold = 0; fold < folding->count && !s->config.expected; fold++) {
        if (s->view.fold_events[fold] == 0)
            return lks_fail(err, LKS_ERR_INPUT,
                            "fold %d is empty: no %s is %d modulo %d; choose another --folds or --fold-by", fold,
                            folding->by, fold, folding->count);
    }
    return LKS_OK;
}

static lks_status open_source(lks_source *s, lks_error *err)
{
    LKS_TRY(lks_team_agree(&s->team, begin(s, err), err));
    LKS_TRY(check_same_files(s, err));
    LKS_TRY(lks_team_agree(&s->team, describe(s, err), err));
    hbool_t thread_safe = false;
    H5is_library_threadsafe(&thread_safe);
    s->facts.reader_bytes = thread_safe ? 0 : INFINITY;
    LKS_TRY(count_rows(s, err));
    LKS_TRY(lks_team_max(&s->team, &s->facts.reader_bytes, 1, err));
    if (s->config.unlabelled)
        return LKS_OK;
    LKS_TRY(settle_labels(s, err));
    s->facts.row_width += (int32_t)lks_max(s->facts.schema.target_count, 1) + 1;
    return s->config.folding.count && s->config.folding.left_out != LKS_NO_FOLD ? leave_fold_out(s, err) : LKS_OK;
}

lks_status lks_source_open(const lks_source_config *config, const lks_team *team, lks_source **out, lks_error *err)
{
    lks_source *s = calloc(1, sizeof *s);
    lks_status status = lks_team_agree(team, s ? LKS_OK : lks_out_of_memory(err), err);
    if (status == LKS_OK) {
        s->config = *config;
        s->team = *team;
        status = open_source(s, err);
    }
    if (status != LKS_OK)
        lks_source_close(s);
    *out = status == LKS_OK ? s : nullptr;
    return status;
}

lks_status lks_source_wrap(const lks_source_facts *facts, lks_row_reader reader, void *context, lks_source **out,
                           lks_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out)
        return lks_out_of_memory(err);
    **out = (lks_source){.facts = *facts, .reader = reader, .reader_context = context};
    return LKS_OK;
}

lks_status lks_source_branch(const lks_source *source, lks_source **out, lks_error *err)
{
    lks_source *s = *out = malloc(sizeof *s);
    if (!s)
        return lks_out_of_memory(err);
    *s = *source;
    s->is_branch = true;
    s->pool = (lks_pool){};
    s->pattern = s->other = (lks_binding){};
    s->view.source = s;
    if (s->reader)
        return LKS_OK;
    LKS_TAKE(s->scratch, &s->pool, s->scratch_size, err);
    return bind(s, 0, &(lks_binding *){}, err);
}

void lks_source_close(lks_source *s)
{
    if (!s)
        return;
    lks_binding_close(&s->other);
    lks_binding_close(&s->pattern);
    lks_pool_free(&s->pool);
    if (!s->is_branch)
        free(s->view.before);
    free(s);
}

const lks_source_facts *lks_source_describe(const lks_source *s)
{
    return &s->facts;
}

static bool lists(const lks_file_list *list, const char *path)
{
    bool found = false;
    for (int f = 0; !found && f < list->count && lks_file_exists(path); f++)
        found = lks_same_file(path, list->file[f].path);
    return found;
}

bool lks_source_reads(const lks_source *s, const char *path)
{
    return (lks_team_rank(&s->team) == 0 && lists(&s->files, path)) || lists(&s->virtual_sources, path);
}

lks_status lks_source_keep_apart(const lks_source *s, const lks_source *other, lks_error *err)
{
    if (s->reader)
        return LKS_OK;
    if (lks_team_rank(&s->team) == 0)
        LKS_TRY(lks_files_check_distinct(&s->files, &other->files, err));
    LKS_TRY(lks_files_check_sources(&s->files, &s->virtual_sources, &other->files, err));
    return lks_files_check_sources(&other->files, &other->virtual_sources, &s->files, err);
}

static lks_status read_step(lks_source *s, const lks_binding *b, int file, int64_t row, int64_t count, float *rows,
                            lks_error *err)
{
    const lks_selection *y = &b->selection[LKS_LABELS], *w = &b->selection[LKS_WEIGHTS_COLUMN];
    int64_t width = s->facts.row_width, inputs = s->facts.input_width;
    LKS_TRY(lks_inputs_read(&b->inputs, row, count, rows, width, s->scratch, err));
    if (!s->config.unlabelled) {
        LKS_TRY(read_labels(s, y, row, count, err));
        LKS_TRY(lks_labels_convert(&s->labels, y, s->files.file[file].group, s->scratch, row, count, rows + inputs,
                                   width, err));
        LKS_TRY(lks_selection_read(w, row, count, false, rows + width - 1, width, err));
        for (int64_t i = 0; !w->count && i < count; i++)
            rows[i * width + width - 1] = 1;
    }
    int64_t bad = lks_first_not_finite(rows, count * width);
    if (bad < 0)
        return LKS_OK;
    if (bad % width >= inputs)
        return lks_refuse_value(w, row + bad / width, 0, rows[bad], err);
    const lks_bound_input *in = &b->inputs.item[b->inputs.count - 1];
    while (in->offset > bad % width)
        in--;
    return lks_refuse_value(&in->values, row + bad / width, bad % width - in->offset, rows[bad], err);
}

static lks_status read_folds(const lks_source *s, const lks_selection *by, int64_t row, int64_t count, uint8_t *folds,
                             lks_error *err)
{
    const lks_term *term = &by->item[0].term;
    int size = lks_number_size(term->number.kind);
    alignas(uint64_t) char numbers[STEP_VALUES * sizeof(uint64_t)];
    LKS_TRY(lks_selection_read(by, row, count, true, numbers, 1, err));
    for (int64_t i = 0; i < count; i++) {
        int fold = lks_fold_of(numbers + i * size, term->number.kind, s->config.folding.count);
        if (fold == LKS_NO_FOLD)
            return lks_fail(err, LKS_ERR_INPUT,
                            "row %lld of %s is no whole number that %s holds exactly; store event numbers as integers",
                            (long long)(row + i), term->selector->text, lks_number_name(term->number.kind));
        folds[i] = (uint8_t)fold;
    }
    return LKS_OK;
}

lks_status lks_source_read_keeping(lks_source *s, int64_t first, int64_t count, float *rows, char *const *kept,
                                   uint8_t *folds, lks_error *err)
{
    /* Each thread has its own setting, and HDF5 would print its errors. */
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    for (int64_t done = 0, step; done < count; done += step) {
        lks_binding *b;
        int file;
        step = count - done;
        LKS_TRY(locate(s, first + done, &file, &b, &step, err));
        int64_t row = first + done - s->start[file];
        const lks_selection *by = &b->selection[LKS_EVENT_NUMBERS];
        LKS_TRY(in_file(s, file,
                        rows ? lks_binding_reach(b, row, &step, err) : lks_selection_reach(by, row, &step, err), err));
        if (folds)
            LKS_TRY(in_file(s, file, read_folds(s, by, row, step, folds + done, err), err));
        if (rows)
            LKS_TRY(in_file(s, file, read_step(s, b, file, row, step, rows + done * s->facts.row_width, err), err));
        for (int k = 0; kept && k < b->kept_count; k++) {
            char *to = kept[k] + done * b->kept[k].values * lks_number_size(s->facts.kept[k].kind);
            LKS_TRY(
                in_file(s, file, lks_selection_read(&b->kept[k], row, step, true, to, b->kept[k].values, err), err));
        }
    }
    return LKS_OK;
}

lks_status lks_source_read(lks_source *s, int64_t first, int64_t count, float *rows, lks_error *err)
{
    if (s->reader)
        return s->reader(s->reader_context, first, count, rows, err);
    if (s->view.read)
        return lks_fold_view_read(&s->view, first, count, rows, err);
    return lks_source_read_keeping(s, first, count, rows, nullptr, nullptr, err);
}
