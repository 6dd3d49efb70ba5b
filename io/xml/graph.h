/* What a weight file holds beyond TMVA's chain of layers: named inputs, and which earlier values each layer reads. */
#ifndef LKS_IO_XML_GRAPH_H
#define LKS_IO_XML_GRAPH_H
#include "io/xml/reader.h"
#include "io/xml/writer.h"

/* The Inputs section, which stands beside Weights if the net has named inputs. */
void lks_write_inputs(lks_writer *w, const lks_net *net);
lks_status lks_read_inputs(const xmlNode *section, lks_net *net, lks_error *err);

/* Attributes of a layer's open element. */
void lks_write_links(lks_writer *w, const lks_node *node);
/* Appends the layer, with the links and the name that its element gives. */
lks_status lks_read_linked_layer(const xmlNode *element, lks_net *net, const lks_layer *layer, const double *attr,
                                 lks_error *err);

#endif
