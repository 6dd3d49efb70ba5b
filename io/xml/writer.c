#include "io/xml/writer.h"

#include "core/options/text.h"
#include "io/xml/numbers.h"

#include <errno.h>
#include <libxml/chvalid.h>
#include <libxml/parserInternals.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void check(lks_writer *w, int result)
{
    if (result < 0 && w->status == LKS_OK)
        w->status = lks_fail(w->err, LKS_ERR_RUN, "%s", strerror(errno));
}

void lks_write_open(lks_writer *w, const char *element)
{
    if (w->status == LKS_OK)
        check(w, xmlTextWriterStartElement(w->xml, BAD_CAST element));
}

void lks_write_close(lks_writer *w)
{
    if (w->status == LKS_OK)
        check(w, xmlTextWriterEndElement(w->xml));
}

/* TMVA does not read character references, so tabs and line breaks go too. */
static char *printable(const char *text)
{
    char *copy = strdup(text);
    for (unsigned char *at = (unsigned char *)copy; at != nullptr && *at != '\0';) {
        int length = (int)strnlen((char *)at, 4), code = xmlGetUTF8Char(at, &length);
        unsigned char shortest[8];
        if (code >= ' ' && xmlIsCharQ(code) && xmlCopyCharMultiByte(shortest, code) == length &&
            memcmp(shortest, at, (size_t)length) == 0)
            at += length;
        else
            *at++ = '?';
    }
    return copy;
}

static void write_printable(lks_writer *w, const char *attribute, const char *text)
{
    if (w->status != LKS_OK)
        return;
    char *copy = text != nullptr ? printable(text) : nullptr;
    if (copy == nullptr)
        w->status = lks_out_of_memory(w->err);
    else if (attribute != nullptr)
        check(w, xmlTextWriterWriteAttribute(w->xml, BAD_CAST attribute, BAD_CAST copy));
    else
        check(w, xmlTextWriterWriteString(w->xml, BAD_CAST copy));
    free(copy);
}

void lks_write_text(lks_writer *w, const char *name, const char *value)
{
    write_printable(w, name, value);
}

void lks_write_content(lks_writer *w, const char *text)
{
    write_printable(w, nullptr, text);
}

static bool is_writable(lks_writer *w, double value)
{
    if (!isfinite(value) && w->status == LKS_OK)
        w->status = lks_fail(w->err, LKS_ERR_RUN, "the model holds a value that is not finite");
    return w->status == LKS_OK;
}

void lks_write_number(lks_writer *w, const char *name, double value)
{
    if (is_writable(w, value))
        lks_write_text(w, name, lks_number_format(value).text);
}

void lks_write_letter(lks_writer *w, const char *name, char value)
{
    lks_write_text(w, name, (const char[]){value, '\0'});
}

char *lks_reader_name(const char *name)
{
    char *copy = printable(name), *out = copy;
    for (const char *at = copy; at != nullptr && *at != '\0'; at++)
        if (*at != ' ' && !(*at == '=' && out > copy && out[-1] == ':'))
            *out++ = *at;
    if (out != nullptr)
        *out = '\0';
    return copy;
}

void lks_write_name(lks_writer *w, const char *name, const char *value)
{
    char *plain = lks_reader_name(value);
    lks_write_text(w, name, plain);
    free(plain);
}

void lks_write_values(lks_writer *w, const double *values, int64_t count, bool wide)
{
    char text[16384], *end = text;
    for (int64_t i = 0; i < count && is_writable(w, wide ? values[i] : (float)values[i]); i++) {
        if (i > 0)
            *end++ = ' ';
        end = wide ? end + sprintf(end, "%.17g", values[i]) : lks_float_print((float)values[i], end);
        if (i == count - 1 || end > text + sizeof text - 4 * LKS_FLOAT_TEXT) {
            check(w, xmlTextWriterWriteRawLen(w->xml, BAD_CAST text, (int)(end - text)));
            end = text;
        }
    }
}
