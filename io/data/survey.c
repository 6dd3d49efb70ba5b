#include "io/data/survey.h"

#include "core/random.h"
#include "core/util.h"

#include <math.h>

/* Doubles, so that the ranks can sum them. */
struct lks_tally {
    double train_events, validation_events, negative_weights, weight_sum;
};

lks_status lks_survey_start(lks_survey *s, const lks_source_facts *source, bool ignore_negative_weights, lks_pool *pool,
                            lks_error *err)
{
    *s = (lks_survey){.schema = &source->schema, .width = source->row_width};
    s->class_count = (int32_t)lks_max(source->schema.class_count, 1);
    s->ignore_negative_weights = ignore_negative_weights;
    LKS_TAKE(s->tally, pool, s->class_count, err);
    LKS_TAKE(s->own_events, pool, s->class_count, err);
    LKS_TAKE(s->classes, pool, s->class_count, err);
    LKS_TAKE(s->low, pool, s->width, err);
    LKS_TAKE(s->high, pool, s->width, err);
    LKS_TAKE(s->key, pool, s->width, err);
    for (int32_t i = 0; i < s->width; i++) {
        s->low[i] = INFINITY;
        s->high[i] = -INFINITY;
        s->key[i] = lks_random(0, LKS_DRAW_SAMPLE, 0, 0, (uint64_t)i).word[0] | 1;
    }
    return LKS_OK;
}

/* A sum over rows, so that it does not matter which rank has which. */
LKS_WIDE void lks_survey_sign(lks_survey *s, const float *rows, int64_t first, int64_t count)
{
    const uint32_t *key = s->key;
    uint32_t checksum = s->checksum;
    int32_t width = s->width;
    for (int64_t row = 0; row < count; row++, rows += width) {
        uint32_t sum = 0;
        for (int32_t i = 0; i < width; i++) {
            uint32_t bits;
            memcpy(&bits, &rows[i], sizeof bits);
            sum += (bits ^ bits >> 16) * key[i];
        }
        uint64_t mixed = ((uint64_t)(first + row) * UINT64_C(0x9e3779b97f4a7c15)) ^ sum;
        checksum += (uint32_t)((mixed ^ mixed >> 29) * UINT64_C(0xd6e8feb86659fd93) >> 32);
    }
    s->checksum = checksum;
}

static int class_of(const lks_survey *s, const float *row)
{
    return s->schema->class_count ? (int)row[s->width - 2] : 0;
}

LKS_WIDE void lks_survey_add_training(lks_survey *s, const float *rows, int64_t count)
{
    float *restrict low = s->low, *restrict high = s->high;
    int32_t width = s->width;
    for (const float *row = rows; row < rows + count * width; row += width) {
        for (int32_t i = 0; i < width; i++) {
            low[i] = row[i] < low[i] ? row[i] : low[i];
            high[i] = row[i] > high[i] ? row[i] : high[i];
        }
        struct lks_tally *tally = &s->tally[class_of(s, row)];
        float weight = row[width - 1];
        tally->train_events++;
        tally->negative_weights += weight < 0;
        tally->weight_sum += weight < 0 && s->ignore_negative_weights ? 0 : weight;
    }
}

void lks_survey_add_validation(lks_survey *s, const float *rows, int64_t count)
{
    for (int64_t row = 0; row < count; row++)
        s->tally[class_of(s, rows + row * s->width)].validation_events++;
}

