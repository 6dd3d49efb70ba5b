#include "io/run/saver.h"

#include "core/clock.h"
#include "core/plain_locale.h"

#include <string.h>

static void *save(void *argument)
{
    lks_saver *saver = argument;
    locale_t locale = lks_plain_locale_begin();
    saver->status = lks_folder_save(saver->folder, saver->run, &saver->state, saver->outcome, &saver->error);
    lks_plain_locale_end(locale);
    return nullptr;
}

lks_status lks_saver_start(lks_saver *saver, lks_outcome outcome, lks_error *err)
{
    saver->outcome = outcome;
    saver->began = lks_now();
    int cause = pthread_create(&saver->thread, nullptr, save, saver);
    saver->busy = cause == 0;
    return cause ? lks_fail(err, LKS_ERR_RUN, "cannot start the thread that saves: %s", strerror(cause)) : LKS_OK;
}

lks_status lks_saver_poll(lks_saver *saver, bool patient, lks_error *err)
{
    if (saver->busy) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec++;
        if (patient ? pthread_timedjoin_np(saver->thread, nullptr, &until) : pthread_tryjoin_np(saver->thread, nullptr))
            return LKS_OK;
        saver->busy = false;
        saver->seconds = lks_now() - saver->began;
    }
    if (saver->status != LKS_OK)
        *err = saver->error;
    return saver->status;
}
