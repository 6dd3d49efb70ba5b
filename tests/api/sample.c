#include "tests/api/sample.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void sample_fill(sample *s, lks_task task, int first, int count)
{
    int labels = task == LKS_REGRESSION ? SAMPLE_OUTPUTS : 1;
    s->made = (lks_test_events){task == LKS_AUTOENCODER ? LKS_BINARY : task, SAMPLE_WIDTH,
                                task == LKS_MULTICLASS || task == LKS_REGRESSION ? SAMPLE_OUTPUTS : 2, first, count};
    s->events = (lks_events){count, s->x, SAMPLE_WIDTH, s->y, labels, s->w};
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < SAMPLE_WIDTH; k++)
            s->x[i * SAMPLE_WIDTH + k] = lks_test_input(&s->made, first + i, k);
        for (int k = 0; k < labels; k++)
            s->y[i * labels + k] = task == LKS_REGRESSION ? lks_test_target(&s->made, first + i, k)
                                                          : (float)lks_test_class(&s->made, first + i);
        s->w[i] = lks_test_weight(first + i);
    }
}

lks_events sample_part(const sample *s, int first, int count)
{
    int64_t labels = s->events.label_width, at = first;
    return (lks_events){count, s->x + at * SAMPLE_WIDTH, SAMPLE_WIDTH, s->y + at * labels, labels, s->w + at};
}

lks_network *sample_blank(lks_task task)
{
    lks_network *network;
    must(lks_network_create(lks_task_names[task],
                            task == LKS_AUTOENCODER ? 0
                            : task == LKS_BINARY    ? 1
                                                    : SAMPLE_OUTPUTS,
                            &network));
    must(lks_network_add_input(network, nullptr, 1, (int64_t[]){SAMPLE_WIDTH}, false));
    return network;
}

lks_network *sample_network(lks_task task, const char *options, const char *metric)
{
    lks_network *network = sample_blank(task);
    char text[1024];
    snprintf(text, sizeof text, "RandomSeed=7:%s", options);
    must(lks_network_set_threads(network, 1));
    must(lks_network_compile(network, text, metric, true));
    if (getenv("LKS_TEST_ARCHITECTURE"))
        must(lks_network_move(network, getenv("LKS_TEST_ARCHITECTURE")));
    return network;
}

double sample_distance(lks_network *a, lks_network *b)
{
    enum { MOST_VALUES = 1024 };
    lks_network_spec spec;
    must(lks_network_describe(a, &spec));
    ck_assert_int_gt(spec.parameter_count, 0);
    double distance = 0, of_a[MOST_VALUES], of_b[MOST_VALUES];
    for (int p = 0; p < spec.parameter_count; p++) {
        lks_parameter_spec param;
        must(lks_network_describe_parameter(a, p, &param));
        int64_t size = param.rows * param.columns;
        ck_assert_int_le(size, MOST_VALUES);
        must(lks_network_get_values(a, param.name, of_a, size));
        must(lks_network_get_values(b, param.name, of_b, size));
        for (int64_t i = 0; i < size; i++)
            distance = isnan(of_a[i] - of_b[i]) ? INFINITY : fmax(distance, fabs(of_a[i] - of_b[i]));
    }
    return distance;
}

void sample_assert_same_scores(lks_network *a, lks_network *b, const lks_events *events, double tolerance)
{
    float of_a[SAMPLE_EVENTS * SAMPLE_OUTPUTS], of_b[SAMPLE_EVENTS * SAMPLE_OUTPUTS];
    lks_network_spec spec;
    must(lks_network_describe(a, &spec));
    int64_t size = events->count * spec.score_width;
    must(lks_network_predict(a, events, of_a, size));
    must(lks_network_predict(b, events, of_b, size));
    for (int64_t i = 0; i < size; i++)
        ck_assert_double_le(fabsf(of_a[i] - of_b[i]), tolerance);
}