static lks_status check_classes(const lks_survey *s, lks_weighting weighting, lks_error *err)
{
    const char *const *names = s->schema->class_names;
    int present = 0, only = 0;
    for (int c = 0; c < s->class_count; c++) {
        if (s->classes[c].train_events + s->classes[c].validation_events > 0) {
            present++;
            only = c;
        }
    }
    if (names && present == 1)
        return lks_fail(err, LKS_ERR_INPUT, "the data has a single class, %s; a classifier needs two or more",
                        names[only]);
    for (int c = 0; c < s->class_count; c++) {
        const lks_class_facts *class = &s->classes[c];
        if (names && class->train_events == 0)
            return lks_fail(err, LKS_ERR_INPUT, "class %d (%s) has no training events%s", c, names[c],
                            class->validation_events
                                ? ": the split took them all"
                                : "; --labels maps labels that have gaps, and --task regression fits them");
        if (weighting != LKS_WEIGHTS_AS_GIVEN && !(class->weight_sum > 0))
            return lks_fail(err, LKS_ERR_INPUT,
                            "the training weights of %s sum to %g, so they cannot be normalised; see NormMode=None "
                            "and IgnoreNegWeightsInTraining",
                            names ? names[c] : "the events", class->weight_sum);
    }
    return LKS_OK;
}

lks_status lks_survey_finish(lks_survey *s, lks_weighting weighting, const lks_team *team, lks_error *err)
{
    double checksum = s->checksum;
    lks_team_sum(team, &checksum, 1);
    s->checksum = (uint32_t)(uint64_t)checksum;
    lks_team_sum(team, (double *)s->tally, s->class_count * (int64_t)(sizeof *s->tally / sizeof(double)));
    for (int32_t i = 0; i < s->width; i++)
        s->low[i] = -s->low[i];
    LKS_TRY(lks_team_max(team, s->low, s->width, err));
    LKS_TRY(lks_team_max(team, s->high, s->width, err));
    for (int32_t i = 0; i < s->width; i++)
        s->low[i] = -s->low[i];
    /* TMVA levels the classes to its first, which is the signal. */
    double level = s->tally[s->schema->task == LKS_BINARY].train_events;
    for (int c = 0; c < s->class_count; c++) {
        struct lks_tally t = s->tally[c];
        double wanted = weighting == LKS_WEIGHTS_NUM_EVENTS ? t.train_events : level;
        /* Rounded, so that the order of the ranks' sums does not show in the weights. */
        float scale = weighting == LKS_WEIGHTS_AS_GIVEN || t.weight_sum <= 0 ? 1 : (float)(wanted / t.weight_sum);
        s->classes[c] = (lks_class_facts){(int64_t)t.train_events, (int64_t)t.validation_events,
                                          (int64_t)t.negative_weights, t.weight_sum, scale};
    }
    return check_classes(s, weighting, err);
}

bool lks_survey_reweighs(const lks_survey *s)
{
    bool changes = false;
    for (int c = 0; c < s->class_count; c++)
        changes |= s->classes[c].scale != 1 || (s->ignore_negative_weights && s->classes[c].negative_weights > 0);
    return changes;
}

void lks_survey_weigh(const lks_survey *s, bool training, float *rows, int64_t count)
{
    bool ignore_negative = training && s->ignore_negative_weights;
    for (float *row = rows; row < rows + count * s->width; row += s->width) {
        float *weight = &row[s->width - 1];
        *weight = *weight < 0 && ignore_negative ? 0 : (float)(*weight * s->classes[class_of(s, row)].scale);
    }
}

void lks_survey_count_own(lks_survey *s, const float *rows, int64_t count)
{
    for (int64_t row = 0; row < count; row++)
        s->own_events[class_of(s, rows + row * s->width)]++;
}

bool lks_survey_is_unmixed(lks_survey *s, const lks_team *team)
{
    double own = 0, all = 0, distance = 0, noise = 0;
    for (int c = 0; c < s->class_count; c++) {
        own += (double)s->own_events[c];
        all += (double)s->classes[c].train_events;
    }
    for (int c = 0; own > 0 && c < s->class_count; c++) {
        double share = (double)s->classes[c].train_events / all;
        distance += fabs((double)s->own_events[c] / own - share) / 2;
        noise += sqrt(share / own);
    }
    memset(s->own_events, 0, (size_t)s->class_count * sizeof *s->own_events);
    double unmixed = distance > 0.1 + noise;
    lks_team_sum(team, &unmixed, 1);
    return unmixed > 0;
}
