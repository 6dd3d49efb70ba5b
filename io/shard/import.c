#include "io/shard/import.h"

#include "core/util.h"
#include "io/data/files.h"
#include "io/shard/array.h"

#include <ctype.h>
#include <fnmatch.h>
#include <unistd.h>

enum { ROLES = 3 };
static const char *const role_names[ROLES] = {"x", "y", "w"};

typedef struct {
    lks_import *import;
    lks_source_config *config;
    const char *folder;
    const lks_team *team;
    lks_file_list files;
    const char **words, **shown_as;
} importer;

static lks_status in_file(const char *path, lks_status status, lks_error *err)
{
    if (status != LKS_OK)
        lks_error_prefix(err, "%s", path);
    return status;
}

static lks_status classify(const unsigned char *start, size_t size, lks_format *format, lks_error *err)
{
    static const char *const foreign[][2] = {
        {"root", "a ROOT file; convert it with launch/from_root.py"},
        {"PAR1", "a Parquet file; save it as HDF5 or CSV"},
        {"PK\3\4", "a ZIP archive, as NPZ and XLSX are; unpack it, or save it as CSV"}};
    static const char hdf5[] = "\x89HDF\r\n\x1a\n";
    for (int i = 0; i < LKS_COUNT(foreign); i++) {
        if (size > 4 && memcmp(start, foreign[i][0], 4) == 0 && memchr(start, '\0', size))
            return lks_fail(err, LKS_ERR_INPUT, "it is %s", foreign[i][1]);
    }
    size_t blank = strspn((const char *)start, " \r\n\t\xef\xbb\xbf");
    *format = lks_is_array(start, size) ? LKS_FORMAT_ARRAY : start[blank] == '<' ? LKS_FORMAT_XML : LKS_FORMAT_TEXT;
    /* The signature may follow a user block, as in MATLAB's files. */
    for (size_t at = 0; at + strlen(hdf5) <= size; at = at ? 2 * at : 512) {
        if (memcmp(start + at, hdf5, strlen(hdf5)) == 0)
            *format = LKS_FORMAT_HDF5;
    }
    return LKS_OK;
}

lks_status lks_format_of(const char *path, lks_format *format, lks_error *err)
{
    unsigned char start[4200] = {};
    size_t size;
    lks_shard_input input;
    lks_team alone = {};
    lks_status status = lks_input_open(&input, path, &alone, err);
    if (status == LKS_OK)
        status = lks_input_read(&input, start, sizeof start - 1, &size, err);
    if (status == LKS_OK)
        status = classify(start, size, format, err);
    lks_input_close(&input);
    return in_file(path, status, err);
}

static lks_status begin_file(importer *im, int group, const char *shown_as, lks_writer *writer, lks_error *err)
{
    lks_import *import = im->import;
    int n = import->count;
    *writer = (lks_writer){};
    LKS_PRINT(import->path[n], &import->pool, err, "%s/.lockstep-%d-%d.part", im->folder, (int)getpid(), n);
    import->count++;
    im->shown_as[n] = shown_as;
    im->words[n] = import->path[n];
    if (im->config->per_class)
        LKS_PRINT(im->words[n], &import->pool, err, "%s=%s", im->files.group_name[group], import->path[n]);
    return lks_writer_open(writer, import->path[n], import->path[n], err);
}

static lks_status import_table(importer *im, const lks_listed_file *file, const lks_table_config *table, lks_error *err)
{
    lks_writer writer;
    lks_shard_input input = {};
    lks_status status = begin_file(im, file->group, file->path, &writer, err);
    if (status == LKS_OK)
        status = lks_input_open(&input, file->path, im->team, err);
    if (status == LKS_OK)
        status = lks_table_copy(&input, table, &writer, err);
    lks_input_close(&input);
    return lks_writer_close(&writer, in_file(file->path, status, err), err);
}

/* With no writer, only learns how many axes an event has. */
static lks_status read_array(const importer *im, const char *path, const char *name, lks_writer *writer, int *axes,
                             lks_error *err)
{
    lks_shard_input input;
    lks_array array = {};
    lks_status status = lks_input_open(&input, path, im->team, err);
    if (status == LKS_OK)
        status = lks_array_open(&input, &array, err);
    if (status == LKS_OK && writer)
        status = lks_array_copy(&input, &array, name, writer, err);
    *axes = array.spec.shape.axes + (array.spec.type > 0);
    lks_h5_close(&array.spec.type);
    lks_input_close(&input);
    return in_file(path, status, err);
}

