#include "launch/pipeline.h"

#include <omp.h>
#include <pthread.h>

/* Turn t belongs to thread t modulo their count, which writes its last block and reads block t. */
typedef struct {
    const lks_pipeline *stages;
    int64_t blocks, turn;
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    bool read_failed;
    lks_status status;
    lks_error *err;
} run;

static void run_thread(run *r, int thread, int threads)
{
    const lks_pipeline *stages = r->stages;
    lks_status status = LKS_OK;
    lks_error error;
    bool holds = false, goes_on = true;
    for (int64_t block = thread; goes_on && block < r->blocks + threads; block += threads) {
        pthread_mutex_lock(&r->lock);
        while (r->turn != block && r->status == LKS_OK)
            pthread_cond_wait(&r->turn_passed, &r->lock);
        if (r->status == LKS_OK && holds) {
            r->status = status == LKS_OK ? stages->write(stages->context, thread, block - threads, &error) : status;
            if (r->status != LKS_OK)
                *r->err = error;
        }
        goes_on = r->status == LKS_OK;
        holds = goes_on && !r->read_failed && block < r->blocks;
        if (holds)
            r->read_failed = (status = stages->read(stages->context, thread, block, &error)) != LKS_OK;
        r->turn++;
        pthread_mutex_unlock(&r->lock);
        pthread_cond_broadcast(&r->turn_passed);
        if (holds && status == LKS_OK)
            status = stages->work(stages->context, thread, block, &error);
    }
}

lks_status lks_pipeline_run(const lks_pipeline *pipeline, int64_t blocks, int threads, lks_error *err)
{
    run r = {pipeline, blocks, .lock = PTHREAD_MUTEX_INITIALIZER, .turn_passed = PTHREAD_COND_INITIALIZER, .err = err};
    /* Inside a parallel region, the work could not start threads of its own. */
    if (threads == 1) {
        run_thread(&r, 0, 1);
        return r.status;
    }
#pragma omp parallel num_threads(threads)
    run_thread(&r, omp_get_thread_num(), omp_get_num_threads());
    return r.status;
}
