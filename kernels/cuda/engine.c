#include "kernels/cuda/cuda_engine.h"

#include "core/util.h"
#include "kernels/cuda/feeder.h"
#include "kernels/cuda/schedule/schedule.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    lks_engine base;
    lks_gpu_replica replica;
    lks_feeder feeder;
    lks_pass train, infer;
    double *losses; /* pinned */
} cuda_engine;

/* Other ranks would wait for this one's gradient for ever. Their processes, and so NCCL, end with the job. */
static lks_status outcome(const cuda_engine *engine, lks_error *err)
{
    const lks_gpu_replica *replica = &engine->replica;
    if (!lks_device_ok(&replica->device) && replica->peers.reducer)
        replica->peers.reducer->abort(replica->peers.reducer, replica->device.error.text);
    return lks_device_report(&replica->device, err);
}

static lks_status train(lks_engine *self, const lks_feed *feed, lks_error *err)
{
    cuda_engine *engine = (cuda_engine *)self;
    lks_feeder_train(&engine->feeder, &engine->train, feed);
    return outcome(engine, err);
}

static lks_status infer(lks_engine *self, lks_rows rows, float *outputs, lks_error *err)
{
    cuda_engine *engine = (cuda_engine *)self;
    lks_feeder_infer(&engine->feeder, &engine->infer, rows, outputs);
    return outcome(engine, err);
}

static int64_t places(const lks_plan *plan)
{
    return lks_max(plan->train.capacity, plan->infer.capacity);
}

static lks_status take_loss(lks_engine *self, double *sum, lks_error *err)
{
    cuda_engine *engine = (cuda_engine *)self;
    lks_device *device = &engine->replica.device;
    cudaStream_t stream = device->stream[LKS_MAIN_LANE];
    size_t bytes = (size_t)places(self->plan) * sizeof(double);
    LKS_CUDA(device, cudaMemcpyAsync(engine->losses, engine->replica.losses, bytes, cudaMemcpyDefault, stream));
    LKS_CUDA(device, cudaMemsetAsync(engine->replica.losses, 0, bytes, stream));
    lks_peers_wait_idle(&engine->replica.peers);
    *sum = 0;
    for (int64_t i = 0; i < places(self->plan) && lks_device_ok(device); i++)
        *sum += engine->losses[i];
    return outcome(engine, err);
}

static lks_status copy_space(cuda_engine *engine, lks_space space, void *to, const void *from, lks_error *err)
{
    lks_peers_wait_idle(&engine->replica.peers);
    lks_device_copy(&engine->replica.device, to, from, (size_t)engine->base.plan->size[space] * sizeof(float));
    return outcome(engine, err);
}

static lks_status read_space(lks_engine *self, lks_space space, void *raw, lks_error *err)
{
    cuda_engine *engine = (cuda_engine *)self;
    return copy_space(engine, space, raw, engine->replica.space[space], err);
}

static lks_status write_space(lks_engine *self, lks_space space, const void *raw, lks_error *err)
{
    cuda_engine *engine = (cuda_engine *)self;
    return copy_space(engine, space, engine->replica.space[space], raw, err);
}

static void destroy(lks_engine *self)
{
    cuda_engine *engine = (cuda_engine *)self;
    if (!engine)
        return;
    lks_gpu_replica *replica = &engine->replica;
    if (replica->peers.idle)
        lks_peers_wait_idle(&replica->peers);
    /* NCCL will not let go of a communicator that a graph still uses. */
    lks_pass_free(&engine->train);
    lks_pass_free(&engine->infer);
    lks_peers_close(&replica->peers);
    lks_feeder_close(&engine->feeder);
    lks_blas_close(&replica->blas);
    lks_dnn_close(&replica->dnn);
    lks_device_close(&replica->device);
    free(engine);
}

static lks_kernel_choice kernel_choice(lks_device *device)
{
    const char *wish = getenv("LOCKSTEP_GPU_KERNELS");
    if (!wish || !*wish || strcmp(wish, "auto") == 0)
        return LKS_KERNELS_BY_SHAPE;
    if (strcmp(wish, "own") == 0)
        return LKS_KERNELS_OWN;
    if (strcmp(wish, "library") != 0)
        lks_device_fail(device, LKS_ERR_INPUT, "LOCKSTEP_GPU_KERNELS is '%s'; it takes auto, own or library", wish);
    return LKS_KERNELS_LIBRARY;
}

