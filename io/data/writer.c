#include "io/data/writer.h"

#include "core/util.h"

#include <string.h>

struct lks_written_column {
    struct lks_written_column *next;
    hid_t dataset, type;
    int axes;
    hsize_t size[LKS_MAX_AXES + 1]; /* the first counts the rows so far */
    bool growing;
};

static const char VERSION_NAME[] = "lockstep_format";

static lks_status cannot_write(const lks_writer *w, lks_error *err)
{
    return lks_fail(err, LKS_ERR_RUN, "cannot write %s: %s", w->shown_as, lks_h5_cause().text);
}

lks_status lks_writer_open(lks_writer *w, const char *path, const char *shown_as, lks_error *err)
{
    *w = (lks_writer){.shown_as = shown_as};
    LKS_TRY(lks_h5_create(path, &w->file, err));
    hid_t scalar = H5Screate(H5S_SCALAR);
    hid_t version = H5Acreate2(w->file, VERSION_NAME, H5T_NATIVE_INT, scalar, H5P_DEFAULT, H5P_DEFAULT);
    lks_status status =
        H5Awrite(version, H5T_NATIVE_INT, &(int){LKS_DATA_FORMAT_VERSION}) < 0 ? cannot_write(w, err) : LKS_OK;
    lks_h5_close(&version);
    lks_h5_close(&scalar);
    return status;
}

lks_status lks_check_format_version(hid_t file, lks_error *err)
{
    int version = 0;
    hid_t attribute = H5Aexists(file, VERSION_NAME) > 0 ? H5Aopen(file, VERSION_NAME, H5P_DEFAULT) : 0;
    hid_t space = attribute > 0 ? H5Aget_space(attribute) : 0;
    if (space > 0 && H5Sget_simple_extent_npoints(space) == 1)
        H5Aread(attribute, H5T_NATIVE_INT, &version);
    lks_h5_close(&space);
    lks_h5_close(&attribute);
    if (version > LKS_DATA_FORMAT_VERSION)
        return lks_fail(err, LKS_ERR_INPUT, "a later lockstep wrote it, in format %d; this one reads format %d",
                        version, LKS_DATA_FORMAT_VERSION);
    return LKS_OK;
}

lks_status lks_writer_add(lks_writer *w, const lks_column_spec *spec, int64_t rows, lks_written_column **out,
                          lks_error *err)
{
    enum { CHUNK_VALUES = 1 << 16 };
    lks_written_column *c;
    LKS_TAKE(c, &w->pool, 1, err);
    *c = (lks_written_column){.next = w->columns, .axes = spec->shape.axes + 1, .growing = rows == LKS_GROWING};
    *out = w->columns = c;
    c->type = spec->type ? H5Tcopy(spec->type) : lks_h5_type(spec->number);
    for (int axis = 1; axis < c->axes; axis++)
        c->size[axis] = (hsize_t)spec->shape.dim[axis - 1];
    hsize_t most[LKS_MAX_AXES + 1];
    memcpy(most, c->size, sizeof most);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(creation, false);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    if (c->growing) {
        most[0] = (hsize_t)lks_max(CHUNK_VALUES / lks_shape_size(spec->shape), 1);
        H5Pset_chunk(creation, c->axes, most);
    } else {
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    }
    most[0] = c->growing ? H5S_UNLIMITED : (hsize_t)rows;
    hid_t space = H5Screate_simple(c->axes, c->growing ? c->size : most, most);
    c->dataset = H5Dcreate2(w->file, spec->name, c->type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    bool made = c->dataset > 0 && (!spec->name_count || lks_h5_write_names(c->dataset, spec->names, spec->name_count));
    lks_status status = made ? LKS_OK : cannot_write(w, err);
    lks_h5_close(&space);
    lks_h5_close(&creation);
    return status;
}

lks_status lks_writer_append(const lks_writer *w, lks_written_column *c, const void *values, int64_t count,
                             lks_error *err)
{
    hsize_t start[LKS_MAX_AXES + 1] = {c->size[0]}, size[LKS_MAX_AXES + 1];
    memcpy(size, c->size, sizeof size);
    c->size[0] += size[0] = (hsize_t)count;
    if (c->growing && H5Dset_extent(c->dataset, c->size) < 0)
        return cannot_write(w, err);
    hid_t stored = H5Dget_space(c->dataset), given = H5Screate_simple(c->axes, size, nullptr);
    H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, nullptr, size, nullptr);
    lks_status status =
        H5Dwrite(c->dataset, c->type, given, stored, H5P_DEFAULT, values) < 0 ? cannot_write(w, err) : LKS_OK;
    lks_h5_close(&given);
    lks_h5_close(&stored);
    return status;
}

int64_t lks_written_column_offset(const lks_written_column *c)
{
    return (int64_t)H5Dget_offset(c->dataset);
}

lks_status lks_writer_close(lks_writer *w, lks_status status, lks_error *err)
{
    for (lks_written_column *c = w->columns; c; c = c->next) {
        lks_h5_close(&c->type);
        if (!lks_h5_close(&c->dataset) && status == LKS_OK)
            status = cannot_write(w, err);
    }
    if (!lks_h5_close(&w->file) && status == LKS_OK)
        status = cannot_write(w, err);
    lks_pool_free(&w->pool);
    *w = (lks_writer){};
    return status;
}
