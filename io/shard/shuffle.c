#include "io/shard/shuffle.h"

#include "core/order.h"
#include "core/util.h"
#include "io/data/memory.h"
#include "io/data/store.h"
#include "io/data/writer.h"
#include "io/file.h"

#include <dirent.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SHARD_BYTES = 256 << 20, DEFAULT_MEMORY = 256 << 20, BUCKET_BYTES = 16 << 20, GOOD_WRITE_BYTES = 16 << 10 };
enum { MOST_SHARDS = 100000 };

/* A keyed permutation gives each event its place. A bucket is a run of places that fits in memory. Events go to their
 * bucket's part of a scratch file, each followed by its place there; then each bucket is put in order and written. */
typedef struct {
    lks_source *source;
    const lks_source_facts *facts;
    const lks_shuffle_config *config;
    const lks_team *team;
    lks_shuffle_result *result;
    lks_pool pool;
    int64_t width, bucket_rows, bucket_count, queue_rows;
    lks_store block, scratch, queues, bucket;
    int64_t *sent, *queued; /* by bucket */

    int64_t written, shards_begun;
    lks_writer writer;
    lks_draft draft;
    lks_written_column *column[3];
} shuffler;

static const char *shard_path(const shuffler *s, int64_t shard, char *path)
{
    snprintf(path, PATH_MAX, "%s/shard-%05lld.h5", s->config->folder, (long long)shard);
    return path;
}

/* Counts the shards from number `first` on, and may remove them. */
static int find_shards(const char *folder, int64_t first, bool remove)
{
    int count = 0;
    DIR *listing = opendir(folder);
    if (!listing)
        return 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (fnmatch("shard-[0-9][0-9][0-9][0-9][0-9].h5", entry->d_name, 0) != 0 ||
            strtoll(entry->d_name + strlen("shard-"), nullptr, 10) < first)
            continue;
        count++;
        int inside = dirfd(listing);
        if (remove && inside >= 0)
            unlinkat(inside, entry->d_name, 0);
    }
    closedir(listing);
    return count;
}

bool lks_has_shards(const char *folder)
{
    return find_shards(folder, 0, false) > 0;
}

static lks_status begin_shard(shuffler *s, int64_t rows, lks_error *err)
{
    const lks_source_facts *facts = s->facts;
    const lks_schema *schema = &facts->schema;
    char path[PATH_MAX];
    LKS_TRY(lks_draft_begin(&s->draft, shard_path(s, s->shards_begun, path), err));
    s->shards_begun++;
    LKS_TRY(lks_writer_open(&s->writer, s->draft.temporary, s->draft.path, err));
    lks_column_spec x = {"x",           {LKS_FLOAT32, false}, 0,
                         schema->shape, schema->input_names,  schema->named ? facts->input_width : 0};
    lks_column_spec classes = {"y",
                               {LKS_INT32, false},
                               .names = schema->class_names,
                               .name_count = facts->classes_named ? schema->class_count : 0};
    lks_column_spec targets = {"y",
                               {LKS_FLOAT32, false},
                               0,
                               {1, {schema->target_count}},
                               schema->target_names,
                               facts->targets_named ? schema->target_count : 0};
    LKS_TRY(lks_writer_add(&s->writer, &x, rows, &s->column[0], err));
    if (facts->row_width > facts->input_width)
        LKS_TRY(lks_writer_add(&s->writer, schema->class_count ? &classes : &targets, rows, &s->column[1], err));
    if (facts->weighted)
        LKS_TRY(
            lks_writer_add(&s->writer, &(lks_column_spec){"w", .number.kind = LKS_FLOAT32}, rows, &s->column[2], err));
    return LKS_OK;
}

static lks_status append_rows(shuffler *s, const float *rows, int64_t count, lks_error *err)
{
    const int64_t start[] = {0, s->facts->input_width, s->width - 1};
    const int64_t width[] = {start[1], start[2] - start[1], 1};
    for (int c = 0; c < LKS_COUNT(s->column) && s->column[c]; c++) {
        for (int64_t i = 0; i < count; i++) {
            const float *from = rows + i * s->width + start[c];
            bool is_class = c == 1 && s->facts->schema.class_count;
            int32_t class = is_class ? (int32_t)*from : 0;
            memcpy(s->block.values + i * width[c], is_class ? (const void *)&class : from,
                   (size_t)width[c] * sizeof *from);
        }
        LKS_TRY(lks_writer_append(&s->writer, s->column[c], s->block.values, count, err));
    }
    return LKS_OK;
}

