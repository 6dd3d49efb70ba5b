#include "io/data/virtual.h"

#include "core/util.h"
#include "io/file.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_DEPTH = 8, MOST_OPEN_SOURCES = 256 };

typedef struct {
    lks_dataset *dataset;
    hid_t creation;
    const char *path, *folder; /* of the virtual dataset's file */
    int depth;
    int64_t mapped; /* values that have a source */
    bool in_parts;
} mappings;

/* Looks where HDF5 does: at an absolute name, under HDF5_VDS_PREFIX, beside the file, in the working folder. */
static lks_status find_source(const mappings *m, const char *name, const char **found, lks_error *err)
{
    static const char origin[] = "${ORIGIN}";
    lks_pool *pool = &m->dataset->pool;
    *found = strcmp(name, ".") == 0 ? m->path : name;
    if (*found == m->path || (name[0] == '/' && access(name, F_OK) == 0))
        return LKS_OK;
    const char *relative = name[0] == '/' ? strrchr(name, '/') + 1 : name, *prefixes = getenv("HDF5_VDS_PREFIX");
    for (const char *at = prefixes; at && *at; at += strcspn(at, ":"), at += *at == ':') {
        bool beside = strncmp(at, origin, strlen(origin)) == 0;
        at += beside ? strlen(origin) : 0;
        LKS_PRINT(*found, pool, err, "%s%.*s/%s", beside ? m->folder : "", (int)strcspn(at, ":"), at, relative);
        if (access(*found, F_OK) == 0)
            return LKS_OK;
    }
    LKS_PRINT(*found, pool, err, "%s/%s", m->folder, relative);
    if (access(*found, F_OK) != 0 && access(*found = relative, F_OK) != 0)
        return lks_fail(err, LKS_ERR_INPUT, "its source file %s is missing", name);
    return LKS_OK;
}

typedef struct {
    int64_t values, first_row;
    bool inside, whole_rows;
} region;

static region region_of(hid_t selection, const lks_dataset *d)
{
    int64_t row_values = d->record_bytes / d->item_bytes;
    if (H5Sget_select_type(selection) == H5S_SEL_ALL)
        return (region){(int64_t)d->size[0] * row_values, 0, true, true};
    hsize_t low[H5S_MAX_RANK] = {}, high[H5S_MAX_RANK] = {};
    region r = {.values = H5Sget_select_npoints(selection), .inside = true};
    if (r.values <= 0 || H5Sget_select_bounds(selection, low, high) < 0)
        return r;
    r.inside = H5Sget_simple_extent_ndims(selection) == d->axes;
    for (int axis = 0; axis < d->axes; axis++)
        r.inside &= high[axis] < d->size[axis];
    r.first_row = (int64_t)low[0];
    r.whole_rows = r.inside && r.values == (int64_t)(high[0] - low[0] + 1) * row_values;
    return r;
}

static lks_status compare_source(mappings *m, size_t index, const lks_dataset *source, lks_part *part, lks_error *err)
{
    const lks_dataset *d = m->dataset;
    hid_t here = H5Pget_virtual_vspace(m->creation, index), there = H5Pget_virtual_srcspace(m->creation, index);
    region to = region_of(here, d), from = region_of(there, source);
    lks_h5_close(&here);
    lks_h5_close(&there);
    if (to.values < 0 || !to.inside)
        return lks_fail(err, LKS_ERR_INPUT, "it grows with its sources, so gaps cannot be found; give those files");
    if (to.values > 0 && (!from.inside || from.values != to.values))
        return lks_fail(err, LKS_ERR_INPUT, "%s of its source %s has %lld rows, which is not what it was made from",
                        part->name, part->file, (long long)source->size[0]);
    m->mapped += to.values;
    part->first = to.first_row;
    part->rows = to.values / lks_max(d->record_bytes / d->item_bytes, 1);
    part->source_first = from.first_row;
    m->in_parts &= to.values == 0 || (to.whole_rows && from.whole_rows && source->record_bytes == d->record_bytes &&
                                      H5Tequal(source->type, d->type) > 0);
    return LKS_OK;
}

