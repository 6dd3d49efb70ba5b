/* Weight files: what is written comes back, and damage is refused with its line. */
#include "core/util.h"
#include "io/xml/numbers.h"
#include "io/xml/xml.h"
#include "tests/support/cases.h"
#include "tests/support/command.h"
#include "tests/support/models.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static char *format(const lks_model *model)
{
    char *text = nullptr;
    size_t size = 0;
    assert_ok(lks_xml_format(model, &text, &size, &err));
    return text;
}

static lks_model read_back(const lks_model *model)
{
    lks_model back;
    char *text = format(model);
    assert_ok(lks_xml_parse(text, strlen(text), "m.xml", &back, &err));
    free(text);
    return back;
}

/* Twelve variables, fitted to random rows. */
static lks_model booked(const char *text)
{
    enum { ROWS = 50, WIDTH = 14 };
    lks_options options;
    lks_model model = lks_test_blank_model(LKS_BINARY, 12, 2);
    float rows[ROWS * WIDTH];
    for (int i = 0; i < ROWS * WIDTH; i++)
        rows[i] = (float)lks_test_uniform(1, (uint64_t)i);
    assert_ok(lks_test_book(text, (lks_shape){1, {12}}, &options, &model, &err));
    assert_ok(lks_test_fit(&model, rows, ROWS, &err));
    lks_net_initialise(&model.net, LKS_INIT_GAUSS, 1);
    lks_options_free(&options);
    return model;
}

/* The listed cases hold every layer of the registry; random ones follow. */
START_TEST(every_net_comes_back_as_written)
{
    lks_case sample = _i < lks_case_count() ? lks_case_at(_i) : lks_random_case((uint32_t)_i, 1);
    lks_fixture fixture = lks_fixture_create(&sample);
    int outputs = sample.task == LKS_BINARY ? 2 : (int)lks_shape_size(lks_net_output(&fixture.net));
    lks_model model = lks_test_blank_model(sample.task, fixture.plan->input_width, outputs);
    model.net = fixture.net;
    fixture.net = (lks_net){};
    lks_model back = read_back(&model);
    ck_assert_int_eq(back.net.node_count, model.net.node_count);
    for (int n = 0; n < model.net.node_count; n++) {
        const lks_node *a = &model.net.node[n], *b = &back.net.node[n];
        ck_assert_ptr_eq(a->layer, b->layer);
        ck_assert_mem_eq(a->input, b->input, sizeof a->input);
        ck_assert_int_eq(a->mask, b->mask);
        for (int i = 0; i < a->layer->attr_count; i++)
            ck_assert_double_eq(a->attr[i], b->attr[i]);
        int64_t changed = 0;
        for (int p = 0; p < a->param_count && a->param[p].tag; p++)
            for (int64_t i = 0; i < a->param[p].rows * a->param[p].columns; i++)
                changed += (float)a->param[p].values[i] != b->param[p].values[i];
        ck_assert_int_eq(changed, 0);
    }
    lks_model_free(&model);
    lks_model_free(&back);
    lks_fixture_free(&fixture);
}
END_TEST

START_TEST(every_transform_comes_back_as_written)
{
    lks_model model = booked("Layout=LINEAR:VarTransform=S(v1,v5),D,U(v0),P(v2,v3,v7),G,N"), back = read_back(&model);
    float rows[2][120];
    for (int i = 0; i < 120; i++)
        rows[0][i] = rows[1][i] = (float)lks_test_uniform(2, (uint64_t)i);
    lks_model_prepare(&model, rows[0], 10, false);
    lks_model_prepare(&back, rows[1], 10, false);
    for (int i = 0; i < 120; i++)
        ck_assert_float_eq(rows[0][i], rows[1][i]);
    ck_assert_int_eq(back.transforms.step[0].kind, LKS_TRANSFORM_STANDARDISE);
    lks_model_free(&model);
    lks_model_free(&back);
}
END_TEST

START_TEST(a_matrix_of_megabytes_comes_back_as_written)
{
    lks_model model = booked("Layout=TANH|500,TANH|500,LINEAR"), back = read_back(&model);
    const lks_param *written = &model.net.node[1].param[0], *read = &back.net.node[1].param[0];
    int changed = 0;
    for (int i = 0; i < 500 * 500; i++)
        changed += written->values[i] != read->values[i];
    ck_assert_int_eq(changed, 0);
    lks_model_free(&model);
    lks_model_free(&back);
}
END_TEST

/* As given, and as read back. */
static const char *const names[][2] = {{"jet pt", "jet pt"},
                                       {"a<b&&\"c\"]]>", "a<b&&\"c\"]]>"},
                                       {"p:=x", "p:=x"},
                                       {"\xCE\x94R", "\xCE\x94R"},
                                       {"bell\a\xFF", "bell??"}};

