#include "core/net.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <stdio.h>

int64_t lks_shape_size(lks_shape shape)
{
    int64_t size = 1;
    for (int axis = 0; axis < shape.axes; axis++) {
        if (ckd_mul(&size, size, shape.dim[axis]))
            return INT64_MAX;
    }
    return size;
}

lks_shape_text lks_shape_format(lks_shape shape)
{
    lks_shape_text out = {""};
    size_t used = 0;
    for (int axis = 0; axis < shape.axes; axis++)
        used +=
            (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64, axis ? "x" : "", shape.dim[axis]);
    return out;
}

lks_shape lks_shape_as_image(lks_shape shape)
{
    if (shape.axes == 3)
        return shape;
    return (lks_shape){3, {shape.axes == 2 ? shape.dim[0] : 1, 1, shape.dim[shape.axes - 1]}};
}

lks_shape lks_shape_from_image(int64_t depth, int64_t height, int64_t width)
{
    if (height != 1)
        return (lks_shape){3, {depth, height, width}};
    return depth != 1 ? (lks_shape){2, {depth, width}} : (lks_shape){1, {width}};
}
