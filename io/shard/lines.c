#include "io/shard/lines.h"

#include "core/util.h"

#include <csv.h>
#include <stdlib.h>

enum { PIECE_BYTES = 1 << 20 };

typedef struct {
    lks_line_visitor visit;
    void *context;
    lks_line line;
    char delimiter, *text;
    size_t used, room;
    bool after_return;
    lks_status status;
    lks_error *err;
} splitter;

/* The first candidate that most lines have outside quotes. A comma comes late, since it may be a decimal mark. */
static char find_delimiter(const char *text, size_t size)
{
    enum { CANDIDATES = 4, ENOUGH_LINES = 200 };
    static const char candidates[CANDIDATES + 1] = ";\t|,";
    int lines = 0, having[CANDIDATES] = {};
    for (size_t at = 0; at < size && lines < ENOUGH_LINES; at++) {
        bool quoted = false, has[CANDIDATES] = {}, has_digit = false, comment = text[at] == '#';
        for (; at < size && ((quoted && !comment) || (text[at] != '\n' && text[at] != '\r')); at++) {
            quoted ^= text[at] == '"';
            has_digit |= text[at] >= '0' && text[at] <= '9';
            for (int c = 0; c < CANDIDATES; c++)
                has[c] |= !quoted && text[at] == candidates[c] && at + 1 < size && !strchr("\r\n", text[at + 1]);
        }
        lines += has_digit && !comment;
        for (int c = 0; c < CANDIDATES; c++)
            having[c] += has[c] && has_digit && !comment;
    }
    for (int c = 0; c < CANDIDATES; c++) {
        if (2 * having[c] > lines)
            return candidates[c];
    }
    return lines ? ' ' : ',';
}

static void take_cell(void *bytes, size_t size, void *context)
{
    splitter *s = context;
    const char *text = bytes;
    while (size > 0 && text[size - 1] == ' ')
        size--;
    for (; size > 0 && *text == ' '; size--)
        text++;
    if (s->status != LKS_OK || (size == 0 && s->delimiter == ' '))
        return;
    if (s->line.count == LKS_MAX_CELLS || s->used + size >= s->room) {
        s->status = lks_fail(s->err, LKS_ERR_INPUT, "line %lld is past the limit of %d columns or 64 MiB",
                             (long long)s->line.number, LKS_MAX_CELLS);
        return;
    }
    char *cell = s->line.cell[s->line.count++] = s->text + s->used;
    if (size > 0) {
        memcpy(cell, text, size);
        s->line.filled = s->line.count;
    }
    cell[size] = '\0';
    s->used += size + 1;
}

static void take_line(int ending, void *context)
{
    splitter *s = context;
    int64_t breaks = ending != '\n' || !s->after_return || s->line.count > 0;
    for (char *at = s->text; (at = memchr(at, '\n', s->used - (size_t)(at - s->text))); at++)
        breaks++;
    if (s->status == LKS_OK && s->line.filled > 0)
        s->status = s->visit(s->context, &s->line, s->err);
    s->line = (lks_line){.cell = s->line.cell, .number = s->line.number + breaks};
    s->after_return = ending == '\r';
    s->used = 0;
}

static void *grow_cell(void *cell, size_t size)
{
    return size <= LKS_MAX_CELL_BYTES ? realloc(cell, size) : nullptr;
}

static lks_status split(lks_shard_input *input, struct csv_parser *parser, splitter *s, char *piece, lks_error *err)
{
    size_t size;
    LKS_TRY(lks_input_read(input, piece, PIECE_BYTES, &size, err));
    size_t skipped = size >= 3 && memcmp(piece, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (size >= 2 && (memcmp(piece, "\xff\xfe", 2) == 0 || memcmp(piece, "\xfe\xff", 2) == 0))
        return lks_fail(err, LKS_ERR_INPUT, "it is UTF-16 text; save it as UTF-8");
    s->delimiter = find_delimiter(piece + skipped, size - skipped);
    csv_set_delim(parser, (unsigned char)s->delimiter);
    for (; size > skipped; skipped = 0) {
        if (memchr(piece, '\0', size))
            return lks_fail(err, LKS_ERR_INPUT, "it has NUL bytes, so it is not UTF-8 text, nor HDF5, NPY or IDX");
        size_t parsed = csv_parse(parser, piece + skipped, size - skipped, take_cell, take_line, s);
        LKS_TRY(s->status);
        if (parsed < size - skipped)
            return lks_fail(err, LKS_ERR_INPUT, "line %lld has a cell past the limit of 1 MiB; is a quote not closed?",
                            (long long)s->line.number);
        LKS_TRY(lks_input_read(input, piece, PIECE_BYTES, &size, err));
    }
    csv_set_opts(parser, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(parser, take_cell, take_line, s) != 0)
        return lks_fail(err, LKS_ERR_INPUT, "a quote in line %lld is never closed", (long long)s->line.number);
    return s->status;
}

lks_status lks_lines_read(lks_shard_input *input, lks_line_visitor visit, void *context, lks_error *err)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_realloc_func(&parser, grow_cell);
    csv_set_blk_size(&parser, 1 << 16);
    /* No line is longer than its file, and each cell takes a byte. Only the pages that a line reaches use memory. */
    int64_t room = gzdirect(input->file) ? lks_min(input->size + 2, LKS_MAX_LINE_BYTES) : LKS_MAX_LINE_BYTES;
    char *piece = malloc(PIECE_BYTES), *text = malloc((size_t)room),
         **cells = malloc((size_t)lks_min(room, LKS_MAX_CELLS) * sizeof *cells);
    splitter s = {visit, context, {.cell = cells, .number = 1}, .text = text, .room = (size_t)room, .err = err};
    lks_status status = piece && text && cells ? split(input, &parser, &s, piece, err) : lks_out_of_memory(err);
    csv_free(&parser);
    free(cells);
    free(text);
    free(piece);
    return status;
}
