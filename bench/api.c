/* The C API's side of bench/api.py. Prints the events a second of each epoch and of single steps, and the nanoseconds
 * of a prediction for one event.
 *
 *   bench_api OPTIONS CLASSES WIDTH BATCH EVENTS_FILE    (float32: all inputs, then all labels) */
#include "core/clock.h"
#include "core/lockstep.h"

#include <stdio.h>
#include <stdlib.h>

static void check(lks_status status)
{
    if (status == LKS_OK)
        return;
    fprintf(stderr, "%s\n", lks_last_error());
    exit(1);
}

static void print_rate(void *, const lks_epoch *epoch)
{
    printf("epoch %.0f\n", epoch->events_per_second);
}

static float *read_floats(const char *path, int64_t *count)
{
    FILE *file = fopen(path, "rbe");
    *count = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) / (long)sizeof(float) : 0;
    float *values = *count > 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)*count * sizeof *values) : nullptr;
    if (!values || fread(values, sizeof *values, (size_t)*count, file) != (size_t)*count) {
        fprintf(stderr, "cannot read %s\n", path);
        exit(1);
    }
    fclose(file);
    return values;
}

static lks_events part_of(const lks_events *all, int64_t index, int64_t count)
{
    int64_t first = index % (all->count / count) * count;
    return (lks_events){count,  all->inputs + first * all->input_width, all->input_width, all->labels + first, 1,
                        nullptr};
}

/* Seconds a call: a step on `count` events or, for one event, its prediction. */
static double time_calls(lks_network *network, const lks_events *all, int64_t count, int outputs)
{
    enum { CALLS_BETWEEN_LOOKS = 16, MOST_OUTPUTS = 1024 };
    float scores[MOST_OUTPUTS];
    int64_t calls = -CALLS_BETWEEN_LOOKS;
    double began = lks_now();
    for (; calls <= 0 || calls % CALLS_BETWEEN_LOOKS != 0 || lks_now() - began < 0.1; calls++) {
        began = calls == 0 ? lks_now() : began;
        lks_events part = part_of(all, calls + CALLS_BETWEEN_LOOKS, count);
        check(count == 1 ? lks_network_predict(network, &part, scores, outputs)
                         : lks_network_train_batch(network, &part, nullptr));
    }
    return (lks_now() - began) / (double)calls;
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    int classes = (int)strtol(argv[2], nullptr, 10), outputs = classes > 2 ? classes : 1;
    int64_t width = strtol(argv[3], nullptr, 10), batch = strtol(argv[4], nullptr, 10), count;
    float *values = read_floats(argv[5], &count);
    count /= width + 1;
    lks_events all = {count, values, width, values + count * width, 1, nullptr};
    lks_network *network;
    check(lks_network_create(classes > 2 ? "multiclass" : "binary", outputs, &network));
    check(lks_network_add_input(network, nullptr, 1, &width, false));
    check(lks_network_set_threads(network, 1));
    check(lks_network_compile(network, argv[1], nullptr, true));
    check(lks_network_on_epoch(network, print_rate, nullptr));
    check(lks_network_train(network, &all, nullptr));
    printf("step %.0f\n", (double)batch / time_calls(network, &all, batch, outputs));
    printf("predict %.0f\n", 1e9 * time_calls(network, &all, 1, outputs));
    check(lks_network_destroy(network));
    free(values);
    return 0;
}
