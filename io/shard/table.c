#include "io/shard/table.h"

#include "core/util.h"
#include "io/data/labels.h"
#include "io/shard/columns.h"
#include "io/shard/lines.h"
#include "io/xml/numbers.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* The first cell of some kind: its line, or 0 if there was none, and its text. */
typedef struct {
    int64_t line;
    char text[40];
} sighting;

typedef struct {
    const lks_table_config *config;
    lks_writer *writer;
    lks_pool pool, comment_pool;
    lks_table_columns columns;
    lks_label_map labels;
    const char **names, **comment; /* the header; the last comment before the table, which may be one */
    int64_t width, comment_width;  /* the width is 0 until the table starts */
    int64_t rows, queued, block_rows;
    float *block[LKS_TABLE_PARTS];
    lks_written_column *dataset[LKS_TABLE_PARTS];
    sighting point, comma, sure_comma;
} table;

static void sight(sighting *s, int64_t line, const char *text)
{
    if (s->line == 0) {
        s->line = line;
        snprintf(s->text, sizeof s->text, "%s", text);
    }
}

/* As 1,234 or -12,345 could. */
static bool could_be_thousands(const char *text, const char *mark)
{
    text += *text == '-' || *text == '+';
    return *text != '0' && mark > text && mark - text <= 3 && strlen(mark + 1) == 3 &&
           strspn(mark + 1, "0123456789") == 3;
}

static bool read_number(char *text, double *value)
{
    const char *plain_end = lks_decimal_scan(text, value);
    if (plain_end && !*plain_end)
        return true;
    char *end, *comma = strchr(text, ',');
    if (comma)
        *comma = '.';
    *value = strtod(text, &end);
    if (comma)
        *comma = ',';
    if (end > text && !*end)
        return true;
    *value = strcasecmp(text, "true") == 0;
    return *value != 0 || strcasecmp(text, "false") == 0;
}

static const char *first_row_hint(const table *t, int64_t column)
{
    if (t->rows > 0)
        return "";
    if (!t->names)
        return "; if this line is a header, give --header yes";
    const lks_picks *inputs = &t->columns.part[LKS_TABLE_X];
    for (int64_t k = 0; !t->columns.selectors[LKS_TABLE_X].count && k < inputs->count; k++) {
        if (inputs->place[k] == column)
            return "; if the column is no input, list the inputs with --x";
    }
    return "";
}

static lks_status refuse_cell(const table *t, const lks_line *line, int64_t column, const char *why, lks_error *err)
{
    return lks_fail(err, LKS_ERR_INPUT, "row %lld, column %lld (line %lld%s%.100s): \"%.40s\" %s%s", (long long)t->rows,
                    (long long)column, (long long)line->number, t->names ? ", " : "", t->names ? t->names[column] : "",
                    line->cell[column], why, first_row_hint(t, column));
}

static lks_status note_decimal_mark(table *t, const lks_line *line, int64_t column, lks_error *err)
{
    /* A second point tells nothing new. */
    const char *text = line->cell[column], *mark = t->point.line ? strchr(text, ',') : strpbrk(text, ".,");
    if (!mark)
        return LKS_OK;
    sight(*mark == '.' ? &t->point : &t->comma, line->number, text);
    if (*mark == ',' && !t->sure_comma.line && !could_be_thousands(text, mark))
        sight(&t->sure_comma, line->number, text);
    if (t->config->decimal == (*mark == '.' ? LKS_DECIMAL_COMMA : LKS_DECIMAL_POINT))
        return refuse_cell(t, line, column, "does not fit --decimal; save it without thousands separators", err);
    if (t->point.line && t->comma.line)
        return lks_fail(
            err, LKS_ERR_INPUT,
            "line %lld has %s and line %lld has %s; save it with one decimal mark and no thousands separators",
            (long long)t->point.line, t->point.text, (long long)t->comma.line, t->comma.text);
    return LKS_OK;
}

