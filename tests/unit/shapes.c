#include "tests/unit/shapes.h"

static void append_run(struct buffer *string, uint8_t byte, size_t size)
{
    memset(buffer_reserve(string, size), byte, size);
    string->size += size;
}

static void append_random(struct buffer *string, uint8_t lowest, size_t values, size_t size,
                          struct random *random)
{
    for (size_t i = 0; i < size; i++)
        append_run(string, (uint8_t)(lowest + random_below(random, values)), 1);
}

static void append_path(struct buffer *string, struct random *random)
{
    for (size_t parts = random_below(random, 7); parts > 0; parts--) {
        const size_t name = random_below(random, 1 + random_below(random, 12));
        append_run(string, (uint8_t)('a' + name), 1 + name * name % 41);
        append_run(string, '/', 1);
    }
}

static void append_mutant(struct buffer *string, struct random *random)
{
    const size_t size = random_below(random, 4) > 0 ? 150 : 1 + random_below(random, 150);
    append_run(string, 0x80, size);
    for (size_t flips = random_below(random, 3); flips > 0; flips--)
        string->data[string->size - 1 - random_below(random, size)] ^= 1 << random_below(random, 8);
}

static void append_shape(struct buffer *string, enum shape shape, size_t index,
                         struct random *random)
{
    switch (shape) {
    case SHAPE_BINARY:
        append_random(string, 0, 256, random_below(random, 20), random);
        break;
    case SHAPE_DIGITS:
        append_random(string, '0', 10, 1 + random_below(random, 14), random);
        break;
    case SHAPE_TINY:
        append_random(string, 0xfe, 4, random_below(random, 3), random);
        break;
    case SHAPE_MOSTLY_NULS:
        append_run(string, 0, random_below(random, 120));
        append_random(string, 0, 2, random_below(random, 3), random);
        break;
    case SHAPE_RISING:
    case SHAPE_FALLING:
        buffer_printf(string, "%09zu", (shape == SHAPE_RISING ? index : 999999999 - index) / 3);
        break;
    case SHAPE_STAIRCASE:
        append_run(string, 'b', random_below(random, 400));
        append_random(string, 'a', 3, 1, random);
        break;
    case SHAPE_PATHS:
        append_path(string, random);
        break;
    case SHAPE_MUTANTS:
        append_mutant(string, random);
        break;
    default:
        break;
    }
}

void shape_add(struct test_batch *strings, enum shape shape, size_t count, size_t prefix_size,
               struct random *random)
{
    struct buffer string = {0};
    append_run(&string, 'p', prefix_size);
    for (size_t i = 0; i < count; i++) {
        string.size = prefix_size;
        append_shape(&string, shape, i, random);
        test_batch_add(strings, buffer_bytes(&string));
    }
    buffer_free(&string);
}
