/* The generated source. Each call of a tape becomes a function that hands its kernel constant loops, so that the
 * compiler makes a copy of the kernel for those shapes alone. */
#include "core/util.h"
#include "io/code/text.h"
#include "io/xml/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <search.h>
#include <string.h>

typedef struct {
    lks_scope scope;
    const lks_code *code;
    FILE *out;
    lks_identifier prefix;
    void *known; /* a search tree of what has been defined */
    int defined;
} printer;

enum { WEIGHTS, OFFSETS, STEP };

typedef struct {
    int kind, number;
    size_t size;
    const void *bytes;
} definition;

static int by_content(const void *left, const void *right)
{
    const definition *a = left, *b = right;
    if (a->kind != b->kind || a->size != b->size)
        return a->kind != b->kind ? a->kind - b->kind : a->size < b->size ? -1 : 1;
    return memcmp(a->bytes, b->bytes, a->size);
}

/* Gives equal contents one number, so that the two tapes share their weights. True if the number is new. */
static bool is_new(printer *p, int kind, const void *bytes, size_t size, int *number)
{
    definition *own = lks_scope_new(&p->scope, 1, sizeof *own);
    *own = (definition){kind, p->defined, size, bytes};
    definition **found = tsearch(own, &p->known, by_content);
    if (!found)
        lks_scope_check(&p->scope, lks_out_of_memory(p->scope.err));
    *number = found ? (*found)->number : 0;
    bool is_new = *number == p->defined;
    p->defined += is_new;
    return is_new;
}

