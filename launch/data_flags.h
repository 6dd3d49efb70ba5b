/* The data flags, the same for every command. */
#ifndef LKS_LAUNCH_DATA_FLAGS_H
#define LKS_LAUNCH_DATA_FLAGS_H
#include "core/model.h"
#include "io/data/pool.h"
#include "io/data/source.h"
#include "launch/command.h"
#include "launch/progress.h"

typedef struct {
    lks_words data, classes, inputs, masks;
    lks_selectors selectors; /* less the inputs and masks */
    int64_t memory;
    const char *scratch;
} lks_data_args;

/* For a lks_flag_group whose struct is a lks_data_args. */
extern const lks_flag lks_data_flags[];

/* Sets the files and selectors, and zeroes the rest. A selector that is not given comes from `remembered`, which may be
 * NULL. The config points into both. */
lks_status lks_data_args_config(const lks_data_args *args, const lks_selectors *remembered, lks_source_config *config,
                                lks_error *err);
/* Records in a model how its data was selected, and whether the files named its variables. */
lks_status lks_model_remember_data(lks_model *model, const lks_source_facts *facts, lks_error *err);
/* They point into the model. */
lks_selectors lks_model_selectors(const lks_model *model);
/* False where the names were made up, as "x[3]". */
bool lks_model_names_are_stored(const lks_model *model);
/* What a model's rows mean. The schema points into the model and the pool. */
lks_status lks_model_schema(const lks_model *model, lks_pool *pool, lks_schema *schema, lks_error *err);
/* Collective. Opens *validation only if it has files. The caller closes both, after a failure too. */
lks_status lks_open_training_data(lks_dist *dist, lks_source_config config, const lks_words *validation_files,
                                  lks_source **train, lks_source **validation, lks_error *err);
/* A team whose progress keeps long reads from being taken for a hang. */
lks_team lks_data_team(lks_dist *dist);

typedef struct {
    lks_dist *dist;
    lks_progress progress;
    int64_t last_done;
} lks_work_bar;

/* The same for a rank that works alone, and shows a bar for each piece of its work. */
lks_team lks_lone_team(lks_work_bar *bar, lks_dist *dist);

#endif
