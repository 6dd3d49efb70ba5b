/* `lockstep evaluate`: a model's loss and measures on labelled data, with the events' weights. */
#include "core/metrics.h"
#include "core/util.h"
#include "launch/scorer.h"

#include <cJSON.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    lks_scorer_args scorer;
    bool json;
} evaluate_args;

static lks_status add_block(void *metrics, const lks_scored *block, lks_error *err)
{
    return lks_metrics_add(metrics, block->scores, block->labels, block->label_stride, block->count, err);
}

typedef struct {
    int64_t count, dropped_bits;
} curve_size;

/* Collective. Rank 0 gets the whole curve, a piece at a time. */
static lks_status gather_curve(lks_scorer *s, lks_roc *roc, lks_error *err)
{
    enum { POINTS_AT_ONCE = 1 << 18 };
    int rank = lks_dist_rank(s->dist), ranks = lks_dist_ranks(s->dist);
    int64_t piece = lks_max(POINTS_AT_ONCE / ranks, 1), most = 0;
    curve_size *sizes = lks_pool_take(&s->pool, ranks, sizeof *sizes);
    lks_roc_point *mine = lks_pool_take(&s->pool, piece * (ranks + 1), sizeof *mine);
    LKS_TRY(lks_team_agree(&s->team, sizes && mine ? LKS_OK : lks_out_of_memory(err), err));
    lks_roc_point *all = mine + piece;
    lks_roc_settle(roc);
    lks_dist_all_gather(s->dist, &(curve_size){roc->count, roc->dropped_bits}, sizeof *sizes, sizes);
    for (int r = 1; r < ranks; r++)
        most = lks_max(most, sizes[r].count);
    lks_status status = LKS_OK;
    for (int64_t done = 0; done < most; done += piece) {
        if (rank > 0 && done < roc->count)
            memcpy(mine, roc->point + done, (size_t)lks_min(piece, roc->count - done) * sizeof *mine);
        lks_dist_all_gather(s->dist, mine, (size_t)piece * sizeof *mine, all);
        for (int r = 1; status == LKS_OK && rank == 0 && r < ranks; r++)
            status = lks_roc_merge(roc, all + r * piece, lks_min(piece, sizes[r].count - done),
                                   (int)sizes[r].dropped_bits, err);
    }
    return lks_dist_agree(s->dist, status, err);
}

typedef struct {
    const char *key;
    double value;
} measure;

static lks_status print_measures(const measure *measures, int count, bool as_json, lks_error *err)
{
    if (!as_json) {
        for (int i = 0; i < count; i++) {
            if (isnan(measures[i].value))
                printf("%-11s undefined: it needs both classes\n", measures[i].key);
            else
                printf("%-11s %.*g\n", measures[i].key, i == 0 ? 15 : 6, measures[i].value);
        }
        return LKS_OK;
    }
    cJSON *object = cJSON_CreateObject();
    bool built = true;
    for (int i = 0; i < count; i++)
        built &= cJSON_AddNumberToObject(object, measures[i].key, measures[i].value) != NULL;
    char *text = built ? cJSON_PrintUnformatted(object) : NULL;
    cJSON_Delete(object);
    if (!text)
        return lks_out_of_memory(err);
    puts(text);
    cJSON_free(text);
    return LKS_OK;
}

static lks_status evaluate(lks_scorer *s, lks_metrics *m, bool as_json, lks_error *err)
{
    m->task = s->model.task;
    m->outputs = lks_model_outputs(&s->model);
    /* Under a sum of squares it is the output before the sigmoid that is trained to 0 or 1. */
    m->cut = s->model.loss == LKS_SUMOFSQUARES ? 1 / (1 + expf(-0.5F)) : 0.5F;
    LKS_TRY(lks_scorer_run(s, !as_json, add_block, m, err));
    enum { LOSS, WEIGHT, CORRECT, SQUARED_ERROR, SUMS };
    double sum[SUMS] = {0, m->weight, m->correct, m->squared_error};
    LKS_TRY(lks_dist_agree(s->dist, s->engine->take_loss(s->engine, &sum[LOSS], err), err));
    lks_dist_sum(s->dist, sum, SUMS);
    if (!(sum[WEIGHT] > 0))
        return lks_fail(err, LKS_ERR_INPUT, "the weights sum to %g, so there is no mean; --w none ignores them",
                        sum[WEIGHT]);
    if (m->task == LKS_BINARY && lks_dist_ranks(s->dist) > 1)
        LKS_TRY(gather_curve(s, &m->roc, err));
    measure measures[5] = {
        {"events", (double)s->facts->events}, {"weight_sum", sum[WEIGHT]}, {"loss", sum[LOSS] / sum[WEIGHT]}};
    int count = 3;
    if (m->task == LKS_BINARY)
        measures[count++] = (measure){"auc", lks_roc_area(&m->roc)};
    measures[count++] = m->task == LKS_REGRESSION ? (measure){"rmse", sqrt(fmax(sum[SQUARED_ERROR], 0) / sum[WEIGHT])}
                                                  : (measure){"accuracy", sum[CORRECT] / sum[WEIGHT]};
    return lks_dist_agree(s->dist, lks_dist_rank(s->dist) ? LKS_OK : print_measures(measures, count, as_json, err),
                          err);
}

static lks_status run(lks_dist *dist, const lks_words *operands, const void *untyped, lks_error *err)
{
    const evaluate_args *args = untyped;
    lks_scorer scorer;
    lks_metrics metrics = {.roc.limit = LKS_ROC_POINTS};
    lks_status status = lks_scorer_open(&scorer, dist, operands->word[0], &args->scorer, true, NULL, err);
    if (status == LKS_OK)
        status = evaluate(&scorer, &metrics, args->json, err);
    lks_roc_free(&metrics.roc);
    lks_scorer_close(&scorer);
    return status;
}

static const lks_flag flags[] = {
    {"--json", NULL, LKS_FLAG_SWITCH, offsetof(evaluate_args, json), .help = "Print one JSON object"}, {0}};

const lks_command lks_command_evaluate = {
    .name = "evaluate",
    .summary = "Measure a model's loss and its AUC, accuracy or RMSE",
    .usage = "MODEL --data FILE... [--json]",
    .examples = "lockstep evaluate run/best.xml --data test.h5\n"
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
