/* sandbox - an empty working directory for one test, with a store that needs no coordinator. */
#ifndef TERAPIPE_TESTS_SANDBOX_H
#define TERAPIPE_TESTS_SANDBOX_H

#include "common/base/file.h"
#include "common/base/random.h"
#include "common/storage/store.h"
#include "tests/unit/suite.h"

struct sandbox {
    const char *path;
    struct job job; /* of lines; a test may change it */
    struct lifeline lifeline;
    struct scratch *scratch; /* the directory itself */
    struct store *store;
    struct arena arena;
    struct error err;
};

/* Each test has a process of its own, so the change of directory ends with it. */
struct sandbox *sandbox_enter(void);
void sandbox_leave(struct sandbox *box);

/* Writes a file, making its directories, and describes it as the splitter would. */
struct source sandbox_write(struct sandbox *box, const char *path, struct bytes content);
struct bytes sandbox_read(struct sandbox *box, const char *path);

struct bytes random_bytes(struct random *random, size_t size, struct arena *arena);

bool exists(const char *path);

#define assert_bytes_eq(a, b) ck_assert_msg(bytes_equal(a, b), "%s differs from %s", #a, #b)

#define assert_says(err, words) \
    ck_assert_msg(strstr((err).text, words), "\"%s\" lacks \"%s\"", (err).text, words)

#endif
