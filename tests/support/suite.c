#include "tests/support/suite.h"

#include <stdlib.h>

int main(int, char **argv)
{
    Suite *suite = suite_create(basename(argv[0]));
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 300);
    add_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
