/* lockstep's C API. docs/api.md has the manual and examples.
 *
 * A call that fails returns a status other than LKS_OK and leaves a message for lks_last_error. The library neither
 * prints nor exits, except to end an MPI job in which a rank is lost. A handle serves one thread at a time; separate
 * handles may work in separate threads. "Collective" calls come from all ranks of the handle, in the same order. */
#ifndef LOCKSTEP_H
#define LOCKSTEP_H
#include "lockstep_status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As "1.2.3". */
const char *lks_version(void);
/* The message of this thread's last failure. */
const char *lks_last_error(void);

/* ---- Ranks. Wherever ranks are asked for, NULL is this process alone, with no MPI call made. ---- */

typedef struct lks_ranks lks_ranks;

/* Collective. The ranks of a copy of the MPI_Comm that `communicator` points to. */
lks_status lks_ranks_from_mpi(const void *communicator, lks_ranks **out);
/* Collective, once in a process that does not use MPI itself. Starts MPI under mpirun or srun, and else is one rank.
 * Uses SIGALRM while MPI starts and ends. */
lks_status lks_ranks_from_launcher(lks_ranks **out);
/* Collective. Ends MPI if lks_ranks_from_launcher started it. Accepts NULL. */
void lks_ranks_destroy(lks_ranks *ranks);
/* A rank that keeps the others waiting for longer ends the job. The default is 300. Networks take it when they take the
 * ranks. */
lks_status lks_ranks_set_deadline(lks_ranks *ranks, double seconds);
int lks_ranks_rank(const lks_ranks *ranks);
int lks_ranks_count(const lks_ranks *ranks);
/* Collective. All ranks get the status and the message of the lowest one that has failed, or LKS_OK. */
lks_status lks_ranks_agree(lks_ranks *ranks, lks_status status, const char *message);

/* ---- Networks ---- */

typedef struct lks_network lks_network;

/* Events in the caller's memory, row by row. */
typedef struct {
    int64_t count;
    /* An event's values are each input's in turn, then for each masked input one for each row: 0 if it is padding. */
    const float *inputs;
    int64_t input_width;
    /* The class index (binary: 1 for signal), or the targets. Not read for an autoencoder, or to predict. */
    const float *labels;
    int64_t label_width;
    const float *weights; /* NULL if all are 1 */
} lks_events;

/* HDF5 files, chosen as by the flags of the same names. Lists end with NULL. All but `data` may be NULL. */
typedef struct {
    const char *const *data, *const *validation, *const *x, *const *mask;
    const char *y, *labels, *w;
} lks_file_set;

/* Building: create, add inputs, add layers, compile. A loaded network is compiled. */

/* `task` is "binary" with 1 output, "multiclass" or "regression" with one for each class or target, or "autoencoder"
 * with 0. */
lks_status lks_network_create(const char *task, int outputs, lks_network **out);
/* One event's shape: [width], [time, feature] or [channel, row, column]. A sole unmasked input needs no name. */
lks_status lks_network_add_input(lks_network *network, const char *name, int axes, const int64_t *shape, bool masked);
/* Appends one layer or more, written as in Layout, and infers their shapes. */
lks_status lks_network_add_layers(lks_network *network, const char *layout);
/* `options` is a booking string, or NULL. `metric` is "accuracy", "auc", "rmse" or NULL. The first call draws the
 * weights. A later one keeps them and the options that it does not name, and starts a fresh optimiser. */
lks_status lks_network_compile(lks_network *network, const char *options, const char *metric, bool shuffle);

lks_status lks_network_load(const char *path, lks_network **out);
/* As TMVA XML, in float32, atomically. */
lks_status lks_network_save(lks_network *network, const char *path, bool overwrite);
/* With its options, multipliers and optimiser state, but without its ranks and callback. */
lks_status lks_network_clone(lks_network *network, lks_network **out);
/* Collective. Cancels and awaits any background training. Accepts NULL, and fails only inside another call. */
lks_status lks_network_destroy(lks_network *network);

