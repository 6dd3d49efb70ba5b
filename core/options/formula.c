/* Operator precedence over two stacks, so that nesting costs no recursion. */
#include "core/options/formula.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_PENDING = 64, NEGATE = 'm', ROOT = 's' };

typedef struct {
    double value;
    bool whole; /* made of integer literals alone */
} operand;

typedef struct {
    const char *at;
    double n;
    operand operand[MAX_PENDING + 2];
    int pending[MAX_PENDING + 1];
    int operand_count, pending_count;
    bool wants_operand;
} machine;

/* Open brackets rank 0. */
static int rank(int op)
{
    switch (op) {
    case '+':
    case '-':
        return 1;
    case '*':
    case '/':
        return 2;
    case NEGATE:
        return 3;
    case '^':
        return 4;
    default:
        return 0;
    }
}

static operand combine(operand a, int op, operand b)
{
    bool whole = a.whole && b.whole;
    switch (op) {
    case '+':
        return (operand){a.value + b.value, whole};
    case '-':
        return (operand){a.value - b.value, whole};
    case '*':
        return (operand){a.value * b.value, whole};
    case '/':
        return (operand){whole ? trunc(a.value / b.value) : a.value / b.value, whole};
    default:
        return (operand){pow(a.value, b.value), false};
    }
}

static void settle(machine *m, int lowest_rank)
{
    while (m->pending_count > 0 && rank(m->pending[m->pending_count - 1]) >= lowest_rank) {
        int op = m->pending[--m->pending_count];
        operand *top = &m->operand[m->operand_count - 1];
        if (op == NEGATE) {
            top->value = -top->value;
        } else {
            top[-1] = combine(top[-1], op, *top);
            m->operand_count--;
        }
    }
}

static bool push(machine *m, int op, int length)
{
    m->pending[m->pending_count++] = op;
    m->at += length;
    m->wants_operand = true;
    return true;
}

static bool take_operand(machine *m)
{
    char c = *m->at;
    if (c == '(' || c == '-')
        return push(m, c == '-' ? NEGATE : '(', 1);
    if (strncasecmp(m->at, "sqrt(", 5) == 0)
        return push(m, ROOT, 5);
    if (c == '+') {
        m->at++;
        return true;
    }
    operand next = {m->n, false};
    size_t length = 1;
    if (c != 'N' && c != 'n') {
        char *end = nullptr;
        next.value = strtod(m->at, &end);
        length = (size_t)(end - m->at);
        if (length == 0 || length > strspn(m->at, "0123456789.eE+-"))
            return false;
        next.whole = length == strspn(m->at, "0123456789");
    }
    m->operand[m->operand_count++] = next;
    m->at += length;
    m->wants_operand = false;
    return true;
}

static bool take_operator(machine *m)
{
    char c = *m->at;
    if (c == '^' || (c == '*' && m->at[1] == '*'))
        return push(m, '^', c == '^' ? 1 : 2);
    if (strchr("+-*/", c) != nullptr) {
        settle(m, rank(c));
        return push(m, c, 1);
    }
    settle(m, 1);
    if (c != ')' || m->pending_count == 0)
        return false;
    operand *top = &m->operand[m->operand_count - 1];
    if (m->pending[--m->pending_count] == ROOT)
        *top = (operand){sqrt(top->value), false};
    m->at++;
    return true;
}

lks_status lks_formula_evaluate(const char *text, double n, double *value, lks_error *err)
{
    machine m = {.at = text, .n = n, .wants_operand = true};
    while (*m.at != '\0') {
        if (!(m.wants_operand ? take_operand(&m) : take_operator(&m)))
            return lks_fail(
                err, LKS_ERR_INPUT,
                "cannot read the width \"%.80s\" at \"%.20s\"; use numbers, N, + - * / ^, brackets and sqrt", text,
                m.at);
        if (m.pending_count > MAX_PENDING)
            return lks_fail(err, LKS_ERR_INPUT, "the width \"%.80s\" is nested too deeply", text);
    }
    if (m.wants_operand)
        return lks_fail(err, LKS_ERR_INPUT, "the width \"%.80s\" ends too early", text);
    settle(&m, 1);
    if (m.pending_count > 0)
        return lks_fail(err, LKS_ERR_INPUT, "the width \"%.80s\" lacks a closing bracket", text);
    *value = m.operand[0].value;
    return LKS_OK;
}
