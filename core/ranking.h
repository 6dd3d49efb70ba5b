/* Ranking by permutation: which input values are shuffled together, and the shuffle itself. */
#ifndef LKS_CORE_RANKING_H
#define LKS_CORE_RANKING_H
#include "core/net.h"

enum { LKS_MAX_GROUPS = 1024 };

/* A box in one input, seen as three axes: a variable, a feature of a set or sequence, a channel or an image's tile. */
typedef struct {
    int64_t offset, mask_offset; /* of the input, and of its mask; -1 if it has none */
    int64_t size[3], from[3], to[3];
    int input;
    bool is_tile;
    double rise, error; /* of the mean loss under the shuffle */
    double residual;    /* an autoencoder's mean squared one, over these values */
} lks_group;

typedef struct {
    lks_group group[LKS_MAX_GROUPS];
    int count;
    int64_t events;
    double loss; /* with nothing shuffled */
} lks_ranking;

/* Cuts the inputs into about `wanted` groups, or more: neighbours are joined only past 64 variables of an input. */
void lks_ranking_divide(lks_ranking *ranking, const lks_net *net, int64_t wanted);
/* The first and the last of an event's values that a group holds. */
int64_t lks_group_first(const lks_group *group);
int64_t lks_group_last(const lks_group *group);
/* The mean of the group's entries in a row. */
double lks_group_mean(const lks_group *group, const double *row);
/* Gives `row` the group's values from `donor`. Real rows of a padded input get real rows, if the donor has any. */
void lks_group_borrow(const lks_group *group, const float *donor, float *row);

#endif
