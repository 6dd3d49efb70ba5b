/* Data for `lockstep train`, and readers of what it writes. Each call fails the test if it cannot do its job. */
#ifndef LKS_TESTS_TRAINING_H
#define LKS_TESTS_TRAINING_H
#include "core/kinds.h"
#include "io/run/state.h"
#include "tests/support/command.h"
#include "tests/support/suite.h"

/* Events that a net can learn from. Event i is the same in every set with these settings. */
typedef struct {
    lks_task task;
    int width, outputs; /* `outputs` is the number of classes or targets */
    int first, count;
    bool sorted; /* by class */
} lks_test_events;

int lks_test_class(const lks_test_events *events, int event);
float lks_test_input(const lks_test_events *events, int event, int column);
float lks_test_target(const lks_test_events *events, int event, int column);
float lks_test_weight(int event);
/* Datasets x, y and w. */
void lks_test_write_events(const char *path, lks_test_events events);
/* Enters a scratch folder, with `count` binary events of 6 inputs in data.h5. */
void lks_test_enter_with_data(int count);

/* A whole dataset, which must have `count` values. */
void lks_test_read_floats(const char *path, const char *name, float *values, int count);

enum { LKS_TEST_HISTORY_ROWS = 512 };

typedef struct {
    lks_history_row row[LKS_TEST_HISTORY_ROWS];
    int count;
} lks_test_history;

/* These take a run's folder. */
lks_test_history lks_test_read_history(const char *run);
double lks_test_summary_number(const char *run, const char *key);
/* Phases and epochs are the same, and losses within the relative tolerance. */
void lks_test_assert_alike(const char *run, const char *other, double tolerance);
/* The same losses and best net, bit for bit. */
void lks_test_assert_identical(const char *run, const char *other);

/* Starts a shell line whose output goes to the file `log`, and returns the id of its process. */
int lks_test_start(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Waits for `words` in the log. */
void lks_test_await_log(const char *words);
/* The process of a rank that `launcher` started, or 0 if there is none just now. */
int lks_test_rank_process(int launcher, int rank);
/* Waits for the process, and gives the log as both outputs. */
lks_test_result lks_test_finish(int process);

#endif