START_TEST(names_stay_text)
{
    lks_model model = booked("Layout=LINEAR:VarTransform=N");
    free(model.variables.item[0].expression);
    model.variables.item[0].expression = strdup(names[_i][0]);
    assert_ok(lks_pairs_set(&model.info, "lockstep.x", names[_i][0], &err));
    lks_model back = read_back(&model);
    ck_assert_str_eq(back.variables.item[0].expression, names[_i][1]);
    ck_assert_str_eq(lks_pairs_get(&back.info, "lockstep.x"), names[_i][1]);
    ck_assert_str_eq(back.classes[1], "c1");
    lks_model_free(&model);
    lks_model_free(&back);
}
END_TEST

START_TEST(a_model_that_the_reader_would_misread_gets_another_method)
{
    lks_model model = booked("Layout=LINEAR:VarTransform=N");
    lks_error why;
    ck_assert(lks_xml_suits_reader(&model, &why));
    model.variables.item[2].expression[1] = model.variables.item[2].label[1] = '1';
    ck_assert(!lks_xml_suits_reader(&model, &why) && strstr(why.text, "two columns are named \"v1\""));
    char *text = format(&model);
    ck_assert_ptr_null(strstr(text, "Method=\"DL::"));
    lks_model back = read_back(&model);
    ck_assert_int_eq(back.transforms.step[0].column[2], 2);
    free(text);
    lks_model_free(&model);
    lks_model_free(&back);
}
END_TEST

#define DAMAGED_NET "InputLayout=2|2|3:VarTransform=N,G(v0):Layout=CONV|2|1|1|1|1|0|0,BNORM,RESHAPE|FLAT,DENSE|1|LINEAR"

/* The first text, where it first comes, is replaced by the second. The message must name that line. */
static const char *const damages[][3] = {
    {"<MethodSetup", "<!DOCTYPE m [<!ENTITY e SYSTEM \"other.txt\">]><MethodSetup", "entities are never loaded"},
    {"value=\"Classification\"", "value=\"&e;\"", "Entity 'e' not defined"},
    {"value=\"Classification\"", "value=\"Regression\"", "AnalysisType is \"Regression\""},
    {"format\" value=\"1\"", "format\" value=\"2\"", "its format is version 2"},
    {"DL::DL", "BDT::BDT", "only MethodDL's files"},
    {"NVar=\"12\"", "NVar=\"2000000000\"", "NVar is 2000000000, but Variables holds 12"},
    {"NetDepth=\"4\"", "NetDepth=\"5\"", "NetDepth is 5"},
    {"OutputFunction=\"S\"", "OutputFunction=\"Q\"", "OutputFunction is \"Q\""},
    {" InputWidth=\"3\"", "", "lacks the attribute InputWidth"},
    {"<ReshapeLayer", "<SoftmaxLayer", "unknown layer \"SoftmaxLayer\""},
    {"DenseLayer Width=\"1\"", "DenseLayer Width=\"1e15\"", "Width is 1e+15"},
    {"Rows=\"1\" Columns=\"12\"", "Rows=\"1\" Columns=\"11\"", "Columns of Weights is 11, but must be 12"},
    {"Rows=\"1\" Columns=\"1\">0", "Rows=\"1\" Columns=\"1\">", "Biases holds 0 numbers, but needs 1"},
    {"Rows=\"1\" Columns=\"1\">0", "Rows=\"1\" Columns=\"1\">0 0", "Biases holds 2 numbers"},
    {"Rows=\"1\" Columns=\"1\">0", "Rows=\"1\" Columns=\"1\">nan", "value 0 of Biases is \"nan\""},
    {"Rows=\"1\" Columns=\"1\">0", "Rows=\"1\" Columns=\"1\">1e39", "not a finite number"},
    {"Rows=\"1\" Columns=\"1\">0", "Rows=\"1\" Columns=\"1\">0,5", "is \"0,5\""},
    {"variance Rows=\"1\" Columns=\"2\">", "variance Rows=\"1\" Columns=\"2\">-", "Training-variance is negative"},
    {"ActivationFunction=\"0\"", "ActivationFunction=\"1\"", "differs from the batch norm inside it"},
    {"Name=\"Normalize\"", "Name=\"Rearrange\"", "unknown transform \"Rearrange\""},
    {"Type=\"Variable\" Label=\"v1\"", "Type=\"Variable\" Label=\"v0\"", "taken twice"},
    {"<Range Index=\"0\" Min=\"", "<Range Index=\"0\" Min=\"9", "cannot be normalised"},
    {"Histogram Name=\"Cumulative_Var0_cls0\" NBins=\"", "Histogram NBins=\"99999999", "NBins of Histogram"},
};