static lks_status read_cell(table *t, const lks_line *line, int64_t column, float *out, lks_error *err)
{
    double value;
    if (!read_number(line->cell[column], &value))
        return refuse_cell(t, line, column, *line->cell[column] ? "is not a number" : "is empty", err);
    *out = (float)value;
    if (!isfinite(*out))
        return refuse_cell(t, line, column, isnan(value) ? "is NaN" : "is infinite, or too large for float32", err);
    return note_decimal_mark(t, line, column, err);
}

static lks_status read_label(table *t, const lks_line *line, int64_t column, float *out, lks_error *err)
{
    double value, mapped;
    bool numeric = read_number(line->cell[column], &value);
    if (!t->labels.value_count && !numeric && isalpha((unsigned char)*line->cell[column]))
        return refuse_cell(t, line, column, "is not a number; name the classes, as in --labels s=signal,b=background",
                           err);
    if (!t->labels.value_count)
        return read_cell(t, line, column, out, err);
    for (int i = 0; i < t->labels.value_count; i++) {
        char *entry = (char *)t->labels.value[i];
        if (strcasecmp(entry, line->cell[column]) == 0 || (numeric && read_number(entry, &mapped) && mapped == value)) {
            *out = (float)t->labels.class_of[i];
            return LKS_OK;
        }
    }
    return refuse_cell(t, line, column, "is a label that --labels does not map", err);
}

static lks_status flush(table *t, lks_error *err)
{
    for (int part = 0; part < LKS_TABLE_PARTS; part++) {
        if (t->dataset[part] && t->queued > 0)
            LKS_TRY(lks_writer_append(t->writer, t->dataset[part], t->block[part], t->queued, err));
    }
    t->queued = 0;
    return LKS_OK;
}

static lks_status add_row(table *t, const lks_line *line, lks_error *err)
{
    if (line->count < t->width || line->filled > t->width)
        return lks_fail(err, LKS_ERR_INPUT, "row %lld (line %lld) has %lld columns, but the table has %lld",
                        (long long)t->rows, (long long)line->number, (long long)line->filled, (long long)t->width);
    for (int part = 0; part < LKS_TABLE_PARTS; part++) {
        const lks_picks *picks = &t->columns.part[part];
        for (int64_t k = 0; k < picks->count; k++) {
            float *out = &t->block[part][t->queued * picks->count + k];
            LKS_TRY((part == LKS_TABLE_Y ? read_label : read_cell)(t, line, picks->place[k], out, err));
        }
    }
    t->rows++;
    return ++t->queued == t->block_rows ? flush(t, err) : LKS_OK;
}

static lks_status create_datasets(table *t, lks_error *err)
{
    static const char *const dataset_names[LKS_TABLE_PARTS] = {"x", "y", "w"};
    t->block_rows = lks_max((1 << 16) / t->columns.part[LKS_TABLE_X].count, 1);
    for (int part = 0; part < LKS_TABLE_PARTS; part++) {
        const lks_picks *picks = &t->columns.part[part];
        const char **names;
        if (picks->count == 0)
            continue;
        LKS_TAKE(names, &t->pool, picks->count, err);
        for (int64_t k = 0; t->names && k < picks->count; k++)
            names[k] = t->names[picks->place[k]];
        lks_column_spec spec = {dataset_names[part],
                                {LKS_FLOAT32, false},
                                0,
                                {1, {picks->count}},
                                names,
                                t->names && part != LKS_TABLE_W ? picks->count : 0};
        if (part == LKS_TABLE_Y && t->labels.class_count)
            spec = (lks_column_spec){"y", spec.number, .names = t->labels.name, .name_count = t->labels.class_count};
        LKS_TAKE(t->block[part], &t->pool, t->block_rows * picks->count, err);
        LKS_TRY(lks_writer_add(t->writer, &spec, LKS_GROWING, &t->dataset[part], err));
    }
    return LKS_OK;
}

static lks_status copy_names(char *const *cell, int64_t count, lks_pool *pool, const char ***names, lks_error *err)
{
    LKS_TAKE(*names, pool, count + 1, err);
    for (int64_t i = 0; i < count; i++)
        LKS_PRINT((*names)[i], pool, err, "%s", cell[i]);
    return LKS_OK;
}

