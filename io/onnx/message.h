/* What the files of this folder share: the protobuf message. */
#ifndef LKS_IO_ONNX_MESSAGE_H
#define LKS_IO_ONNX_MESSAGE_H
#include "io/onnx/onnx.h"

#include <onnx.pb-c.h>

#define LKS_ONNX_TYPE(name) ONNX__TENSOR_PROTO__DATA_TYPE__##name
#define LKS_ONNX_ATTRIBUTE(name) ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##name

struct lks_onnx {
    lks_scope scope; /* owns the message and the facts */
    Onnx__ModelProto *model;
    lks_onnx_facts facts;
    int64_t bytes; /* of the file, with its weights */
};

/* Makes *out, calls `fill` in its scope to set the message, then checks that and finds the facts. */
lks_status lks_onnx_create(const char *name, void (*fill)(lks_onnx *onnx, const void *context), const void *context,
                           lks_onnx **out, lks_error *err);

static inline const char *lks_onnx_text(const char *text)
{
    return text ? text : "";
}

#endif
