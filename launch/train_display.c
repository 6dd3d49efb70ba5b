#include "launch/train_display.h"

#include "core/options/parts.h"
#include "io/run/records.h"
#include "io/xml/xml.h"
#include "launch/audience.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { CLASSES_SHOWN = 20, PAGE_WIDTH = 80 };

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static void show_data(const lks_trainer *trainer)
{
    const lks_source_facts *source = lks_source_describe(trainer->config.train);
    const lks_trainset_facts *rows = trainer->facts;
    const lks_model *model = &trainer->run.model;
    lks_say("Data: %" PRId64 " events of shape %s in %d file%s, %s\n", source->events,
            lks_shape_format(source->schema.shape).text, source->file_count, plural(source->file_count),
            rows->streaming ? "streamed from local scratch" : "held in memory");
    lks_say("Task: %s (%s)\n", lks_task_names[model->task], source->task_reason);
    lks_say("  %-20s %12s %12s %14s %10s\n", "Class", "Training", "Validation", "Weight sum", "NormMode");
    for (int c = 0; c < (model->class_count ? model->class_count : 1) && c < CLASSES_SHOWN; c++) {
        const lks_class_facts *facts = &rows->class_facts[c];
        lks_say("  %-20s %12" PRId64 " %12" PRId64 " %14.7g %10.4g", model->class_count ? model->classes[c] : "all",
                facts->train_events, facts->validation_events, facts->weight_sum, facts->scale);
        if (facts->negative_weights)
            lks_say("  (%" PRId64 " negative)", facts->negative_weights);
        lks_say("\n");
    }
    if (model->class_count > CLASSES_SHOWN)
        lks_say("  ... and %d more\n", model->class_count - CLASSES_SHOWN);
}

void lks_display_net(const lks_net *net)
{
    lks_say("\nNet: %" PRId64 " parameters\n  %3s  %-12s %10s  %s\n", lks_net_param_count(net), "", "Shape",
            "Parameters", "Layer");
    for (int k = 0; k < lks_net_input_count(net); k++) {
        lks_input input = lks_net_input(net, k);
        lks_say("  %3s  %-12s %10s  input%s%s%s\n", "", lks_shape_format(input.shape).text, "",
                net->named_count ? " " : "", net->named_count ? input.name : "", input.masked ? ", masked" : "");
    }
    for (lks_node *node = net->node; node < net->node + net->node_count; node++) {
        lks_say("  %3d  %-12s %10" PRId64 "  ", node->index, lks_shape_format(node->shape).text,
                lks_node_param_count(node));
        lks_layout_print_node(net, node->index, lks_said());
        lks_say("\n");
    }
}

/* Those whose keys start with the prefix and have no further part. */
static void show_options(const lks_pairs *options, const char *prefix)
{
    int column = 0;
    for (const lks_pair *pair = options->item; pair < options->item + options->count; pair++) {
        if (strncmp(pair->key, prefix, strlen(prefix)) != 0)
            continue;
        const char *name = pair->key + strlen(prefix);
        if (strchr(name, '.') || strcmp(name, "Layout") == 0)
            continue;
        if (column > 0 && column + 3 + strlen(name) + strlen(pair->value) > PAGE_WIDTH)
            column = lks_say("\n") - 1;
        column += lks_say("  %s=%s", name, pair->value);
    }
    lks_say("\n");
}

void lks_display_summary(const lks_trainer *trainer)
{
    const lks_run *run = &trainer->run;
    show_data(trainer);
    lks_display_net(&run->model.net);
    lks_say("\nOptions:\n");
    show_options(&run->options, "");
    for (int phase = 1; phase <= trainer->config.options->phase_count; phase++) {
        char prefix[40];
        snprintf(prefix, sizeof prefix, "TrainingStrategy.%d.", phase);
        lks_say("TrainingStrategy, phase %d:\n", phase);
        show_options(&run->options, prefix);
    }
    lks_say("\nMachine: %d rank%s on %d host%s; %s\n", run->ranks, plural(run->ranks), run->hosts, plural(run->hosts),
            run->engine);
}

