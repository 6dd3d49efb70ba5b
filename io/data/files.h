/* The files that paths and globs name. */
#ifndef LKS_IO_DATA_FILES_H
#define LKS_IO_DATA_FILES_H
#include "io/data/pool.h"

typedef struct {
    const char *path;
    int group; /* its class, where each file is one */
} lks_listed_file;

typedef struct {
    lks_listed_file *file;
    int count, capacity;
    const char **group_name; /* ended by NULL */
    int group_count;
} lks_file_list;

/* Keeps the order given, and sorts each glob. With `named`, each word is NAME=GLOB, and a name may come again. */
lks_status lks_files_list(const char *const *words, int count, bool named, lks_pool *pool, lks_file_list *list,
                          lks_error *err);
lks_status lks_files_add(lks_file_list *list, const char *path, int group, lks_pool *pool, lks_error *err);
/* Refuses a file that is there twice, under any names. `other` may be NULL. */
lks_status lks_files_check_distinct(const lks_file_list *list, const lks_file_list *other, lks_error *err);
/* Refuses a given file that is among the sources of virtual datasets. A source's group is its place in `owners`. */
lks_status lks_files_check_sources(const lks_file_list *owners, const lks_file_list *sources,
                                   const lks_file_list *given, lks_error *err);

#endif
