/* Each file in this directory defines one suite and registers it with SUITE. */
#ifndef TERAPIPE_TESTS_SUITE_H
#define TERAPIPE_TESTS_SUITE_H

#include <check.h>

#include "common/base/memory.h"

void suite_register(const char *name, const TTest *const *tests, size_t count);

#define SUITE(name, ...)                                          \
    __attribute__((constructor)) static void register_suite(void) \
    {                                                             \
        const TTest *const tests[] = {__VA_ARGS__};               \
        suite_register(name, tests, COUNT_OF(tests));             \
    }

/* Strings gathered for a test to use as a batch. A zeroed struct is empty. */
struct test_batch {
    struct buffer text;
    struct span *spans;
    size_t count;
};

/* Adds the string, with a line feed after it that its span leaves out. */
void test_batch_add(struct test_batch *strings, struct bytes string);
struct batch test_batch_view(const struct test_batch *strings);
void test_batch_free(struct test_batch *strings);

#endif
