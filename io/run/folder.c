#include "io/run/folder.h"

#include "io/file.h"
#include "io/run/lock.h"
#include "io/xml/xml.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* UNSAVED marks a run that has no state yet, so that the results of its first, broken-off save may be replaced. A fresh
 * start removes files in this order, so that being killed meanwhile never brings back an older state. */
typedef enum { PREVIOUS, STATE, BEST, HISTORY, SUMMARY, REPORT, UNSAVED, LOCK, FILE_COUNT } file_kind;
static const char *const names[FILE_COUNT] = {"state.previous.h5", "state.h5",    "best.xml", "history.csv",
                                              "summary.json",      "report.html", ".unsaved", ".lock"};

struct lks_folder {
    char path[PATH_MAX - 32], file[FILE_COUNT][PATH_MAX];
    size_t existing_length; /* of the part of the path that was there before */
    lks_lock *lock;
    bool state_is_whole;
    int64_t written_best_row;
};

/* Shortens the path by its last part. */
static void climb(char *path)
{
    char *slash = strrchr(path, '/');
    *(slash ? slash : path) = '\0';
}

lks_status lks_folder_claim(const char *path, lks_folder **out, lks_error *err)
{
    *out = nullptr;
    if (strlen(path) >= sizeof(*out)->path)
        return lks_fail(err, LKS_ERR_INPUT, "the output folder's name is too long");
    lks_folder *folder = calloc(1, sizeof *folder);
    if (!folder)
        return lks_out_of_memory(err);
    char existing[PATH_MAX];
    snprintf(existing, sizeof existing, "%s", path);
    while (existing[0] && !lks_file_exists(existing))
        climb(existing);
    folder->existing_length = strlen(existing);
    folder->written_best_row = -1;
    snprintf(folder->path, sizeof folder->path, "%s", path);
    for (file_kind kind = 0; kind < FILE_COUNT; kind++)
        snprintf(folder->file[kind], PATH_MAX, "%s/%s", folder->path, names[kind]);
    lks_status status = lks_folder_create(path, err);
    if (status == LKS_OK)
        status = lks_lock_take(folder->file[LOCK], &folder->lock, err);
    if (status == LKS_OK) {
        *out = folder;
        return LKS_OK;
    }
    lks_error_prefix(err, "--out %s", path);
    lks_folder_release(folder);
    return status;
}

void lks_folder_release(lks_folder *folder)
{
    if (!folder)
        return;
    lks_lock_release(folder->lock);
    for (; strlen(folder->path) > folder->existing_length; climb(folder->path))
        rmdir(folder->path);
    free(folder);
}

static bool has(const lks_folder *folder, file_kind kind)
{
    return lks_file_exists(folder->file[kind]);
}

lks_status lks_folder_find_state(lks_folder *folder, lks_saved *saved, lks_error *err)
{
    static const file_kind newest_first[] = {STATE, PREVIOUS};
    *saved = (lks_saved){};
    for (int i = 0; i < 2; i++) {
        if (!has(folder, newest_first[i]))
            continue;
        LKS_TRY(lks_file_read(folder->file[newest_first[i]], SIZE_MAX / 4, &saved->bytes, &saved->size, err));
        if (lks_archive_is_whole(saved->bytes, saved->size)) {
            saved->fell_back = i > 0;
            folder->state_is_whole = i == 0;
            return LKS_OK;
        }
        free(saved->bytes);
        *saved = (lks_saved){};
    }
    if (has(folder, STATE) || has(folder, PREVIOUS))
        return lks_fail(err, LKS_ERR_INPUT,
                        "%s is damaged (its checksum is wrong), and no earlier state is whole; choose another --out, "
                        "or start again with --overwrite",
                        folder->file[has(folder, STATE) ? STATE : PREVIOUS]);
    for (file_kind kind = BEST; kind <= REPORT; kind++)
        if (has(folder, kind) && !has(folder, UNSAVED))
            return lks_fail(err, LKS_ERR_INPUT,
                            "%s exists, with no state.h5 to resume from; choose another --out, or replace it with "
                            "--overwrite",
                            folder->file[kind]);
    return LKS_OK;
}

bool lks_folder_has_results(const lks_folder *folder)
{
    return folder->state_is_whole && has(folder, BEST) && has(folder, HISTORY) && has(folder, SUMMARY) &&
           has(folder, REPORT);
}

lks_status lks_folder_start_afresh(lks_folder *folder, lks_error *err)
{
    FILE *mark = fopen(folder->file[UNSAVED], "we");
    if (!mark || fclose(mark) != 0)
        return lks_fail(err, LKS_ERR_INPUT, "cannot write in %s: %s", folder->path, strerror(errno));
    for (file_kind kind = 0; kind < UNSAVED; kind++)
        if (unlink(folder->file[kind]) != 0 && errno != ENOENT)
            return lks_fail(err, LKS_ERR_INPUT, "cannot replace %s: %s", folder->file[kind], strerror(errno));
    return LKS_OK;
}

