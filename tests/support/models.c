#include "tests/support/models.h"

#include "core/random.h"
#include "kernels/backends.h"
#include "launch/fit/fit.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

lks_model lks_test_blank_model(lks_task task, int variables, int outputs)
{
    lks_model model = {.task = task};
    char name[16];
    for (int i = 0; i < variables; i++) {
        snprintf(name, sizeof name, "v%d", i);
        assert_ok(lks_variables_add(&model.variables, name, &err));
    }
    for (int i = 0; i < outputs; i++) {
        snprintf(name, sizeof name, "%c%d", task == LKS_REGRESSION ? 't' : 'c', i);
        assert_ok(task == LKS_REGRESSION ? lks_variables_add(&model.targets, name, &err)
                                         : lks_model_add_class(&model, name, &err));
    }
    return model;
}

lks_status lks_test_book(const char *text, lks_shape data_shape, lks_options *options, lks_model *model, lks_error *err)
{
    LKS_TRY(lks_options_init(options, err));
    LKS_TRY(lks_options_apply(options, text, err));
    return lks_options_build(options, data_shape, model, err);
}

static lks_status replay(void *source, int, lks_fit_visit visit, void *visitor, lks_error *)
{
    const lks_rows *rows = source;
    visit(visitor, 0, rows->values, rows->count);
    return LKS_OK;
}

lks_status lks_test_fit(lks_model *model, const float *rows, int64_t count, lks_error *err)
{
    return lks_fit_transforms(model, replay, &(lks_rows){.values = rows, .count = count}, 1, nullptr, err);
}

float *lks_test_scores(const lks_model *model, lks_architecture architecture, const float *inputs, int64_t count)
{
    size_t bytes = (size_t)(count * model->variables.count) * sizeof(float);
    float *rows = malloc(bytes), *scores = calloc((size_t)(count * lks_model_outputs(model)), sizeof *scores);
    ck_assert(rows != nullptr && scores != nullptr);
    lks_model_prepare(model, memcpy(rows, inputs, bytes), count, false);
    lks_plan *plan = nullptr;
    lks_engine *engine = nullptr;
    lks_plan_config config = {.infer_rows = 24, .batch_size = 1, .task = model->task, .loss = model->loss};
    assert_ok(lks_plan_create(&model->net, &config, &plan, &err));
    assert_ok(lks_engine_create(plan, &(lks_engine_config){.architecture = architecture, .threads = 1}, &engine, &err));
    assert_ok(lks_engine_load(engine, &model->net, &err));
    assert_ok(engine->infer(engine, (lks_rows){.values = rows, .count = count}, scores, &err));
    lks_model_finish(model, scores, count);
    engine->destroy(engine);
    lks_plan_destroy(plan);
    free(rows);
    return scores;
}

double lks_test_uniform(uint32_t seed, uint64_t place)
{
    return lks_unit_interval(lks_random(seed, LKS_DRAW_SAMPLE, 0, 0, place).word[0]);
}
