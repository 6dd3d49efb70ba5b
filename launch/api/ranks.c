/* lks_ranks. A lks_dist is configured only once, so each job gets a copy. */
#include "launch/api/call.h"

#include <stdlib.h>

struct lks_ranks {
    lks_dist *dist;
    bool unused; /* launched ranks serve their first job themselves, which spares a second meeting */
};

static lks_status wrap(lks_dist *dist, bool unused, lks_ranks **out, lks_error *err)
{
    lks_ranks *ranks = malloc(sizeof *ranks);
    lks_status status = lks_dist_agree(dist, ranks ? LKS_OK : lks_out_of_memory(err), err);
    if (!ranks || status != LKS_OK) {
        free(ranks);
        lks_dist_destroy(dist);
        return status;
    }
    *ranks = (lks_ranks){dist, unused};
    *out = ranks;
    return LKS_OK;
}

lks_status lks_ranks_from_mpi(const void *communicator, lks_ranks **out)
{
    LKS_NEED(out);
    *out = nullptr;
    LKS_NEED(communicator);
    lks_dist *dist;
    LKS_TRY(lks_dist_embed(communicator, &dist, lks_api_error()));
    return wrap(dist, false, out, lks_api_error());
}

lks_status lks_ranks_from_launcher(lks_ranks **out)
{
    LKS_NEED(out);
    *out = nullptr;
    lks_dist *dist;
    LKS_TRY(lks_dist_create(&dist, lks_api_error()));
    return wrap(dist, true, out, lks_api_error());
}

void lks_ranks_destroy(lks_ranks *ranks)
{
    if (ranks)
        lks_dist_destroy(ranks->dist);
    free(ranks);
}

lks_status lks_ranks_set_deadline(lks_ranks *ranks, double seconds)
{
    LKS_NEED(ranks);
    if (!(seconds > 0 && seconds < 1e9))
        return lks_fail(lks_api_error(), LKS_ERR_INPUT, "a deadline is above 0 and below 1e9 seconds, not %g", seconds);
    lks_dist_reducer(ranks->dist)->deadline_seconds = seconds;
    return LKS_OK;
}

int lks_ranks_rank(const lks_ranks *ranks)
{
    return ranks ? lks_dist_rank(ranks->dist) : 0;
}

int lks_ranks_count(const lks_ranks *ranks)
{
    return ranks ? lks_dist_ranks(ranks->dist) : 1;
}

lks_status lks_ranks_agree(lks_ranks *ranks, lks_status status, const char *message)
{
    lks_error own;
    lks_error_set(&own, "%s", message ? message : "");
    if (ranks) {
        LKS_TRY(lks_dist_check_usable(ranks->dist, false, lks_api_error()));
        status = lks_dist_agree(ranks->dist, status, &own);
    }
    if (status != LKS_OK)
        *lks_api_error() = own;
    return status;
}

lks_status lks_ranks_copy(const lks_ranks *ranks, lks_dist **out, lks_error *err)
{
    return ranks ? lks_dist_copy(ranks->dist, out, err) : lks_dist_embed(nullptr, out, err);
}

lks_status lks_ranks_lend(lks_ranks *ranks, lks_dist **out, lks_error *err)
{
    if (!ranks || !ranks->unused)
        return lks_ranks_copy(ranks, out, err);
    ranks->unused = false;
    *out = ranks->dist;
    return LKS_OK;
}

void lks_ranks_take_back(lks_ranks *ranks, lks_dist *dist)
{
    if (!ranks || dist != ranks->dist)
        lks_dist_destroy(dist);
}
