/* `lockstep evaluate`: a model's loss and measures on labelled data, with the events' weights. */
#include "core/options/text.h"
#include "core/util.h"
#include "io/report/measures.h"
#include "launch/audience.h"
#include "launch/pooled_metrics.h"
#include "launch/scorer.h"

#include <stdlib.h>

typedef struct {
    lks_scorer_args scorer;
    const char *efficiency;
    bool json;
} evaluate_args;

static lks_status parse_efficiencies(char *list, lks_measures *measures, lks_error *err)
{
    for (char *word; (word = lks_text_next(&list, ", "));) {
        char *last = word + strlen(word) - 1;
        double whole = *last == '%' ? 100 : 1, value;
        if (*last == '%')
            *last = '\0';
        if (lks_text_real(word, 0, whole, &value, err) != LKS_OK || value == 0)
            return lks_fail(err, LKS_ERR_INPUT,
                            "--efficiency: \"%.80s%s\" is not a share of the signal above 0, such as 0.7 or 70%%", word,
                            whole > 1 ? "%" : "");
        if (measures->efficiency_count == LKS_MAX_EFFICIENCIES)
            return lks_fail(err, LKS_ERR_INPUT, "--efficiency takes at most %d values", LKS_MAX_EFFICIENCIES);
        measures->efficiency[measures->efficiency_count++] = value / whole;
    }
    return measures->efficiency_count ? LKS_OK : lks_fail(err, LKS_ERR_INPUT, "--efficiency has no value");
}

static lks_status read_efficiencies(const char *given, lks_measures *measures, lks_error *err)
{
    char *list = strdup(given ? given : "0.5,0.7,0.9");
    lks_status status = list ? parse_efficiencies(list, measures, err) : lks_out_of_memory(err);
    free(list);
    return status;
}

static lks_status add_block(void *metrics, const lks_scored *block, lks_error *err)
{
    return lks_metrics_add(metrics, block->scores, block->labels, block->label_stride, block->count, err);
}

static lks_status measure(lks_scorer *s, const evaluate_args *args, lks_metrics *m, double *loss, lks_error *err)
{
    LKS_TRY(lks_dist_agree(s->dist, lks_metrics_start(m, &s->model, err), err));
    if (args->efficiency && m->classes == 0 && m->task == LKS_AUTOENCODER)
        return lks_fail(err, LKS_ERR_INPUT, "--efficiency needs anomalies; mark them with --y, --labels or --class");
    if (args->efficiency && m->classes == 0)
        return lks_fail(err, LKS_ERR_INPUT, "--efficiency needs a classifier, but the model's task is %s",
                        lks_task_names[m->task]);
    LKS_TRY(lks_scorer_run(s, !args->json, add_block, m, err));
    *loss = s->loss;
    lks_dist_sum(s->dist, loss, 1);
    LKS_TRY(lks_pool_metrics(s->dist, m, s->facts->events, err));
    if (!(m->sums->weight > 0))
        return lks_fail(err, LKS_ERR_INPUT, "the weights sum to %g, so there is no mean; --w none ignores them",
                        m->sums->weight);
    *loss /= m->sums->weight;
    return LKS_OK;
}

static lks_status run(lks_dist *dist, const lks_words *operands, const void *untyped, lks_error *err)
{
    const evaluate_args *args = untyped;
    lks_scorer scorer;
    lks_measures measures = {.model = &scorer.model};
    LKS_TRY(lks_dist_agree(dist, read_efficiencies(args->efficiency, &measures, err), err));
    lks_status status = lks_scorer_open(&scorer, dist, operands->word[0], &args->scorer, true, nullptr, err);
    if (status == LKS_OK)
        status = measure(&scorer, args, &measures.metrics, &measures.loss, err);
    if (status == LKS_OK && lks_dist_rank(dist) == 0) {
        measures.events = scorer.facts->events;
        lks_metrics_settle(&measures.metrics);
        if (!args->json)
            lks_scorer_warn_of_fold(&scorer);
        if (args->json)
            status = lks_measures_print_json(&measures, lks_said(), err);
        else
            lks_measures_print(&measures, lks_said());
    }
    lks_metrics_free(&measures.metrics);
    lks_scorer_close(&scorer);
    return lks_dist_agree(dist, status, err);
}

static const lks_flag flags[] = {
    {"--efficiency", "E[,E...]", LKS_FLAG_TEXT, offsetof(evaluate_args, efficiency),
     .help = "Signal efficiencies at which to give the cut and the background rejection. Default: 0.5,0.7,0.9"},
    {"--json", nullptr, LKS_FLAG_SWITCH, offsetof(evaluate_args, json), .help = "Print one JSON object"},
    {0}};

const lks_command lks_command_evaluate = {
    .name = "evaluate",
    .summary = "Measure a model's loss and its AUC, rejection, accuracy or RMSE",
    .usage = "MODEL --data FILE... [--efficiency E,...] [--json]",
    .examples = "lockstep evaluate run/best.xml --data test.h5\n"
                "lockstep evaluate run/best.xml --data test.h5 --efficiency 70%,77%,85%\n"
                "mpirun -n 8 lockstep evaluate run/best.xml --class signal='sig*.h5' --class qcd='qcd*.h5' --json\n",
    .args_size = sizeof(evaluate_args),
    .group = {{"Output", flags, 0},
              {"Data (the model remembers its selectors)", lks_data_flags, offsetof(evaluate_args, scorer.data)},
              {"Model", lks_scorer_flags, offsetof(evaluate_args, scorer)},
              {"Ranks", lks_run_flags, offsetof(evaluate_args, scorer.run)}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
