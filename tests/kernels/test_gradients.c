/* The reference's gradients against central differences of its loss, in double. */
#include "tests/support/parity.h"
#include "tests/support/suite.h"

#include <math.h>

static const lks_engine_config reference = {LKS_REFERENCE, LKS_FP64, 1, {.method = LKS_SGD}, nullptr};

static double loss_at(lks_fixture *f, lks_engine *engine, int step, double *value, double shift)
{
    double kept = *value;
    *value += shift;
    assert_ok(lks_engine_load(engine, &f->net, &err));
    *value = kept;
    return lks_fixture_step(f, engine, &reference.optimizer, 0, step);
}

static void check_gradients(lks_case sample, int step)
{
    const double shift = 1e-6;
    lks_fixture f = lks_fixture_create(&sample), gradient = lks_fixture_create(&sample);
    lks_engine *engine = lks_fixture_engine(&f, &reference);
    lks_fixture_step(&f, engine, &reference.optimizer, 0, step);
    assert_ok(lks_engine_fetch(engine, LKS_GRADIENT, &gradient.net, &err));
    double largest = 0;
    /* The layers before one that is pre-trained are held still. */
    for (int n = sample.pretrained > 0 ? sample.pretrained - 1 : 0; n < f.net.node_count; n++) {
        for (int p = 0; p < f.net.node[n].param_count; p++) {
            lks_param *param = &f.net.node[n].param[p];
            int64_t count = lks_role_is_trained(param->role) ? param->rows * param->columns : 0;
            for (int64_t i = 0; i < count; i += 1 + count / 60) {
                double *value = &param->values[i], found = gradient.net.node[n].param[p].values[i];
                double expected =
                    (loss_at(&f, engine, step, value, shift) - loss_at(&f, engine, step, value, -shift)) / (2 * shift);
                ck_assert_msg(fabs(found - expected) < 1e-6 * (1 + fabs(expected)), "%s, layer %d, %s[%d]: %g, not %g",
                              sample.name, n, param->name, (int)i, found, expected);
                largest = fmax(largest, fabs(expected));
            }
        }
    }
    ck_assert_double_gt(largest, 1e-3);
    engine->destroy(engine);
    lks_fixture_free(&f);
    lks_fixture_free(&gradient);
}

START_TEST(listed_nets)
{
    check_gradients(lks_case_at(_i), 0);
    check_gradients(lks_case_at(_i), 2);
}
END_TEST

START_TEST(random_nets)
{
    check_gradients(lks_random_case((uint32_t)_i, 1), 2);
}
END_TEST

/* Only a layer after a trained one has its input's gradient checked. */
START_TEST(every_layer_has_a_case)
{
    bool found = false;
    for (int c = 0; c < lks_case_count(); c++) {
        lks_case sample = lks_case_at(c);
        for (int i = 1; i < LKS_CASE_LAYERS; i++)
            found =
                found || (sample.layers[i].layer == lks_layer_at(_i) && sample.layers[0].layer != &lks_layer_maxpool);
    }
    ck_assert_msg(found, "%s has no test case", lks_layer_at(_i)->keyword);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, listed_nets, 0, lks_case_count());
    tcase_add_loop_test(tests, random_nets, 0, 18);
    tcase_add_loop_test(tests, every_layer_has_a_case, 0, lks_layer_count());
}
