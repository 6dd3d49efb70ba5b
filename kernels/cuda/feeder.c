#include "kernels/cuda/feeder.h"

#include "core/util.h"

#include <stdlib.h>
#include <string.h>

/* A parcel holds steps, then their picks or rows, then their outputs. */
enum { MOST_STEPS = 256, STEPS_BYTES = MOST_STEPS * sizeof(lks_step), USUAL_ROOM = 4 << 20 };
/* A launch blocks when the GPU's queue is full, and no deadline could end that wait. */
enum { MOST_STEPS_WITH_NCCL = 16 };

void lks_feeder_open(lks_feeder *feeder, lks_gpu_replica *replica)
{
    const lks_plan *plan = replica->plan;
    int64_t floats = lks_max((int64_t)plan->train.capacity * plan->row_width,
                             plan->infer.capacity * ((int64_t)plan->row_width + plan->output_width));
    *feeder = (lks_feeder){replica, .room = (size_t)lks_max(floats * (int64_t)sizeof(float), USUAL_ROOM)};
    for (lks_parcel *parcel = feeder->parcel; parcel < feeder->parcel + 2; parcel++) {
        parcel->host = lks_device_pinned(&replica->device, STEPS_BYTES + feeder->room);
        parcel->device = lks_device_allocate(&replica->device, STEPS_BYTES + feeder->room);
        LKS_CUDA(&replica->device, cudaEventCreateWithFlags(&parcel->done, cudaEventDisableTiming));
    }
}

void lks_feeder_close(lks_feeder *feeder)
{
    for (int i = 0; i < 2 && feeder->parcel[i].done; i++)
        cudaEventDestroy(feeder->parcel[i].done);
    free(feeder->residents.at);
}

/* The rows' copy on the device, or NULL if they are to be streamed. */
static const float *resident(lks_feeder *feeder, lks_rows rows)
{
    lks_device *device = &feeder->replica->device;
    int64_t width = feeder->replica->plan->row_width;
    if (!rows.lasting || rows.count == 0)
        return nullptr;
    for (int i = 0; i < feeder->residents.count; i++) {
        const lks_resident *known = &feeder->residents.at[i];
        if (rows.values >= known->host.values &&
            rows.values + rows.count * width <= known->host.values + known->host.count * width)
            return known->device ? known->device + (rows.values - known->host.values) : nullptr;
    }
    size_t bytes = (size_t)(rows.count * width) * sizeof(float);
    lks_peers_wait_idle(&feeder->replica->peers);
    bool fits = bytes <= lks_device_free_bytes(device) / 8 * 7;
    lks_resident added = {rows, fits ? lks_device_try_upload(device, rows.values, bytes) : nullptr};
    LKS_PUSH(device, feeder->residents, added);
    return added.device;
}

/* Waits until the GPU has done with the older parcel, and delivers its outputs. NULL on failure. */
static lks_parcel *take_parcel(lks_feeder *feeder)
{
    lks_parcel *parcel = &feeder->parcel[feeder->turn ^= 1];
    lks_peers_wait(&feeder->replica->peers, parcel->done);
    if (!lks_device_ok(&feeder->replica->device))
        return nullptr;
    if (parcel->owed)
        memcpy(parcel->owed, parcel->host + parcel->outputs_at, parcel->output_bytes);
    parcel->owed = nullptr;
    return parcel;
}

/* Sends the parcel's steps and the `bytes` after them, and runs the steps. */
static void send(lks_feeder *feeder, const lks_pass *pass, lks_parcel *parcel, size_t bytes, lks_queue queue, int steps)
{
    lks_gpu_replica *replica = feeder->replica;
    lks_device *device = &replica->device;
    cudaStream_t stream = device->stream[LKS_MAIN_LANE];
    queue.steps = (const lks_step *)parcel->device;
    queue.outputs = parcel->owed ? (float *)(parcel->device + parcel->outputs_at) : nullptr;
    queue.capacity = pass->capacity;
    queue.row_width = replica->plan->row_width;
    queue.output_width = replica->plan->output_width;
    LKS_CUDA(device, cudaMemcpyAsync(parcel->device, parcel->host, STEPS_BYTES + bytes, cudaMemcpyDefault,
                                     device->stream[LKS_COPY_LANE]));
    lks_device_link(device, LKS_MAIN_LANE, LKS_COPY_LANE);
    lks_pass_run(replica, pass, queue, steps);
    if (parcel->owed)
        LKS_CUDA(device, cudaMemcpyAsync(parcel->host + parcel->outputs_at, queue.outputs, parcel->output_bytes,
                                         cudaMemcpyDefault, stream));
    LKS_CUDA(device, cudaEventRecord(parcel->done, stream));
}

