#include "tests/support/command.h"

#include "io/file.h"
#include "tests/support/suite.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch[PATH_MAX];
static char *last_out, *last_err;

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static void leave_scratch(void)
{
    if (scratch[0])
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    scratch[0] = '\0';
}

static void set_environment(void)
{
    char *path;
    ck_assert_int_gt(asprintf(&path, "%s:%s", LKS_BINARY_DIR, getenv("PATH")), 0);
    setenv("PATH", path, 1);
    free(path);
    setenv("MPIRUN", "mpirun --oversubscribe --bind-to none", 1);
    setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 1);
    setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 1);
    /* mpirun would sleep for two seconds whenever a rank fails. */
    setenv("OMPI_MCA_odls_base_sigkill_timeout", "0", 1);
}

void lks_test_enter_scratch(void)
{
    static bool entered_before;
    if (!entered_before) {
        set_environment();
        atexit(leave_scratch);
    }
    entered_before = true;
    leave_scratch();
    snprintf(scratch, sizeof scratch, "%s/lockstep-test.XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(scratch));
    ck_assert_int_eq(chdir(scratch), 0);
}

static char *take_output(char **kept, const char *name)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/%s", scratch, name);
    char *text = lks_test_read_text(path);
    unlink(path);
    free(*kept);
    return *kept = text;
}

static lks_test_result run_line(const char *prefix, const char *format, va_list args)
{
    ck_assert_msg(scratch[0], "call lks_test_enter_scratch first");
    char *command, *line;
    ck_assert_int_ge(vasprintf(&command, format, args), 0);
    ck_assert_int_gt(
        asprintf(&line, "exec </dev/null >'%s/.stdout' 2>'%s/.stderr'\n%s%s", scratch, scratch, prefix, command), 0);
    int ended =
        system(line); /* NOLINT(cert-env33-c,bugprone-command-processor): tests are written as a user types them */
    free(command);
    free(line);
    return (lks_test_result){WIFEXITED(ended) ? WEXITSTATUS(ended) : 128 + WTERMSIG(ended),
                             take_output(&last_out, ".stdout"), take_output(&last_err, ".stderr")};
}

lks_test_result lks_test_shell(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    lks_test_result result = run_line("", format, args);
    va_end(args);
    return result;
}

lks_test_result lks_test_lockstep(int ranks, const char *format, ...)
{
    char prefix[64] = "lockstep ";
    if (ranks > 1)
        snprintf(prefix, sizeof prefix, "$MPIRUN -n %d lockstep ", ranks);
    va_list args;
    va_start(args, format);
    lks_test_result result = run_line(prefix, format, args);
    va_end(args);
    return result;
}

char *lks_test_read_text(const char *path)
{
    char *text = nullptr;
    size_t size;
    assert_ok(lks_file_read(path, 1 << 30, &text, &size, &err));
    return text;
}

void lks_test_write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    ck_assert_msg(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
}

bool lks_test_exists(const char *path)
{
    return lks_file_exists(path);
}
