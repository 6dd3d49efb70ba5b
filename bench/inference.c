/* Times generated C and ONNX Runtime, in turns, on one thread. bench/inference.py builds and runs it.
 *
 *   inference NET.onnx NET.so [BATCH SECONDS]
 *
 * Prints seconds for an event, of generated C and of ONNX Runtime on one event at a time, then ONNX Runtime's best
 * batch size. Given a batch size, it prints only the seconds for an event of ONNX Runtime, run for so long.
 */
#include <dlfcn.h>
#include <math.h>
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_INPUTS = 2, MOST_AXES = 4, POOL = 4096, MOST_OUTPUTS = 16, ROUNDS = 15 };
static const double SHORT_WINDOW = 0.005;

static const OrtApi *ort;

static void check(OrtStatus *status)
{
    if (status) {
        fprintf(stderr, "%s\n", ort->GetErrorMessage(status));
        exit(EXIT_FAILURE);
    }
}

typedef struct {
    char *name;
    int64_t dim[MOST_AXES], size;
    size_t rank;
    float *values; /* for POOL events */
} port;

typedef struct {
    OrtSession *session;
    size_t inputs;
    port in[MOST_INPUTS], out;
    OrtValue *fed[MOST_INPUTS], *given;
    void *infer, *scratch;
} net;

/* Inputs are uniform in (-2, 2). A second one is a mask, with half of its rows real. */
static port describe(const net *n, size_t index, int is_input)
{
    port p = {.size = 1};
    OrtAllocator *allocator;
    OrtTypeInfo *type;
    const OrtTensorTypeAndShapeInfo *shape;
    check(ort->GetAllocatorWithDefaultOptions(&allocator));
    check((is_input ? ort->SessionGetInputName : ort->SessionGetOutputName)(n->session, index, allocator, &p.name));
    check((is_input ? ort->SessionGetInputTypeInfo : ort->SessionGetOutputTypeInfo)(n->session, index, &type));
    check(ort->CastTypeInfoToTensorInfo(type, &shape));
    check(ort->GetDimensionsCount(shape, &p.rank));
    check(ort->GetDimensions(shape, p.dim, p.rank));
    for (size_t axis = 1; axis < p.rank; axis++)
        p.size *= p.dim[axis];
    p.values = aligned_alloc(64, POOL * p.size * sizeof(float));
    for (int64_t i = 0; i < POOL * p.size; i++)
        p.values[i] = index == 0 ? (float)(4 * drand48() - 2) : i % p.size < p.size / 2;
    return p;
}

static OrtValue *tensor(port p, int64_t events)
{
    OrtMemoryInfo *memory;
    OrtValue *value;
    p.dim[0] = events;
    check(ort->CreateCpuMemoryInfo(OrtArenaAllocator, OrtMemTypeDefault, &memory));
    check(ort->CreateTensorWithDataAsOrtValue(memory, p.values, events * p.size * sizeof(float), p.dim, p.rank,
                                              ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &value));
    return value;
}

/* ONNX Runtime's tensors are made once, as a careful caller would. */
static void bind(net *n, int64_t events)
{
    for (size_t i = 0; i < n->inputs; i++)
        n->fed[i] = tensor(n->in[i], events);
    n->given = tensor(n->out, events);
}

static void run_ort(net *n)
{
    const char *inputs[] = {n->in[0].name, n->in[1].name}, *output = n->out.name;
    check(ort->Run(n->session, nullptr, inputs, (const OrtValue *const *)n->fed, n->inputs, &output, 1, &n->given));
}

static void run_code(net *n)
{
    typedef void plain(size_t, const float *, float *, void *);
    typedef void masked(size_t, const float *, const float *, float *, void *);
    if (n->inputs == 1)
        ((plain *)n->infer)(1, n->in[0].values, n->out.values, n->scratch);
    else
        ((masked *)n->infer)(1, n->in[0].values, n->in[1].values, n->out.values, n->scratch);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Each call has another event, so that no branch can learn its input. */
static double seconds_a_call(net *n, void (*run)(net *n), int events, double window)
{
    enum { DISTINCT = 64 };
    run(n);
    int calls = 0;
    double began = now(), took;
    do {
        for (int i = 0; i < (events == 1 ? DISTINCT : 1); i++, calls++) {
            memcpy(n->in[0].values, n->in[0].values + (i + 1) * n->in[0].size, n->in[0].size * sizeof(float));
            run(n);
        }
    } while ((took = now() - began) < window);
    return took / calls / events;
}

static net load(const char *onnx, const char *code)
{
    net n = {};
    OrtEnv *environment;
    OrtSessionOptions *options;
    check(ort->CreateEnv(ORT_LOGGING_LEVEL_ERROR, "inference", &environment));
    check(ort->DisableTelemetryEvents(environment));
    check(ort->CreateSessionOptions(&options));
    check(ort->SetIntraOpNumThreads(options, 1));
    check(ort->SetSessionGraphOptimizationLevel(options, ORT_ENABLE_ALL));
    check(ort->CreateSession(environment, onnx, options, &n.session));
    check(ort->SessionGetInputCount(n.session, &n.inputs));
    for (size_t i = 0; i < n.inputs; i++)
        n.in[i] = describe(&n, i, 1);
    n.out = describe(&n, 0, 0);
    void *library = dlopen(code, RTLD_NOW);
    if (!library)
        check(ort->CreateStatus(ORT_FAIL, dlerror()));
    n.infer = dlsym(library, "net_infer");
    n.scratch = aligned_alloc(64, ((size_t (*)(void))dlsym(library, "net_scratch_bytes"))());
    return n;
}

static void check_agreement(net *n)
{
    float ours[MOST_OUTPUTS];
    run_code(n);
    memcpy(ours, n->out.values, n->out.size * sizeof *ours);
    run_ort(n);
    for (int64_t i = 0; i < n->out.size; i++) {
        if (!(fabsf(ours[i] - n->out.values[i]) < 2e-5F))
            check(ort->CreateStatus(ORT_FAIL, "the scores differ"));
    }
}

/* The batch size at which ONNX Runtime is fastest. */
static int best_batch(net *n)
{
    double best = INFINITY;
    int chosen = 0;
    for (int events = 16; events <= POOL && (events == 16 || events * best < 0.1); events *= 4) {
        bind(n, events);
        for (int round = 0; round < 3; round++) {
            double seconds = seconds_a_call(n, run_ort, events, SHORT_WINDOW);
            chosen = seconds < best ? events : chosen;
            best = fmin(best, seconds);
        }
    }
    return chosen;
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 5)
        return EXIT_FAILURE;
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    net n = load(argv[1], argv[2]);
    if (argc == 5) {
        int events = (int)strtol(argv[3], NULL, 10);
        bind(&n, events);
        printf("%g\n", seconds_a_call(&n, run_ort, events, strtod(argv[4], NULL)));
        return EXIT_SUCCESS;
    }
    double code = INFINITY, alone = INFINITY;
    bind(&n, 1);
    check_agreement(&n);
    for (int round = 0; round < ROUNDS; round++) {
        code = fmin(code, seconds_a_call(&n, run_code, 1, SHORT_WINDOW));
        alone = fmin(alone, seconds_a_call(&n, run_ort, 1, SHORT_WINDOW));
    }
    printf("%g %g %d\n", code, alone, best_batch(&n));
    return EXIT_SUCCESS;
}
