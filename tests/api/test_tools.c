/* The tools, and what the library shows of itself to the linker. */
#include "tests/api/sample.h"

#include <stdio.h>

typedef struct {
    char text[1 << 14];
    size_t size;
    const char *cause;
} ear;

static void hear(void *context, const char *text, size_t size)
{
    ear *e = context;
    ck_assert_uint_lt(e->size + size, sizeof e->text);
    memcpy(e->text + e->size, text, size);
    e->size += size;
}

static const char *cause(void *context, bool)
{
    return ((ear *)context)->cause;
}

START_TEST(a_tool_reports_to_its_listener_stops_and_resumes)
{
    lks_test_enter_with_data(300);
    lks_tool *tool;
    char value[] = "data.h5";
    must(lks_tool_create("train", &tool));
    must(lks_tool_set(tool, "--data", value));
    value[0] = '?';
    must(lks_tool_set(tool, "--out", "run"));
    must(lks_tool_set(tool, "--options", "TrainingStrategy=MaxEpochs=2"));
    static ear e = {.cause = "a test"};
    lks_listener listener = {.context = &e, .text = hear, .stop = cause};
    must_end(lks_tool_run(tool, nullptr, &listener), LKS_UNFINISHED, "stopped by a test");
    e.cause = nullptr;
    must(lks_tool_run(tool, nullptr, &listener));
    ck_assert(strstr(e.text, "Data: 300 events") && strstr(e.text, "Resuming run"));
    ck_assert(lks_test_exists("run/best.xml"));
    lks_tool_destroy(tool);
}
END_TEST

START_TEST(misused_tools_are_refused)
{
    lks_tool *tool;
    lks_flag_spec flag;
    must_refuse(lks_tool_create("trian", &tool), "did you mean train");
    must_refuse(lks_tool_create(nullptr, &tool), "NULL");
    must_refuse(lks_tool_create("train", nullptr), "NULL");
    must_refuse(lks_tool_describe("train", nullptr), "NULL");
    must_refuse(lks_tool_describe_flag("train", -1, &flag), "no flag");
    must_refuse(lks_tool_find_flag("train", nullptr, &flag), "NULL");
    must_refuse(lks_tool_set(nullptr, "--out", "x"), "NULL");
    must_refuse(lks_tool_run(nullptr, nullptr, nullptr), "NULL");
    must(lks_tool_create("evaluate", &tool));
    must_refuse(lks_tool_set(tool, "--jsno", nullptr), "did you mean --json");
    must_refuse(lks_tool_set(tool, "--json", "yes"), "takes no value");
    must_refuse(lks_tool_set(tool, "--data", nullptr), "needs a value");
    must_refuse(lks_tool_set(tool, nullptr, nullptr), "NULL");
    must_refuse(lks_tool_run(tool, nullptr, nullptr), "missing");
    lks_tool_destroy(tool);
    lks_tool_destroy(nullptr);
}
END_TEST

#define LIBRARY LKS_BINARY_DIR "/liblockstep.so"

START_TEST(the_library_exports_its_header_and_nothing_else)
{
    lks_test_enter_scratch();
    assert_exits(lks_test_shell("nm -D --defined-only -j " LIBRARY
                                " | sort >exported; grep -o 'lks_[a-z_]*(' " LKS_SOURCE_DIR
                                "/core/lockstep.h | tr -d '(' | sort | diff - exported && cat exported"),
                 0, "lks_network_train\n");
}
END_TEST

/* What is left, stderr and _exit, serves only to end a job whose ranks cannot go on. */
START_TEST(the_library_neither_prints_nor_exits)
{
    lks_test_enter_scratch();
    lks_test_result used = lks_test_shell(
        "nm -D -u -j " LIBRARY " | sed 's/@.*//' | grep -xE '(__)?v?printf(_chk)?|puts|putchar|perror|exit|free'");
    ck_assert_str_eq(used.out, "free\n");
}
END_TEST

START_TEST(completion_and_the_man_page_have_every_flag)
{
    lks_test_enter_scratch();
    assert_exits(lks_test_shell("lockstep --man-page | sed 's/\\\\-/-/g' >page; lockstep --bash-completion >script; "
                                "cat page"),
                 0, ".TH LOCKSTEP 1");
    for (int t = 0; lks_tool_name(t); t++) {
        lks_tool_spec tool;
        must(lks_tool_describe(lks_tool_name(t), &tool));
        lks_test_result ran =
            lks_test_shell("bash -c '. ./script; COMP_WORDS=(lockstep %s -) COMP_CWORD=2; _lockstep; "
                           "printf \"<%%s>\" ${COMPREPLY[@]}'; sed -n '/^.B lockstep %s/,/^.SH/p' page",
                           tool.name, tool.name);
        for (int f = 0; f < tool.flag_count; f++) {
            lks_flag_spec flag;
            char offered[64], listed[64];
            must(lks_tool_describe_flag(tool.name, f, &flag));
            snprintf(offered, sizeof offered, "<%s>", flag.name);
            snprintf(listed, sizeof listed, ".B %s", flag.name);
            ck_assert_msg(strstr(ran.out, offered) && strstr(ran.out, listed), "%s %s", tool.name, flag.name);
        }
    }
    assert_exits(lks_test_shell("bash -c '. ./script; COMP_WORDS=(lockstep train --task re) COMP_CWORD=3; _lockstep; "
                                "echo \"<${COMPREPLY[*]}>\"'"),
                 0, "<regression>");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_tool_reports_to_its_listener_stops_and_resumes);
    tcase_add_test(tests, misused_tools_are_refused);
    tcase_add_test(tests, the_library_exports_its_header_and_nothing_else);
    tcase_add_test(tests, the_library_neither_prints_nor_exits);
    tcase_add_test(tests, completion_and_the_man_page_have_every_flag);
}
