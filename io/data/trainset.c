#include "io/data/trainset.h"

#include "core/util.h"
#include "io/data/feeder.h"
#include "io/data/load.h"
#include "io/data/memory.h"

#include <stdckdint.h>
#include <stdlib.h>

struct lks_trainset {
    lks_source *source;
    lks_trainset_config config;
    lks_team team;
    lks_pool pool;
    lks_trainset_facts facts;
    int32_t width;
    lks_split split;
    lks_lanes lanes;
    lks_survey survey;
    lks_store training, validation;
    int64_t validation_first; /* among all validation rows */
    lks_sample training_sample, validation_sample;
    lks_feeder *feeder;
    lks_row_transform transform;
    void *transform_context;
};

static lks_share share_of(const lks_trainset *set, const lks_lanes *lanes)
{
    return lks_share_of(&set->split, lanes->first_row, lanes->rows);
}

static int64_t bytes_of(const lks_trainset *set, int64_t rows)
{
    int64_t bytes;
    return ckd_mul(&bytes, rows, set->width * (int64_t)sizeof(float)) ? INT64_MAX : bytes;
}

static int64_t memory_for_training(const lks_trainset *set)
{
    return set->facts.memory - (set->validation.values ? bytes_of(set, set->validation.rows) : 0);
}

static lks_status create_store(const lks_trainset *set, int64_t rows, int64_t memory, lks_store *store, lks_error *err)
{
    bool fits = rows <= INT32_MAX && bytes_of(set, rows) <= lks_max(memory, 0);
    return lks_store_create(store, rows, set->width, fits ? nullptr : lks_scratch_folder(set->config.scratch), err);
}

/* Validation rows stay in memory if all rows fit, or if they leave most of it to the training. */
static lks_status create_validation(const lks_trainset *set, int64_t rows, lks_store *store, lks_error *err)
{
    int64_t memory = set->facts.memory, spare = memory - bytes_of(set, set->lanes.rows);
    return create_store(set, rows, spare >= 0 ? spare : memory / 2, store, err);
}

static lks_load load_of(lks_trainset *set)
{
    return (lks_load){.team = &set->team,
                      .memory = set->facts.memory,
                      .survey = &set->survey,
                      .validation = {&set->validation, &set->validation_sample, set->validation_first}};
}

static lks_status load_training(lks_trainset *set, bool first_time, lks_error *err)
{
    LKS_TRY(create_store(set, set->lanes.rows, memory_for_training(set), &set->training, err));
    lks_load load = load_of(set);
    load.training = (lks_destination){&set->training, &set->training_sample, set->lanes.first_row};
    load.again = !first_time;
    return lks_load_share(&load, set->source, &set->split, err);
}

static lks_status load_validation_files(lks_trainset *set, lks_source *source, lks_error *err)
{
    int rank = lks_team_rank(&set->team), ranks = set->config.validate_on_rank0 ? 1 : lks_team_ranks(&set->team);
    int64_t events = set->facts.validation_events;
    int64_t first = set->validation_first = lks_share_start(events, lks_min(rank, ranks), ranks);
    int64_t rows = lks_share_start(events, lks_min(rank + 1, ranks), ranks) - first;
    if (lks_source_describe(source)->row_width != set->width)
        return lks_fail(err, LKS_ERR_INPUT, "the validation files have other columns than the training files");
    LKS_TRY(lks_source_keep_apart(set->source, source, err));
    LKS_TRY(create_validation(set, rows, &set->validation, err));
    lks_load load = load_of(set);
    return lks_load_validation(&load, source, set->split.events, err);
}

static lks_status load_rows(lks_trainset *set, lks_source *validation, lks_error *err)
{
    lks_share s = share_of(set, &set->lanes);
    LKS_TRY(lks_survey_start(&set->survey, lks_source_describe(set->source), set->config.ignore_negative_weights,
                             &set->pool, err));
    if (set->config.keeps_samples) {
        uint64_t seed = set->config.seed;
        LKS_TRY(lks_sample_start(&set->training_sample, seed, 0, set->facts.train_events, set->width, err));
        LKS_TRY(lks_sample_start(&set->validation_sample, seed, 1, set->facts.validation_events, set->width, err));
    }
    set->validation_first = s.held_first;
    if (validation)
        LKS_TRY(load_validation_files(set, validation, err));
    else if (set->config.validate_on_rank0 && lks_team_rank(&set->team) == 0)
        LKS_TRY(create_validation(set, set->facts.validation_events, &set->validation, err));
    else
        LKS_TRY(create_validation(set, s.held_last - s.held_first, &set->validation, err));
    return load_training(set, true, err);
}

