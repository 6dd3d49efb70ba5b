/* What the reader and the writer of weight files must agree on. */
#ifndef LKS_IO_XML_FORMAT_H
#define LKS_IO_XML_FORMAT_H
#include "core/model.h"

/* Raise it when an older reader would misread a new file. Files that TMVA wrote have no such entry. */
enum { LKS_XML_VERSION = 1 };
#define LKS_XML_VERSION_KEY "lockstep.format"
#define LKS_XML_METHOD "DL::"
/* For a file that TMVA's Reader would score wrongly, and so must refuse. */
#define LKS_XML_OWN_METHOD "Lockstep::"

/* Our attributes, which TMVA ignores. */
#define LKS_XML_INSERTED "LockstepInserted" /* on a ReshapeLayer that only TMVA needs */
#define LKS_XML_NAME "LockstepName"         /* on a variable whose name TMVA would not take */
#define LKS_XML_STANDARDISE "LockstepStandardise"
#define LKS_XML_GRAPH "LockstepGraph" /* on Weights whose layers are ours, as they stand */
#define LKS_XML_INPUTS "Inputs"

/* One letter for each value of lks_loss, lks_init, lks_penalty and lks_task. */
#define LKS_XML_LOSSES "CRS"
#define LKS_XML_INITS "XFGUIZ"
#define LKS_XML_PENALTIES "012"
#define LKS_XML_OUTPUTS "SMIA"
/* By lks_task, and by lks_transform_kind. Each ends with NULL. */
extern const char *const lks_xml_analysis_types[];
extern const char *const lks_xml_transform_names[];

/* The three lists of variables. */
typedef struct {
    const char *element, *count, *child, *index;
    size_t offset; /* in lks_model */
} lks_xml_list;

enum { LKS_XML_VARIABLES, LKS_XML_SPECTATORS, LKS_XML_TARGETS, LKS_XML_LISTS };
extern const lks_xml_list lks_xml_lists[LKS_XML_LISTS];

/* TMVA normalises rightly only what is flat. A batch norm over an image or a sequence is therefore written as a
 * stand-in that holds the original as a child: a diagonal 1x1 convolution, or a flat batch norm with repeated entries.
 * This makes a net of that one layer from the values as rounded to float. The caller frees it, whatever fails. */
lks_status lks_xml_stand_in(const lks_node *norm, lks_net *net, lks_error *err);

#endif
