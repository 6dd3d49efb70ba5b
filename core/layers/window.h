/* What CONV and MAXPOOL share: a window that slides over an image. */
#ifndef LKS_CORE_LAYERS_WINDOW_H
#define LKS_CORE_LAYERS_WINDOW_H
#include "core/builder.h"

enum { LKS_MAX_WINDOW = 4096 };
#define LKS_WINDOW_ATTR(name, min) {name, LKS_ATTR_INTEGER, true, min, LKS_MAX_WINDOW, 0, nullptr}
#define LKS_WINDOW_ATTRS                                                                                               \
    LKS_WINDOW_ATTR("FilterHeight", 1), LKS_WINDOW_ATTR("FilterWidth", 1), LKS_WINDOW_ATTR("StrideRows", 1),           \
        LKS_WINDOW_ATTR("StrideCols", 1)

/* `attr` points at the filter's height and width and the two strides, followed by two paddings if `padded`. */
lks_window lks_window_of(const lks_node *node, const double *attr, bool padded);
/* Sets the node's shape, or says why the window does not tile its input. */
lks_status lks_window_infer(lks_node *node, lks_window window, int64_t channels, lks_error *err);
void lks_window_place(lks_builder *b, const lks_node *node);

#endif
