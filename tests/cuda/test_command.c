/* Whole runs with Architecture=GPU, on the doubles or on a real GPU. */
#include "core/util.h"
#include "tests/support/training.h"

#include <stdlib.h>

/* 65 training events leave a last batch of one, and so a rank with no rows. */
#define TRAIN                                                                                                          \
    "train --data data.h5 --threads 1 --options 'RandomSeed=2:ValidationSize=15:InputLayout=2|3|4:"                    \
    "Layout=CONV|4|3|3|1|1|1|1|TANH,BNORM,MAXPOOL|2|2|1|1,RESHAPE|FLAT,DENSE|12|TANH,DENSE|3|LINEAR:"                  \
    "TrainingStrategy=Optimizer=SGD,Momentum=0.5,LearningRate=0.05,BatchSize=16,TestRepetitions=1,MaxEpochs=2,"        \
    "DropConfig=0+0+0+0+0.2,ClipNorm=1|Optimizer=SGD,LearningRate=0.01,BatchSize=40,MaxEpochs=1'"
#define ON_GPU TRAIN " --options Architecture=GPU"
/* NCCL takes ranks with different host ids to be on different hosts, so two of them may share one GPU. */
#define TWO_HOSTS                                                                                                      \
    "NCCL_SOCKET_IFNAME=lo $MPIRUN -n 2 sh -c 'NCCL_HOSTID=host$OMPI_COMM_WORLD_RANK exec \"$0\" \"$@\"' lockstep "

enum { EVENTS = 80, CLASSES = 3 };
static constexpr double FLOAT_ROUNDING = 1e-4;

static void enter_with_reference_run(void)
{
    lks_test_enter_scratch();
    lks_test_write_events("data.h5", (lks_test_events){LKS_MULTICLASS, 24, CLASSES, .count = EVENTS});
    assert_exits(lks_test_lockstep(1, TRAIN " --options Architecture=REFERENCE:Precision=FP64 --out reference"), 0, "");
}

static const struct {
    const char *launch, *flags, *route;
} placements[] = {
    {"lockstep ", "", "GPU, "},
    {"CUDA_VISIBLE_DEVICES=0 $MPIRUN -n 2 lockstep ", "", "MPI as "},
    {"LOCKSTEP_GPU_KERNELS=library $MPIRUN -n 2 lockstep ", "--reducer mpi", "MPI"},
#ifdef LKS_WITH_NCCL
    {TWO_HOSTS, "", ", NCCL"},
    {"LOCKSTEP_GPU_KERNELS=library " TWO_HOSTS, "", ", NCCL"},
#endif
};

START_TEST(a_training_matches_the_reference)
{
    enter_with_reference_run();
    assert_exits(lks_test_shell("%s" ON_GPU " --out gpu %s", placements[_i].launch, placements[_i].flags), 0,
                 placements[_i].route);
    lks_test_assert_alike("reference", "gpu", FLOAT_ROUNDING);
}

START_TEST(a_rerun_gives_the_same_bits)
{
    enter_with_reference_run();
    assert_exits(lks_test_shell("export LOCKSTEP_GPU_KERNELS=library; lockstep " ON_GPU " --out a && lockstep " ON_GPU
                                " --out b"),
                 0, "");
    lks_test_assert_identical("a", "b");
}

START_TEST(a_run_resumes_from_cpu_to_gpu_and_back)
{
    enter_with_reference_run();
    assert_exits(lks_test_lockstep(1, TRAIN " --out mixed --time-limit 1e-3"), 75, "");
    assert_exits(lks_test_lockstep(1, ON_GPU " --out mixed --time-limit 1e-3"), 75, "");
    assert_exits(lks_test_lockstep(1, TRAIN " --out mixed"), 0, "");
    lks_test_assert_alike("reference", "mixed", FLOAT_ROUNDING);
}

static void predict(const char *architecture, float scores[EVENTS * CLASSES])
{
    assert_exits(lks_test_lockstep(1, "predict gpu/best.xml --data data.h5 --architecture %s --out %s", architecture,
                                   architecture),
                 0, "");
    lks_test_read_floats(architecture, "scores", scores, EVENTS * CLASSES);
}

START_TEST(a_net_from_the_gpu_scores_the_same_on_the_cpu)
{
    float cpu[EVENTS * CLASSES], gpu[EVENTS * CLASSES];
    enter_with_reference_run();
    assert_exits(lks_test_lockstep(1, ON_GPU " --out gpu"), 0, "");
    predict("CPU", cpu);
    predict("GPU", gpu);
    for (int i = 0; i < EVENTS * CLASSES; i++)
        ck_assert_float_eq_tol(cpu[i], gpu[i], 1e-5);
}

#define AUTOENCODER                                                                                                    \
    "train --task autoencoder --data data.h5 --threads 1 --options 'RandomSeed=2:ValidationSize=15:TiedWeights:"       \
    "CorruptionLevel=0.2:Layout=TANH|12,SIGMOID|3,TANH|12,LINEAR:TrainingStrategy=Pretrain=All,Optimizer=SGD,"         \
    "LearningRate=0.2,BatchSize=16,MaxEpochs=1|Optimizer=SGD,LearningRate=0.2,BatchSize=16,MaxEpochs=2' "

