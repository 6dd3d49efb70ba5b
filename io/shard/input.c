#include "io/shard/input.h"

#include <errno.h>
#include <sys/stat.h>

lks_status lks_input_open(lks_shard_input *input, const char *path, const lks_team *team, lks_error *err)
{
    struct stat facts;
    *input = (lks_shard_input){.team = team};
    bool found = stat(path, &facts) == 0;
    if (found && !S_ISREG(facts.st_mode))
        return lks_fail(err, LKS_ERR_INPUT, "it is %s", S_ISDIR(facts.st_mode) ? "a folder" : "not a regular file");
    if (!found || !(input->file = gzopen(path, "rbe")))
        return lks_fail(err, LKS_ERR_INPUT, "%s", strerror(errno));
    input->size = facts.st_size;
    gzbuffer(input->file, 1 << 16);
    return LKS_OK;
}

void lks_input_close(lks_shard_input *input)
{
    if (input->file)
        gzclose(input->file);
    input->file = nullptr;
}

lks_status lks_input_read(lks_shard_input *input, void *bytes, size_t size, size_t *got, lks_error *err)
{
    int failure;
    size_t count = gzfread(bytes, 1, size, input->file);
    gzerror(input->file, &failure);
    if (failure == Z_BUF_ERROR || (failure == Z_OK && !got && count < size))
        return lks_fail(err, LKS_ERR_INPUT, "it is truncated");
    if (failure != Z_OK)
        return lks_fail(err, LKS_ERR_INPUT, "%s", failure == Z_ERRNO ? strerror(errno) : "its gzip data is damaged");
    if (got)
        *got = count;
    if (input->team->progress)
        lks_team_report(input->team, "converting", gzoffset(input->file), input->size);
    return LKS_OK;
}
