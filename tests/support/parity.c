#include "tests/support/parity.h"

#include "core/util.h"
#include "kernels/backends.h"
#include "kernels/host/host_engine.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>

lks_engine *lks_fixture_engine(const lks_fixture *fixture, const lks_engine_config *config)
{
    lks_engine *engine;
    assert_ok(lks_engine_create(fixture->plan, config, &engine, &err));
    assert_ok(lks_engine_load(engine, &fixture->net, &err));
    return engine;
}

double lks_fixture_step(const lks_fixture *fixture, lks_engine *engine, const lks_optimizer *optimizer, double rate,
                        int step)
{
    int batch = fixture->plan->train.capacity, done = step * batch,
        rows = (int)lks_min(batch, fixture->row_count - done);
    int32_t *picks = calloc((size_t)batch, sizeof *picks);
    ck_assert_ptr_nonnull(picks);
    for (int i = 0; i < rows; i++)
        picks[i] = fixture->row_count - 1 - done - i;
    lks_step numbers = {.rows = rows, .global_rows = rows, .events_seen = done};
    lks_step_schedule(&numbers, optimizer, rate, 1, 0, step + 1);
    double loss;
    assert_ok(engine->train(engine, &(lks_feed){{fixture->rows, fixture->row_count, true}, picks, &numbers, 1}, &err));
    assert_ok(engine->take_loss(engine, &loss, &err));
    free(picks);
    return loss;
}

typedef struct {
    const lks_case *sample;
    lks_fixture fixture;
    lks_engine *engine[2]; /* the reference, then the one on trial */
    double tolerance;
} trial;

static void compare(const trial *t, const char *what, int64_t count, void *const values[2],
                    const lks_precision precision[2])
{
    double largest = 0, worst = 0;
    for (int64_t i = 0; i < count; i++) {
        double expected = lks_raw_value(precision[0], values[0], i),
               gap = fabs(lks_raw_value(precision[1], values[1], i) - expected);
        largest = fmax(largest, fabs(expected));
        worst = isnan(gap) ? INFINITY : fmax(worst, gap);
    }
    ck_assert_msg(worst <= t->tolerance * largest, "%s on %s: %s off by %g of %g", t->sample->name,
                  t->engine[1]->description, what, worst, largest);
}

static void compare_losses(const trial *t, const char *what, double *loss)
{
    compare(t, what, 1, (void *[]){&loss[0], &loss[1]}, (lks_precision[]){LKS_FP64, LKS_FP64});
}

static void compare_inference(const trial *t)
{
    int64_t count = (int64_t)t->fixture.row_count * t->fixture.plan->output_width;
    void *outputs[2];
    double loss[2];
    for (int e = 0; e < 2; e++) {
        outputs[e] = calloc((size_t)count, sizeof(float));
        assert_ok(t->engine[e]->infer(t->engine[e], (lks_rows){t->fixture.rows, t->fixture.row_count, false},
                                      outputs[e], &err));
        assert_ok(t->engine[e]->take_loss(t->engine[e], &loss[e], &err));
    }
    compare(t, "outputs", count, outputs, (lks_precision[]){LKS_FP32, LKS_FP32});
    compare_losses(t, "inference loss", loss);
    free(outputs[0]);
    free(outputs[1]);
}

static void compare_space(const trial *t, const char *what, lks_space space)
{
    int64_t count = t->fixture.plan->size[space];
    void *raw[2];
    for (int e = 0; e < 2; e++) {
        raw[e] = calloc((size_t)count, sizeof(double));
        assert_ok(t->engine[e]->read(t->engine[e], space, raw[e], &err));
    }
    compare(t, what, count, raw, (lks_precision[]){t->engine[0]->precision, t->engine[1]->precision});
    free(raw[0]);
    free(raw[1]);
}

void lks_assert_parity(const lks_case *sample, const lks_engine_config *config, double tolerance)
{
    lks_assert_kernel_parity(sample, config, nullptr, tolerance);
}

void lks_assert_kernel_parity(const lks_case *sample, const lks_engine_config *config, const lks_kernels *kernels,
                              double tolerance)
{
    trial t = {sample, lks_fixture_create(sample), .tolerance = tolerance};
    t.engine[0] =
        lks_fixture_engine(&t.fixture, &(lks_engine_config){LKS_REFERENCE, LKS_FP64, 1, config->optimizer, nullptr});
    assert_ok(kernels ? lks_host_engine_create(t.fixture.plan, config, kernels, &t.engine[1], &err)
                      : lks_engine_create(t.fixture.plan, config, &t.engine[1], &err));
    assert_ok(lks_engine_load(t.engine[1], &t.fixture.net, &err));
    compare_inference(&t);
    for (int step = 0; step < 3; step++) {
        double loss[2];
        for (int e = 0; e < 2; e++)
            loss[e] = lks_fixture_step(&t.fixture, t.engine[e], &config->optimizer, 0.01, step);
        compare_losses(&t, "training loss", loss);
    }
    compare_space(&t, "first moment", LKS_FIRST_MOMENT);
    compare_space(&t, "second moment", LKS_SECOND_MOMENT);
    compare_space(&t, "weights", LKS_WEIGHTS);
    compare_space(&t, "running statistics", LKS_STATISTICS);
    compare_inference(&t);
    for (int e = 0; e < 2; e++)
        t.engine[e]->destroy(t.engine[e]);
    lks_fixture_free(&t.fixture);
}
