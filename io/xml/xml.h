/* TMVA's MethodDL weight files. Nothing here is collective. */
#ifndef LKS_IO_XML_XML_H
#define LKS_IO_XML_XML_H
#include "core/model.h"

/* Fills *model, which the caller frees, and which is empty on failure. Errors name the file and the line. */
lks_status lks_xml_read(const char *path, lks_model *model, lks_error *err);
/* The same for bytes in memory; `name` is for messages. */
lks_status lks_xml_parse(const char *bytes, size_t size, const char *name, lks_model *model, lks_error *err);

/* Writes atomically, replacing any file at the path. Values are rounded to float32, as TMVA holds them. Batch norm by
 * channel is written as a 1x1 convolution, in a form from which we read the batch norm back. */
lks_status lks_xml_write(const lks_model *model, const char *path, lks_error *err);
/* The same into memory. The caller frees *bytes. */
lks_status lks_xml_format(const lks_model *model, char **bytes, size_t *size, lks_error *err);

/* Whether TMVA's Reader will score the file as we do. If not, `why` gets a sentence to print before training, and the
 * file gets a Method that the Reader refuses. Needs neither weights nor fitted transforms. */
bool lks_xml_suits_reader(const lks_model *model, lks_error *why);

#endif
