#include "io/shard/array.h"

#include "core/util.h"
#include "io/data/source.h"

#include <stdio.h>
#include <stdlib.h>

static const char NPY_MAGIC[] = "\x93NUMPY";
enum { NPY_MAGIC_BYTES = sizeof NPY_MAGIC - 1, MOST_HEADER_BYTES = 1 << 20, MOST_EVENT_BYTES = 1 << 27 };

static bool idx_number(int code, lks_number *number)
{
    static const char letters[] = "ui_iiff", sizes[] = {1, 1, 0, 2, 4, 4, 8};
    return code >= 0x08 && code <= 0x0e && lks_number_find(letters[code - 8], sizes[code - 8], true, number);
}

bool lks_is_array(const unsigned char *start, size_t size)
{
    lks_number number;
    return size >= 8 && (memcmp(start, NPY_MAGIC, NPY_MAGIC_BYTES) == 0 ||
                         (start[0] == 0 && start[1] == 0 && idx_number(start[2], &number) && start[3] > 0));
}

static lks_status add_axis(lks_array *array, int axis, int64_t size, lks_error *err)
{
    if (axis > LKS_MAX_AXES)
        return lks_fail(err, LKS_ERR_INPUT, "an event has more than the limit of %d axes", LKS_MAX_AXES);
    if (size < (axis > 0) || size > (axis ? LKS_MAX_EVENT_VALUES : LKS_MAX_EVENTS))
        return lks_fail(err, LKS_ERR_INPUT, "axis %d has the size %lld, which is outside the limits", axis,
                        (long long)size);
    if (axis == 0)
        array->rows = size;
    else
        array->spec.shape.dim[array->spec.shape.axes++] = size;
    return LKS_OK;
}

static lks_status read_idx(lks_shard_input *input, const unsigned char *start, lks_array *array, lks_error *err)
{
    if (!idx_number(start[2], &array->spec.number))
        return lks_fail(err, LKS_ERR_INPUT, "it is neither NPY nor IDX");
    for (int axis = 0; axis < start[3]; axis++) {
        unsigned char size[4];
        LKS_TRY(lks_input_read(input, size, sizeof size, nullptr, err));
        LKS_TRY(add_axis(array, axis, (int64_t)size[0] << 24 | size[1] << 16 | size[2] << 8 | size[3], err));
    }
    return LKS_OK;
}

/* A quoted type such as '<f4'. Leaves *text after it. */
static lks_status read_npy_type(const char **text, lks_number *number, lks_error *err)
{
    const char *type = *text;
    char *end = nullptr;
    if (type[0] == '\'' && type[1] && type[2] &&
        lks_number_find(type[2] == 'b' ? 'u' : type[2], strtoll(type + 3, &end, 10), type[1] == '>', number) &&
        *end == '\'') {
        *text = end + 1;
        return LKS_OK;
    }
    return lks_fail(err, LKS_ERR_INPUT, "its type %.*s is not an integer, a boolean or a float of up to 64 bits",
                    (int)lks_min((int64_t)strcspn(type, ",)"), 40), type);
}

/* [('pt', '<f4'), ('label', '<i8')] */
static lks_status read_npy_fields(const char *text, lks_array *array, lks_error *err)
{
    array->spec.type = H5Tcreate(H5T_COMPOUND, MOST_HEADER_BYTES);
    for (text++; *text != ']'; text += 1 + strspn(text + 1, ", ")) {
        char name[256];
        int used = 0;
        lks_number number;
        if (sscanf(text, "('%255[^']', %n", name, &used) != 1 || used == 0)
            return lks_fail(err, LKS_ERR_INPUT, "it has a field with no name, as padding is");
        text += used;
        LKS_TRY(read_npy_type(&text, &number, err));
        hid_t type = lks_h5_type(number);
        bool added = *text == ')' && H5Tinsert(array->spec.type, name, (size_t)array->item_bytes, type) >= 0;
        lks_h5_close(&type);
        if (!added)
            return lks_fail(err, LKS_ERR_INPUT, "its field %s is not a single number; save the array with h5py", name);
        array->item_bytes += lks_number_size(number.kind);
    }
    return H5Tpack(array->spec.type) >= 0 && array->item_bytes > 0 ? LKS_OK
                                                                   : lks_fail(err, LKS_ERR_INPUT, "it has no fields");
}

static const char *entry(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), " ") : nullptr;
}

static lks_status parse_npy(const char *header, lks_array *array, lks_error *err)
{
    const char *type = entry(header, "'descr':"), *order = entry(header, "'fortran_order':");
    const char *shape = entry(header, "'shape':");
    if (!type || !order || !shape || *shape != '(')
        return lks_fail(err, LKS_ERR_INPUT, "its NPY header is damaged");
    LKS_TRY(*type == '[' ? read_npy_fields(type, array, err) : read_npy_type(&type, &array->spec.number, err));
    shape++;
    for (int axis = 0; axis == 0 || *shape != ')'; axis++) {
        char *end;
        int64_t size = strtoll(shape, &end, 10);
        if (end == shape)
            return lks_fail(err, LKS_ERR_INPUT, "its shape has no axis for the events, or is damaged");
        LKS_TRY(add_axis(array, axis, size, err));
        shape = end + strspn(end, "L, ");
    }
    array->by_column = *order == 'T' && array->spec.shape.axes > 0;
    return LKS_OK;
}

