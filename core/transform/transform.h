/* TMVA's input transforms. A column is a variable or, counting on from the last variable, a regression target. */
#ifndef LKS_CORE_TRANSFORM_TRANSFORM_H
#define LKS_CORE_TRANSFORM_TRANSFORM_H
#include "core/status.h"

#include <stdint.h>

enum { LKS_MAX_TRANSFORMS = 16, LKS_MAX_MIXED_COLUMNS = 4096, LKS_MAX_CDF_COLUMNS = 16384, LKS_CDF_CELLS = 10000 };

typedef enum {
    LKS_TRANSFORM_NORMALISE,
    LKS_TRANSFORM_STANDARDISE, /* a Normalize whose range is the mean plus and minus one standard deviation */
    LKS_TRANSFORM_DECORRELATE,
    LKS_TRANSFORM_PCA,
    LKS_TRANSFORM_GAUSS,
    LKS_TRANSFORM_UNIFORM,
    LKS_TRANSFORM_COUNT
} lks_transform_kind;

/* Indexed by the values above and ended by NULL. */
extern const char *const lks_transform_names[];

static inline bool lks_transform_rescales(lks_transform_kind kind)
{
    return kind == LKS_TRANSFORM_NORMALISE || kind == LKS_TRANSFORM_STANDARDISE;
}

static inline bool lks_transform_mixes(lks_transform_kind kind)
{
    return kind == LKS_TRANSFORM_DECORRELATE || kind == LKS_TRANSFORM_PCA;
}

/* One column's cumulative distribution. */
typedef struct {
    int bins;
    double *edge;    /* bins + 1, rising */
    double *content; /* the distribution at each bin's centre; each is a float */
    float *sample;   /* at the centres of LKS_CDF_CELLS equal cells; see lks_cdf_sample */
} lks_cdf;

typedef struct {
    lks_transform_kind kind;
    int count;
    int *column;
    float *low, *high; /* N and S: the values that go to -1 and 1 */
    double *mean;      /* D and P: y[j] is the sum of (x[i] - mean[i]) * matrix[j * count + i]; D's mean is 0 */
    double *matrix;
    double *inverse; /* of the matrix; NULL until lks_chain_find_inverses */
    lks_cdf *cdf;    /* G and U */
} lks_transform;

/* Of N and S. */
static inline float lks_transform_scale(const lks_transform *step, int i)
{
    return (float)(1.0 / (step->high[i] - step->low[i]));
}

/* Applied first to last. Start from {}, and set the two counts. */
typedef struct {
    int variables, targets;
    int masks; /* the last variables, which no step takes; may be left 0 */
    lks_transform step[LKS_MAX_TRANSFORMS];
    int step_count;
} lks_chain;

/* Appends a step with zeroed parameters. No column comes twice. Refuses targets in D or P. */
lks_status lks_chain_add(lks_chain *chain, lks_transform_kind kind, const int *columns, int count, lks_error *err);
void lks_chain_free(lks_chain *chain);
/* How many of the first `steps` steps take targets. TMVA's Reader undoes only the first that does. */
int lks_chain_target_steps(const lks_chain *chain, int steps);
/* Takes the targets out of the last step, and the step out of the chain if that leaves it nothing. */
void lks_chain_spare_targets(lks_chain *chain);
/* Applies the first `steps` steps in place to rows `stride` floats apart. Targets follow the variables if the rows have
 * them. Threads may share a chain. */
void lks_chain_apply(const lks_chain *chain, int steps, float *rows, int64_t count, int64_t stride, bool with_targets);
/* Takes [count, chain->targets] outputs back to the targets' own units. */
void lks_chain_invert_targets(const lks_chain *chain, float *outputs, int64_t count);
lks_status lks_chain_find_inverses(lks_chain *chain, lks_error *err);
/* After that. Takes [count, chain->variables] transformed values back to the variables' own units. */
void lks_chain_invert_variables(const lks_chain *chain, float *values, int64_t count);

/* Makes room for a table of 2 bins or more. Fill its edges and contents, then call lks_cdf_sample. */
lks_status lks_cdf_allocate(lks_cdf *cdf, int bins, lks_error *err);
void lks_cdf_free(lks_cdf *cdf);
void lks_cdf_sample(lks_cdf *cdf);
/* Replaces values `stride` floats apart by the distribution there, or by the normal quantile of that. */
void lks_cdf_apply(const lks_cdf *cdf, bool gauss, float *values, int64_t count, int64_t stride);
/* Where the distribution reaches u. */
double lks_cdf_inverse(const lks_cdf *cdf, double u);

#endif
