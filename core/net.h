/* A net: a graph of layers with their shapes and parameters, all in the canonical order that files use. */
#ifndef LKS_CORE_NET_H
#define LKS_CORE_NET_H
#include "core/kinds.h"
#include "core/status.h"

#include <stddef.h>
#include <stdint.h>

enum { LKS_MAX_AXES = 3, LKS_MAX_ATTRS = 8, LKS_MAX_PARAMS = 12, LKS_MAX_INPUTS = 8, LKS_MAX_LAYERS = 1024 };
enum { LKS_NAME_SIZE = 64 };
#define LKS_NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
enum { LKS_MAX_EVENT_VALUES = 1 << 24, LKS_MAX_NET_PARAMS = 1 << 29, LKS_MAX_TIME_STEPS = 1 << 14 };

/* One event's shape, last axis fastest: [width], [time, feature] or [channel, row, column]. */
typedef struct {
    int axes;
    int64_t dim[LKS_MAX_AXES];
} lks_shape;

typedef struct {
    char text[72];
} lks_shape_text;

int64_t lks_shape_size(lks_shape shape);
/* As "3x28x28". */
lks_shape_text lks_shape_format(lks_shape shape);
/* TMVA's depth, height and width: [W] is 1|1|W, and [T, W] is T|1|W. */
lks_shape lks_shape_as_image(lks_shape shape);
/* The inverse, with the fewest axes. */
lks_shape lks_shape_from_image(int64_t depth, int64_t height, int64_t width);

typedef enum {
    LKS_ROLE_WEIGHT,    /* drawn at random, and regularised */
    LKS_ROLE_RECURRENT, /* drawn at random */
    LKS_ROLE_MIRROR,    /* a copy of the tied layer's weights, transposed */
    LKS_ROLE_SHIFT,     /* starts at 0 */
    LKS_ROLE_SCALE,     /* starts at 1 */
    LKS_ROLE_MEAN,      /* a running statistic, not trained; starts at 0 */
    LKS_ROLE_VARIANCE   /* a running statistic, not trained; starts at 1 */
} lks_role;

static inline bool lks_role_is_trained(lks_role role)
{
    return role != LKS_ROLE_MIRROR && role != LKS_ROLE_MEAN && role != LKS_ROLE_VARIANCE;
}

typedef struct {
    const char *name; /* what it is, such as "forget.state_weights" */
    const char *tag;  /* TMVA's XML element, whose name may mislead; NULL if models do not keep it */
    lks_role role;
    int64_t rows, columns;
    double *values; /* row by row; the net owns them */
    lks_pace pace;  /* lks_net_add sets it by the role; a recurrent layer's gates must keep the same */
} lks_param;

typedef enum { LKS_ATTR_INTEGER, LKS_ATTR_REAL, LKS_ATTR_WORD } lks_attr_type;

/* One setting of a layer. A schema lists them in the order of the layout string's fields. */
typedef struct {
    const char *name; /* TMVA's XML attribute */
    lks_attr_type type;
    bool required;
    double min, max, fallback;
    const char *const *words; /* that stand for 0, 1, ... in a layout string */
} lks_attr;

typedef struct lks_node lks_node;
typedef struct lks_builder lks_builder;

/* A kind of layer: one file in core/layers and one line in the registry. */
typedef struct {
    const char *keyword; /* in a layout string */
    const char *element; /* in TMVA's XML */
    const lks_attr *schema;
    int attr_count;
    int max_inputs; /* a layer that may take several needs at least two */
    /* Sets the node's shape and its parameters, less their values. Errors give both shapes and the fix. */
    lks_status (*infer)(lks_node *node, lks_error *err);
    /* Hooks of the planner; see core/builder.h. */
    void (*place)(lks_builder *b, const lks_node *node);
    void (*forward)(lks_builder *b, const lks_node *node);
    void (*backward)(lks_builder *b, const lks_node *node);
} lks_layer;

/* The net's input k is LKS_NET_INPUT - k. A mask goes by the input that it came with. */
enum { LKS_NET_INPUT = -1, LKS_NO_MASK = 0 };

struct lks_node {
    const lks_layer *layer;
    int index;
    double attr[LKS_MAX_ATTRS]; /* in schema order */
    char name[LKS_NAME_SIZE];   /* by which a layout string reads it; may be empty */
    int input[LKS_MAX_INPUTS];  /* earlier nodes, or the net's inputs */
    int input_count;
    int input_mask, mask; /* which rows, along axis 0, are real in its inputs and in its output */
    lks_shape input_shape[LKS_MAX_INPUTS];
    lks_shape shape;
    lks_param param[LKS_MAX_PARAMS]; /* in the order of TMVA's XML */
    int param_count;
    int tie; /* how many layers later, or earlier, is the one that shares its weights; see core/autoencoder.h */
};

typedef struct {
    char name[LKS_NAME_SIZE];
    lks_shape shape;
    bool masked; /* its rows, along axis 0, are padded */
} lks_input;

/* Nodes read only earlier nodes, and the last one is the output. Start from (lks_net){.input = shape}, or from {} and
 * lks_net_add_input. An event's values are each input's in turn, then each mask's: one for each row, 0 if it is
 * padding. */
