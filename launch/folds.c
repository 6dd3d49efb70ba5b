#include "launch/folds.h"

#include "core/options/text.h"
#include "io/file.h"
#include "io/run/folder.h"
#include "io/xml/xml.h"

static const char BY_KEY[] = "lockstep.fold_by", COUNT_KEY[] = "lockstep.folds", FOLD_KEY[] = "lockstep.fold";

lks_status lks_fold_path(const char *folder, int fold, const char *file, lks_path *path, lks_error *err)
{
    if (snprintf(path->text, sizeof path->text, "%s/fold-%d%s", folder, fold, file) >= (int)sizeof path->text)
        return lks_fail(err, LKS_ERR_INPUT, "the folder's name is too long");
    return LKS_OK;
}

lks_status lks_folds_clear(const char *folder, int spared, lks_error *err)
{
    for (int fold = 0; fold < LKS_MAX_FOLDS; fold++) {
        lks_path path;
        LKS_TRY(lks_fold_path(folder, fold, "", &path, err));
        if (fold != spared && lks_file_exists(path.text))
            LKS_TRY(lks_folder_clear(path.text, err));
    }
    return lks_folder_clear(folder, err);
}

lks_status lks_model_remember_folding(lks_model *model, const lks_folding *folding, lks_error *err)
{
    char count[16], fold[16];
    if (folding->count == 0)
        return LKS_OK;
    snprintf(count, sizeof count, "%d", folding->count);
    snprintf(fold, sizeof fold, "%d", folding->left_out);
    LKS_TRY(lks_pairs_set(&model->info, BY_KEY, folding->by, err));
    LKS_TRY(lks_pairs_set(&model->info, COUNT_KEY, count, err));
    return lks_pairs_set(&model->info, FOLD_KEY, fold, err);
}

static bool read_number(const lks_model *model, const char *key, double min, double max, double *value)
{
    const char *text = lks_pairs_get(&model->info, key);
    lks_error ignored;
    return text && lks_text_whole(text, min, max, value, &ignored) == LKS_OK;
}

lks_folding lks_model_folding(const lks_model *model)
{
    const char *by = lks_pairs_get(&model->info, BY_KEY);
    double count, fold;
    if (by && read_number(model, COUNT_KEY, 2, LKS_MAX_FOLDS, &count) &&
        read_number(model, FOLD_KEY, 0, count - 1, &fold))
        return (lks_folding){by, (int)count, (int)fold};
    return (lks_folding){};
}

static bool same_inputs(const lks_net *a, const lks_net *b)
{
    bool same = lks_net_input_count(a) == lks_net_input_count(b);
    for (int k = 0; same && k < lks_net_input_count(a); k++) {
        lks_input x = lks_net_input(a, k), y = lks_net_input(b, k);
        same = lks_shape_size(x.shape) == lks_shape_size(y.shape) && x.masked == y.masked;
    }
    return same;
}

/* What they differ in, or NULL. Their layers may differ. */
static const char *difference(const lks_model *a, const lks_model *b)
{
    lks_folding x = lks_model_folding(a), y = lks_model_folding(b);
    if (!x.by || !y.by || x.count != y.count || strcmp(x.by, y.by) != 0)
        return "--folds or --fold-by";
    if (a->task != b->task || a->loss != b->loss || a->class_count != b->class_count)
        return "the task, the loss or the classes";
    if (a->variables.count != b->variables.count || a->targets.count != b->targets.count ||
        !same_inputs(&a->net, &b->net))
        return "the inputs or the targets";
    for (int c = 0; c < a->class_count; c++) {
        if (strcmp(a->classes[c], b->classes[c]) != 0)
            return "the classes";
    }
    for (int i = 0; i < a->variables.count + a->targets.count; i++) {
        if (strcmp(lks_model_column(a, i)->expression, lks_model_column(b, i)->expression) != 0)
            return "the names of the inputs or the targets";
    }
    return nullptr;
}

lks_status lks_fold_read(const char *folder, int fold, const lks_model *first, lks_model *model, lks_error *err)
{
    lks_path path;
    LKS_TRY(lks_fold_path(folder, fold, "/best.xml", &path, err));
    if (!lks_file_exists(path.text))
        return lks_fail(err, LKS_ERR_INPUT, "%s is missing; %s", path.text,
                        fold ? "the training command, run again, trains the other folds"
                             : "a folder stands for a finished run with --folds, and any other model is a file such as "
                               "best.xml");
    LKS_TRY(lks_xml_read(path.text, model, err));
    lks_folding own = lks_model_folding(model);
    if (own.count == 0 || own.left_out != fold || lks_net_remembers(&model->net))
        return lks_fail(err, LKS_ERR_INPUT, "%s was not trained as fold %d, so it may have seen those events",
                        path.text, fold);
    const char *what = difference(first, model);
    return what ? lks_fail(err, LKS_ERR_INPUT, "%s differs from fold 0 in %s", path.text, what) : LKS_OK;
}
