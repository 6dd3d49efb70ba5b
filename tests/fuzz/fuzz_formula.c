/* A formula that is taken has the same value in brackets. */
#include "core/options/formula.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lks_error err = {""};
    char *text = strndup((const char *)data, size), *bracketed = nullptr;
    double value = 0, again = 0;
    lks_fuzz_require(text != nullptr && asprintf(&bracketed, "(%s)", text) > 0, "there is memory", &err);
    if (lks_fuzz_accepted(lks_formula_evaluate(text, 7, &value, &err), &err)) {
        bool taken = lks_fuzz_accepted(lks_formula_evaluate(bracketed, 7, &again, &err), &err);
        lks_fuzz_require(taken ? again == value || (isnan(again) && isnan(value))
                               : strstr(err.text, "deeply") != nullptr,
                         "brackets change nothing", &err);
    }
    free(text);
    free(bracketed);
    return 0;
}