/* Collective. Rank 0's own validation rows are the first, and its store has room for the others. */
static lks_status pass_validation(lks_trainset *set, const lks_share *shares, lks_store *mine, lks_store *all,
                                  lks_error *err)
{
    int rank = lks_team_rank(&set->team), ranks = lks_team_ranks(&set->team);
    int64_t most = 0, piece = mine->rows;
    for (int r = 1; r < ranks; r++)
        most = lks_max(most, shares[r].held_last - shares[r].held_first);
    lks_status status = LKS_OK;
    for (int64_t done = 0; done < most; done += piece) {
        lks_team_report(&set->team, "gathering the validation rows", done, most);
        if (status == LKS_OK && rank > 0 && done < set->validation.rows)
            status =
                lks_store_read(&set->validation, done, lks_min(piece, set->validation.rows - done), mine->values, err);
        lks_team_gather(&set->team, mine->values, (size_t)bytes_of(set, piece), all->values);
        for (int r = 1; status == LKS_OK && rank == 0 && r < ranks; r++) {
            int64_t first = shares[r].held_first + done, count = lks_min(piece, shares[r].held_last - first);
            if (count > 0)
                status = lks_store_write(&set->validation, first, count, all->values + r * piece * set->width, err);
        }
    }
    if (rank > 0)
        lks_store_free(&set->validation);
    if (status == LKS_OK && rank > 0)
        status = create_validation(set, 0, &set->validation, err);
    return lks_team_agree(&set->team, status, err);
}

static lks_status gather_validation(lks_trainset *set, lks_error *err)
{
    enum { BLOCKS_AT_ONCE = 16 };
    int ranks = lks_team_ranks(&set->team);
    int64_t piece = lks_max(BLOCKS_AT_ONCE * lks_block_rows(set->width) / ranks, 1);
    lks_store mine = {}, all = {};
    lks_share *shares = lks_pool_take(&set->pool, ranks, sizeof *shares), own = share_of(set, &set->lanes);
    lks_status status = shares ? lks_store_create(&mine, piece, set->width, nullptr, err) : lks_out_of_memory(err);
    if (status == LKS_OK)
        status = lks_store_create(&all, piece * ranks, set->width, nullptr, err);
    if ((status = lks_team_agree(&set->team, status, err)) == LKS_OK) {
        memset(mine.values, 0, (size_t)bytes_of(set, piece));
        lks_team_gather(&set->team, &own, sizeof own, shares);
        status = pass_validation(set, shares, &mine, &all, err);
    }
    lks_store_free(&all);
    lks_store_free(&mine);
    return status;
}

static lks_status weigh_training(void *survey, int, float *rows, int64_t, int64_t count, lks_error *)
{
    lks_survey_weigh(survey, true, rows, count);
    return LKS_OK;
}

static void set_lanes(lks_trainset *set, int32_t batch_size)
{
    lks_order order = lks_order_make(set->config.seed, set->facts.train_events, batch_size);
    order.unshuffled = set->config.unshuffled;
    set->lanes = lks_lanes_of(order, lks_team_rank(&set->team), lks_team_ranks(&set->team));
    set->facts.steps_per_epoch = lks_order_steps(&order);
    set->facts.rank_rows = set->lanes.count;
    set->facts.rank_events = set->lanes.rows;
}

/* Collective. */
static void describe_placement(lks_trainset *set)
{
    double streaming = !set->training.values || !set->validation.values;
    lks_team_sum(&set->team, &streaming, 1);
    set->facts.streaming = streaming > 0;
    set->facts.unmixed = lks_survey_is_unmixed(&set->survey, &set->team);
}

static lks_status load(lks_trainset *set, lks_source *validation, lks_error *err)
{
    const lks_trainset_config *config = &set->config;
    lks_trainset_facts *facts = &set->facts;
    int64_t events = lks_source_describe(set->source)->events;
    set->width = lks_source_describe(set->source)->row_width;
    set->split = (lks_split){config->seed, events, validation ? 0 : config->validation_events};
    facts->train_events = events - set->split.validation_events;
    facts->validation_events = validation ? lks_source_describe(validation)->events : config->validation_events;
    if (facts->train_events < 1 || facts->validation_events < 1)
        return lks_fail(err, LKS_ERR_INPUT, "ValidationSize takes %lld of %lld events, so the %s split is empty",
                        (long long)facts->validation_events, (long long)events,
                        facts->train_events < 1 ? "training" : "validation");
    int sharers = set->team.reducer ? set->team.reducer->local_ranks : 1;
    facts->memory = config->memory ? config->memory : lks_memory_free("") / 2 / lks_max(sharers, 1);
    set_lanes(set, config->batch_size);
    /* No rank fills its memory before all have measured what is free. */
    LKS_TRY(lks_team_agree(&set->team, LKS_OK, err));
    LKS_TRY(lks_team_agree(&set->team, load_rows(set, validation, err), err));
    LKS_TRY(lks_survey_finish(&set->survey, config->weighting, &set->team, err));
    if (config->validate_on_rank0 && !validation && lks_team_ranks(&set->team) > 1)
        LKS_TRY(gather_validation(set, err));
    facts->class_facts = set->survey.classes;
    facts->checksum = set->survey.checksum;
    describe_placement(set);
    lks_status status = LKS_OK;
    if (lks_survey_reweighs(&set->survey))
        status = lks_store_visit(&set->training, &set->team,
                                 (lks_tour){"weighing the rows", weigh_training, &set->survey, .changes = true}, err);
    return lks_team_agree(&set->team, status, err);
}

