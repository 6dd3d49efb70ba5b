/* The CUDA runtime. Queued work forms a graph of tasks, and a wait runs only those that it depends on. */
#include "tests/cuda/doubles/doubles.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <set>
#include <vector>

namespace
{
using work_list = std::vector<std::function<void()>>;

struct task {
    std::function<void()> work;
    std::shared_ptr<task> before, awaited;
    bool captured, done;
};
} // namespace

struct CUstream_st {
    std::shared_ptr<task> last, last_before_capture;
};

struct CUevent_st {
    std::shared_ptr<task> last;
};

struct CUgraph_st {
    work_list order;
};

struct CUgraphExec_st {
    work_list order;
};

namespace
{
std::set<cudaStream_t> streams, capturing;
std::map<void *, size_t> allocations;
size_t used, captured_tasks;
bool stalled;

long long setting(const char *name, long long usual)
{
    return getenv(name) ? strtoll(getenv(name), nullptr, 10) : usual;
}

size_t memory()
{
    return (size_t)setting("LKS_DOUBLE_MEMORY", 4LL << 30);
}

void append(cudaStream_t stream, std::function<void()> work, std::shared_ptr<task> awaited)
{
    require(streams.count(stream), "work must go to a stream of the engine's own");
    stream->last = std::make_shared<task>(task{std::move(work), stream->last, awaited, is_capturing(stream), false});
    captured_tasks += is_capturing(stream);
}

/* Another stream's work comes as late as it may. */
void collect(const std::shared_ptr<task> &last, work_list &order)
{
    std::vector<std::shared_ptr<task>> chain;
    for (auto t = last; t && !t->done; t = t->before)
        chain.push_back(t);
    for (auto t = chain.rbegin(); t != chain.rend(); ++t) {
        collect((*t)->awaited, order);
        order.push_back(std::move((*t)->work));
        **t = {nullptr, nullptr, nullptr, (*t)->captured, true};
    }
}

void run(const work_list &order)
{
    for (const auto &work : order)
        work();
}

cudaError_t finish(const std::shared_ptr<task> &last)
{
    require(capturing.empty(), "nothing may wait or allocate during a capture");
    work_list order;
    collect(last, order);
    run(order);
    return cudaSuccess;
}

cudaError_t allocate(void **start, size_t bytes)
{
    finish(nullptr);
    require(posix_memalign(start, 256, bytes) == 0, "the host must have room");
    memset(*start, 0xff, bytes);
    return cudaSuccess;
}

template <typename T> cudaError_t destroy(T *object)
{
    delete object;
    return cudaSuccess;
}
} // namespace

void require(bool holds, const char *rule)
{
    if (!holds) {
        fprintf(stderr, "CUDA double: %s\n", rule);
        abort();
    }
}

void defer(cudaStream_t stream, std::function<void()> work)
{
    require(capturing.empty() || is_capturing(stream), "a stream must join a capture before it gets work");
    append(stream, std::move(work), nullptr);
}

bool is_capturing(cudaStream_t stream)
{
    return capturing.count(stream);
}

void stall()
{
    stalled = true;
}

const char *cudaGetErrorString(cudaError_t error)
{
    return error == cudaErrorNoDevice ? "no CUDA-capable device is detected" : "an error";
}

cudaError_t cudaGetLastError()
{
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = (int)setting("LKS_DOUBLE_GPUS", 1);
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device)
{
    *properties = {};
    snprintf(properties->name, sizeof properties->name, "Double");
    properties->uuid.bytes[0] = (char)device;
    properties->totalGlobalMem = memory();
    properties->major = 9;
    properties->multiProcessorCount = (int)setting("LKS_DOUBLE_PROCESSORS", 2);
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int)
{
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *, cudaFuncAttribute, int)
{
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *unused, size_t *total)
{
    *total = memory();
    *unused = *total - used;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **start, size_t bytes)
{
    if (used + bytes > memory())
        return cudaErrorMemoryAllocation;
    allocate(start, bytes);
    used += allocations[*start] = bytes;
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **start, size_t bytes)
{
    return allocate(start, bytes);
}

cudaError_t cudaFreeHost(void *start)
{
    for (cudaStream_t stream : streams)
        finish(stream->last);
    free(start);
    return cudaSuccess;
}

cudaError_t cudaFree(void *start)
{
    used -= allocations.at(start);
    allocations.erase(start);
    return cudaFreeHost(start);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind, cudaStream_t stream)
{
    defer(stream, [=] { memcpy(to, from, bytes); });
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream)
{
    defer(stream, [=] { memset(to, value, bytes); });
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned)
{
    streams.insert(*stream = new CUstream_st);
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    streams.erase(stream);
    return destroy(stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    require(!stalled, "a wait for a collective needs a deadline");
    return finish(stream->last);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned)
{
    *event = new CUevent_st;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return destroy(event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    event->last = stream->last;
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    require(!stalled, "a wait for a collective needs a deadline");
    return finish(event->last);
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    finish(event->last);
    return stalled ? cudaErrorNotReady : cudaSuccess;
}

static void join_capture(cudaStream_t stream)
{
    capturing.insert(stream);
    stream->last_before_capture = std::move(stream->last);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned)
{
    require(capturing.empty() || (event->last && event->last->captured), "a capture may wait only for its own work");
    if (!capturing.empty() && !is_capturing(stream))
        join_capture(stream);
    append(stream, [] {}, event->last);
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode)
{
    captured_tasks = 0;
    join_capture(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    *graph = new CUgraph_st;
    collect(stream->last, (*graph)->order);
    require((*graph)->order.size() == captured_tasks, "every stream of a capture must rejoin the first");
    for (cudaStream_t member : capturing)
        member->last = std::move(member->last_before_capture);
    capturing.clear();
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *ready, cudaGraph_t graph, unsigned long long)
{
    *ready = new CUgraphExec_st{graph->order};
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream)
{
    defer(stream, [=] { run(graph->order); });
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return destroy(graph);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph)
{
    return destroy(graph);
}