lks_status lks_folder_clear(const char *path, lks_error *err)
{
    lks_folder *folder;
    LKS_TRY(lks_folder_claim(path, &folder, err));
    lks_status status = lks_folder_start_afresh(folder, err);
    if (status == LKS_OK)
        unlink(folder->file[UNSAVED]);
    lks_folder_release(folder);
    return status;
}

/* The last whole state takes the fallback's name first, so a whole one exists at every moment. */
static lks_status replace_state(lks_folder *folder, const char *bytes, size_t size, lks_error *err)
{
    lks_draft draft;
    if (lks_draft_begin(&draft, folder->file[STATE], err) != LKS_OK)
        return LKS_ERR_RUN;
    FILE *file = fopen(draft.temporary, "we");
    bool written = file && fwrite(bytes, 1, size, file) == size && fflush(file) == 0 && fsync(fileno(file)) == 0;
    int cause = errno;
    if (file)
        fclose(file);
    if (!written) {
        lks_draft_discard(&draft);
        return lks_fail(err, LKS_ERR_RUN, "cannot write %s: %s", folder->file[STATE], strerror(cause));
    }
    /* A second name keeps state.h5 in place meanwhile, on the file systems that allow one. */
    if (folder->state_is_whole) {
        unlink(folder->file[PREVIOUS]);
        if (link(folder->file[STATE], folder->file[PREVIOUS]) != 0)
            rename(folder->file[STATE], folder->file[PREVIOUS]);
    }
    LKS_TRY(lks_draft_commit(&draft, err));
    folder->state_is_whole = true;
    unlink(folder->file[UNSAVED]);
    return LKS_OK;
}

static lks_status save_state(lks_folder *folder, lks_run *run, lks_state *state, lks_net *scratch, lks_error *err)
{
    lks_archive *archive;
    LKS_TRY(lks_archive_create(&archive, err));
    char *bytes = nullptr;
    size_t size = 0;
    lks_status status = lks_state_exchange_settings(archive, run, err);
    if (status == LKS_OK)
        status = lks_state_exchange(archive, run, state, scratch, err);
    if (status == LKS_OK)
        status = lks_archive_seal(archive, &bytes, &size, err);
    lks_archive_close(archive);
    if (status == LKS_OK)
        status = replace_state(folder, bytes, size, err);
    free(bytes);
    return status;
}

/* An unfinished run's state goes first, as a kill may be near. A finished one's goes last, and so vouches for the rest.
 */
static lks_status save_files(lks_folder *folder, lks_run *run, lks_state *state, lks_outcome outcome, lks_model *model,
                             lks_error *err)
{
    if (outcome == LKS_RUN_UNFINISHED)
        LKS_TRY(save_state(folder, run, state, &model->net, err));
    if (folder->written_best_row != state->at.best_row || state->at.best_row == 0 || !has(folder, BEST)) {
        lks_state_unpack_best(state, run, &model->net);
        LKS_TRY(lks_xml_write(model, folder->file[BEST], err));
        folder->written_best_row = state->at.best_row;
    }
    LKS_TRY(lks_history_write(state, folder->file[HISTORY], err));
    LKS_TRY(lks_summary_write(run, state, outcome, folder->file[SUMMARY], err));
    /* No run fails for want of a report. */
    lks_error ignored;
    if (outcome == LKS_RUN_FINISHED ||
        lks_report_write(run, state, outcome, nullptr, folder->file[REPORT], &ignored) != LKS_OK)
        unlink(folder->file[REPORT]);
    if (outcome == LKS_RUN_DIVERGED)
        unlink(folder->file[UNSAVED]);
    return outcome == LKS_RUN_FINISHED ? save_state(folder, run, state, &model->net, err) : LKS_OK;
}

lks_status lks_folder_save(lks_folder *folder, lks_run *run, lks_state *state, lks_outcome outcome, lks_error *err)
{
    /* It borrows all but the net from the run's model, which other threads may be reading. */
    lks_model model = run->model;
    lks_status status = lks_net_copy(&run->model.net, &model.net, err);
    if (status == LKS_OK)
        status = save_files(folder, run, state, outcome, &model, err);
    lks_net_free(&model.net);
    return status == LKS_OK ? LKS_OK : LKS_ERR_RUN;
}

lks_status lks_folder_save_report(lks_folder *folder, const lks_run *run, const lks_state *state,
                                  const lks_findings *findings, lks_error *err)
{
    return lks_report_write(run, state, LKS_RUN_FINISHED, findings, folder->file[REPORT], err);
}
