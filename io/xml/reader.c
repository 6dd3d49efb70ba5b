#include "io/xml/reader.h"

#include "core/options/text.h"
#include "io/xml/numbers.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <math.h>
#include <string.h>

typedef struct {
    FILE *stream;
    lks_status status;
    lks_error *err;
    int64_t uncut; /* bytes of text since the last cut */
} parse;

static int get_bytes(void *context, char *bytes, int size)
{
    parse *p = context;
    int got = (int)fread(bytes, 1, (size_t)size, p->stream);
    if (ferror(p->stream) && p->status == LKS_OK)
        p->status = lks_fail(p->err, LKS_ERR_INPUT, "%s", strerror(errno));
    return p->status == LKS_OK ? got : 0;
}

static void keep_first_error(void *context, const xmlError *error)
{
    parse *p = context;
    if (p->status != LKS_OK || error->level != XML_ERR_FATAL)
        return;
    const char *message = error->message != nullptr ? error->message : "";
    p->status = lks_fail(p->err, LKS_ERR_INPUT, "line %d: it is not XML, or is damaged or cut short: %.*s",
                         error->line > 0 ? error->line : 1, (int)strcspn(message, "\n"), message);
}

static void refuse_doctype(void *context, const xmlChar *name, const xmlChar *public_id, const xmlChar *system_id)
{
    (void)name, (void)public_id, (void)system_id;
    xmlParserCtxt *parser = context;
    parse *p = parser->_private;
    p->status = lks_fail(p->err, LKS_ERR_INPUT, "line %d: a weight file has no DOCTYPE, and entities are never loaded",
                         xmlSAX2GetLineNumber(parser));
    xmlStopParser(parser);
}

/* libxml2 cannot grow one text node past 1 GB, so an empty comment cuts long text between two numbers. */
static void take_text(void *context, const xmlChar *text, int length)
{
    enum { LONGEST_UNCUT = 1 << 20 };
    xmlParserCtxt *parser = context;
    parse *p = parser->_private;
    p->uncut += length;
    const xmlChar *blank = p->uncut > LONGEST_UNCUT ? memchr(text, ' ', (size_t)length) : nullptr;
    int head = blank != nullptr ? (int)(blank - text) + 1 : length;
    xmlSAX2Characters(parser, text, head);
    if (blank == nullptr)
        return;
    p->uncut = 0;
    xmlSAX2Comment(parser, BAD_CAST "");
    xmlSAX2Characters(parser, text + head, length - head);
}

lks_status lks_read_document(FILE *stream, xmlDoc **out, lks_error *err)
{
    parse p = {stream, LKS_OK, err, 0};
    xmlParserCtxt *parser = xmlNewParserCtxt();
    *out = nullptr;
    if (parser == nullptr)
        return lks_out_of_memory(err);
    parser->_private = &p;
    parser->sax->internalSubset = refuse_doctype;
    parser->sax->characters = parser->sax->ignorableWhitespace = take_text;
    xmlSetStructuredErrorFunc(&p, (xmlStructuredErrorFunc)keep_first_error);
    /* A large net passes the parser's usual limits. */
    *out = xmlCtxtReadIO(parser, get_bytes, nullptr, &p, nullptr, nullptr,
                         XML_PARSE_NONET | XML_PARSE_HUGE | XML_PARSE_BIG_LINES | XML_PARSE_NOCDATA);
    xmlSetStructuredErrorFunc(nullptr, nullptr);
    xmlFreeParserCtxt(parser);
    if (p.status == LKS_OK && xmlDocGetRootElement(*out) == nullptr)
        return lks_fail(err, LKS_ERR_INPUT, "line 1: it is not XML");
    return p.status;
}

static const xmlNode *matching(const xmlNode *node, const char *name, bool forward)
{
    while (node != nullptr &&
           (node->type != XML_ELEMENT_NODE || (name != nullptr && !xmlStrEqual(node->name, BAD_CAST name))))
        node = forward ? node->next : node->prev;
    return node;
}

const xmlNode *lks_first_child(const xmlNode *parent, const char *name)
{
    return parent != nullptr ? matching(parent->children, name, true) : nullptr;
}

const xmlNode *lks_next_sibling(const xmlNode *node, const char *name)
{
    return node != nullptr ? matching(node->next, name, true) : nullptr;
}

const xmlNode *lks_last_child(const xmlNode *parent, const char *name)
{
    return parent != nullptr ? matching(parent->last, name, false) : nullptr;
}

