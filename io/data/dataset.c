#include "io/data/dataset.h"

#include "core/util.h"
#include "io/data/chunks.h"
#include "io/data/source.h"
#include "io/data/virtual.h"
#include "io/file.h"

#include <math.h>
#include <stdckdint.h>
#include <stdlib.h>

enum { BAND_BYTES = 1 << 18, VIRTUAL_BAND_BYTES = 1 << 24, MOST_BAND_BYTES = 1 << 30 };

const char *lks_filter_name(int filter)
{
    static const struct {
        int id;
        const char *name;
    } known[] = {{1, "gzip"},    {2, "shuffle"},       {3, "Fletcher-32"}, {4, "szip"},
                 {5, "n-bit"},   {6, "scale-offset"},  {305, "LZO"},       {307, "bzip2"},
                 {32000, "LZF"}, {32001, "Blosc"},     {32004, "LZ4"},     {32008, "bitshuffle"},
                 {32013, "ZFP"}, {32015, "Zstandard"}, {32026, "Blosc2"}};
    for (int i = 0; i < LKS_COUNT(known); i++) {
        if (known[i].id == filter)
            return known[i].name;
    }
    return "unknown";
}

static lks_status learn_shape(lks_dataset *d, hid_t space, lks_error *err)
{
    d->axes = H5Sget_simple_extent_ndims(space);
    if (d->axes < 1 || d->axes > LKS_MAX_STORED_AXES)
        return lks_fail(err, LKS_ERR_INPUT, "%s has %d axes; it needs one for the events, and at most %d in all",
                        d->name, d->axes, LKS_MAX_STORED_AXES);
    H5Sget_simple_extent_dims(space, d->size, nullptr);
    if (d->size[0] > LKS_MAX_EVENTS)
        return lks_fail(err, LKS_ERR_INPUT, "%s has more than the limit of 2^44 events", d->name);
    d->record_bytes = d->item_bytes = (int64_t)H5Tget_size(d->type);
    for (int axis = 1; axis < d->axes; axis++) {
        if (ckd_mul(&d->record_bytes, d->record_bytes, d->size[axis]))
            d->record_bytes = INT64_MAX;
    }
    if (d->record_bytes > MOST_BAND_BYTES)
        return lks_fail(err, LKS_ERR_INPUT, "one event of %s is larger than the limit of 1 GiB", d->name);
    return LKS_OK;
}

