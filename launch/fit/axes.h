/* The matrix of a decorrelation or a PCA, from a covariance. */
#ifndef LKS_LAUNCH_FIT_AXES_H
#define LKS_LAUNCH_FIT_AXES_H
#include "core/transform/transform.h"

/* Sets step->matrix. Reads the lower triangle of `covariance`, and overwrites all of it. */
lks_status lks_fit_axes(lks_transform *step, const double *mean, double *covariance, lks_error *err);

#endif
