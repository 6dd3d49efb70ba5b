/* An optimiser's settings, and what one training step needs to know. */
#ifndef LKS_CORE_OPTIMIZER_H
#define LKS_CORE_OPTIMIZER_H
#include "core/kinds.h"

#include <stdint.h>

typedef struct {
    lks_method method;
    double first_decay;  /* Momentum of SGD and RMSPROP; beta1 of ADAM */
    double second_decay; /* beta2 of ADAM; rho of RMSPROP and ADADELTA */
    double epsilon;
    lks_penalty penalty;
    double weight_decay;    /* the penalty's factor */
    double decoupled_decay; /* regularised weights shrink by this times the learning rate each step */
    double clip_norm;       /* limit on the length of the whole mean gradient, before penalties; 0 for none */
} lks_optimizer;

/* Plain data, so that a device can hold a table of them. */
typedef struct {
    int32_t rows;        /* on this rank; may be 0 */
    int32_t first;       /* place of this rank's first row in the global batch */
    int32_t global_rows; /* at least 1 */
    uint32_t dropout_key[2];
    double events_seen; /* global rows since the last validation, for batch norm's running statistics */
    double rate;        /* with ADAM's bias correction */
    double shrink;      /* decoupled decay: regularised weights lose this fraction */
} lks_step;

/* Sets the key, rate and shrink of step `number` of a phase, counted from 1. */
void lks_step_schedule(lks_step *step, const lks_optimizer *optimizer, double learning_rate, uint64_t seed, int phase,
                       int64_t number);

#endif
