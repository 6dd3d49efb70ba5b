/* A k-fold run: a folder with one ordinary run for each fold, whose model says which events it never saw. */
#ifndef LKS_LAUNCH_FOLDS_H
#define LKS_LAUNCH_FOLDS_H
#include "core/model.h"
#include "io/data/folds.h"

#include <limits.h>

typedef struct {
    char text[PATH_MAX];
} lks_path;

/* As FOLDER/fold-2, with `file` after it. */
lks_status lks_fold_path(const char *folder, int fold, const char *file, lks_path *path, lks_error *err);
/* Removes the results in the folder itself, and those of each fold but `spared`. */
lks_status lks_folds_clear(const char *folder, int spared, lks_error *err);

/* Does nothing without folds. */
lks_status lks_model_remember_folding(lks_model *model, const lks_folding *folding, lks_error *err);
/* It points into the model, and has a count of 0 if the model is no fold's. */
lks_folding lks_model_folding(const lks_model *model);
/* Reads a fold's best.xml, and refuses one that does not go with `first`, which is fold 0's and may be `model`. The
 * caller frees the model, after a failure too. */
lks_status lks_fold_read(const char *folder, int fold, const lks_model *first, lks_model *model, lks_error *err);

#endif