void lks_display_notes(const lks_trainer *trainer)
{
    const lks_options *options = trainer->config.options;
    for (int i = 0; i < options->notes.count; i++)
        lks_say("Note: %s.\n", options->notes.item[i].value);
    lks_error why;
    if (!lks_xml_suits_reader(&trainer->run.model, &why))
        lks_say("Note: %s.\n", why.text);
    if ((options->bf16_wire || options->local_steps > 1) && lks_dist_groups(trainer->dist) == 1)
        lks_say("Note: WirePrecision and LocalSteps act between hosts, and do nothing on one.\n");
    if (trainer->phase->batch_size < trainer->run.ranks)
        lks_say("Warning: BatchSize=%d leaves %d of the %d ranks without work.\n", trainer->phase->batch_size,
                trainer->run.ranks - trainer->phase->batch_size, trainer->run.ranks);
}

static bool shows_times(const lks_trainer *trainer)
{
    return trainer->config.options->verbosity == LKS_VERBOSE || trainer->run.ranks > 1 || trainer->facts->streaming;
}

void lks_display_phase(const lks_trainer *trainer)
{
    const lks_position *at = &trainer->state.at;
    lks_say("\nPhase %" PRId64 " of %d", at->phase + 1, trainer->config.options->phase_count);
    if (trainer->phase->pretrained)
        lks_say(", pre-training layer %d", trainer->phase->pretrained - 1);
    lks_say(": %" PRId64 " step%s an epoch; validation loss to beat %.6g\n", trainer->facts->steps_per_epoch,
            plural(trainer->facts->steps_per_epoch), at->convergence.best_loss);
    /* Both forms fit 80 columns. */
    lks_say("%5s | %10s %10s   %10s %8s %s\n", "Epoch", "Train Err.", "Val. Err.", "t(s)/epoch", "Events/s",
            shows_times(trainer) ? "Conv. | Calc Comm Data  Val" : "Conv. Steps");
}

void lks_display_row(const lks_trainer *trainer, const lks_history_row *row, bool is_best)
{
    lks_say("%5.0f | %10.6g %10.6g %c %10.3g %8s %*" PRId64, row->epoch, row->train_loss, row->val_loss,
            is_best ? '*' : ' ', (double)trainer->run.train_events / row->events_per_s,
            lks_quantity_phrase(row->events_per_s).text, shows_times(trainer) ? 5 : 11,
            trainer->state.at.convergence.stale_epochs);
    double percent = 100 / (row->compute_s + row->communication_s + row->data_wait_s + row->validation_s);
    if (shows_times(trainer))
        lks_say(" | %3.0f%% %3.0f%% %3.0f%% %3.0f%%", percent * row->compute_s, percent * row->communication_s,
                percent * row->data_wait_s, percent * row->validation_s);
    lks_say("\n");
}

void lks_display_phase_end(const lks_trainer *trainer)
{
    const lks_convergence *convergence = &trainer->state.at.convergence;
    if (lks_phase_has_converged(trainer->phase, convergence))
        lks_say("Converged: no better validation loss for %" PRId64 " epoch%s.\n", convergence->stale_epochs,
                plural(convergence->stale_epochs));
}

void lks_display_progress(const lks_trainer *trainer, lks_progress *progress)
{
    const lks_position *at = &trainer->state.at;
    const lks_options *options = trainer->config.options;
    double done = (double)at->epoch + (double)at->step / (double)trainer->facts->steps_per_epoch, total = 0;
    for (int phase = 0; phase < options->phase_count; phase++) {
        done += phase < at->phase ? options->phase[phase].max_epochs : 0;
        total += options->phase[phase].max_epochs;
    }
    lks_progress_update(progress, done / total, "epoch %" PRId64 " of at most %d", at->epoch + (at->step > 0),
                        trainer->phase->max_epochs);
}

void lks_display_result(const lks_trainer *trainer, const char *folder)
{
    lks_history_row best = lks_state_best(&trainer->state);
    if (best.epoch > 0)
        lks_say("\nBest validation loss %.6g, in epoch %.0f of phase %.0f: %s/best.xml\n", best.val_loss, best.epoch,
                best.phase, folder);
    else if (trainer->phase->pretrained)
        lks_say("\nWarning: pre-training has not ended, so the last layer in %s/best.xml is untrained.\n", folder);
    else if (trainer->state.history_count > 0 || trainer->diverged)
        lks_say(
            "\nWarning: no epoch has beaten the first net's validation loss, %.6g, so %s/best.xml holds that net.\n",
            best.val_loss, folder);
}
