/* What the ways to convolve share. */
#ifndef LKS_KERNELS_CPU_CONV_H
#define LKS_KERNELS_CPU_CONV_H
#include "kernels/cpu/multiply.h"

#define lks_winograd_wins LKS_VARIANT(lks_winograd_wins)
#define lks_winograd_convolution LKS_VARIANT(lks_winograd_convolution)
#define lks_winograd_filter LKS_VARIANT(lks_winograd_filter)
#define lks_pooled_wins LKS_VARIANT(lks_pooled_wins)
#define lks_pooled_data LKS_VARIANT(lks_pooled_data)
#define lks_pooled_filter LKS_VARIANT(lks_pooled_filter)
#define lks_sideways_wins LKS_VARIANT(lks_sideways_wins)
#define lks_sideways_convolution LKS_VARIANT(lks_sideways_convolution)
#define lks_sideways_filter LKS_VARIANT(lks_sideways_filter)

/* With no stride, CONV_DATA is a convolution like any other, by the filter turned over. */
LKS_FN lks_window lks_forward_window(const lks_op *op)
{
    lks_window w = op->window;
    if (op->kind != LKS_OP_CONV_DATA)
        return w;
    return (lks_window){w.out_h,
                        w.out_w,
                        w.in_h,
                        w.in_w,
                        w.filter_h,
                        w.filter_w,
                        1,
                        1,
                        w.filter_h - 1 - w.pad_h,
                        w.filter_w - 1 - w.pad_w};
}

/* An image of height x width pixels, `top` and `left` pixels into a frame of zeros. */
typedef struct {
    int64_t height, width, channels, top, left, frame_height, frame_width;
    int64_t offset; /* in LKS_PRIVATE; -1 if the frame is no larger than the image */
} lks_frame;

LKS_FN void lks_reserve_frame(lks_frame *frame, lks_setup *setup)
{
    int64_t pixels = frame->frame_height * frame->frame_width;
    frame->offset = pixels > frame->height * frame->width ? lks_reserve_private(setup, pixels * frame->channels) : -1;
}

LKS_FN int64_t lks_frame_offset(const lks_frame *frame, int64_t row, int64_t column)
{
    return (row * frame->frame_width + column) * frame->channels;
}

LKS_FN lks_frame lks_padded_frame(const lks_window *w, int64_t channels)
{
    return (lks_frame){w->in_h, w->in_w, channels, w->pad_h, w->pad_w, w->in_h + 2 * w->pad_h, w->in_w + 2 * w->pad_w};
}

/* Where each output's window starts in such a frame. */
LKS_FN void lks_find_windows(const lks_frame *frame, const lks_window *w, int64_t *windows)
{
    for (int64_t p = 0; p < (int64_t)w->out_h * w->out_w; p++)
        windows[p] = lks_frame_offset(frame, p / w->out_w * w->stride_h, p % w->out_w * w->stride_w);
}

LKS_FN float *lks_framed(const lks_frame *frame, const lks_worker *worker, float *pixels)
{
    if (frame->offset < 0)
        return pixels;
    float *start = lks_private(worker, frame->offset);
    int64_t line = frame->width * frame->channels;
    lks_copy_rows((lks_matrix){pixels, line},
                  (lks_matrix){start + lks_frame_offset(frame, frame->top, frame->left), lks_frame_offset(frame, 1, 0)},
                  frame->height, line);
    return start;
}

/* Each has a kernel for CONV and CONV_DATA, and one for CONV_FILTER. */
bool lks_winograd_wins(const lks_op *op);
extern const lks_kernel lks_winograd_convolution, lks_winograd_filter;
bool lks_sideways_wins(const lks_op *op);
extern const lks_kernel lks_sideways_convolution, lks_sideways_filter;
/* For CONV_DATA and CONV_FILTER alone. */
bool lks_pooled_wins(const lks_call *call, const lks_setup *setup);
extern const lks_kernel lks_pooled_data, lks_pooled_filter;

#endif
