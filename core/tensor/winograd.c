/* Records a convolution. A 3x3 one becomes Winograd's: additions, 16 products, and more additions. */
#include "core/maths/winograd.h"

#include "core/tensor/record.h"

enum { EVENT, Y, X, CHANNEL, TAP_Y, TAP_X };
enum { SIDE = LKS_PATCH_SIDE };

/* Along the first axes. Each row of the matrix has a 1, and one or two more values of size 1. */
static void change(lks_tape *tape, const lks_change *by, lks_tensor to, lks_tensor from)
{
    for (int i = 0; i < by->to; i++) {
        int first = 0;
        while (by->matrix[i][first] != 1)
            first++;
        lks_tensor sum = lks_tensor_pick(from, 0, first), out = lks_tensor_pick(to, 0, i);
        for (int j = 0; j < by->from; j++) {
            if (j == first || by->matrix[i][j] == 0)
                continue;
            lks_tensor_combine(tape, by->matrix[i][j] > 0 ? LKS_DO_ADD : LKS_DO_SUBTRACT, out, sum,
                               lks_tensor_pick(from, 0, j));
            sum = out;
        }
    }
}

static lks_tensor changed(lks_tape *tape, const lks_change *by, lks_tensor from)
{
    lks_tensor shape = from;
    shape.dim[0] = by->to;
    lks_tensor to = lks_tensor_new(tape, LKS_BUFFER_WORK, shape.rank, shape.dim);
    change(tape, by, to, from);
    return to;
}

/* Makes `axis` count the patches along it, and a new first axis the places in one. */
static lks_tensor in_patches(lks_tape *tape, lks_tensor x, int axis)
{
    return lks_tensor_move_axis(lks_tensor_windows(tape, x, axis, SIDE, 2, 1), x.rank, 0);
}

/* [plane, channel, filter], with the planes by column. */
static lks_tensor change_filters(lks_tape *tape, lks_tensor weights)
{
    lks_tensor both = lks_tensor_new(tape, LKS_BUFFER_CONSTANT, 3, (int64_t[]){3, 3, (int64_t)SIDE * SIDE});
    for (int n = 0; n < 9 * SIDE * SIDE; n++) {
        int tap = n / (SIDE * SIDE), across = n / SIDE % SIDE, down = n % SIDE;
        tape->buffer[both.buffer].values[n] =
            lks_of_filter.matrix[down][tap / 3] * lks_of_filter.matrix[across][tap % 3];
    }
    return lks_tensor_move_axis(lks_tensor_product(tape, lks_tensor_move_axis(weights, 3, 1), both), 2, 0);
}

static bool suits_winograd(const lks_tape *tape, lks_tensor x, lks_tensor weights)
{
    return x.rank == TAP_X + 1 && x.dim[TAP_Y] == 3 && x.dim[TAP_X] == 3 && x.stride[Y] == x.stride[TAP_Y] &&
           x.stride[X] == x.stride[TAP_X] && x.dim[EVENT] > 0 && x.dim[Y] % 2 == 0 && x.dim[X] % 2 == 0 &&
           lks_tensor_is_constant(tape, weights) && !lks_tensor_is_constant(tape, x) &&
           lks_is_worth_winograd(x.dim[CHANNEL], weights.dim[3], x.dim[Y] * x.dim[X] / 4);
}

lks_tensor lks_tensor_convolve(lks_tape *tape, lks_tensor windows, lks_tensor weights)
{
    if (!suits_winograd(tape, windows, weights))
        return lks_tensor_product(tape, windows, weights);
    const int64_t *size = windows.dim, filters = weights.dim[3], rows = size[EVENT] * size[Y] * size[X] / 4;
    lks_tensor image = windows;
    image.rank = CHANNEL + 1;
    image.dim[Y] += 2;
    image.dim[X] += 2;
    lks_tensor half = changed(tape, &lks_of_patch, in_patches(tape, image, Y));
    lks_tensor patches = changed(tape, &lks_of_patch, in_patches(tape, half, 1 + X));

    int64_t planes = (int64_t)SIDE * SIDE, shape[] = {SIDE, SIDE, size[EVENT], size[Y] / 2, size[X] / 2, filters};
    lks_tensor in = lks_tensor_reshape(tape, patches, 3, (int64_t[]){planes, rows, size[CHANNEL]});
    lks_tensor sums = lks_tensor_new(tape, LKS_BUFFER_WORK, 3, (int64_t[]){planes, rows, filters});
    weights = change_filters(tape, weights);
    for (int64_t p = 0; p < planes; p++)
        lks_tape_emit(tape, lks_tape_product_call(tape, lks_tensor_pick(sums, 0, p), lks_tensor_pick(in, 0, p),
                                                  lks_tensor_pick(weights, 0, p), lks_tensor_scalar(tape, 0)));

    half = changed(tape, &lks_to_outputs, lks_tensor_reshape(tape, sums, 6, shape));
    lks_tensor out =
        lks_tensor_new(tape, LKS_BUFFER_WORK, 6, (int64_t[]){size[EVENT], size[Y] / 2, 2, size[X] / 2, 2, filters});
    change(tape, &lks_to_outputs, lks_tensor_permute(out, (int[]){2, 4, 0, 1, 3, 5}), lks_tensor_move_axis(half, 1, 0));
    return lks_tensor_reshape(tape, out, 4, (int64_t[]){size[EVENT], size[Y], size[X], filters});
}
