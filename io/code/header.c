/* The generated header, and the names in it. */
#include "core/tensor/tensor.h"
#include "io/code/text.h"

#include <inttypes.h>
#include <string.h>

static lks_identifier identifier(const char *start, const char *name)
{
    enum { LONGEST = 64 };
    lks_identifier id;
    snprintf(id.text, sizeof id.text, "%.24s%.*s", start, LONGEST, name);
    for (char *c = id.text; *c; c++)
        *c = strchr(LKS_NAME_LETTERS, *c) ? *c : '_';
    return id;
}

lks_identifier lks_code_prefix(const lks_code *code)
{
    char first = (char)(code->name[0] | ('a' - 'A'));
    return identifier(first >= 'a' && first <= 'z' ? "" : "net_", code->name);
}

static const lks_tape_port *port_at(const lks_tape *tape, int index)
{
    return index < tape->input_count ? &tape->input[index] : &tape->output[index - tape->input_count];
}

/* The number keeps names apart that differ only in what an identifier cannot hold. */
static lks_identifier numbered(const lks_tape *tape, int index)
{
    lks_identifier id;
    bool input = index < tape->input_count;
    snprintf(id.text, sizeof id.text, "%s%d_", input ? "input" : "output", input ? index : index - tape->input_count);
    return id;
}

lks_identifier lks_code_port(const lks_tape *tape, int index)
{
    return identifier(numbered(tape, index).text, port_at(tape, index)->name);
}

int64_t lks_code_port_size(const lks_tape *tape, int index, int64_t events)
{
    return lks_tensor_size(port_at(tape, index)->tensor) / events;
}

void lks_code_parameters(const lks_tape *tape, FILE *out)
{
    for (int i = 0; i < tape->input_count + tape->output_count; i++)
        fprintf(out, "%sfloat *%s, ", i < tape->input_count ? "const " : "", lks_code_port(tape, i).text);
}

/* A question mark could start a trigraph, and a backslash could join two lines. */
void lks_code_remark(const char *text, FILE *out)
{
    enum { LONGEST = 200 };
    for (int i = 0; text[i] && i < LONGEST; i++) {
        unsigned char c = (unsigned char)text[i];
        bool by_star = c == '/' && (text[i + 1] == '*' || (i > 0 && text[i - 1] == '*'));
        fprintf(out, c < ' ' || c > '~' || c == '?' || c == '\\' || by_star ? "\\x%02x" : "%c", c);
    }
    fputc(' ', out);
}

static void list_names(const char *title, const lks_variables *names, FILE *out)
{
    if (names->count > 0)
        fprintf(out, " *\n * %s:\n", title);
    for (int i = 0; i < names->count; i++) {
        fprintf(out, " * %6d  ", i);
        lks_code_remark(names->item[i].expression, out);
        fputc('\n', out);
    }
}

static void list_ports(const lks_routine *routine, FILE *out)
{
    int64_t events;
    const lks_tape *tape = lks_routine_widest(routine, &events);
    for (int i = 0; i < tape->input_count + tape->output_count; i++) {
        lks_tensor x = port_at(tape, i)->tensor;
        bool by_event = !routine->whole && x.rank > 0 && x.dim[0] == events;
        fputs(" *   ", out);
        lks_code_remark(port_at(tape, i)->name, out);
        fputs(routine->whole ? "" : "[events]", out);
        for (int axis = by_event; axis < x.rank && (by_event || routine->whole); axis++)
            fprintf(out, "[%" PRId64 "]", x.dim[axis]);
        fputc('\n', out);
    }
}

void lks_code_header(const lks_code *code, FILE *out)
{
    int64_t events;
    const lks_tape *tape = lks_routine_widest(code->routine, &events);
    lks_identifier prefix = lks_code_prefix(code);
    const char *name = prefix.text;
    fprintf(out, "/* Written by lockstep %s. The arrays, with the last axis fastest:\n", LKS_VERSION);
    list_ports(code->routine, out);
    list_names("An event's inputs", code->variables, out);
    list_names("An event's outputs", code->outputs, out);
    fprintf(out, " */\n#ifndef LOCKSTEP_%s_H\n#define LOCKSTEP_%s_H\n#include <stddef.h>\n\n", name, name);
    fprintf(out, "/* Floats%s. */\n", code->routine->whole ? "" : " for each event");
    for (int i = 0; i < tape->input_count + tape->output_count; i++)
        fprintf(out, "enum { %s_%ssize = %" PRId64 " };\n", name, numbered(tape, i).text,
                lks_code_port_size(tape, i, events));
    fputs("\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n", out);
    fprintf(out, "/* A multiple of 64, which serves any number of events. */\nsize_t %s_scratch_bytes(void);\n", name);
    fprintf(out, "/* No arrays may overlap. Each thread needs its own scratch, aligned to 64 bytes.%s */\n",
            code->routine->whole ? "\n * The graph has no axis of events: it runs once, unless `events` is 0." : "");
    fprintf(out, "void %s_infer(size_t events, ", name);
    lks_code_parameters(tape, out);
    fputs("void *scratch);\n\n#ifdef __cplusplus\n}\n#endif\n#endif\n", out);
}
