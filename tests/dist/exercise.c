/* Run by test_dist.c on several ranks: dist_exercise auto|mpi fp32|bf16|absent. Checks each collective against sums
 * that are known in closed form. */
#include "dist/dist.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* More than a slot of shared memory holds, and more than two buckets. */
enum { VALUES = 10007, WEIGHTS = 16 * 17001, MAX_RANKS = 8, STEPS = 6 };

static lks_dist *dist;
static int rank, ranks;

static void require(bool holds, const char *what)
{
    if (!holds)
        lks_dist_reducer(dist)->abort(lks_dist_reducer(dist), what);
}

static void check_collectives(void)
{
    static double values[VALUES], all[MAX_RANKS][VALUES];
    for (int i = 0; i < VALUES; i++)
        values[i] = i * (rank + 1);
    lks_dist_all_gather(dist, values, sizeof values, all);
    lks_dist_sum(dist, values, VALUES);
    for (int i = 0; i < VALUES; i++)
        require(2 * values[i] == i * ranks * (ranks + 1) && all[i % ranks][i] == i * (i % ranks + 1), "a wrong sum");
    for (int root = 0; root < ranks; root++) {
        memcpy(values, all[rank], sizeof values);
        lks_dist_broadcast(dist, root, values, sizeof values);
        require(values[VALUES - 1] == (VALUES - 1) * (root + 1), "a wrong broadcast");

        lks_error err, lowest;
        lks_error_set(&err, "fault %d", rank);
        lks_error_set(&lowest, "fault %d", root);
        lks_status status = lks_dist_agree(dist, rank >= root ? LKS_ERR_INPUT : LKS_OK, &err);
        require(status == LKS_ERR_INPUT && strcmp(err.text, lowest.text) == 0, "a wrong agreement");
    }
}

/* With error feedback, the total of many steps is off by no more than one step's rounding. */
static void check_gradients(double rounding)
{
    lks_reducer *reducer = lks_dist_reducer(dist);
    lks_replica replica;
    lks_error err;
    require(reducer->attach(reducer, WEIGHTS, LKS_FP32, &replica, &err) == LKS_OK, "no replica");
    float *weights = replica.weights, *gradient = replica.gradient;
    for (int step = 0; step < STEPS; step++) {
        for (int i = WEIGHTS - 1; i >= 0; i--) {
            gradient[i] = (float)((1000 + i % 997) * (rank + 1));
            if (i % 50000 == 0)
                reducer->ready(reducer, i);
        }
        lks_parts parts = reducer->reduce(reducer);
        for (int p = 0; p < parts.count; p++)
            for (int64_t i = replica.first; i < replica.last; i++)
                weights[i] += ((const float *)parts.part[p])[i];
        reducer->publish(reducer);
    }
    for (int i = 0; i < WEIGHTS; i++) {
        double sum = (1000 + i % 997) * ranks * (ranks + 1) / 2.0;
        require(fabs(weights[i] - STEPS * sum) <= rounding * sum, "a wrong gradient");
    }
    reducer->detach(reducer);
}

int main(int argc, char **argv)
{
    lks_error err;
    if (argc != 3 || lks_dist_create(&dist, &err) != LKS_OK)
        return EXIT_FAILURE;
    rank = lks_dist_rank(dist);
    ranks = lks_dist_ranks(dist);
    bool absent = strcmp(argv[2], "absent") == 0;
    lks_dist_config config = {.mpi_only = strcmp(argv[1], "mpi") == 0,
                              .bf16_wire = strcmp(argv[2], "bf16") == 0,
                              .deadline_seconds = absent ? 1 : 0};
    require(lks_dist_configure(dist, &config, &err) == LKS_OK && ranks <= MAX_RANKS, "no groups");
    lks_dist_doing(dist, "exercising");
    if (absent && rank == ranks - 1)
        sleep(100);
    check_collectives();
    check_gradients(config.bf16_wire ? 2.0 / 256 : 0);
    if (rank == 0)
        printf("correct on %d groups\n", lks_dist_groups(dist));
    lks_dist_destroy(dist);
    return EXIT_SUCCESS;
}
