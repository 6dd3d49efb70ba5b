/* Options that are taken resolve to a record, which resolves to itself. */
#include "core/options/options.h"
#include "tests/fuzz/fuzz.h"

enum { VARIABLES = 12 };

/* The task goes by the text's length. */
static lks_model blank_model(size_t size, lks_error *err)
{
    lks_model model = {.task = (lks_task)(size % LKS_TASK_COUNT)};
    bool made = true;
    for (int i = 0; i < VARIABLES; i++)
        made &= lks_variables_add(&model.variables, (char[]){(char)('a' + i), '\0'}, err) == LKS_OK;
    for (int i = 0; i < 2; i++)
        made &= (model.task == LKS_REGRESSION ? lks_variables_add(&model.targets, i ? "y" : "z", err)
                                              : lks_model_add_class(&model, i ? "y" : "z", err)) == LKS_OK;
    lks_fuzz_require(made, "there is memory", err);
    return model;
}

static void check_record(const lks_model *model, size_t size, lks_error *err)
{
    lks_options options;
    lks_model again = blank_model(size, err);
    bool same = lks_options_init(&options, err) == LKS_OK;
    for (int i = 0; i < model->options.count && same; i++) {
        char *item = nullptr;
        same = asprintf(&item, "%s=%s", model->options.item[i].key, model->options.item[i].value) > 0 &&
               lks_options_apply(&options, item, err) == LKS_OK;
        free(item);
    }
    same = same && lks_options_build(&options, (lks_shape){1, {VARIABLES}}, &again, err) == LKS_OK;
    for (int i = 0; i < model->options.count && same; i++)
        same = strcmp(model->options.item[i].value, again.options.item[i].value) == 0;
    lks_fuzz_require(same, "the record resolves to itself", err);
    lks_options_free(&options);
    lks_model_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lks_error err = {""};
    lks_options options;
    lks_model model = blank_model(size, &err);
    if (lks_fuzz_accepted(lks_options_init(&options, &err), &err) &&
        lks_fuzz_accepted(lks_options_apply_file(&options, (const char *)data, size, &err), &err) &&
        lks_fuzz_accepted(lks_options_build(&options, (lks_shape){2, {4, 3}}, &model, &err), &err))
        check_record(&model, size, &err);
    lks_options_free(&options);
    lks_model_free(&model);
    return 0;
}
