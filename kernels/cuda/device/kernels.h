/* Our CUDA kernels, as the host code sees them: their arguments, and one function that launches each.
 * Every pointer in these structures is a device address. */
#ifndef LKS_CUDA_KERNELS_H
#define LKS_CUDA_KERNELS_H
#include "core/op.h"
#include "core/optimizer.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Divides numbers below 2^31 by a multiplication. */
typedef struct {
    uint32_t value, multiplier, shift;
} lks_divisor;

/* Row event * positions + position starts at values + row * stride. `values` is NULL if the operand is absent. */
typedef struct {
    float *values;
    int64_t stride;
} lks_matrix;

/* Where a step finds its work. */
typedef struct {
    const lks_step *steps;
    const int32_t *picks; /* NULL to take the rows in order */
    const float *rows;
    float *outputs; /* NULL to drop them */
    int32_t capacity, row_width, output_width;
} lks_queue;

/* What changes from step to step. Kernels read it by pointer, so that one graph serves all steps. */
typedef struct {
    lks_step step;
    lks_queue now, next;
} lks_cursor;

typedef struct {
    cudaStream_t stream;
    lks_cursor *cursor;
    bool early; /* blocks may start, and wait, while the kernel before is ending */
} lks_launch_site;

/* One block's share of a matrix copy: up to LKS_PATCH rows and columns. */
enum { LKS_PATCH = 32 };
typedef struct {
    lks_matrix from, to;
    int32_t rows, columns; /* of `from` */
    bool transpose;
} lks_patch;

cudaError_t lks_launch_enqueue(lks_launch_site site, lks_queue queue);
/* With `advance`, also moves the cursor to the next step. */
cudaError_t lks_launch_repack(lks_launch_site site, const lks_patch *patches, int count, bool advance);

/* Names and operands follow core/op.h. */
typedef enum {
    LKS_TILE_GATHER,
    LKS_TILE_PRODUCT,
    LKS_TILE_WINDOW, /* CONV or CONV_DATA */
    LKS_TILE_FINISH, /* the bias and activation or slope, after a library's product */
    LKS_TILE_POOL,
    LKS_TILE_POOL_GRAD,
    LKS_TILE_TRANSPOSE,
    LKS_TILE_DROPOUT,
    LKS_TILE_MAP,
    LKS_TILE_REDUCE,
    LKS_TILE_REDUCE_GRAD,
    LKS_TILE_PACK,
    LKS_TILE_UNPACK,
    LKS_TILE_LOSS,
    LKS_TILE_CLEAR,  /* zeroes out[0] for the events that a short batch lacks, which a library would sum */
    LKS_TILE_DELIVER /* copies in[0] to the queue's outputs */
} lks_tile_kind;

/* How an output pixel finds its input under a filter tap, along one axis: (place * scale + shift + tap * sign) / step,
 * where that is a whole number inside the image. */
typedef struct {
    int32_t scale, shift, sign, taps, size;
    lks_divisor step;
} lks_axis;

enum { LKS_TILE_THREADS = 512, LKS_WINDOW_BAND = 4, LKS_WIDEST_BAND = 8 };
/* A run with no products needs fewer registers, so this many of its blocks share a processor. */
enum { LKS_LIGHT_BLOCKS = 2 };

/* An operation in the form that the tile kernel runs. */
typedef struct {
    lks_matrix in[LKS_OP_INPUTS], out[LKS_OP_OUTPUTS];
    lks_matrix weights, bias, slope; /* weights are [in, out], with rows on 16-byte boundaries */
    lks_tile_kind kind;
    lks_activation activation;
    lks_map map;
    lks_loss loss;
    lks_task task;
    lks_matrix counts;
    lks_reduction reduction;
    bool ends_set;
    int32_t stream;
    uint32_t threshold;
    float gain; /* of the values that dropout keeps */

    lks_divisor positions, width; /* of the result */
    lks_divisor quads;            /* groups of four columns in `width` */
    lks_divisor image_width;      /* of the result */
    int32_t in_positions, depth;  /* of in[0] */
    lks_axis down, across;

    /* A thread of a product sums `band` rows by four columns over `slice` values of the depth. */
    int32_t band, slice, slices;
    lks_divisor items; /* bands times quads, in a full tile; for GATHER, the width of a row */
    bool accumulate;
    bool aligned_input, aligned; /* whether in[0], and the other operands, may be accessed four values at a time */
} lks_tile_op;

typedef struct {
    const lks_tile_op *ops;
    int32_t op_count, tile, capacity; /* each block takes `tile` events through all the operations */
    int32_t shared_bytes;
    bool multiplies;
    double *losses;     /* a running sum for each place in the batch */
    const float *zeros; /* as many as any convolution has channels */
} lks_tile_run;

/* Once for each device, before any launch. Fails if this build has no code for it. */
cudaError_t lks_prepare_tiles(void);
cudaError_t lks_launch_tiles(lks_launch_site site, lks_tile_run run);

/* One block's share of a weight gradient: a patch of x^T * dy, over rows [first, last). */
enum { LKS_OUTER_THREADS = 256 };
typedef struct {
    lks_matrix x, dy, weights;
    float *bias; /* NULL unless this block sums dy's columns */
    int32_t first, last;
    int32_t row, rows, column, columns; /* the patch; `rows` is 0 for the bias alone */
    lks_divisor positions;              /* of dy */
    bool aligned_x, aligned_dy, windowed;
    lks_divisor image_width, channels; /* these and the rest serve a convolution */
    lks_axis down, across;
} lks_outer_block;

cudaError_t lks_launch_outer(lks_launch_site site, const lks_outer_block *blocks, int count);

/* Batch norm. Blocks of `lanes` columns sum `parts` runs of the rows, and the last to finish adds the parts up. */
enum { LKS_NORM_THREADS = 512 };
typedef struct {
    lks_op op;
    float *space[LKS_SPACE_COUNT];
    lks_matrix a, b; /* the sums are of a and of a * b */
    lks_matrix counts;
    int32_t lanes, parts;
    double *partial;    /* [parts][2][width] */
    double *sums;       /* [2][width], then the number of values in each */
    unsigned *arrivals; /* zero, for each block of columns */
} lks_norm_job;

typedef enum { LKS_NORM_SUM = 1, LKS_NORM_APPLY = 2 } lks_norm_phase;
cudaError_t lks_launch_norm(lks_launch_site site, const lks_norm_job *job, unsigned phases);

/* One block's run of the weights. Its gradient is the gradient buffer's value plus `extras` partial sums. */
enum { LKS_UPDATE_THREADS = 256, LKS_SQUARE_BLOCKS = 128 };
typedef struct {
    int64_t offset;
    const float *extra;
    int64_t extra_stride;
    int32_t extras;
    int32_t quads; /* at most `lanes` */
    int32_t lanes; /* a power of two; the block's other threads share out the extras */
    lks_pace pace;
} lks_chunk;

typedef struct {
    const lks_chunk *chunks;
    float *gradient, *weights, *first_moment, *second_moment;
    double *squares; /* LKS_SQUARE_BLOCKS parts of the gradient's squared length, when clipping */
    int64_t size;
    lks_optimizer optimizer;
    double to_mean;
    bool apply; /* moves the weights; otherwise the partial sums are only added into the gradient */
} lks_update_job;

cudaError_t lks_launch_update(lks_launch_site site, const lks_update_job *job, int chunk_count);
cudaError_t lks_launch_square(lks_launch_site site, const lks_update_job *job);

#ifdef __cplusplus
}
#endif
#endif
