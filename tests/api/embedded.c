/* A program with MPI of its own, on three ranks. Two of them share a network, and must get what one alone gets. */
#include "core/lockstep.h"

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { COUNT = 200, WIDTH = 4 };
static float x[COUNT][WIDTH], y[COUNT];

static void require(bool holds, int line)
{
    if (holds)
        return;
    fprintf(stderr, "embedded.c:%d fails; last error: %s\n", line, lks_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

#define REQUIRE(condition) require((condition), __LINE__)
#define MUST(call) REQUIRE((call) == LKS_OK)
#define REFUSED(call, words) REQUIRE((call) == LKS_ERR_INPUT && strstr(lks_last_error(), (words)))

static lks_events part(int first, int count)
{
    return (lks_events){count, x[first], WIDTH, y + first, 1, nullptr};
}

static lks_network *make_network(int seed)
{
    lks_network *network;
    char options[200];
    snprintf(options, sizeof options,
             "Layout=DENSE|5|TANH,BNORM,LINEAR:VarTransform=N:RandomSeed=%d:TrainingStrategy=LearningRate=1e-2,"
             "BatchSize=20,MaxEpochs=3,TestRepetitions=1,DropConfig=0.1",
             seed);
    MUST(lks_network_create("binary", 1, &network));
    MUST(lks_network_add_input(network, nullptr, 1, (int64_t[]){WIDTH}, false));
    MUST(lks_network_compile(network, options, "auc", true));
    return network;
}

static void require_alike(lks_network *shared, lks_network *alone)
{
    float a[COUNT], b[COUNT];
    lks_events all = part(0, COUNT);
    MUST(lks_network_predict(shared, &all, a, COUNT));
    MUST(lks_network_predict(alone, &all, b, COUNT));
    for (int i = 0; i < COUNT; i++)
        REQUIRE(fabsf(a[i] - b[i]) < 1e-4F);
}

static void step_together(lks_network *shared, lks_network *alone, int rank)
{
    static const int cuts[][2] = {{10, 30}, {0, 30}, {50, 51}, {7, 7}};
    for (int s = 0; s < 4; s++) {
        int cut = cuts[s][0], count = cuts[s][1];
        lks_events whole = part(0, count), own = rank ? part(cut, count - cut) : part(0, cut);
        if (s == 0) {
            MUST(lks_network_fit_transforms(shared, &own));
            MUST(lks_network_fit_transforms(alone, &whole));
        }
        double loss, wanted;
        MUST(lks_network_train_batch(shared, &own, &loss));
        MUST(lks_network_train_batch(alone, &whole, &wanted));
        REQUIRE(fabs(loss - wanted) < 1e-5);
        float z[COUNT];
        MUST(lks_network_forward(shared, &own, z, own.count));
        MUST(lks_network_backward(shared, z, own.count, true));
        MUST(lks_network_forward(alone, &whole, z, count));
        MUST(lks_network_backward(alone, z, count, true));
    }
    require_alike(shared, alone);
}

static void keep_metric(void *metric, const lks_epoch *epoch)
{
    *(double *)metric = epoch->metric;
}

static void train_together(lks_network *shared, lks_network *alone, int rank)
{
    lks_events all = part(0, COUNT), own = part(100 * rank, 100);
    REFUSED(lks_network_train(shared, &own, nullptr), "events differ");
    REFUSED(lks_network_train(shared, rank ? nullptr : &all, nullptr), "NULL");
    REFUSED(lks_network_train_batch(shared, rank ? &own : nullptr, nullptr), "NULL");
    double auc = 0, wanted = 1;
    MUST(lks_network_on_epoch(shared, keep_metric, &auc));
    MUST(lks_network_on_epoch(alone, keep_metric, &wanted));
    MUST(lks_network_start(shared, &all, nullptr));
    MUST(lks_network_train(alone, &all, nullptr));
    MUST(lks_network_join(shared));
    REQUIRE(fabs(auc - wanted) < 1e-6);
    require_alike(shared, alone);

    MUST(lks_network_compile(shared, "TrainingStrategy=MaxEpochs=1000000,ConvergenceSteps=1000000", nullptr, true));
    MUST(lks_network_start(shared, &all, nullptr));
    if (rank == 1)
        MUST(lks_network_cancel(shared));
    REQUIRE(lks_network_join(shared) == LKS_UNFINISHED);
    MUST(lks_network_compile(shared, rank ? "TrainingStrategy=BatchSize=10" : nullptr, nullptr, true));
    REFUSED(lks_network_train(shared, &all, nullptr), "network differs");
}

int main(void)
{
    for (int i = 0; i < COUNT; i++) {
        for (int k = 0; k < WIDTH; k++)
            x[i][k] = sinf((float)(i * i + 7 * k * k));
        y[i] = x[i][0] + x[i][2] > 0.3F * x[i][1];
    }
    int level, world_rank;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank > 0 ? 0 : MPI_UNDEFINED, world_rank, &pair);
    lks_ranks *ranks;
    lks_network *shared = nullptr;
    REFUSED(lks_ranks_from_launcher(&ranks), "started before");
    if (world_rank == 0) {
        REFUSED(lks_ranks_from_mpi(&pair, &ranks), "MPI_COMM_NULL");
    } else {
        MUST(lks_ranks_from_mpi(&pair, &ranks));
        MPI_Comm_free(&pair);
        int rank = lks_ranks_rank(ranks);
        REQUIRE(rank == world_rank - 1 && lks_ranks_count(ranks) == 2);
        lks_network *alone = make_network(1);
        shared = make_network(1 + rank);
        MUST(lks_ranks_set_deadline(ranks, 120));
        MUST(lks_network_set_ranks(shared, ranks));
        lks_ranks_destroy(ranks);
        step_together(shared, alone, rank);
        train_together(shared, alone, rank);
        MUST(lks_network_destroy(alone));
    }
    MPI_Finalize();
    if (shared) {
        lks_events all = part(0, COUNT);
        REQUIRE(lks_network_train_batch(shared, &all, nullptr) == LKS_ERR_INPUT);
        MUST(lks_network_evaluate(shared, &all, nullptr, nullptr));
        MUST(lks_network_destroy(shared));
    }
    if (world_rank == 1)
        puts("all is well");
    return 0;
}
