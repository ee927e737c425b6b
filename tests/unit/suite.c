#include "tests/unit/suite.h"

#include <stdlib.h>

static SRunner *runner;

void suite_register(const char *name, const TTest *const *tests, size_t count)
{
    TCase *cases = tcase_create(name);
    tcase_set_timeout(cases, 120);
    for (size_t i = 0; i < count; i++)
        tcase_add_test(cases, tests[i]);

    Suite *suite = suite_create(name);
    suite_add_tcase(suite, cases);
    if (!runner)
        runner = srunner_create(NULL);
    srunner_add_suite(runner, suite);
}

void test_batch_add(struct test_batch *strings, struct bytes string)
{
    APPEND(strings->spans, strings->count,
           (struct span){(uint32_t)strings->text.size, (uint32_t)string.size});
    buffer_append(&strings->text, string.data, string.size);
    buffer_append(&strings->text, "\n", 1);
}

struct batch test_batch_view(const struct test_batch *strings)
{
    return (struct batch){strings->text.data, strings->spans, strings->count};
}

void test_batch_free(struct test_batch *strings)
{
    buffer_free(&strings->text);
    free(strings->spans);
    *strings = (struct test_batch){0};
}

int main(void)
{
    srunner_run_all(runner, CK_NORMAL);
    const int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
