/* The free memory, read from a made-up /proc and /sys. */
#include "io/data/memory.h"
#include "tests/support/command.h"
#include "tests/support/suite.h"

START_TEST(the_tightest_limit_counts)
{
    lks_test_enter_scratch();
    assert_exits(lks_test_shell("mkdir -p proc/self sys/fs/cgroup/job/step sys/fs/cgroup/memory/slurm/job"), 0, "");
    lks_test_write_text("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
    ck_assert_int_eq(lks_memory_free("."), 8000 * 1024);

    lks_test_write_text("proc/self/cgroup", "0::/job/step\n");
    lks_test_write_text("sys/fs/cgroup/job/step/memory.max", "max\n");
    ck_assert_int_eq(lks_memory_free("."), 8000 * 1024);
    lks_test_write_text("sys/fs/cgroup/job/memory.max", "5000000\n");
    lks_test_write_text("sys/fs/cgroup/job/memory.stat", "anon 1000000\nfile 3000000\nanon_thp 7\n");
    ck_assert_int_eq(lks_memory_free("."), 4000000);

    lks_test_write_text("proc/self/cgroup", "5:cpu:/\n4:memory:/slurm/job\n");
    lks_test_write_text("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    lks_test_write_text("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "3000000\n");
    lks_test_write_text("sys/fs/cgroup/memory/slurm/job/memory.stat", "rss 1\ntotal_rss 500000\n");
    ck_assert_int_eq(lks_memory_free("."), 2500000);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_tightest_limit_counts);
}
