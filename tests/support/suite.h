/* The shared `main` of the Check programs. */
#ifndef LKS_TESTS_SUITE_H
#define LKS_TESTS_SUITE_H
#include "core/status.h"

#include <check.h>
#include <string.h>

/* Each test program defines this, and adds its tests to the case. */
void add_tests(TCase *tests);

/* The call may pass `&err`. */
#define assert_ok(call)                                                                                                \
    do {                                                                                                               \
        lks_error err = {""};                                                                                          \
        lks_status status_ = (call);                                                                                   \
        ck_assert_msg(status_ == LKS_OK, "%s: %s", #call, err.text);                                                   \
    } while (0)

#define assert_refused(call, words)                                                                                    \
    do {                                                                                                               \
        lks_error err = {""};                                                                                          \
        lks_status status_ = (call);                                                                                   \
        ck_assert_msg(status_ == LKS_ERR_INPUT && strstr(err.text, (words)), "status %d, \"%s\"; wanted \"%s\"",       \
                      status_, err.text, (words));                                                                     \
    } while (0)

#endif