static lks_status write_bucket(shuffler *s, int64_t rows, lks_error *err)
{
    int64_t events = s->facts->events, shards = s->result->shard_count;
    for (int64_t done = 0, count; done < rows; done += count, s->written += count) {
        lks_team_report(s->team, "writing the shards", events + s->written, 2 * events);
        if (s->writer.file <= 0)
            LKS_TRY(begin_shard(s, lks_share_start(events, s->shards_begun + 1, shards) - s->written, err));
        int64_t left = lks_share_start(events, s->shards_begun, shards) - s->written;
        count = lks_min(lks_min(s->block.rows, rows - done), left);
        LKS_TRY(append_rows(s, s->bucket.values + done * s->width, count, err));
        if (count == left)
            LKS_TRY(lks_writer_close(&s->writer, LKS_OK, err));
    }
    return LKS_OK;
}

static lks_status flush_queue(shuffler *s, int64_t bucket, lks_error *err)
{
    const float *queue = s->queues.values + bucket * s->queue_rows * s->queues.width;
    LKS_TRY(lks_store_write(&s->scratch, bucket * s->bucket_rows + s->sent[bucket], s->queued[bucket], queue, err));
    s->sent[bucket] += s->queued[bucket];
    s->queued[bucket] = 0;
    return LKS_OK;
}

static lks_status send_row(shuffler *s, const float *row, int64_t place, lks_error *err)
{
    if (s->bucket_count == 1)
        return lks_store_write(&s->bucket, place, 1, row, err);
    int64_t bucket = place / s->bucket_rows;
    int32_t place_there = (int32_t)(place % s->bucket_rows);
    float *entry = s->queues.values + (bucket * s->queue_rows + s->queued[bucket]++) * s->queues.width;
    memcpy(entry, row, (size_t)s->width * sizeof *row);
    memcpy(entry + s->width, &place_there, sizeof place_there);
    return s->queued[bucket] == s->queue_rows ? flush_queue(s, bucket, err) : LKS_OK;
}

static lks_status scatter(shuffler *s, lks_error *err)
{
    int64_t events = s->facts->events;
    lks_permutation places = lks_permutation_make(events, lks_random(s->config->seed, LKS_DRAW_SHARDS, 0, 0, 0));
    for (int64_t first = 0; first < events; first += s->block.rows) {
        int64_t count = lks_min(s->block.rows, events - first);
        lks_team_report(s->team, "shuffling", first, 2 * events);
        LKS_TRY(lks_source_read(s->source, first, count, s->block.values, err));
        for (int64_t i = 0; i < count; i++) {
            const float *row = s->block.values + i * s->width;
            if (s->facts->schema.class_count)
                s->result->class_events[(int)row[s->facts->input_width]]++;
            LKS_TRY(send_row(s, row, lks_permute(&places, first + i), err));
        }
    }
    for (int64_t bucket = 0; s->bucket_count > 1 && bucket < s->bucket_count; bucket++)
        LKS_TRY(flush_queue(s, bucket, err));
    return LKS_OK;
}

static lks_status order_bucket(shuffler *s, int64_t bucket, int64_t rows, lks_error *err)
{
    for (int64_t done = 0; done < rows; done += s->block.rows) {
        int64_t count = lks_min(s->block.rows, rows - done);
        LKS_TRY(lks_store_read(&s->scratch, bucket * s->bucket_rows + done, count, s->block.values, err));
        for (int64_t i = 0; i < count; i++) {
            const float *entry = s->block.values + i * s->scratch.width;
            int32_t place;
            memcpy(&place, entry + s->width, sizeof place);
            LKS_TRY(lks_store_write(&s->bucket, place, 1, entry, err));
        }
    }
    return LKS_OK;
}

