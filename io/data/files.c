#include "io/data/files.h"

#include "core/options/words.h"
#include "io/data/source.h"
#include "io/file.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

lks_status lks_files_add(lks_file_list *list, const char *path, int group, lks_pool *pool, lks_error *err)
{
    if (list->count == LKS_MAX_FILES)
        return lks_fail(err, LKS_ERR_INPUT, "more than the limit of %d files", LKS_MAX_FILES);
    if (list->count == list->capacity) {
        lks_listed_file *grown;
        LKS_TAKE(grown, pool, list->capacity = 2 * list->capacity + 16, err);
        for (int i = 0; i < list->count; i++)
            grown[i] = list->file[i];
        list->file = grown;
    }
    list->file[list->count].group = group;
    LKS_PRINT(list->file[list->count++].path, pool, err, "%s", path);
    return LKS_OK;
}

static lks_status add_matches(lks_file_list *list, const char *pattern, int group, lks_pool *pool, lks_error *err)
{
    if (!strpbrk(pattern, "*?[{~") || lks_file_exists(pattern))
        return lks_files_add(list, pattern, group, pool, err);
    glob_t found;
    int result = glob(pattern, GLOB_BRACE | GLOB_TILDE, nullptr, &found);
    lks_status status = result == 0              ? LKS_OK
                        : result == GLOB_NOSPACE ? lks_out_of_memory(err)
                                                 : lks_fail(err, LKS_ERR_INPUT, "no file matches %s", pattern);
    for (size_t i = 0; status == LKS_OK && i < found.gl_pathc; i++)
        status = lks_files_add(list, found.gl_pathv[i], group, pool, err);
    globfree(&found);
    return status;
}

lks_status lks_files_list(const char *const *words, int count, bool named, lks_pool *pool, lks_file_list *list,
                          lks_error *err)
{
    *list = (lks_file_list){};
    LKS_TAKE(list->group_name, pool, count + 1, err);
    for (int i = 0; i < count; i++) {
        const char *pattern = words[i], *equals = strchr(pattern, '='), *name;
        int group = 0;
        if (named) {
            if (!equals || equals == pattern || !equals[1])
                return lks_fail(err, LKS_ERR_INPUT, "--class takes NAME=GLOB, as in signal='sig*.h5', not \"%.200s\"",
                                pattern);
            LKS_PRINT(name, pool, err, "%.*s", (int)(equals - pattern), pattern);
            if ((group = lks_word_find(name, list->group_name)) < 0)
                list->group_name[group = list->group_count++] = name;
            pattern = equals + 1;
        }
        LKS_TRY(add_matches(list, pattern, group, pool, err));
    }
    return list->count ? LKS_OK : lks_fail(err, LKS_ERR_INPUT, "no files were given");
}

typedef struct {
    dev_t device;
    ino_t node;
    int place;
    const char *path;
} identity;

static bool identify(const char *path, int place, identity *out)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return false;
    *out = (identity){facts.st_dev, facts.st_ino, place, path};
    return true;
}

static int by_node(const void *a, const void *b)
{
    const identity *p = a, *q = b;
    if (p->device != q->device)
        return p->device < q->device ? -1 : 1;
    return (p->node > q->node) - (p->node < q->node);
}

static int by_identity(const void *a, const void *b)
{
    const identity *p = a, *q = b;
    return by_node(a, b) ? by_node(a, b) : p->place - q->place;
}

lks_status lks_files_check_distinct(const lks_file_list *list, const lks_file_list *other, lks_error *err)
{
    int total = list->count + (other ? other->count : 0), count = 0;
    identity *all = malloc((size_t)total * sizeof *all);
    if (!all)
        return lks_out_of_memory(err);
    for (int i = 0; i < total; i++) {
        const char *path = other && i >= list->count ? other->file[i - list->count].path : list->file[i].path;
        count += identify(path, i, &all[count]);
    }
    qsort(all, (size_t)count, sizeof *all, by_identity);
    lks_status status = LKS_OK;
    for (int i = 1; status == LKS_OK && i < count; i++) {
        if (by_node(&all[i], &all[i - 1]) != 0)
            continue;
        bool renamed = strcmp(all[i].path, all[i - 1].path) != 0;
        status = lks_fail(err, LKS_ERR_INPUT, "%s is given twice%s%s%s", all[i - 1].path,
                          other ? ", for training and for validation" : "", renamed ? ", once as " : "",
                          renamed ? all[i].path : "");
    }
    free(all);
    return status;
}

lks_status lks_files_check_sources(const lks_file_list *owners, const lks_file_list *sources,
                                   const lks_file_list *given, lks_error *err)
{
    if (sources->count == 0)
        return LKS_OK;
    identity *all = malloc((size_t)sources->count * sizeof *all), one;
    if (!all)
        return lks_out_of_memory(err);
    size_t count = 0;
    for (int i = 0; i < sources->count; i++)
        count += identify(sources->file[i].path, sources->file[i].group, &all[count]);
    qsort(all, count, sizeof *all, by_node);
    lks_status status = LKS_OK;
    for (int i = 0; status == LKS_OK && i < given->count; i++) {
        const identity *source =
            identify(given->file[i].path, i, &one) ? bsearch(&one, all, count, sizeof one, by_node) : nullptr;
        if (source)
            status = lks_fail(err, LKS_ERR_INPUT, "%s is given twice, once as a source of the virtual dataset in %s",
                              one.path, owners->file[source->place].path);
    }
    free(all);
    return status;
}
