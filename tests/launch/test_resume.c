/* A job that is stopped or killed loses nothing but time. KILLS=100 runs the long form of the kill test. */
#include "core/random.h"
#include "core/util.h"
#include "io/file.h"
#include "tests/support/training.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NET                                                                                                            \
    "train --data data.h5 --threads 1 --options 'RandomSeed=9:VarTransform=G,P:Layout=TANH|16,BNORM,TANH|8,LINEAR:"    \
    "TrainingStrategy=LearningRate=2e-3,TestRepetitions=2,DropConfig=0.1+0+0.2,"
#define SHORT NET "BatchSize=20,MaxEpochs=4'"
/* The first phase has two stints in an epoch. */
#define PHASES                                                                                                         \
    NET "BatchSize=4,MaxEpochs=2,WarmupEpochs=1|Optimizer=RMSPROP,LearningRate=1e-3,BatchSize=50,MaxEpochs=2,"         \
        "TestRepetitions=1,Schedule=Cosine'"
#define ENDLESS NET "BatchSize=20,MaxEpochs=1e6,ConvergenceSteps=1e6'"

/* With no time, a job takes one stint. Returns how many jobs it took. */
static int run_in_stints(int ranks, int other_ranks, const char *arguments)
{
    for (int jobs = 1;; jobs++) {
        lks_test_result result =
            lks_test_lockstep(jobs % 2 ? ranks : other_ranks, "%s --out broken --time-limit 1e-3", arguments);
        if (result.status == 0)
            return jobs;
        assert_exits(result, 75, "stopped for the time limit");
        ck_assert_int_lt(jobs, 50);
    }
}

START_TEST(a_run_stopped_after_every_stint_is_the_same_run)
{
    lks_test_enter_with_data(2500);
    assert_exits(lks_test_lockstep(1, PHASES " --out whole"), 0, "");
    ck_assert_int_ge(run_in_stints(1, _i, PHASES), _i == 1 ? 7 : 5);
    if (_i == 1)
        lks_test_assert_identical("whole", "broken");
    lks_test_assert_alike("whole", "broken", 2e-4);
}
END_TEST

START_TEST(the_shortcuts_resume_exactly_too)
{
    static const char arguments[] = NET "BatchSize=4,MaxEpochs=1' --reducer mpi --options ";
    char line[512];
    snprintf(line, sizeof line, "%s%s", arguments,
             _i ? "LocalSteps=4" : "WirePrecision=BF16:BatchNormStatistics=PerRank");
    lks_test_enter_with_data(2500);
    assert_exits(lks_test_lockstep(2, "%s --out whole", line), 0, "");
    ck_assert_int_eq(run_in_stints(2, 2, line), 3);
    lks_test_assert_identical("whole", "broken");
}
END_TEST

START_TEST(a_finished_run_stays_as_it_is_until_max_epochs_grows)
{
    lks_test_enter_with_data(300);
    assert_exits(lks_test_lockstep(1, SHORT " --out run"), 0, "");
    assert_exits(lks_test_shell("ls -i run >before && lockstep " SHORT " --out run && ls -i run | cmp before"), 0,
                 "already finished");
    assert_exits(lks_test_shell("mv run/best.xml . && lockstep " SHORT " --out run && test -s run/best.xml"), 0, "");
    assert_exits(lks_test_lockstep(1, NET "BatchSize=20,MaxEpochs=8' --out run"), 0, "after 4 epochs");
    assert_exits(lks_test_lockstep(1, NET "BatchSize=20,MaxEpochs=8' --out whole"), 0, "");
    lks_test_assert_identical("whole", "run");
}
END_TEST

