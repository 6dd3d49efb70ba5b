/* Separate networks and tools in separate threads. `.ci/run threads` runs this under ThreadSanitizer. */
#include "tests/api/sample.h"

#include <pthread.h>
#include <stdio.h>

#define OPTIONS                                                                                                        \
    "Layout=DENSE|8|TANH,BNORM,LINEAR:VarTransform=N,D:RandomSeed=7:TrainingStrategy=LearningRate=1e-2,MaxEpochs=3"

enum { THREADS = 4 };
static sample data;

typedef struct {
    int index;
    lks_network *network;
    char failure[1024];
} worker;

/* Check's own assertions are not for threads. */
static lks_status train_by_tool(const char *out)
{
    const char *const flags[][2] = {{"--data", "data.h5"}, {"--options", OPTIONS}, {"--out", out}, {"--threads", "1"}};
    lks_tool *tool;
    LKS_TRY(lks_tool_create("train", &tool));
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        LKS_TRY(lks_tool_set(tool, flags[i][0], flags[i][1]));
    lks_status status = lks_tool_run(tool, nullptr, nullptr);
    lks_tool_destroy(tool);
    return status;
}

static lks_status live(worker *w)
{
    char out[32], path[64];
    snprintf(out, sizeof out, "run%d", w->index);
    snprintf(path, sizeof path, "%s/best.xml", out);
    LKS_TRY(train_by_tool(out));
    lks_network *first;
    LKS_TRY(lks_network_load(path, &first));
    LKS_TRY(lks_network_set_threads(first, 1));
    LKS_TRY(lks_network_compile(first, OPTIONS, "auc", true));
    LKS_TRY(lks_network_train_files(first, &(lks_file_set){(const char *[]){"data.h5", nullptr}}));
    LKS_TRY(lks_network_start(first, &data.events, nullptr));
    LKS_TRY(lks_network_join(first));
    LKS_TRY(lks_network_train_batch(first, &data.events, nullptr));
    LKS_TRY(lks_network_evaluate(first, &data.events, nullptr, nullptr));
    LKS_TRY(lks_network_save(first, path, true));
    LKS_TRY(lks_network_clone(first, &w->network));
    LKS_TRY(lks_network_destroy(first));
    /* Each thread has its own message. */
    return lks_network_load(out, &first) == LKS_ERR_INPUT && strstr(lks_last_error(), out) ? LKS_OK : LKS_ERR_RUN;
}

static void *work(void *argument)
{
    worker *w = argument;
    if (live(w) != LKS_OK)
        snprintf(w->failure, sizeof w->failure, "thread %d: %.900s", w->index, lks_last_error());
    return nullptr;
}

START_TEST(threads_get_what_one_alone_gets)
{
    sample_fill(&data, LKS_BINARY, 0, SAMPLE_EVENTS);
    lks_test_enter_with_data(SAMPLE_EVENTS);
    worker workers[THREADS + 1] = {};
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++) {
        workers[t].index = t + 1;
        ck_assert_int_eq(pthread_create(&threads[t], nullptr, work, &workers[t]), 0);
    }
    for (int t = 0; t < THREADS; t++)
        ck_assert_int_eq(pthread_join(threads[t], nullptr), 0);
    work(&workers[THREADS]);
    for (int t = 0; t <= THREADS; t++)
        ck_assert_str_eq(workers[t].failure, "");
    for (int t = 0; t <= THREADS; t++) {
        ck_assert_double_eq(sample_distance(workers[t].network, workers[THREADS].network), 0);
        must(lks_network_destroy(workers[t].network));
    }
}
END_TEST

START_TEST(another_thread_may_cancel)
{
    sample_fill(&data, LKS_BINARY, 0, SAMPLE_EVENTS);
    lks_network *network =
        sample_network(LKS_BINARY, "TrainingStrategy=MaxEpochs=1000000,ConvergenceSteps=1000000", "auc");
    must(lks_network_start(network, &data.events, nullptr));
    must(lks_network_cancel(network));
    must_end(lks_network_join(network), LKS_UNFINISHED, "cancelled");
    must(lks_network_evaluate(network, &data.events, nullptr, nullptr));
    must(lks_network_destroy(network));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, threads_get_what_one_alone_gets);
    tcase_add_test(tests, another_thread_may_cancel);
}
