#include "io/data/team.h"

#include "core/util.h"

#include <math.h>
#include <stdlib.h>

lks_status lks_team_max(const lks_team *team, float *values, int64_t count, lks_error *err)
{
    enum { GATHERED_VALUES = 1 << 20 };
    int ranks = lks_team_ranks(team);
    int64_t piece = lks_max(1, lks_min(count, GATHERED_VALUES / ranks));
    float *all = malloc((size_t)(piece * ranks) * sizeof *all);
    lks_status status = lks_team_agree(team, all ? LKS_OK : lks_out_of_memory(err), err);
    for (int64_t first = 0; status == LKS_OK && first < count; first += piece) {
        int64_t size = lks_min(piece, count - first);
        lks_team_gather(team, values + first, (size_t)size * sizeof *values, all);
        for (int64_t i = 0; i < size * ranks; i++)
            values[first + i % size] = fmaxf(values[first + i % size], all[i]);
    }
    free(all);
    return status;
}
