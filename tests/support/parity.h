/* Compares a back end with the reference in double. */
#ifndef LKS_TESTS_PARITY_H
#define LKS_TESTS_PARITY_H
#include "kernels/host/kernels.h"
#include "tests/support/cases.h"

/* An engine holding the fixture's parameters. */
lks_engine *lks_fixture_engine(const lks_fixture *fixture, const lks_engine_config *config);
/* Trains on step 0, 1 or 2 (the short one) of the fixture's rows, and returns the summed loss. */
double lks_fixture_step(const lks_fixture *fixture, lks_engine *engine, const lks_optimizer *optimizer, double rate,
                        int step);

/* Infers, trains three steps by the config's optimiser and infers again. Outputs, losses, weights, moments and running
 * statistics must be within `tolerance` of the reference's, relative to the largest of their kind. With SGD the first
 * moment is a sum of the gradients. */
void lks_assert_parity(const lks_case *sample, const lks_engine_config *config, double tolerance);
/* The same for a host engine with these kernels. */
void lks_assert_kernel_parity(const lks_case *sample, const lks_engine_config *config, const lks_kernels *kernels,
                              double tolerance);

#endif