/* Where it runs. A failure leaves the network where it was. */

/* "CPU", "GPU" or "REFERENCE". */
lks_status lks_network_move(lks_network *network, const char *architecture);
/* "FP32", "FP64", "TF32" or "BF16". */
lks_status lks_network_set_precision(lks_network *network, const char *precision);
/* 0, the default, takes as many of the rank's cores as the work can use. */
lks_status lks_network_set_threads(lks_network *network, int threads);
/* Collective, over the old ranks and the new. The network keeps a copy. Training starts from rank 0's weights. */
lks_status lks_network_set_ranks(lks_network *network, lks_ranks *ranks);

/* What it holds. */

typedef struct {
    const char *task;
    int64_t input_width, label_width;
    int64_t score_width, output_width; /* of lks_network_predict and of lks_network_forward */
    int layer_count, parameter_count;
    uint64_t seed;
    char engine[160]; /* such as "CPU (AVX-512), FP32, 2 threads"; empty until it is compiled */
} lks_network_spec;

typedef struct {
    char layout[1024];
    int axes;
    int64_t shape[3]; /* of its output for one event */
} lks_layer_spec;

typedef struct {
    char name[128]; /* the layer's name or number, a dot, and what it is: "0.weights" */
    int64_t rows, columns;
    bool trained; /* not so a running statistic, or the transpose of tied weights */
    double rate_multiplier, decay_multiplier;
} lks_parameter_spec;

lks_status lks_network_describe(lks_network *network, lks_network_spec *spec);
lks_status lks_network_describe_layer(lks_network *network, int index, lks_layer_spec *spec);
lks_status lks_network_describe_parameter(lks_network *network, int index, lks_parameter_spec *spec);
/* Row by row. `size` is rows times columns. */
lks_status lks_network_get_values(lks_network *network, const char *name, double *values, int64_t size);
lks_status lks_network_set_values(lks_network *network, const char *name, const double *values, int64_t size);
/* Of the last lks_network_backward or lks_network_train_batch, before penalties and clipping. */
lks_status lks_network_get_gradient(lks_network *network, const char *name, double *gradient, int64_t size);
/* Factors on the learning rate, where 0 freezes, and on weight decay. A layer's name or number alone stands for all its
 * parameters. The gates of a recurrent layer share theirs. */
lks_status lks_network_set_multipliers(lks_network *network, const char *name, double rate, double decay);

/* Training through TrainingStrategy. It leaves the network with the weights of the best validation. */

typedef struct {
    int phase; /* from 1, like the epoch */
    int64_t epoch;
    double train_loss;
    double validation_loss, metric, events_per_second; /* NaN in an epoch that is not validated */
    bool best;
} lks_epoch;

/* Called on every rank, from the thread that trains. Of the network's functions it may call lks_network_cancel. */
typedef void (*lks_epoch_callback)(void *context, const lks_epoch *epoch);

lks_status lks_network_on_epoch(lks_network *network, lks_epoch_callback callback, void *context);
/* Collective, with the same events on every rank. With no `validation`, ValidationSize splits it off. */
lks_status lks_network_train(lks_network *network, const lks_events *events, const lks_events *validation);
lks_status lks_network_train_files(lks_network *network, const lks_file_set *files);
/* The same on a new thread. Until lks_network_join, keep all that the arguments point to, and make no other call on the
 * network than lks_network_cancel. */
lks_status lks_network_start(lks_network *network, const lks_events *events, const lks_events *validation);
lks_status lks_network_start_files(lks_network *network, const lks_file_set *files);
/* From any thread, on any one rank. Training under way soon ends as LKS_UNFINISHED. */
lks_status lks_network_cancel(lks_network *network);
/* Waits, and returns how the training ended. */
lks_status lks_network_join(lks_network *network);

