/* Training through TrainingStrategy, on the caller's thread or on a new one. */
#include "launch/api/session.h"

#include <stdlib.h>
#include <string.h>

/* Set in the thread that trains, which cannot wait for itself. */
static thread_local const lks_network *trained_here;

typedef struct {
    const lks_events *events, *validation;
    const lks_file_set *files;
    bool on_files, in_background;
} request;

static lks_status check_arrays(const lks_events *events, const lks_model *model, const char *what, lks_error *err)
{
    LKS_TRY(lks_events_check(events, model, true, what, err));
    return events->count > 0 ? LKS_OK : lks_fail(err, LKS_ERR_INPUT, "%s->count is 0", what);
}

static lks_status fill_session(lks_session *session, const request *r, lks_error *err)
{
    const lks_model *model = &session->network->model;
    if (r->on_files) {
        if (!r->files || !r->files->data || !r->files->data[0])
            return lks_fail(err, LKS_ERR_INPUT, "`files` is NULL, or has no `data`");
        session->files = *r->files;
        return LKS_OK;
    }
    LKS_TRY(check_arrays(r->events, model, "events", err));
    session->train.events = *r->events;
    if (!r->validation)
        return LKS_OK;
    session->has_validation = true;
    session->validation.events = *r->validation;
    return check_arrays(r->validation, model, "validation", err);
}

static void *run_in_background(void *argument)
{
    lks_session *session = argument;
    locale_t locale = lks_plain_locale_begin();
    trained_here = session->network;
    session->status = lks_session_run(session, &session->error);
    lks_plain_locale_end(locale);
    return nullptr;
}

static lks_status begin(lks_network *network, const request *r, lks_session *session, lks_error *err)
{
    LKS_TRY(lks_dist_check_usable(network->dist, r->in_background, err));
    if (session)
        session->network = network;
    lks_team team = {.reducer = lks_dist_reducer(network->dist)};
    LKS_TRY(lks_team_agree(&team, session ? fill_session(session, r, err) : lks_out_of_memory(err), err));
    network->cancelled = false;
    if (!r->in_background)
        return lks_session_run(session, err);
    int cause = pthread_create(&session->thread, nullptr, run_in_background, session);
    return cause ? lks_fail(err, LKS_ERR_RUN, "cannot start the thread that trains: %s", strerror(cause)) : LKS_OK;
}

static lks_status train(lks_network *network, request r, const char *function)
{
    LKS_TRY(lks_network_enter(network, LKS_COMPILED, function));
    lks_session *session = calloc(1, sizeof *session);
    /* The callback may make calls of its own. */
    lks_error err = {""};
    lks_status status = begin(network, &r, session, &err);
    if (status == LKS_OK && r.in_background) {
        /* The network stays busy until it is joined. */
        lks_plain_locale_end(network->callers_locale);
        network->background = session;
        return LKS_OK;
    }
    free(session);
    if (status != LKS_OK)
        *lks_api_error() = err;
    return lks_network_leave(network, status);
}

lks_status lks_network_train(lks_network *network, const lks_events *events, const lks_events *validation)
{
    return train(network, (request){.events = events, .validation = validation}, __func__);
}

lks_status lks_network_train_files(lks_network *network, const lks_file_set *files)
{
    return train(network, (request){.files = files, .on_files = true}, __func__);
}

lks_status lks_network_start(lks_network *network, const lks_events *events, const lks_events *validation)
{
    return train(network, (request){.events = events, .validation = validation, .in_background = true}, __func__);
}

lks_status lks_network_start_files(lks_network *network, const lks_file_set *files)
{
    return train(network, (request){.files = files, .on_files = true, .in_background = true}, __func__);
}

lks_status lks_network_cancel(lks_network *network)
{
    LKS_NEED(network);
    network->cancelled = true;
    return LKS_OK;
}

lks_status lks_network_join(lks_network *network)
{
    LKS_NEED(network);
    lks_session *session = trained_here == network ? nullptr : atomic_exchange(&network->background, nullptr);
    if (!session)
        return lks_fail(lks_api_error(), LKS_ERR_INPUT,
                        "lks_network_join must follow lks_network_start, once, and outside the callback");
    pthread_join(session->thread, nullptr);
    lks_status status = session->status;
    if (status != LKS_OK)
        *lks_api_error() = session->error;
    free(session);
    network->busy = false;
    return status;
}

void lks_network_abandon_training(lks_network *network)
{
    if (!network->background || trained_here == network)
        return;
    (void)lks_network_cancel(network);
    (void)lks_network_join(network);
}

lks_status lks_network_on_epoch(lks_network *network, lks_epoch_callback callback, void *context)
{
    LKS_ENTER(network, LKS_ANY_TIME);
    network->on_epoch = callback;
    network->epoch_context = context;
    return lks_network_leave(network, LKS_OK);
}
