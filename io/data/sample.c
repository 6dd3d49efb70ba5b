#include "io/data/sample.h"

#include "core/util.h"

#include <stdlib.h>

enum { MOST_ROWS = 50000, USUAL_VALUES = 1 << 21, FEW_ROWS = 256, MOST_VALUES = 1 << 24 };

lks_status lks_sample_start(lks_sample *s, uint64_t seed, uint32_t stream, int64_t total, int32_t width, lks_error *err)
{
    int64_t fitting = lks_max(USUAL_VALUES / width, lks_min(FEW_ROWS, MOST_VALUES / width + 1));
    int64_t count = lks_min(lks_min(fitting, MOST_ROWS), total);
    lks_bits key = lks_random(seed, LKS_DRAW_REPORT, stream, 0, 0);
    *s = (lks_sample){.count = count,
                      .width = width,
                      .picks = {(uint64_t)key.word[0] << 32 | key.word[1], total, count},
                      .order = lks_permutation_make(count, lks_random(seed, LKS_DRAW_REPORT, stream, 1, 0)),
                      .rows = malloc((size_t)(count * width) * sizeof(float))};
    return s->rows ? LKS_OK : lks_out_of_memory(err);
}

void lks_sample_free(lks_sample *s)
{
    free(s->rows);
    *s = (lks_sample){};
}

void lks_sample_offer(lks_sample *s, const float *rows, int64_t first, int64_t count)
{
    if (s->count == 0 || count == 0)
        return;
    if (s->first == s->last) {
        s->last = first * s->count / s->picks.events;
        while (lks_split_validation_event(&s->picks, s->last) < first)
            s->last++;
        s->first = s->last;
    }
    for (int64_t row; (row = lks_split_validation_event(&s->picks, s->last) - first) < count; s->last++)
        memcpy(s->rows + s->last * s->width, rows + row * s->width, (size_t)s->width * sizeof *rows);
}

void lks_sample_merge(lks_sample *s, const lks_sample *copy)
{
    if (copy->first == copy->last)
        return;
    s->first = s->first == s->last ? copy->first : s->first;
    s->last = copy->last;
}

/* Each value is a sum of one rank's and the others' zeros. */
void lks_sample_gather(const lks_sample *s, const lks_team *team, int64_t count, float *rows)
{
    enum { PIECE = 1 << 13 };
    double piece[PIECE];
    for (int64_t done = 0, values = count * s->width; done < values; done += PIECE) {
        int64_t size = lks_min(PIECE, values - done);
        for (int64_t i = 0; i < size;) {
            int64_t pick = lks_permute(&s->order, (done + i) / s->width);
            bool held = pick >= s->first && pick < s->last;
            for (int64_t column = (done + i) % s->width; column < s->width && i < size; column++)
                piece[i++] = held ? s->rows[pick * s->width + column] : 0;
        }
        lks_team_sum(team, piece, size);
        for (int64_t i = 0; rows && i < size; i++)
            rows[done + i] = (float)piece[i];
    }
}
