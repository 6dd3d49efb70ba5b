/* A table that is taken gives as many labels as inputs, and no more rows than it has lines. */
#include "core/util.h"
#include "io/shard/table.h"
#include "tests/fuzz/converted.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const lks_selectors flags[] = {{.y = "0"},
                                          {.y = nullptr},
                                          {.y = "-1", .labels = "s=signal,b=other,0=other,1=signal"},
                                          {.x = {"1:3"}, .y = "0", .w = "3"}};
    lks_table_config config = {.selectors = flags[size % LKS_COUNT(flags)]};
    lks_conversion c;
    lks_conversion_begin(&c, data, size);
    if (lks_fuzz_accepted(lks_table_copy(&c.input, &config, &c.writer, &c.err), &c.err)) {
        int64_t rows = lks_conversion_rows(&c, "x"), lines = 1;
        for (size_t i = 0; i < size; i++)
            lines += data[i] == '\n' || data[i] == '\r';
        lks_fuzz_require(rows >= 0 && rows == lks_conversion_rows(&c, "y"), "each row has a label", &c.err);
        lks_fuzz_require(rows <= lines || !gzdirect(c.input.file), "no row is made up", &c.err);
    }
    lks_conversion_end(&c);
    return 0;
}