static char *print_float(float value, char *to)
{
    if (!isfinite(value))
        return stpcpy(to, isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY");
    return value == 0 ? stpcpy(to, signbit(value) ? "-0.0F" : "0") : stpcpy(lks_float_print(value, to), "F");
}

static int define_weights(printer *p, const lks_buffer *buffer)
{
    enum { IN_A_LINE = 8 };
    int number;
    if (!is_new(p, WEIGHTS, buffer->values, (size_t)buffer->size * sizeof(float), &number))
        return number;
    fprintf(p->out, "\nstatic const float %s_weights%d[] LKS_ALIGNED = {\n%s", p->prefix.text, number,
            buffer->size ? "" : "0");
    for (int64_t first = 0; first < buffer->size; first += IN_A_LINE) {
        char line[IN_A_LINE * (LKS_FLOAT_TEXT + 2) + 2], *end = line;
        for (int64_t i = first; i < lks_min(first + IN_A_LINE, buffer->size); i++)
            end = stpcpy(print_float(buffer->values[i], end), ",");
        *end++ = '\n';
        fwrite(line, 1, (size_t)(end - line), p->out);
    }
    fputs("};\n", p->out);
    return number;
}

static const char *define_offsets(printer *p, const lks_loops *l)
{
    enum { IN_A_LINE = 16 };
    int number;
    if (!l->depth_offsets)
        return "NULL";
    if (is_new(p, OFFSETS, l->depth_offsets, (size_t)l->depth * sizeof(int32_t), &number)) {
        fprintf(p->out, "\nstatic const int32_t %s_offsets%d[] = {", p->prefix.text, number);
        for (ptrdiff_t i = 0; i < l->depth; i++)
            fprintf(p->out, "%s%" PRId32 ",", i % IN_A_LINE ? "" : "\n", l->depth_offsets[i]);
        fputs("};\n", p->out);
    }
    return lks_scope_print(&p->scope, "%s_offsets%d", p->prefix.text, number);
}

static const char *braced(printer *p, const ptrdiff_t *n)
{
    return lks_scope_print(&p->scope, "{%td, %td, %td, %td}", n[0], n[1], n[2], n[3]);
}

#define FUNCTION_NAME(name) #name,
#define KERNEL_NAME(upper, lower) #lower,

static int define_step(printer *p, const lks_tape_call *call)
{
    static const char *const functions[] = {LKS_FUNCTIONS(FUNCTION_NAME)};
    static const char *const kernels[] = {LKS_TAPE_KERNELS(KERNEL_NAME)};
    const lks_loops *l = &call->loops;
    const char *body = lks_scope_print(
        &p->scope,
        "    static const lks_loops loops = {LKS_DO_%s, LKS_%s, %s,\n        {%s, %s, %s, %s}, %td, %td, %s, %d};\n"
        "    lks_kernel_%s(&loops, out, a, b, c);\n",
        functions[l->function], lks_activation_names[l->activation], braced(p, l->count), braced(p, l->stride[0]),
        braced(p, l->stride[1]), braced(p, l->stride[2]), braced(p, l->stride[3]), l->depth, l->depth_stride,
        define_offsets(p, l), l->sparse, kernels[call->kernel]);
    int number;
    if (is_new(p, STEP, body, strlen(body), &number))
        fprintf(p->out,
                "\nLKS_STEP void %s_step%d(float *out, const float *a, const float *b, const float *c)\n{\n%s}\n",
                p->prefix.text, number, body);
    return number;
}

static const char *start_of(printer *p, const lks_tape *tape, const lks_buffer *buffer)
{
    if (buffer->kind == LKS_BUFFER_CONSTANT)
        return lks_scope_print(&p->scope, "%s_weights%d", p->prefix.text, define_weights(p, buffer));
    if (buffer->kind == LKS_BUFFER_WORK)
        return lks_scope_print(&p->scope, "work + %" PRId64, buffer->place);
    int port = (int)buffer->place + (buffer->kind == LKS_BUFFER_OUTPUT ? tape->input_count : 0);
    return lks_scope_print(&p->scope, "%s", lks_code_port(tape, port).text);
}

/* Defines what the calls need, and returns each as a statement. */
static const char **define_calls(printer *p, const lks_tape *tape)
{
    const char **starts = lks_scope_new(&p->scope, tape->buffer_count, sizeof *starts);
    const char **statements = lks_scope_new(&p->scope, tape->call_count, sizeof *statements);
    for (int c = 0; c < tape->call_count; c++) {
        const char *at[LKS_OPERANDS];
        for (int i = 0; i < LKS_OPERANDS; i++) {
            const lks_operand *o = &tape->call[c].operand[i];
            if (!starts[o->buffer])
                starts[o->buffer] = start_of(p, tape, &tape->buffer[o->buffer]);
            at[i] = o->offset ? lks_scope_print(&p->scope, "%s + %" PRId64, starts[o->buffer], o->offset)
                              : starts[o->buffer];
            if (o->advance && tape->call[c].loop)
                at[i] = lks_scope_print(&p->scope, "%s + turn * %" PRId64, at[i], o->advance);
        }
        statements[c] = lks_scope_print(&p->scope, "%s_step%d(%s, %s, %s, %s);", p->prefix.text,
                                        define_step(p, &tape->call[c]), at[0], at[1], at[2], at[3]);
    }
    return statements;
}

static int port_count(const lks_tape *tape)
{
    return tape->input_count + tape->output_count;
}

static void define_tape(printer *p, const lks_tape *tape, const char *name)
{
    const char **statements = define_calls(p, tape);
    fprintf(p->out, "\nstatic void %s_%s(", p->prefix.text, name);
    lks_code_parameters(tape, p->out);
    fputs("float *work)\n{\n    (void)work;\n", p->out);
    for (int i = 0; i < port_count(tape); i++)
        fprintf(p->out, "    (void)%s;\n", lks_code_port(tape, i).text);
    for (int first = 0, end; first < tape->call_count; first = end) {
        const lks_tape_call *call = &tape->call[first];
        end = lks_tape_loop_end(tape, first);
        if (first == 0 || call->origin != call[-1].origin) {
            fputs("    /* ", p->out);
            lks_code_remark(call->origin, p->out);
            fputs("*/\n", p->out);
        }
        if (call->loop)
            fprintf(p->out, "    for (ptrdiff_t turn = 0; turn < %" PRId64 "; turn++) {\n", call->turns);
        for (int c = first; c < end; c++)
            fprintf(p->out, "%*s%s\n", call->loop ? 8 : 4, "", statements[c]);
        fputs(call->loop ? "    }\n" : "", p->out);
    }
    fputs("}\n", p->out);
}

static void print_run(printer *p, const lks_tape *tape, const char *name, int64_t events)
{
    fprintf(p->out, "    for (; events >= %" PRId64 "; events -= %" PRId64 ") {\n        %s_%s(", events, events,
            p->prefix.text, name);
    for (int i = 0; i < port_count(tape); i++)
        fprintf(p->out, "%s, ", lks_code_port(tape, i).text);
    fputs("work);\n", p->out);
    for (int i = 0; i < port_count(tape); i++)
        fprintf(p->out, "        %s += %" PRId64 ";\n", lks_code_port(tape, i).text, lks_code_port_size(tape, i, 1));
    fputs("    }\n", p->out);
}

/* Where a short group is kept, past the work space, to be run as a whole one. */
static int64_t staged_at(const lks_tape *group, int port)
{
    int64_t place = group->arena;
    for (int i = 0; i < port; i++)
        place += lks_round_up(lks_code_port_size(group, i, 1), LKS_BLOCK);
    return place;
}

static void print_short_group(printer *p, const lks_tape *group, int64_t events)
{
    fprintf(p->out,
            "    if (events == 0)\n        return;\n    memset(work + %" PRId64 ", 0, sizeof(float) * %" PRId64 ");\n",
            group->arena, staged_at(group, group->input_count) - group->arena);
    for (int i = 0; i < port_count(group); i++) {
        if (i == group->input_count) {
            fprintf(p->out, "    %s_group(", p->prefix.text);
            for (int port = 0; port < port_count(group); port++)
                fprintf(p->out, "work + %" PRId64 ", ", staged_at(group, port));
            fputs("work);\n", p->out);
        }
        lks_identifier port = lks_code_port(group, i);
        const char *ends[] = {port.text, lks_scope_print(&p->scope, "work + %" PRId64, staged_at(group, i))};
        fprintf(p->out, "    memcpy(%s, %s, events * sizeof(float) * %" PRId64 ");\n", ends[i < group->input_count],
                ends[i >= group->input_count], lks_code_port_size(group, i, events));
    }
}

static void print_source(void *context)
{
    printer *p = context;
    const lks_routine *r = p->code->routine;
    bool single = r->single.output_count > 0, group = r->group.output_count > 0;
    lks_code_header(p->code, p->out);
    static const unsigned char kernels[] = {
#embed LKS_KERNEL_TEXT
    };
    fwrite(kernels, 1, sizeof kernels, p->out);
    if (group)
        define_tape(p, &r->group, "group");
    if (single)
        define_tape(p, &r->single, "single");
    int64_t floats = single ? lks_max(r->single.arena, r->group.arena) : staged_at(&r->group, port_count(&r->group));
    fprintf(p->out, "\nsize_t %s_scratch_bytes(void)\n{\n    return sizeof(float) * %" PRId64 ";\n}\n", p->prefix.text,
            lks_max(floats, LKS_BLOCK));
    fprintf(p->out, "\nvoid %s_infer(size_t events, ", p->prefix.text);
    lks_code_parameters(single ? &r->single : &r->group, p->out);
    fprintf(p->out, "void *scratch)\n{\n    float *work = (float *)scratch;\n%s",
            r->whole ? "    events = events > 0;\n" : "");
    if (group)
        print_run(p, &r->group, "group", r->group_events);
    if (single)
        print_run(p, &r->single, "single", 1);
    else
        print_short_group(p, &r->group, r->group_events);
    fputs("}\n", p->out);
}

lks_status lks_code_source(const lks_code *code, FILE *out, lks_error *err)
{
    printer p = {.code = code, .out = out, .prefix = lks_code_prefix(code)};
    lks_status status = lks_scope_try(&p.scope, print_source, &p, err);
    tdestroy(p.known, lks_scope_leave);
    lks_scope_free(&p.scope);
    return status;
}