START_TEST(a_pretrained_autoencoder_matches_the_reference)
{
    float cpu[EVENTS * CLASSES], gpu[EVENTS * CLASSES];
    lks_test_enter_scratch();
    lks_test_write_events("data.h5", (lks_test_events){LKS_MULTICLASS, 24, CLASSES, .count = EVENTS});
    assert_exits(lks_test_lockstep(1, AUTOENCODER "--options Architecture=REFERENCE:Precision=FP64 --out reference"), 0,
                 "");
    assert_exits(lks_test_shell("%s" AUTOENCODER "--options Architecture=GPU --out gpu %s", placements[_i].launch,
                                placements[_i].flags),
                 0, placements[_i].route);
    lks_test_assert_alike("reference", "gpu", FLOAT_ROUNDING);
    assert_exits(lks_test_shell("for on in CPU GPU; do lockstep predict gpu/best.xml --data data.h5 --output code "
                                "--architecture $on --out $on || exit; done"),
                 0, "");
    lks_test_read_floats("CPU", "code", cpu, LKS_COUNT(cpu));
    lks_test_read_floats("GPU", "code", gpu, LKS_COUNT(gpu));
    for (int i = 0; i < LKS_COUNT(cpu); i++)
        ck_assert_float_eq_tol(cpu[i], gpu[i], 1e-5);
}

START_TEST(without_a_gpu_the_run_is_refused)
{
    enter_with_reference_run();
    assert_exits(lks_test_shell("CUDA_VISIBLE_DEVICES= LKS_DOUBLE_GPUS=0 lockstep " ON_GPU " --out gpu"), 2,
                 "no CUDA-capable device is detected, with CUDA_VISIBLE_DEVICES=''");
    assert_exits(lks_test_shell("LOCKSTEP_CUDA_MODULE=data.h5 lockstep " ON_GPU " --out gpu"), 2, "cannot be loaded");
    ck_assert(!lks_test_exists("gpu/state.h5"));
}

START_TEST(doctor_names_the_gpu)
{
    lks_test_enter_scratch();
    assert_exits(lks_test_lockstep(1, "doctor"), 0, ", sm_");
}

/* The rest need a machine made to order. */

START_TEST(data_that_does_not_fit_is_streamed)
{
    static const char arguments[] = "train --data data.h5 --options 'Architecture=GPU:RandomSeed=1:ValidationSize=10:"
                                    "Layout=LINEAR:TrainingStrategy=BatchSize=200,MaxEpochs=1'";
    lks_test_enter_scratch();
    lks_test_write_events("data.h5", (lks_test_events){LKS_BINARY, 200, 2, .count = 2000});
    assert_exits(lks_test_lockstep(1, "%s --out roomy", arguments), 0, "");
    /* The two parcels take 8.4 MB, and the rows would take 1.6 more. */
    assert_exits(lks_test_shell("LKS_DOUBLE_MEMORY=9500000 lockstep %s --out tight", arguments), 0, "");
    lks_test_assert_identical("roomy", "tight");
    assert_exits(lks_test_shell("LKS_DOUBLE_MEMORY=5000000 lockstep %s --out none", arguments), 2, "has 0.005 GB free");
}

#ifdef LKS_WITH_NCCL
static const struct {
    const char *kind, *message;
} faults[] = {{"unreachable", "has not connected the GPUs in 2 s"},
              {"stall", "has not ended in 2 s"},
              {"fail", "NCCL failed: remote process exited"}};

START_TEST(a_fault_in_nccl_ends_the_job)
{
    enter_with_reference_run();
    assert_exits(lks_test_shell("LKS_DOUBLE_GPUS=2 LKS_DOUBLE_NCCL=%s $MPIRUN -n 2 lockstep " ON_GPU
                                " --out gpu --deadline 2",
                                faults[_i].kind),
                 1, faults[_i].message);
}
#endif

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_training_matches_the_reference, 0, LKS_COUNT(placements));
    tcase_add_test(tests, a_rerun_gives_the_same_bits);
    tcase_add_test(tests, a_run_resumes_from_cpu_to_gpu_and_back);
    tcase_add_test(tests, a_net_from_the_gpu_scores_the_same_on_the_cpu);
    tcase_add_loop_test(tests, a_pretrained_autoencoder_matches_the_reference, 0, 3);
    tcase_add_test(tests, without_a_gpu_the_run_is_refused);
    tcase_add_test(tests, doctor_names_the_gpu);
    if (!getenv("LKS_DOUBLE_GPUS"))
        return;
    tcase_add_test(tests, data_that_does_not_fit_is_streamed);
#ifdef LKS_WITH_NCCL
    tcase_add_loop_test(tests, a_fault_in_nccl_ends_the_job, 0, LKS_COUNT(faults));
#endif
}