/* Training step by step, with the optimiser of the first phase that trains the whole net. */

/* Fits VarTransform anew. Collective, with each rank's own events. lks_network_train fits it by itself. */
lks_status lks_network_fit_transforms(lks_network *network, const lks_events *events);
/* Collective: the batch is all ranks' events together, and a rank may have none. One step on their mean weighted loss,
 * which `loss` gets unless it is NULL. */
lks_status lks_network_train_batch(lks_network *network, const lks_events *batch, double *loss);
lks_status lks_network_set_learning_rate(lks_network *network, double rate);
/* The last layer's outputs, before any sigmoid, softmax or inverse transform. `size` is count times output_width. */
lks_status lks_network_forward(lks_network *network, const lks_events *batch, float *outputs, int64_t size);
/* From the gradient of the last lks_network_forward's outputs to that of the parameters. With `update` it is
 * collective, and the optimiser takes a step. */
lks_status lks_network_backward(lks_network *network, const float *gradient, int64_t size, bool update);

/* Scoring, of any number of events, on this rank alone. */

/* `size` is count times score_width. A call for one event on the CPU allocates nothing, unless it is the first since
 * lks_network_set_values or a single step. */
lks_status lks_network_predict(lks_network *network, const lks_events *events, float *scores, int64_t size);
/* Weighted means. Either may be NULL. With no metric compiled, that is NaN. */
lks_status lks_network_evaluate(lks_network *network, const lks_events *events, double *loss, double *metric);

/* ---- Tools: the jobs on files that the `lockstep` program offers, such as train, predict and shard. ---- */

typedef struct lks_tool lks_tool;

typedef struct {
    const char *name, *summary;
    const char *usage;    /* what follows the name on a command line */
    const char *examples; /* lines, each ended by a newline */
    int flag_count;
    bool stoppable; /* it asks its listener whether to stop */
} lks_tool_spec;

typedef enum { LKS_TAKES_NOTHING, LKS_TAKES_ONE, LKS_TAKES_MANY } lks_flag_arity;

typedef struct {
    const char *name; /* with its dashes */
    const char *group, *help;
    const char *value;          /* such as "FILE..."; NULL if it takes nothing, or one of `choices` */
    const char *const *choices; /* NULL, or ended by NULL */
    lks_flag_arity arity;
} lks_flag_spec;

/* Called from the thread that runs the tool. Each may be NULL. */
typedef struct {
    void *context;
    /* The tool's report, in lines. Only rank 0 has any. */
    void (*text)(void *context, const char *text, size_t size);
    /* A few times a second in long work, and with no activity when that pauses. `seconds_left` is NaN at first. */
    void (*progress)(void *context, const char *activity, double fraction, double seconds_left);
    /* Asked every few milliseconds. Returning a cause, such as "SIGTERM", makes the tool save and end as
     * LKS_UNFINISHED. While it still reads its data `can_save` is false, and the answer is not used. */
    const char *(*stop)(void *context, bool can_save);
} lks_listener;

/* Counts from 0, and gives NULL past the last. */
const char *lks_tool_name(int index);
lks_status lks_tool_describe(const char *name, lks_tool_spec *spec);
lks_status lks_tool_describe_flag(const char *name, int index, lks_flag_spec *spec);
lks_status lks_tool_find_flag(const char *name, const char *flag, lks_flag_spec *spec);

/* A time limit counts from this call. */
lks_status lks_tool_create(const char *name, lks_tool **out);
/* Gives a flag one value, which is copied: NULL if it takes nothing. With no flag the value is an operand. */
lks_status lks_tool_set(lks_tool *tool, const char *flag, const char *value);
/* Collective. `listener` may be NULL. */
lks_status lks_tool_run(lks_tool *tool, lks_ranks *ranks, const lks_listener *listener);
/* Accepts NULL. */
void lks_tool_destroy(lks_tool *tool);

#ifdef __cplusplus
}
#endif
#endif
