#include "launch/api/call.h"

#include <hdf5.h>
#include <libxml/parser.h>
#include <pthread.h>

/* libxml2 would otherwise do this when it is first used, perhaps in two threads at once. */
__attribute__((constructor)) static void set_up_xml(void)
{
    xmlInitParser();
}

const char *lks_version(void)
{
    return LKS_VERSION;
}

lks_error *lks_api_error(void)
{
    static thread_local lks_error error;
    return &error;
}

const char *lks_last_error(void)
{
    return lks_api_error()->text;
}

#ifdef H5_HAVE_THREADSAFE
static const bool FILES_NEED_TURNS = false;
#else
static const bool FILES_NEED_TURNS = true;
#endif
static pthread_mutex_t files = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void lks_api_lock_files(void)
{
    if (FILES_NEED_TURNS)
        pthread_mutex_lock(&files);
}

void lks_api_unlock_files(void)
{
    if (FILES_NEED_TURNS)
        pthread_mutex_unlock(&files);
}
