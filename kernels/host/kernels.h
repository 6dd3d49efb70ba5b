/* The table of kernels that the host engine runs a plan with. */
#ifndef LKS_KERNELS_HOST_KERNELS_H
#define LKS_KERNELS_HOST_KERNELS_H
#include "core/engine.h"
#include "core/tensor/tape.h"
#include "kernels/host/fetch.h"

/* One more space: each thread's own. */
#define LKS_PRIVATE LKS_SPACE_COUNT

/* One thread of an engine. */
typedef struct lks_worker {
    alignas(64) void *space[LKS_SPACE_COUNT + 1];
    void *scratch; /* holds nothing from one kernel call to the next */
    const lks_step *step;
    const float *rows;         /* the feed's */
    const int32_t *picks;      /* NULL to take the rows in order */
    const int32_t *next_picks; /* the next step's, if it has as many; else NULL */
    int32_t row_width;
    int64_t tile_start;    /* the event that buffers in LKS_PRIVATE start with */
    bool has_same_weights; /* as in its last pass of inference */
    lks_fetcher fetcher;
    int index, count;
    const struct lks_worker *team;
    double loss, square;
} lks_worker;

typedef struct lks_kernel lks_kernel;

/* An operation, made ready to run. */
typedef struct {
    lks_op op;
    const lks_kernel *kernel;
    int64_t partial;      /* where in LKS_PRIVATE a thread keeps its share of a sum over events, in reals */
    size_t partial_bytes; /* `prepare` may change it, if `finish` is its own too */
    void *details;        /* the kernel's own, from malloc */
    bool paired;          /* its operands are rounded to BF16 */
    int run_length;       /* of the calls from this one that take an event at a time through all of them; else 0 */
    int64_t final_from;   /* after this call the gradient is final from here on; else -1 */
} lks_call;

/* What `prepare` may see and ask for. Sizes are in reals. */
typedef struct {
    const lks_call *calls;
    int call_count;
    int64_t events; /* the most in one call */
    bool tiled, scores;
    bool rounds; /* products may round their operands to BF16 */
    int threads;
    int64_t private_size, scratch_size;
} lks_setup;

/* Returns the offset of `count` zeroed reals in LKS_PRIVATE. */
int64_t lks_reserve_private(lks_setup *setup, int64_t count);

/* Any hook may be NULL. */
struct lks_kernel {
    /* Once. False if out of memory. */
    bool (*prepare)(lks_call *call, lks_setup *setup);
    /* Each thread, before its events of a pass. */
    void (*begin)(const lks_call *call, lks_worker *worker);
    /* A row-local operation on some events. CONV_FILTER adds them to its partial sum, which has the weights' gradient
     * and then the bias's as rows of out[0].stride; NORM and NORM_GRAD to theirs, two rows of `width` doubles and the
     * number of values in each sum. */
    void (*events)(const lks_call *call, lks_worker *worker, int64_t first, int64_t last);
    /* Each thread's share of the outputs, once all threads have done their events. For NORM and NORM_GRAD, thread 0
     * alone, with the whole sums in its partial ones. */
    void (*finish)(const lks_call *call, lks_worker *worker);
};

/* A run of the weights to update. */
typedef struct {
    const lks_optimizer *optimizer;
    lks_parts parts;
    double scale;
    lks_pace pace;
    int64_t first, last; /* multiples of LKS_ALIGN */
} lks_update_job;

typedef struct {
    const char *name;
    lks_precision precision; /* FP32, FP64, or BF16: stored as FP32, and rounded in products while training */
    int64_t cache_size;      /* reals of activations to keep in it, as kernels/host/tiling.h says; 0 not to try */
    lks_kernel kernel[LKS_OP_KIND_COUNT];
    lks_kernel outer_by_tiles; /* OUTER with a partial sum like CONV_FILTER's; needed with a cache_size */
    /* Unless NULL, may name a kernel that suits a call better than its own. */
    const lks_kernel *(*choose)(const lks_call *call, const lks_setup *setup);
    void (*update)(const lks_update_job *job, lks_worker *worker);
    /* The squared length of the sum of the parts. */
    double (*square)(lks_parts parts, int64_t first, int64_t last);
    lks_tape_runner *tape_runner; /* in the tuned FP32 tables alone */
} lks_kernels;

static inline double *lks_partial_sums(const lks_call *call, const lks_worker *worker, lks_precision precision)
{
    return (double *)((char *)worker->space[LKS_PRIVATE] + (size_t)call->partial * lks_real_size(precision));
}

#endif