static lks_status judge_header(const table *t, const lks_line *line, bool *is_header, lks_error *err)
{
    int64_t numbers = 0, counting = 0, unnamed = !*line->cell[0];
    bool wanted = false;
    for (int64_t i = 0; i < line->filled; i++) {
        double value;
        bool numeric = read_number(line->cell[i], &value);
        numbers += numeric;
        counting += numeric && value == (double)(i - unnamed) && !strpbrk(line->cell[i], ".,");
        wanted |= !numeric && *line->cell[i] && lks_columns_want(&t->columns, line->cell[i]);
    }
    *is_header = t->config->header ? t->config->header == LKS_HEADER_YES : numbers == 0 || wanted;
    if (!t->config->header && counting > 2 && counting == line->filled - unnamed)
        return lks_fail(err, LKS_ERR_INPUT,
                        "line %lld counts 0, 1, 2 and on, like a header; give --header yes or --header no",
                        (long long)line->number);
    return LKS_OK;
}

/* NumPy writes a header as a comment. */
static lks_status keep_comment(table *t, const lks_line *line, lks_error *err)
{
    line->cell[0] += strspn(line->cell[0], "# ");
    int64_t skipped = !*line->cell[0];
    lks_pool_free(&t->comment_pool);
    t->comment_width = line->filled - skipped;
    return copy_names(line->cell + skipped, t->comment_width, &t->comment_pool, &t->comment, err);
}

static lks_status start_table(table *t, const lks_line *line, lks_error *err)
{
    bool is_header;
    double value;
    if (*line->cell[0] == '#')
        return keep_comment(t, line, err);
    if (line->filled == 1 && !read_number(line->cell[0], &value))
        return LKS_OK; /* a title */
    LKS_TRY(judge_header(t, line, &is_header, err));
    t->width = line->filled;
    if (is_header)
        LKS_TRY(copy_names(line->cell, t->width, &t->pool, &t->names, err));
    else if (t->comment_width == t->width && t->config->header != LKS_HEADER_NO)
        t->names = t->comment;
    LKS_TRY(lks_columns_choose(t->config, t->names, t->width, &t->pool, &t->columns, err));
    LKS_TRY(create_datasets(t, err));
    return is_header ? LKS_OK : add_row(t, line, err);
}

static lks_status take_line(void *context, const lks_line *line, lks_error *err)
{
    table *t = context;
    if (t->width == 0)
        return start_table(t, line, err);
    /* A spreadsheet's #N/A in the first column is no comment. */
    bool is_comment = line->cell[0][0] == '#' && (line->filled < t->width || !isupper((unsigned char)line->cell[0][1]));
    return is_comment ? LKS_OK : add_row(t, line, err);
}

static lks_status copy(table *t, lks_shard_input *input, lks_error *err)
{
    LKS_TRY(lks_columns_parse(t->config, &t->pool, &t->columns, err));
    if (t->config->selectors.labels)
        LKS_TRY(lks_label_map_parse(t->config->selectors.labels, &t->pool, &t->labels, err));
    LKS_TRY(lks_lines_read(input, take_line, t, err));
    if (t->width == 0)
        return lks_fail(err, LKS_ERR_INPUT, "it has no table of numbers");
    if (t->comma.line && !t->sure_comma.line && !t->config->decimal)
        return lks_fail(err, LKS_ERR_INPUT,
                        "the comma of %s in line %lld may mark decimals or thousands; give --decimal comma, or save it "
                        "without thousands separators",
                        t->comma.text, (long long)t->comma.line);
    return flush(t, err);
}

lks_status lks_table_copy(lks_shard_input *input, const lks_table_config *config, lks_writer *writer, lks_error *err)
{
    table t = {.config = config, .writer = writer};
    lks_status status = copy(&t, input, err);
    lks_pool_free(&t.comment_pool);
    lks_pool_free(&t.pool);
    return status;
}
