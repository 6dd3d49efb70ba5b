#include "core/layers/window.h"

lks_window lks_window_of(const lks_node *node, const double *attr, bool padded)
{
    lks_shape in = lks_shape_as_image(node->input_shape[0]);
    lks_window w = {.in_h = (int32_t)in.dim[1],
                    .in_w = (int32_t)in.dim[2],
                    .filter_h = (int32_t)attr[0],
                    .filter_w = (int32_t)attr[1],
                    .stride_h = (int32_t)attr[2],
                    .stride_w = (int32_t)attr[3],
                    .pad_h = padded ? (int32_t)attr[4] : 0,
                    .pad_w = padded ? (int32_t)attr[5] : 0};
    w.out_h = (w.in_h + 2 * w.pad_h - w.filter_h) / w.stride_h + 1;
    w.out_w = (w.in_w + 2 * w.pad_w - w.filter_w) / w.stride_w + 1;
    return w;
}

static lks_status check_axis(const char *axis, int padded_size, int filter, int stride, lks_error *err)
{
    if (filter > padded_size)
        return lks_fail(err, LKS_ERR_INPUT,
                        "the window's %s of %d exceeds the image's %d, padding included; use a smaller window, or give "
                        "the image's shape in InputLayout",
                        axis, filter, padded_size);
    int left = (padded_size - filter) % stride;
    if (left != 0)
        return lks_fail(err, LKS_ERR_INPUT,
                        "a window %s of %d at stride %d leaves %d of the image's %d over, padding included; a window "
                        "%s of %d, or a stride of 1, would fit",
                        axis, filter, stride, left, padded_size, axis, filter + left);
    return LKS_OK;
}

lks_status lks_window_infer(lks_node *node, lks_window w, int64_t channels, lks_error *err)
{
    lks_shape in = lks_shape_as_image(node->input_shape[0]);
    lks_shape padded = {3, {in.dim[0], w.in_h + 2 * w.pad_h, w.in_w + 2 * w.pad_w}};
    lks_status status = check_axis("height", (int)padded.dim[1], w.filter_h, w.stride_h, err);
    if (status == LKS_OK)
        status = check_axis("width", (int)padded.dim[2], w.filter_w, w.stride_w, err);
    if (status == LKS_OK && lks_shape_size(padded) > 4LL * LKS_MAX_EVENT_VALUES)
        status = lks_fail(err, LKS_ERR_INPUT, "padded to %s, it is too large; use less padding",
                          lks_shape_format(padded).text);
    if (status != LKS_OK)
        lks_error_prefix(err, "a %dx%d window does not fit its input of shape %s", w.filter_h, w.filter_w,
                         lks_shape_format(in).text);
    node->shape = (lks_shape){3, {channels, w.out_h, w.out_w}};
    return status;
}

void lks_window_place(lks_builder *b, const lks_node *node)
{
    b->site->in_form[0] = lks_image_form(node->input_shape[0]);
    b->site->out_form = lks_image_form(node->shape);
}
