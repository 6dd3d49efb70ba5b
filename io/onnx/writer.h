/* Builds a graph node by node. All of it runs in a scope. A value is known by its name. */
#ifndef LKS_IO_ONNX_WRITER_H
#define LKS_IO_ONNX_WRITER_H
#include "io/onnx/message.h"

enum { LKS_WRITTEN_OPSET = 13, LKS_WRITTEN_IR = 7 };

typedef struct {
    lks_scope *scope;
    Onnx__GraphProto *graph;
    const char *part; /* starts the names of what is added, such as "layer2" */
} lks_graph_writer;

/* A message of that type, with its defaults. */
void *lks_new_message(lks_scope *scope, const ProtobufCMessageDescriptor *descriptor);
#define LKS_MESSAGE(scope, name) lks_new_message(scope, &onnx__##name##__descriptor)
#define LKS_APPEND(scope, owner, list, item)                                                                           \
    ((owner)->list = lks_scope_grow(scope, (void *)(owner)->list, (int64_t)(owner)->n_##list, sizeof(void *)),         \
     (owner)->list[(owner)->n_##list++] = (item))

/* The inputs end in NULL. Returns the output. */
const char *lks_add_node(lks_graph_writer *w, const char *op, const char *const *inputs);
#define LKS_NODE(w, op, ...) lks_add_node(w, op, (const char *const[]){__VA_ARGS__, nullptr})
/* Each sets an attribute of the newest node, and returns that node's output. */
const char *lks_with_int(lks_graph_writer *w, const char *name, int64_t value);
const char *lks_with_ints(lks_graph_writer *w, const char *name, const int64_t *values, int count);
const char *lks_with_float(lks_graph_writer *w, const char *name, float value);
/* Makes the newest node's output its second one. */
const char *lks_second_output(lks_graph_writer *w);

/* Constants. The first starts as zeros, for the caller to fill through *values. */
const char *lks_add_floats(lks_graph_writer *w, int rank, const int64_t *dim, float **values);
const char *lks_add_rounded(lks_graph_writer *w, int rank, const int64_t *dim, const double *values);
const char *lks_add_scalar(lks_graph_writer *w, double value);
const char *lks_add_integers(lks_graph_writer *w, const int64_t *values, int64_t count);

/* An input or output with a free first axis, and then `shape`. */
Onnx__ValueInfoProto *lks_declare(lks_graph_writer *w, const char *name, lks_shape shape);

/* Short ways to write common nodes. Axes count the events' too. */
const char *lks_write_with(lks_graph_writer *w, const char *op, const char *x, double scalar);
const char *lks_write_cast(lks_graph_writer *w, const char *x, int type);
const char *lks_write_reshape(lks_graph_writer *w, const char *x, lks_shape shape);
const char *lks_write_slice(lks_graph_writer *w, const char *x, int64_t axis, int64_t start, int64_t end);
const char *lks_write_concat(lks_graph_writer *w, const char *const *parts, int64_t axis);
/* Keeps the axis. */
const char *lks_write_reduce(lks_graph_writer *w, const char *op, const char *x, int64_t axis);

/* The values of a net's inputs, their masks and its nodes. */
typedef struct {
    const lks_net *net;
    const char *input[LKS_MAX_INPUTS], *mask[LKS_MAX_INPUTS], **node; /* a mask holds truth values */
} lks_net_values;

/* Writes the first `count` layers, and returns the last one's output. */
const char *lks_write_layers(lks_graph_writer *w, lks_net_values *values, int count);
/* x, with `fill` in the rows that the mask, which may be LKS_NO_MASK, calls padding. */
const char *lks_write_masked(lks_graph_writer *w, const lks_net_values *values, const char *x, int axes, int mask,
                             double fill);

/* Records the model's names and selectors. */
void lks_onnx_set_metadata(lks_onnx *onnx, const lks_model *model, lks_scorer_output output);

/* x is [events, width], and holds the chain's columns from `first` on. */
const char *lks_write_transforms(lks_graph_writer *w, const lks_chain *chain, const char *x, int width);
const char *lks_write_inverses(lks_graph_writer *w, const lks_chain *chain, const char *x, int first, int width);

#endif