static void open_device(cuda_engine *engine, const lks_engine_config *config)
{
    lks_gpu_replica *replica = &engine->replica;
    lks_device *device = &replica->device;
    replica->plan = engine->base.plan;
    replica->optimizer = config->optimizer;
    replica->blas = (lks_blas){.device = device, .precision = config->precision};
    replica->dnn = (lks_dnn){.device = device, .precision = config->precision};
    replica->choice = kernel_choice(device);
    lks_device_choose(device, config->reducer ? config->reducer->local_rank : 0);
    lks_device_open(device, lks_prepare_tiles);
}

static void prepare(cuda_engine *engine)
{
    lks_gpu_replica *replica = &engine->replica;
    lks_device *device = &replica->device;
    const lks_plan *plan = replica->plan;
    size_t total = 0, loss_bytes = (size_t)places(plan) * sizeof(double);
    for (int space = LKS_WEIGHTS; space < LKS_SPACE_COUNT; space++)
        total += (size_t)plan->size[space] * sizeof(float);
    lks_device_expect(device, total);
    for (int space = LKS_WEIGHTS; space < LKS_SPACE_COUNT; space++)
        replica->space[space] = lks_device_allocate(device, (size_t)plan->size[space] * sizeof(float));
    replica->cursor = lks_device_allocate(device, sizeof *replica->cursor);
    replica->losses = lks_device_allocate(device, loss_bytes);
    engine->losses = lks_device_pinned(device, loss_bytes);
    lks_feeder_open(&engine->feeder, replica);
    lks_schedule_pass(replica, &plan->train, &engine->train);
    lks_schedule_pass(replica, &plan->infer, &engine->infer);
}

static bool all_agree(lks_reducer *reducer, lks_device *device)
{
    if (reducer)
        device->status = reducer->agree(reducer, device->status, &device->error);
    return lks_device_ok(device);
}

static void build(cuda_engine *engine, const lks_engine_config *config)
{
    lks_gpu_replica *replica = &engine->replica;
    lks_reducer *reducer = config->reducer;
    open_device(engine, config);
    if (!all_agree(reducer, &replica->device))
        return;
    bool has_partners = reducer && reducer->ranks > 1 && replica->plan->train.op_count > 0;
    lks_peers_open(&replica->peers, &replica->device, has_partners ? reducer : nullptr);
    prepare(engine);
    if (!all_agree(reducer, &replica->device))
        return;
    lks_pass_capture(replica, &engine->train);
    lks_pass_capture(replica, &engine->infer);
    (void)outcome(engine, &(lks_error){""});
    all_agree(reducer, &replica->device);
    snprintf(engine->base.description, sizeof engine->base.description, "GPU, %.80s, %s%s",
             replica->device.properties.name, lks_precision_names[config->precision], replica->peers.route);
}

lks_status lks_cuda_engine_create(const lks_plan *plan, const lks_engine_config *config, lks_engine **out,
                                  lks_error *err)
{
    *out = nullptr;
    cuda_engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        lks_status status = lks_out_of_memory(err);
        return config->reducer ? config->reducer->agree(config->reducer, status, err) : status;
    }
    engine->base = (lks_engine){plan, config->precision, "", train, infer, take_loss, read_space, write_space, destroy};
    build(engine, config);
    lks_status status = lks_device_report(&engine->replica.device, err);
    if (status == LKS_OK)
        *out = &engine->base;
    else
        destroy(&engine->base);
    return status;
}

lks_status lks_cuda_describe(int local_rank, char *text, size_t size, lks_error *err)
{
    lks_device device = {};
    lks_device_choose(&device, local_rank);
    const struct cudaDeviceProp *gpu = &device.properties;
    const unsigned char *id = (const unsigned char *)gpu->uuid.bytes;
    snprintf(text, size, "%d of %d: %s, sm_%d%d, %.0f GB, GPU-%02x%02x%02x%02x", device.index, device.count, gpu->name,
             gpu->major, gpu->minor, 1e-9 * (double)gpu->totalGlobalMem, id[0], id[1], id[2], id[3]);
    return lks_device_report(&device, err);
}
