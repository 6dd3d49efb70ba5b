/* What the operators' files share. All of it runs in the tape's scope, and abandons it on a node that is not right. */
#ifndef LKS_IO_ONNX_IMPORTER_H
#define LKS_IO_ONNX_IMPORTER_H
#include "core/tensor/tensor.h"
#include "io/onnx/message.h"

/* A tensor or a sequence of them. */
typedef struct {
    const char *name;
    bool is_sequence;
    const lks_tensor *item;
    int count;
} lks_onnx_value;

typedef struct {
    lks_tape *tape;
    int64_t opset;
    const Onnx__NodeProto *node;
    bool *understood; /* by attribute; any other is refused */
    void *values;     /* a search tree, by name */
} lks_importer;

typedef struct {
    const char *name;
    void (*record)(lks_importer *im, int variant);
    int most_inputs; /* 0 for any number */
    int variant;
} lks_operator;

/* Each is ended by an entry with no name. */
extern const lks_operator lks_shape_operators[], lks_maths_operators[], lks_layer_operators[];

#define lks_node_refuse(im, ...) lks_tape_refuse((im)->tape, __VA_ARGS__)

bool lks_has_operand(const lks_importer *im, int index);
lks_tensor lks_operand_tensor(lks_importer *im, int index);
/* Refuses another number of axes. */
lks_tensor lks_operand_of_rank(lks_importer *im, int index, int rank);
lks_onnx_value lks_operand_sequence(lks_importer *im, int index);
/* All operands, as tensors. */
lks_onnx_value lks_all_operands(lks_importer *im);
void lks_give(lks_importer *im, int index, lks_tensor x);
void lks_give_sequence(lks_importer *im, const lks_tensor *items, int count);

/* NULL if it is absent. */
const Onnx__AttributeProto *lks_node_attribute(lks_importer *im, const char *name, int type);
int64_t lks_int_attribute(lks_importer *im, const char *name, int64_t fallback);
float lks_float_attribute(lks_importer *im, const char *name, float fallback);
/* The place of its text in `choices`, which ends in NULL; 0 if it is absent. */
int lks_choice_attribute(lks_importer *im, const char *name, const char *const *choices);
/* Refuses any other value. */
void lks_require_attribute(lks_importer *im, const char *name, int64_t only);

/* Each is clamped to within 2^32 of 0, so that sums and products with a size cannot overflow. */
typedef struct {
    const int64_t *item;
    int count;
    bool given;
} lks_integers;

/* From the attribute, or else the constant operand; NULL and -1 name none. */
lks_integers lks_integer_list(lks_importer *im, const char *attribute, int index);
/* Counted from the front. */
int lks_axis_in(lks_importer *im, int64_t axis, int rank);
/* One bit for each. */
unsigned lks_axes_in(lks_importer *im, lks_integers axes, int rank);

lks_tensor lks_decode_tensor(lks_tape *tape, const Onnx__TensorProto *proto);

#endif
