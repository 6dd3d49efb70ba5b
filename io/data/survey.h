/* What is counted while rows are loaded: classes, weights and a checksum. */
#ifndef LKS_IO_DATA_SURVEY_H
#define LKS_IO_DATA_SURVEY_H
#include "io/data/pool.h"
#include "io/data/trainset.h"

typedef struct {
    const lks_schema *schema;
    int32_t width, class_count;
    bool ignore_negative_weights;
    struct lks_tally *tally;
    int64_t *own_events;
    uint32_t checksum;
    lks_class_facts *classes;
} lks_survey;

lks_status lks_survey_start(lks_survey *survey, const lks_source_facts *source, bool ignore_negative_weights,
                            lks_pool *pool, lks_error *err);
/* An empty survey of the same kind, for another thread, and then the adding of its counts. */
lks_status lks_survey_branch(const lks_survey *survey, lks_pool *pool, lks_survey *branch, lks_error *err);
void lks_survey_merge(lks_survey *survey, const lks_survey *branch);
/* Adds rows to the checksum. `first` tells them from all other rows. */
void lks_survey_sign(lks_survey *survey, const float *rows, int64_t first, int64_t count);
void lks_survey_add_training(lks_survey *survey, const float *rows, int64_t count);
void lks_survey_add_validation(lks_survey *survey, const float *rows, int64_t count);
/* Collective. Joins the ranks' counts, and refuses a class that cannot be trained. */
lks_status lks_survey_finish(lks_survey *survey, lks_weighting weighting, const lks_team *team, lks_error *err);
/* Counts this rank's training rows again, when it gets others. */
void lks_survey_count_own(lks_survey *survey, const float *rows, int64_t count);
/* Collective, after `finish`. Whether some rank's own rows are far from the whole in their classes. Clears the count.
 */
bool lks_survey_is_unmixed(lks_survey *survey, const lks_team *team);

/* Whether `lks_survey_weigh` would change any row. */
bool lks_survey_reweighs(const lks_survey *survey);
/* Gives rows their final weights. */
void lks_survey_weigh(const lks_survey *survey, bool training, float *rows, int64_t count);

#endif
