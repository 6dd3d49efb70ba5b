/* Counts calls of the allocator, by standing in front of glibc's. */
#include "tests/api/sample.h"

#include <errno.h>
#include <glob.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_int allocations;

#ifndef __SANITIZE_ADDRESS__
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t),
    *__libc_memalign(size_t, size_t);

void *malloc(size_t size)
{
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    allocations++;
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    allocations++;
    return __libc_realloc(block, size);
}

void *memalign(size_t alignment, size_t size)
{
    allocations++;
    return __libc_memalign(alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    return (*block = memalign(alignment, size)) ? 0 : ENOMEM;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#endif

static sample data;

static int allocations_of_predict(lks_network *network, int64_t inputs, int64_t outputs)
{
    float scores[16];
    int before = allocations;
    lks_status status = lks_network_predict(network, &(lks_events){1, data.x, inputs}, scores, outputs);
    int made = allocations - before;
    must(status);
    return made;
}

START_TEST(no_kind_of_layer_or_transform_allocates)
{
    glob_t found;
    sample_fill(&data, LKS_BINARY, 0, SAMPLE_EVENTS);
    ck_assert_int_eq(glob(LKS_SOURCE_DIR "/tests/io/tmva_cases/*/model.xml", 0, nullptr, &found), 0);
    for (size_t f = 0; f < found.gl_pathc; f++) {
        lks_network *network;
        lks_network_spec spec;
        must(lks_network_load(found.gl_pathv[f], &network));
        must(lks_network_set_threads(network, 2));
        must(lks_network_describe(network, &spec));
        ck_assert_msg(allocations_of_predict(network, spec.input_width, spec.score_width) == 0, "%s",
                      found.gl_pathv[f]);
        must(lks_network_destroy(network));
    }
    globfree(&found);
}
END_TEST

START_TEST(only_the_first_prediction_after_a_single_step_allocates)
{
    sample_fill(&data, LKS_BINARY, 0, SAMPLE_EVENTS);
    lks_network *network = sample_network(LKS_BINARY, "TrainingStrategy=MaxEpochs=1", nullptr);
    ck_assert_int_eq(allocations_of_predict(network, SAMPLE_WIDTH, 1), 0);
    must(lks_network_train(network, &data.events, nullptr));
    ck_assert_int_eq(allocations_of_predict(network, SAMPLE_WIDTH, 1), 0);
    must(lks_network_train_batch(network, &data.events, nullptr));
    /* This also shows that the counting works. */
    ck_assert_int_gt(allocations_of_predict(network, SAMPLE_WIDTH, 1), 0);
    ck_assert_int_eq(allocations_of_predict(network, SAMPLE_WIDTH, 1), 0);
    must(lks_network_destroy(network));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, no_kind_of_layer_or_transform_allocates);
    tcase_add_test(tests, only_the_first_prediction_after_a_single_step_allocates);
}
