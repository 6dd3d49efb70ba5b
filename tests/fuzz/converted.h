/* For the readers of `shard`: the input as a file, and an HDF5 file in memory for what they write. */
#ifndef LKS_TESTS_FUZZ_CONVERTED_H
#define LKS_TESTS_FUZZ_CONVERTED_H
#include "io/data/writer.h"
#include "io/file.h"
#include "io/shard/input.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    lks_shard_input input;
    lks_writer writer;
    lks_error err;
} lks_conversion;

static inline void lks_conversion_begin(lks_conversion *c, const uint8_t *data, size_t size)
{
    static const lks_team alone;
    char path[64];
    int descriptor = memfd_create("input", 0);
    *c = (lks_conversion){.writer.shown_as = "the output"};
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    bool ready = lks_write_at(descriptor, data, size, 0) && lks_input_open(&c->input, path, &alone, &c->err) == LKS_OK;
    close(descriptor);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, 1 << 12, false);
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    c->writer.file = H5Fcreate("output", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    lks_h5_close(&access);
    lks_fuzz_require(ready && c->writer.file > 0, "the files open", &c->err);
}

static inline int64_t lks_conversion_rows(const lks_conversion *c, const char *name)
{
    hsize_t size[H5S_MAX_RANK] = {};
    hid_t dataset = H5Dopen2(c->writer.file, name, H5P_DEFAULT), space = H5Dget_space(dataset);
    int axes = H5Sget_simple_extent_dims(space, size, nullptr);
    lks_h5_close(&space);
    lks_h5_close(&dataset);
    return axes > 0 ? (int64_t)size[0] : -1;
}

static inline void lks_conversion_end(lks_conversion *c)
{
    lks_input_close(&c->input);
    lks_fuzz_require(lks_writer_close(&c->writer, LKS_OK, &c->err) == LKS_OK, "the output closes", &c->err);
}

#endif
