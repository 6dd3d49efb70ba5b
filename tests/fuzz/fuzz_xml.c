/* A weight file is refused with a line, or gives a model that can be used, and written and read again unchanged. */
#include "io/xml/xml.h"
#include "tests/fuzz/fuzz.h"

static void use(const lks_model *model, lks_error *err)
{
    float *row = calloc((size_t)lks_model_row_width(model, true) + (size_t)lks_model_outputs(model), sizeof *row);
    lks_fuzz_require(row != nullptr, "there is memory", err);
    lks_model_prepare(model, row, 1, true);
    lks_model_finish(model, row, 1);
    free(row);
}

static void check_round_trip(const lks_model *model, lks_error *err)
{
    char *first = nullptr, *second = nullptr;
    size_t size = 0;
    lks_model again;
    /* A batch norm's stand-in may overflow, which the writer refuses. */
    if (lks_xml_format(model, &first, &size, err) != LKS_OK)
        return;
    lks_fuzz_require(lks_xml_parse(first, size, "again", &again, err) == LKS_OK, "what is written can be read", err);
    lks_fuzz_require(lks_xml_format(&again, &second, &size, err) == LKS_OK, "it can be written again", err);
    lks_fuzz_require(strcmp(strstr(first, "<Transformations"), strstr(second, "<Transformations")) == 0,
                     "the transforms and the net are unchanged", err);
    lks_model_free(&again);
    free(first);
    free(second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lks_error err = {""};
    lks_model model;
    if (lks_fuzz_accepted(lks_xml_parse((const char *)data, size, "file", &model, &err), &err)) {
        use(&model, &err);
        check_round_trip(&model, &err);
    } else {
        lks_fuzz_require(strncmp(err.text, "file: line ", strlen("file: line ")) == 0, "a refusal has a line", &err);
    }
    lks_model_free(&model);
    return 0;
}
