#include "io/data/survey.h"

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
    LKS_TAKE(s->classes, pool, s->class_count, err);
    return lks_survey_branch(s, pool, s, err);
}

lks_status lks_survey_branch(const lks_survey *s, lks_pool *pool, lks_survey *branch, lks_error *err)
{
    enum { SPARE = 16 }; /* keeps two threads' counts off one cache line */
    *branch = *s;
    branch->checksum = 0;
    LKS_TAKE(branch->tally, pool, s->class_count + SPARE, err);
    LKS_TAKE(branch->own_events, pool, s->class_count + SPARE, err);
    return LKS_OK;
}

void lks_survey_merge(lks_survey *s, const lks_survey *branch)
{
    s->checksum += branch->checksum;
    for (int c = 0; c < s->class_count; c++) {
        s->own_events[c] += branch->own_events[c];
        s->tally[c].validation_events += branch->tally[c].validation_events;
        s->tally[c].negative_weights += branch->tally[c].negative_weights;
        s->tally[c].weight_sum += branch->tally[c].weight_sum;
    }
}

/* A sum over values, each mixed with its place, so that it does not matter which rank has which. */
LKS_WIDEST void lks_survey_sign(lks_survey *s, const float *rows, int64_t first, int64_t count)
{
    const uint32_t step = 0x9e3779b1U;
    uint32_t checksum = s->checksum, place = (uint32_t)((uint64_t)first * (uint64_t)s->width) * step;
    for (int64_t i = 0, values = count * s->width; i < values; i++, place += step) {
        uint32_t mixed;
        memcpy(&mixed, &rows[i], sizeof mixed);
        mixed ^= place;
        mixed = (mixed ^ mixed >> 16) * 0x85ebca6bU;
        checksum += mixed ^ mixed >> 13;
    }
    s->checksum = checksum;
}

static int class_of(const lks_survey *s, const float *row)
{
    return s->class_count > 1 ? (int)row[s->width - 2] : 0;
}

void lks_survey_add_training(lks_survey *survey, const float *rows, int64_t count)
{
    const lks_survey s = *survey;
    for (const float *row = rows; row < rows + count * s.width; row += s.width) {
        int class = class_of(&s, row);
        float weight = row[s.width - 1];
        s.own_events[class]++;
        if (weight < 0)
            s.tally[class].negative_weights++;
        if (weight >= 0 || !s.ignore_negative_weights)
            s.tally[class].weight_sum += weight;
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
    for (int c = 0; c < s->class_count; c++)
        s->tally[c].train_events = (double)s->own_events[c];
    lks_team_sum(team, (double *)s->tally, s->class_count * (int64_t)(sizeof *s->tally / sizeof(double)));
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
