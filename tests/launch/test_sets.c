/* Nets with named inputs and padded rows, through the command line. */
#include "tests/support/models.h"
#include "tests/support/training.h"

#include <hdf5.h>
#include <math.h>

enum { JETS = 300, SLOTS = 6, FEATURES = 2 };

#define DATA "--x tracks=tracks --x jets=jets --mask tracks=valid"
#define NET                                                                                                            \
    "--options 'Layout=DENSE|12|RELU|<tracks,BNORM,DENSE|9|TANH,REDUCE|MEAN|0|@pooled,CONCAT|-1|<pooled|<jets,"        \
    "DENSE|8|TANH,DENSE|0|LINEAR:VarTransform=N,S:RandomSeed=3:"                                                       \
    "TrainingStrategy=LearningRate=1e-2,BatchSize=26,MaxEpochs=4,TestRepetitions=1,DropConfig=0+0+0.1'"

static void write_array(hid_t file, const char *name, hid_t type, const void *values, int axes, const hsize_t *sizes)
{
    hid_t space = H5Screate_simple(axes, sizes, nullptr);
    hid_t set = H5Dcreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    ck_assert(H5Dwrite(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    H5Dclose(set);
    H5Sclose(space);
}

/* A signal jet's tracks are displaced. If `turned`, the tracks come in reverse order, behind the padding. */
static void write_jets(const char *path, bool turned, float padding)
{
    static float tracks[JETS][SLOTS][FEATURES], jets[JETS][3];
    static int valid[JETS][SLOTS], labels[JETS];
    for (int j = 0; j < JETS; j++) {
        labels[j] = j % 2;
        for (int k = 0; k < 3; k++)
            jets[j][k] = (float)lks_test_uniform(k, (uint64_t)j);
        for (int t = 0; t < SLOTS; t++) {
            int slot = turned ? SLOTS - 1 - t : t;
            valid[j][slot] = t < j / 2 % (SLOTS + 1);
            for (int k = 0; k < FEATURES; k++)
                tracks[j][slot][k] =
                    valid[j][slot] ? (float)(50 + labels[j] + lks_test_uniform(3 + 2 * t + k, (uint64_t)j)) : padding;
        }
    }
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    write_array(file, "tracks", H5T_NATIVE_FLOAT, tracks, 3, (hsize_t[]){JETS, SLOTS, FEATURES});
    write_array(file, "valid", H5T_NATIVE_INT, valid, 2, (hsize_t[]){JETS, SLOTS});
    write_array(file, "jets", H5T_NATIVE_FLOAT, jets, 2, (hsize_t[]){JETS, 3});
    write_array(file, "y", H5T_NATIVE_INT, labels, 1, (hsize_t[]){JETS});
    ck_assert(H5Fclose(file) >= 0);
}

static void enter_with_model(void)
{
    lks_test_enter_scratch();
    write_jets("jets.h5", false, 0);
    assert_exits(lks_test_lockstep(1, "train --data jets.h5 " DATA " " NET " --threads 1 --out one"), 0,
                 "tracks, masked");
}

static void score(const char *flags, float *scores)
{
    assert_exits(lks_test_lockstep(1, "predict one/best.xml %s --out scores.h5 --overwrite", flags), 0, "");
    hid_t file = H5Fopen("scores.h5", H5F_ACC_RDONLY, H5P_DEFAULT), set = H5Dopen2(file, "scores", H5P_DEFAULT);
    ck_assert(H5Dread(set, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, scores) >= 0);
    H5Dclose(set);
    H5Fclose(file);
}

START_TEST(ranks_and_threads_change_nothing)
{
    enter_with_model();
    assert_exits(lks_test_lockstep(3, "train --data jets.h5 " DATA " " NET " --threads 1 --out three"), 0, "");
    assert_exits(lks_test_lockstep(1, "train --data jets.h5 " DATA " " NET " --threads 2 --out two"), 0, "");
    lks_test_assert_alike("one", "three", 2e-4);
    lks_test_assert_alike("one", "two", 2e-4);
}
END_TEST

START_TEST(order_and_padding_change_no_score)
{
    float plain[JETS], turned[JETS];
    enter_with_model();
    write_jets("turned.h5", true, NAN);
    score("--data jets.h5", plain);
    score("--data turned.h5 --x jets=jets", turned);
    int right = 0;
    for (int j = 0; j < JETS; j++) {
        ck_assert_float_eq_tol(plain[j], turned[j], 1e-6);
        right += (plain[j] > 0.5) == j % 2;
    }
    ck_assert_int_gt(right, 0.8 * JETS);
}
END_TEST

START_TEST(padding_changes_no_fit_or_weight)
{
    enter_with_model();
    write_jets("other.h5", false, -999);
    assert_exits(lks_test_lockstep(1, "train --data other.h5 --x tracks=tracks --x jets=jets --mask valid " NET
                                      " --threads 1 --out other"),
                 0, "");
    lks_test_assert_alike("one", "other", 1e-12);
    /* Real tracks lie near 50. */
    assert_exits(lks_test_shell("grep -m1 -o 'Min=\"[45][0-9][.]' other/best.xml"), 0, "Min");
    assert_exits(lks_test_shell("cat other/best.xml"), 0, "Method=\"Lockstep::");
}
END_TEST

START_TEST(a_lone_input_needs_no_name)
{
    lks_test_enter_scratch();
    write_jets("jets.h5", true, NAN);
    const char *train = "train --data jets.h5 --x tracks --mask valid --options TrainingStrategy=MaxEpochs=1";
    assert_exits(lks_test_lockstep(1, "%s --options 'Layout=TANH|4,REDUCE|MAX|0,LINEAR' --out run", train), 0,
                 "x, masked");
    assert_exits(lks_test_lockstep(1, "%s --init run/best.xml --out again", train), 0, "x, masked");
    assert_exits(lks_test_lockstep(1, "evaluate again/best.xml --data jets.h5"), 0, "");
}
END_TEST

START_TEST(mistakes_are_named)
{
    enter_with_model();
    const char *train = "train --data jets.h5 --dry-run " NET,
               *predict = "predict one/best.xml --data jets.h5 --out s.h5";
    assert_exits(lks_test_lockstep(1, "%s --x tracks --x jets", train), 2, "a second input named x");
    assert_exits(lks_test_lockstep(1, "%s --x tracks=tracks", train), 2, "named \"jets\"");
    assert_exits(lks_test_lockstep(1, "%s " DATA " --mask trucks=valid", train), 2, "no --x is named trucks");
    assert_exits(lks_test_lockstep(1, "%s --x tracks=tracks --x jets=valid --mask valid", train), 2,
                 "fits 2 of the inputs");
    assert_exits(lks_test_lockstep(1, "%s " DATA " --options VarTransform=G", train), 2, "in a set of rows");
    assert_exits(lks_test_lockstep(1, "%s --mask none", predict), 2, "the input tracks has no --mask");
    assert_exits(lks_test_lockstep(1, "%s --x 'jets=jets[:,:2]'", predict), 2, "the input jets has the shape 2, but 3");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, ranks_and_threads_change_nothing);
    tcase_add_test(tests, order_and_padding_change_no_score);
    tcase_add_test(tests, padding_changes_no_fit_or_weight);
    tcase_add_test(tests, a_lone_input_needs_no_name);
    tcase_add_test(tests, mistakes_are_named);
}
