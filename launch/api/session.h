/* One run of the trainer on a network. */
#ifndef LKS_LAUNCH_API_SESSION_H
#define LKS_LAUNCH_API_SESSION_H
#include "io/data/pool.h"
#include "launch/api/network.h"
#include "launch/trainer/trainer.h"

typedef struct {
    lks_events events;
    const lks_model *model;
    const char *name;
} lks_array_source;

/* Set `network`, and either `files` or the arrays' events. Zero the rest. */
struct lks_session {
    lks_network *network;
    lks_file_set files;
    lks_array_source train, validation;
    bool has_validation;

    lks_dist *dist;
    lks_pool pool;
    lks_options options;
    lks_model model; /* the first, and in the end the best */
    lks_trainer_config config;
    lks_trainer *trainer;

    lks_metrics metrics;
    lks_epoch validated; /* with epoch 0 if the last was not */
    lks_status hook_status;
    lks_error hook_error;

    pthread_t thread;
    lks_status status;
    lks_error error;
};

/* session.c. Collective. Trains, gives the network the best weights, and releases all that the session has taken. */
lks_status lks_session_run(lks_session *session, lks_error *err);
/* epochs.c. They measure the metric, call the network's callback and heed lks_network_cancel. */
lks_trainer_hooks lks_session_hooks(lks_session *session);

#endif
