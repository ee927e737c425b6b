/* golden - files written by the real Hadoop and gensort, which are not part of the project. */
#ifndef TERAPIPE_TESTS_GOLDEN_H
#define TERAPIPE_TESTS_GOLDEN_H

#include <stdio.h>

#include "common/base/memory.h"

/* Appends the file's content. Without the file, says that the test is skipped and returns false. */
static inline bool golden_read(const char *name, struct buffer *out)
{
    char path[256];
    snprintf(path, sizeof path, "../shared/reference/golden/%s", name);
    FILE *file = fopen(path, "rb");
    if (!file) {
        fprintf(stderr, "SKIPPED: a test that needs %s\n", path);
        return false;
    }
    for (size_t got; (got = fread(buffer_reserve(out, 64 * KIB), 1, 64 * KIB, file)) > 0;)
        out->size += got;
    fclose(file);
    return true;
}

#endif
