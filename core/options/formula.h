/* Width formulas, such as (N+100)*2. */
#ifndef LKS_CORE_OPTIONS_FORMULA_H
#define LKS_CORE_OPTIONS_FORMULA_H
#include "core/status.h"

/* Knows + - * / ^, brackets, sqrt and N, with no blanks. Whole literals divide as in C. It fails only on syntax, so the
 * value may be infinite or NaN. */
lks_status lks_formula_evaluate(const char *text, double n, double *value, lks_error *err);

#endif
