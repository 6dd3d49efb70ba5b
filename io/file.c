#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool lks_read_at(int descriptor, void *bytes, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, offset + (int64_t)done);
        if (got == 0)
            errno = ENODATA;
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

bool lks_write_at(int descriptor, const void *bytes, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(descriptor, (const char *)bytes + done, size - done, offset + (int64_t)done);
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static lks_status cannot_write(const char *path, lks_status status, lks_error *err)
{
    return lks_fail(err, status, "cannot write %s: %s", path, strerror(errno));
}

bool lks_draft_name(lks_draft *draft, const char *path)
{
    const char *slash = strrchr(path, '/');
    int folder = slash ? (int)(slash + 1 - path) : 0;
    snprintf(draft->path, sizeof draft->path, "%s", path);
    /* The leading dot hides it from the globs that select data files. */
    if (snprintf(draft->temporary, sizeof draft->temporary, "%.*s.%s.part", folder, path, path + folder) < PATH_MAX)
        return true;
    draft->temporary[0] = '\0';
    return false;
}

lks_status lks_draft_begin(lks_draft *draft, const char *path, lks_error *err)
{
    struct stat facts;
    draft->temporary[0] = '\0';
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode))
        return lks_fail(err, LKS_ERR_INPUT, "cannot write %s: it is not a regular file", path);
    if (!lks_draft_name(draft, path))
        return lks_fail(err, LKS_ERR_INPUT, "cannot write %.200s: the path is too long", path);
    int descriptor = open(draft->temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        draft->temporary[0] = '\0';
        return cannot_write(path, LKS_ERR_INPUT, err);
    }
    close(descriptor);
    return LKS_OK;
}

static bool sync_path(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    /* Some network file systems cannot sync a folder, and do not need to. */
    bool synced = fsync(descriptor) == 0 || errno == EINVAL;
    return close(descriptor) == 0 && synced;
}

lks_status lks_draft_commit(lks_draft *draft, lks_error *err)
{
    char folder[PATH_MAX];
    memcpy(folder, draft->path, sizeof folder);
    lks_status status = LKS_OK;
    if (!sync_path(draft->temporary) || rename(draft->temporary, draft->path) != 0 || !sync_path(dirname(folder)))
        status = cannot_write(draft->path, LKS_ERR_RUN, err);
    lks_draft_discard(draft);
    return status;
}

void lks_draft_discard(lks_draft *draft)
{
    if (draft->temporary[0])
        unlink(draft->temporary);
    draft->temporary[0] = '\0';
}

lks_status lks_file_replace(const char *path, const void *bytes, size_t size, lks_error *err)
{
    lks_draft draft;
    if (lks_draft_begin(&draft, path, err) != LKS_OK)
        return LKS_ERR_RUN;
    int descriptor = open(draft.temporary, O_WRONLY | O_CLOEXEC);
    bool written = descriptor >= 0 && lks_write_at(descriptor, bytes, size, 0);
    if (descriptor >= 0 && close(descriptor) == 0 && written)
        return lks_draft_commit(&draft, err);
    lks_status status = cannot_write(path, LKS_ERR_RUN, err);
    lks_draft_discard(&draft);
    return status;
}

/* Reads to the end instead of asking for the size, so that pipes work too. */
static lks_status read_stream(FILE *stream, size_t limit, char **text, size_t *size, lks_error *err)
{
    for (size_t capacity = 1 << 16;; capacity *= 2) {
        size_t wanted = capacity <= limit ? capacity : limit + 1;
        char *grown = realloc(*text, wanted + 1);
        if (!grown)
            return lks_out_of_memory(err);
        *text = grown;
        *size += fread(grown + *size, 1, wanted - *size, stream);
        grown[*size] = '\0';
        if (ferror(stream))
            return lks_fail(err, LKS_ERR_INPUT, "%s", strerror(errno));
        if (*size > limit)
            return lks_fail(err, LKS_ERR_INPUT, "it is larger than the limit of %zu bytes", limit);
        if (*size < wanted)
            return LKS_OK;
    }
}

lks_status lks_file_read(const char *path, size_t limit, char **text, size_t *size, lks_error *err)
{
    *text = nullptr;
    *size = 0;
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return lks_fail(err, LKS_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
    lks_status status = read_stream(stream, limit, text, size, err);
    fclose(stream);
    if (status != LKS_OK) {
        lks_error_prefix(err, "cannot read %s", path);
        free(*text);
        *text = nullptr;
    }
    return status;
}

bool lks_file_exists(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) == 0;
}

bool lks_is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

bool lks_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

lks_status lks_folder_create(const char *path, lks_error *err)
{
    char part[PATH_MAX];
    size_t length = strlen(path);
    if (length == 0 || length >= sizeof part)
        return lks_fail(err, LKS_ERR_INPUT, "the folder's name is empty or too long");
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        snprintf(part, end + 1, "%s", path);
        struct stat facts;
        if (mkdir(part, 0777) == 0)
            continue;
        int cause = errno;
        if (stat(part, &facts) != 0 || !S_ISDIR(facts.st_mode))
            return lks_fail(err, LKS_ERR_INPUT, "cannot create the folder %s: %s", path,
                            strerror(cause == EEXIST ? ENOTDIR : cause));
    }
    return LKS_OK;
}

lks_status lks_check_out(const char *path, bool is_input, bool overwrite, lks_error *err)
{
    if (is_input)
        return lks_fail(err, LKS_ERR_INPUT, "--out %s is one of the inputs", path);
    if (lks_file_exists(path) && !overwrite)
        return lks_fail(err, LKS_ERR_INPUT, "%s exists; give another --out, or --overwrite", path);
    return LKS_OK;
}
