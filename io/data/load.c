#include "io/data/load.h"

#include "core/util.h"

#include <math.h>

/* What one thread reads with, and what it has found. */
typedef struct {
    lks_source *source;
    lks_store block, held;
    lks_survey survey;
    lks_sample training_sample, validation_sample;
} reader;

typedef struct {
    const lks_load *load;
    const lks_split *split; /* NULL for validation files */
    int64_t events_before;
    reader *readers;
} loader;

lks_share lks_share_of(const lks_split *split, int64_t first_row, int64_t rows)
{
    int64_t end = first_row + rows;
    int64_t held_first = first_row == 0 ? 0 : lks_split_held_before(split, first_row);
    int64_t held_last = end == 0 ? 0 : lks_split_held_before(split, end);
    return (lks_share){first_row + held_first, end + held_last, held_first, held_last};
}

/* Moves the validation rows of the block to r->held, and the others to `kept`, which may be the block. */
static int64_t split_block(const lks_split *split, reader *r, int64_t first, int64_t count, int64_t held_index,
                           float *kept)
{
    int64_t width = r->block.width;
    size_t row_bytes = (size_t)lks_store_row_bytes(&r->block);
    for (int64_t done = 0, held = 0;; held++, done++) {
        int64_t next = lks_min(lks_split_validation_event(split, held_index + held) - first, count);
        memmove(kept + (done - held) * width, r->block.values + done * width, (size_t)(next - done) * row_bytes);
        if ((done = next) == count)
            return held;
        memcpy(r->held.values + held * width, r->block.values + done * width, row_bytes);
    }
}

/* `first` counts among all validation rows. */
static lks_status hold(const lks_load *load, reader *r, const float *rows, int64_t first, int64_t count, lks_error *err)
{
    if (count == 0)
        return LKS_OK;
    lks_survey_add_validation(&r->survey, rows, count);
    lks_sample_offer(&r->validation_sample, rows, first, count);
    return lks_store_write(load->validation.store, first - load->validation.first, count, rows, err);
}

static lks_status read_share(void *context, const lks_portion *portion, lks_error *err)
{
    const loader *l = context;
    const lks_load *load = l->load;
    reader *r = &l->readers[portion->index];
    lks_store *store = load->training.store;
    lks_share s = lks_share_of(l->split, load->training.first + portion->first, portion->last - portion->first);
    for (int64_t event = s.first, row = portion->first, held_row = s.held_first, count; event < s.last;
         event += count) {
        count = lks_min(r->block.rows, s.last - event);
        LKS_TRY(lks_source_read(r->source, event, count, r->block.values, err));
        lks_survey_sign(&r->survey, r->block.values, event, load->again ? 0 : count);
        float *kept = store->values ? store->values + row * store->width : r->block.values;
        int64_t held = split_block(l->split, r, event, count, held_row, kept), rows = count - held;
        if (load->again) {
            lks_survey_count_own(&r->survey, kept, rows);
            lks_survey_weigh(&r->survey, true, kept, rows);
        } else {
            lks_survey_add_training(&r->survey, kept, rows);
            lks_sample_offer(&r->training_sample, kept, load->training.first + row, rows);
            LKS_TRY(hold(load, r, r->held.values, held_row, held, err));
        }
        if (!store->values)
            LKS_TRY(lks_store_write(store, row, rows, kept, err));
        row += rows;
        held_row += held;
        if (!lks_portion_take(portion, rows))
            break;
    }
    return LKS_OK;
}

static lks_status read_validation(void *context, const lks_portion *portion, lks_error *err)
{
    const loader *l = context;
    reader *r = &l->readers[portion->index];
    for (int64_t row = portion->first; row < portion->last; row += r->block.rows) {
        int64_t count = lks_min(r->block.rows, portion->last - row), event = l->load->validation.first + row;
        if (!lks_portion_take(portion, count))
            break;
        LKS_TRY(lks_source_read(r->source, event, count, r->block.values, err));
        lks_survey_sign(&r->survey, r->block.values, l->events_before + event, count);
        LKS_TRY(hold(l->load, r, r->block.values, event, count, err));
    }
    return LKS_OK;
}

/* Where chunks are large, more threads would take too much memory, and decode the same ones. */
static int count_readers(const lks_load *load, const lks_source *source, const lks_store *store)
{
    enum { BUFFERS_IN_THE_ROOM = 4 };
    double room = (double)lks_min(load->memory, store->rows * lks_store_row_bytes(store));
    double fitting = room / BUFFERS_IN_THE_ROOM / fmax(lks_source_describe(source)->reader_bytes, 1);
    return (int)fmax(fmin(lks_portion_count(load->team, store->rows * store->width), fitting), 1);
}

static lks_status open_reader(const lks_load *load, lks_source *source, bool branches, lks_pool *pool, reader *r,
                              lks_error *err)
{
    int32_t width = load->survey->width;
    r->source = source;
    r->training_sample = load->training.sample ? *load->training.sample : (lks_sample){};
    r->validation_sample = *load->validation.sample;
    if (branches)
        LKS_TRY(lks_source_branch(source, &r->source, err));
    LKS_TRY(lks_survey_branch(load->survey, pool, &r->survey, err));
    LKS_TRY(lks_store_create(&r->block, lks_block_rows(width), width, nullptr, err));
    return lks_store_create(&r->held, r->block.rows, width, nullptr, err);
}

static void merge(const lks_load *load, const reader *r)
{
    lks_survey_merge(load->survey, &r->survey);
    if (load->training.sample)
        lks_sample_merge(load->training.sample, &r->training_sample);
    lks_sample_merge(load->validation.sample, &r->validation_sample);
}

static lks_status run(loader l, lks_source *source, lks_error *err)
{
    const lks_destination *to = l.split ? &l.load->training : &l.load->validation;
    lks_chore chore = {l.load->team, l.split ? "reading the data" : "reading the validation data", to->store->rows};
    chore.portions = count_readers(l.load, source, to->store);
    lks_pool pool = {};
    LKS_TAKE(l.readers, &pool, chore.portions, err);
    lks_status status = LKS_OK;
    for (int i = 0; status == LKS_OK && i < chore.portions; i++)
        status = open_reader(l.load, source, i > 0, &pool, &l.readers[i], err);
    if (status == LKS_OK)
        status = lks_portions_run(&chore, l.split ? read_share : read_validation, &l, err);
    for (reader *r = l.readers; r < l.readers + chore.portions; r++) {
        if (status == LKS_OK)
            merge(l.load, r);
        if (r > l.readers)
            lks_source_close(r->source);
        lks_store_free(&r->held);
        lks_store_free(&r->block);
    }
    lks_pool_free(&pool);
    return status;
}

lks_status lks_load_share(const lks_load *load, lks_source *source, const lks_split *split, lks_error *err)
{
    return run((loader){load, split}, source, err);
}

lks_status lks_load_validation(const lks_load *load, lks_source *source, int64_t events_before, lks_error *err)
{
    return run((loader){load, .events_before = events_before}, source, err);
}
