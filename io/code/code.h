/* A routine as C99 source, which holds the text of the kernels that run tapes. Nothing here is collective. */
#ifndef LKS_IO_CODE_CODE_H
#define LKS_IO_CODE_CODE_H
#include "core/model.h"
#include "core/tensor/routine.h"

#include <stdio.h>

typedef struct {
    const lks_routine *routine;
    const char *name;                         /* starts each identifier, once it has been made fit for that */
    const lks_variables *variables, *outputs; /* their names, for comments; either list may be empty */
} lks_code;

/* The caller checks the stream for errors. */
void lks_code_header(const lks_code *code, FILE *out);
/* It repeats the header, and so stands alone. */
lks_status lks_code_source(const lks_code *code, FILE *out, lks_error *err);

#endif
