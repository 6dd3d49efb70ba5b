/* The parts of the reader. Errors start with the line; the caller adds the file. */
#ifndef LKS_IO_XML_READER_H
#define LKS_IO_XML_READER_H
#include "io/xml/format.h"

#include <libxml/tree.h>

/* Loads no entity, DTD or address. The caller frees *out with xmlFreeDoc. */
lks_status lks_read_document(FILE *stream, xmlDoc **out, lks_error *err);

/* Puts the element's line before the message of a failure, and passes the status on. */
static inline lks_status lks_at_line(const xmlNode *node, lks_status status, lks_error *err)
{
    if (status != LKS_OK)
        lks_error_prefix(err, "line %ld", xmlGetLineNo(node));
    return status;
}
#define lks_refuse(node, err, ...) lks_at_line((node), lks_fail((err), LKS_ERR_INPUT, __VA_ARGS__), (err))

/* Elements of that name, or of any if it is NULL. These give NULL where there is none, and accept NULL. */
const xmlNode *lks_first_child(const xmlNode *parent, const char *name);
const xmlNode *lks_next_sibling(const xmlNode *node, const char *name);
const xmlNode *lks_last_child(const xmlNode *parent, const char *name);
/* The last child of that name, which must be there. */
lks_status lks_read_child(const xmlNode *parent, const char *name, const xmlNode **child, lks_error *err);
/* Counts the children of that name, and compares that with the parent's attribute. */
lks_status lks_read_count(const xmlNode *parent, const char *attribute, const char *name, int *count, lks_error *err);

/* The text lasts as long as the document. */
const char *lks_attribute(const xmlNode *node, const char *name, const char *fallback);
lks_status lks_read_text(const xmlNode *node, const char *name, const char **value, lks_error *err);
lks_status lks_read_number(const xmlNode *node, const char *name, double *value, lks_error *err);
lks_status lks_read_whole(const xmlNode *node, const char *name, int min, int max, int *value, lks_error *err);
/* Refuses an attribute that has another value. */
lks_status lks_read_expected(const xmlNode *node, const char *name, int64_t expected, lks_error *err);
/* The content: exactly `count` finite numbers, which are rounded to float unless `wide`. */
lks_status lks_read_values(const xmlNode *node, double *values, int64_t count, bool wide, lks_error *err);
/* The same for an element with Rows and Columns. */
lks_status lks_read_matrix(const xmlNode *node, double *values, int64_t rows, int64_t columns, bool wide,
                           lks_error *err);

/* Whether the node's file has the Method that TMVA's Reader takes, and so must be scored as by that. */
bool lks_is_for_reader(const xmlNode *node);

/* The model comes with its task and its classes or targets. */
lks_status lks_read_net(const xmlNode *weights, lks_model *model, lks_error *err);
/* The model comes with its variables and targets. `section` may be NULL. */
lks_status lks_read_transforms(const xmlNode *section, lks_model *model, lks_error *err);

#endif