static lks_status check_mapping(mappings *m, size_t index, lks_part *part, lks_error *err)
{
    char file[PATH_MAX] = "", name[PATH_MAX] = "";
    H5Pget_virtual_filename(m->creation, index, file, sizeof file - 1);
    H5Pget_virtual_dsetname(m->creation, index, name, sizeof name - 1);
    LKS_PRINT(part->file, &m->dataset->pool, err, "%s", file);
    LKS_PRINT(part->name, &m->dataset->pool, err, "%s", name);
    LKS_TRY(find_source(m, part->file, &part->file, err));
    lks_dataset source;
    lks_status status = lks_dataset_open_in(part->file, part->name, &source, err);
    if (status == LKS_OK)
        status = lks_dataset_check(&source, m->depth + 1, err);
    if (status == LKS_OK)
        status = compare_source(m, index, &source, part, err);
    if (source.buffer_bytes > m->dataset->buffer_bytes)
        m->dataset->buffer_bytes = source.buffer_bytes;
    lks_dataset_close(&source);
    return status;
}

static int by_first_row(const void *a, const void *b)
{
    const lks_part *p = a, *q = b;
    return (p->first > q->first) - (p->first < q->first);
}

static lks_status check_mappings(mappings *m, lks_error *err)
{
    lks_dataset *d = m->dataset;
    size_t count = 0;
    int64_t kept = 0, next_row = 0;
    lks_part *parts;
    H5Pget_virtual_count(m->creation, &count);
    LKS_TAKE(parts, &d->pool, (int64_t)count + 1, err);
    for (size_t i = 0; i < count; i++) {
        LKS_TRY(check_mapping(m, i, &parts[kept], err));
        kept += parts[kept].rows > 0;
    }
    qsort(parts, (size_t)kept, sizeof *parts, by_first_row);
    for (int64_t i = 0; i < kept && parts[i].first == next_row; i++)
        next_row += parts[i].rows;
    if (m->in_parts ? next_row < (int64_t)d->size[0]
                    : (double)m->mapped < (double)d->size[0] * (double)d->record_bytes / (double)d->item_bytes)
        return lks_fail(err, LKS_ERR_INPUT, "some of its rows have no source, or two");
    if (!m->in_parts && count > MOST_OPEN_SOURCES)
        return lks_fail(err, LKS_ERR_INPUT,
                        "it has %zu sources that give parts of rows or other types; the limit is %d", count,
                        MOST_OPEN_SOURCES);
    d->part = parts;
    d->part_count = kept;
    if (m->in_parts)
        LKS_TAKE(d->source, &d->pool, 1, err);
    return LKS_OK;
}

lks_status lks_virtual_check(lks_dataset *d, int depth, lks_error *err)
{
    char name[PATH_MAX] = "";
    mappings m = {.dataset = d, .depth = depth, .in_parts = true};
    if (depth > MOST_DEPTH)
        return lks_fail(err, LKS_ERR_INPUT, "virtual datasets are nested more than %d deep", MOST_DEPTH);
    H5Fget_name(d->id, name, sizeof name - 1);
    LKS_PRINT(m.path, &d->pool, err, "%s", name);
    m.folder = dirname(name);
    m.creation = H5Dget_create_plist(d->id);
    lks_status status = check_mappings(&m, err);
    lks_h5_close(&m.creation);
    if (status != LKS_OK)
        lks_error_prefix(err, "virtual dataset %s", d->name);
    return status;
}

static lks_status open_part(lks_dataset *d, int64_t row, lks_error *err)
{
    lks_dataset_close(d->source);
    if (row < d->part[d->open_part].first)
        d->open_part = 0;
    while (row >= d->part[d->open_part].first + d->part[d->open_part].rows)
        d->open_part++;
    const lks_part *part = &d->part[d->open_part];
    LKS_TRY(lks_dataset_open_in(part->file, part->name, d->source, err));
    if ((int64_t)d->source->size[0] < part->source_first + part->rows || d->source->record_bytes != d->record_bytes)
        return lks_fail(err, LKS_ERR_INPUT, "it changed while it was read");
    lks_dataset_need(d->source, d->needed_from, d->needed_to);
    return lks_dataset_check(d->source, 1, err);
}

lks_status lks_virtual_read(lks_dataset *d, int64_t first, lks_records *records, lks_error *err)
{
    const lks_part *part = &d->part[d->open_part];
    lks_status status = LKS_OK;
    if (!d->source->id || first < part->first || first >= part->first + part->rows)
        status = open_part(d, first, err);
    part = &d->part[d->open_part];
    if (status == LKS_OK)
        status = lks_dataset_read(d->source, first - part->first + part->source_first, records, err);
    if (status == LKS_OK) {
        records->count = lks_min(records->count, part->first + part->rows - first);
        return LKS_OK;
    }
    lks_dataset_close(d->source);
    lks_error_prefix(err, "its source %s", part->file);
    return status;
}