lks_status lks_read_child(const xmlNode *parent, const char *name, const xmlNode **child, lks_error *err)
{
    *child = lks_last_child(parent, name);
    return *child != nullptr ? LKS_OK : lks_refuse(parent, err, "%s has no %s", parent->name, name ? name : "content");
}

lks_status lks_read_count(const xmlNode *parent, const char *attribute, const char *name, int *count, lks_error *err)
{
    int stated = 0;
    *count = 0;
    for (const xmlNode *child = lks_first_child(parent, name); child != nullptr; child = lks_next_sibling(child, name))
        ++*count;
    LKS_TRY(lks_read_whole(parent, attribute, 0, INT32_MAX, &stated, err));
    if (stated != *count)
        return lks_refuse(parent, err, "%s is %d, but %s holds %d", attribute, stated, parent->name, *count);
    return LKS_OK;
}

const char *lks_attribute(const xmlNode *node, const char *name, const char *fallback)
{
    const xmlAttr *attribute = xmlHasProp(node, BAD_CAST name);
    if (attribute == nullptr)
        return fallback;
    return attribute->children != nullptr && attribute->children->content ? (char *)attribute->children->content : "";
}

bool lks_is_for_reader(const xmlNode *node)
{
    const char *method = lks_attribute(xmlDocGetRootElement(node->doc), "Method", "");
    return strncmp(method, LKS_XML_METHOD, strlen(LKS_XML_METHOD)) == 0;
}

lks_status lks_read_text(const xmlNode *node, const char *name, const char **value, lks_error *err)
{
    *value = lks_attribute(node, name, nullptr);
    return *value != nullptr ? LKS_OK : lks_refuse(node, err, "%s lacks the attribute %s", node->name, name);
}

static lks_status read_ranged(const xmlNode *node, const char *name, double min, double max, bool whole, double *value,
                              lks_error *err)
{
    const char *text = nullptr;
    LKS_TRY(lks_read_text(node, name, &text, err));
    lks_status status = (whole ? lks_text_whole : lks_text_real)(text, min, max, value, err);
    if (status != LKS_OK)
        lks_error_prefix(err, "%s of %s", name, node->name);
    return lks_at_line(node, status, err);
}

lks_status lks_read_number(const xmlNode *node, const char *name, double *value, lks_error *err)
{
    return read_ranged(node, name, -DBL_MAX, DBL_MAX, false, value, err);
}

lks_status lks_read_whole(const xmlNode *node, const char *name, int min, int max, int *value, lks_error *err)
{
    double number = 0;
    LKS_TRY(read_ranged(node, name, min, max, true, &number, err));
    *value = (int)number;
    return LKS_OK;
}

lks_status lks_read_expected(const xmlNode *node, const char *name, int64_t expected, lks_error *err)
{
    double number = 0;
    LKS_TRY(lks_read_number(node, name, &number, err));
    if (number != (double)expected)
        return lks_refuse(node, err, "%s of %s is %.12g, but must be %" PRId64, name, node->name, number, expected);
    return LKS_OK;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

lks_status lks_read_values(const xmlNode *node, double *values, int64_t count, bool wide, lks_error *err)
{
    int64_t found = 0;
    long line = xmlGetLineNo(node);
    for (const xmlNode *part = node->children; part != nullptr; part = part->next) {
        for (const char *at = part->type == XML_TEXT_NODE ? (char *)part->content : ""; *at != '\0';) {
            if (is_blank(*at)) {
                line += *at++ == '\n';
                continue;
            }
            double value = 0;
            const char *end = lks_decimal_scan(at, &value);
            value = wide ? value : (float)value;
            if (end == nullptr || (*end != '\0' && !is_blank(*end)) || !isfinite(value))
                return lks_fail(err, LKS_ERR_INPUT,
                                "line %ld: value %" PRId64 " of %s is \"%.*s\", which is not a finite number", line,
                                found, node->name, (int)fmin(40, (double)strcspn(at, " \n\t\r")), at);
            if (found < count)
                values[found] = value;
            found++;
            at = end;
        }
    }
    if (found != count)
        return lks_refuse(node, err, "%s holds %" PRId64 " numbers, but needs %" PRId64, node->name, found, count);
    return LKS_OK;
}

lks_status lks_read_matrix(const xmlNode *node, double *values, int64_t rows, int64_t columns, bool wide,
                           lks_error *err)
{
    LKS_TRY(lks_read_expected(node, "Rows", rows, err));
    LKS_TRY(lks_read_expected(node, "Columns", columns, err));
    return lks_read_values(node, values, rows * columns, wide, err);
}
