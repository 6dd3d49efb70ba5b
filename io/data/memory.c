#include "io/data/memory.h"

#include "core/util.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The number after `key` at the start of a line, or `fallback`. */
static int64_t read_number(const char *folder, const char *name, const char *key, int64_t fallback)
{
    char path[2 * PATH_MAX], line[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return fallback;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *end;
        int64_t number = strtoll(line + strlen(key), &end, 10);
        fallback = end > line + strlen(key) ? number : fallback;
        break;
    }
    fclose(file);
    return fallback;
}

/* A limit may be on any ancestor: SLURM puts it on the job, above the step and the task. */
static int64_t left_in_cgroup(const char *root, const char *mount, const char *group, const char *limit_file,
                              const char *used_key)
{
    char folder[PATH_MAX];
    int64_t left = INT64_MAX;
    snprintf(folder, sizeof folder, "%s%s%.*s", root, mount, (int)strcspn(group, "\n"), group);
    for (char *end = folder + strlen(folder); end && end >= folder + strlen(root) + strlen(mount);
         end = strrchr(folder, '/')) {
        *end = '\0';
        left = lks_min(left, read_number(folder, limit_file, "", INT64_MAX) -
                                 read_number(folder, "memory.stat", used_key, 0));
    }
    return left;
}

int64_t lks_memory_free(const char *root)
{
    int64_t page = sysconf(_SC_PAGESIZE);
    int64_t left = 1024 * read_number(root, "proc/meminfo", "MemAvailable:", sysconf(_SC_PHYS_PAGES) * page / 2048);
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur < INT64_MAX)
        left = lks_min(left, (int64_t)space.rlim_cur - page * read_number(root, "proc/self/statm", "", 0));
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    while (groups && fgets(line, sizeof line, groups)) {
        const char *version1 = strstr(line, ":memory:");
        if (version1)
            left = lks_min(left, left_in_cgroup(root, "/sys/fs/cgroup/memory", version1 + strlen(":memory:"),
                                                "memory.limit_in_bytes", "total_rss "));
        else if (strncmp(line, "0::", 3) == 0)
            left = lks_min(left, left_in_cgroup(root, "/sys/fs/cgroup", line + 3, "memory.max", "anon "));
    }
    if (groups)
        fclose(groups);
    return lks_max(left, 0);
}