START_TEST(changes_are_refused_by_name)
{
    static const char *const changes[][2] = {
        {NET "BatchSize=21,MaxEpochs=4'", "TrainingStrategy.1.BatchSize was 20, and is now 21"},
        {NET "BatchSize=20,MaxEpochs=3'", "MaxEpochs was 4"},
        {NET "BatchSize=20,MaxEpochs=4|MaxEpochs=1'", "TrainingStrategy.2."},
        {SHORT " --options RandomSeed=1", "RandomSeed was 9"},
        {SHORT " --options Precision=FP64", "Precision was FP32"},
        {SHORT " --options VarTransform=N", "VarTransform"},
        {SHORT " --data more.h5", "other data: events was 300"},
        {SHORT " --w none", "other data: checksum"}};
    lks_test_enter_with_data(300);
    lks_test_write_events("more.h5", (lks_test_events){LKS_BINARY, 6, 2, .count = 10});
    assert_exits(lks_test_lockstep(1, SHORT " --out run --time-limit 1e-3"), 75, "");
    for (int i = 0; i < LKS_COUNT(changes); i++)
        assert_exits(lks_test_lockstep(1, "%s --out run", changes[i][0]), 2, changes[i][1]);
    assert_exits(lks_test_lockstep(1, SHORT " --out run --options V:Architecture=REFERENCE:Precision=FP64"), 0,
                 "Resuming");
    assert_exits(lks_test_lockstep(1, SHORT " --out whole"), 0, "");
    lks_test_assert_alike("whole", "run", 2e-4);
}
END_TEST

static void flip_a_bit(const char *path, uint32_t seed)
{
    char *bytes;
    size_t size;
    assert_ok(lks_file_read(path, 1 << 24, &bytes, &size, &err));
    bytes[lks_random(seed, LKS_DRAW_SAMPLE, 0, 0, 0).word[0] % size] ^= 4;
    assert_ok(lks_file_replace(path, bytes, size, &err));
    free(bytes);
}

START_TEST(a_damaged_state_gives_way_to_the_one_before)
{
    lks_test_enter_with_data(300);
    assert_exits(lks_test_lockstep(1, SHORT " --out whole"), 0, "");
    for (int job = 0; job < 2; job++)
        assert_exits(lks_test_lockstep(1, SHORT " --out run --time-limit 1e-3"), 75, "");
    flip_a_bit("run/state.h5", 1);
    assert_exits(lks_test_lockstep(1, SHORT " --out run"), 0, "the state before it is used");
    lks_test_assert_identical("whole", "run");
    ck_assert_int_eq(truncate("run/state.h5", 2000), 0);
    flip_a_bit("run/state.previous.h5", 2);
    assert_exits(lks_test_lockstep(1, SHORT " --out run"), 2, "run/state.h5 is damaged");
}
END_TEST

START_TEST(a_full_disk_leaves_the_earlier_state_whole)
{
    lks_test_enter_with_data(300);
    assert_exits(lks_test_lockstep(1, SHORT " --out whole"), 0, "");
    assert_exits(lks_test_lockstep(1, SHORT " --out run --time-limit 1e-3"), 75, "");
    assert_exits(lks_test_shell("cp run/state.h5 . && ulimit -f 20 && lockstep " SHORT " --out run --time-limit 1e-3"),
                 1, "cannot write run/state.h5");
    assert_exits(lks_test_shell("cmp state.h5 run/state.h5 && lockstep " SHORT " --out run"), 0, "Resuming");
    lks_test_assert_identical("whole", "run");
}
END_TEST

START_TEST(a_signal_to_one_rank_saves_and_stops_all)
{
    static const int signals[] = {SIGUSR1, SIGTERM, SIGINT};
    static const char *const names[] = {"by SIGUSR1", "by SIGTERM", "by SIGINT"};
    lks_test_enter_with_data(300);
    int launcher = lks_test_start("$MPIRUN -n 2 lockstep " ENDLESS " --out run");
    lks_test_await_log("Train Err.");
    int rank = lks_test_rank_process(launcher, _i % 2);
    ck_assert(rank > 0 && kill(rank, signals[_i]) == 0);
    assert_exits(lks_test_finish(launcher), 75, names[_i]);
    assert_exits(lks_test_shell("SLURM_JOB_END_TIME=$(($(date +%%s) + 2)) lockstep " ENDLESS " --out run >&2"), 75,
                 "Resuming");
}
END_TEST

