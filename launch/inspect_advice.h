/* Guesses data flags from a file's names and values, for a person to check. */
#ifndef LKS_LAUNCH_INSPECT_ADVICE_H
#define LKS_LAUNCH_INSPECT_ADVICE_H
#include "io/data/profile.h"

/* Prints one line of flags, quoted for a shell. */
lks_status lks_print_advice(const char *path, const lks_field_profile *fields, lks_error *err);

#endif
