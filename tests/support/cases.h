/* Small nets with random data. One list drives gradient checks, back-end comparison and rank-count tests. */
#ifndef LKS_TESTS_CASES_H
#define LKS_TESTS_CASES_H
#include "core/plan.h"

enum { LKS_CASE_LAYERS = 14 };

typedef struct {
    const lks_layer *layer;
    double attr[LKS_MAX_ATTRS];
    double dropout;
    lks_sources from; /* none for the layer before */
} lks_case_layer;

typedef struct {
    const char *name;
    lks_shape input;
    lks_task task;
    lks_loss loss;
    int batch;
    lks_case_layer layers[LKS_CASE_LAYERS]; /* ended by a NULL layer */
    lks_input named[3];                     /* in place of `input` */
    double corruption;
    bool tied;
    int pretrained; /* the layer that is trained alone, from 1 */
} lks_case;

int lks_case_count(void);
lks_case lks_case_at(int index);
/* A net of seeded random layers and sizes; `scale` multiplies the widths. */
lks_case lks_random_case(uint32_t seed, int scale);

/* A case made real: every parameter is random, biases and running statistics too. */
typedef struct {
    lks_net net;
    lks_plan *plan;
    float *rows;
    int row_count; /* two batches and a short one */
} lks_fixture;

lks_fixture lks_fixture_create(const lks_case *sample);
void lks_fixture_free(lks_fixture *fixture);

#endif