START_TEST(a_live_job_holds_its_folder_and_a_dead_one_does_not)
{
    lks_test_enter_with_data(300);
    int first = lks_test_start("nice lockstep " ENDLESS " --out run");
    lks_test_await_log("Train Err.");
    lks_test_result second = lks_test_lockstep(1, SHORT " --out run --overwrite");
    kill(first, SIGKILL);
    assert_exits(second, 2, "another job");
    lks_test_finish(first);
    assert_exits(lks_test_lockstep(1, SHORT " --out run"), 0, "Best validation loss");
}
END_TEST

/* As on a file system whose locks do not reach other hosts. */
START_TEST(a_job_on_another_host_is_seen_by_its_signature)
{
    lks_test_enter_with_data(300);
    assert_exits(lks_test_shell("mkdir run; echo 'far, process 1; alive at 0' >run/.lock"), 0, "");
    int far = lks_test_start("sh -c 'while sleep 0.1; do date \"+far, process 1; alive at %%N\" 1<>run/.lock; done'");
    lks_test_result second = lks_test_lockstep(1, SHORT " --out run");
    kill(far, SIGKILL);
    assert_exits(second, 2, "another job (far, process 1)");
    lks_test_finish(far);
}
END_TEST

/* Saves follow each other without a pause, so most kills come during one. */
START_TEST(a_run_whose_ranks_are_killed_at_random_is_the_same_run)
{
    const char *asked = getenv("KILLS");
    int wanted = asked ? (int)lks_max(strtol(asked, nullptr, 10), 1) : 6, kills = 0, resumes = 0;
    char line[600];
    snprintf(line, sizeof line,
             "$MPIRUN -n 2 lockstep " NET "BatchSize=4,MaxEpochs=%d,ConvergenceSteps=1e6|LearningRate=1e-4,BatchSize=6,"
             "MaxEpochs=%d,ConvergenceSteps=1e6,Schedule=Plateau,PlateauEpochs=7' --checkpoint-every 1e-6 --out",
             4 * wanted, 4 * wanted);
    lks_test_enter_with_data(10000);
    assert_exits(lks_test_shell("%s whole", line), 0, "");
    double span = 0.8 * lks_test_summary_number("whole", "training_seconds") / wanted;
    for (int status = -1, job = 0; status != 0; job++) {
        lks_bits dice = lks_random(1, LKS_DRAW_SAMPLE, 0, 0, (uint64_t)job);
        int launcher = lks_test_start("%s broken", line);
        lks_test_await_log("alidation loss");
        usleep((useconds_t)(1e6 * span * lks_unit_interval(dice.word[0])));
        int rank = kills < wanted ? lks_test_rank_process(launcher, (int)(dice.word[1] % 2)) : 0;
        if (rank > 0)
            kill(rank, SIGKILL);
        lks_test_result result = lks_test_finish(launcher);
        status = result.status;
        ck_assert_msg(status == 0 || status == 128 + SIGKILL, "status %d:\n%.3000s", status, result.out);
        kills += status != 0;
        resumes += strstr(result.out, "Resuming") != nullptr;
    }
    printf("%d kills, %d resumes\n", kills, resumes);
    ck_assert_int_gt(kills, 0);
    lks_test_assert_identical("whole", "broken");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_run_stopped_after_every_stint_is_the_same_run, 1, 3);
    tcase_add_loop_test(tests, the_shortcuts_resume_exactly_too, 0, 2);
    tcase_add_test(tests, a_finished_run_stays_as_it_is_until_max_epochs_grows);
    tcase_add_test(tests, changes_are_refused_by_name);
    tcase_add_test(tests, a_damaged_state_gives_way_to_the_one_before);
    tcase_add_test(tests, a_full_disk_leaves_the_earlier_state_whole);
    tcase_add_loop_test(tests, a_signal_to_one_rank_saves_and_stops_all, 0, 3);
    tcase_add_test(tests, a_live_job_holds_its_folder_and_a_dead_one_does_not);
    tcase_add_test(tests, a_job_on_another_host_is_seen_by_its_signature);
    tcase_add_test(tests, a_run_whose_ranks_are_killed_at_random_is_the_same_run);
}
