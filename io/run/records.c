#include "io/run/records.h"

#include "core/options/text.h"
#include "io/file.h"

#include <cJSON.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SUMMARY_VERSION = 1 };

lks_history_row lks_state_best(const lks_state *state)
{
    if (state->at.best_row > 0)
        return state->history[state->at.best_row - 1];
    return (lks_history_row){.phase = 1, .val_loss = state->at.first_loss};
}

double lks_state_epochs_until(const lks_state *state, int64_t row)
{
    double epochs = 0;
    for (int64_t i = 0; i <= row; i++)
        epochs += i == row || state->history[i].phase != state->history[i + 1].phase ? state->history[i].epoch : 0;
    return epochs;
}

static lks_status write_and_free(char *text, const char *path, lks_error *err)
{
    lks_status status = text ? lks_file_replace(path, text, strlen(text), err) : lks_out_of_memory(err);
    free(text);
    return status;
}

lks_status lks_history_write(const lks_state *state, const char *path, lks_error *err)
{
    lks_text out;
    LKS_TRY(lks_text_open(&out, err));
    fputs("phase,epoch,train_loss,val_loss,events_per_s,learning_rate,compute_s,communication_s,data_wait_s,"
          "validation_s\n",
          out.stream);
    for (int64_t i = 0; i < state->history_count; i++) {
        const lks_history_row *row = &state->history[i];
        fprintf(out.stream, "%.0f,%.0f,%s,%s,%.1f,%.6g,%.6f,%.6f,%.6f,%.6f\n", row->phase, row->epoch,
                lks_number_format(row->train_loss).text, lks_number_format(row->val_loss).text, row->events_per_s,
                row->learning_rate, row->compute_s, row->communication_s, row->data_wait_s, row->validation_s);
    }
    char *text = nullptr;
    LKS_TRY(lks_text_close(&out, &text, err));
    return write_and_free(text, path, err);
}

/* cJSON's own numbers may lose the last bit, and with it a large seed. */
static bool add_number(cJSON *object, const char *name, double value)
{
    char whole[32];
    snprintf(whole, sizeof whole, "%.0f", value);
    bool is_whole = value == floor(value) && fabs(value) < 1e16;
    return cJSON_AddRawToObject(object, name,
                                !isfinite(value) ? "null"
                                : is_whole       ? whole
                                                 : lks_number_format(value).text);
}

static bool add_pairs(cJSON *summary, const char *name, const lks_pairs *pairs)
{
    cJSON *object = cJSON_AddObjectToObject(summary, name);
    bool added = object != nullptr;
    for (int i = 0; added && i < pairs->count; i++)
        added = cJSON_AddStringToObject(object, pairs->item[i].key, pairs->item[i].value);
    return added;
}

lks_status lks_summary_write(const lks_run *run, const lks_state *state, lks_outcome outcome, const char *path,
                             lks_error *err)
{
    static const char *const outcomes[] = {"unfinished", "finished", "diverged", "failed"};
    lks_history_row best = lks_state_best(state);
    double seconds = 0;
    for (int64_t i = 0; i < state->history_count; i++) {
        const lks_history_row *row = &state->history[i];
        seconds += row->compute_s + row->communication_s + row->data_wait_s + row->validation_s;
    }
    cJSON *json = cJSON_CreateObject();
    bool whole =
        add_number(json, "version", SUMMARY_VERSION) && cJSON_AddStringToObject(json, "status", outcomes[outcome]) &&
        cJSON_AddStringToObject(json, "task", lks_task_names[run->model.task]) &&
        add_number(json, "best_val_loss", best.val_loss) && add_number(json, "best_phase", best.phase) &&
        add_number(json, "best_epoch", best.epoch) && add_number(json, "train_events", (double)run->train_events) &&
        add_number(json, "validation_events", (double)run->validation_events) &&
        add_number(json, "parameters", (double)lks_net_param_count(&run->model.net)) &&
        add_number(json, "training_seconds", round(1e3 * seconds) / 1e3) && add_number(json, "ranks", run->ranks) &&
        add_number(json, "hosts", run->hosts) && cJSON_AddStringToObject(json, "engine", run->engine) &&
        add_number(json, "seed", (double)run->seed) && add_pairs(json, "options", &run->options) &&
        add_pairs(json, "data", &run->data);
    char *text = whole ? cJSON_Print(json) : nullptr;
    cJSON_Delete(json);
    return write_and_free(text, path, err);
}
