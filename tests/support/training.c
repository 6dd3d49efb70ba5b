#include "tests/support/training.h"

#include "core/random.h"
#include "io/file.h"

#include <cJSON.h>
#include <hdf5.h>
#include <math.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static float draw(int event, int column)
{
    return (float)(2 * lks_unit_interval(lks_random(5, LKS_DRAW_SAMPLE, 0, (uint32_t)column, (uint64_t)event).word[0]) -
                   1);
}

int lks_test_class(const lks_test_events *events, int event)
{
    if (events->task == LKS_REGRESSION)
        return 0;
    return events->sorted ? (event - events->first) * events->outputs / events->count
                          : (int)((draw(event, -1) + 1) * 0.4999F * (float)events->outputs);
}

float lks_test_input(const lks_test_events *events, int event, int column)
{
    return draw(event, column) + (column % events->outputs == lks_test_class(events, event) ? 0.4F : 0);
}

float lks_test_target(const lks_test_events *events, int event, int column)
{
    return lks_test_input(events, event, column % events->width) / 2 + draw(event, -3 - column) / 4;
}

float lks_test_weight(int event)
{
    return 1 + draw(event, -2) / 2;
}

static void write_dataset(hid_t file, const char *name, hid_t type, const float *values, int rows, int columns)
{
    hid_t space = H5Screate_simple(columns ? 2 : 1, (hsize_t[]){(hsize_t)rows, (hsize_t)columns}, nullptr);
    hid_t set = H5Dcreate2(file, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    ck_assert(H5Dwrite(set, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    H5Dclose(set);
    H5Sclose(space);
}

void lks_test_write_events(const char *path, lks_test_events events)
{
    int targets = events.task == LKS_REGRESSION ? events.outputs : 0, count = events.count;
    float *x = calloc((size_t)count * (size_t)(events.width + targets + 2), sizeof *x);
    ck_assert_ptr_nonnull(x);
    float *w = x + count * events.width, *y = w + count;
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < events.width; k++)
            x[i * events.width + k] = lks_test_input(&events, events.first + i, k);
        for (int k = 0; k < targets; k++)
            y[i * targets + k] = lks_test_target(&events, events.first + i, k);
        if (!targets)
            y[i] = (float)lks_test_class(&events, events.first + i);
        w[i] = lks_test_weight(events.first + i);
    }
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    write_dataset(file, "x", H5T_NATIVE_FLOAT, x, count, events.width);
    write_dataset(file, "y", targets ? H5T_NATIVE_FLOAT : H5T_NATIVE_INT, y, count, targets);
    write_dataset(file, "w", H5T_NATIVE_FLOAT, w, count, 0);
    ck_assert(H5Fclose(file) >= 0);
    free(x);
}

void lks_test_enter_with_data(int count)
{
    lks_test_enter_scratch();
    lks_test_write_events("data.h5", (lks_test_events){LKS_BINARY, 6, 2, .count = count});
}

void lks_test_read_floats(const char *path, const char *name, float *values, int count)
{
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT), set = H5Dopen2(file, name, H5P_DEFAULT);
    hid_t space = H5Dget_space(set);
    ck_assert_int_eq(H5Sget_simple_extent_npoints(space), count);
    ck_assert_int_ge(H5Dread(set, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values), 0);
    H5Sclose(space);
    H5Dclose(set);
    H5Fclose(file);
}

static char *read_result(const char *run, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", run, name);
    return lks_test_read_text(path);
}

lks_test_history lks_test_read_history(const char *run)
{
    static const char header[] = "phase,epoch,train_loss,val_loss,events_per_s,learning_rate,";
    lks_test_history history = {};
    char *text = read_result(run, "history.csv");
    ck_assert(strncmp(text, header, strlen(header)) == 0);
    for (char *at = strchr(text, '\n'); at && at[1]; history.count++) {
        double fields[LKS_HISTORY_COLUMNS];
        ck_assert_int_lt(history.count, LKS_TEST_HISTORY_ROWS);
        for (int i = 0; i < LKS_HISTORY_COLUMNS; i++)
            fields[i] = strtod(at + 1, &at);
        ck_assert(*at == '\n');
        memcpy(&history.row[history.count], fields, sizeof fields);
    }
    free(text);
    return history;
}

