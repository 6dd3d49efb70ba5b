#include "io/data/portions.h"

#include "core/plain_locale.h"
#include "core/util.h"

#include <omp.h>
#include <sys/resource.h>
#include <time.h>

struct lks_crew {
    const lks_chore *chore;
    _Atomic int64_t taken;
    _Atomic int finished, first_failed;
    lks_status status;
};

int lks_portion_count(const lks_team *team, int64_t values)
{
    /* Beyond so many threads, memory and disks set the pace. */
    enum { VALUES_FOR_A_THREAD = 1 << 18, MOST_THREADS = 16 };
    /* Each thread takes some 70 MB of address space, which the rows may have been promised. */
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
        return 1;
    return (int)lks_max(lks_min(lks_min(team->threads, MOST_THREADS), values / VALUES_FOR_A_THREAD), 1);
}

static void report(const struct lks_crew *crew, int64_t done)
{
    lks_team_report(crew->chore->team, crew->chore->activity, done, crew->chore->rows);
}

bool lks_portion_take(const lks_portion *portion, int64_t rows)
{
    int64_t taken = portion->crew->taken += rows;
    if (portion->reports)
        report(portion->crew, taken - rows);
    return portion->index < portion->crew->first_failed;
}

static void run_portion(struct lks_crew *crew, int index, bool reports, lks_portion_job job, void *context,
                        lks_error *err)
{
    const lks_chore *chore = crew->chore;
    lks_portion portion = {index, lks_share_start(chore->rows, index, chore->portions),
                           lks_share_start(chore->rows, index + 1, chore->portions), crew, reports};
    lks_error error;
    lks_status status = job(context, &portion, &error);
    if (status != LKS_OK) {
#pragma omp critical(lks_portion_failed)
        if (index < crew->first_failed) {
            crew->first_failed = index;
            crew->status = status;
            *err = error;
        }
    }
    crew->finished++;
}

/* Other ranks take a long silence for a hang, so the reports go on while any thread makes progress. */
static void await_others(struct lks_crew *crew)
{
    for (int64_t reported = crew->taken; crew->finished < crew->chore->portions;) {
        nanosleep(&(struct timespec){.tv_nsec = 100'000}, nullptr);
        if (crew->taken != reported)
            report(crew, reported = crew->taken);
    }
}

lks_status lks_portions_run(const lks_chore *chore, lks_portion_job job, void *context, lks_error *err)
{
    struct lks_crew crew = {chore, .first_failed = chore->portions};
    /* Inside a parallel region, the job could not start threads of its own. */
    if (chore->portions == 1) {
        run_portion(&crew, 0, true, job, context, err);
        return crew.status;
    }
#pragma omp parallel num_threads(chore->portions)
    {
        locale_t locale = lks_plain_locale_begin();
        for (int index = omp_get_thread_num(); index < chore->portions; index += omp_get_num_threads())
            run_portion(&crew, index, omp_get_thread_num() == 0, job, context, err);
        if (omp_get_thread_num() == 0)
            await_others(&crew);
        lks_plain_locale_end(locale);
    }
    return crew.status;
}
