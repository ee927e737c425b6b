#include <stdlib.h>

#include "tests/unit/sandbox.h"

static bool is_zero(const uint8_t *data, size_t size)
{
    return size == 0 || (data[0] == 0 && memcmp(data, data + 1, size - 1) == 0);
}

START_TEST(a_buffer_behaves_as_a_queue_of_bytes)
{
    struct random random = {1};
    struct arena arena = {0};
    const struct bytes stream = random_bytes(&random, 8 * MIB, &arena);
    struct buffer buffer = {0};
    for (size_t head = 0, tail = 0; tail < stream.size;) {
        const size_t size =
            min_u64(random_below(&random, 1u << random_below(&random, 21)), stream.size - tail);
        buffer_append(&buffer, stream.data + tail, size);
        tail += size;
        if (random_below(&random, 8) == 0) {
            const size_t consumed = random_below(&random, buffer.size + 1);
            buffer_consume(&buffer, consumed);
            head += consumed;
        }
        memset(buffer_reserve(&buffer, 0), 0xff, SLACK_BYTES);
        assert_bytes_eq(buffer_bytes(&buffer), ((struct bytes){stream.data + head, tail - head}));
    }
    buffer_free(&buffer);
    ck_assert(!buffer.data && buffer.size == 0);
    arena_free(&arena);
}
END_TEST

START_TEST(printing_appends_and_terminates_at_every_length)
{
    for (int width = 1; width < 600; width++) {
        struct buffer buffer = {0};
        buffer_assign(&buffer, bytes_of("ab"));
        buffer_printf(&buffer, "%*d", width, 7);
        ck_assert(buffer.size == 2 + (size_t)width && buffer.data[buffer.size - 1] == '7' &&
                  strlen((const char *)buffer.data) == buffer.size);
        buffer_free(&buffer);
    }
}
END_TEST

START_TEST(an_arena_gives_zeroed_aligned_memory_that_never_overlaps)
{
    struct random random = {2};
    struct arena arena = {0};
    struct bytes given[255];
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        const size_t size = 1 + random_below(&random, 1u << random_below(&random, 19));
        uint8_t *memory = arena_new(&arena, size, 1);
        ck_assert((uintptr_t)memory % _Alignof(max_align_t) == 0 && is_zero(memory, size));
        given[i] = (struct bytes){memset(memory, (int)i + 1, size), size};
    }
    for (size_t i = 0; i < COUNT_OF(given); i++)
        ck_assert(given[i].data[0] == i + 1 && given[i].data[given[i].size - 1] == i + 1);
    ck_assert_str_eq((const char *)arena_copy(&arena, bytes_prefix(bytes_of("abc"), 2)).data, "ab");
    arena_free(&arena);
    ck_assert_str_eq(arena_printf(&arena, "%s-%d", "again", 2), "again-2");
    arena_free(&arena);
}
END_TEST

START_TEST(an_array_keeps_its_items_as_it_grows)
{
    size_t *items = NULL;
    size_t count = 0;
    for (size_t i = 0; i < 5000; i++)
        APPEND(items, count, 3 * i);
    for (size_t i = 0; i < 5000; i++)
        if (items[i] != 3 * i)
            ck_abort_msg("item %zu changed", i);
    free(items);
}
END_TEST

START_TEST(mapped_memory_is_zeroed_and_has_slack)
{
    const size_t sizes[] = {1, 4096, 2 * MIB, 4 * MIB + 1};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint8_t *memory = memory_map(sizes[i]);
        ck_assert(is_zero(memory, sizes[i] + SLACK_BYTES));
        memory_unmap(memory, sizes[i]);
    }
}
END_TEST

SUITE("memory", a_buffer_behaves_as_a_queue_of_bytes,
      printing_appends_and_terminates_at_every_length,
      an_arena_gives_zeroed_aligned_memory_that_never_overlaps,
      an_array_keeps_its_items_as_it_grows, mapped_memory_is_zeroed_and_has_slack)