lks_status lks_trainset_load(lks_source *train, lks_source *validation, const lks_trainset_config *config,
                             const lks_team *team, lks_trainset **out, lks_error *err)
{
    lks_trainset *set = calloc(1, sizeof *set);
    lks_status status = lks_team_agree(team, set ? LKS_OK : lks_out_of_memory(err), err);
    if (status == LKS_OK) {
        *set = (lks_trainset){.source = train, .config = *config, .team = *team};
        status = load(set, validation, err);
    }
    if (status != LKS_OK)
        lks_trainset_destroy(set);
    *out = status == LKS_OK ? set : nullptr;
    return status;
}

void lks_trainset_destroy(lks_trainset *set)
{
    if (!set)
        return;
    lks_feeder_destroy(set->feeder);
    lks_store_free(&set->training);
    lks_store_free(&set->validation);
    lks_sample_free(&set->training_sample);
    lks_sample_free(&set->validation_sample);
    lks_pool_free(&set->pool);
    free(set);
}

const lks_trainset_facts *lks_trainset_describe(const lks_trainset *set)
{
    return &set->facts;
}

const lks_sample *lks_trainset_sample(const lks_trainset *set, bool validation)
{
    return validation ? &set->validation_sample : &set->training_sample;
}

lks_status lks_trainset_replay(lks_trainset *set, int threads, lks_block_visitor visit, void *context, lks_error *err)
{
    lks_team team = set->team;
    team.threads = threads;
    return lks_store_visit(&set->training, &team, (lks_tour){"fitting the transforms", visit, context}, err);
}

typedef struct {
    int64_t offset;
    lks_row_visitor visit;
    void *context;
} relay;

static lks_status relay_block(void *context, int, float *rows, int64_t first, int64_t count, lks_error *err)
{
    const relay *r = context;
    return r->visit(r->context, (lks_rows){.values = rows, .count = count}, r->offset + first, err);
}

lks_status lks_trainset_validate(lks_trainset *set, lks_row_visitor visit, void *context, lks_error *err)
{
    lks_store *rows = &set->validation;
    if (rows->values && rows->rows > 0)
        return visit(context, (lks_rows){rows->values, rows->rows, .lasting = true}, set->validation_first, err);
    lks_team in_order = set->team;
    in_order.threads = 1;
    relay r = {set->validation_first, visit, context};
    return lks_store_visit(rows, &in_order, (lks_tour){"validating", relay_block, &r}, err);
}

static lks_status prepare_validation(void *context, int, float *rows, int64_t, int64_t count, lks_error *err)
{
    const lks_trainset *set = context;
    lks_survey_weigh(&set->survey, false, rows, count);
    return set->transform ? set->transform(set->transform_context, rows, count, set->width, err) : LKS_OK;
}

static lks_status create_feeder(lks_trainset *set, lks_row_transform transform, lks_error *err)
{
    return lks_feeder_create(&set->training, &set->lanes, memory_for_training(set), transform, set->transform_context,
                             &set->team, &set->feeder, err);
}

lks_status lks_trainset_prepare(lks_trainset *set, lks_row_transform transform, void *context, lks_error *err)
{
    set->transform = transform;
    set->transform_context = context;
    lks_status status = LKS_OK;
    if (transform || lks_survey_reweighs(&set->survey))
        status =
            lks_store_visit(&set->validation, &set->team,
                            (lks_tour){"preparing the validation rows", prepare_validation, set, .changes = true}, err);
    return lks_team_agree(&set->team, status == LKS_OK ? create_feeder(set, transform, err) : status, err);
}

lks_status lks_trainset_rebatch(lks_trainset *set, int32_t batch_size, lks_error *err)
{
    if (batch_size == set->lanes.order.lanes)
        return LKS_OK;
    lks_feeder_destroy(set->feeder);
    set->feeder = nullptr;
    set_lanes(set, batch_size);
    if (lks_team_ranks(&set->team) == 1 && set->training.values)
        return create_feeder(set, nullptr, err);
    lks_store_free(&set->training);
    lks_status status = load_training(set, false, err);
    LKS_TRY(lks_team_agree(&set->team, status == LKS_OK ? create_feeder(set, set->transform, err) : status, err));
    describe_placement(set);
    return LKS_OK;
}

void lks_trainset_seek(lks_trainset *set, int phase, int64_t epoch, int64_t step)
{
    lks_feeder_seek(set->feeder, phase, epoch, step);
}

lks_status lks_trainset_next(lks_trainset *set, int most, lks_step *steps, lks_feed *feed, lks_error *err)
{
    return lks_feeder_next(set->feeder, most, steps, feed, &set->facts.wait_seconds, err);
}
