/* Networks and events for the tests of the C API. Each call fails the test if it cannot do its job. */
#ifndef LKS_TESTS_API_SAMPLE_H
#define LKS_TESTS_API_SAMPLE_H
#include "core/lockstep.h"
#include "tests/support/training.h"

#define must(call) ck_assert_msg((call) == LKS_OK, "%s: %s", #call, lks_last_error())

#define must_end(call, wanted, words)                                                                                  \
    do {                                                                                                               \
        lks_status status_ = (call);                                                                                   \
        ck_assert_msg(status_ == (wanted) && strstr(lks_last_error(), (words)), "status %d, \"%s\"; wanted \"%s\"",    \
                      status_, lks_last_error(), (words));                                                             \
    } while (0)
#define must_refuse(call, words) must_end(call, LKS_ERR_INPUT, words)

enum { SAMPLE_EVENTS = 600, SAMPLE_WIDTH = 6, SAMPLE_OUTPUTS = 3 };

/* The events of lks_test_write_events, with SAMPLE_OUTPUTS classes or targets where the task has a choice. */
typedef struct {
    lks_test_events made;
    lks_events events;
    float x[SAMPLE_EVENTS * SAMPLE_WIDTH], y[SAMPLE_EVENTS * SAMPLE_OUTPUTS], w[SAMPLE_EVENTS];
} sample;

void sample_fill(sample *s, lks_task task, int first, int count);
lks_events sample_part(const sample *s, int first, int count);

/* Not yet compiled, with a flat input and no layers. */
lks_network *sample_blank(lks_task task);
/* Compiled with seed 7, and moved to $LKS_TEST_ARCHITECTURE if that is set. */
lks_network *sample_network(lks_task task, const char *options, const char *metric);
/* The largest difference between the parameters of two networks. */
double sample_distance(lks_network *a, lks_network *b);
void sample_assert_same_scores(lks_network *a, lks_network *b, const lks_events *events, double tolerance);

#endif
