/* The seal is a line of text in HDF5's user block, so damage is found before the library parses anything. */
#include "io/run/archive.h"

#include <hdf5.h>
#include <libdeflate.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SEAL_BYTES = 512, GROWTH_BYTES = 1 << 20, MAX_PAIRS_BYTES = 1 << 28 };

struct lks_archive {
    hid_t file, links;
    bool reads;
    lks_status status;
    lks_error error;
};

static void make_seal(const char *bytes, size_t size, char *seal)
{
    memset(seal, 0, SEAL_BYTES);
    snprintf(seal, SEAL_BYTES, "lockstep archive, %zu bytes, CRC-32 %08x\n", size,
             libdeflate_crc32(0, bytes + SEAL_BYTES, size - SEAL_BYTES));
}

bool lks_archive_is_whole(const char *bytes, size_t size)
{
    char seal[SEAL_BYTES];
    if (size <= SEAL_BYTES)
        return false;
    make_seal(bytes, size, seal);
    return memcmp(seal, bytes, SEAL_BYTES) == 0;
}

lks_status lks_archive_open(const char *bytes, size_t size, lks_archive **out, lks_error *err)
{
    lks_archive *archive = *out = calloc(1, sizeof *archive);
    if (!archive)
        return lks_out_of_memory(err);
    /* HDF5 tells open files apart by name, and refuses an image whose name exists on disk. */
    char name[64];
    snprintf(name, sizeof name, "/dev/null/%p", (void *)archive);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, GROWTH_BYTES, false);
    archive->reads = bytes != nullptr;
    if (bytes)
        H5Pset_file_image(access, (char *)bytes + SEAL_BYTES, size - SEAL_BYTES);
    archive->file = bytes ? H5Fopen(name, H5F_ACC_RDONLY, access) : H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5Pclose(access);
    archive->links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(archive->links, 1);
    if (archive->file >= 0)
        return LKS_OK;
    lks_archive_close(archive);
    *out = nullptr;
    return lks_fail(err, LKS_ERR_RUN, "HDF5 cannot hold the state in memory");
}

lks_status lks_archive_create(lks_archive **out, lks_error *err)
{
    return lks_archive_open(nullptr, 0, out, err);
}

void lks_archive_close(lks_archive *archive)
{
    if (!archive)
        return;
    H5Pclose(archive->links);
    H5Fclose(archive->file);
    free(archive);
}

bool lks_archive_reads(const lks_archive *archive)
{
    return archive->reads;
}

static void fail_at(lks_archive *archive, const char *path)
{
    if (archive->status == LKS_OK)
        archive->status = archive->reads
                              ? lks_fail(&archive->error, LKS_ERR_INPUT, "the saved %s does not fit this run", path)
                              : lks_fail(&archive->error, LKS_ERR_RUN, "out of memory while saving %s", path);
}

static bool transfer(const lks_archive *archive, lks_storage storage, void *values, const hsize_t *dims,
                     const char *path)
{
    const hid_t types[] = {H5T_NATIVE_CHAR, H5T_NATIVE_INT64, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE, H5T_NATIVE_DOUBLE};
    hid_t held = types[storage], stored = storage == LKS_STORE_DOUBLE_AS_FLOAT ? H5T_NATIVE_FLOAT : held;
    hid_t space = H5Screate_simple(2, dims, nullptr);
    hid_t set = archive->reads
                    ? H5Dopen2(archive->file, path, H5P_DEFAULT)
                    : H5Dcreate2(archive->file, path, stored, space, archive->links, H5P_DEFAULT, H5P_DEFAULT);
    /* Reading into a space of another size fails. */
    herr_t result = archive->reads ? H5Dread(set, held, space, H5S_ALL, H5P_DEFAULT, values)
                                   : H5Dwrite(set, held, space, H5S_ALL, H5P_DEFAULT, values);
    H5Sclose(space);
    return H5Dclose(set) >= 0 && result >= 0;
}

void lks_archive_array(lks_archive *archive, lks_storage storage, void *values, int64_t rows, int64_t columns,
                       const char *format, ...)
{
    char path[128];
    va_list args;
    va_start(args, format);
    vsnprintf(path, sizeof path, format, args);
    va_end(args);
    const hsize_t dims[] = {(hsize_t)rows, (hsize_t)columns};
    if (archive->status == LKS_OK && rows * columns > 0 && !(values && transfer(archive, storage, values, dims, path)))
        fail_at(archive, path);
}

bool lks_archive_count(lks_archive *archive, int64_t *count, int64_t max, const char *path)
{
    lks_archive_array(archive, LKS_STORE_INT64, count, 1, 1, "%s", path);
    if (*count < 0 || *count > max)
        fail_at(archive, path);
    return archive->status == LKS_OK;
}

/* Keys and values in turn, each ended by a NUL. */
void lks_archive_pairs(lks_archive *archive, lks_pairs *pairs, const char *path)
{
    char size_path[64];
    snprintf(size_path, sizeof size_path, "%s/size", path);
    int64_t size = 0;
    for (int i = 0; i < pairs->count; i++)
        size += (int64_t)(strlen(pairs->item[i].key) + strlen(pairs->item[i].value) + 2);
    if (!lks_archive_count(archive, &size, MAX_PAIRS_BYTES, size_path))
        return;
    char *text = calloc((size_t)size + 2, 1), *at = text;
    for (int i = 0; text && !archive->reads && i < pairs->count; i++)
        at = stpcpy(stpcpy(at, pairs->item[i].key) + 1, pairs->item[i].value) + 1;
    lks_archive_array(archive, LKS_STORE_CHAR, text, 1, size, "%s/text", path);
    while (text && archive->reads && archive->status == LKS_OK && at < text + size) {
        char *value = strchr(at, '\0') + 1;
        archive->status = lks_pairs_set(pairs, at, value, &archive->error);
        at = strchr(value, '\0') + 1;
    }
    free(text);
}

lks_status lks_archive_check(const lks_archive *archive, lks_error *err)
{
    if (archive->status != LKS_OK)
        *err = archive->error;
    return archive->status;
}

lks_status lks_archive_seal(lks_archive *archive, char **bytes, size_t *size, lks_error *err)
{
    *bytes = nullptr;
    LKS_TRY(lks_archive_check(archive, err));
    ssize_t image = H5Fflush(archive->file, H5F_SCOPE_LOCAL) < 0 ? -1 : H5Fget_file_image(archive->file, nullptr, 0);
    *size = SEAL_BYTES + (size_t)image;
    char *sealed = image < 0 ? nullptr : malloc(*size);
    if (!sealed || H5Fget_file_image(archive->file, sealed + SEAL_BYTES, (size_t)image) != image) {
        free(sealed);
        return lks_out_of_memory(err);
    }
    make_seal(sealed, *size, sealed);
    *bytes = sealed;
    return LKS_OK;
}
