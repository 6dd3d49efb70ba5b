/* Models made from booking strings, and their scores. */
#ifndef LKS_TESTS_MODELS_H
#define LKS_TESTS_MODELS_H
#include "core/options/options.h"

/* A model before its options: variables v0, v1, ..., and `outputs` classes c0, ... or targets t0, ... */
lks_model lks_test_blank_model(lks_task task, int variables, int outputs);
/* Applies a booking string to a blank model. The caller frees the options and the model, whatever fails. */
lks_status lks_test_book(const char *text, lks_shape data_shape, lks_options *options, lks_model *model,
                         lks_error *err);
/* Fits the transforms to labelled rows, on one rank. */
lks_status lks_test_fit(lks_model *model, const float *rows, int64_t count, lks_error *err);
/* Final scores [count, outputs] of raw inputs. The caller frees them. */
float *lks_test_scores(const lks_model *model, lks_architecture architecture, const float *inputs, int64_t count);
/* Uniform in (0, 1), by the seed and the place alone. */
double lks_test_uniform(uint32_t seed, uint64_t place);

#endif