START_TEST(damage_is_refused_with_its_line)
{
    lks_model model = booked(DAMAGED_NET), back;
    char *text = format(&model), *damaged = nullptr, where[32];
    const char *at = strstr(text, damages[_i][0]);
    ck_assert_ptr_nonnull(at);
    int line = 1;
    for (const char *c = text; c < at; c++)
        line += *c == '\n';
    int size = asprintf(&damaged, "%.*s%s%s", (int)(at - text), text, damages[_i][1], at + strlen(damages[_i][0]));
    snprintf(where, sizeof where, "m.xml: line %d: ", line);
    assert_refused(lks_xml_parse(damaged, (size_t)size, "m.xml", &back, &err), damages[_i][2]);
    assert_refused(lks_xml_parse(damaged, (size_t)size, "m.xml", &back, &err), where);
    free(text);
    free(damaged);
    lks_model_free(&model);
}
END_TEST

START_TEST(a_file_cut_anywhere_is_refused)
{
    lks_model model = booked(DAMAGED_NET), back;
    char *text = format(&model);
    for (size_t size = 0; size < strlen(text) - 1; size += 37)
        assert_refused(lks_xml_parse(text, size, "m.xml", &back, &err), "m.xml: line ");
    assert_refused(lks_xml_read("no/such.xml", &back, &err), "no/such.xml: No such file");
    free(text);
    lks_model_free(&model);
}
END_TEST

START_TEST(a_failed_write_keeps_the_earlier_file)
{
    lks_test_enter_scratch();
    lks_model model = booked("Layout=LINEAR"), back;
    lks_error why;
    assert_ok(lks_xml_write(&model, "best.xml", &err));
    double first = model.net.node[0].param[0].values[0];
    model.net.node[0].param[0].values[0] = NAN;
    ck_assert_int_eq(lks_xml_write(&model, "best.xml", &why), LKS_ERR_RUN);
    assert_ok(lks_xml_read("best.xml", &back, &err));
    ck_assert_double_eq(back.net.node[0].param[0].values[0], first);
    ck_assert_str_eq(lks_test_shell("ls").out, "best.xml\n");
    lks_model_free(&model);
    lks_model_free(&back);
}
END_TEST

/* The C library is the judge, on floats of every size. */
START_TEST(numbers_survive_as_text)
{
    for (uint64_t bits = 0; bits < UINT64_C(1) << 32; bits += 20011) {
        union {
            uint32_t bits;
            float value;
        } number = {(uint32_t)bits};
        char text[40] = "";
        double value = 0;
        if (!isfinite(number.value))
            continue;
        lks_float_print(number.value, text);
        bool right = strtof(text, nullptr) == number.value;
        right = right && *lks_decimal_scan(text, &value) == '\0' && value == strtod(text, nullptr);
        snprintf(text, sizeof text, "%.*g", (int)(bits % 19), number.value);
        if (!right || *lks_decimal_scan(text, &value) != '\0' || value != strtod(text, nullptr))
            ck_abort_msg("%a, as %s", number.value, text);
    }
}
END_TEST

/* Halfway between two doubles, 19 digits fall on either side of the tie. */
START_TEST(long_numbers_round_as_strtod_does)
{
    for (int i = -10000; i < 60000; i++) {
        char text[40];
        double low = exp(i / 1000.0), value = 0;
        snprintf(text, sizeof text, "%.18Le", ((long double)low + nextafter(low, INFINITY)) / 2);
        if (*lks_decimal_scan(text, &value) != '\0' || value != strtod(text, nullptr))
            ck_abort_msg("%s", text);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_net_comes_back_as_written, 0, lks_case_count() + 40);
    tcase_add_test(tests, every_transform_comes_back_as_written);
    tcase_add_test(tests, a_matrix_of_megabytes_comes_back_as_written);
    tcase_add_loop_test(tests, names_stay_text, 0, LKS_COUNT(names));
    tcase_add_test(tests, a_model_that_the_reader_would_misread_gets_another_method);
    tcase_add_loop_test(tests, damage_is_refused_with_its_line, 0, LKS_COUNT(damages));
    tcase_add_test(tests, a_file_cut_anywhere_is_refused);
    tcase_add_test(tests, a_failed_write_keeps_the_earlier_file);
    tcase_add_test(tests, numbers_survive_as_text);
    tcase_add_test(tests, long_numbers_round_as_strtod_does);
}
