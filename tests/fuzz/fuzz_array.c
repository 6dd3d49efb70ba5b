/* An NPY or IDX file that is taken gives the rows of its header. */
#include "io/shard/array.h"
#include "tests/fuzz/converted.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lks_conversion c;
    lks_array array;
    lks_conversion_begin(&c, data, size);
    if (lks_fuzz_accepted(lks_array_open(&c.input, &array, &c.err), &c.err) &&
        lks_fuzz_accepted(lks_array_copy(&c.input, &array, "x", &c.writer, &c.err), &c.err))
        lks_fuzz_require(lks_conversion_rows(&c, "x") == array.rows, "all rows are copied", &c.err);
    lks_h5_close(&array.spec.type);
    lks_conversion_end(&c);
    return 0;
}
