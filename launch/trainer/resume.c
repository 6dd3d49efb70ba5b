/* Takes up a saved state, if it belongs to the same training. */
#include "launch/trainer/internal.h"

#include "core/options/parts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *value_or_none(const lks_pairs *pairs, const char *key)
{
    const char *value = lks_pairs_get(pairs, key);
    return value ? value : "none";
}

static bool differs(const lks_pairs *now, const lks_pairs *saved, const char *key)
{
    return strcmp(value_or_none(now, key), value_or_none(saved, key)) != 0;
}

/* A run may move to another machine, which may lack its precision, and it may be made longer. */
static bool may_differ(const lks_pairs *now, const lks_pairs *saved, const char *key)
{
    const char *last_part = strrchr(key, '.');
    if (strcmp(key, "Architecture") == 0 || strcmp(key, "Precision") == 0)
        return differs(now, saved, "Architecture");
    return last_part && strcmp(last_part, ".MaxEpochs") == 0 && lks_pairs_get(saved, key) &&
           strtol(value_or_none(now, key), nullptr, 10) > strtol(lks_pairs_get(saved, key), nullptr, 10);
}

static lks_status match(const char *what, const lks_pairs *keys, const lks_pairs *now, const lks_pairs *saved,
                        lks_error *err)
{
    for (int i = 0; i < keys->count; i++) {
        const char *key = keys->item[i].key;
        if (differs(now, saved, key) && !may_differ(now, saved, key))
            return lks_fail(err, LKS_ERR_INPUT,
                            "the run saved in --out has other %s: %s was %.300s, and is now %.300s; restore that, "
                            "choose another --out, or start again with --overwrite",
                            what, key, value_or_none(saved, key), value_or_none(now, key));
    }
    return LKS_OK;
}

lks_status lks_trainer_match_settings(const lks_run *run, const lks_run *saved, lks_error *err)
{
    LKS_TRY(match("data", &run->data, &run->data, &saved->data, err));
    LKS_TRY(match("options", &run->options, &run->options, &saved->options, err));
    return match("options", &saved->options, &run->options, &saved->options, err);
}

lks_status lks_trainer_restore(lks_trainer *trainer, const lks_run *saved, lks_error *err)
{
    lks_run *run = &trainer->run;
    LKS_TRY(lks_state_exchange(trainer->config.saved, run, &trainer->state, &run->model.net, err));
    if (trainer->state.at.phase >= trainer->config.options->phase_count)
        return lks_fail(err, LKS_ERR_INPUT, "the saved position does not fit this run");
    for (int phase = 1; phase <= trainer->state.at.phase; phase++) {
        char key[48];
        snprintf(key, sizeof key, "TrainingStrategy.%d.MaxEpochs", phase);
        if (differs(&run->options, &saved->options, key))
            return lks_options_note(trainer->config.options, "resume", err,
                                    "phase %d is over, so its larger MaxEpochs changes nothing", phase);
    }
    return LKS_OK;
}
