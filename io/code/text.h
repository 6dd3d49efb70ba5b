/* What the header and the source share. A model's names reach either only through these. */
#ifndef LKS_IO_CODE_TEXT_H
#define LKS_IO_CODE_TEXT_H
#include "io/code/code.h"

typedef struct {
    char text[96];
} lks_identifier;

lks_identifier lks_code_prefix(const lks_code *code);
/* Of an input or, counting on, an output. */
lks_identifier lks_code_port(const lks_tape *tape, int index);
/* The values that it has for each of `events`. */
int64_t lks_code_port_size(const lks_tape *tape, int index, int64_t events);
/* Prints each input and output as a parameter, followed by a comma. */
void lks_code_parameters(const lks_tape *tape, FILE *out);
/* Prints text that cannot end or bend a comment. */
void lks_code_remark(const char *text, FILE *out);

#endif
