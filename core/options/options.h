/* TMVA's booking strings, and our additions to them. Nothing here is collective.
 *
 * Call lks_options_init, apply strings and files in order, then lks_options_build once the data is known. */
#ifndef LKS_CORE_OPTIONS_OPTIONS_H
#define LKS_CORE_OPTIONS_OPTIONS_H
#include "core/model.h"
#include "core/optimizer.h"

enum { LKS_MAX_OPTIONS_BYTES = 1 << 20, LKS_MAX_PHASES = 256, LKS_MAX_BATCH_SIZE = 1 << 24 };

enum { LKS_EACH_LAYER = -1 };

typedef enum { LKS_NORM_NONE, LKS_NORM_NUM_EVENTS, LKS_NORM_EQUAL_NUM_EVENTS } lks_norm_mode;
typedef enum { LKS_RATE_CONSTANT, LKS_RATE_COSINE, LKS_RATE_PLATEAU } lks_rate_schedule;
typedef enum { LKS_QUIET, LKS_NORMAL, LKS_VERBOSE } lks_verbosity;

/* One part of TrainingStrategy. */
typedef struct {
    double learning_rate;
    int32_t batch_size, max_epochs, test_repetitions, convergence_steps;
    lks_optimizer optimizer; /* with Regularization, WeightDecay, DecoupledDecay and ClipNorm */
    double *dropout;         /* as in lks_plan_config; no longer than the net after lks_options_build */
    int dropout_count;
    double warmup_epochs;       /* WarmupEpochs: the rate rises linearly from 0 for this long; may be a fraction */
    lks_rate_schedule schedule; /* Schedule */
    double min_learning_rate;   /* MinLearningRate: where the cosine ends, and the floor of the plateau's cuts */
    double plateau_factor;      /* PlateauFactor: multiplies the rate after... */
    int32_t plateau_epochs;     /* PlateauEpochs: ...this many epochs with no better validation loss */
    int pretrained; /* Pretrain: the layer that is trained alone, from 1, or 0; never LKS_EACH_LAYER once built */
} lks_phase;

typedef struct {
    lks_phase *phase;
    int phase_count;
    lks_loss loss; /* final after lks_options_build */
    lks_init init;
    uint64_t seed;              /* 0 asks for a drawn one: store that here, below 2^53, before lks_options_build */
    double validation_fraction; /* ValidationSize; exactly one of the two is above 0 */
    int64_t validation_count;
    lks_architecture architecture;
    lks_precision precision;
    lks_norm_mode norm_mode;
    bool ignore_negative_weights;
    bool local_norm;         /* BatchNormStatistics=PerRank */
    bool bf16_wire;          /* WirePrecision=BF16 */
    int32_t local_steps;     /* LocalSteps: steps between averagings; 1 averages every gradient */
    double corruption;       /* CorruptionLevel */
    bool tied;               /* TiedWeights */
    lks_verbosity verbosity; /* from V and VerbosityLevel */
    bool help;               /* H: print lks_options_help */
    lks_pairs notes;         /* the values are sentences to print before training; complete after lks_options_build */

    /* The rest is the parser's own. */
    char *layout, *transforms;
    lks_shape input;        /* no axes: take the data's */
    bool layout_unfinished; /* more layers may follow, so the last need not give the outputs */
    bool loss_given, verbose, wants_pdfs;
    int verbosity_level;
} lks_options;

/* Sets the defaults. Call lks_options_free afterwards, whatever fails. */
lks_status lks_options_init(lks_options *options, lks_error *err);
/* Less the notes. Free the copy, whatever fails. */
lks_status lks_options_copy(const lks_options *options, lks_options *copy, lks_error *err);
void lks_options_free(lks_options *options);
/* A later option replaces an earlier one. Checks all that can be checked without the data. */
lks_status lks_options_apply(lks_options *options, const char *text, lks_error *err);
/* The same for a file's bytes, which may hold # comments. The caller puts the file's name before an error. */
lks_status lks_options_apply_file(lks_options *options, const char *bytes, size_t size, lks_error *err);

/* Settles what depends on the task and the data. The model comes with its task, variables, and classes or targets. It
 * gains its net (zeroed: call lks_net_initialise), loss, unfitted transforms and the record of these options.
 * `data_shape` is one event's, for when InputLayout is left out. */
lks_status lks_options_build(lks_options *options, lks_shape data_shape, lks_model *model, lks_error *err);

/* Once the variables' ranges are known: checks that an autoencoder's outputs can reach its inputs. */
lks_status lks_options_check_reach(lks_options *options, const lks_model *model, lks_error *err);

/* After lks_options_build. Adds each option with its resolved value, and the keys of phase P, from 1, as
 * "TrainingStrategy.P.MaxEpochs". Equal settings give equal texts, however they were typed. */
lks_status lks_options_describe(const lks_options *options, lks_pairs *pairs, lks_error *err);
/* A short reference of all options, in lines. */
extern const char lks_options_help[];

#endif