double lks_test_summary_number(const char *run, const char *key)
{
    char *text = read_result(run, "summary.json");
    cJSON *summary = cJSON_Parse(text);
    double value = cJSON_GetNumberValue(cJSON_GetObjectItem(summary, key));
    ck_assert_msg(!isnan(value), "no number %s in %s", key, text);
    cJSON_Delete(summary);
    free(text);
    return value;
}

void lks_test_assert_alike(const char *run, const char *other, double tolerance)
{
    lks_test_history one = lks_test_read_history(run), two = lks_test_read_history(other);
    ck_assert_int_gt(one.count, 0);
    ck_assert_int_eq(one.count, two.count);
    for (int i = 0; i < one.count; i++) {
        const lks_history_row *a = &one.row[i], *b = &two.row[i];
        ck_assert_msg(a->phase == b->phase && a->epoch == b->epoch && a->learning_rate == b->learning_rate &&
                          fabs(a->train_loss - b->train_loss) <= tolerance * a->train_loss &&
                          fabs(a->val_loss - b->val_loss) <= tolerance * a->val_loss,
                      "row %d: %s has %.17g and %.17g, %s has %.17g and %.17g", i, run, a->train_loss, a->val_loss,
                      other, b->train_loss, b->val_loss);
    }
}

void lks_test_assert_identical(const char *run, const char *other)
{
    lks_test_assert_alike(run, other, 0);
    char *one = read_result(run, "best.xml"), *two = read_result(other, "best.xml");
    const char *a = strstr(one, "<Variables"), *b = strstr(two, "<Variables");
    ck_assert_msg(a && b && strcmp(a, b) == 0, "%s and %s have different best nets", run, other);
    free(one);
    free(two);
}

int lks_test_start(const char *format, ...)
{
    char command[4096];
    int used = snprintf(command, sizeof command, "exec </dev/null >>log 2>&1; exec ");
    va_list args;
    va_start(args, format);
    vsnprintf(command + used, sizeof command - (size_t)used, format, args);
    va_end(args);
    lks_test_write_text("log", "");
    pid_t process;
    ck_assert_int_eq(posix_spawnp(&process, "sh", nullptr, nullptr, (char *[]){"sh", "-c", command, nullptr}, environ),
                     0);
    return process;
}

void lks_test_await_log(const char *words)
{
    for (int look = 0;; look++) {
        char *log = lks_test_read_text("log");
        bool found = strstr(log, words) != nullptr;
        ck_assert_msg(found || look < 20000, "no \"%s\" in the log:\n%.3000s", words, log);
        free(log);
        if (found)
            return;
        usleep(2000);
    }
}

static bool is_rank(int process, int rank)
{
    char path[64], entry[64], *environment;
    size_t size;
    snprintf(path, sizeof path, "/proc/%d/environ", process);
    int length = snprintf(entry, sizeof entry, "OMPI_COMM_WORLD_RANK=%d", rank);
    if (lks_file_read(path, 1 << 24, &environment, &size, &(lks_error){""}) != LKS_OK)
        return false;
    bool found = memmem(environment, size, entry, (size_t)length + 1) != nullptr;
    free(environment);
    return found;
}

int lks_test_rank_process(int launcher, int rank)
{
    char *end;
    const char *children = lks_test_shell("pgrep -P %d", launcher).out;
    for (int child; (child = (int)strtol(children, &end, 10)) > 0; children = end)
        if (is_rank(child, rank))
            return child;
    return 0;
}

lks_test_result lks_test_finish(int process)
{
    static char *log;
    int ended;
    ck_assert_int_eq(waitpid(process, &ended, 0), process);
    free(log);
    log = lks_test_read_text("log");
    return (lks_test_result){WIFEXITED(ended) ? WEXITSTATUS(ended) : 128 + WTERMSIG(ended), log, log};
}
