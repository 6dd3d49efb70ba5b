/* An ONNX file is refused with its name, or gives a routine that can be run and written as C. */
#include "io/code/code.h"
#include "io/onnx/onnx.h"
#include "tests/fuzz/fuzz.h"

/* The product's limits allow graphs that take minutes, so a graph must first keep within smaller ones. */
static lks_status try_small(const lks_onnx *onnx, int64_t events, lks_error *err)
{
    enum { MOST_VALUES = 1 << 17 };
    const lks_onnx_facts *facts = lks_onnx_describe(onnx);
    lks_onnx_input *inputs = calloc((size_t)facts->input_count + 1, sizeof *inputs);
    lks_fuzz_require(inputs != nullptr, "there is memory", err);
    for (int i = 0; i < facts->input_count; i++) {
        inputs[i] = facts->input[i];
        inputs[i].rank = inputs[i].rank == LKS_ANY_RANK ? 0 : inputs[i].rank;
        for (int axis = 0; axis < inputs[i].rank; axis++) {
            if (inputs[i].dim[axis] == LKS_FREE_SIZE || (axis == 0 && inputs[i].dim[axis] == 1))
                inputs[i].dim[axis] = events;
        }
    }
    lks_tape tape = {.budget = 4 * MOST_VALUES, .most_operations = 4 * MOST_VALUES};
    lks_status status = lks_onnx_record(onnx, inputs, &tape, err);
    for (int b = 0; status == LKS_OK && b < tape.buffer_count; b++) {
        if (tape.buffer[b].size > MOST_VALUES)
            status = lks_fail(err, LKS_ERR_INPUT, "file: too large");
    }
    lks_tape_free(&tape);
    free(inputs);
    return status;
}

/* Preparing a routine runs it. */
static lks_status use(const lks_onnx *onnx, lks_routine *routine, lks_model *model, lks_error *err)
{
    LKS_TRY(try_small(onnx, 1, err));
    LKS_TRY(try_small(onnx, 3, err));
    LKS_TRY(lks_onnx_prepare(onnx, lks_call_plainly, routine, err));
    lks_status status = lks_onnx_outline(onnx, routine, model, err);
    FILE *nowhere = fopen("/dev/null", "w");
    lks_code code = {routine, "net", &model->variables, &model->targets};
    lks_fuzz_require(nowhere && lks_code_source(&code, nowhere, err) == LKS_OK, "a routine can be written", err);
    fclose(nowhere);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lks_error err = {""};
    lks_onnx *onnx;
    lks_routine routine = {};
    lks_model model = {};
    lks_status status = lks_onnx_parse(data, size, "file", &onnx, &err);
    if (!lks_fuzz_accepted(status == LKS_OK ? use(onnx, &routine, &model, &err) : status, &err))
        lks_fuzz_require(strncmp(err.text, "file", strlen("file")) == 0, "a refusal names the file", &err);
    lks_model_free(&model);
    lks_routine_free(&routine);
    lks_onnx_free(onnx);
    return 0;
}
