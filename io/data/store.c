#include "io/data/store.h"

#include "core/util.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

const char *lks_scratch_folder(const char *given)
{
    const char *temporary = getenv("TMPDIR");
    struct statfs system;
    if (given)
        return given;
    return temporary && statfs(temporary, &system) == 0 && system.f_type != TMPFS_MAGIC ? temporary : "/var/tmp";
}

static lks_status scratch_failed(const lks_store *store, lks_status status, lks_error *err)
{
    return lks_fail(err, status,
                    "cannot keep %.0f MiB of rows in the scratch folder %s: %s; choose another with --scratch, or "
                    "raise --memory",
                    (double)(store->rows * lks_store_row_bytes(store)) / (1 << 20), store->folder, strerror(errno));
}

static lks_status create_file(lks_store *store, int64_t bytes, lks_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/lockstep-XXXXXX", store->folder);
    store->descriptor = mkostemp(path, O_CLOEXEC);
    if (store->descriptor < 0)
        return scratch_failed(store, LKS_ERR_INPUT, err);
    unlink(path);
    if (bytes > 0 && fallocate(store->descriptor, 0, 0, bytes) != 0 && errno != EOPNOTSUPP)
        return scratch_failed(store, LKS_ERR_RUN, err);
    return LKS_OK;
}

lks_status lks_store_create(lks_store *store, int64_t rows, int32_t width, const char *folder, lks_error *err)
{
    enum { HUGE_PAGE = 2 << 20, SPARE = 64 };
    int64_t bytes;
    *store = (lks_store){.rows = rows, .width = width, .descriptor = -1, .folder = folder};
    if (ckd_mul(&bytes, rows, lks_store_row_bytes(store)))
        return lks_fail(err, LKS_ERR_INPUT, "%lld rows of %d values fit on no disk", (long long)rows, width);
    if (folder)
        return create_file(store, bytes, err);
    bool huge = bytes >= 2 * HUGE_PAGE;
    if (posix_memalign((void **)&store->values, huge ? HUGE_PAGE : SPARE, (size_t)bytes + SPARE) != 0)
        return lks_fail(err, LKS_ERR_RUN, "out of memory for %lld MiB of rows; lower --memory", (long long)bytes >> 20);
    /* Batches take rows from all over, which small pages make slow. */
    if (huge)
        madvise(store->values, (size_t)bytes, MADV_HUGEPAGE);
    return LKS_OK;
}

void lks_store_free(lks_store *store)
{
    if (store->folder && store->descriptor >= 0)
        close(store->descriptor);
    free(store->values);
    *store = (lks_store){};
}

lks_status lks_store_write(lks_store *store, int64_t first, int64_t count, const float *rows, lks_error *err)
{
    int64_t row_bytes = lks_store_row_bytes(store);
    if (store->values)
        memcpy(store->values + first * store->width, rows, (size_t)(count * row_bytes));
    else if (!lks_write_at(store->descriptor, rows, (size_t)(count * row_bytes), first * row_bytes))
        return scratch_failed(store, LKS_ERR_RUN, err);
    return LKS_OK;
}

lks_status lks_store_read(const lks_store *store, int64_t first, int64_t count, float *rows, lks_error *err)
{
    int64_t row_bytes = lks_store_row_bytes(store);
    if (store->values)
        memcpy(rows, store->values + first * store->width, (size_t)(count * row_bytes));
    else if (!lks_read_at(store->descriptor, rows, (size_t)(count * row_bytes), first * row_bytes))
        return scratch_failed(store, LKS_ERR_RUN, err);
    return LKS_OK;
}

void lks_store_expect(const lks_store *store, int64_t first, int64_t count)
{
    int64_t row_bytes = lks_store_row_bytes(store);
    if (!store->values && count > 0)
        posix_fadvise(store->descriptor, first * row_bytes, count * row_bytes, POSIX_FADV_WILLNEED);
}

int64_t lks_block_rows(int32_t width)
{
    enum { BLOCK_VALUES = 1 << 16 };
    return lks_max(BLOCK_VALUES / width, 1);
}

typedef struct {
    lks_store *store;
    lks_tour tour;
} store_tour;

static lks_status visit_portion(void *context, const lks_portion *portion, lks_error *err)
{
    lks_store *store = ((store_tour *)context)->store, copy = {};
    const lks_tour *tour = &((store_tour *)context)->tour;
    int64_t block_rows = lks_block_rows(store->width);
    lks_status status = store->values ? LKS_OK : lks_store_create(&copy, block_rows, store->width, nullptr, err);
    for (int64_t first = portion->first; status == LKS_OK && first < portion->last; first += block_rows) {
        int64_t count = lks_min(block_rows, portion->last - first);
        float *rows = store->values ? store->values + first * store->width : copy.values;
        if (!lks_portion_take(portion, count))
            break;
        if (!store->values)
            status = lks_store_read(store, first, count, rows, err);
        if (status == LKS_OK)
            status = tour->visit(tour->context, portion->index, rows, first, count, err);
        if (status == LKS_OK && !store->values && tour->changes)
            status = lks_store_write(store, first, count, rows, err);
    }
    lks_store_free(&copy);
    return status;
}

lks_status lks_store_visit(lks_store *store, const lks_team *team, lks_tour tour, lks_error *err)
{
    lks_chore chore = {team, tour.activity, store->rows, lks_portion_count(team, store->rows * store->width)};
    return lks_portions_run(&chore, visit_portion, &(store_tour){store, tour}, err);
}
