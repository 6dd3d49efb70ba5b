#include "io/data/h5.h"

#include <errno.h>
#include <fcntl.h>
#include <lzf.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* h5py's filter, for reading. Its third setting is the size of a chunk. */
static size_t lzf_filter(unsigned flags, size_t setting_count, const unsigned *settings, size_t bytes, size_t *capacity,
                         void **buffer)
{
    if (!(flags & H5Z_FLAG_REVERSE))
        return 0;
    size_t room = setting_count >= 3 && settings[2] ? settings[2] : *capacity;
    for (; room > 0 && room <= UINT32_MAX; room *= 2) {
        void *plain = H5allocate_memory(room, false);
        errno = 0;
        size_t size = plain ? lzf_decompress(*buffer, (unsigned)bytes, plain, (unsigned)room) : 0;
        if (size > 0) {
            H5free_memory(*buffer);
            *buffer = plain;
            *capacity = room;
            return size;
        }
        bool too_small = errno == E2BIG;
        H5free_memory(plain);
        if (!too_small)
            break;
    }
    return 0;
}

static void set_up_library(void)
{
    /* HDF5's exit handler crashes on a file that could not be closed, as on a full disk. */
    H5dont_atexit();
    /* Debian's own LZF plugin does not load. */
    H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, LKS_FILTER_LZF, 1, 1, "lzf", nullptr, nullptr, lzf_filter});
}

static hid_t unlocked_access(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_library);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    return access;
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *cause)
{
    if (depth > 0 || !entry->desc)
        return 0;
    /* A failed system call comes with many details around the one that matters. */
    static const char quoted[] = "error message = '";
    const char *system = strstr(entry->desc, quoted), *text = system ? system + strlen(quoted) : entry->desc;
    lks_error_set(cause, "%.*s", (int)strcspn(text, system ? "'" : "\n"), text);
    return 0;
}

