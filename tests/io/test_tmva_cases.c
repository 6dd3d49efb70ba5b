/* Files that TMVA wrote, against the scores of its Reader. */
#include "io/file.h"
#include "io/xml/xml.h"
#include "tests/support/models.h"
#include "tests/support/suite.h"

#include <glob.h>
#include <hdf5.h>
#include <math.h>
#include <stdlib.h>

/* The quirks come last. From their strings TMVA builds what we would not. */
enum { CASES = 37, QUIRKS = 6, EVENTS = 64 };

static const char *path_of(int index, const char *file)
{
    static char path[PATH_MAX];
    glob_t folders;
    ck_assert_int_eq(glob(LKS_SOURCE_DIR "/tests/io/tmva_cases/*/", 0, nullptr, &folders), 0);
    ck_assert_int_eq(glob(LKS_SOURCE_DIR "/tests/io/tmva_quirks/*/", GLOB_APPEND, nullptr, &folders), 0);
    ck_assert_int_eq(folders.gl_pathc, CASES);
    snprintf(path, sizeof path, "%s%s", folders.gl_pathv[index], file);
    globfree(&folders);
    return path;
}

static float *read_table(int index, const char *name, int width)
{
    hid_t file = H5Fopen(path_of(index, "io.h5"), H5F_ACC_RDONLY, H5P_DEFAULT);
    hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    hid_t space = H5Screate_simple(2, (hsize_t[]){EVENTS, (hsize_t)width}, nullptr);
    float *values = calloc((size_t)width * EVENTS, sizeof *values);
    ck_assert_int_ge(H5Dread(dataset, H5T_NATIVE_FLOAT, space, H5S_ALL, H5P_DEFAULT, values), 0);
    H5Sclose(space);
    H5Dclose(dataset);
    H5Fclose(file);
    return values;
}

static void assert_scores_as_reader(int index, const lks_model *model, lks_architecture architecture)
{
    int outputs = lks_model_outputs(model);
    float *inputs = read_table(index, "x", model->variables.count), *expected = read_table(index, "expected", outputs);
    float *scores = lks_test_scores(model, architecture, inputs, EVENTS);
    for (int i = 0; i < EVENTS * outputs; i++)
        ck_assert_msg(fabsf(scores[i] - expected[i]) <= 1e-5, "%s: score %d is %.9g, and TMVA's %.9g",
                      path_of(index, ""), i, scores[i], expected[i]);
    free(inputs);
    free(expected);
    free(scores);
}

START_TEST(scores_as_the_reader_does)
{
    lks_model model;
    assert_ok(lks_xml_read(path_of(_i, "model.xml"), &model, &err));
    assert_scores_as_reader(_i, &model, LKS_REFERENCE);
    assert_scores_as_reader(_i, &model, LKS_CPU);
    lks_model_free(&model);
}
END_TEST

START_TEST(scores_the_same_after_being_written_again)
{
    lks_model model, again;
    char *bytes = nullptr;
    size_t size = 0;
    assert_ok(lks_xml_read(path_of(_i, "model.xml"), &model, &err));
    assert_ok(lks_xml_format(&model, &bytes, &size, &err));
    assert_ok(lks_xml_parse(bytes, size, "again", &again, &err));
    assert_scores_as_reader(_i, &again, LKS_REFERENCE);
    lks_model_free(&model);
    lks_model_free(&again);
    free(bytes);
}
END_TEST

START_TEST(booking_string_gives_the_net_that_tmva_built)
{
    lks_model theirs;
    lks_options options;
    char *text = nullptr;
    size_t size = 0;
    assert_ok(lks_xml_read(path_of(_i, "model.xml"), &theirs, &err));
    assert_ok(lks_file_read(path_of(_i, "options.txt"), LKS_MAX_OPTIONS_BYTES, &text, &size, &err));
    lks_model ours =
        lks_test_blank_model(theirs.task, theirs.variables.count, theirs.class_count + theirs.targets.count);
    assert_ok(lks_test_book(text, (lks_shape){1, {theirs.variables.count}}, &options, &ours, &err));
    ck_assert(ours.loss == theirs.loss && ours.init == theirs.init && ours.batch_size == theirs.batch_size);
    ck_assert_str_eq(lks_shape_format(ours.net.input).text, lks_shape_format(theirs.net.input).text);
    ck_assert_int_eq(ours.net.node_count, theirs.net.node_count);
    for (int n = 0; n < ours.net.node_count; n++) {
        ck_assert_ptr_eq(ours.net.node[n].layer, theirs.net.node[n].layer);
        for (int i = 0; i < ours.net.node[n].layer->attr_count; i++)
            ck_assert_float_eq((float)ours.net.node[n].attr[i], (float)theirs.net.node[n].attr[i]);
    }
    ck_assert_int_eq(ours.transforms.step_count, theirs.transforms.step_count);
    for (int s = 0; s < ours.transforms.step_count; s++) {
        ck_assert_int_eq(ours.transforms.step[s].kind, theirs.transforms.step[s].kind);
        ck_assert_int_eq(ours.transforms.step[s].count, theirs.transforms.step[s].count);
    }
    lks_options_free(&options);
    lks_model_free(&ours);
    lks_model_free(&theirs);
    free(text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, scores_as_the_reader_does, 0, CASES);
    tcase_add_loop_test(tests, scores_the_same_after_being_written_again, 0, CASES);
    tcase_add_loop_test(tests, booking_string_gives_the_net_that_tmva_built, 0, CASES - QUIRKS);
}
