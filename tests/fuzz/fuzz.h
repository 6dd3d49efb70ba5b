/* Each fuzz_NAME.c defines this, and has its starting inputs in seeds/NAME. It aborts where a property fails. */
#ifndef LKS_TESTS_FUZZ_H
#define LKS_TESTS_FUZZ_H
#include "core/status.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void lks_fuzz_require(bool holds, const char *property, const lks_error *err)
{
    if (!holds) {
        fprintf(stderr, "does not hold: %s\nlast message: %s\n", property, err->text);
        abort();
    }
}

/* Whether the input was taken. A refusal must blame the input, and say why. */
static inline bool lks_fuzz_accepted(lks_status status, const lks_error *err)
{
    lks_fuzz_require(status == LKS_OK || (status == LKS_ERR_INPUT && err->text[0] != '\0'), "a refusal has a cause",
                     err);
    return status == LKS_OK;
}

#endif