static void learn_storage(lks_dataset *d, hid_t creation)
{
    H5D_layout_t layout = H5Pget_layout(creation);
    d->is_virtual = layout == H5D_VIRTUAL;
    if (layout == H5D_CHUNKED)
        H5Pget_chunk(creation, d->axes, d->chunk);
    /* A band of chunks, and room to decode one. */
    double band = fmin((double)d->chunk[0] * (double)d->record_bytes, MOST_BAND_BYTES);
    d->buffer_bytes = fmax(3 * band, fmax((double)d->record_bytes, BAND_BYTES));
    d->filter_count = (int)lks_min(H5Pget_nfilters(creation), LKS_MAX_FILTERS);
    for (int i = 0; i < d->filter_count; i++)
        d->filter[i] = H5Pget_filter2(creation, (unsigned)i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
}

lks_status lks_dataset_open(hid_t id, const char *name, lks_dataset *d, lks_error *err)
{
    *d = (lks_dataset){.id = id, .type = H5Dget_type(id), .name = name, .needed_from = INT64_MAX};
    hid_t space = H5Dget_space(id), creation = H5Dget_create_plist(id);
    lks_status status = learn_shape(d, space, err);
    if (status == LKS_OK)
        learn_storage(d, creation);
    lks_h5_close(&creation);
    lks_h5_close(&space);
    return status;
}

lks_status lks_dataset_open_in(const char *path, const char *name, lks_dataset *d, lks_error *err)
{
    hid_t file;
    *d = (lks_dataset){};
    LKS_TRY(lks_h5_open(path, &file, err));
    hid_t id = H5Dopen2(file, name, H5P_DEFAULT);
    lks_h5_close(&file);
    if (id < 0)
        return lks_fail(err, LKS_ERR_INPUT, "%s has no dataset %s", path, name);
    return lks_dataset_open(id, name, d, err);
}

lks_status lks_dataset_check(lks_dataset *d, int depth, lks_error *err)
{
    for (int i = 0; i < d->filter_count; i++) {
        if (H5Zfilter_avail(d->filter[i]) <= 0)
            return lks_fail(err, LKS_ERR_INPUT,
                            "%s needs HDF5 filter %d (%s), which is not installed; set HDF5_PLUGIN_PATH to its "
                            "plugin's folder, such as that of Python's hdf5plugin",
                            d->name, d->filter[i], lks_filter_name(d->filter[i]));
    }
    if (!d->is_virtual)
        return LKS_OK;
    LKS_TRY(lks_virtual_check(d, depth, err));
    /* Each thread checks the sources again, which costs about as much as reading a band of each. */
    d->buffer_bytes += (double)d->part_count * BAND_BYTES + (d->source ? 0 : VIRTUAL_BAND_BYTES);
    return LKS_OK;
}

void lks_dataset_close(lks_dataset *d)
{
    if (d->source)
        lks_dataset_close(d->source);
    lks_chunks_destroy(d->chunks);
    free(d->band);
    lks_h5_close(&d->band_type);
    lks_h5_close(&d->type);
    lks_h5_close(&d->id);
    lks_pool_free(&d->pool);
    *d = (lks_dataset){};
}

void lks_dataset_need(lks_dataset *d, int64_t from, int64_t to)
{
    d->needed_from = lks_min(d->needed_from, from);
    d->needed_to = lks_max(d->needed_to, to);
}

/* The type with its numbers where they are, but without fields such as text, which HDF5 would allocate. */
static hid_t numbers_of(hid_t type)
{
    lks_number number;
    H5T_class_t class = H5Tget_class(type);
    if (class == H5T_ARRAY) {
        hid_t base = H5Tget_super(type);
        bool numeric = lks_h5_number(base, &number);
        lks_h5_close(&base);
        return numeric ? H5Tcopy(type) : 0;
    }
    if (class != H5T_COMPOUND)
        return lks_h5_number(type, &number) ? H5Tcopy(type) : 0;
    hid_t kept = H5Tcreate(H5T_COMPOUND, H5Tget_size(type));
    for (int m = 0, count = H5Tget_nmembers(type); m < count; m++) {
        hid_t member = H5Tget_member_type(type, (unsigned)m), numbers = numbers_of(member);
        char *name = H5Tget_member_name(type, (unsigned)m);
        if (numbers > 0)
            H5Tinsert(kept, name, H5Tget_member_offset(type, (unsigned)m), numbers);
        H5free_memory(name);
        lks_h5_close(&numbers);
        lks_h5_close(&member);
    }
    return kept;
}

/* Whether the bytes in the file are the bytes in memory. */
static bool is_flat(hid_t type)
{
    H5T_class_t class = H5Tget_class(type);
    bool flat = class != H5T_VLEN && class != H5T_REFERENCE && H5Tis_variable_str(type) <= 0;
    int inner_count = class == H5T_COMPOUND ? H5Tget_nmembers(type) : class == H5T_ARRAY;
    for (int m = 0; flat && m < inner_count; m++) {
        hid_t inner = class == H5T_ARRAY ? H5Tget_super(type) : H5Tget_member_type(type, (unsigned)m);
        flat = is_flat(inner);
        lks_h5_close(&inner);
    }
    return flat;
}

static int64_t column_bytes(const lks_dataset *d)
{
    return d->axes > 1 ? d->record_bytes / (int64_t)d->size[1] : d->record_bytes;
}

static lks_status plan_band(lks_dataset *d, lks_error *err)
{
    int64_t columns = d->axes > 1 ? (int64_t)d->size[1] : 1, chunk_rows = lks_max((int64_t)d->chunk[0], 1);
    int64_t grain = d->axes > 1 && d->chunk[0] ? (int64_t)d->chunk[1] : columns;
    d->first_column = d->needed_from / column_bytes(d) / grain * grain;
    d->last_column = lks_min(lks_round_up(lks_div_up(d->needed_to, column_bytes(d)), grain), columns);
    d->band_stride = (d->last_column - d->first_column) * column_bytes(d);
    int64_t wanted = lks_max((d->is_virtual ? VIRTUAL_BAND_BYTES : BAND_BYTES) / d->band_stride / chunk_rows, 1);
    int64_t whole_chunks = lks_min(wanted * chunk_rows, (int64_t)d->size[0]);
    d->band_capacity = lks_min(whole_chunks, MOST_BAND_BYTES / d->band_stride);
    bool flat = is_flat(d->type);
    d->band_type = flat ? H5Tcopy(d->type) : numbers_of(d->type);
    if (flat && d->band_capacity == whole_chunks)
        LKS_TRY(lks_chunks_create(d, &d->chunks, err));
    /* After a user block, HDF5 gives an offset even for a dataset that was never written. */
    bool is_stored = !d->chunk[0] && H5Dget_storage_size(d->id) / (hsize_t)d->record_bytes >= d->size[0];
    d->offset = flat && is_stored && d->band_stride == d->record_bytes ? H5Dget_offset(d->id) : HADDR_UNDEF;
    if (d->offset != HADDR_UNDEF)
        d->descriptor = lks_h5_descriptor(d->id);
    d->band = malloc((size_t)(d->band_capacity * d->band_stride));
    return d->band ? LKS_OK : lks_out_of_memory(err);
}

static lks_status read_band(lks_dataset *d, lks_error *err)
{
    hsize_t start[LKS_MAX_STORED_AXES] = {(hsize_t)d->band_first, (hsize_t)d->first_column};
    hsize_t count[LKS_MAX_STORED_AXES] = {(hsize_t)d->band_rows, (hsize_t)(d->last_column - d->first_column)};
    for (int axis = 2; axis < d->axes; axis++)
        count[axis] = d->size[axis];
    if (d->chunks && lks_chunks_read(d->chunks, start, count, d->band))
        return LKS_OK;
    /* HDF5 would hold its one lock for the whole copy. It is left to explain a failure. */
    if (d->offset != HADDR_UNDEF && lks_read_at(d->descriptor, d->band, (size_t)(d->band_rows * d->band_stride),
                                                (int64_t)d->offset + d->band_first * d->band_stride))
        return LKS_OK;
    hid_t stored = H5Dget_space(d->id), band = H5Screate_simple(d->axes, count, nullptr);
    H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, nullptr, count, nullptr);
    lks_status status = LKS_OK;
    if (H5Dread(d->id, d->band_type, band, stored, H5P_DEFAULT, d->band) < 0)
        status = lks_fail(err, LKS_ERR_INPUT, "cannot read rows %lld to %lld of %s, which may be damaged: %s",
                          (long long)d->band_first, (long long)(d->band_first + d->band_rows - 1), d->name,
                          lks_h5_cause().text);
    lks_h5_close(&band);
    lks_h5_close(&stored);
    return status;
}

lks_status lks_dataset_read(lks_dataset *d, int64_t first, lks_records *records, lks_error *err)
{
    if (d->source)
        return lks_virtual_read(d, first, records, err);
    if (!d->band)
        LKS_TRY(plan_band(d, err));
    if (first < d->band_first || first >= d->band_first + d->band_rows) {
        d->band_first = first / d->band_capacity * d->band_capacity;
        d->band_rows = lks_min(d->band_capacity, (int64_t)d->size[0] - d->band_first);
        lks_status status = read_band(d, err);
        if (status != LKS_OK) {
            d->band_rows = 0;
            return status;
        }
    }
    *records = (lks_records){.bytes = d->band + (first - d->band_first) * d->band_stride,
                             .count = d->band_first + d->band_rows - first,
                             .stride = d->band_stride,
                             .skipped = d->first_column * column_bytes(d)};
    return LKS_OK;
}