static int steps_that_fit(const lks_feeder *feeder, size_t step_bytes)
{
    int most = feeder->replica->peers.nccl ? MOST_STEPS_WITH_NCCL : MOST_STEPS;
    return step_bytes > 0 ? (int)lks_min(most, (int64_t)(feeder->room / step_bytes)) : most;
}

static void pack_step(const lks_feed *feed, int64_t step, int64_t capacity, int64_t width, bool picks_only, char *to)
{
    const int32_t *picks = feed->picks ? feed->picks + step * capacity : nullptr;
    size_t row_bytes = (size_t)width * sizeof(float);
    for (int32_t i = 0; i < feed->steps[step].rows; i++) {
        int32_t pick = picks ? picks[i] : i;
        if (picks_only)
            ((int32_t *)to)[i] = pick;
        else
            memcpy(to + (size_t)i * row_bytes, feed->rows.values + pick * width, row_bytes);
    }
}

void lks_feeder_train(lks_feeder *feeder, const lks_pass *pass, const lks_feed *feed)
{
    const float *rows = resident(feeder, feed->rows);
    int64_t width = feeder->replica->plan->row_width;
    size_t step_bytes = (size_t)pass->capacity * (rows ? sizeof(int32_t) : (size_t)width * sizeof(float));
    lks_parcel *parcel;
    for (int done = 0, count; done < feed->step_count && (parcel = take_parcel(feeder)); done += count) {
        count = (int)lks_min(steps_that_fit(feeder, step_bytes), feed->step_count - done);
        memcpy(parcel->host, feed->steps + done, (size_t)count * sizeof(lks_step));
        for (int s = 0; s < count; s++)
            pack_step(feed, done + s, pass->capacity, width, rows, parcel->host + STEPS_BYTES + (size_t)s * step_bytes);
        const void *packed = parcel->device + STEPS_BYTES;
        send(feeder, pass, parcel, (size_t)count * step_bytes,
             (lks_queue){.picks = rows ? packed : nullptr, .rows = rows ? rows : packed}, count);
    }
}

void lks_feeder_infer(lks_feeder *feeder, const lks_pass *pass, lks_rows rows, float *outputs)
{
    const lks_plan *plan = feeder->replica->plan;
    const float *copy = resident(feeder, rows);
    size_t in_bytes = copy ? 0 : (size_t)plan->row_width * sizeof(float);
    size_t out_bytes = outputs ? (size_t)plan->output_width * sizeof(float) : 0;
    int64_t most = (int64_t)steps_that_fit(feeder, (size_t)pass->capacity * (in_bytes + out_bytes)) * pass->capacity;
    lks_parcel *parcel;
    for (int64_t done = 0; done < rows.count && (parcel = take_parcel(feeder)); done += most) {
        int64_t count = lks_min(most, rows.count - done), steps = lks_div_up(count, pass->capacity);
        for (int64_t s = 0; s < steps; s++)
            ((lks_step *)parcel->host)[s] =
                (lks_step){.rows = (int32_t)lks_min(pass->capacity, count - s * pass->capacity)};
        size_t bytes = (size_t)count * in_bytes;
        memcpy(parcel->host + STEPS_BYTES, rows.values + done * plan->row_width, bytes);
        parcel->owed = outputs ? outputs + done * plan->output_width : nullptr;
        parcel->outputs_at = STEPS_BYTES + bytes;
        parcel->output_bytes = (size_t)count * out_bytes;
        const float *first = copy ? copy + done * plan->row_width : (const float *)(parcel->device + STEPS_BYTES);
        send(feeder, pass, parcel, bytes, (lks_queue){.rows = first}, (int)steps);
    }
    for (int i = 0; outputs && i < 2; i++)
        take_parcel(feeder);
}