typedef struct {
    lks_shape input; /* flat if there are named inputs */
    lks_node *node;
    int node_count;
    lks_input named[LKS_MAX_INPUTS];
    int named_count;
} lks_net;

typedef struct {
    int count, index[LKS_MAX_INPUTS];
} lks_sources;

extern const lks_layer lks_layer_dense, lks_layer_conv, lks_layer_maxpool, lks_layer_reshape, lks_layer_bnorm,
    lks_layer_rnn, lks_layer_lstm, lks_layer_gru;
extern const lks_layer lks_layer_concat, lks_layer_stack, lks_layer_slice, lks_layer_add, lks_layer_reduce;
int lks_layer_count(void);
const lks_layer *lks_layer_at(int index);
bool lks_layer_is_recurrent(const lks_layer *layer);

/* Positions in lks_node.attr and lks_node.param. A flattening RESHAPE gets its three sizes from `infer`. */
enum { LKS_DENSE_WIDTH, LKS_DENSE_ACTIVATION };
enum {
    LKS_CONV_DEPTH,
    LKS_CONV_FILTER_H,
    LKS_CONV_FILTER_W,
    LKS_CONV_STRIDE_H,
    LKS_CONV_STRIDE_W,
    LKS_CONV_PAD_H,
    LKS_CONV_PAD_W,
    LKS_CONV_ACTIVATION
};
enum { LKS_POOL_FILTER_H, LKS_POOL_FILTER_W, LKS_POOL_STRIDE_H, LKS_POOL_STRIDE_W };
enum { LKS_RESHAPE_DEPTH, LKS_RESHAPE_HEIGHT, LKS_RESHAPE_WIDTH, LKS_RESHAPE_FLAT };
enum { LKS_BNORM_MOMENTUM, LKS_BNORM_EPSILON };
enum { LKS_RNN_STATE, LKS_RNN_INPUT, LKS_RNN_STEPS, LKS_RNN_REMEMBER, LKS_RNN_SEQUENCE, LKS_GRU_RESET_AFTER };
/* `infer` leaves axes, and a slice's ends, counted from the front. */
enum { LKS_JOIN_AXIS };
enum { LKS_SLICE_AXIS, LKS_SLICE_START, LKS_SLICE_STOP };
enum { LKS_REDUCE_KIND, LKS_REDUCE_AXIS, LKS_REDUCE_KEEP };
enum { LKS_PARAM_WEIGHTS, LKS_PARAM_BIASES, LKS_PARAM_DECODER_BIASES };
enum { LKS_PARAM_MEAN, LKS_PARAM_VARIANCE, LKS_PARAM_GAMMA, LKS_PARAM_BETA };

/* Appends a node with zeroed parameters. NULL `inputs` means the node before. Checks settings against the schema, and
 * shapes and limits; errors name the layer. Moves the nodes. */
lks_status lks_net_add(lks_net *net, const lks_layer *layer, const double *attr, const lks_sources *inputs,
                       lks_error *err);
/* Before any node. */
lks_status lks_net_add_input(lks_net *net, const char *name, lks_shape shape, bool masked, lks_error *err);
/* Names the last node. A name is letters, digits and underscores, and differs from every other in more than case. */
lks_status lks_net_name_last(lks_net *net, const char *name, lks_error *err);
/* The node or input of that name, in any case. */
lks_status lks_net_find(const lks_net *net, const char *name, int *index, lks_error *err);
/* Refuses a node or input that the output does not depend on. */
lks_status lks_net_check_used(const lks_net *net, lks_error *err);
/* Whether it is more than a chain of layers that TMVA has. */
bool lks_net_is_graph(const lks_net *net);

/* These see a net without named inputs as having one, "x". Offsets are into an event's values. */
int lks_net_input_count(const lks_net *net);
lks_input lks_net_input(const lks_net *net, int k);
int64_t lks_net_input_offset(const lks_net *net, int k);
int64_t lks_net_mask_offset(const lks_net *net, int k);
/* How one of an event's values relates to the others. In a graph, the rows of a set are alike in meaning. */
typedef struct {
    int64_t like; /* the same feature in the first row */
    int64_t mask; /* the value that says whether it is real, or -1 */
    bool in_set, is_mask;
} lks_value_role;
/* Fills one role for each of an event's values. */
void lks_net_value_roles(const lks_net *net, lks_value_role *roles);
/* Of a node, or of the input LKS_NET_INPUT - k. */
lks_shape lks_net_shape(const lks_net *net, int index);
int lks_net_mask(const lks_net *net, int index);

/* With its parameters. Free the copy, whatever fails. */
lks_status lks_net_copy(const lks_net *net, lks_net *copy, lks_error *err);
/* Values and paces of the parameters that models keep, between layers that are alike. */
void lks_node_copy_params(const lks_node *from, lks_node *to);
/* Leaves the inputs. */
void lks_net_free(lks_net *net);
lks_shape lks_net_output(const lks_net *net);
/* Trained values, without running statistics. */
int64_t lks_node_param_count(const lks_node *node);
int64_t lks_net_param_count(const lks_net *net);
void lks_net_initialise(lks_net *net, lks_init init, uint64_t seed);
/* Whether a recurrent layer carries its state from one event to the next. Such a net can be scored, one event at a time
 * and in order, but not trained. */
bool lks_net_remembers(const lks_net *net);

#endif
