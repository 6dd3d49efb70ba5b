/* The closed lists that options, files and kernels share. */
#ifndef LKS_CORE_KINDS_H
#define LKS_CORE_KINDS_H

/* The values are TMVA's ActivationFunction codes. */
typedef enum {
    LKS_LINEAR,
    LKS_RELU,
    LKS_SIGMOID,
    LKS_TANH,
    LKS_SYMMRELU,
    LKS_SOFTSIGN,
    LKS_GAUSS,
    LKS_FTANH,
    LKS_ACTIVATION_COUNT
} lks_activation;

typedef enum { LKS_MEAN, LKS_SUM, LKS_SUMSQUARE, LKS_PROD, LKS_MAX, LKS_REDUCTION_COUNT } lks_reduction;
/* The last has no name and no value: a row's regression targets are the gradient of its outputs, which like any
 * loss is weighted and then divided by their number. */
typedef enum { LKS_CROSSENTROPY, LKS_SUMOFSQUARES, LKS_MUTUALEXCLUSIVE, LKS_GIVEN_GRADIENT } lks_loss;

typedef enum {
    LKS_INIT_XAVIER,
    LKS_INIT_XAVIERUNIFORM,
    LKS_INIT_GAUSS,
    LKS_INIT_UNIFORM,
    LKS_INIT_IDENTITY,
    LKS_INIT_ZERO,
    LKS_INIT_COUNT
} lks_init;

typedef enum { LKS_SGD, LKS_ADAM, LKS_ADAGRAD, LKS_RMSPROP, LKS_ADADELTA, LKS_METHOD_COUNT } lks_method;
typedef enum { LKS_NO_PENALTY, LKS_L1, LKS_L2, LKS_PENALTY_COUNT } lks_penalty;
typedef enum { LKS_BINARY, LKS_MULTICLASS, LKS_REGRESSION, LKS_AUTOENCODER, LKS_TASK_COUNT } lks_task;
typedef enum { LKS_FP32, LKS_FP64, LKS_TF32, LKS_BF16, LKS_PRECISION_COUNT } lks_precision;
typedef enum { LKS_CPU, LKS_GPU, LKS_REFERENCE, LKS_ARCHITECTURE_COUNT } lks_architecture;

/* Factors on one parameter's learning rate, and on its penalty and decoupled decay. */
typedef struct {
    double rate, decay;
} lks_pace;

/* Names as users type them, indexed by the values above and ended by NULL. */
extern const char *const lks_activation_names[];
extern const char *const lks_reduction_names[];
extern const char *const lks_loss_names[];
extern const char *const lks_init_names[];
extern const char *const lks_method_names[];
extern const char *const lks_penalty_names[];
extern const char *const lks_task_names[];
extern const char *const lks_precision_names[];
extern const char *const lks_architecture_names[];

#endif