/* What a file's name says that it holds, or -1. */
static int named_role(const char *path)
{
    static const char *const patterns[ROLES] = {"?(*[-_.])@(x|image|feature|input)?(s)[-_.0-9]*",
                                                "?(*[-_.])@(y|label|target)?(s)[-_.0-9]*",
                                                "?(*[-_.])@(w|weight)?(s)[-_.0-9]*"};
    const char *slash = strrchr(path, '/');
    for (int role = ROLES - 1; role >= 0; role--) {
        if (fnmatch(patterns[role], slash ? slash + 1 : path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return role;
    }
    return -1;
}

/* Files whose names say nothing are inputs if an event has an axis, and otherwise labels, then weights. */
static lks_status assign_roles(const importer *im, int *role, int *count, lks_error *err)
{
    bool only_inputs = im->config->per_class || im->config->unlabelled || im->config->selectors.x[0];
    for (int f = 0, last = 0; f < im->files.count; last = role[f++]) {
        int axes;
        LKS_TRY(read_array(im, im->files.file[f].path, nullptr, nullptr, &axes, err));
        role[f] = im->files.count == 1 || im->config->per_class ? 0 : named_role(im->files.file[f].path);
        if (role[f] < 0 && im->files.count <= ROLES && f > 0 && last == 0 && count[1] == 0 && !only_inputs)
            role[f] = 1;
        if (role[f] < 0)
            role[f] = axes > 0 ? 0 : last == 1 && count[1] == count[0] && count[0] > 0 ? 2 : 1;
        count[role[f]]++;
    }
    if (count[0] == 0 || (count[1] && count[1] != count[0]) || (count[2] && count[2] != count[0]))
        return lks_fail(err, LKS_ERR_INPUT,
                        "the arrays look like %d of inputs, %d of labels and %d of weights; name them like x0.npy, "
                        "y0.npy and w0.npy",
                        count[0], count[1], count[2]);
    return LKS_OK;
}

static lks_status import_arrays(importer *im, lks_error *err)
{
    int *role, count[ROLES] = {}, next[ROLES] = {}, axes;
    LKS_TAKE(role, &im->import->pool, im->files.count, err);
    LKS_TRY(assign_roles(im, role, count, err));
    for (int set = 0; set < count[0]; set++) {
        const lks_listed_file *file[ROLES] = {};
        const char *shown_as = "";
        for (int r = 0; r < ROLES; r++) {
            while (count[r] && role[next[r]] != r)
                next[r]++;
            file[r] = count[r] ? &im->files.file[next[r]++] : nullptr;
            if (file[r])
                LKS_PRINT(shown_as, &im->import->pool, err, "%s%s%s (%s)", shown_as, r ? ", " : "", file[r]->path,
                          role_names[r]);
        }
        lks_writer writer;
        lks_status status = begin_file(im, file[0] ? file[0]->group : 0, shown_as, &writer, err);
        for (int r = 0; status == LKS_OK && r < ROLES; r++)
            status = file[r] ? read_array(im, file[r]->path, role_names[r], &writer, &axes, err) : LKS_OK;
        LKS_TRY(lks_writer_close(&writer, status, err));
    }
    return LKS_OK;
}

static lks_status import_tables(importer *im, lks_table_config table, lks_error *err)
{
    table.selectors = im->config->selectors;
    table.unlabelled = im->config->unlabelled || im->config->per_class;
    for (int f = 0; f < im->files.count; f++)
        LKS_TRY(import_table(im, &im->files.file[f], &table, err));
    im->config->selectors = (lks_selectors){};
    im->config->untyped_labels = true;
    return LKS_OK;
}

lks_status lks_import_files(lks_import *import, lks_source_config *config, const lks_table_config *table,
                            const char *folder, const lks_team *team, lks_error *err)
{
    importer im = {.import = import, .config = config, .folder = folder, .team = team};
    lks_format format, other;
    LKS_TRY(lks_files_list(config->files, config->file_count, config->per_class, &import->pool, &im.files, err));
    LKS_TRY(lks_format_of(im.files.file[0].path, &format, err));
    if (format == LKS_FORMAT_HDF5)
        return LKS_OK;
    LKS_TRY(lks_files_check_distinct(&im.files, nullptr, err));
    for (int f = 1; f < im.files.count; f++) {
        LKS_TRY(lks_format_of(im.files.file[f].path, &other, err));
        if (other != format)
            return lks_fail(err, LKS_ERR_INPUT, "%s and %s have different formats; shard them apart",
                            im.files.file[0].path, im.files.file[f].path);
    }
    LKS_TAKE(import->path, &import->pool, im.files.count, err);
    LKS_TAKE(im.words, &import->pool, im.files.count, err);
    LKS_TAKE(im.shown_as, &import->pool, im.files.count, err);
    LKS_TRY(format == LKS_FORMAT_ARRAY ? import_arrays(&im, err) : import_tables(&im, *table, err));
    config->files = im.words;
    config->shown_as = im.shown_as;
    config->file_count = import->count;
    return LKS_OK;
}

void lks_import_free(lks_import *import)
{
    for (int i = 0; i < import->count; i++)
        unlink(import->path[i]);
    lks_pool_free(&import->pool);
    *import = (lks_import){};
}