static lks_status read_npy(lks_shard_input *input, lks_array *array, lks_error *err)
{
    unsigned char rest[8] = {}; /* two more bytes of the magic, the version, the header's length */
    LKS_TRY(lks_input_read(input, rest, 6, nullptr, err));
    if (rest[2] > 1)
        LKS_TRY(lks_input_read(input, rest + 6, 2, nullptr, err));
    size_t length = rest[4] | (size_t)rest[5] << 8 | (size_t)rest[6] << 16 | (size_t)rest[7] << 24;
    if (length > MOST_HEADER_BYTES)
        return lks_fail(err, LKS_ERR_INPUT, "its NPY header is longer than the limit of 1 MiB");
    char *header = calloc(length + 1, 1);
    lks_status status = header ? lks_input_read(input, header, length, nullptr, err) : lks_out_of_memory(err);
    if (status == LKS_OK)
        status = parse_npy(header, array, err);
    free(header);
    return status;
}

lks_status lks_array_open(lks_shard_input *input, lks_array *array, lks_error *err)
{
    unsigned char start[4];
    *array = (lks_array){};
    LKS_TRY(lks_input_read(input, start, sizeof start, nullptr, err));
    LKS_TRY(memcmp(start, NPY_MAGIC, sizeof start) == 0 ? read_npy(input, array, err)
                                                        : read_idx(input, start, array, err));
    if (!array->spec.type)
        array->item_bytes = lks_number_size(array->spec.number.kind);
    if (lks_shape_size(array->spec.shape) > MOST_EVENT_BYTES / array->item_bytes)
        return lks_fail(err, LKS_ERR_INPUT, "an event is larger than the limit of 128 MiB");
    double bytes = (double)array->rows * (double)(lks_shape_size(array->spec.shape) * array->item_bytes);
    if (gzdirect(input->file) && bytes > (double)(input->size - gztell(input->file)))
        return lks_fail(err, LKS_ERR_INPUT, "it is truncated: its header promises %.0f bytes of values", bytes);
    if (array->by_column && !gzdirect(input->file))
        return lks_fail(err, LKS_ERR_INPUT, "it is in Fortran order, which cannot be read gzipped; unpack it");
    return LKS_OK;
}

/* In Fortran order each value of an event has a run of its own, and the first axis counts those runs fastest. */
static lks_status read_by_column(lks_shard_input *input, const lks_array *array, int64_t start, int64_t first,
                                 int64_t count, char *run, char *rows, lks_error *err)
{
    lks_shape shape = array->spec.shape;
    int64_t values = lks_shape_size(shape), item = array->item_bytes;
    for (int64_t stored = 0; stored < values; stored++) {
        int64_t value = 0;
        for (int64_t axis = 0, rest = stored; axis < shape.axes; rest /= shape.dim[axis++])
            value = value * shape.dim[axis] + rest % shape.dim[axis];
        gzseek(input->file, start + (stored * array->rows + first) * item, SEEK_SET);
        LKS_TRY(lks_input_read(input, run, (size_t)(count * item), nullptr, err));
        for (int64_t i = 0; i < count; i++)
            memcpy(rows + (i * values + value) * item, run + i * item, (size_t)item);
    }
    return LKS_OK;
}

lks_status lks_array_copy(lks_shard_input *input, const lks_array *array, const char *name, lks_writer *writer,
                          lks_error *err)
{
    enum { BLOCK_BYTES = 1 << 20, COLUMN_BLOCK_BYTES = 1 << 24 };
    int64_t row_bytes = lks_shape_size(array->spec.shape) * array->item_bytes, start = gztell(input->file);
    int64_t block_rows = lks_max((array->by_column ? COLUMN_BLOCK_BYTES : BLOCK_BYTES) / row_bytes, 1);
    lks_column_spec spec = array->spec;
    lks_written_column *column;
    char *rows, *run;
    spec.name = name;
    LKS_TRY(lks_writer_add(writer, &spec, gzdirect(input->file) ? array->rows : LKS_GROWING, &column, err));
    LKS_TAKE(rows, &writer->pool, block_rows * row_bytes, err);
    LKS_TAKE(run, &writer->pool, block_rows * array->item_bytes, err);
    for (int64_t first = 0; first < array->rows; first += block_rows) {
        int64_t count = lks_min(block_rows, array->rows - first);
        if (array->by_column)
            LKS_TRY(read_by_column(input, array, start, first, count, run, rows, err));
        else
            LKS_TRY(lks_input_read(input, rows, (size_t)(count * row_bytes), nullptr, err));
        LKS_TRY(lks_writer_append(writer, column, rows, count, err));
    }
    size_t more;
    LKS_TRY(lks_input_read(input, run, 1, &more, err));
    return more ? lks_fail(err, LKS_ERR_INPUT, "it goes on after the %lld rows of its header", (long long)array->rows)
                : LKS_OK;
}
