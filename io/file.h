/* Files that appear whole or not at all, and survive a crash once they have appeared. */
#ifndef LKS_IO_FILE_H
#define LKS_IO_FILE_H
#include "core/status.h"

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

/* A file being written under a temporary name, beside its final one. */
typedef struct {
    char path[PATH_MAX], temporary[PATH_MAX];
} lks_draft;

/* Creates an empty draft->temporary, for any writer to fill. A place that cannot be written is LKS_ERR_INPUT. The name
 * depends on `path` alone, so the draft of a killed writer is reused; a path has one writer at a time. */
lks_status lks_draft_begin(lks_draft *draft, const char *path, lks_error *err);
/* Only sets the names, to go on with a draft that was begun before. False if the path is too long. */
bool lks_draft_name(lks_draft *draft, const char *path);
/* Syncs the closed draft, renames it over draft->path and syncs the folder. A failure removes the draft. */
lks_status lks_draft_commit(lks_draft *draft, lks_error *err);
/* Removes the draft. Accepts one that is zeroed or committed. */
void lks_draft_discard(lks_draft *draft);

/* Replaces `path` through a draft. Any failure is LKS_ERR_RUN, and leaves the earlier file whole. */
lks_status lks_file_replace(const char *path, const void *bytes, size_t size, lks_error *err);
/* Reads a file of at most `limit` bytes, and puts a NUL after them. The caller frees *text. */
lks_status lks_file_read(const char *path, size_t limit, char **text, size_t *size, lks_error *err);
bool lks_file_exists(const char *path);
bool lks_is_folder(const char *path);
bool lks_same_file(const char *path, const char *other);
/* Refuses an --out that is one of the inputs, or that exists and is not to be replaced. */
lks_status lks_check_out(const char *path, bool is_input, bool overwrite, lks_error *err);
/* As `mkdir -p`. A failure is LKS_ERR_INPUT. */
lks_status lks_folder_create(const char *path, lks_error *err);

/* All `size` bytes, or false with errno set. */
bool lks_read_at(int descriptor, void *bytes, size_t size, int64_t offset);
bool lks_write_at(int descriptor, const void *bytes, size_t size, int64_t offset);

#endif