static lks_status plan_buckets(shuffler *s, lks_error *err)
{
    int64_t events = s->facts->events, row_bytes = (s->width + 1) * (int64_t)sizeof(float);
    double bytes = (double)events * (double)row_bytes, balanced = sqrt(bytes * GOOD_WRITE_BYTES);
    int64_t memory = s->config->memory;
    if (!memory)
        memory = lks_min((int64_t)fmax(DEFAULT_MEMORY, 2 * balanced), lks_memory_free("") / 2);
    int64_t bucket_bytes =
        bytes <= (double)memory ? memory : lks_min(memory / 2, (int64_t)fmax(BUCKET_BYTES, balanced));
    s->bucket_rows = lks_max(1, lks_min(lks_min(bucket_bytes / row_bytes, events), INT32_MAX));
    s->bucket_count = lks_div_up(events, s->bucket_rows);
    s->queue_rows = lks_min(memory / 2 / s->bucket_count, 4 * GOOD_WRITE_BYTES + row_bytes) / row_bytes;
    if (s->bucket_count > 1 && s->queue_rows == 0)
        return lks_fail(err, LKS_ERR_INPUT, "--memory is too small to shuffle %lld events; give %.0fK or more",
                        (long long)events, ceil(3 * sqrt(bytes * (double)row_bytes) / 1024));
    s->result->shard_count =
        s->config->shard_count ? s->config->shard_count : (int64_t)fmin(ceil(bytes / SHARD_BYTES), MOST_SHARDS);
    if (s->result->shard_count > lks_min(events, MOST_SHARDS))
        return lks_fail(err, LKS_ERR_INPUT, "--shards can be at most %lld", (long long)lks_min(events, MOST_SHARDS));
    int32_t entry_width = (int32_t)s->width + 1;
    LKS_TRY(lks_store_create(&s->block, lks_block_rows(entry_width), entry_width, nullptr, err));
    LKS_TRY(lks_store_create(&s->bucket, s->bucket_rows, (int32_t)s->width, nullptr, err));
    if (s->bucket_count == 1)
        return LKS_OK;
    LKS_TAKE(s->sent, &s->pool, s->bucket_count, err);
    LKS_TAKE(s->queued, &s->pool, s->bucket_count, err);
    LKS_TRY(lks_store_create(&s->queues, s->bucket_count * s->queue_rows, entry_width, nullptr, err));
    return lks_store_create(&s->scratch, events, entry_width, s->config->scratch, err);
}

static lks_status check_no_gaps(const shuffler *s, lks_error *err)
{
    int classes = s->facts->schema.class_count;
    for (int c = 0; !s->facts->classes_named && classes > 2 && c < classes; c++) {
        if (s->result->class_events[c] == 0)
            return lks_fail(err, LKS_ERR_INPUT,
                            "%s, but no event has %d; give --labels for classes, or --task regression",
                            s->facts->task_reason, c);
    }
    return LKS_OK;
}

static lks_status write_drafts(shuffler *s, lks_error *err)
{
    LKS_TRY(plan_buckets(s, err));
    LKS_TRY(scatter(s, err));
    LKS_TRY(check_no_gaps(s, err));
    for (int64_t bucket = 0; bucket < s->bucket_count; bucket++) {
        int64_t rows = lks_min(s->bucket_rows, s->facts->events - s->written);
        if (s->bucket_count > 1)
            LKS_TRY(order_bucket(s, bucket, rows, err));
        LKS_TRY(write_bucket(s, rows, err));
    }
    return LKS_OK;
}

lks_status lks_shuffle(lks_source *source, const lks_shuffle_config *config, const lks_team *team,
                       lks_shuffle_result *result, lks_error *err)
{
    shuffler s = {
        source, lks_source_describe(source), config, team, result, .width = lks_source_describe(source)->row_width};
    lks_status status = write_drafts(&s, err);
    status = lks_writer_close(&s.writer, status, err);
    lks_store_free(&s.scratch);
    for (int64_t shard = 0; shard < s.shards_begun; shard++) {
        char path[PATH_MAX];
        lks_team_report(team, "syncing the shards", 1, 1);
        lks_draft_name(&s.draft, shard_path(&s, shard, path));
        if (status == LKS_OK)
            status = lks_draft_commit(&s.draft, err);
        lks_draft_discard(&s.draft);
    }
    if (status == LKS_OK)
        find_shards(config->folder, result->shard_count, true);
    lks_store_free(&s.queues);
    lks_store_free(&s.bucket);
    lks_store_free(&s.block);
    lks_pool_free(&s.pool);
    return status;
}
