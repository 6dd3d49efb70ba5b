/* A block's threads, as fibres that take turns at barriers. The compiler's own setjmp switches between them, as
 * swapcontext would make a system call each time; so this file is built without sanitizers. */
#include "tests/cuda/doubles/kernel_language.h"

#include <cmath>
#include <cstdlib>
#include <ucontext.h>
#include <vector>

uint3 threadIdx, blockIdx;
dim3 gridDim;

namespace
{
enum { MOST_THREADS = 512, MOST_SHARED_BYTES = 64 << 10, STACK_BYTES = (128 << 10) + 320, ENDED = -1 };

struct fibre {
    void *place[5];
    bool started;
    int barrier;
};

fibre fibres[MOST_THREADS], scheduler;
alignas(64) char stacks[MOST_THREADS][STACK_BYTES];
const std::function<void()> *body;
float *shared;

__attribute__((noinline)) void jump_to(fibre &to)
{
    __builtin_longjmp(to.place, 1);
}

void run_bodies()
{
    for (;;) {
        (*body)();
        meet_at_barrier(ENDED);
    }
}

__attribute__((noinline)) void start(unsigned index)
{
    static ucontext_t context;
    fibres[index].started = true;
    getcontext(&context);
    context.uc_stack = {stacks[index], 0, STACK_BYTES};
    makecontext(&context, run_bodies, 0);
    setcontext(&context);
}

__attribute__((noinline)) void resume(unsigned index)
{
    threadIdx = {index, 0, 0};
    if (__builtin_setjmp(scheduler.place) != 0)
        return;
    if (fibres[index].started)
        jump_to(fibres[index]);
    start(index);
}

void run_block(unsigned threads)
{
    static unsigned turns;
    do {
        bool backwards = (++turns * 2654435761U) >> 31;
        for (unsigned i = 0; i < threads; i++)
            resume(backwards ? threads - 1 - i : i);
        for (unsigned i = 1; i < threads; i++)
            require(fibres[i].barrier == fibres[0].barrier, "a block's threads must all meet at the same barrier");
    } while (fibres[0].barrier != ENDED);
}
} // namespace

void meet_at_barrier(int line)
{
    fibres[threadIdx.x].barrier = line;
    if (__builtin_setjmp(fibres[threadIdx.x].place) == 0)
        jump_to(scheduler);
}

float *dynamic_shared()
{
    return shared;
}

void run_grid(const cudaLaunchConfig_t &config, const std::function<void()> &thread)
{
    unsigned blocks = config.gridDim.x * config.gridDim.y;
    require(blocks > 0 && config.gridDim.y <= 65535 && config.blockDim.x <= MOST_THREADS &&
                config.dynamicSmemBytes <= MOST_SHARED_BYTES,
            "a launch must be within the device's limits");
    body = &thread;
    gridDim = config.gridDim;
    for (unsigned block = blocks; block-- > 0;) {
        std::vector<float> memory(config.dynamicSmemBytes / sizeof(float), NAN);
        shared = memory.data();
        blockIdx = {block % gridDim.x, block / gridDim.x, 0};
        run_block(config.blockDim.x);
    }
}
