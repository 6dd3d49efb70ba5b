/* Copies of the weights in the layouts that their readers need. The plan's own layout stays the only one that lasts. */
#include "kernels/cuda/schedule/scheduler.h"

#include <stdlib.h>

static lks_matrix from_corner(lks_matrix matrix, int64_t row, int64_t column)
{
    matrix.values += row * matrix.stride + column;
    return matrix;
}

void lks_add_patches(lks_device *device, lks_patches *patches, lks_patch whole)
{
    for (int32_t row = 0; row < whole.rows && lks_device_ok(device); row += LKS_PATCH) {
        for (int32_t column = 0; column < whole.columns; column += LKS_PATCH) {
            lks_patch patch = {from_corner(whole.from, row, column),
                               whole.transpose ? from_corner(whole.to, column, row)
                                               : from_corner(whole.to, row, column),
                               (int32_t)lks_min(LKS_PATCH, whole.rows - row),
                               (int32_t)lks_min(LKS_PATCH, whole.columns - column), whole.transpose};
            LKS_PUSH(device, *patches, patch);
        }
    }
}

lks_stage lks_repack_stage(lks_scheduler *s, lks_patches *patches, lks_lane lane)
{
    lks_stage stage = {LKS_STAGE_REPACK, lane, patches->count,
                       .patches =
                           lks_device_upload(s->device, patches->at, (size_t)patches->count * sizeof(lks_patch))};
    free(patches->at);
    *patches = (lks_patches){};
    return stage;
}

lks_matrix lks_weights_laid_out(lks_scheduler *s, const lks_view *weights, int32_t blocks, bool transposed,
                                int64_t stride)
{
    /* Every time step of a recurrent layer asks for the same copy. */
    for (int i = 0; i < s->layouts.count; i++) {
        const lks_layout *known = &s->layouts.at[i];
        if (known->source.offset == weights->offset && known->source.width == weights->width &&
            known->blocks == blocks && known->transposed == transposed && known->copy.stride == stride)
            return known->copy;
    }
    int32_t rows = weights->positions / blocks, copy_rows = transposed ? weights->width : rows;
    lks_matrix copy = {lks_device_allocate(s->device, (size_t)(stride * blocks * copy_rows) * sizeof(float)), stride};
    for (int64_t block = 0; block < blocks && copy.values; block++)
        lks_add_patches(s->device, &s->patches,
                        (lks_patch){from_corner(lks_matrix_of(s->replica, weights), block * rows, 0),
                                    from_corner(copy, block * copy_rows, 0), rows, weights->width, transposed});
    LKS_PUSH(s->device, s->layouts, (lks_layout){*weights, blocks, transposed, copy});
    return copy;
}
