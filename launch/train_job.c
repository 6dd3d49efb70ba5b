#include "launch/train_job.h"

#include "core/clock.h"
#include "launch/audience.h"
#include "launch/train_display.h"

#include <math.h>
#include <stdio.h>

/* A guess for the first save, on a slow file system. */
static constexpr double SAVE_SECONDS_PER_PARAMETER = 5e-7;

static void reading(void *context, const char *activity, int64_t done, int64_t total)
{
    lks_job *job = context;
    lks_stop_cause(false);
    lks_progress_update(&job->progress, total > 0 ? (double)done / (double)total : 0, "%s", activity);
}

/* Whether this rank prints the tables; if so, the line is free for them. */
static bool may_print(lks_job *job)
{
    lks_progress_clear(&job->progress);
    return job->progress.shown;
}

static void phase_began(void *context, const lks_trainer *trainer)
{
    if (may_print(context))
        lks_display_phase(trainer);
}

static void validated(void *context, const lks_trainer *trainer, const lks_history_row *row, bool is_best)
{
    if (may_print(context))
        lks_display_row(trainer, row, is_best);
}

/* A write to a dead file server never returns, and nothing can break it off. */
static lks_status poll_saver(lks_job *job, bool patient, lks_error *err)
{
    lks_reducer *reducer = lks_dist_reducer(job->dist);
    lks_status status = lks_saver_poll(&job->saver, patient, err);
    double deadline = 2 * reducer->deadline_seconds + 10;
    if (job->saver.busy && lks_now() - job->saver.began > deadline) {
        lks_error_set(err, "saving to %s has not ended in %g s (--deadline)", job->out, deadline);
        reducer->abort(reducer, err->text);
    }
    return status;
}

static lks_status await_saver(lks_job *job, lks_error *err)
{
    lks_status status;
    do {
        lks_dist_doing(job->dist, "saving");
        status = poll_saver(job, true, err);
    } while (job->saver.busy);
    return status;
}

/* After an epoch's last stint come its validation and perhaps another phase, which may read the data again. */
static double seconds_until_next_check(const lks_job *job, const lks_trainer *trainer)
{
    const lks_state *state = &trainer->state;
    if (state->at.step < trainer->facts->steps_per_epoch)
        return 0;
    return (state->history_count > 0 ? state->history[state->history_count - 1].validation_s : 0) +
           (state->at.phase + 1 < trainer->config.options->phase_count ? job->stop.start_up : 0);
}

static lks_status check(void *context, const lks_trainer *trainer, lks_error *err)
{
    lks_job *job = context;
    LKS_TRY(poll_saver(job, false, err));
    double guess = SAVE_SECONDS_PER_PARAMETER * (double)lks_net_param_count(&trainer->run.model.net);
    /* A save may have to wait for the one before it. */
    double save_seconds = 2 * fmax(job->saver.seconds, guess);
    return lks_stop_check(&job->stop, seconds_until_next_check(job, trainer) + save_seconds, err);
}

/* Training waits only for copies in memory. */
static lks_status start_saving(lks_job *job, const lks_trainer *trainer, lks_outcome outcome, lks_error *err)
{
    job->last_save = lks_now();
    LKS_TRY(lks_trainer_capture(trainer, outcome >= LKS_RUN_DIVERGED, &job->saver.state, err));
    return lks_saver_start(&job->saver, outcome, err);
}

static void rested(void *context, const lks_trainer *trainer)
{
    lks_job *job = context;
    lks_saver *saver = &job->saver;
    lks_display_progress(trainer, &job->progress);
    if (!job->folder || saver->busy || saver->status != LKS_OK || lks_now() - job->last_save < job->save_interval ||
        lks_trainer_is_finished(trainer))
        return;
    /* The next check reports a failure. */
    lks_error failure;
    lks_status status = start_saving(job, trainer, LKS_RUN_UNFINISHED, &failure);
    if (status != LKS_OK) {
        saver->status = status;
        saver->error = failure;
    }
}

static void phase_ended(void *context, const lks_trainer *trainer)
{
    lks_error reported_later;
    (void)await_saver(context, &reported_later);
    if (may_print(context))
        lks_display_phase_end(trainer);
}

lks_trainer_hooks lks_job_hooks(lks_job *job)
{
    return (lks_trainer_hooks){job, reading, phase_began, check, rested, validated, phase_ended};
}

static lks_status save_at_end(lks_job *job, const lks_trainer *trainer, lks_outcome outcome, lks_error *err)
{
    LKS_TRY(await_saver(job, err));
    LKS_TRY(start_saving(job, trainer, outcome, err));
    LKS_TRY(await_saver(job, err));
    lks_display_result(trainer, job->out);
    return LKS_OK;
}

/* Collective. All else is saved by now, so a failure costs only the report. */
static void report(lks_job *job, lks_trainer *trainer)
{
    lks_findings findings = {};
    lks_error why;
    lks_status status = lks_trainer_review(trainer, &findings, &why);
    if (status == LKS_OK && job->folder)
        status = lks_folder_save_report(job->folder, &trainer->run, &trainer->state, &findings, &why);
    lks_findings_free(&findings);
    if (job->folder && status == LKS_OK)
        lks_say("Plots and checks: %s/report.html\n", job->out);
    else if (job->folder)
        lks_say("Warning: the run is finished and saved, but has no report.html: %s. The same command tries again.\n",
                why.text);
}

lks_status lks_job_run(lks_job *job, lks_trainer *trainer, lks_error *err)
{
    job->saver = (lks_saver){.folder = job->folder, .run = &trainer->run};
    job->progress = lks_progress_start(job->progress.shown);
    job->last_save = lks_now();
    lks_status ended = lks_trainer_run(trainer, err);
    lks_progress_clear(&job->progress);
    lks_outcome outcome = ended == LKS_OK           ? LKS_RUN_FINISHED
                          : ended == LKS_UNFINISHED ? LKS_RUN_UNFINISHED
                          : trainer->diverged       ? LKS_RUN_DIVERGED
                                                    : LKS_RUN_FAILED;
    lks_error reason = *err, failure = {""};
    lks_status saved = job->folder ? save_at_end(job, trainer, outcome, &failure) : LKS_OK;
    lks_state_free(&job->saver.state);
    /* No rank may exit sooner, since its launcher would then kill rank 0. */
    saved = lks_dist_agree(job->dist, saved, &failure);
    if (saved != LKS_OK && outcome != LKS_RUN_FAILED)
        return lks_fail(err, saved, "%s", failure.text);
    if (outcome == LKS_RUN_FINISHED)
        report(job, trainer);
    if (outcome == LKS_RUN_UNFINISHED)
        lks_error_set(err, "%s; the run is saved in %s, and the same command resumes it", reason.text, job->out);
    if (outcome == LKS_RUN_DIVERGED)
        lks_error_set(err, "%s; the best net so far is kept in %s/best.xml", reason.text, job->out);
    return ended;
}
