/* The parts of the writer. A failure is remembered and makes later calls do nothing, so sections need not check. */
#ifndef LKS_IO_XML_WRITER_H
#define LKS_IO_XML_WRITER_H
#include "io/xml/format.h"

#include <libxml/xmlwriter.h>

typedef struct {
    xmlTextWriter *xml;
    lks_status status;
    lks_error *err;
} lks_writer;

void lks_write_open(lks_writer *w, const char *element);
void lks_write_close(lks_writer *w);
/* Attributes of the open element. Bytes that XML cannot hold become "?". */
void lks_write_text(lks_writer *w, const char *name, const char *value);
void lks_write_number(lks_writer *w, const char *name, double value);
void lks_write_letter(lks_writer *w, const char *name, char value);
/* A variable's name as TMVA's Reader would take it from an application: without blanks or ":=". */
void lks_write_name(lks_writer *w, const char *name, const char *value);
/* The caller frees it. NULL if memory runs out. */
char *lks_reader_name(const char *name);

/* The open element's content. */
void lks_write_content(lks_writer *w, const char *text);
/* The same for numbers, rounded to float; or exact, if `wide`. They must be finite. */
void lks_write_values(lks_writer *w, const double *values, int64_t count, bool wide);

void lks_write_xml_transforms(lks_writer *w, const lks_model *model);
void lks_write_net(lks_writer *w, const lks_model *model);

#endif
