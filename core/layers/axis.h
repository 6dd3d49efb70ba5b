/* What the layers that work along an axis share. They see values in canonical order, as [before the axis][the rest]. */
#ifndef LKS_CORE_LAYERS_AXIS_H
#define LKS_CORE_LAYERS_AXIS_H
#include "core/builder.h"

#define LKS_AXIS_ATTR {"Axis", LKS_ATTR_INTEGER, true, -LKS_MAX_AXES, LKS_MAX_AXES - 1, 0, nullptr}

/* Checks the node's axis against a shape of `axes` axes, and leaves it counted from the front. */
lks_status lks_settle_axis(lks_node *node, int attr, int axes, lks_error *err);
/* For a layer that keeps each row of a padded input apart, unless it works along them. */
lks_status lks_keep_rows(lks_node *node, int axis, lks_error *err);
/* The product of the sizes before the axis. */
int64_t lks_size_before(lks_shape shape, int64_t axis);
/* Lays out the node's inputs and output with that many positions. */
void lks_place_rows(lks_builder *b, const lks_node *node, int64_t positions);
/* Makes the site's output, with a gradient if any input has one. */
void lks_new_output(lks_builder *b, const lks_node *node);

#endif
