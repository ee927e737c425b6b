/* shapes - seeded strings of the kinds that trouble a sort or a trie. */
#ifndef TERAPIPE_TESTS_SHAPES_H
#define TERAPIPE_TESTS_SHAPES_H

#include "common/base/random.h"
#include "tests/unit/suite.h"

enum shape {
    SHAPE_BINARY,
    SHAPE_DIGITS,
    SHAPE_TINY,
    SHAPE_MOSTLY_NULS,
    SHAPE_EQUAL,
    SHAPE_RISING,
    SHAPE_FALLING,
    SHAPE_STAIRCASE,
    SHAPE_PATHS,
    SHAPE_MUTANTS, /* one string, cut short or changed in a bit or two */
    SHAPE_COUNT,
};

/* Adds `count` strings that start with `prefix_size` equal bytes. */
void shape_add(struct test_batch *strings, enum shape shape, size_t count, size_t prefix_size,
               struct random *random);

#endif
