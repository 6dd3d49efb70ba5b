#include "launch/pooled_metrics.h"

#include "core/util.h"
#include "io/data/pool.h"
#include "io/data/team.h"

typedef struct {
    int64_t count, dropped_bits;
} curve_size;

/* Collective. Rank 0 gets the whole curve, a piece at a time. */
static lks_status gather_curve(lks_dist *dist, int64_t events, lks_pool *pool, lks_roc *roc, lks_error *err)
{
    enum { POINTS_AT_ONCE = 1 << 18 };
    int rank = lks_dist_rank(dist), ranks = lks_dist_ranks(dist);
    int64_t piece = lks_max(lks_min(POINTS_AT_ONCE, lks_min(roc->limit, events)) / ranks, 1), most = 0;
    curve_size *sizes = lks_pool_take(pool, ranks, sizeof *sizes);
    lks_roc_point *mine = lks_pool_take(pool, piece * (ranks + 1), sizeof *mine);
    LKS_TRY(lks_team_agree(&(lks_team){.reducer = lks_dist_reducer(dist)},
                           sizes && mine ? LKS_OK : lks_out_of_memory(err), err));
    lks_roc_point *all = mine + piece;
    lks_roc_settle(roc);
    lks_dist_all_gather(dist, &(curve_size){roc->count, roc->dropped_bits}, sizeof *sizes, sizes);
    for (int r = 1; r < ranks; r++)
        most = lks_max(most, sizes[r].count);
    lks_status status = LKS_OK;
    for (int64_t done = 0; done < most; done += piece) {
        if (rank > 0 && done < roc->count)
            memcpy(mine, roc->point + done, (size_t)lks_min(piece, roc->count - done) * sizeof *mine);
        lks_dist_all_gather(dist, mine, (size_t)piece * sizeof *mine, all);
        for (int r = 1; status == LKS_OK && rank == 0 && r < ranks; r++)
            status = lks_roc_merge(roc, all + r * piece, lks_min(piece, sizes[r].count - done),
                                   (int)sizes[r].dropped_bits, err);
    }
    return lks_dist_agree(dist, status, err);
}

lks_status lks_pool_metrics(lks_dist *dist, lks_metrics *m, int64_t events, lks_error *err)
{
    lks_dist_sum(dist, (double *)m->sums, m->sum_count);
    for (int k = 0; k < m->curve_count && lks_dist_ranks(dist) > 1; k++) {
        lks_pool pool = {};
        lks_status status = gather_curve(dist, events, &pool, &m->curve[k], err);
        lks_pool_free(&pool);
        LKS_TRY(status);
    }
    return LKS_OK;
}
