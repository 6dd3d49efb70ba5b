/* The kernel drops a dead job's flock. But cluster file systems may lack flock, or keep it to one host, so the holder
 * also signs the file and rewrites it each second, and a job that finds a signature watches it for signs of life. */
#include "io/run/lock.h"

#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LOOK_MICROSECONDS = 50000, LOOKS_AT_FLOCK = 30, LOOKS_AT_SIGNATURE = 100 };

typedef struct {
    char text[256];
} signature;

struct lks_lock {
    char path[PATH_MAX], host[80];
    int file;
    pthread_t signer;
    sem_t released;
};

/* Opening the file anew makes a network file system drop what it has cached. */
static signature read_signature(const char *path)
{
    signature found = {""};
    FILE *file = fopen(path, "re");
    if (file && !fgets(found.text, sizeof found.text, file))
        found.text[0] = '\0';
    if (file)
        fclose(file);
    return found;
}

static lks_status refuse(signature holder, lks_error *err)
{
    return lks_fail(err, LKS_ERR_INPUT, "it is locked: another job (%.*s) is using it", (int)strcspn(holder.text, ";"),
                    holder.text);
}

static bool is_linked(const lks_lock *lock)
{
    struct stat held, named;
    return fstat(lock->file, &held) == 0 && stat(lock->path, &named) == 0 && held.st_ino == named.st_ino;
}

/* Waits a little, since the ranks of a job that was killed take a moment to end. */
static lks_status open_locked(lks_lock *lock, bool *flock_works, lks_error *err)
{
    for (int look = 0; look < LOOKS_AT_FLOCK; look++) {
        lock->file = open(lock->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (lock->file < 0)
            return lks_fail(err, LKS_ERR_INPUT, "cannot write there: %s", strerror(errno));
        *flock_works = flock(lock->file, LOCK_EX | LOCK_NB) == 0;
        if (*flock_works ? is_linked(lock) : errno != EWOULDBLOCK)
            return LKS_OK;
        close(lock->file);
        lock->file = -1;
        usleep(LOOK_MICROSECONDS);
    }
    return refuse(read_signature(lock->path), err);
}

static lks_status outwait_signature(const lks_lock *lock, bool flock_works, lks_error *err)
{
    signature first = read_signature(lock->path);
    if (!first.text[0] || (flock_works && strncmp(first.text, lock->host, strlen(lock->host)) == 0))
        return LKS_OK;
    for (int look = 0; look < LOOKS_AT_SIGNATURE; look++) {
        usleep(LOOK_MICROSECONDS);
        if (strcmp(read_signature(lock->path).text, first.text) != 0)
            return refuse(first, err);
    }
    return LKS_OK;
}

static bool sign(const lks_lock *lock)
{
    const char *job = getenv("SLURM_JOB_ID");
    signature mine;
    snprintf(mine.text, sizeof mine.text, "%sprocess %d%s%.20s; alive at %lld\n", lock->host, getpid(),
             job ? ", SLURM job " : "", job ? job : "", (long long)time(nullptr));
    return lks_write_at(lock->file, mine.text, strlen(mine.text), 0);
}

static void *keep_signing(void *argument)
{
    lks_lock *lock = argument;
    for (;;) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec++;
        if (sem_timedwait(&lock->released, &until) == 0)
            return nullptr;
        sign(lock);
        /* Closing any descriptor of a file sends its changes to the server. */
        int copy = dup(lock->file);
        if (copy >= 0)
            close(copy);
    }
}

static lks_status take(lks_lock *lock, lks_error *err)
{
    bool flock_works = false;
    LKS_TRY(open_locked(lock, &flock_works, err));
    LKS_TRY(outwait_signature(lock, flock_works, err));
    if (!sign(lock)) {
        int cause = errno;
        unlink(lock->path);
        return lks_fail(err, LKS_ERR_INPUT, "cannot write there: %s", strerror(cause));
    }
    sem_init(&lock->released, 0, 0);
    return pthread_create(&lock->signer, nullptr, keep_signing, lock) == 0 ? LKS_OK : lks_out_of_memory(err);
}

lks_status lks_lock_take(const char *path, lks_lock **out, lks_error *err)
{
    lks_lock *lock = *out = calloc(1, sizeof *lock);
    if (!lock)
        return lks_out_of_memory(err);
    char host[72] = "";
    gethostname(host, sizeof host - 1);
    snprintf(lock->host, sizeof lock->host, "%s, ", host);
    snprintf(lock->path, sizeof lock->path, "%s", path);
    lks_status status = take(lock, err);
    if (status == LKS_OK)
        return LKS_OK;
    if (lock->file >= 0)
        close(lock->file);
    free(lock);
    *out = nullptr;
    return status;
}

void lks_lock_release(lks_lock *lock)
{
    if (!lock)
        return;
    sem_post(&lock->released);
    pthread_join(lock->signer, nullptr);
    sem_destroy(&lock->released);
    if (is_linked(lock))
        unlink(lock->path);
    close(lock->file);
    free(lock);
}
