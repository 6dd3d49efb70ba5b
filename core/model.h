/* A model: a net with all that turns raw inputs into final scores. Nothing here is collective. */
#ifndef LKS_CORE_MODEL_H
#define LKS_CORE_MODEL_H
#include "core/net.h"
#include "core/pairs.h"
#include "core/transform/transform.h"

/* An input, spectator or target, as TMVA describes it. */
typedef struct {
    char *expression; /* its name; the entries of one TMVA array share it */
    char *label, *title, *unit, *internal, *type;
    double min, max;
} lks_variable;

typedef struct {
    lks_variable *item;
    int count;
} lks_variables;

/* Start from {}. The model owns all that it points to. */
typedef struct {
    lks_task task;
    lks_loss loss;
    lks_net net; /* its last layer's outputs are raw: lks_model_finish makes scores of them */
    lks_variables variables, spectators, targets;
    char **classes; /* by the label in a row, so a binary model's signal is entry 1; only classifiers store any */
    int class_count;
    lks_chain transforms;
    lks_pairs info;    /* free entries, kept in the file's GeneralInfo; ours start with "lockstep." */
    lks_pairs options; /* the options that TMVA knows, for the record */
    /* The rest is only a record too, of the first phase. */
    lks_init init;
    lks_penalty penalty;
    double weight_decay;
    int32_t batch_size;
} lks_model;

/* Appends a float variable whose texts are all `name`. lks_fit_transforms sets its range. */
lks_status lks_variables_add(lks_variables *list, const char *name, lks_error *err);
/* Appends a copy. */
lks_status lks_variables_add_copy(lks_variables *list, const lks_variable *variable, lks_error *err);
lks_status lks_model_add_class(lks_model *model, const char *name, lks_error *err);
/* Free the copy, whatever fails. */
lks_status lks_model_copy(const lks_model *model, lks_model *copy, lks_error *err);
void lks_model_free(lks_model *model);

/* A variable or, counting on, a target. */
const lks_variable *lks_model_column(const lks_model *model, int column);
/* Of the net: 1, or the number of classes or targets, or of an autoencoder's variables. */
int lks_model_outputs(const lks_model *model);
/* An event's final scores: as many, but an autoencoder has one. */
int lks_model_scores(const lks_model *model);
const char *lks_model_score_name(const lks_model *model, int k);
/* Floats in a row as core/plan.h lays it out. */
int lks_model_row_width(const lks_model *model, bool labelled);
/* Turns raw rows into the net's rows, in place: inputs, and regression targets if labelled. Threads may share a model.
 */
void lks_model_prepare(const lks_model *model, float *rows, int64_t count, bool labelled);
/* Turns the net's [count, outputs] into final scores, in place: sigmoid, softmax, or targets in their own units.
 * An autoencoder gets the reconstruction of its prepared row; core/autoencoder.h makes a score of that. */
void lks_model_finish(const lks_model *model, float *outputs, int64_t count);

#endif
