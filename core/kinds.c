#include "core/kinds.h"

#include <stddef.h>

const char *const lks_activation_names[] = {"LINEAR",   "RELU",  "SIGMOID", "TANH", "SYMMRELU",
                                            "SOFTSIGN", "GAUSS", "FTANH",   nullptr};
const char *const lks_loss_names[] = {"CROSSENTROPY", "SUMOFSQUARES", "MUTUALEXCLUSIVE", nullptr};
const char *const lks_init_names[] = {"XAVIER", "XAVIERUNIFORM", "GAUSS", "UNIFORM", "IDENTITY", "ZERO", nullptr};
const char *const lks_method_names[] = {"SGD", "ADAM", "ADAGRAD", "RMSPROP", "ADADELTA", nullptr};
const char *const lks_penalty_names[] = {"None", "L1", "L2", nullptr};
const char *const lks_task_names[] = {"binary", "multiclass", "regression", "autoencoder", nullptr};
const char *const lks_precision_names[] = {"FP32", "FP64", "TF32", "BF16", nullptr};
const char *const lks_architecture_names[] = {"CPU", "GPU", "REFERENCE", nullptr};
const char *const lks_reduction_names[] = {"MEAN", "SUM", "SUMSQUARE", "PROD", "MAX", nullptr};
