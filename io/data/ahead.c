#include "io/data/ahead.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct lks_ahead {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    lks_job job; /* NULL once it is done */
    void *context;
    bool ending;
    lks_status status;
    lks_error error;
};

static void *work(void *context)
{
    lks_ahead *a = context;
    pthread_mutex_lock(&a->lock);
    for (;;) {
        while (!a->job && !a->ending)
            pthread_cond_wait(&a->changed, &a->lock);
        if (!a->job)
            break;
        pthread_mutex_unlock(&a->lock);
        lks_status status = a->job(a->context, &a->error);
        pthread_mutex_lock(&a->lock);
        a->status = status;
        a->job = nullptr;
        pthread_cond_broadcast(&a->changed);
    }
    pthread_mutex_unlock(&a->lock);
    return nullptr;
}

lks_status lks_ahead_create(lks_ahead **out, lks_error *err)
{
    lks_ahead *a = *out = malloc(sizeof *a);
    if (!a)
        return lks_out_of_memory(err);
    *a = (lks_ahead){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    int failure = pthread_create(&a->thread, nullptr, work, a);
    if (!failure)
        return LKS_OK;
    free(a);
    *out = nullptr;
    return lks_fail(err, LKS_ERR_RUN, "cannot start a thread to read ahead: %s", strerror(failure));
}

void lks_ahead_destroy(lks_ahead *a)
{
    if (!a)
        return;
    pthread_mutex_lock(&a->lock);
    a->ending = true;
    pthread_cond_broadcast(&a->changed);
    pthread_mutex_unlock(&a->lock);
    pthread_join(a->thread, nullptr);
    free(a);
}

void lks_ahead_begin(lks_ahead *a, lks_job job, void *context)
{
    pthread_mutex_lock(&a->lock);
    a->job = job;
    a->context = context;
    pthread_mutex_unlock(&a->lock);
    pthread_cond_broadcast(&a->changed);
}

lks_status lks_ahead_wait(lks_ahead *a, lks_error *err)
{
    pthread_mutex_lock(&a->lock);
    while (a->job)
        pthread_cond_wait(&a->changed, &a->lock);
    lks_status status = a->status;
    a->status = LKS_OK;
    pthread_mutex_unlock(&a->lock);
    if (status != LKS_OK)
        *err = a->error;
    return status;
}