lks_error lks_h5_cause(void)
{
    lks_error cause = {"HDF5 gives no reason"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
    return cause;
}

static lks_status explain_unopened(const char *path, lks_error *err)
{
    lks_error cause = lks_h5_cause();
    if (!strstr(cause.text, "signature not found"))
        return lks_fail(err, LKS_ERR_INPUT, "cannot read %s: %s", path, cause.text);
    return lks_fail(err, LKS_ERR_INPUT,
                    "%s is not an HDF5 file; `lockstep shard` converts CSV, NPY and IDX, and launch/from_root.py ROOT",
                    path);
}

lks_status lks_h5_open(const char *path, hid_t *file, lks_error *err)
{
    struct stat facts;
    *file = 0;
    if (stat(path, &facts) != 0)
        return lks_fail(err, LKS_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(facts.st_mode))
        return lks_fail(err, LKS_ERR_INPUT, "%s is a folder; name its files, as in '%s/*.h5'", path, path);
    if (!S_ISREG(facts.st_mode) || facts.st_size == 0)
        return lks_fail(err, LKS_ERR_INPUT, "%s is %s", path, S_ISREG(facts.st_mode) ? "empty" : "not a regular file");
    hid_t access = unlocked_access();
    *file = H5Fopen(path, H5F_ACC_RDONLY, access);
    lks_status status = *file < 0 ? explain_unopened(path, err) : LKS_OK;
    lks_h5_close(&access);
    return status;
}

lks_status lks_h5_create(const char *path, hid_t *file, lks_error *err)
{
    hid_t access = unlocked_access();
    /* The 1.8 format lets an attribute pass 64 KiB, as the names of 4,096 columns do. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_obj_track_times(creation, false);
    *file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    lks_status status = LKS_OK;
    if (*file < 0)
        status = lks_fail(err, LKS_ERR_RUN, "cannot write %s: %s", path, lks_h5_cause().text);
    lks_h5_close(&creation);
    lks_h5_close(&access);
    return status;
}

int lks_h5_descriptor(hid_t object)
{
    hid_t file = H5Iget_file_id(object), access = H5Fget_access_plist(file);
    void *handle = nullptr;
    if (H5Pget_driver(access) == H5FD_SEC2)
        H5Fget_vfd_handle(file, access, &handle);
    int descriptor = handle ? *(int *)handle : -1;
    lks_h5_close(&access);
    lks_h5_close(&file);
    return descriptor;
}

bool lks_h5_close(hid_t *id)
{
    bool closed = *id <= 0 || H5Idec_ref(*id) >= 0;
    *id = 0;
    return closed;
}

lks_h5_identity lks_h5_identify(hid_t object)
{
    lks_h5_identity identity = {};
#if H5_VERSION_GE(1, 12, 0)
    H5O_info2_t info = {};
    H5Oget_info3(object, &info, H5O_INFO_BASIC);
    memcpy(identity.place, &info.token, sizeof identity.place);
#else
    H5O_info_t info = {};
    H5Oget_info2(object, &info, H5O_INFO_BASIC);
    identity.place[0] = info.addr;
#endif
    identity.file = info.fileno;
    return identity;
}

bool lks_h5_number(hid_t type, lks_number *number)
{
    H5T_class_t class = H5Tget_class(type);
    if (class == H5T_ENUM) {
        hid_t base = H5Tget_super(type);
        bool known = lks_h5_number(base, number);
        lks_h5_close(&base);
        return known;
    }
    if (class != H5T_INTEGER && class != H5T_BITFIELD && class != H5T_FLOAT)
        return false;
    size_t size = H5Tget_size(type);
    H5T_order_t order = H5Tget_order(type);
    if (H5Tget_precision(type) != 8 * size || (order != H5T_ORDER_LE && order != H5T_ORDER_BE))
        return false;
    if (class == H5T_FLOAT && H5Tget_ebias(type) != (size == 2 ? 15U : size == 4 ? 127U : 1023U))
        return false;
    bool is_signed = class == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_2;
    return lks_number_find(class == H5T_FLOAT ? 'f'
                           : is_signed        ? 'i'
                                              : 'u',
                           (int64_t)size, order == H5T_ORDER_BE, number);
}

hid_t lks_h5_type(lks_number number)
{
    const hid_t native[LKS_NUMBER_KINDS] = {H5T_NATIVE_INT8,  H5T_NATIVE_INT16,  H5T_NATIVE_INT32,  H5T_NATIVE_INT64,
                                            H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32, H5T_NATIVE_UINT64,
                                            H5T_NATIVE_FLOAT, H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE};
    hid_t type = H5Tcopy(native[number.kind]);
    if (number.kind == LKS_FLOAT16) {
        H5Tset_fields(type, 15, 10, 5, 0, 10);
        H5Tset_size(type, 2);
        H5Tset_ebias(type, 15);
    }
    if (number.swapped)
        H5Tset_order(type, H5Tget_order(type) == H5T_ORDER_LE ? H5T_ORDER_BE : H5T_ORDER_LE);
    return type;
}

static lks_status copy_strings(hid_t attribute, hid_t type, lks_pool *pool, lks_names *names, lks_error *err)
{
    bool variable = H5Tis_variable_str(type) > 0;
    size_t size = H5Tget_size(type);
    char *stored = lks_pool_take(pool, names->count, size);
    LKS_TAKE(names->item, pool, names->count + 1, err);
    if (!stored)
        return lks_out_of_memory(err);
    if (H5Aread(attribute, type, stored) < 0)
        return lks_fail(err, LKS_ERR_INPUT, "cannot read its names: %s", lks_h5_cause().text);
    bool copied = true;
    for (int64_t i = 0; i < names->count; i++) {
        char *text = variable ? ((char **)stored)[i] : stored + (size_t)i * size;
        int length = !text ? 0 : (int)(variable ? strlen(text) : strnlen(text, size));
        while (length > 0 && text[length - 1] == ' ')
            length--;
        copied &= (names->item[i] = lks_pool_print(pool, "%.*s", length, text ? text : "")) != nullptr;
        if (variable)
            H5free_memory(text);
    }
    return copied ? LKS_OK : lks_out_of_memory(err);
}

static lks_status read_strings(hid_t object, const char *name, lks_pool *pool, lks_names *names, lks_error *err)
{
    *names = (lks_names){};
    if (H5Aexists(object, name) <= 0)
        return LKS_OK;
    hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), type = H5Aget_type(attribute);
    hid_t space = H5Aget_space(attribute);
    lks_status status = LKS_OK;
    if (H5Tget_class(type) == H5T_STRING && (names->count = H5Sget_simple_extent_npoints(space)) > 0)
        status = copy_strings(attribute, type, pool, names, err);
    lks_h5_close(&space);
    lks_h5_close(&type);
    lks_h5_close(&attribute);
    return status;
}

/* pandas keeps a list as a pickle in text form, where each name is a line that starts with V or aV. */
static lks_status unpickle_names(const char *pickle, lks_pool *pool, lks_names *names, lks_error *err)
{
    *names = (lks_names){};
    LKS_TAKE(names->item, pool, (int64_t)strlen(pickle) / 2 + 1, err);
    for (const char *line = strchr(pickle, '\n'); line; line = strchr(line, '\n')) {
        line += 1 + (line[1] == 'a');
        if (*line == 'V')
            LKS_PRINT(names->item[names->count++], pool, err, "%.*s", (int)strcspn(line + 1, "\n"), line + 1);
    }
    return LKS_OK;
}

lks_status lks_h5_read_names(hid_t dataset, const char *field, lks_pool *pool, lks_names *names, lks_error *err)
{
    char *attribute = "names";
    if (field)
        LKS_PRINT(attribute, pool, err, "%s_kind", field);
    LKS_TRY(read_strings(dataset, attribute, pool, names, err));
    return field && names->count == 1 ? unpickle_names(names->item[0], pool, names, err) : LKS_OK;
}

bool lks_h5_write_names(hid_t dataset, const char *const *names, int64_t count)
{
    hid_t type = H5Tcopy(H5T_C_S1), space = H5Screate_simple(1, &(hsize_t){(hsize_t)count}, nullptr);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    hid_t attribute = H5Acreate2(dataset, "names", type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool written = H5Awrite(attribute, type, names) >= 0;
    lks_h5_close(&space);
    lks_h5_close(&type);
    return lks_h5_close(&attribute) && written;
}

typedef struct {
    lks_pool *pool;
    lks_names *names;
} listing;

static herr_t list_link(hid_t, const char *name, const H5L_info_t *, void *context)
{
    listing *list = context;
    return (list->names->item[list->names->count++] = lks_pool_print(list->pool, "%s", name)) ? 0 : -1;
}

lks_status lks_h5_members(hid_t type_or_group, lks_pool *pool, lks_names *names, lks_error *err)
{
    *names = (lks_names){};
    if (H5Iget_type(type_or_group) != H5I_DATATYPE) {
        H5G_info_t group = {};
        H5Gget_info(type_or_group, &group);
        LKS_TAKE(names->item, pool, (int64_t)group.nlinks + 1, err);
        if (H5Literate(type_or_group, H5_INDEX_NAME, H5_ITER_INC, nullptr, list_link, &(listing){pool, names}) < 0)
            return lks_fail(err, LKS_ERR_INPUT, "cannot list a group: %s", lks_h5_cause().text);
        return LKS_OK;
    }
    int count = H5Tget_nmembers(type_or_group);
    LKS_TAKE(names->item, pool, count + 1, err);
    for (; names->count < count; names->count++) {
        char *name = H5Tget_member_name(type_or_group, (unsigned)names->count);
        names->item[names->count] = name ? lks_pool_print(pool, "%s", name) : nullptr;
        H5free_memory(name);
        if (!names->item[names->count])
            return lks_out_of_memory(err);
    }
    return LKS_OK;
}
